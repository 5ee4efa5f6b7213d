"""The optimiser, on losses whose least values are known."""

import numpy as np
import pytest

import cuelearn as cl
from cuelearn.fitting.evolution import evolve
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.search import Found, n_agreeing
from tests.fitting.known import Coin, answers


def bowls(centres):
    return lambda points, which: ((points.T - centres[which]) ** 2).sum(axis=1)


def test_each_loss_is_minimised_inside_the_cube_or_exactly_on_its_edge():
    centres = np.array([[0.3, 0.001, 0.99], [-0.5, 0.5, 1.2]])
    ends = evolve(bowls(centres), 2, 3, range(4), 48, 1000, 1e-10)
    assert ends.converged.all()
    np.testing.assert_allclose(ends.point, centres.clip(0, 1)[:, None].repeat(4, 1), atol=1e-4)
    assert (ends.point[1][:, [0, 2]] == [0, 1]).all()


def test_a_search_depends_on_its_loss_and_seed_alone():
    centres = np.random.default_rng(0).random((3, 2))
    together = evolve(bowls(centres), 3, 2, [5, 6, 7], 32, 1000, 1e-6)
    alone = evolve(bowls(centres[2:]), 1, 2, [6], 32, 1000, 1e-6)
    assert len(np.unique(together.n_evaluations)) > 1
    for all_of_them, one in zip(together, alone, strict=True):
        assert np.array_equal(all_of_them[2, 1], one[0, 0])


def test_a_narrow_bent_valley_of_eight_axes_is_followed_to_its_end():
    def rosenbrock(points, _):
        x = 4 * points - 2
        return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(axis=0)

    assert np.median(evolve(rosenbrock, 1, 8, range(8), 128, 1000, 1e-6).loss) < 1e-6


def test_a_loss_that_is_never_finite_is_given_up():
    ends = evolve(lambda points, which: np.full(len(which), np.inf), 1, 1, [0], 8, 1000, 1e-6)
    assert not ends.converged.any()
    assert ends.n_evaluations.item() == 16 + 20 * 8


def test_restarts_go_on_only_while_they_disagree():
    def pits(p):
        return 2 + np.cos(400 * p[0]) * (1 - abs(p[0] - 47 * np.pi / 400))

    call = {"population": 5, "tol": 1e-4}
    assert len(cl.fit(Coin(), answers([1, 1]), **call).restarts) == 8
    best = cl.fit(Coin(), answers([1, 1]), objective=pits, **call)
    assert [f.unaided for f in best.found] == [True] * 14 + [False] * 2
    assert best.loss == pytest.approx(1, abs=0.02)
    assert len(cl.fit(Coin(), answers([1, 1]), objective=pits, restarts=3, **call).restarts) == 3


def test_a_plateau_is_searched_for_a_dip_before_it_is_taken_for_the_least():
    def saturating(points, _):
        return 100 + 20 * (np.tanh(300 * (1 - points[0])) - 0.7) ** 2

    assert (evolve(saturating, 1, 1, range(40), 16, 1000, 1e-6).loss < 100.01).mean() > 0.6
    level = evolve(lambda points, which: np.ones(len(which)), 1, 2, [0], 8, 1000, 1e-6)
    assert level.converged.all()
    assert level.n_evaluations.item() == 16 + 20 * 8


@pytest.mark.parametrize(
    ("objective", "losses"),
    [
        ("likelihood", (1000, 1000.4, 1000.6)),
        ("likelihood", (10, 10.09, 10.11)),
        ("sse", (1000, 1009, 1011)),
    ],
)
def test_restarts_agree_if_they_end_close_to_the_best_unaided(objective, losses):
    found = [Found({}, loss, True, 1) for loss in losses]
    found.append(found[0]._replace(unaided=False))
    assert n_agreeing(found, Problem.make(Coin(), answers([1, 1]), objective, 0), 1e-6) == 2


def test_a_noisy_search_ends_near_the_bottom_once_its_losses_stop_falling():
    def rough(points, which):
        noise = np.sin(1e9 * points.sum(axis=0))
        return 100 + 2000 * ((points.T - [0.3, 0.6]) ** 2).sum(axis=1) + noise

    usual, exact, noisy = (
        evolve(rough, 1, 2, range(8), 32, 1000, 1e-4, None, noise)
        for noise in (None, lambda *_: 0.0, lambda *_: 0.7)
    )
    # Without noise, losses that stall and differ may yet lead to a better valley.
    np.testing.assert_equal(exact, usual)
    assert noisy.converged.all() and noisy.n_evaluations.sum() < 0.8 * usual.n_evaluations.sum()
    np.testing.assert_allclose(noisy.point[0], [[0.3, 0.6]] * 8, atol=0.02)
