"""Decay as one running scale, so that a trial touches only its own cells.

The true matrix is `scale[0] * M`. To add x to a true cell, add `x / scale[0]` to M.

A word that is not heard for thousands of trials would decay past the smallest float, and Luce's
rule would lose the ratios that it chooses by. So a row stops shrinking just above that.
"""

from typing import Any

from cuelearn.core.arrays import Floats
from cuelearn.core.jit import inline
from cuelearn.core.lanes import any_lane, largest, maximum, minimum, where, zeros

_SMALLEST_SCALE, _SMALLEST_ROW = 1e-100, 1e-250


@inline
def new_scale(M: Floats) -> Floats:
    """The scale, all the decay that has been folded into M so far, and the `version` of M."""
    scale = zeros(M, (3,))
    scale[0] = scale[1] = scale[2] = 1.0
    return scale


@inline
def version(scale: Floats) -> Any:
    """A count from 1, which rises whenever M is rescaled. Sums over M are then out of date."""
    return scale[2]


@inline
def _fold(M: Floats, scale: Floats, factor: Any) -> None:
    scale[1] *= factor
    scale[2] += where(factor < 1, 1.0, 0.0)
    at_risk = any_lane(scale[1] < _SMALLEST_SCALE)
    for w in range(M.shape[0]):
        own = factor
        if at_risk:
            least = minimum(_SMALLEST_ROW / largest(M[w : w + 1]), 1.0)
            own = where(factor > 0, maximum(factor, least), factor)
        for o in range(M.shape[1]):
            M[w, o] *= own


@inline
def decay(M: Floats, scale: Floats, C: Any) -> None:
    """Multiply the true matrix by C."""
    scale[0] *= C
    small = scale[0] < _SMALLEST_SCALE
    if any_lane(small):  # fold it in before it underflows, in those lanes alone
        _fold(M, scale, where(small, scale[0], 1.0))
        scale[0] = where(small, 1.0, scale[0])


@inline
def settle(M: Floats, scale: Floats) -> Floats:
    """Make M the true matrix, and return it."""
    _fold(M, scale, scale[0])
    scale[0] = 1.0
    return M
