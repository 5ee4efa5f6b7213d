"""`trace(measures=...)` gives what the plain measures give before each plain update."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.learning import measuring
from cuelearn.ndl.weights import label_weights
from tests.ndl.delta_rule import random_events, split
from tests.ndl.measures_oracle import assert_same_table, plain_measures, random_problem

RULE = 0.5, (0.5, 0.25), 2.0  # few enough bits that ties are exact


def plain_trace(events, start):
    own = ndl.read_events(events)
    cues = sorted({*own.cue_labels, *start.cue.values})
    outcomes = sorted({*own.outcome_labels, *start.outcome.values})
    initial = start.reindex(cue=cues, outcome=outcomes, fill_value=0).values
    states, parts = {}, []
    for row, event in enumerate(events.itertuples()):
        W, known = states.setdefault(event.Who, (initial.copy(), set(start.cue.values)))
        part = plain_measures(
            events[row : row + 1], label_weights(W, cues, outcomes, **start.attrs)
        )
        shown = split(event.Cues, start.remove_duplicates)
        part["unknown_cues"] = len(set(shown) - known)
        if shown and known.isdisjoint(shown):
            part["rank"], part["predicted"] = np.nan, None
        parts.append(part.assign(event=row))
        if event.Teach:
            rows = [cues.index(cue) for cue in shown + ["Environ"] * start.add_background]
            present = np.isin(outcomes, split(event.Outcomes))
            error = RULE[2] * present - W[rows].sum(axis=0)
            np.add.at(W, rows, RULE[0] * np.where(present, *RULE[1]) * error)
            known.update(shown)
    return pd.concat(parts, ignore_index=True)


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([3, 128]), st.booleans(), st.booleans())
@example(93, 3, False, False)  # some weights cancel exactly
def test_equals_the_plain_rule(seed, tile, background, once):
    rng = np.random.default_rng(seed)
    events = random_events(14, 30, 9, seed)
    events = events.assign(Who=rng.choice(3, 14, p=[0.6, 0.3, 0.1]), Teach=rng.random(14) < 0.8)
    _, start = random_problem(1, 20, 7, seed, add_background=background, remove_duplicates=once)
    options = {"participant": "Who", "feedback": "Teach", "weights": start}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(measuring, "_TILE", tile)
        patch.setattr(measuring, "_COPIED_NUMBERS", 1)
        found = ndl.trace(events, *RULE, measures=True, **options)
    expected = plain_trace(events, start)
    assert_same_table(found.rename(columns={"row": "event"})[expected.columns], expected)
    assert found["Who"].tolist() == events["Who"].iloc[found["row"]].tolist()


def test_agrees_with_the_full_trace_in_any_order_and_at_several_rates():
    words = pd.DataFrame({"Word": ["hand", "sand", "hands"], "n": [3, 2, 4], "Who": [1, 2, 1]})
    options = {"words": "Word", "frequency": "n", "participant": "Who", "rate": [0.1, 0.2]}
    options |= {"shuffle": True, "seed": 1, "epochs": 2}
    found = ndl.trace(words, measures=["activation", "diversity"], **options)
    full = ndl.trace(words, **options)
    assert found["beta1"].tolist() == [0.1] * 18 + [0.2] * 18
    assert found["step"].tolist() == full.activation.trial.values.tolist() * 2
    assert found["Word"].tolist() == found["outcome"].tolist()
    own = (full.activation * full.present).sum("outcome")
    np.testing.assert_allclose(found["activation"], own.values.ravel())
    np.testing.assert_allclose(
        found["diversity"], abs(full.activation).sum("outcome").values.ravel()
    )


@pytest.mark.parametrize("n", [5, 2000])
def test_divergence(n):
    with pytest.raises(cl.DivergenceError):
        ndl.trace([("a_b_c", "x")] * n, rate=1, measures="activation")


def test_no_trials_and_no_outcomes():
    assert ndl.trace([], measures=True).shape == (0, 12)
    assert ndl.trace([("a", "")], measures=True)["diversity"].tolist() == [0]
    with pytest.raises(cl.InputError, match="outcome_column"):
        ndl.trace([("a", "x")], measures=True, outcomes="x")
