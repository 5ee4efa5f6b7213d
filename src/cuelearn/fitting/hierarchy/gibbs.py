"""Gibbs sampling in which each person chooses among candidates that have already been scored.

A person's likelihood does not depend on the population. So a pool of candidates from a fixed
proposal q, with the person's present z among them, can serve many sweeps, in each of which
candidate k has the weight L(z[k]) · N(z[k]; population) / q(z[k]). That is exact for any pool size.

`beta` is mu and then the rows of b, and `x` is a column of ones and then the covariates.
"""

import math
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import kernel
from cuelearn.core.random import uniform
from cuelearn.fitting.hierarchy.gaussians import factor, normal, solve, solve_transposed

_TRIES = 4  # how many candidates each person tries in a sweep


@kernel
def sweep_pool(
    pool: Floats,  # people × candidates × axes; each person starts at their first
    weight: Floats,  # log L − log q
    n_sweeps: int,  # for each draw
    x: Floats,
    prior: Floats,
    beta: Floats,
    sigma: Floats,
    rng: Any,
    chosen: Ints,  # draws × people, and filled in, as are the next two
    betas: Floats,
    sigmas: Floats,
) -> None:
    n_people, size, d = pool.shape
    z, at = np.empty((n_people, d)), np.zeros(n_people, np.int64)
    mean, half = np.empty(d), np.empty(d)
    for draw in range(len(chosen)):
        for _ in range(n_sweeps):
            for j in range(d):
                half[j] = 0.5 / (sigma[j] * sigma[j])
            for n in range(n_people):
                for j in range(d):
                    mean[j] = expected(x, beta, n, j)
                here, now = at[n], -math.inf
                for attempt in range(_TRIES + 1):
                    k = int(uniform(rng) * size) if attempt else here
                    value = weight[n, k]
                    for j in range(d):
                        value -= half[j] * (pool[n, k, j] - mean[j]) ** 2
                    gain = value - now
                    if gain >= 0 or (gain > -37 and uniform(rng) < math.exp(gain)):
                        here, now = k, value
                at[n] = chosen[draw, n] = here
                for j in range(d):
                    z[n, j] = pool[n, here, j]
            draw_population(z, x, prior, beta, sigma, 0.0, rng)
        for j in range(d):
            sigmas[draw, j] = sigma[j]
            for q in range(len(beta)):
                betas[draw, q, j] = beta[q, j]


@kernel(allocates=False)
def expected(x: Floats, beta: Floats, n: int, j: int) -> float:
    """The mean of z on axis j, among people like n."""
    total = 0.0
    for q in range(len(beta)):
        total += x[n, q] * beta[q, j]
    return total


@kernel
def draw_population(
    z: Floats, x: Floats, prior: Floats, beta: Floats, sigma: Floats, swing: float, rng: Any
) -> None:
    """Draw `beta` and then `sigma`, given everyone's z. `prior` has the fields of `Prior`.

    With a `swing` near 1, each lands on the far side of its mode from where it was (Adler, 1981).
    The population then keeps its course from one sweep to the next, and does not just diffuse.
    """
    n_people, size = x.shape
    precision, b = np.empty((size, size)), np.empty(size)
    for j in range(len(sigma)):
        inverse = 1 / (sigma[j] * sigma[j])
        for q in range(size):
            for r in range(q + 1):
                total = 0.0
                for n in range(n_people):
                    total += x[n, q] * x[n, r]
                precision[q, r] = total * inverse
            total = 0.0
            for n in range(n_people):
                total += x[n, q] * z[n, j]
            b[q] = total * inverse
            precision[q, q] += 1 / prior[j, 2 if q else 1] ** 2
        b[0] += prior[j, 0] / prior[j, 1] ** 2
        factor(precision)
        solve(precision, b)
        for q in range(size):
            away = -b[q]
            for r in range(q, size):
                away += precision[r, q] * beta[r, j]
            b[q] += math.sqrt(1 - swing**2) * normal(rng) - swing * away
        solve_transposed(precision, b)
        for q in range(size):
            beta[q, j] = b[q]
        squares = 0.0
        for n in range(n_people):
            squares += (z[n, j] - expected(x, beta, n, j)) ** 2
        given = squares, n_people, prior[j, 3]
        if swing:
            sigma[j] = _swing_sigma(math.log(sigma[j]), given, swing, rng)
        else:
            sigma[j] = _slice_sigma(math.log(sigma[j]), given, rng)


@kernel(allocates=False)
def _log_density(t: float, given: tuple[float, int, float]) -> float:
    """Of t = log sigma, given n people's sum of squares and the scale of its prior."""
    (squares, n, scale), variance = given, math.exp(2 * t)
    return (1 - n) * t - squares / (2 * variance) - variance / (2 * scale * scale)


@kernel(allocates=False)
def _slice_sigma(here: float, given: tuple[float, int, float], rng: Any) -> float:
    """A slice step (Neal, 2003) for log sigma, whose spread is about 1 / √(2n)."""
    level, width = _log_density(here, given) + math.log(1 - uniform(rng)), 6 / math.sqrt(given[1])
    low = here - width * uniform(rng)
    high = low + width
    while True:
        t = low + (high - low) * uniform(rng)
        if not _log_density(t, given) < level:
            return math.exp(t)
        low, high = (t, high) if t < here else (low, t)


@kernel(allocates=False)
def _swing_sigma(here: float, given: tuple[float, int, float], swing: float, rng: Any) -> float:
    """The swing that a normal log sigma would take, as a proposal for Metropolis's rule."""
    squares, n, scale = given
    variance = 2 * squares / (n - 1 + math.sqrt((n - 1) ** 2 + 4 * squares / scale**2))
    mode, sd = math.log(variance) / 2, 1 / math.sqrt(2 * (squares / variance + variance / scale**2))
    t = mode - swing * (here - mode) + math.sqrt(1 - swing**2) * sd * normal(rng)
    odds = _log_density(t, given) - _log_density(here, given)
    odds += ((t - mode) ** 2 - (here - mode) ** 2) / (2 * sd**2)
    return math.exp(t if math.log(1 - uniform(rng)) < odds else here)
