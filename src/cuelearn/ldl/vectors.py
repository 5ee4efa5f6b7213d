"""Small operations on rows of numbers, which comprehension and production share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline, kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.tasks import map_tasks, n_threads, slices
from cuelearn.ndl.blas import blas_threads

_SMALL = 2e9  # steps

TIE = 1e-10
"""Correlations that are closer than this are equal, and the earlier one comes first."""


def blas_for(n_steps: float) -> AbstractContextManager[Any]:
    """A small job gets one of BLAS's threads. On a busy machine, more take many times as long."""
    return blas_threads(np.inf, 1 if n_steps < _SMALL else n_threads())


def map_rows(
    function: Callable[[Any, slice], Any], shared: Any, n: int, step: int, **options: Any
) -> list[Any]:
    """`map_tasks` over runs of rows. BLAS has one thread in each, whatever their number."""
    with blas_for(0):
        return map_tasks(function, shared, slices(n, step), **options)


def entries(matrix: Any) -> Ragged:
    """The columns that each row of a CSR matrix has."""
    return Ragged.from_lengths(np.diff(matrix.indptr), matrix.indices)


@inline
def dot(A: Floats, i: int, B: Floats, j: int) -> float:
    total = 0.0
    for k in range(A.shape[1]):
        total += A[i, k] * B[j, k]
    return total


@kernel(reorder=True)
def moments(A: Floats) -> tuple[Floats, Floats]:
    """Each row's mean, and its length once that is taken away."""
    means, lengths = np.empty(len(A)), np.empty(len(A))
    for i in range(len(A)):
        total = squares = 0.0
        for k in range(A.shape[1]):
            total += A[i, k]
        means[i] = mean = total / A.shape[1]
        for k in range(A.shape[1]):
            squares += (A[i, k] - mean) ** 2
        lengths[i] = np.sqrt(squares)
    return means, lengths


@kernel(reorder=True)
def correlations(A: Floats, B: Floats) -> Floats:
    """Pearson's r of each row of A with the same row of B. It is NaN if either is constant."""
    (mean_a, length_a), (mean_b, length_b), r = moments(A), moments(B), np.empty(len(A))
    for i in range(len(A)):
        total = 0.0
        for k in range(A.shape[1]):
            total += (A[i, k] - mean_a[i]) * (B[i, k] - mean_b[i])
        r[i] = total / (length_a[i] * length_b[i])
    return r


def centred(A: Floats) -> Floats:
    return A - A.mean(axis=1, keepdims=True)


def over(values: Floats, lengths: Floats) -> Floats:
    """`values / lengths`, and NaN where a length is 0."""
    return values / np.where(lengths > 0, lengths, np.nan)


@inline
def make_room(scores: Floats, kept: Ints, score: float) -> int:
    """Put a score that beats the last of `scores` in its place. The rows of `kept` move along."""
    place = len(scores) - 1
    while place > 0 and score > scores[place - 1] + TIE:
        scores[place] = scores[place - 1]
        for k in range(kept.shape[1]):
            kept[place, k] = kept[place - 1, k]
        place -= 1
    scores[place] = score
    return place
