"""Pools whose candidates are spread evenly, which in a few dimensions beats drawing them."""

import functools

import numpy as np
from scipy.special import expit, logit

from cuelearn.core.arrays import Floats

_SCALE = 0.66  # of a logistic distribution that is a little wider than the standard normal


def lattice(
    z: Floats, mean: Floats, root: Floats, size: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each person's z and `size` more candidates, with their log density but for a constant.

    Their quantiles, around the person's mean and with the covariance of the Cholesky factor `root`,
    are a lattice that wraps round the unit cube. Any of them would give the same set, as a pool
    requires. Each pool is turned at random, so that a chain is not held to one lattice.
    """
    d = z.shape[1]
    axes = root @ np.linalg.qr(rng.normal(size=(d, d)))[0] * _SCALE
    first = np.linalg.solve(axes, (z - mean)[:, :, None]).swapaxes(1, 2)
    others = logit(((expit(first) + _korobov(size + 1, d)[1:]) % 1).clip(1e-15, 1 - 1e-15))
    pool = np.hstack([z[:, None], mean[:, None] + others @ axes.swapaxes(1, 2)])
    distance = abs(np.hstack([first, others]))
    return pool, -(distance + 2 * np.log1p(np.exp(-distance))).sum(axis=2)


@functools.cache
def _korobov(n: int, d: int) -> Floats:
    """Of the lattices k·(1, a, a², ...) / n, the one that best integrates smooth functions."""
    u = np.arange(n)[:, None] * (np.arange(1, n)[:, None, None] ** np.arange(d)) % n / n
    return u[(1 + 2 * np.pi**2 * (u * u - u + 1 / 6)).prod(axis=2).sum(axis=1).argmin()]
