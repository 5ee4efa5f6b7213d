"""Kernels over one tile of weights: a[o] = Σ W[c, o] over an event's cues, and what follows.

Each row of `sets` is a set of cues, which are rows of the tile. The tile begins
at `column` of the weights, and `a` is room for a row as wide.
"""

from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline, kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.lanes import exp
from cuelearn.core.tasks import check_stop

DIVERSITY, PEAK, PEAK_AT, EXP_SUM = range(4)
"""The columns of `Summary.by_set`. EXP_SUM is Σ exp(a − PEAK)."""

_SETS_PER_STOP = 2**14  # between checks for Ctrl-C


class Cases(NamedTuple):
    """A case is a set of cues with a set of outcomes, its own. It has a line for each of those."""

    starts: Ints  # by set of cues
    line_starts: Ints  # by case
    own: Ints  # by line: the outcome's column, or -1
    activation: Floats  # by line


class Summary(NamedTuple):
    """What is known of the activations so far."""

    by_set: Floats  # DIVERSITY, PEAK, PEAK_AT and EXP_SUM
    rival: Floats  # by case: the largest activation among the other outcomes
    n_above: Ints  # by line: the number of outcomes that are more active


# Only this sum may be reordered. That would undo the rounding inside `exp`, and an activation must
# have the same bits wherever it is summed.
@kernel(allocates=False, reorder=True)
def _sum_of_sizes(a: Floats) -> float:
    total = 0.0
    for o in range(len(a)):
        total += abs(a[o])
    return total


@inline
def sum_rows(a: Floats, W: Floats, sets: Any, s: int, start: float) -> None:
    """Write to `a` the sum of `start` and the rows of W in set s, always in the same order."""
    for o in range(len(a)):
        a[o] = start
    for i in range(np.uint64(sets.starts[s]), np.uint64(sets.starts[s + 1])):
        c = sets.codes[i]
        for o in range(len(a)):
            a[o] += W[c, o]


@inline
def _sum(tile: Floats, sets: Ragged, s: int, a: Floats) -> None:
    if s % _SETS_PER_STOP == _SETS_PER_STOP - 1:
        check_stop()
    sum_rows(a, tile, sets, s, 0.0)


@inline
def count_above(a: Floats, floor: float) -> int:
    n = 0
    for o in range(len(a)):
        n += a[o] > floor
    return n


@inline
def _best_above(a: Floats, floor: float) -> int:
    """The first place of the largest value, or -1 if none is above `floor`."""
    best = -1
    if count_above(a, floor):  # counting is vectorised, and most tiles hold no new record
        for o in range(len(a)):
            if a[o] > floor:
                best, floor = o, a[o]
    return best


@kernel(allocates=False)
def activate(a: Floats, tile: Floats, column: int, sets: Ragged, rows: Ragged, out: Floats) -> None:
    """Write each set's activations to each of its `rows` of `out`."""
    for s in range(len(sets.starts) - 1):
        _sum(tile, sets, s, a)
        for i in range(rows.starts[s], rows.starts[s + 1]):
            row = out[rows.codes[i], column:]
            for o in range(len(a)):
                row[o] = a[o]


@kernel(allocates=False)
def summarise(
    a: Floats, exps: Floats, tile: Floats, column: int, sets: Ragged, cases: Cases, found: Summary
) -> None:
    """Add a tile to what is found. `exps` is room for the softmax, or empty if none is wanted."""
    for s in range(len(sets.starts) - 1):
        _sum(tile, sets, s, a)
        summarise_set(a, exps, column, s, cases, found)


@inline
def summarise_set(
    a: Floats, exps: Floats, column: int, s: int, cases: Cases, found: Summary
) -> None:
    """Add the activations `a` of set s, which begin at `column`, to what is found."""
    (case_starts, own_starts, own, own_activation), (summary, rival, n_above) = cases, found
    summary[s, DIVERSITY] += _sum_of_sizes(a)
    best = _best_above(a, summary[s, PEAK])
    if best >= 0:
        summary[s, EXP_SUM] *= exp(summary[s, PEAK] - a[best])
        summary[s, PEAK], summary[s, PEAK_AT] = a[best], column + best
    peak = summary[s, PEAK]
    if len(exps):
        for o in range(len(a)):
            exps[o] = exp(a[o] - peak)
        summary[s, EXP_SUM] += _sum_of_sizes(exps)
    for case in range(case_starts[s], case_starts[s + 1]):
        mine = range(own_starts[case], own_starts[case + 1])
        for i in mine:
            n_above[i] += count_above(a, own_activation[i])
        if peak > rival[case]:
            for i in mine:
                if 0 <= own[i] - column < len(a):
                    a[own[i] - column] = -np.inf
            best = _best_above(a, rival[case])
            if best >= 0:
                rival[case] = a[best]
            for i in mine:
                if 0 <= own[i] - column < len(a):
                    a[own[i] - column] = own_activation[i]
