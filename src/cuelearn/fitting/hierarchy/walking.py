"""Small steps, which do what a pool cannot: follow a population that is narrow or far out.

Each person's likelihood is sketched as a Gaussian in z, with a `precision` matrix and a `pull`,
which is that times its mean. With the population, that gives a guess N(c, (LLᵀ)⁻¹) at their
posterior, and e = Lᵀ(z − c) is their place in it. A step changes either each person's e, or the
population with every e held. So people whose data say little move with the population, and the
others stay. The sketch only shapes the proposals, and Metropolis's rule keeps the draws exact.
"""

import math
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.jit import kernel
from cuelearn.core.random import uniform
from cuelearn.fitting.hierarchy.gaussians import factor, normal, solve, solve_transposed
from cuelearn.fitting.hierarchy.gibbs import draw_population, expected

_SWING = 0.95
_JITTER = 0.3


@kernel
def propose(
    z: Floats,  # people × axes
    beta: Floats,
    sigma: Floats,
    stride: Floats,  # for each person, from 0, which holds e, to 1, which takes its opposite
    shift: Floats,  # the usual change of beta and, in the last row, of sigma
    x: Floats,
    precision: Floats,
    pull: Floats,
    rng: Any,
    moved: Floats,  # the proposed z, filled in, as are the rest
    shifted: Floats,  # the proposed beta and sigma
    odds: Floats,  # each person's log acceptance ratio, but for their likelihood
) -> None:
    d, last = len(sigma), len(beta)
    # A short shift now and then serves where the posterior is narrower than usual.
    length = (0.5 + uniform(rng)) * (0.25 if uniform(rng) < 0.2 else 1.0)
    length = length if uniform(rng) < 0.5 else -length
    for j in range(d):
        shifted[last, j] = sigma[j] + length * shift[last, j]
        for q in range(last):
            shifted[q, j] = beta[q, j] + length * shift[q, j]
    narrowing = 0.0
    for j in range(d):
        narrowing += math.log(sigma[j] / abs(shifted[last, j]))
    root, mean, c, e = np.empty((d, d)), np.empty(d), np.empty(d), np.empty(d)
    for n in range(len(z)):
        log_det = _guess(n, beta, sigma, x, precision, pull, mean, c, root)
        # A person far out on a ridge that the sketch misses needs the rarer kinds to get back.
        total, kind = narrowing + log_det, uniform(rng)
        if stride[n] and kind < 0.1:
            for i in range(d):
                moved[n, i] = mean[i] + sigma[i] * normal(rng)
            odds[n] = 0.0
            continue
        for i in range(d):
            place = -c[i]
            for k in range(i, d):
                place += root[k, i] * z[n, k]
            if not stride[n]:
                e[i], gain = place, 0.0
            elif kind < 0.2:
                e[i], gain = place + 1.5 * stride[n] * normal(rng) / math.sqrt(d), 0.0
            elif stride[n] < 1 and kind > 0.45:
                e[i] = math.sqrt(1 - stride[n] ** 2) * place + stride[n] * normal(rng)
                gain = (e[i] ** 2 - place**2) / 2
            else:
                e[i], gain = _opposite(place, kind < 0.45, rng)
            total += gain + ((z[n, i] - mean[i]) / sigma[i]) ** 2 / 2
        if not stride[n]:
            log_det = _guess(n, shifted[:last], shifted[last], x, precision, pull, mean, c, root)
        for i in range(d):
            e[i] += c[i]
        solve_transposed(root, e)
        for i in range(d):
            moved[n, i] = e[i]
            total -= ((e[i] - mean[i]) / shifted[last, i]) ** 2 / 2
        odds[n] = total - log_det


@kernel(allocates=False)
def propose_along(
    j: int,
    z: Floats,
    beta: Floats,
    sigma: Floats,
    x: Floats,
    precision: Floats,
    pull: Floats,
    rng: Any,
    moved: Floats,
    odds: Floats,
) -> None:
    """Take each person to the far side of their guess on axis j, with the other axes held.

    A swing keeps its course only if most people take their step, and on one axis about which the
    data say little, they do.
    """
    for n in range(len(z)):
        mean = expected(x, beta, n, j)
        sharpness, c = precision[n, j, j] + 1 / sigma[j] ** 2, pull[n, j] + mean / sigma[j] ** 2
        for i in range(len(sigma)):
            moved[n, i] = z[n, i]
            c -= precision[n, j, i] * z[n, i] * (i != j)
        c, sd = c / sharpness, 1 / math.sqrt(sharpness)
        e, gain = _opposite((z[n, j] - c) / sd, uniform(rng) < 0.1, rng)
        moved[n, j] = c + sd * e
        odds[n] = gain + ((z[n, j] - mean) ** 2 - (moved[n, j] - mean) ** 2) / (2 * sigma[j] ** 2)


