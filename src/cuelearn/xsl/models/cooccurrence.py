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
        C: Decay: the share of each count that survives a trial.
        phi: The inverse temperature of softmax choice, or None for Luce choice.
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
