"""Stevens, Gleitman, Trueswell and Yang (2017), Cognitive Science 41(S4), 638–676."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.lanes import maximum, where, zeros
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
        gamma: The learning rate.
        threshold: The probability at which a pair enters the lexicon.
        lambda_: The smoothing of that probability.
    """

    gamma: float = parameter(0, 1, above=True, fit=(1e-5, 1), default=0.2)
    threshold: float = parameter(0, 1, above=True, fit=(1e-5, 1), default=0.3)
    lambda_: float = parameter(above=True, fit=(1e-5, 1), default=0.05)

    compiled = "lanes"
    stochastic = True

    def start(self, M: Floats) -> Any:
        n_words, n_objects = M.shape
        met, new, begun = (
            np.zeros(n_words, np.int64),
            np.zeros(n_words, np.int64),
            np.zeros(1, np.int64),
        )
        return M, zeros(M, M.shape), met, new, begun, zeros(M, (n_objects,))

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        lexicon, A, met, new, begun, unclaimed = state
        if len(objects) == 0:
            return
        for w in new[: _shuffle_new(words, met, new, rng)]:
            for i in range(len(objects)):
                unclaimed[i] = -_largest(A[:, objects[i]])
            choice = _argmax(unclaimed[: len(objects)], rng)
            for i in range(len(objects)):
                A[w, objects[i]] = where(choice == i, self.gamma, 0.0)
        for w in words:
            if met[w]:
                h = _argmax(A[w], rng)
                confirmed = is_among(h, objects)
                rewarded, punished = (
                    where(confirmed, h, draw(objects, rng)),
                    where(confirmed, -1, h),
                )
                for o in range(A.shape[1]):
                    a = where(punished == o, A[w, o] * (1 - self.gamma), A[w, o])
                    A[w, o] = where(rewarded == o, a + self.gamma * (1 - a), a)
            met[w] = 1
        # After the first trial, only the rows that have changed can add to the lexicon.
        for i in range(len(words) if begun[0] else len(A)):
            w = words[i] if begun[0] else i
            _enter(lexicon[w], A[w], self.lambda_, self.threshold)
        begun[0] = 1

    def strengths(self, state: Any) -> Floats:
        return state[0]


@inline
def _shuffle_new(words: Ints, met: Ints, new: Ints, rng: Any) -> int:
    """Put the words not yet met into `new`, in random order, and return their number."""
    n = 0
    for w in words:
        if not met[w]:
            i = int(uniform(rng) * (n + 1))
            new[n] = new[i]
            new[i] = w
            n += 1
    return n


@inline
def _largest(values: Floats) -> float:
    largest = -math.inf
    for i in range(len(values)):
        largest = maximum(largest, values[i])
    return largest


@inline
def _argmax(values: Floats, rng: Any) -> float:
    """The index of the largest value, drawn at random among ties."""
    largest, n_tied = _largest(values), 0.0
    for i in range(len(values)):
        n_tied += where(values[i] == largest, 1.0, 0.0)
    skip, index = uniform(rng) * n_tied, 0.0
    for i in range(len(values)):
        tied = values[i] == largest
        index = where(tied & (skip >= 0), i, index)
        skip -= where(tied, 1.0, 0.0)
    return index


@inline
def _enter(lexicon: Floats, A: Floats, lambda_: float, threshold: float) -> None:
    total = 0.0
    for o in range(len(A)):
        total += A[o]
    needed = threshold * (total + len(A) * lambda_)
    for o in range(len(A)):
        lexicon[o] = where(A[o] + lambda_ > needed, 1.0, lexicon[o])
