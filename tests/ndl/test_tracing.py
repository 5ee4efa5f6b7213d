import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.learning import recording
from tests.ndl import delta_rule
from tests.ndl.delta_rule import assert_close, random_events


@given(st.integers(1, 40), st.integers(1, 4), st.booleans(), st.integers(0, 99))
def test_every_participant_and_rate_equals_the_plain_rule(n, n_people, once, seed):
    events = random_events(n, 6, 4, seed)
    events["Who"] = np.random.default_rng(seed).integers(n_people, size=n)
    start = ndl.learn(random_events(20, 7, 5, seed + 1))
    alphas = [0.1, {f"c{i}": i / 50 for i in range(6)}, 0.0]
    betas = [(0.1, 0.1), (0.3, 0.1), (0.2, 0.2)]
    options = {"history": ["c3", "c0"], "weights": start, "remove_duplicates": once}
    with pytest.MonkeyPatch.context() as patch:  # so that the work is cut in every way
        patch.setattr(recording, "_COLUMNS", 4)
        patch.setattr(recording, "_THREADS_PAY", 0)
        found = ndl.trace(events, alphas, betas, 2, participant="who", **options)
    assert found.history.dims == ("rate", "event", "cue", "outcome")
    for who, own in events.groupby("Who"):
        assert found.error.trial.values[own.index].tolist() == list(range(1, len(own) + 1))
        assert (found.error.participant.values[own.index] == who).all()
        for k in range(3):
            plain_steps = delta_rule.steps(own, alphas[k], betas[k], 2, start, once)
            _, *steps = ((a, error, W.copy()) for a, error, W in plain_steps)
            activation, error, W = map(np.array, zip(*steps, strict=True))
            pairs = (found.activation, activation), (found.error, error)
            for ours, plain in (*pairs, (found.history, W[:, [3, 0]])):
                np.testing.assert_allclose(ours.values[k, own.index], plain, atol=1e-12)


def test_blocking_in_a_plain_call():
    events = [("light", "food")] * 30 + [("light_tone", "food")] * 30
    found = ndl.trace(events, 1, (0.3, 0.3), history=True)
    assert repr(found) == "<Trace: 60 events × 1 outcomes; activation, error, present, history>"
    assert found.activation.values[:3, 0] == pytest.approx([0, 0.3, 0.51])
    assert found.history.sel(cue="tone").max() < 1e-4
    assert_close(found.history[-1], ndl.learn(events, 1, (0.3, 0.3)).to_pandas())


def test_chosen_outcomes_and_the_table(tmp_path):
    path = tmp_path / "e.csv"
    path.write_text("Cues,Outcomes,Subject\na,x,007\na,y,7\na,y,007\n")
    found = ndl.trace(path, [0.5, 1], (0.5, 0.5), participant="subject", outcomes=["x"])
    table = found.to_frame().query("alpha == 1")
    assert table.participant.tolist() == ["007", "7", "007"]
    assert table.present.tolist() == [True, False, False]
    assert table.activation.tolist() == [0, 0, 0.5]
    assert table.error.tolist() == [1, 0, -0.5]
    assert found.history is None


def test_no_events():
    found = ndl.trace(pd.DataFrame({"Cues": [], "Outcomes": [], "Who": []}), participant="Who")
    assert found.activation.shape == (0, 0)
    assert found.to_frame().empty


@pytest.mark.parametrize("n", [12, 3000])
def test_divergence_of_any_participant_names_the_rate(n):
    events = [("a_b_c", "x")] * n + [("a", "x")]
    with pytest.raises(cl.DivergenceError, match=r"alpha 1 and betas \(1, 1\)"):
        ndl.trace(events, [0.1, 1], (1, 1), participant=[1] * n + [2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": [0.1, 0.2], "lambda_": [1, 2, 3]}, "equally long"),
        ({"alpha": []}, "not empty"),
        ({"alpha": [0.1, -1]}, "alpha must be"),
        ({"betas": [0.1, 0.2, 0.3]}, "pair"),
        ({"participant": [1]}, "2 labels"),
        ({"participant": [1, None]}, "row 2 has no participant"),
        ({"participant": "who"}, "no columns"),
        ({"history": ["z"]}, "history has 'z'"),
        ({"outcomes": ["z"]}, "outcomes has 'z'"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(cl.InputError, match=message):
        ndl.trace([("a", "x"), ("b", "y")], **options)


def test_history_is_kept_only_if_asked_for():
    assert ndl.trace([("a", "x")], history=None).history is None
    assert ndl.trace([("a", "x")], history=np.True_).history.item() == pytest.approx(0.01)


def test_a_test_trial_is_recorded_and_teaches_nothing():
    events = pd.DataFrame({"Cues": "a", "Outcomes": ["x", "", "x"], "told": ["yes", "FALSE", "1"]})
    for feedback in ("told", [True, False, True]):
        found = ndl.trace(events, 1, (0.5, 0.5), feedback=feedback, history=True)
        assert found.activation.values.ravel().tolist() == [0, 0.5, 0.5]
        np.testing.assert_array_equal(found.error.values.ravel(), [1, np.nan, 0.5])
        assert found.history.values.ravel().tolist() == [0.5, 0.5, 0.75]
    with pytest.raises(cl.InputError, match="feedback of row 2"):
        ndl.trace(events, feedback=[1, None, 0])
