import dataclasses
import math
from dataclasses import dataclass

import numpy as np
import pytest

import cuelearn as cl
from cuelearn import category, xsl
from tests.fitting.known import Coin, answers
from tests.own_models import Hebbian

RW = xsl.RescorlaWagner()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("options", "loss", "params"),
    [
        ({}, 0.495584, {"C": 1, "beta": 0.0442}),
        ({"outcomes": "all", "phi": 1}, 0.461495, {"C": 1, "beta": 0.0646, "phi": 8.69}),
    ],
)
def test_the_known_best_fits(conditions, options, loss, params, seed):
    best = cl.fit(xsl.RescorlaWagner(**options), conditions, seed=seed)
    assert best.loss == pytest.approx(loss, abs=1e-5)
    assert best.params == pytest.approx(params, rel=0.01)
    assert (best.at_bound, best.confounded, best.converged, best.aic) == (("C",), (), True, None)


def test_sustain_fits_nosof94_as_well_as_the_published_values(public):
    people = cl.datasets.load("nosof94")
    trials = category.studies.shepard(8).with_curves(people, ["type", "block"], error="error")
    assert cl.fit(category.Sustain(), trials, restarts=1, max_generations=25).loss <= 0.0627


def test_exact_data_gives_back_its_parameters_on_any_number_of_threads(exact, truth):
    best = cl.fit(RW, exact, {"C": (0.8, 1), "beta": None})
    assert best.params == pytest.approx({"C": truth.C, "beta": truth.beta}, abs=1e-4)
    assert best.model == RW.replace(best.params)
    assert (best.notes, best.loss_error, len(best.restarts)) == ([], 0, 8)
    with cl.use_threads(1):
        assert cl.fit(RW, exact) == best


def test_information_criteria(answered):
    best = cl.fit(RW, answered, ["beta", "lapse"], "likelihood", restarts=1)
    assert best.aic == 4 + 2 * best.loss
    assert best.bic == pytest.approx(2 * math.log(75 * 8) + 2 * best.loss)


@pytest.mark.parametrize(
    ("model", "free", "groups"),
    [
        (RW, {"C": None, "alpha": (0.5, 1), "beta": None}, (("alpha", "beta"),)),
        (RW, {"beta": None, "lambda_": (0.5, 2)}, (("beta", "lambda_"),)),
        (RW, {"beta": None, "lambda_": (0.5, 2), "phi": None}, (("beta", "lambda_", "phi"),)),
        (RW, {"beta": None, "phi": None}, ()),
    ],
)
def test_parameters_that_cannot_be_told_apart_are_flagged(exact, model, free, groups):
    best = cl.fit(model, exact, free, restarts=1)
    assert best.confounded == groups
    assert ("cannot be told apart" in repr(best)) == bool(groups)


def test_a_parameter_with_no_effect_is_flagged():
    condition = xsl.Condition([[1, 2]], [[1, 2]], [0.4, 0.7])
    assert cl.fit(RW, condition, "beta").notes[-1] == "beta has no effect here"


def test_a_threshold_is_flat_between_its_steps_but_has_an_effect():
    @dataclass(frozen=True)
    class Stepping(Coin):
        def predict(self, data, candidates, *more):
            p = np.select([candidates["p"] < 0.3, candidates["p"] < 0.6], [0.5, 0.8], 0.99)
            return super().predict(data, {"p": p}, *more)

    best = cl.fit(Stepping(), answers([80, 20]), lapse=0)
    assert best.confounded == ()
    assert best.flat["p"] == pytest.approx((0.3, 0.6), abs=0.006)
    assert best.notes[0].startswith("p fits equally well from 0.3 to 0.59")


def test_a_search_that_is_cut_short_says_so(exact):
    best = cl.fit(RW, exact, max_generations=1, population=5)
    assert not best.converged
    assert best.loss_spread == np.ptp(best.restarts["loss"]) > 0
    assert best.n_evaluations == 8 * (2 * 5 + 5)
    assert best.loss == best.restarts["loss"].min()
    assert "the search did not converge" in best.notes
    assert f"differ by {best.loss_spread:.3g} in loss" in best.notes[-1]


