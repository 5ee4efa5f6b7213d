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
        lambda_: The smoothing of meanings.
        beta: The number of meanings that the learner expects.
        alpha: The number of words that the learner expects.
        epsilon: The smoothing of alignments.
        phi: The inverse temperature of softmax choice, or None for Luce choice.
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
