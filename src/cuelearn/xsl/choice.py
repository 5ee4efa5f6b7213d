"""From strengths to the probability of choosing each alternative."""

import math
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.lanes import exp, maximum, where


@inline
def _strength(M: Floats, word: Any, referent: Any, noise: float) -> float:
    trained = word < M.shape[0] and referent < M.shape[1]
    return (M[word, referent] if trained else 0.0) + noise


@inline
def luce(M: Floats, word: Any, offered: Ints, noise: float, weights: Floats) -> float:
    """Fill `weights` with the strengths, negative ones as 0, and return their sum."""
    total = 0.0
    for i in range(len(offered)):
        weights[i] = weight = maximum(_strength(M, word, offered[i], noise), 0.0)
        total += weight
    return total


@inline
def softmax(M: Floats, word: Any, offered: Ints, phi: float, weights: Floats) -> float:
    """Fill `weights` with exp(phi · (strength − the largest)), and return their sum."""
    largest, total = -math.inf, 0.0
    for i in range(len(offered)):
        weights[i] = strength = _strength(M, word, offered[i], 0.0)  # noise would cancel
        largest = maximum(strength, largest)
    for i in range(len(offered)):
        weights[i] = weight = exp(phi * (weights[i] - largest))
        total += weight
    return total


@inline
def share(weight: float, total: float, n_offered: int) -> float:
    """A weight's probability. With no weight anywhere, all alternatives are equally likely."""
    nothing = total == 0
    return where(nothing, 1.0, weight) / where(nothing, n_offered, total)
