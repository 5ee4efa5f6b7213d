"""The entropies of a matrix's rows and columns, from running sums.

For a row with the cells m, H = log Σ m − (Σ m log m) / Σ m. A change to a cell corrects both sums,
so a trial's cost does not grow with the vocabulary. Cells only ever grow, so nothing cancels. Each
function is written for rows, and serves columns when it gets `M.T` and the sides swapped.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.lanes import any_lane, log, maximum, where, zeros

_LEAST = 1e-300
_TOTAL, _M_LOG_M, _VERSION = range(3)


class Side(NamedTuple):
    """The rows of a matrix, or its columns. A row is *known* once it has a cell above 0."""

    sums: Floats  # row × (Σ m, Σ m log m, the version of M that they are of)
    filled: Bools  # the cells that are above 0, or would be but for underflow
    is_known: Bools
    known: Ints  # the known rows, in the order in which they were met
    n_known: Ints  # one number
    n_seen: Ints  # for each row, how many of the known columns `fill` has dealt with


@inline
def new_sides(M: Floats) -> Any:
    """The rows and the columns of a starting matrix."""
    filled = np.zeros(M.shape, np.bool_)
    rows, columns = _new_side(M, filled), _new_side(M, filled.T)
    for i in range(M.shape[0]):
        for j in range(M.shape[1]):
            if any_lane(M[i, j] > 0):
                filled[i, j] = True
                _know(rows, i)
                _know(columns, j)
    return rows, columns


@inline
def _new_side(M: Floats, filled: Bools) -> Side:
    n = len(filled)
    counts = np.zeros(2 * n + 1, np.uint32)
    known, n_known, n_seen = counts[:n], counts[n : n + 1], counts[n + 1 :]
    return Side(zeros(M, (n, 3)), filled, np.zeros(n, np.bool_), known, n_known, n_seen)


@inline
def _know(side: Side, i: Any) -> None:
    if not side.is_known[i]:
        side.is_known[i], side.known[side.n_known[0]] = True, i
        side.n_known[0] += 1


@inline
def meet(rows: Side, words: Ints, columns: Side, objects: Ints) -> None:
    """Make a trial's words and objects known, unless there is nothing to pair them with."""
    if len(objects) or columns.n_known[0]:
        for w in words:
            _know(rows, w)
    if rows.n_known[0]:
        for o in objects:
            _know(columns, o)


@inline
def fill(M: Floats, rows: Side, present: Ints, columns: Side, value: Any) -> None:
    """Give a value to the empty cells that the rows `present` have in known columns."""
    m_log_m = _m_log_m(value)
    for i in present:
        for k in range(rows.n_seen[i], columns.n_known[0]):
            j = columns.known[k]
            if not rows.filled[i, j]:
                M[i, j], rows.filled[i, j] = value, True
                _count(rows, i, value, m_log_m)
                _count(columns, j, value, m_log_m)
        rows.n_seen[i] = columns.n_known[0]


@inline
def add(M: Floats, rows: Side, i: Any, columns: Side, j: Any, gain: Any) -> None:
    """M[i, j] += gain."""
    change = _m_log_m(M[i, j] + gain) - _m_log_m(M[i, j])
    M[i, j] += gain
    _count(rows, i, gain, change)
    _count(columns, j, gain, change)


@inline
def entropy(M: Floats, rows: Side, i: Any, version: Any) -> Any:
    """The entropy of row i in bits. Its sums are made afresh if M has been rescaled since."""
    sums = rows.sums
    stale = sums[i, _VERSION] != version
    if any_lane(stale):
        total, m_log_m = 0.0, 0.0
        for j in range(M.shape[1]):
            if rows.filled[i, j]:
                M[i, j] = maximum(M[i, j], _LEAST)  # decay never reaches 0
                total += M[i, j]
                m_log_m += _m_log_m(M[i, j])
        sums[i, _TOTAL] = where(stale, total, sums[i, _TOTAL])
        sums[i, _M_LOG_M] = where(stale, m_log_m, sums[i, _M_LOG_M])
        sums[i, _VERSION] = version
    return (log(sums[i, _TOTAL]) - sums[i, _M_LOG_M] / sums[i, _TOTAL]) / math.log(2)


@inline
def _count(side: Side, i: Any, m: Any, m_log_m: Any) -> None:
    side.sums[i, _TOTAL] += m
    side.sums[i, _M_LOG_M] += m_log_m


@inline
def _m_log_m(m: Any) -> Any:
    return m * log(maximum(m, _LEAST))
