"""Learning, from the draws of warm-up, how the chains should move."""

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.fitting.hierarchy.chains import Chain, Draws, Tuning
from cuelearn.fitting.hierarchy.mixtures import Mixtures
from cuelearn.fitting.hierarchy.target import Target

_MOST_POINTS = 512


def first_tuning(target: Target) -> Tuning:
    """Before anything is known, candidates come from the prior."""
    (n, q), (mu, mu_sd, _, sigma_sd) = target.x.shape, target.prior.T
    d = len(mu)
    spread = np.minimum(np.hypot(mu_sd, sigma_sd), 1.0)
    mixtures = Mixtures.broad(np.tile(mu, (n, 1)), np.tile(spread, (n, 1)))
    # Shifts along these directions change people's means in independent ways.
    directions = np.zeros((q + 1, q + 1))
    directions[:q, :q], directions[q, q] = (
        np.linalg.inv(np.linalg.cholesky(target.x.T @ target.x)),
        n**-0.5,
    )
    shifts = np.einsum("kq,jd->jkqd", directions, np.eye(d)).reshape(-1, q + 1, d)
    sketch = np.zeros((n, d, d)), np.zeros((n, d))
    walks = np.zeros(0, np.int64)
    return Tuning(mixtures, 16 * d, 16, 1, np.full(n, 8), *sketch, np.full(n, 0.5), shifts, walks)


def retune(
    target: Target, old: Tuning, chains: list[Chain], draws: Draws, n_cycles: int, warm: bool
) -> Tuning:
    """The tuning that suits the last `n_cycles` cycles of the chains, and their `draws`."""
    n_chains, _, n, d = draws.z.shape
    flat = Draws(*(array.reshape(-1, *array.shape[2:]) for array in draws))
    kept = np.linspace(0, len(flat.z) - 1, min(len(flat.z), _MOST_POINTS)).astype(int)
    points = np.ascontiguousarray(flat.z[kept].transpose(1, 0, 2))
    means = target.x @ flat.beta[kept]
    centre, variance = means.mean(axis=0), means.var(axis=0) + (flat.sigma**2).mean(axis=0)
    distinct = 1 + (np.diff(np.sort(points[:, :, 0]), axis=1) > 0).sum(axis=1)
    mean, covariance = _moments(points, distinct, variance)
    n_components = int(np.clip(np.median(distinct) // (24 * d), 1, 4))
    broad = Mixtures.broad(centre, 1.2 * np.sqrt(variance))
    mixtures = broad.with_fitted(points, covariance, n_components)

    stride, shifts = old.stride, old.shifts
    made = np.bincount(old.walks + 1, minlength=len(shifts) + 1) * n_cycles * n_chains
    if made[0]:
        rate = sum(chain.own_steps for chain in chains) / made[0]
        stride = np.clip(stride * _towards(rate, 0.3, made[0]), 0.01, 1)
    rate = sum(chain.shifts for chain in chains) / np.maximum(made[1:], 1)
    shifts = shifts * _towards(rate, 0.3, made[1:])[:, None, None]

    walks = _walks(target, flat)
    size = 32
    return Tuning(
        mixtures,
        size,
        16,
        8,
        np.full(n, 4),
        *_sketch(mean, covariance, centre, variance),
        stride,
        shifts,
        walks,
    )


def _moments(points: Floats, distinct: Ints, variance: Floats) -> tuple[Floats, Floats]:
    """Each person's mean and covariance. With few distinct points, it leans on the population's."""
    mean = points.mean(axis=1)
    offsets = points - mean[:, None]
    covariance = offsets.transpose(0, 2, 1) @ offsets / points.shape[1]
    own = np.einsum("nii->ni", covariance)
    lean = (own + variance / distinct[:, None]) * 2 / distinct[:, None]
    return mean, covariance + lean[:, :, None] * np.eye(points.shape[2])


def _sketch(
    mean: Floats, covariance: Floats, centre: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """The Gaussian likelihood that would turn the population into each person's posterior."""
    sd = np.sqrt(variance)
    scale = sd[:, :, None] * sd[:, None, :]
    shrinkage, axes = np.linalg.eigh(covariance / scale)
    gain = np.maximum(1 / shrinkage - 1, 0)
    precision = (axes * gain[:, None, :]) @ axes.transpose(0, 2, 1) / scale
    return precision, np.einsum("nij,nj->ni", precision, mean) + (mean - centre) / variance


def _towards(rate: Floats, wanted: float, count: Ints) -> Floats:
    """The factor for a step's length that brings its rate of acceptance nearer to that wanted."""
    return np.exp(2.5 * (rate - wanted) * count / (count + 2))


def _walks(target: Target, flat: Draws) -> Ints:
    """Shifts for the axes on which a pool mixes slowly, because people's data say little."""
    n, q = target.x.shape
    # How much wider the posterior is than it would be if everyone's z were known.
    slack = np.log(flat.sigma).var(axis=0) * 2 * n
    repeats = np.clip(np.sqrt(slack / 4), 0, 4).astype(int)
    walks = []
    for round_ in range(max(repeats.max(), 0)):
        for j in np.flatnonzero(repeats > round_):
            walks += [-1, *range(j * (q + 1), (j + 1) * (q + 1))]
    return np.array(walks or [-1, -1], np.int64)