def test_a_stochastic_loss_is_reported_from_fresh_random_numbers(exact):
    best = cl.fit(xsl.ProposeButVerify(), exact, n_sim=10, restarts=1, max_generations=30)
    fresh = [xsl.run(best.model, exact, n_sim=80, seed=seed).sse for seed in range(100, 140)]
    assert best.loss != best.restarts["loss"][0]
    assert best.loss == pytest.approx(np.mean(fresh), abs=3 * np.std(fresh))


def test_the_monte_carlo_error_is_that_of_the_reported_loss(exact):
    model = xsl.ProposeButVerify(alpha=0.1)
    fits = [cl.fit(model, exact[:2], [], seed=seed, n_sim=50) for seed in range(60)]
    error = np.mean([best.loss_error for best in fits])
    assert error == pytest.approx(np.std([best.loss for best in fits]), rel=0.3)


def test_divergent_candidates_lose_and_a_fit_with_no_other_is_an_error(exact, truth):
    best = cl.fit(truth, exact, {"beta": (0.01, 5)})
    assert best.params["beta"] == pytest.approx(truth.beta, abs=1e-4)
    with pytest.raises(cl.DivergenceError, match="every candidate"):
        cl.fit(RW, exact, {"beta": (50, 60)})


def test_a_users_model_gives_the_same_when_it_is_compiled(exact):
    @dataclass(frozen=True)
    class Fast(Hebbian):
        compiled = "lanes"

        def step(self, M, words, objects, rng):
            for w in words:
                for o in objects:
                    M[w, o] += self.rate * (1 - M[w, o])

    plain, fast = (cl.fit(model, exact[0], restarts=1) for model in (Hebbian(), Fast()))
    assert fast.params == pytest.approx(plain.params, abs=1e-9)


@pytest.mark.parametrize(
    ("free", "message"),
    [
        ({"gamma": (0, 1)}, "it has C, alpha, beta, lambda_, phi"),
        ({"C": (1, 0.8)}, "low below high, both from 0 to 1"),
        ({"C": (0.5, 2)}, "a bound of C must be"),
        ({"C": 0.5}, "C needs its bounds"),
        (["alpha"], "alpha needs its bounds"),
    ],
)
def test_bad_bounds_say_what_is_valid(exact, free, message):
    with pytest.raises(cl.InputError, match=message):
        cl.fit(RW, exact, free)


@pytest.mark.parametrize("function", [cl.fit, cl.fit_each])
def test_nothing_to_score_is_an_error(designs, function):
    for data in (designs, []):
        with pytest.raises(cl.InputError, match="nothing to score"):
            function(RW, data)


def test_an_estimate_near_a_bound_is_not_at_it_and_one_at_it_is_exactly_there():
    call = {"lapse": 0, "restarts": 1, "tol": 1e-10}
    assert cl.fit(Coin(), answers([999, 1]), **call).at_bound == ()
    best = cl.fit(Coin(), answers([9, 1]), {"p": (0.1, 0.7)}, **call)
    assert (best.params, best.at_bound) == ({"p": 0.7}, ("p",))


def test_restarts_that_differ_by_half_a_unit_of_a_large_likelihood_are_noted():
    best = cl.fit(Coin(), answers([700, 300]), lapse=0, restarts=1)

    def notes(gap, n_best):
        found = [*best.found * n_best, best.found[0]._replace(loss=best.loss + gap)]
        return dataclasses.replace(best, loss_spread=gap, found=found).notes

    assert notes(0.45, 1) == notes(0.55, 8) == []
    assert notes(0.55, 7) == ["the restarts differ by 0.55 in loss, and 7 of 8 found the best"]


def test_the_reported_loss_uses_none_of_the_searchs_random_numbers(exact):
    best = cl.fit(xsl.ProposeButVerify(), exact, [], n_sim=5)
    assert best.loss != cl.sweep(best.model, exact, {"alpha": [best.model.alpha]}, n_sim=40)[0]
