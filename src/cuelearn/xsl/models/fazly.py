"""Fazly, Alishahi and Stevenson (2010), Cognitive Science 34, 1017–1063."""

from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.lanes import zeros
from cuelearn.core.model import parameter
from cuelearn.xsl.model import WordModel, softmax_parameter


@dataclass(frozen=True)
class Fazly(WordModel):
    """A trial's words compete to be aligned with each of its objects.

    The state is a matrix A of alignments. On a trial with words W and objects O:

        M[w, o]  = (A[w, o] + lambda_) / (Σ A[w, :] + beta · lambda_)
        A[w, o] += (M[w, o] + epsilon) / (Σ M[W, o] + alpha · epsilon)     on W × O

    Args:
        lambda_: The smoothing of meanings, above 0: the strength that every object has for a word
            without any evidence. The larger it is, the more trials it takes to learn a word.
        beta: The number of meanings that the learner expects, above 0. While `beta * lambda_` is
            large beside a word's alignments, the word is unfamiliar, and competes weakly.
        alpha: The number of words that the learner expects, at least 0. The larger it is, the
            more of each object is aligned with none of the trial's words.
        epsilon: The smoothing of alignments, at least 0. The larger it is, the more evenly a
            trial's words share an object, whatever they are known to mean.
        phi: Decision consistency, at least 0, for softmax choice: at 0 the learner guesses, and
            when it is large the learner picks the strongest object. None is Luce's rule.

    References:
        Fazly, A., Alishahi, A., and Stevenson, S. (2010). A probabilistic computational model of
        cross-situational word learning. *Cognitive Science*, 34, 1017–1063.

    Examples:
        A known word takes its own object, which leaves the new object to the new word.

        >>> from cuelearn import xsl
        >>> heard, seen = [["bim"], ["bim", "tol"]], [["cup"], ["cup", "dog"]]
        >>> M = xsl.run(xsl.Fazly(), xsl.Condition(heard, seen)).fits[0].matrix
        >>> M.sel(word="tol").idxmax().item()
        'dog'
    """

    lambda_: float = parameter(above=True, fit=(1e-10, 2), default=1e-5)
    beta: float = parameter(above=True, fit=(2, 20000), default=8500.0)
    alpha: float = parameter(default=10.0)
    epsilon: float = parameter(default=0.001)
    phi: float | None = softmax_parameter()

    compiled = "lanes"

    def start(self, M: Floats) -> Any:
        return M, zeros(M, M.shape), zeros(M, (len(M),))

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        M, A, row_sum = state
        for w in words:
            per_unit = 1 / (row_sum[w] + self.beta * self.lambda_)
            for o in objects:
                M[w, o] = (A[w, o] + self.lambda_) * per_unit
        for o in objects:
            total = self.alpha * self.epsilon
            for w in words:
                total += M[w, o]
            for w in words:
                alignment = (M[w, o] + self.epsilon) / total
                A[w, o] += alignment
                row_sum[w] += alignment

    def strengths(self, state: Any) -> Floats:
        M, A, row_sum = state
        for w in range(M.shape[0]):
            per_unit = 1 / (row_sum[w] + self.beta * self.lambda_)
            for o in range(M.shape[1]):
                M[w, o] = (A[w, o] + self.lambda_) * per_unit
        return M
