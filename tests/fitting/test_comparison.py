import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuelearn as cl
from cuelearn import category, conditioning, xsl
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.folds import make_folds
from tests.fitting.known import Coin, answers
from tests.own_models import Hebbian

RW = xsl.RescorlaWagner()


def test_the_true_model_wins_under_cross_validation(exact):
    table = cl.compare([xsl.Cooccurrence(), RW, Hebbian()], exact, cv=2, restarts=1, tol=1e-3)
    assert table["model"][0] == "RescorlaWagner"
    assert table["cv_loss"][0] < 1e-6 < table["cv_loss"][1]
    assert table["n_params"].tolist() == [2, 1, 1]


@pytest.mark.parametrize("objective", ["sse", "binomial", "likelihood"])
def test_with_nothing_free_the_two_losses_are_one(answered, objective):
    table = cl.compare({"m": RW}, answered, {"m": []}, objective, cv=4, by="condition", lapse=0)
    assert table["cv_loss"][0] == pytest.approx(table["loss"][0], rel=1e-12)


def test_folds_lose_no_condition_that_has_only_accuracies(exact, answered):
    models, mixed = {"a": RW, "b": RW}, iter([*exact[:2], *answered[2:]])
    table = cl.compare(models, mixed, {"a": [], "b": []}, cv=2)
    np.testing.assert_allclose(table["cv_loss"], table["loss"], rtol=1e-12)


def test_bounds_in_a_data_frame_are_kept(exact):
    assert cl.fit(RW, exact, pd.DataFrame({"beta": [0.5, 0.6]}), restarts=1).params["beta"] >= 0.5


