"""Medina, Snedeker, Trueswell and Gleitman (2011)."""

from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.lanes import where, zeros
from cuelearn.core.model import parameter
from cuelearn.core.random import uniform
from cuelearn.xsl.hypotheses import as_matrix, draw, is_among
from cuelearn.xsl.model import WordModel


@dataclass(frozen=True)
class GuessAndTest(WordModel):
    """A learner holds at most one guess for each word, until it fails or is forgotten.

    For each word of a trial with objects O:

    1. The guess is dropped with probability `f`, and always if it is not in O.
    2. If there is then none, with probability `sa` one is drawn from O.

    A learner's matrix has 1 at each guess. A trial without objects is skipped.

    Args:
        f: The probability, from 0 to 1, of forgetting a guess when its word is heard. At 1 only
            the word's last trial counts.
        sa: The probability, from 0 to 1, of storing a new guess. At 0 nothing is learned.

    References:
        Medina, T. N., Snedeker, J., Trueswell, J. C., and Gleitman, L. R. (2011). How words can
        and cannot be learned by observation. *Proceedings of the National Academy of Sciences*,
        108, 9014–9019.

    Examples:
        The matrix is the share of learners who hold each guess. None keeps the dog, which was
        absent the second time, and those who guessed it have guessed again.

        >>> from cuelearn import xsl
        >>> condition = xsl.Condition([["bim"]] * 2, [["cup", "dog"], ["cup"]])
        >>> xsl.run(xsl.GuessAndTest(f=0, sa=1), condition).fits[0].matrix.values.round(2)
        array([[1., 0.]])
    """

    f: float = parameter(0, 1, fit=(1e-4, 1), default=0.1)
    sa: float = parameter(0, 1, fit=(1e-4, 1), default=0.5)

    compiled = "lanes"
    stochastic = True

    def start(self, M: Floats) -> Any:
        return M, zeros(M, (len(M),)), zeros(M, (len(M),))  # a guess counts where `held` is 1

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        _, guess, held = state
        if len(objects) == 0:
            return
        for w in words:
            kept = (held[w] > 0) & (uniform(rng) >= self.f) & is_among(guess[w], objects)
            guess[w] = where(kept, guess[w], draw(objects, rng))
            held[w] = where(kept | (uniform(rng) < self.sa), 1.0, 0.0)

    def strengths(self, state: Any) -> Floats:
        return as_matrix(*state)
