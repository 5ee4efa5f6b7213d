import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import cuelearn as cl
from cuelearn import xsl
from cuelearn.fitting import resampling, uncertainty
from tests.fitting.known import Coin, Die, answers

RW = xsl.RescorlaWagner()
QUICK = {"lapse": 0, "restarts": 1}
COUNTS = np.rint(50 + 15 * stats.norm.ppf(np.arange(0.5, 12) / 12)).astype(int)


def ends(*arguments, **options):
    return cl.intervals(*arguments, **options)[["low", "high"]].to_numpy()


@pytest.mark.parametrize(("level", "counts"), [(0.95, COUNTS), (0.8, COUNTS), (0.8, COUNTS[::2])])
def test_for_a_mean_over_people_the_default_is_students_interval(level, counts):
    best = cl.fit(Coin(), answers(*([n, 100 - n] for n in counts)), **QUICK)
    shares = counts / 100
    expected = stats.t.interval(level, len(shares) - 1, shares.mean(), stats.sem(shares))
    ((low, high),) = ends(best, level=level, n=3000)
    assert high - low == pytest.approx(expected[1] - expected[0], rel=0.03)
    assert (low + high) / 2 == pytest.approx(shares.mean(), abs=0.005)


def test_one_person_gets_the_profile_which_ends_where_the_likelihood_ratio_rejects():
    def excess(p):
        return stats.binom.logpmf(7, 20, 0.35) - stats.binom.logpmf(7, 20, p) - 2.705543 / 2

    best = cl.fit(Coin(), answers([7, 13]), **QUICK)
    expected = [optimize.brentq(excess, 0.01, 0.35), optimize.brentq(excess, 0.35, 0.99)]
    assert_allclose(ends(best, level=0.9), [expected], atol=1e-4)


def test_a_profile_refits_the_other_parameters(answered):
    best = cl.fit(RW, answered, {"C": (0.5, 1), "beta": (0.01, 0.3)}, **QUICK)
    held = RW.replace({"C": ends(best, "profile")[0, 0]})
    grid = cl.sweep(held, answered, {"beta": np.linspace(0.01, 0.3, 500)})
    assert grid.min() - best.loss == pytest.approx(stats.chi2.ppf(0.95, 1) / 2, abs=0.01)


@pytest.mark.parametrize("method", ["profile", "bootstrap"])
def test_an_interval_that_a_bound_cuts_off_says_so(method):
    data = answers(*([n, 100 - n] for n in COUNTS))
    for bounds, cut in [((0, 1), None), ((0.49, 1), "low"), ((0, 0.51), "high")]:
        row = cl.intervals(cl.fit(Coin(), data, {"p": bounds}, **QUICK), method).iloc[0]
        assert row["at_bound"] == (cut is not None)
        assert cut is None or row[cut] == bounds[cut == "high"]


def test_an_estimate_that_no_sample_moves_from_its_bound_still_has_an_interval():
    best = cl.fit(Coin(p=1), answers(*[[10, 0]] * 5), [], restarts=1)
    assert_allclose(ends(best), [[0, 2 * (1 - np.exp(-3.841459 / 2 / 50))]], atol=1e-4)


def test_too_few_units_are_refused(exact, designs):
    for model, data, objective, n in [
        (Coin(), answers(*[[6, 4]] * 4), None, 4),
        (RW, exact[:2], "sse", 2),
        (RW, exact[:1], "binomial", 1),  # means of many people, who cannot be drawn
        (RW, [*exact[:4], *designs], "sse", 4),
    ]:
        best = cl.fit(model, data, objective=objective, max_generations=2, **QUICK)
        with pytest.raises(cl.InputError, match=f"at least 5 people or conditions.* have {n}"):
            cl.intervals(best)
    with pytest.raises(cl.InputError, match="a profile needs"):
        cl.intervals(best, "profile")
    best = cl.fit(Coin(), answers(*[[6, 4]] * 6), **QUICK)
    with pytest.raises(cl.InputError, match="have 2"):
        cl.intervals(best, by="group")


