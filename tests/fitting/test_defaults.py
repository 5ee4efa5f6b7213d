"""The objective and the lapse rate that a call gets when it names neither."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category, xsl
from tests.fitting.known import Coin, answers

RW = xsl.RescorlaWagner()
ALWAYS_A = Coin(p=1)


def test_the_objective_follows_the_data(people, exact, answered):
    means = pd.DataFrame({"block": [1, 3], "error": [0.4, 0.2]})
    cases = [
        (category.Sustain(), people, "likelihood"),
        (category.Sustain(), people.with_curves(means, "block", error="error", n=9), "sse"),
        (RW, answered[:2], "likelihood"),
        (RW, exact[:2], "sse"),
        (RW, [exact[0], answered[1]], "sse"),  # a likelihood would drop the first condition
    ]
    for model, data, objective in cases:
        name, named = next(iter(model.params)), {"objective": objective}
        quick = {"restarts": 1, "max_generations": 1}
        for function, *arguments, options in [
            (cl.sweep, model, data, {name: [0.9]}, {}),
            (cl.compare, [model], data, {type(model).__name__: []}, {"cv": None, **quick}),
            (lambda *a, **k: cl.fit(*a, **k).predict(), model, data, [], quick),
            (lambda *a, **k: cl.recover(*a, **k).estimates, model, data, [name], {"n": 2, **quick}),
        ]:
            assert function(*arguments, **options).equals(function(*arguments, **options, **named))
    assert "bic" in cl.fit_each(category.Sustain(), people, [], lapse=0)
    assert "bic" not in cl.fit_each(RW, exact, [])


@pytest.mark.parametrize("free", [[], {}, ["lapse"]])
def test_the_lapse_rate_is_estimated_whatever_is_free(free):
    best = cl.fit(ALWAYS_A, answers([70, 30]), free, tol=1e-10)
    assert best.params == {"lapse": pytest.approx(0.6, abs=1e-4)}  # half of the guesses are B
    assert best.loss == pytest.approx(-70 * math.log(0.7) - 30 * math.log(0.3))
    assert best.bic == pytest.approx(math.log(100) + 2 * best.loss)
    assert (best.n_params, best.n_floored, best.notes) == (1, 0, [])


def test_a_lapse_rate_that_is_set_or_bounded_is_obeyed():
    data = answers([97, 3])
    held = cl.fit(ALWAYS_A, data, [], lapse=0.5)
    assert (held.params, held.n_params) == ({}, 0)
    assert held.loss == pytest.approx(-97 * math.log(0.75) - 3 * math.log(0.25))
    assert cl.fit(ALWAYS_A, data, {"lapse": (0, 0.01)}).notes == ["lapse is at a bound"]
    off = cl.fit(ALWAYS_A, data, [], lapse=0)
    assert (off.loss, off.n_floored) == (pytest.approx(-3 * math.log(1e-10)), 3)
    assert "3 of the responses is at the floor" in repr(off)
    never = cl.fit(ALWAYS_A, answers([100, 0]), [])
    assert (never.params, never.at_bound, never.notes) == ({"lapse": 0}, ("lapse",), [])


def test_a_binomial_lapse_guesses_among_each_items_own_options():
    test = xsl.ForcedChoice([1, 2], [[1, 2], [1, 2, 3, 4]])
    condition = xsl.Condition([[1], [2]], [[1], [2]], [0.8, 0.7], test, n_subj=10)
    model = xsl.Cooccurrence()  # always right, so 1 − 0.4 / 2 and 1 − 0.4 · 3 / 4
    best = cl.fit(model, condition, [], "binomial", tol=1e-10)
    assert best.params["lapse"] == pytest.approx(0.4, abs=1e-4)
    assert cl.fit(model, condition, [], "binomial", lapse=0).n_floored == 5
    assert best.bic == pytest.approx(math.log(20) + 2 * best.loss)
    assert cl.fit(model, condition, []).params == {}
    assert cl.fit(model, condition, ["lapse"]).params["lapse"] == pytest.approx(0.4, abs=1e-3)


def test_a_models_own_lapse_is_the_only_one():
    @dataclass(frozen=True)
    class Lapsing(Coin):
        lapse: float = cl.parameter(0, 1, default=0.1)

    assert list(cl.fit(Lapsing(), answers([7, 3]), restarts=1).params) == ["p"]


def test_one_impossible_response_does_not_decide_a_comparison():
    # Only the last person ever answers B, so the folds without them estimate no lapses at all.
    data = answers(*[[20, 0]] * 4, [19, 1])
    models, free = {"sure": ALWAYS_A, "vague": Coin(p=0.9)}, {"sure": [], "vague": []}
    table = cl.compare(models, data, free, tol=1e-10).set_index("model")
    assert table.index[0] == "sure"
    b = 1 / 82 / 2  # the least lapse rate after 80 responses, of which half are B
    expected = -80 * math.log(79 / 80) - 19 * math.log(1 - b) - math.log(b)
    assert table["cv_loss"]["sure"] == pytest.approx(expected, abs=1e-3)
    capped = cl.compare([ALWAYS_A], data, {"Coin": {"lapse": (0, 0.001)}})
    assert capped["cv_loss"][0] == pytest.approx(-99 * math.log(0.9995) - math.log(0.0005))
    assert cl.compare(models, data, free, lapse=0)["model"][0] == "vague"


def test_each_person_has_a_lapse_rate():
    table = cl.fit_each(ALWAYS_A, answers([9, 1], [7, 3]), [], tol=1e-10)
    np.testing.assert_allclose(table["lapse"], [0.2, 0.6], atol=1e-4)


@pytest.mark.parametrize(("n_a", "guessing"), [(50, True), (59, True), (60, False)])
def test_a_fit_that_is_no_better_than_guessing_says_so(n_a, guessing):
    # Of 100, 59 gain 1.63 over guessing and 60 gain 2.01, on either side of χ²(1) / 2 = 1.92.
    best = cl.fit(Coin(), answers([n_a, 100 - n_a]), lapse=0, restarts=1)
    assert best.guessing_loss == pytest.approx(100 * math.log(2))
    assert ("no better than guessing" in repr(best)) == guessing


def test_more_parameters_must_beat_guessing_by_more():
    best = cl.fit(Coin(), answers([61, 39]), restarts=1)  # gains 2.44, and χ²(2) / 2 is 3.00
    assert "no better than guessing" in repr(best)


def test_a_squared_error_is_compared_with_guessing_too():
    for accuracy, guessing in [(0.7, True), (0.8, False)]:
        condition = xsl.Condition([[1], [2]], [[1], [2]], [accuracy] * 2)
        best = cl.fit(xsl.Cooccurrence(), condition, [])
        assert best.guessing_loss == pytest.approx(2 * (accuracy - 0.5) ** 2)
        assert ("no better than guessing" in repr(best)) == guessing


def test_options_apply_to_prepared_word_data(exact):
    def loss(data, **options):
        return cl.sweep(RW, data, {"beta": [0.1]}, **options)[0]

    prepared = RW.prepare(exact, test_noise=0.1)
    assert loss(prepared, reps=3) == loss(exact, reps=3, test_noise=0.1) != loss(prepared)
    assert loss(prepared, test_noise=0) == loss(exact)
    assert xsl.run(RW, prepared).sse == pytest.approx(loss(prepared))
    with pytest.raises(cl.InputError, match="unknown option 'rep'"):
        loss(prepared, rep=3)
