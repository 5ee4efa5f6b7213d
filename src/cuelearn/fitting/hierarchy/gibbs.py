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


@kernel
def sweep_pool(
    pool: Floats,  # people × candidates × axes; each person starts at their first
    weight: Floats,  # log L − log q
    tries: Ints,  # how many candidates each person tries in a sweep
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
                for attempt in range(tries[n] + 1):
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
            draw_population(z, x, prior, beta, sigma, rng)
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
    z: Floats, x: Floats, prior: Floats, beta: Floats, sigma: Floats, rng: Any
) -> None:
    """Draw `beta` and then `sigma`, given everyone's z. `prior` has the fields of `Prior`."""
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
            b[q] += normal(rng)
        solve_transposed(precision, b)
        for q in range(size):
            beta[q, j] = b[q]
        squares = 0.0
        for n in range(n_people):
            squares += (z[n, j] - expected(x, beta, n, j)) ** 2
        sigma[j] = _draw_sigma(sigma[j], squares, n_people, prior[j, 3], rng)


@kernel(allocates=False)
def _draw_sigma(sigma: float, squares: float, n: int, scale: float, rng: Any) -> float:
    """A slice step (Neal, 2003) for log sigma, whose spread is about 1 / √(2n)."""
    here, width = math.log(sigma), 6 / math.sqrt(n)
    low = here - width * uniform(rng)
    high, t, level = low + width, here, math.nan
    while True:
        variance = math.exp(2 * t)
        density = (1 - n) * t - squares / (2 * variance) - variance / (2 * scale * scale)
        if math.isnan(level):
            level = density + math.log(1 - uniform(rng))
        elif density >= level:
            return math.exp(t)
        elif t < here:
            low = t
        else:
            high = t
        t = low + (high - low) * uniform(rng)
