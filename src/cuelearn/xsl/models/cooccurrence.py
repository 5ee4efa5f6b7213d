"""Counting co-occurrences, with decay."""

from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.model import parameter
from cuelearn.xsl.decay import decay, new_scale, settle
from cuelearn.xsl.model import WordModel, softmax_parameter


@dataclass(frozen=True)
class Cooccurrence(WordModel):
    """On each trial multiply M by `C`, then add 1 for each of its words with each of its objects.

    Args:
        C: The share of each association that survives a trial, above 0 and at most 1. At 1 nothing
            is forgotten, and the smaller it is, the more the latest trials count.
        phi: Decision consistency, at least 0, for softmax choice: at 0 the learner guesses, and
            when it is large the learner picks the strongest object. None is Luce's rule.

    References:
        This is `decay` in the R package XSLmodels, and with `C=1` its `baseline`.

    Examples:
        A word is heard twice with a cup and then once with a dog. Decay favours the later one.

        >>> from cuelearn import xsl
        >>> condition = xsl.Condition([["bim"]] * 3, [["cup"], ["cup"], ["dog"]])
        >>> for C in (1, 0.5):
        ...     print(xsl.run(xsl.Cooccurrence(C), condition).fits[0].matrix.values)
        [[2. 1.]]
        [[0.75 1.  ]]
    """

    C: float = parameter(0, 1, above=True, fit=(0.8, 1), default=1.0)
    phi: float | None = softmax_parameter()

    compiled = "lanes"
    takes_start_matrix = True
    signed = False

    def start(self, M: Floats) -> Any:
        return M, new_scale(M)

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        M, scale = state
        decay(M, scale, self.C)
        one = 1 / scale[0]
        for w in words:
            for o in objects:
                M[w, o] += one

    def strengths(self, state: Any) -> Floats:
        return settle(*state)
