"""Stevens, Gleitman, Trueswell and Yang (2017), Cognitive Science 41(S4), 638–676."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.lanes import any_lane, maximum, where, zeros
from cuelearn.core.model import parameter
from cuelearn.core.random import uniform
from cuelearn.xsl.hypotheses import draw, is_among
from cuelearn.xsl.model import WordModel


@dataclass(frozen=True)
class Pursuit(WordModel):
    """A learner pursues each word's strongest object, and keeps a lexicon of the likely ones.

    To reward a cell is `A += gamma · (1 − A)`. On each trial:

    1. Each new word, in random order, rewards the object in view whose strongest word is weakest.
    2. Each other word rewards its strongest object if that is in view. If not, that strength is
       multiplied by `1 − gamma`, and a random object in view is rewarded.
    3. A pair enters the lexicon, for good, if with N objects

            (A[w, o] + lambda_) / (Σ A[w, :] + N · lambda_) > threshold

    Args:
        gamma: The learning rate, above 0 and at most 1. At 1 a single failure wipes out a guess,
            and when it is small a learner stays with a guess that has often been confirmed.
        threshold: The probability at which a pair enters the lexicon, above 0 and at most 1. A
            high one leaves words unlearned, and a low one lets in several objects for a word.
            Below 1/N, even a word that has not been heard takes every object.
        lambda_: The smoothing of that probability, above 0. The larger it is, the more rewards a
            pair needs to enter.

    References:
        Stevens, J. S., Gleitman, L. R., Trueswell, J. C., and Yang, C. (2017). The pursuit of word
        meanings. *Cognitive Science*, 41(S4), 638–676.

    Examples:
        A new word takes the object that no other word has claimed. The matrix is the share of
        learners who have each pair in their lexicon.

        >>> from cuelearn import xsl
        >>> heard, seen = [["bim"], ["tol"]], [["cup"], ["cup", "dog"]]
        >>> run = xsl.run(xsl.Pursuit(threshold=0.6), xsl.Condition(heard, seen))
        >>> run.fits[0].matrix.sel(word="tol").values.round(2).tolist()
        [0.0, 1.0]
    """

    gamma: float = parameter(0, 1, above=True, fit=(1e-5, 1), default=0.2)
    threshold: float = parameter(0, 1, above=True, fit=(1e-5, 1), default=0.3)
    lambda_: float = parameter(above=True, fit=(1e-5, 1), default=0.05)

    compiled = "lanes"
    stochastic = True

    def start(self, M: Floats) -> Any:
        n_words, n_objects = M.shape
        # A is nearly all zeros, so each row and column lists its other cells.
        rows = np.empty((n_words, n_objects), np.uint32), np.zeros(n_words, np.int64)
        columns = np.empty((n_objects, n_words), np.uint32), np.zeros(n_objects, np.int64)
        new, begun = np.zeros(n_words, np.uint32), np.zeros(1, np.uint32)
        # Σ A[w, :], and 1 + the word's strongest object if that is known without a search.
        total, leader = zeros(M, (n_words,)), zeros(M, (n_words,))
        A, unclaimed = zeros(M, M.shape), zeros(M, (n_objects,))
        return M, A, rows, columns, total, leader, new, begun, unclaimed

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        lexicon, A, rows, columns, total, leader, new, begun, unclaimed = state
        (in_row, n_row), (in_column, n_column) = rows, columns
        if len(objects) == 0:
            return
        n_new = _shuffle_new(words, n_row, new, rng)
        for w in new[:n_new]:
            for o in objects:
                unclaimed[o] = -_largest(A[:, o], in_column[o, : n_column[o]])
            chosen = _argmax(unclaimed, objects, uniform(rng))
            for o in objects:
                A[w, o] = where(chosen == o, self.gamma, 0.0)
                _list(rows, columns, w, o)
            total[w], leader[w] = self.gamma, 1 + chosen
        for w in words:
            if not is_among(w, new[:n_new]):
                h, u, other = leader[w] - 1, uniform(rng), draw(objects, rng)
                if any_lane(h < 0):
                    h = _argmax(A[w], in_row[w, : n_row[w]], u)
                confirmed, a = is_among(h, objects), A[w, int(h)]
                after = where(confirmed, a + self.gamma * (1 - a), a * (1 - self.gamma))
                A[w, int(h)], leader[w] = after, where(confirmed, 1 + h, 0.0)
                total[w] += after - a
                if any_lane(~confirmed):
                    _list(rows, columns, w, other)
                    gain = where(confirmed, 0.0, self.gamma * (1 - A[w, other]))
                    A[w, other] += gain
                    total[w] += gain
        # After the first trial, only the rows that have changed can add to the lexicon.
        for i in range(len(words) if begun[0] else len(A)):
            w = words[i] if begun[0] else i
            needed = self.threshold * (total[w] + A.shape[1] * self.lambda_)
            _enter(lexicon[w], A[w], in_row[w, : n_row[w]], leader[w] - 1, self.lambda_, needed)
        begun[0] = 1

    def strengths(self, state: Any) -> Floats:
        return state[0]


@inline
def _list(rows: Any, columns: Any, w: Any, o: Any) -> None:
    """Add a cell. Rows stay sorted, so that no lane's result depends on what the others added."""
    (in_row, n_row), (in_column, n_column) = rows, columns
    if not is_among(o, in_row[w, : n_row[w]]):
        i = n_row[w]
        while i > 0 and in_row[w, i - 1] > o:
            in_row[w, i] = in_row[w, i - 1]
            i -= 1
        in_row[w, i], in_column[o, n_column[o]] = o, w
        n_row[w] += 1
        n_column[o] += 1


@inline
def _shuffle_new(words: Ints, n_row: Ints, new: Ints, rng: Any) -> int:
    """Put the words not yet met into `new`, in random order, and return their number."""
    n = 0
    for w in words:
        if n_row[w] == 0:
            i = int(uniform(rng) * (n + 1))
            new[n] = new[i]
            new[i] = w
            n += 1
    return n


@inline
def _largest(strengths: Floats, among: Ints) -> float:
    largest = 0.0
    for i in among:
        largest = maximum(largest, strengths[i])
    return largest


@inline
def _argmax(values: Floats, among: Ints, u: float) -> float:
    """The index of the largest value. `u`, from 0 to 1, chooses among ties."""
    largest, n_tied = -math.inf, 0.0
    for i in among:
        n_tied = where(values[i] > largest, 1.0, where(values[i] == largest, n_tied + 1, n_tied))
        largest = maximum(largest, values[i])
    skip, index = u * n_tied, 0.0
    for i in among:
        tied = values[i] == largest
        index = where(tied & (skip >= 0), i, index)
        skip -= where(tied, 1.0, 0.0)
    return index


@inline
def _enter(lexicon: Floats, A: Floats, listed: Ints, h: Any, lambda_: Any, needed: Any) -> None:
    """Step 3 for one word. If its object `h` has just been rewarded, no other can have risen."""
    zeros_enter = any_lane(lambda_ > needed)
    if zeros_enter or any_lane(h < 0):
        for i in range(len(A) if zeros_enter else len(listed)):
            o = i if zeros_enter else listed[i]
            lexicon[o] = where(A[o] + lambda_ > needed, 1.0, lexicon[o])
    else:
        lexicon[int(h)] = where(A[int(h)] + lambda_ > needed, 1.0, lexicon[int(h)])
