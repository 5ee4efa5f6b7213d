"""Differential evolution in the unit cube, for many searches at once.

Each member x of a population makes a trial (Zhang and Sanderson, 2009),

    v = x + F · (a leader − x) + F · (x_a − x_b),

and gives way to it if it is no worse. The population shrinks as it goes (Tanabe and Fukunaga,
2014), since a wide one is needed to find a valley, and not to descend it. Libraries run one search
at a time, and spend longer on a candidate than most models do: see `benchmarks/optimisers.py`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.lanes import WIDTH

MARGIN = 0.05
"""A search overshoots each bound by this share and is clipped, so that it can end exactly there."""

LUCK = 2
"""The best of many noisy losses is too low by about so many standard deviations of the noise."""

_LEADERS = 0.15  # the share of a population that the rest move towards
_CROSSOVER = 0.95  # the chance that an axis of the trial is taken
_SHRINK, _SHRINKING = 4, 20  # to this part of its size, over this many generations
_LEVEL, _APART = 1e-6, 0.05  # a plateau's spread in loss, and its least width
_STALLED = 8  # generations over which a noisy loss must fall
_HOPELESS = 20  # generations with no finite loss


class Ends(NamedTuple):
    """Where the searches ended, as losses × seeds."""

    point: Floats
    loss: Floats
    converged: Bools
    n_evaluations: Ints


def evolve(
    losses: Callable[[Floats, Ints], Floats],
    n_losses: int,
    n_axes: int,
    seeds: Sequence[int],
    population: int,
    max_generations: int,
    tol: float,
    near: Floats | None = None,
    noise: Callable[[Floats, int], float] | None = None,
) -> Ends:
    """Search for the least of each of several losses, once with each seed.

    `losses(points, which)` gets a whole generation of every search, as axes × points, and which
    loss each point is for. A search depends on its loss and its seed, and not on the others.
    It starts all over the cube, or `near` one of some points, which are losses × points × axes.
    Noisy losses never agree, so their search also ends once they have stopped falling and differ
    by no more than luck. `noise(point, which)` is then the standard deviation of a loss.
    """
    rngs, shape = [np.random.default_rng(seed) for seed in seeds], (n_losses, len(seeds))
    going = np.arange(n_losses * len(seeds))
    ends = Ends(
        np.zeros((len(going), n_axes)), *(np.zeros(len(going), t) for t in (float, bool, int))
    )

    def score(x: Floats) -> Floats:
        ends.n_evaluations[going] += x.shape[1]
        which = (going // len(seeds)).repeat(x.shape[1])
        return losses(_in_cube(x).reshape(-1, n_axes).T, which).reshape(x.shape[:2])

    if near is None:
        x = np.array([_latin_hypercube(rng, 2 * population, n_axes) for rng in rngs])
        x = x[going % len(rngs)]
    else:
        x = np.stack([_around(np.sqrt(near), rng, 8 * population) for rng in rngs], axis=1)
        x = x.reshape(len(going), -1, n_axes)
    y, medians = score(x), np.full((_STALLED, len(going)), np.inf)
    for generation in range(max_generations + 1):
        n, each = _size(population, generation), np.arange(len(x))[:, None]
        order = y.argsort(axis=1, kind="stable")[:, :n]
        x, y = x[each, order], y[each, order]
        # A relative tolerance alone is never met near a loss of 0.
        with np.errstate(invalid="ignore"):
            scale, earlier = 2 * abs(y[:, 0]) + 2e-4, medians[generation % _STALLED]
            spread, fall = (y[:, n // 2] - y[:, 0]) / scale, (earlier[going] - y[:, n // 2]) / scale
        earlier[going] = y[:, n // 2]
        settled = spread <= tol
        if noise is not None:
            for i in np.flatnonzero((fall <= tol) & ~settled):
                luck = LUCK * noise(_in_cube(x[i, 0]), going[i] // len(seeds))
                settled[i] = y[i, n // 2] - y[i, 0] <= luck
                medians[:, going[i]] = np.inf  # or the noise would be measured in every generation
        if (
            generation < min(_SHRINKING, max_generations)
            and (level := settled & (spread <= _LEVEL)).any()
        ):
            # Equal losses far apart are a plateau, such as that of guessing, which may have a dip.
            settled[level] = np.ptp(x[level, : n // 2 + 1], axis=1).max(axis=1) < _APART
        done = settled | (np.isinf(y[:, 0]) & (generation >= _HOPELESS))
        if (done := done | (generation == max_generations)).any():
            ended = going[done]
            ends.point[ended], ends.loss[ended] = _in_cube(x[done, 0]), y[done, 0]
            ends.converged[ended] = settled[done]
            going, x, y = going[~done], x[~done], y[~done]
            if not len(going):
                break
        v = _trials(x, np.array([rng.random((n, 4 + n_axes)) for rng in rngs])[going % len(rngs)])
        tried = score(v)
        x, y = np.where((tried <= y)[:, :, None], v, x), np.minimum(tried, y)
    return Ends._make(values.reshape(*shape, *values.shape[1:]) for values in ends)


def _in_cube(x: Floats) -> Floats:
    """Rates and scales matter most near their lower bounds, so the square gives those more room."""
    return np.clip(x, 0, 1) ** 2


def _latin_hypercube(rng: np.random.Generator, n: int, n_axes: int) -> Floats:
    strata = rng.permuted(np.tile(np.arange(n), (n_axes, 1)), axis=1).T
    return (strata + rng.random(strata.shape)) / n * (1 + 2 * MARGIN) - MARGIN


def _around(points: Floats, rng: np.random.Generator, n: int) -> Floats:
    """A cloud for each loss around one of its points, most often the first, with long tails."""
    centre = points[:, int(rng.random() ** 3 * points.shape[1]), None]
    scale = 10 ** rng.uniform(-2, -0.7, points.shape[2])
    x = centre + scale * rng.standard_cauchy((n, points.shape[2]))
    x[:, 0] = centre[:, 0]
    return 1 - abs(1 - x % 2)  # reflected at the bounds


def _size(population: int, generation: int) -> int:
    """The members of a generation, in whole vectors of lanes."""
    n = population / _SHRINK ** min(generation / _SHRINKING, 1)
    return min(max(round(n / WIDTH), 1) * WIDTH, population)


def _trials(x: Floats, chance: Floats) -> Floats:
    """From searches × members × axes, best first, and uniform random numbers for each member."""
    n, each = x.shape[1], np.arange(len(x))[:, None]
    leader, a, b = (chance[:, :, :3] * (max(_LEADERS * n, 2), n, n - 1)).astype(int).T
    F = 0.5 + 0.5 * chance[:, :, 3:4]
    v = x + F * (x[each, leader.T] - x + x[each, a.T] - x[each, (a + b + 1).T % n])
    v = np.where(chance[:, :, 4:] < _CROSSOVER, v, x)
    edge = np.clip(v, -MARGIN, 1 + MARGIN)
    v = np.where(v == edge, v, (x + edge) / 2)
    # In a bowl, the middle of the better half beats them all.
    v[:, -1] = x[:, : n // 2].mean(axis=1)
    return v
