"""Random numbers and small matrices, for the sampler's kernels.

The matrices have a row for each free parameter, and at that size LAPACK's calls cost more than
the arithmetic.
"""

import math
from typing import Any

from cuelearn.core.arrays import Floats
from cuelearn.core.jit import kernel
from cuelearn.core.random import uniform


@kernel(allocates=False)
def normal(rng: Any) -> float:
    """A standard normal number, by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(rng) - 1, 2 * uniform(rng) - 1
        r = x * x + y * y
        if 0 < r < 1:
            return x * math.sqrt(-2 * math.log(r) / r)


@kernel(allocates=False)
def factor(a: Floats) -> float:
    """Put the Cholesky factor L of `a` in its lower triangle, and return log det L."""
    determinant = 1.0
    for i in range(len(a)):
        for j in range(i + 1):
            rest = a[i, j]
            for k in range(j):
                rest -= a[i, k] * a[j, k]
            a[i, j] = math.sqrt(rest) if i == j else rest / a[j, j]
        determinant *= a[i, i]
    return math.log(determinant)


@kernel(allocates=False)
def solve(root: Floats, x: Floats) -> None:
    """Replace x by L⁻¹x."""
    for i in range(len(x)):
        for k in range(i):
            x[i] -= root[i, k] * x[k]
        x[i] /= root[i, i]


@kernel(allocates=False)
def solve_transposed(root: Floats, x: Floats) -> None:
    """Replace x by L⁻ᵀx."""
    for i in range(len(x) - 1, -1, -1):
        for k in range(i + 1, len(x)):
            x[i] -= root[k, i] * x[k]
        x[i] /= root[i, i]
