"""`Estimate.predict` gives the table that the loss was computed from."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cuelearn as cl
from cuelearn import category, xsl

LOSSES = {
    "likelihood": lambda t: -np.log(t["p_response"]),
    "sse": lambda t: t["weight"] * (t["p_correct"] - t["accuracy"]) ** 2,
    "binomial": lambda t: (
        -t["n"]
        * (t["accuracy"] * np.log(t["p_correct"]) + (1 - t["accuracy"]) * np.log1p(-t["p_correct"]))
    ),
}
MODELS = [
    category.Gcm(),
    category.Sustain(ties="random"),
    xsl.RescorlaWagner(),
    xsl.ProposeButVerify(),
]


@pytest.fixture(scope="module")
def untidy(people):
    """Shuffled rows with an index of their own, some with no response or no right answer."""
    frame = people.to_frame().assign(t=np.arange(len(people)), loss="theirs")
    frame["response"] = frame["response"].mask(frame["t"] % 7 == 0)
    frame["category"] = frame["category"].mask(frame["t"] % 5 == 4)
    frame = frame.set_index(frame["t"].to_numpy() * 10).sample(frac=1, random_state=0)
    return category.Trials.from_frame(
        frame, ["x1", "x2", "x3"], "category", learner="learner", order="t", response="response"
    )


@pytest.mark.parametrize("lapse", [0, None])
@pytest.mark.parametrize("objective", LOSSES)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_the_table_gives_the_loss(model, objective, lapse, untidy, answered):
    data = answered[:2] if isinstance(model, xsl.WordModel) else untidy
    best = cl.fit(model, data, [], objective, lapse=lapse, n_sim=4, restarts=1, max_generations=2)
    table = best.predict()
    assert_allclose(LOSSES[objective](table), table["loss"], rtol=1e-7, atol=1e-9)
    assert table["loss"].sum() == pytest.approx(best.loss, rel=1e-10)


def test_responses_keep_their_rows_and_get_the_lapse(untidy):
    table = cl.fit(category.Gcm(), untidy, [], lapse=0.3).predict()
    run = category.run(category.Gcm(), untidy).trials.dropna(subset="response")
    assert table.index.equals(run.index)
    assert set(table["loss_input"]) == {"theirs"}
    for column in ("p_response", "p_correct"):
        assert_allclose(table[column], 0.7 * run[column] + 0.15)
    right = (run["response"] == run["category"]).astype(float).mask(run["category"].isna())
    assert_allclose(table["correct"], right)
    scored = cl.fit(category.Gcm(), untidy, [], "sse").predict()
    assert scored["accuracy"].equals(right.dropna())


def test_means_keep_their_keys(untidy):
    means = pd.DataFrame({"block": [3, 1], "error": [0.1, 0.4], "n": [20, 30]})
    untidy = untidy.keep(np.arange(len(untidy)) > 6)  # so that the cells differ in size
    trials = untidy.with_curves(means, "block", error="error", n="n")
    table = cl.fit(category.Gcm(), trials, [], "binomial", lapse=0.2).predict()
    assert_allclose(table[["block", "accuracy", "n"]], [[3, 0.9, 20], [1, 0.6, 30]])
    curve = category.run(category.Gcm(), trials).curve().set_index("block")["accuracy"]
    assert_allclose(table["p_correct"], 0.8 * curve[[3, 1]] + 0.1)


def test_word_responses_are_named():
    test = xsl.ForcedChoice(["dax", "wug", "fep"], [["wug", "dax"], ["dax", "wug"], ["dax", "wug"]])
    responses = [("q", 0, "dax"), ("p", 2, "wug"), ("p", 0, "wug"), ("q", 1, "wug")]
    trials = [["dax"], ["dax", "wug"]]
    condition = xsl.Condition(trials, trials, test=test, label="c", responses=responses)
    table = cl.fit(xsl.Cooccurrence(), condition, [], lapse=0).predict()
    assert table[["participant", "condition", "word", "response"]].to_numpy().tolist() == [
        ["p", "c", "fep", "wug"],
        ["p", "c", "dax", "wug"],
        ["q", "c", "dax", "dax"],
        ["q", "c", "wug", "wug"],
    ]
    assert_allclose(table["p_response"], [1 / 2, 1 / 3, 2 / 3, 1 / 2])
    assert_allclose(table["p_correct"], [np.nan, 2 / 3, 2 / 3, 1 / 2])
    assert_allclose(table["correct"], [np.nan, 0, 1, 1])


def test_a_users_own_objective_gets_its_items(exact):
    def worst(p, items):
        return abs(p - items["accuracy"]).max()

    best = cl.fit(xsl.ProposeButVerify(), exact, [], worst, n_sim=3)
    table = best.predict()
    assert (worst(table["p_correct"], table), best.guessing_loss) == (best.loss, None)
