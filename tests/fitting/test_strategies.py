"""Which model each person uses, and how common each is."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import special, stats

import cuelearn as cl
from cuelearn import category, conditioning, xsl
from tests.cases import reference
from tests.fitting.known import Coin, answers

COINS = {"fair": Coin(), "free": Coin()}
CALL = {"free": {"fair": []}, "lapse": 0, "restarts": 1, "tol": 1e-12}


@pytest.mark.parametrize("case", reference("frequencies"))
def test_frequencies_equal_the_reference(case):
    table = cl.model_frequencies(case["log_evidence"])
    for name, expected in case["expected"].items():
        np.testing.assert_allclose(table[name], expected, atol=1e-6)


def test_people_whose_model_is_certain_are_counted():
    table = cl.model_frequencies({"a": [0] * 7 + [-np.inf] * 2, "b": [-1e5] * 7 + [-3] * 2})
    assert table["frequency"].tolist() == pytest.approx([8 / 11, 3 / 11])
    exceedance = stats.beta(8, 3).sf(0.5)
    assert table["exceedance"][0] == pytest.approx(exceedance, abs=1e-9)
    null, free = 0.5**9, 1 / (10 * math.comb(9, 2))  # the probability of this sequence of people
    b = null / (null + free)
    assert table["protected_exceedance"][0] == pytest.approx(exceedance * (1 - b) + b / 2)


def test_thousands_of_people_are_integrated_rightly():
    evidence = np.log(np.repeat(np.eye(2) + 1e-300, [5050, 4950], axis=0))
    expected = stats.beta(5051, 4951).sf(0.5)
    assert cl.model_frequencies(evidence)["exceedance"][0] == pytest.approx(expected, abs=1e-8)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.floats(-9, 0)))
def test_only_each_persons_differences_matter_and_not_the_order(L):
    table = cl.model_frequencies(L).drop(columns="model")
    moved = cl.model_frequencies((L - 1e3 * np.arange(len(L))[:, None])[::-1, ::-1])
    np.testing.assert_allclose(moved.drop(columns="model")[::-1], table, atol=1e-7)
    np.testing.assert_allclose(table.sum(), 1)


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ([1.0, 2.0], "two or more models"),
        ([[0, np.nan], [0, 1]], "in row 0"),
        ([[0, 1], [-np.inf, -np.inf]], "in row 1"),
        ({"who": ["a"], "m": [1], "n": [2]}, "'who' is not numbers"),
        (np.zeros((2, 2, 2)), "a row for each person"),
    ],
)
def test_bad_evidence_is_named(evidence, message):
    with pytest.raises(cl.InputError, match=message):
        cl.model_frequencies(evidence)


def test_one_extreme_person_decides_summed_bic_but_not_the_frequencies():
    counts = np.array([[50, 50], [48, 52], [53, 47], [51, 49], [95, 5]])
    both = cl.compare_each(COINS, answers(*counts), **CALL)
    bic = {"fair": [200 * math.log(2)] * 5}
    bic["free"] = math.log(100) - 2 * (counts * np.log(counts / 100)).sum(axis=1)
    found = both.fits.pivot(index="who", columns="model", values="bic")
    np.testing.assert_allclose(found, pd.DataFrame(bic))
    assert both.summary["model"].tolist() == ["fair", "free"]
    assert both.summary["n_best"].tolist() == [4, 1]
    assert both.summary["bic"].tolist() == pytest.approx(found.sum().tolist())
    assert both.summary["bic"][0] > both.summary["bic"][1]
    expected = cl.model_frequencies(-found / 2)
    pd.testing.assert_frame_equal(both.summary[list(expected)], expected, check_dtype=False)
    share = (both.fits.groupby("model")["probability"].sum() + 1) / 7
    assert share.tolist() == pytest.approx(expected["frequency"].tolist())
    assert both.fits.query("best")["model"].tolist() == ["fair"] * 4 + ["free"]
    assert both.fits["p"].tolist()[-2:] == pytest.approx([np.nan, 0.95], nan_ok=True, abs=1e-5)


def test_later_trials_are_scored_with_the_estimate_from_the_earlier():
    # Each person gives all their A's first, so the last three of ten are B's.
    data = answers([6, 4], [4, 6], [1, 9])
    assert cl.compare_each(COINS, data, score="later", **CALL).fits["cv_loss"][0] == pytest.approx(
        7 * math.log(2)
    )
    both = cl.compare_each(COINS, data, score="later", held_out=0.3, **CALL)
    expected = [[3 * math.log(2), -3 * math.log(b / 7)] for b in (1, 3, 6)]
    assert both.fits["cv_loss"].tolist() == pytest.approx(np.ravel(expected), abs=1e-4)
    assert both.summary.set_index("model")["n_best"].to_dict() == {"fair": 2, "free": 1}


def test_a_person_may_be_several_learners_and_each_has_later_trials(people):
    frame = people.to_frame().assign(pair=lambda t: (t["learner"] + 1) // 2)
    roles = {"learner": "learner", "response": "response"}
    data = category.Trials.from_frame(frame, people.roles.dimensions, "category", **roles)
    models = [category.Sustain(), conditioning.RescorlaWagner()]
    free = {"Sustain": [], "RescorlaWagner": []}
    both = cl.compare_each(models, data, free, by="pair", score="later", held_out=1 / 3, lapse=0.1)
    rows = cl.fit(models[0], data, [], lapse=0.1).predict()
    own = both.fits.query("model == 'Sustain'")
    assert own["loss"].tolist() == pytest.approx(rows.groupby("pair")["loss"].sum().tolist())
    last = rows.query("block == 3").groupby("pair")["loss"].sum()
    assert own["cv_loss"].tolist() == pytest.approx(last.tolist())


def test_a_person_with_nothing_to_score_is_reported():
    frame = answers([5, 5], [5, 5], [9, 1], [4, 6]).to_frame()
    frame.loc[frame["who"] == 1, "answer"] = None
    data = category.Trials.from_frame(frame, "x", "label", learner="who", response="answer")
    for score in ("bic", "later"):
        both = cl.compare_each(COINS, data, score=score, **CALL)
        assert both.fits.query("who == 1")["notes"].tolist() == ["nothing to score"] * 2
        assert both.summary["n_best"].sum() == 3
        assert "Left out, with too little to score: 1" in repr(both)


def test_bad_input_is_named(exact):
    with pytest.raises(cl.InputError, match="at least 3 people"):
        cl.compare_each(COINS, answers([5, 5], [5, 5]))
    with pytest.raises(cl.InputError, match="each participant's responses"):
        cl.compare_each([xsl.Cooccurrence(), xsl.Fazly()], exact)
    with pytest.raises(cl.InputError, match="two or more models"):
        cl.compare_each([Coin()], answers([5, 5], [5, 5], [5, 5]))


def test_one_models_fits_can_be_run(people):
    models = [category.Sustain(), category.Guessing()]
    both = cl.compare_each(models, people, {"Sustain": ["d"]}, restarts=1, tol=1e-3)
    alone = cl.fit_each(models[0], people, ["d"], restarts=1, tol=1e-3)
    pd.testing.assert_frame_equal(both.by_model["Sustain"], alone)
    run = category.run(models[0], people, params=both.by_model["Sustain"]).trials
    loss = (
        -np.log(run["p_A"].where(run["response"] == "A", run["p_B"])).groupby(run["learner"]).sum()
    )
    assert loss.tolist() == pytest.approx(both.fits.query("model == 'Sustain'")["loss"].tolist())


def test_a_person_with_one_response_has_no_later_ones():
    frame = answers([5, 5], [5, 5], [9, 1], [4, 6]).to_frame()
    frame.loc[1:9, "answer"] = None
    data = category.Trials.from_frame(frame, "x", "label", learner="who", response="answer")
    both = cl.compare_each(COINS, data, score="later", **CALL)
    assert both.fits["notes"].eq("too few responses to compare the models").tolist()[:3] == [
        1,
        1,
        0,
    ]
    assert both.summary["n_best"].sum() == 3


def test_conditions_with_means_are_not_taken_for_people():
    frame = answers(*[[5, 5]] * 6).to_frame().assign(group=lambda t: t["who"] % 3)
    data = category.Trials.from_frame(frame, "x", "label", learner="who", response="answer")
    data = data.with_curves(pd.DataFrame({"group": range(3), "error": 0.5}), "group", error="error")
    with pytest.raises(cl.InputError, match="taken for people"):
        cl.compare_each(COINS, data, **CALL)


def test_no_result_takes_a_parameters_place():
    @dataclass(frozen=True)
    class Averse(Coin):
        loss: float = cl.parameter(default=2.0)

    @dataclass(frozen=True)
    class Named(Coin):
        best: float = cl.parameter(fit=(2, 3), default=2.0)
        n_params: float = cl.parameter(fit=(4, 5), default=4.0)

    data = answers([5, 5], [5, 5], [9, 1])
    with pytest.raises(cl.InputError, match="Averse has a parameter loss"):
        cl.fit_each(Averse(), data)
    own = cl.compare_each([Named(), Coin()], data, restarts=1, tol=0.1).fits.iloc[0]
    assert 2 <= own["best_"] <= 3 < own["n_params"] == 4 <= own["n_params_"] <= 5


def test_the_later_share_is_rounded_up_but_leaves_a_response_to_fit():
    data = answers([1, 1], [2, 2], [5, 6], [0, 10])
    for share, n_later in ((0.3, [1, 2, 4, 3]), (0.95, [1, 3, 10, 9])):
        both = cl.compare_each(COINS, data, score="later", held_out=share, **CALL)
        assert (both.fits["cv_loss"][::2] / math.log(2)).tolist() == pytest.approx(n_later)


def test_a_first_lapse_in_the_later_trials_costs_what_the_rule_of_succession_says():
    models, free = {"sure": Coin(1), "fair": Coin()}, {"sure": [], "fair": []}
    both = cl.compare_each(models, answers(*[[9, 1]] * 3), free, score="later", restarts=1)
    assert both.fits["cv_loss"][0] == pytest.approx(-math.log(0.9**6 * 0.1))  # a rate of 1 / 5


def test_a_tie_is_shared_and_is_no_evidence():
    both = cl.compare_each({"a": Coin(), "b": Coin()}, answers([5, 3], [4, 4], [9, 1]), restarts=1)
    assert both.summary["n_best"].tolist() == [1.5, 1.5]
    assert both.summary["protected_exceedance"].tolist() == pytest.approx([0.5, 0.5])


def test_a_summary_that_rests_on_few_people_says_so():
    models, free = {"fair": Coin(), "bent": Coin(0.6)}, {"fair": [], "bent": []}

    def notes(*counts, score="bic"):  # the leads are 0.2, 0.82 and 1.22, and then 1.82
        return cl.compare_each(models, answers(*counts), free, score=score, lapse=0).notes

    assert notes([5, 5], [20, 20], [30, 30])[0].startswith("For 2 of 3 people")
    assert notes([5, 5], [20, 20], [30, 30], [10, 0]) == []
    assert notes([5, 5], [5, 5], [5, 5], score="later")[0].endswith("or score by BIC")


@pytest.mark.parametrize(("score", "n_counted"), [("bic", 4), ("later", 3)])
def test_ratings_that_can_be_fitted_exactly_are_no_evidence(score, n_counted):
    frame = pd.DataFrame({"who": np.arange(5).repeat([3, 13, 14, 20, 20]), "cues": "A", "us": "x"})
    frame["rating"] = np.random.default_rng(0).random(len(frame))
    roles = {"cues": "cues", "outcomes": "us", "rating": "rating", "learner": "who"}
    models = {name: conditioning.RescorlaWagner(alpha=name) for name in (0.1, 0.9)}
    data = conditioning.Trials.from_frame(frame, **roles)
    both = cl.compare_each(models, data, dict.fromkeys(models, ()), score=score)
    assert both.fits["probability"].notna().tolist()[::2] == [0] * (5 - n_counted) + [1] * n_counted


def test_a_short_test_is_scored_by_its_marginal_likelihood():
    counts = np.array([[4, 1], [5, 0], [2, 2], [1, 2]])
    both = cl.compare_each(COINS, answers(*counts), **CALL)
    found = both.fits.pivot(index="who", columns="model", values="marginal_loss")
    np.testing.assert_allclose(found["fair"], counts.sum(axis=1) * math.log(2))
    np.testing.assert_allclose(found["free"], -special.betaln(*(counts.T + 1)), atol=1e-3)
    expected = cl.model_frequencies(-found).set_index("model")["frequency"].to_dict()
    assert both.summary.set_index("model")["frequency"].to_dict() == pytest.approx(expected)
    assert "marginal_loss" not in cl.compare_each(COINS, answers(*counts + 1), **CALL).summary


def test_a_parameter_that_a_short_test_cannot_show_does_not_decide():
    models, free = {"plain": Coin(), "idle": Coin()}, {"plain": [], "idle": {"p": (0.499, 0.501)}}
    data, call = answers(*[[2, 2]] * 30), {"lapse": 0, "restarts": 1}
    assert cl.compare_each(models, data, free, score="bic", **call).summary["exceedance"][0] > 0.99
    summary = cl.compare_each(models, data, free, **call).summary
    assert summary["protected_exceedance"].tolist() == pytest.approx([0.5, 0.5], abs=1e-3)


def test_a_sharp_likelihood_gets_more_points():
    counts = np.array([[700, 300], [100, 900], [500, 500]])
    fits = cl.compare_each(COINS, answers(*counts), score="marginal", **CALL).fits
    found = fits.query("model == 'free'")["marginal_loss"]
    np.testing.assert_allclose(found, -special.betaln(*(counts.T + 1)), atol=0.01)
