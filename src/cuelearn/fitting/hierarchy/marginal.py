"""Each person's likelihood under a population, with their own parameters integrated out."""

import math

import numpy as np
from scipy.special import logsumexp

from cuelearn.core.arrays import Floats
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks, progress
from cuelearn.fitting.hierarchy.chains import Draws
from cuelearn.fitting.hierarchy.target import Target
from cuelearn.fitting.hierarchy.tuning import fit_mixtures

_SHARED, _OWN = 2048, 8  # the candidates that serve all the draws, and those for each


def marginal_log_likelihood(target: Target, draws: Draws) -> Floats:
    """log ∫ L(z) N(z; population) dz, as chains × draws × people, by importance sampling.

    Most candidates are from the person's mixture. The rest are from the draw's population, which
    may be too narrow for the mixture to hit. Each is weighted as if drawn from both.
    """
    rng = np.random.default_rng(derive_seed(target.problem.seed, 7))
    mixtures = fit_mixtures(target, draws.spread(1000))[0]
    _, _, beta, sigma = draws.spread(draws.sigma.size)
    means, (n, d) = (target.x @ beta).swapaxes(0, 1), draws.z.shape[2:]
    shared = mixtures.draw(_SHARED, rng.integers(2**63, size=1, dtype=np.uint64))
    own = means[:, :, None] + sigma[:, None] * rng.normal(size=(n, len(beta), _OWN, d))
    z, scores = np.hstack([shared, own.reshape(n, -1, d)]), []
    with progress("candidates per person", z.shape[1]) as report:
        for first in range(0, z.shape[1], 256):
            scores.append(target.log_likelihood(z[:, first : first + 256]))
            report(scores[-1].shape[1])
    log_likelihood, log_q = np.hstack(scores), mixtures.log_density(z) + math.log(_SHARED)
    height = -np.log(sigma * math.sqrt(2 * math.pi)).sum(axis=1, keepdims=True)
    each = np.arange(_SHARED, z.shape[1]).reshape(-1, _OWN)

    def integrate(_: None, i: int) -> Floats:
        totals = []
        for rows in (np.arange(_SHARED)[None], each):
            squares = sum(
                ((z[i, rows, j] - means[i, :, j, None]) / sigma[:, j, None]) ** 2 for j in range(d)
            )
            thinness = np.logaddexp(log_q[i, rows] - height + squares / 2, math.log(_OWN))
            totals.append(logsumexp(log_likelihood[i, rows] - thinness, axis=1))
        return np.logaddexp(*totals)

    return np.transpose(map_tasks(integrate, None, range(n))).reshape(*draws.sigma.shape[:2], n)
