"""Trueswell, Medina, Hafri and Gleitman (2013), Cognitive Psychology 66, 126–156."""

from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.lanes import where, zeros
from cuelearn.core.model import parameter
from cuelearn.core.random import uniform
from cuelearn.xsl.hypotheses import draw, is_among
from cuelearn.xsl.model import WordModel


@dataclass(frozen=True)
class ProposeButVerify(WordModel):
    """A learner holds one guess for each word, with a strength s.

    A word's guess is recalled with probability s. If it is recalled and in view, s grows by
    `alpha_increase`. Otherwise the learner guesses one of the objects in view, with s = `alpha`.

    Args:
        alpha: The probability of recalling a new guess.
        alpha_increase: What each confirmation adds to it.
    """

    alpha: float = parameter(0, 1, above=True, fit=(1e-4, 1), default=0.1)
    alpha_increase: float = parameter(0, 1, fit=(1e-4, 1), default=0.5)

    compiled = "lanes"
    stochastic = True

    def start(self, M: Floats) -> Any:
        return M, zeros(M, (len(M),)), zeros(M, (len(M),))  # s = 0 is no guess: never recalled

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        _, guess, s = state
        if len(objects) == 0:
            return
        for w in words:
            verified = (uniform(rng) < s[w]) & is_among(guess[w], objects)
            guess[w] = where(verified, guess[w], draw(objects, rng))
            s[w] = where(verified, s[w] + self.alpha_increase, self.alpha)

    def strengths(self, state: Any) -> Floats:
        M, guess, s = state
        for w in range(M.shape[0]):
            for o in range(M.shape[1]):
                M[w, o] = where(guess[w] == o, s[w], 0.0)
        return M
