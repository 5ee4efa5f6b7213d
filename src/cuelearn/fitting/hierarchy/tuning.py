"""Learning, from the draws of warm-up, how the chains should move."""

from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.fitting.hierarchy.chains import OWN, Chain, Cycle, Draws, Tuning, along
from cuelearn.fitting.hierarchy.mixtures import Mixtures
from cuelearn.fitting.hierarchy.target import Target

_MOST_POINTS = 400
_MOST_EVEN_AXES = 3
_POINTS_PER_AXIS = 16  # that a component of a mixture needs


def first_tuning(target: Target) -> Tuning:
    """Before anything is known, candidates come from the prior."""
    (n, q), (mu, mu_sd, _, sigma_sd) = target.x.shape, target.prior.T
    d, spread = len(mu), np.minimum(np.hypot(mu_sd, sigma_sd), 1.0)
    mixtures = Mixtures.broad(np.tile(mu, (n, 1)), np.tile(spread, (n, 1)))
    sketch, n_shifts = (np.zeros((n, d, d)), np.zeros((n, d))), (q + 1) * d
    steps = np.full(n, 0.7), np.zeros((n_shifts, q + 1, d)), np.full(n_shifts, n**-0.5)
    return Tuning(Cycle(16 * d, 16, 2), mixtures, *sketch[::-1], *sketch, *steps)


def retune(target: Target, old: Tuning, chains: list[Chain], draws: Draws) -> Tuning:
    """The tuning that suits the chains' last `draws`. Their counts of steps start again."""
    n_cycles = len(chains) * draws.sigma.shape[1] / old.cycle.n_draws
    made = n_cycles * np.array([*map(old.cycle.steps.count, range(OWN, len(old.lengths)))])
    stride = old.stride * _towards(sum(chain.own_taken for chain in chains), made[0], 0.25)
    lengths = old.lengths * _towards(sum(chain.shifts_taken for chain in chains), made[1:], 0.35)
    for chain in chains:
        chain.own_taken[:], chain.shifts_taken[:] = 0, 0
    points = draws.spread(_MOST_POINTS)
    mixtures, mean, covariance = fit_mixtures(target, points)
    sketch = _sketch(points, mean, covariance)
    return Tuning(
        _cycle(target, points, stride, lengths, sketch[0], n_cycles > len(chains)),
        mixtures,
        mean,
        np.linalg.cholesky(covariance).astype(float),
        *sketch,
        np.clip(stride, 0.01, 1),
        _directions(target, points, n_cycles),
        lengths,
    )