def test_leaving_one_condition_out_equals_doing_it_by_hand(exact, designs):
    model, total = xsl.Cooccurrence(), 0
    for i, condition in enumerate(exact):
        best = cl.fit(model, exact[:i] + exact[i + 1 :], restarts=1, tol=1e-10)
        total += condition.n_subj * xsl.run(best.model, condition).sse
    table = cl.compare([model], [*exact, designs[0]], cv="condition", restarts=1, tol=1e-10)
    assert table["cv_loss"][0] == pytest.approx(total / 75, rel=1e-4)


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([RW, RW], {}, "name them"),
        ([], {}, "no models"),
        ([xsl.Fazly, xsl.Kalman], {}, "must be a model"),
        ([RW], {"free": {"beta": (0, 1)}}, r"names of models \(RescorlaWagner\)"),
        ([RW], {"cv": 7}, "7 folds"),
        ([RW], {"cv": "participant"}, "'condition'"),
    ],
)
def test_bad_input_is_named(exact, models, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.compare(models, exact, **options)


@pytest.mark.parametrize("by", ["condition", "participant"])
@pytest.mark.parametrize("total", [np.sum, np.mean, np.max, np.linalg.norm])
def test_a_users_own_cv_loss_is_on_the_scale_of_its_loss(answered, total, by):
    data = answered if by == "condition" else answered[0]
    table = cl.compare({"m": RW}, data, {"m": []}, lambda p: total(1 - p), cv=3, by=by)
    assert table["cv_loss"][0] == pytest.approx(table["loss"][0], rel=1e-12)


def test_a_users_own_objective_is_cross_validated_as_a_built_in_one_is(people):
    def squares(p, items):
        return np.mean((p - (items["response"] == items["category"])) ** 2)

    call = {"free": {"Sustain": ["d"]}, "cv": 3, "restarts": 1, "tol": 1e-8}
    own, sse = (
        cl.compare([category.Sustain()], people, objective=f, **call) for f in (squares, "sse")
    )
    assert own["cv_loss"][0] * len(people) == pytest.approx(sse["cv_loss"][0], rel=1e-4)


def test_each_fold_is_scored_with_the_estimate_from_the_others():
    counts = np.array([[8, 2], [3, 7], [5, 5]])
    p = (counts.sum(axis=0) - counts) / 20
    table = cl.compare([Coin()], answers(*counts), cv=3, lapse=0, tol=1e-12)
    assert table["cv_loss"][0] == pytest.approx(-(counts * np.log(p)).sum(), abs=1e-4)


def test_the_ranking_is_by_cv_loss_or_else_by_aic():
    models, free = {"free": Coin(), "fair": Coin()}, {"fair": []}
    # The free coin gains 0.72, which is less than AIC's price of 1 for a parameter.
    table = cl.compare(models, answers([56, 44]), free, cv=None, lapse=0)
    assert table["model"].tolist() == ["fair", "free"]
    assert table["aic"][0] == pytest.approx(200 * math.log(2))
    assert table["loss"][0] > table["loss"][1]
    # Here AIC is for the free coin, but one person alone makes it so.
    table = cl.compare(models, answers([50, 50], [48, 52], [90, 10]), free, cv=3, lapse=0)
    assert table["model"].tolist() == ["fair", "free"]
    assert table["aic"][0] > table["aic"][1]
    assert cl.plot.comparison(table.drop(columns="cv_loss")).get_xlabel().startswith("AIC")
    plt.close()


def test_folds_are_drawn_from_the_seed():
    data = answers([9, 1], [8, 2], [7, 3], [3, 7], [2, 8], [1, 9])
    losses = [cl.compare([Coin()], data, None, None, seed, cv=2, lapse=0) for seed in range(4)]
    assert np.ptp([table["cv_loss"][0] for table in losses]) > 5


def test_a_fold_that_does_not_converge_is_reported():
    # Both people together make every p equally good, so that search ends at once.
    def slope(p, items):
        return 1 + (p[0] - 0.3) ** 2 * (items["who"].nunique() == 1)

    call = {"objective": slope, "restarts": 1, "max_generations": 1}
    assert cl.compare([Coin()], answers([1, 1], [1, 1]), cv=None, **call)["converged"][0]
    assert not cl.compare([Coin()], answers([1, 1], [1, 1]), cv=2, **call)["converged"][0]


def test_a_stochastic_cv_loss_has_as_many_runs_as_the_loss(exact):
    # The noise of few runs adds to a squared error, and would count against the model.
    row = cl.compare({"m": xsl.ProposeButVerify()}, exact, {"m": []}, cv=2, n_sim=1).iloc[0]
    assert row["cv_loss"] == pytest.approx(row["loss"], rel=0.5)


def test_a_differences_error_is_that_of_the_peoples_paired_differences():
    counts = np.array([[8, 2], [13, 7], [5, 5], [9, 3]])
    models, free = {"fair": Coin(), "bent": Coin(0.7)}, {"fair": [], "bent": []}
    gaps = counts @ np.log([0.7 / 0.5, 0.3 / 0.5])
    error = 2 * np.std(gaps, ddof=1)
    for cv, by, scale in ((2, None, 1), (3, "trial", 1), (None, None, 2)):  # AIC is twice the loss
        table = cl.compare(models, answers(*counts), free, cv=cv, by=by, lapse=0)
        assert table["model"].tolist() == ["bent", "fair"]
        assert table["difference"].tolist() == pytest.approx([0, scale * gaps.sum()])
        assert table["difference_error"].tolist() == pytest.approx([0, scale * error])
    own = cl.compare(models, answers(*counts), free, lambda p: p.mean(), cv=2)
    assert own["difference_error"].isna().all()


def test_one_person_is_cross_validated_by_trial():
    table = cl.compare([Coin()], answers([7, 3]), cv="trial", lapse=0, tol=1e-12)
    assert table["cv_loss"][0] == pytest.approx(-7 * math.log(6 / 9) - 3 * math.log(2 / 9))
    by_default = cl.compare([Coin()], answers([7, 3]), cv=10, lapse=0, tol=1e-12)
    assert by_default["cv_loss"][0] == pytest.approx(table["cv_loss"][0])


def test_a_column_is_held_out_of_everyone_at_once():
    # The labels take turns, so each person answers A 3 times in 4 to one, and twice to the other.
    table = cl.compare([Coin()], answers([5, 3], [5, 3]), cv="label", lapse=0, tol=1e-12)
    expected = -2 * (4 * math.log(0.5) + 2 * math.log(0.75) + 2 * math.log(0.25))
    assert table["cv_loss"][0] == pytest.approx(expected)


@pytest.mark.parametrize("objective", ["sse", "binomial"])
def test_one_condition_is_cross_validated_by_item(exact, objective):
    model, one, total = xsl.Cooccurrence(), exact[0], 0
    call = {"objective": objective, "restarts": 1, "tol": 1e-12, "lapse": 0}
    for word in range(8):
        rest = one.replace(accuracy=np.where(np.arange(8) == word, np.nan, one.accuracy))
        fitted = cl.fit(model, rest, **call).model
        total += cl.fit(fitted, one, [], **call).predict()["loss"][word]
    table = cl.compare([model], one, cv="item", **call)
    assert table["cv_loss"][0] == pytest.approx(total, rel=1e-4)


@pytest.mark.parametrize("by", [None, "block", "item", "trial"])
def test_no_fold_sees_what_it_holds_out(people, by):
    def fitted(data):
        fitter = Fitter.make(category.Sustain(), data, ["d"], None, 0, restarts=2, tol=1e-3)
        split = make_folds(fitter.problem, 3, by)
        panel = split.training(fitter.searched, np.array([1]))
        return split, [f.params for f in fitter.search_parts(panel, np.array([0]))[0]]

    def flipped(where):
        return people.with_responses(
            np.where(where, 1 - people.coded.response, people.coded.response)
        )

    split, ends = fitted(people)
    held = np.isin(people.learner if by is None else split.group, split.folds[0])
    assert 0.2 < held.mean() < 0.4
    assert fitted(flipped(held))[1] == ends != fitted(flipped(~held))[1]
    if by == "item":
        assert len(np.unique(split.group)) == 8


def with_columns(data, **columns):
    frame = data.to_frame().assign(**columns)
    return category.Trials.from_frame(frame, "x", "label", learner="who", response="answer")


def test_single_responses_are_held_out_whatever_a_column_named_trial_holds():
    data = with_columns(answers([7, 3]), trial=["train"] * 8 + ["test"] * 2)
    for cv in (10, "trial"):
        table = cl.compare([Coin()], data, cv=cv, lapse=0, tol=1e-12)
        assert table["cv_loss"][0] == pytest.approx(-7 * math.log(6 / 9) - 3 * math.log(2 / 9))


def test_folds_may_follow_several_columns_however_their_labels_are_padded():
    data = with_columns(answers([2, 2], [2, 2]), half=["a", "a ", "b", None] * 2)
    problem = Fitter.make(Coin(), data, None, None, 0).problem
    assert make_folds(problem, 2, "half").group.tolist() == [0, 0, 1, 2] * 2
    assert make_folds(problem, 2, ["who", "half"]).group.tolist() == [0, 0, 1, 2, 3, 3, 4, 5]


def test_an_items_shares_are_held_out_together():
    shares = pd.DataFrame({"x": 0, "answer": ["A", "B"], "share": [0.7, 0.3]})
    data = answers([7, 3]).with_choices(shares, by="x", choice="answer", share="share")
    with pytest.raises(cl.InputError, match="the others give away"):
        cl.compare([Coin()], data, cv="answer")
    problem = Fitter.make(Coin(), data, None, None, 0).problem
    assert make_folds(problem, None, "trial").group.tolist() == [0, 0]


def test_the_error_of_a_squared_error_by_trial_is_over_people():
    data, models = answers([8, 2], [3, 7], [5, 5]), {"fair": Coin(), "bent": Coin(0.7)}
    table = cl.compare(models, data, {"fair": [], "bent": []}, "sse", cv=2, by="trial")
    a, b = (cl.fit_each(model, data, [], "sse")["loss"] for model in models.values())
    assert table["difference_error"][1] == pytest.approx(math.sqrt(3) * (a - b).std())


@pytest.mark.parametrize(
    ("objective", "by"), [(None, None), (None, "trial"), ("binomial", "trial")]
)
def test_a_held_out_lapse_is_priced_by_the_responses_that_were_fitted(objective, by):
    # Whichever half has the one B, the other has ten A's, and so a least rate of 1 / 12.
    data = answers([10, 0], [9, 1])
    table = cl.compare([Coin(1)], data, {"Coin": []}, objective, cv=2, by=by, tol=1e-12)
    expected = -9 * math.log(23 / 24) - math.log(1 / 24) - 10 * math.log(0.9)
    assert table["cv_loss"][0] == pytest.approx(expected, abs=1e-4)


def test_differences_are_paired_with_the_winner_on_the_scale_of_the_loss(exact):
    models = {str(beta): xsl.RescorlaWagner(C=0.93, beta=beta) for beta in (0.9, 0.2, 0.5)}
    table = cl.compare(models, exact, dict.fromkeys(models, ()), cv=2)
    for row in table.itertuples():  # the winner made the data, so its losses are 0
        terms = [c.n_subj * xsl.run(models[row.model], c).sse / 75 for c in exact]
        assert row.difference_error == pytest.approx(6**0.5 * np.std(terms, ddof=1), abs=1e-12)


def test_held_out_ratings_are_scored_by_the_line_and_noise_of_the_others():
    frame = pd.DataFrame({"cues": "A", "outcomes": "food", "block": [1, 2] * 6})
    frame["rating"] = np.random.default_rng(0).normal(5 * np.arange(12), 4)
    data = conditioning.Trials.from_frame(frame, cues="cues", outcomes="outcomes", rating="rating")
    model, expected = conditioning.RescorlaWagner(alpha=0.2, betas=(1, 1)), 0
    v, y = 1 - 0.8 ** np.arange(12), frame["rating"]
    for held in (frame["block"] == 1, frame["block"] == 2):
        errors = y - np.polyval(np.polyfit(v[~held], y[~held], 1), v)
        expected -= stats.norm.logpdf(errors[held], 0, errors[~held].std(ddof=0)).sum()
    assert cl.compare({"m": model}, data, {"m": []}, cv="block")["cv_loss"][0] == pytest.approx(
        expected
    )