@kernel
def take_own(
    z: Floats,
    log_likelihood: Floats,
    beta: Floats,
    sigma: Floats,
    prior: Floats,
    rng: Any,
    moved: Floats,
    scores: Floats,
    odds: Floats,
    x: Floats,
    taken: Floats,
) -> None:
    """Each person takes their step or not, and then the population is drawn afresh."""
    for n in range(len(z)):
        chance = _chance(odds[n] + scores[n] - log_likelihood[n])
        taken[n] += chance
        if uniform(rng) < chance:
            log_likelihood[n] = scores[n]
            for j in range(len(sigma)):
                z[n, j] = moved[n, j]
    draw_population(z, x, prior, beta, sigma, _SWING, rng)


@kernel(allocates=False)
def take_shift(
    z: Floats,
    log_likelihood: Floats,
    beta: Floats,
    sigma: Floats,
    prior: Floats,
    rng: Any,
    moved: Floats,
    scores: Floats,
    odds: Floats,
    shifted: Floats,
) -> float:
    """All take the step together or not. Return the chance that they did."""
    total, last = 0.0, len(beta)
    for n in range(len(z)):
        total += odds[n] + scores[n] - log_likelihood[n]
    for j in range(len(sigma)):
        if shifted[last, j] <= 0:
            return 0.0
        total += (sigma[j] ** 2 - shifted[last, j] ** 2) / (2 * prior[j, 3] ** 2)
        for q in range(last):
            mean, sd = (0.0, prior[j, 2]) if q else (prior[j, 0], prior[j, 1])
            total += ((beta[q, j] - mean) ** 2 - (shifted[q, j] - mean) ** 2) / (2 * sd**2)
    chance = _chance(total)
    if uniform(rng) < chance:
        for n in range(len(z)):
            log_likelihood[n] = scores[n]
        for j in range(len(sigma)):
            sigma[j] = shifted[last, j]
            for q in range(last):
                beta[q, j] = shifted[q, j]
            for n in range(len(z)):
                z[n, j] = moved[n, j]
    return chance


@kernel(allocates=False)
def _opposite(e: float, heavy: bool, rng: Any) -> tuple[float, float]:
    """A value about half of the quantiles further round, and the log of the move's Jacobian.

    It is of the other sign, and far out if e is near the centre, which carries the swing of both
    mu and sigma on. The quantiles, from −1 to 1, are Pólya's approximation to the normal's or, if
    `heavy`, Student's t with two degrees of freedom.
    """
    rate, turn = 0.59, 2 + _JITTER * (2 * uniform(rng) - 1)
    if heavy:
        w = (e / math.sqrt(1.7 + e * e) + turn) % 2 - 1
        found = w * math.sqrt(1.7 / (1 - w * w))
        return found, 1.5 * math.log((1.7 + found**2) / (1.7 + e * e))
    v = math.copysign(math.sqrt(-math.expm1(-rate * e * e)), e)
    w = (v + turn) % 2 - 1
    found = math.copysign(math.sqrt(-math.log1p(-w * w) / rate), w)
    return found, rate * (found**2 - e**2) + math.log(e * w / (v * found))


@kernel(allocates=False)
def _chance(odds: float) -> float:
    """Metropolis's rule. NaN is the odds from one candidate that diverges to another."""
    return 1.0 if odds >= 0 else 0.0 if math.isnan(odds) else math.exp(odds)


@kernel(allocates=False)
def _guess(
    n: int,
    beta: Floats,
    sigma: Floats,
    x: Floats,
    precision: Floats,
    pull: Floats,
    mean: Floats,
    c: Floats,
    root: Floats,
) -> float:
    """Fill in the population's `mean`, L and Lᵀc for one person, and return log det L."""
    for i in range(len(c)):
        mean[i] = expected(x, beta, n, i)
        for j in range(i + 1):
            root[i, j] = precision[n, i, j]
        root[i, i] += 1 / sigma[i] ** 2
        c[i] = pull[n, i] + mean[i] / sigma[i] ** 2
    log_det = factor(root)
    solve(root, c)
    return log_det