def test_the_bootstrap_draws_only_what_can_be_scored(exact, designs):
    best = cl.fit(xsl.RescorlaWagner(beta=0.2), [*designs, *exact[:5]], ["C"], restarts=1)
    assert_allclose(ends(best, n=10), [[0.93, 0.93]], atol=1e-3)


def test_the_joint_search_finds_each_samples_own_estimate():
    counts = np.random.default_rng(0).integers(5, 40, (8, 3))
    best = cl.fit(Die(), answers(*counts), **QUICK)
    found = resampling.refit_samples(best, np.arange(8), None, 200, None)
    rng = np.random.default_rng(resampling.derive_seed(0, 3))
    totals = rng.multinomial(8, [1 / 8] * 8, 200) @ counts
    expected = totals / totals.sum(axis=1, keepdims=True)
    assert abs(np.column_stack(list(found.values())) - expected).mean() < 0.04 * expected.std(0)[0]


def test_the_joint_search_weighs_conditions_as_the_loss_does(exact, monkeypatch):
    sized = [
        xsl.Condition(c.words, c.objects, c.accuracy * (0.7 + i / 20), n_subj=3**i)
        for i, c in enumerate(exact)
    ]
    best = cl.fit(RW, sized, {"C": (0, 1)}, restarts=1)
    jointly = resampling.refit_samples(best, np.arange(6), None, 20, None)["C"]
    monkeypatch.setattr(resampling, "is_sum", lambda *_: False)
    apart = resampling.refit_samples(best, np.arange(6), None, 20, None)["C"]
    assert_allclose(jointly, apart, atol=0.05 * apart.std())


@pytest.mark.parametrize("objective", ["sse", lambda p, items: abs(p - items["accuracy"]).max()])
def test_a_loss_that_is_no_sum_over_people_is_refitted_to_each_sample(
    answered, objective, monkeypatch
):
    monkeypatch.delattr(resampling, "_refit_jointly")
    best = cl.fit(RW, answered[1], {"C": (0, 1)}, objective, restarts=1, tol=1e-3)
    ((low, high),) = ends(best, n=12)
    assert low <= best.params["C"] <= high
    assert high - low > 0.01


def test_an_interval_holds_its_estimate_wherever_the_samples_lie():
    values = np.linspace(1, 2, 199)
    assert uncertainty.widened_percentiles(values, 0.5, 12, 0.95)[0] == 0.5
    assert uncertainty.widened_percentiles(values, 2.5, 12, 0.95)[1] == 2.5


def test_the_samples_follow_from_the_fits_seed():
    data = answers(*([n, 100 - n] for n in COUNTS))
    a, b, c = (ends(cl.fit(Coin(), data, seed=seed, **QUICK), n=20) for seed in (1, 1, 2))
    assert (a == b).all()
    assert abs(a - c).max() > 0.005


def test_a_samples_failed_search_does_not_widen_the_interval():
    def needle(p):
        return 0 if p[0] == found.params["p"] else abs(p[0] - 0.9) + 1

    data = answers(*[[6, 4]] * 5)
    found = cl.fit(Coin(), data, **QUICK)
    problem = dataclasses.replace(found.task.problem, loss=needle)
    best = dataclasses.replace(found, task=dataclasses.replace(found.task, problem=problem))
    assert (ends(best, n=4) == found.params["p"]).all()


def test_the_joint_search_leaves_a_point_that_all_its_starts_share(monkeypatch):
    best = cl.fit(Coin(), answers(*([n, 100 - n] for n in COUNTS)), **QUICK)
    expected = ends(best)
    monkeypatch.setattr(resampling, "_refit", lambda shared, _: np.array(shared[2]))
    assert_allclose(ends(best), expected, atol=0.003)


def test_a_stochastic_models_interval(answered):
    call = {"n_sim": 20, "tol": 1e-3, **QUICK}
    best = cl.fit(xsl.ProposeButVerify(), answered[0], ["alpha"], **call)
    ((low, high),) = ends(best, n=20)
    assert 0 < low < best.params["alpha"] < high
