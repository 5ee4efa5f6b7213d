import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cuelearn import category
from cuelearn.category import studies
from tests.category.oracles import experiment, read


def test_design():
    stimuli = pd.DataFrame({"x": list("abcd")})
    frame = category.design(stimuli, 300, 2, seed=1)
    orders = frame.groupby(["learner", "block"])["x"].sum()
    assert {"".join(sorted(order)) for order in orders} == {"abcd"}
    assert orders.nunique() == 24
    assert frame["trial"].tolist() == list(range(1, 9)) * 300
    assert frame[:16].equals(category.design(stimuli, 2, 2, seed=1))
    assert not frame.equals(category.design(stimuli, 300, 2, seed=2))


def test_responses_follow_the_probabilities():
    frame = experiment(0, 400, groups=True)
    model, trials = category.Sustain(d=4), read(frame)
    run = category.simulate(model, trials, seed=1)
    result = run.trials
    for column, value in [("p_A", "A"), ("p_Z", "Z"), ("p_colour_red", "red"), ("p_dots_10", 10)]:
        for likely in (False, True):
            rows = result[result[column].notna() & ((result[column] > 0.4) == likely)]
            error = 4 * np.sqrt(0.25 / len(rows))
            assert (rows["response"] == value).mean() == pytest.approx(
                rows[column].mean(), abs=error
            )
    assert_array_equal(read(run.data.to_frame(), response="response").coded[4], run.data.coded[4])
    assert model.simulate(trials, 1).fingerprint() == run.data.fingerprint()
    assert model.simulate(trials, 2).fingerprint() != run.data.fingerprint()


def test_lapses_and_simulated_curves():
    observed = pd.DataFrame({"block": [1, 4], "accuracy": 0.0})
    trials = studies.shepard(200, 4, types=1).with_curves(observed, "block", accuracy="accuracy")
    for lapse, late in [(0, 1), (0.4, 0.8)]:
        drawn = category.Sustain().simulate(trials, 0, lapse)
        frame = drawn.to_frame()
        means = (frame["response"] == frame["category"]).groupby(frame["block"]).mean()
        assert_allclose(drawn.accuracies().observed, means[[1, 4]])
        assert means[4] == pytest.approx(late, abs=0.03)


def test_a_label_named_response_is_kept():
    frame = pd.DataFrame({"x": [0, 1] * 8, "response": ["A", "B"] * 8})
    drawn = category.simulate(
        category.Sustain(d=0), category.Trials.from_frame(frame, "x", "response")
    )
    assert drawn.trials["response"].equals(frame["response"])
    assert_array_equal(
        drawn.trials["simulated_response"] == frame["response"], drawn.trials["correct"]
    )


def test_criterion():
    model, trials = category.Sustain(d=6), studies.shepard(15, 8, types=[1, 6])
    full = category.simulate(model, trials).trials
    run = category.simulate(model, trials, criterion=0.875, window=2)
    stopped = run.trials.groupby(["type", "learner"]).last()
    for who, rows in full.groupby(["type", "learner"]):
        right = rows.groupby("block")["correct"].sum()
        met = [block for block in range(2, 9) if right[block - 1] + right[block] >= 28]
        assert stopped.loc[who, "block"] == min(met, default=8)
        assert stopped.loc[who, "reached_criterion"] == bool(met)
    assert stopped["reached_criterion"].nunique() == 2
    pd.testing.assert_frame_equal(run.trials[full.columns], full.loc[run.trials.index])
    assert run.clusters.equals(category.run(model, read_back(run)).clusters)


def read_back(run):
    frame, learner = run.data.to_frame(), ["type", "learner"]
    return category.Trials.from_frame(frame, ["x1", "x2", "x3"], "category", learner=learner)


def test_shepards_problems_are_catlearns(padded):
    trials = studies.shepard(20)
    frame = trials.to_frame()
    labels = frame.groupby(["type", "x1", "x2", "x3"])["category"].first() == "B"
    assert_array_equal(labels, padded.groupby(["cond", "x1", "y1", "z1"])["t2"].first())
    assert (frame.groupby(["type", "learner", "block", "stimulus"]).size() == 2).all()
    assert not frame.query("trial <= 8").duplicated(["type", "learner", "stimulus"]).any()
    error = category.run(category.Sustain(), trials).curve("type")["error"]
    assert error[0] < error[1] < error[2:5].min() <= error[2:5].max() < error[5]


def test_free_sorts_are_on_one_dimension():
    last = category.run(studies.FREE_SORTING_MODEL, studies.free_sorting()).trials.query(
        "~learning"
    )
    agree = last[["x1", "x2", "x3", "x4"]].eq(last["winner"] - 1, axis=0)
    on_one = agree.groupby(last["learner"]).mean().isin([0, 1]).any(axis=1)
    assert on_one.mean() > 0.97


def test_inference_and_classification_reverse():
    def blocks(structure, task):
        trials = studies.inference(structure, task, 200)
        run = category.simulate(studies.INFERENCE_MODEL, trials, criterion=0.9, window=3)
        return run.trials.groupby("learner")["block"].max().mean()

    assert blocks("linear", "inference") < blocks("linear", "classification") - 1
    assert blocks("nonlinear", "inference") > blocks("nonlinear", "classification") + 10
