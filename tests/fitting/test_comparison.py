import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import cuelearn as cl
from cuelearn import xsl
from tests.own_models import Hebbian

RW = xsl.RescorlaWagner()


def test_the_true_model_wins_under_cross_validation(exact):
    table = cl.compare([xsl.Cooccurrence(), RW, Hebbian()], exact, cv=2, restarts=1, tol=1e-3)
    assert table["model"][0] == "RescorlaWagner"
    assert table["cv_loss"][0] < 1e-6 < table["cv_loss"][1]
    assert table["n_params"].tolist() == [2, 1, 1]


@pytest.mark.parametrize("objective", ["sse", "binomial", "likelihood"])
def test_with_nothing_free_the_two_losses_are_one(answered, objective):
    table = cl.compare({"m": RW}, answered, {"m": []}, objective, cv=4, by="condition")
    assert table["cv_loss"][0] == pytest.approx(table["loss"][0], rel=1e-12)


def test_folds_lose_no_condition_that_has_only_accuracies(exact, answered):
    models, mixed = {"a": RW, "b": RW}, iter([*exact[:2], *answered[2:]])
    table = cl.compare(models, mixed, {"a": [], "b": []}, cv=2)
    np.testing.assert_allclose(table["cv_loss"], table["loss"], rtol=1e-12)


def test_bounds_in_a_data_frame_are_kept(exact):
    assert cl.fit(RW, exact, pd.DataFrame({"beta": [0.5, 0.6]}), restarts=1).params["beta"] >= 0.5


def test_the_bootstrap_draws_only_what_can_be_scored(exact, designs):
    best = cl.fit(xsl.RescorlaWagner(beta=0.2), [*designs, *exact[:2]], ["C"], restarts=1)
    assert cl.intervals(best, n=8)["low"][0] == pytest.approx(0.93, abs=1e-3)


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


def test_a_profile_ends_where_the_likelihood_ratio_rejects(answered):
    free = {"C": (0.5, 1), "beta": (0.01, 0.3)}
    best = cl.fit(RW, answered, free, "likelihood", restarts=1)
    decay = cl.intervals(best).iloc[0]
    assert decay["low"] < decay["estimate"] < decay["high"]
    held = RW.replace({"C": decay["low"]})
    grid = cl.sweep(held, answered, {"beta": np.linspace(0.01, 0.3, 500)}, "likelihood")
    assert grid.min() - best.loss == pytest.approx(chi2.ppf(0.95, 1) / 2, abs=0.01)


def test_the_bootstrap_agrees_with_the_profile(answered, truth):
    best = cl.fit(truth, answered, {"C": (0.5, 1)}, "likelihood", restarts=1, tol=1e-5)
    profile, bootstrap = (
        cl.intervals(best, m, 0.8, n=60).iloc[0] for m in ("profile", "bootstrap")
    )
    width = profile["high"] - profile["low"]
    for end in ("low", "high"):
        assert bootstrap[end] == pytest.approx(profile[end], abs=0.4 * width)
    with pytest.raises(cl.InputError, match="a profile needs"):
        cl.intervals(cl.fit(RW, answered, []), "profile")


def test_parameters_and_models_are_recovered_from_enough_people(designs):
    crowd = [xsl.Condition(c.words, c.objects, n_subj=1000) for c in designs[:2]]
    recovery = cl.recover(RW, crowd, {"C": (0.5, 1)}, n=8, truth={"C": (0.6, 0.95)}, restarts=1)
    assert recovery.correlations["C"] > 0.95
    assert recovery.estimates["true"].between(0.6, 0.95).all()
    models = {"present": RW, "all": xsl.RescorlaWagner(outcomes="all")}
    free = {name: {"beta": (0.2, 0.3)} for name in models}
    counts = cl.recover_models(models, crowd, free, "binomial", n=3, restarts=1)
    assert counts.to_numpy().tolist() == [[3, 0], [0, 3]]
    counts = cl.recover_models(models, crowd, free, "sse", n=1, restarts=1)
    assert counts.to_numpy().tolist() == [[1, 0], [0, 1]]
