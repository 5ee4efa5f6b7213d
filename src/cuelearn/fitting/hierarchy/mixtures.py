"""Each person's proposal: a mixture of Student's t distributions that is like their posterior."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.jit import kernel
from cuelearn.core.random import uniform
from cuelearn.fitting.hierarchy.gaussians import factor, normal, solve

DEGREES = 8
"""Of freedom. A proposal needs heavier tails than its target, or a chain sticks in them."""

_BROAD_SHARE = 0.08
_EM_STEPS = 8


class Mixtures(NamedTuple):
    """Arrays over people × components. The first component is the whole population."""

    share: Floats
    centre: Floats  # × axes
    root: Floats  # × axes × axes: the Cholesky factor of the scale matrix, in the lower triangle

    @classmethod
    def broad(cls, centre: Floats, sd: Floats) -> Self:
        """One component, from the people × axes of its centre and scale."""
        root = sd[:, None, :, None] * np.eye(sd.shape[1])
        return cls(np.ones((len(sd), 1)), centre[:, None].copy(), root)

    def with_fitted(self, points: Floats, covariance: Floats, n_components: int) -> "Mixtures":
        """This broad component, and others that are fitted to people × points × axes."""
        n, _, d = points.shape
        shape = (n, n_components)
        fitted = Mixtures(np.empty(shape), np.empty((*shape, d)), np.empty((*shape, d, d)))
        _fit(points, covariance, *fitted)
        parts = zip(
            self._replace(share=self.share * _BROAD_SHARE),
            fitted._replace(share=fitted.share * (1 - _BROAD_SHARE)),
            strict=True,
        )
        return Mixtures(*(np.concatenate(pair, axis=1) for pair in parts))

    def draw(self, size: int, rng: Any) -> Floats:
        """People × `size` × axes."""
        z = np.empty((len(self.share), size, self.centre.shape[2]))
        _draw(*self, rng, z)
        return z

    def log_density(self, z: Floats) -> Floats:
        """At people × points × axes."""
        d = z.shape[2]
        constant = math.lgamma((DEGREES + d) / 2) - math.lgamma(DEGREES / 2)
        constant -= d / 2 * math.log(DEGREES * math.pi)
        height = self.share / np.einsum("ngii->ngi", self.root).prod(axis=2)
        out = np.empty(z.shape[:2])
        _density(height, self.centre, self.root, z, out)
        return np.log(out) + constant


@kernel
def _draw(share: Floats, centre: Floats, root: Floats, rng: Any, z: Floats) -> None:
    e = np.empty(z.shape[2])
    for n in range(len(z)):
        for k in range(z.shape[1]):
            g, u = 0, uniform(rng) - share[n, 0]
            while u > 0 and g < share.shape[1] - 1:
                g += 1
                u -= share[n, g]
            product = 1.0  # −2 log of it is χ²
            for _ in range(DEGREES // 2):
                product *= 1 - uniform(rng)
            stretch = math.sqrt(DEGREES / (-2 * math.log(product)))
            for i in range(len(e)):
                e[i] = stretch * normal(rng)
                z[n, k, i] = centre[n, g, i]
                for j in range(i + 1):
                    z[n, k, i] += root[n, g, i, j] * e[j]


@kernel
def _density(height: Floats, centre: Floats, root: Floats, z: Floats, out: Floats) -> None:
    e = np.empty(z.shape[2])
    for n in range(len(z)):
        for k in range(z.shape[1]):
            total = 0.0
            for g in range(height.shape[1]):
                square = _distance(z[n, k], centre[n, g], root[n, g], e)
                total += height[n, g] * (1 / math.sqrt(1 + square / DEGREES)) ** (DEGREES + len(e))
            out[n, k] = total


@kernel(allocates=False)
def _distance(z: Floats, centre: Floats, root: Floats, e: Floats) -> float:
    """The square of Mahalanobis's distance."""
    for i in range(len(e)):
        e[i] = z[i] - centre[i]
    solve(root, e)
    square = 0.0
    for i in range(len(e)):
        square += e[i] * e[i]
    return square


@kernel
def _fit(points: Floats, covariance: Floats, share: Floats, centre: Floats, root: Floats) -> None:
    """Expectation and maximisation. Each component leans on the covariance of all the points."""
    (_, m, d), n_components = points.shape, share.shape[1]
    belongs, e = np.empty((n_components, m)), np.empty(d)
    for n in range(len(points)):
        z = points[n]
        for g in range(n_components):
            for k in range(m):  # chains that disagree start in components of their own
                belongs[g, k] = 1.0 if k * n_components // m == g else 0.0
        for step in range(_EM_STEPS if n_components > 1 else 1):
            for k in range(m if step else 0):
                total = 0.0
                for g in range(n_components):
                    total += belongs[g, k]
                for g in range(n_components):
                    belongs[g, k] /= total
            for g in range(n_components):
                count = _moments(z, belongs[g], covariance[n], centre[n, g], root[n, g])
                share[n, g] = (count + m / 20) / (m + n_components * m / 20)
                height = share[n, g] * math.exp(-factor(root[n, g]))
                for k in range(m):
                    square = _distance(z[k], centre[n, g], root[n, g], e)
                    belongs[g, k] = height * math.exp(-square / 2) + 1e-300


@kernel(allocates=False)
def _moments(z: Floats, weight: Floats, prior: Floats, mean: Floats, covariance: Floats) -> float:
    """Fill in the weighted mean and the lower triangle of the covariance, and sum the weights."""
    count, lean = 1e-300, len(mean) + 2.0
    for k in range(len(z)):
        count += weight[k]
    for i in range(len(mean)):
        total = 0.0
        for k in range(len(z)):
            total += weight[k] * z[k, i]
        mean[i] = total / count
        for j in range(i + 1):
            total = lean * prior[i, j]
            for k in range(len(z)):
                total += weight[k] * (z[k, i] - mean[i]) * (z[k, j] - mean[j])
            covariance[i, j] = total / (count + lean)
    return count
