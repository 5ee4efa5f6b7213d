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
from cuelearn.fitting.hierarchy.gaussians import factor, normal, solve, solve_transposed
from cuelearn.fitting.hierarchy.gibbs import expected


@kernel
def propose(
    z: Floats,  # people × axes
    stride: Floats,  # for each person, from 0, which holds e, to 1, which draws it afresh
    beta: Floats,  # the present population's and then the proposed one's, as is `sigma`
    sigma: Floats,
    x: Floats,
    precision: Floats,
    pull: Floats,
    rng: Any,
    moved: Floats,  # the proposed z, filled in
    odds: Floats,  # each person's log acceptance ratio but for the likelihood, filled in
) -> None:
    d = z.shape[1]
    root, mean, c, e = np.empty((d, d)), np.empty(d), np.empty(d), np.empty(d)
    for n in range(len(z)):
        log_det = _guess(n, beta[0], sigma[0], x, precision, pull, mean, c, root)
        keep, total = math.sqrt(1 - stride[n] ** 2), log_det
        for i in range(d):
            place = -c[i]
            for k in range(i, d):
                place += root[k, i] * z[n, k]
            e[i] = keep * place + stride[n] * normal(rng) if stride[n] else place
            total += (e[i] ** 2 - place**2 + ((z[n, i] - mean[i]) / sigma[0, i]) ** 2) / 2
        if not stride[n]:
            log_det = _guess(n, beta[1], sigma[1], x, precision, pull, mean, c, root)
        for i in range(d):
            e[i] += c[i]
        solve_transposed(root, e)
        for i in range(d):
            moved[n, i] = e[i]
            total -= ((e[i] - mean[i]) / sigma[1, i]) ** 2 / 2
        odds[n] = total - log_det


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