def fit_mixtures(target: Target, points: Draws) -> tuple[Mixtures, Floats, Floats]:
    """Each person's mixture, mean and covariance, from some draws."""
    z, means = np.ascontiguousarray(points.z.swapaxes(0, 1)), target.x @ points.beta
    variance = means.var(axis=0) + (points.sigma**2).mean(axis=0)
    (_, m, d), mean = z.shape, z.mean(axis=1)
    covariance = (z - mean[:, None]).swapaxes(1, 2) @ (z - mean[:, None]) / m
    # A few distinct points understate the spread, and a chain would then stay among them.
    distinct = 1 + (np.diff(np.sort(z[:, :, 0]), axis=1) > 0).sum(axis=1, keepdims=True)
    lean = (np.einsum("nii->ni", covariance) + variance / distinct) * 2 / distinct
    covariance += lean[:, :, None] * np.eye(d)
    n_components = int(np.clip(np.median(distinct) // (_POINTS_PER_AXIS * d), 1, 3))
    widest = np.sqrt(means.var(axis=0) + np.quantile(points.sigma, 0.95, axis=0) ** 2)
    broad = Mixtures.broad(means.mean(axis=0), widest)
    return broad.with_fitted(z, covariance, n_components), mean, covariance


def _towards(taken: Any, made: Any, wanted: float) -> Floats:
    """The factor for a step's length that brings its rate of acceptance nearer to that wanted."""
    return np.exp(2.5 * (taken - wanted * made) / (made + 2))


def _sketch(points: Draws, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The precision and pull of the Gaussian that best fits each person's log likelihood."""
    n, d = mean.shape
    whiten, (row, column) = np.linalg.inv(np.linalg.cholesky(covariance)), np.tril_indices(d)
    found = np.empty((n, d + len(row)))
    for some in np.array_split(np.arange(n), n // 64 + 1):
        u = whiten[some] @ (points.z[:, some] - mean[some]).transpose(1, 2, 0)
        terms = np.hstack([u, u[:, row] * u[:, column]])
        terms -= terms.mean(axis=2, keepdims=True)
        y = np.nan_to_num(points.log_likelihood.T[some, :, None], neginf=0)
        gram = terms @ terms.swapaxes(1, 2) + np.eye(found.shape[1])
        found[some] = np.linalg.solve(gram, terms @ y)[:, :, 0]
    half = np.zeros((n, d, d))
    half[:, row, column] = -found[:, d:]
    # A likelihood cannot make a posterior wider than the population, or narrower than it is.
    curvature, axes = np.linalg.eigh(half + half.swapaxes(1, 2))
    back = whiten.swapaxes(1, 2)
    root = back @ axes * np.sqrt(np.clip(curvature, 0, 1.5))[:, None]
    precision = root @ root.swapaxes(1, 2)
    pull = precision @ mean[:, :, None] + back @ np.clip(found[:, :d, None], -5, 5)
    return precision, pull[:, :, 0].copy()


def _directions(target: Target, points: Draws, n_cycles: float) -> Floats:
    """Shift i·axes + j changes sigma[j] if i is 0, and otherwise people's means on axis j.

    It takes with it the later ones, as far as they go with it in the posterior.
    """
    (n, q), d = target.x.shape, points.sigma.shape[1]
    apart = np.linalg.cholesky(target.x.T @ target.x / n).T  # makes the means' changes orthogonal
    values = np.hstack([points.sigma[:, None], apart @ points.beta]).reshape(-1, (q + 1) * d)
    covariance, trust = np.cov(values.T), n_cycles / (n_cycles + 10)
    root = np.linalg.cholesky(trust * covariance + (1 - trust) * np.diag(covariance.diagonal()))
    shifts = (root / root.diagonal()).T.reshape(-1, q + 1, d)
    own_sigma = np.eye((q + 1) * d, d)[:, None]  # to drag a small sigma would take it below 0
    return np.hstack([np.linalg.solve(apart, shifts[:, 1:]), own_sigma])


def _cycle(
    target: Target,
    points: Draws,
    stride: Floats,
    lengths: Floats,
    precision: Floats,
    is_settled: bool,
) -> Cycle:
    """Pools if they serve, and otherwise steps, most of them on the axes that mix slowest."""
    (n, q), (_, _, beta, sigma) = target.x.shape, points
    d, usual = sigma.shape[1], np.median(sigma, axis=0)
    # How many times more the population varies than it would if everyone's z were known. Few of
    # a pool's candidates suit a sigma that varies much, however few the people are.
    of_means = n / q * (target.x @ beta).var(axis=0).mean(axis=0) / usual**2
    slack = np.maximum(max(2 * n, 40) * np.log(sigma).var(axis=0), of_means)
    repeats = np.minimum(np.sqrt(slack / 7), 4).astype(int)
    if not repeats.any():
        if is_settled and d <= _MOST_EVEN_AXES and stride.min() > 0.5:
            return Cycle(20 * d, 48, 5, (OWN,) * 3, even=True)
        return Cycle(16 * d, 16, 6, (OWN,) * 2)
    # Where a rough likelihood keeps the shifts short, people's own steps do more of the work.
    is_short = lengths[d : 2 * d] * n**0.5 < 4 * usual
    is_weak = np.median(np.einsum("nii->ni", precision), axis=0) * usual**2 < 0.3
    steps = []
    for turn in range(repeats.max()):
        for j in np.flatnonzero(repeats > turn).tolist():
            own = [*[along(j)] * 3, OWN] * 2 if is_weak[j] else [OWN] * 3
            steps += [*range(j, (q + 1) * d, d), *(own if is_short[j] else [OWN])]
    # People whose posteriors are far from Gaussian take short strides, and need their mixtures.
    # In a small study much of a step's time is that of the call, in which a pool scores many.
    per_step = float(np.mean(stride < 0.5) > 0.05) + min(target.candidates_per_call, 8)
    eights = 1 + int(per_step * len(steps) / 8)
    return Cycle(8 * eights, min(eights, 16), 24, tuple(steps))
