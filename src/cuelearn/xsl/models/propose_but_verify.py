"""Trueswell, Medina, Hafri and Gleitman (2013), Cognitive Psychology 66, 126–156."""

from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.lanes import where, zeros
from cuelearn.core.model import parameter
from cuelearn.core.random import uniform
from cuelearn.xsl.hypotheses import as_matrix, draw, is_among
from cuelearn.xsl.model import WordModel


@dataclass(frozen=True)
class ProposeButVerify(WordModel):
    """A learner holds one guess for each word, with a strength s.

    A word's guess is recalled with probability s. If it is recalled and in view, s grows by
    `alpha_increase`. Otherwise the learner guesses one of the objects in view, with s = `alpha`.

    Args:
        alpha: The probability of recalling a new guess, above 0 and at most 1. When it is small,
            most guesses are forgotten before they can be confirmed.
        alpha_increase: What each confirmation adds to that probability, from 0 to 1. At 0 a
            confirmed guess is as easily forgotten as a new one.

    References:
        Trueswell, J. C., Medina, T. N., Hafri, A., and Gleitman, L. R. (2013). Propose but verify:
        Fast mapping meets cross-situational word learning. *Cognitive Psychology*, 66, 126–156.

    Examples:
        Word 1 is heard three times, with its object and a different foil each time. With perfect
        recall, a learner fails only by guessing the foil all three times.

        >>> from cuelearn import xsl
        >>> condition = xsl.Condition([[1]] * 3, [[1, 2], [1, 3], [1, 4]])
        >>> run = xsl.run(xsl.ProposeButVerify(alpha=1), condition, n_sim=10_000)
        >>> bool(abs(run.fits[0].p_correct[0] - 7 / 8) < 0.02)
        True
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
        return as_matrix(*state)
