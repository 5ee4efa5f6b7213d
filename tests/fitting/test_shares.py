"""Vectors of which only the ratios matter."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import cuelearn as cl
from cuelearn import category
from cuelearn.fitting.estimation import Fitter
from tests.fitting.known import Coin, Die, answers

EXACT = {"lapse": 0, "restarts": 1, "tol": 1e-11}
DATA = answers([60, 30, 10])


def test_three_shares_are_two_parameters():
    best = cl.fit(Die(), DATA, **EXACT)
    assert best.params == pytest.approx({"odds[0]": 0.6, "odds[1]": 0.3, "odds[2]": 0.1}, abs=1e-4)
    assert sum(best.model.odds) == pytest.approx(1, abs=1e-12)
    assert (best.n_params, best.notes) == (2, [])
    assert best.bic == pytest.approx(2 * math.log(100) + 2 * best.loss)
    assert cl.fit(Die(), DATA, "odds", **EXACT) == best
    assert cl.compare([Die()], DATA, cv=None, **EXACT)["n_params"][0] == 2


@pytest.mark.parametrize(
    ("odds", "free", "expected", "k"),
    [
        ((1, 1, 3), ["odds[0]"], [0.6, 0.1, 0.3], 1),
        ((1, 1, 3), ["odds[2]", "odds[0]"], [0.6, 0.3, 0.1], 2),
        ((1, 1, 1), {"odds[0]": (0.1, 0.2), "odds[1]": None, "odds[2]": None}, [0.2, 0.6, 0.2], 2),
        ((1, 1, 1), {"odds": (0.25, 1)}, [0.5, 0.25, 0.25], 2),
        ((1, 1, 0), ["odds[0]", "odds[1]"], [2 / 3, 1 / 3, 0], 1),
    ],
)
def test_bounds_are_shares_and_fixed_entries_keep_their_ratios(odds, free, expected, k):
    best = cl.fit(Die(odds), DATA, free, **EXACT)
    assert_allclose([best.params[f"odds[{i}]"] for i in range(3)], expected, atol=1e-4)
    assert (best.n_params, best.confounded) == (k, ())


def test_an_entry_is_at_a_bound_where_the_others_leave_it_no_more():
    assert len(cl.fit(Die(), DATA, {"odds": (0.25, 1)}, **EXACT).at_bound) == 3
    assert cl.fit(Die(), DATA, {"odds": (0.15, 1)}, **EXACT).at_bound == ("odds[2]",)


@pytest.mark.parametrize(
    ("free", "message"),
    [({"odds": (0.4, 1)}, "between 1.2 and 3"), ({"odds[0]": (0.1, 10)}, "a share of 1")],
)
def test_bounds_that_are_no_shares_are_refused(free, message):
    with pytest.raises(cl.InputError, match=message):
        cl.fit(Die(), DATA, free)


@given(st.lists(st.tuples(st.floats(0, 0.2), st.floats(0.35, 1)), min_size=3, max_size=3))
def test_every_candidate_sums_to_1_within_its_bounds(pairs):
    free = {f"odds[{i}]": pair for i, pair in enumerate(pairs)}
    space = Fitter.make(Die(), DATA, free, None, 0, lapse=0).space
    unit = np.random.default_rng(0).uniform(-1, 2, (2, 300))
    values = pd.DataFrame(space.values(unit))
    assert_allclose(values.sum(axis=1), 1, atol=1e-12)
    for name, (low, high) in free.items():
        assert values[name].between(low, high).all()
        assert_allclose([values[name].min(), values[name].max()], space.ranges[name], atol=1e-12)


def test_the_profile_of_a_share_is_that_of_a_proportion():
    def ends(model, data, free=None):
        return cl.intervals(cl.fit(model, data, free, **EXACT))[["low", "high"]].to_numpy()

    expected = [ends(Coin(), answers([n, 100 - n]))[0] for n in (60, 30, 10)]
    assert_allclose(ends(Die(), DATA), expected, atol=1e-4)
    first, rest = expected[0], 1 - expected[0][::-1]
    assert_allclose(
        ends(Die((1, 1, 3)), DATA, ["odds[0]"]), [first, rest / 4, rest * 0.75], 0, 1e-4
    )


def test_recovery_draws_shares_evenly_and_finds_them():
    found = cl.recover(Die(), answers([900, 900, 900]), n=60, lapse=0, restarts=1, tol=1e-3)
    true = found.estimates.pivot(index="simulation", columns="parameter", values="true")
    assert_allclose(true.sum(axis=1), 1)
    assert_allclose(true.mean(), 1 / 3, atol=0.08)
    assert found.correlations.min() > 0.99


def test_the_gcms_weights_are_only_confounded_where_two_dimensions_are_one():
    frame = category.studies.shepard(4, 2, types=[4]).to_frame().assign(copy=lambda f: f["x1"])
    for third, groups in [("x3", ()), ("copy", (("weights[0]", "weights[2]"),))]:
        design = category.Trials.from_frame(
            frame, ["x1", "x2", third], "category", learner="learner"
        )
        model = category.Gcm(6, weights=[1, 1, 1], choice_bias=[1, 1])
        best = cl.fit(model, model.simulate(design, 0), ["weights", "choice_bias"], restarts=1)
        assert (best.confounded, best.n_params) == (groups, 4)


def test_a_share_that_must_be_above_0_stays_so():
    model = category.Gcm(gamma=0.1, choice_bias=[1, 1])
    best = cl.fit(model, answers([20, 0]), ["choice_bias[0]"], **EXACT)
    assert 0 < best.params["choice_bias[1]"] < 1e-6
