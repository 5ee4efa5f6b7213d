"""Decay as one running scale, so that a trial touches only its own cells.

The true matrix is `scale[0] * M`. To add x to a true cell, add `x / scale[0]` to M.
"""

from cuelearn.core.arrays import Floats
from cuelearn.core.jit import inline
from cuelearn.core.lanes import any_lane, where, zeros

_SMALLEST = 1e-100


@inline
def new_scale(M: Floats) -> Floats:
    scale = zeros(M, (1,))
    scale[0] = 1.0
    return scale


@inline
def _multiply(M: Floats, factor: float) -> None:
    for w in range(M.shape[0]):
        for o in range(M.shape[1]):
            M[w, o] *= factor


@inline
def decay(M: Floats, scale: Floats, C: float) -> None:
    """Multiply the true matrix by C."""
    scale[0] *= C
    small = scale[0] < _SMALLEST
    if any_lane(small):  # fold it in before it underflows, in those lanes alone
        _multiply(M, where(small, scale[0], 1.0))
        scale[0] = where(small, 1.0, scale[0])


@inline
def settle(M: Floats, scale: Floats) -> Floats:
    """Make M the true matrix, and return it."""
    _multiply(M, scale[0])
    scale[0] = 1.0
    return M
