"""From strengths to the probability of choosing each alternative.

Each rule turns the first `n` strengths into weights, in place, and returns their sum.
"""

import math
from typing import Any

from cuelearn.core import model
from cuelearn.core.arrays import Floats
from cuelearn.core.jit import inline
from cuelearn.core.lanes import exp, maximum, where

with_lapses = inline(model.with_lapses)  # for kernels


@inline
def softmax(strengths: Floats, n: int, phi: Any) -> Any:
    """The weights are exp(phi · strength), divided by the largest so that none overflows."""
    top, total = -math.inf, 0.0
    for i in range(n):
        top = maximum(strengths[i], top)
    for i in range(n):
        strengths[i] = weight = exp(phi * (strengths[i] - top))
        total += weight
    return total


@inline
def luce(strengths: Floats, n: int, noise: float) -> Any:
    """The weights are the strengths plus `noise`, and negative ones count as 0."""
    total = 0.0
    for i in range(n):
        strengths[i] = weight = maximum(strengths[i] + noise, 0.0)
        total += weight
    return total


@inline
def share(weight: Any, total: Any, n: int) -> Any:
    """A weight's probability. With no weight anywhere, all alternatives are equally likely."""
    nothing = total == 0
    return where(nothing, 1.0, weight) / where(nothing, n, total)
