"""Tilles and Fontanari (2013)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.lanes import log, maximum, where
from cuelearn.core.model import parameter
from cuelearn.xsl.hypotheses import is_among
from cuelearn.xsl.model import WordModel, softmax_parameter


@dataclass(frozen=True)
class Tilles(WordModel):
    """A word's confidence, which sums to 1, flows between objects by reinforcement and inference.

    On a trial with words W and objects O, S is the n objects seen so far, and A is S without O.

    1. A new word gets (1 − b)/n on S. It shares b equally among the new objects, or else among O.
    2. Each word met so far has a = 1 − (1 − alpha_0) · H / log n, with H its row's entropy.
    3. A word of W moves the fraction x of its strengths on A to O. Any other moves the fraction b
       from O to A. The receiving cells share in proportion to their strengths, or else equally.
    4. On S, M = a · M + (1 − a)/n.

    A trial without objects is skipped. Every other changes the whole matrix, so this model is for
    experiments, and is slow on a corpus.

    Args:
        x: Reinforcement, from 0 to 1: how much confidence a word that is heard moves to the
            objects in view. At 1 it rules out every absent object.
        b: Inference, from 0 to 1: how far a new word prefers new objects, and how much confidence
            a word that is not heard takes from the objects in view.
        alpha_0: Memory, from 0 to 1: the share of its confidence that a wholly uncertain word
            keeps in place on each trial. At 1 nothing is forgotten. A certain word keeps all.
        phi: Decision consistency, at least 0, for softmax choice: at 0 the learner guesses, and
            when it is large the learner picks the strongest object. None is Luce's rule.

    References:
        Tilles and Fontanari (2013), as the R package XSLmodels has their model in `tilles`.

    Examples:
        Mutual exclusivity: with inference, a new word goes to the new object.

        >>> from cuelearn import xsl
        >>> condition = xsl.Condition([["bim"], ["tol"]], [["cup"], ["cup", "dog"]])
        >>> for b in (0, 0.8):
        ...     M = xsl.run(xsl.Tilles(b=b, alpha_0=1), condition).fits[0].matrix
        ...     print(M.sel(word="tol").values)
        [0.5 0.5]
        [0.1 0.9]
    """

    x: float = parameter(0, 1, fit=(0, 1), default=0.5)
    b: float = parameter(0, 1, fit=(0, 1), default=0.8)
    alpha_0: float = parameter(0, 1, fit=(0, 1), default=0.85)
    phi: float | None = softmax_parameter()

    compiled = "lanes"

    def start(self, M: Floats) -> Any:
        met, seen = np.zeros(M.shape[0], np.bool_), np.zeros(M.shape[1], np.bool_)
        return M, met, seen, np.zeros(M.shape[1], np.uint32)

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        M, met, seen, listed = state
        if len(objects) == 0:
            return
        n, n_new = 0, 0
        for o in range(len(seen)):
            if seen[o] and not is_among(o, objects):
                listed[n] = o
                n += 1
        for o in objects:
            listed[n] = o
            n += 1
            n_new += not seen[o]
        S, A = listed[:n], listed[: n - len(objects)]

        for w in words:
            if not met[w]:
                for o in S:
                    M[w, o] = (1 - self.b) / n
                for o in objects:
                    if n_new == 0 or not seen[o]:
                        M[w, o] += self.b / (n_new if n_new else len(objects))
            met[w] = True
        for o in objects:
            seen[o] = True

        forgetting = (1 - self.alpha_0) / (math.log(n) if n > 1 else math.inf)
        for w in range(len(M)):
            if met[w]:
                H = 0.0
                for o in S:
                    H -= M[w, o] * log(maximum(M[w, o], 1e-300))
                a = 1 - forgetting * maximum(H, 0.0)
                if is_among(w, words):
                    _move(M[w], self.x, A, objects)
                elif len(A):
                    _move(M[w], self.b, objects, A)
                even = (1 - a) / n
                for o in S:
                    M[w, o] = a * M[w, o] + even

    def strengths(self, state: Any) -> Floats:
        return state[0]


@inline
def _move(row: Floats, fraction: float, givers: Ints, receivers: Ints) -> None:
    """Move a fraction of some cells' strengths to others."""
    moved, held = 0.0, 0.0
    for o in givers:
        moved += fraction * row[o]
        row[o] *= 1 - fraction
    for o in receivers:
        held += row[o]
    empty = held < 1e-300
    growth, equal = where(empty, 0.0, moved / held), where(empty, moved / len(receivers), 0.0)
    for o in receivers:
        row[o] += growth * row[o] + equal
