"""The cues, or the outcomes, at each step of learning, as kernels read them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.jit import inline, kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.numba_internals import prefetch
from cuelearn.core.tasks import check_stop
from cuelearn.ndl.events.coded import Side, with_label

AHEAD = 30
"""How many steps before their use the labels of an event are fetched."""

Span = tuple[int, int]
"""The first of some steps, and the one after their last."""

_SPAN_LABELS = 2**21  # about a fiftieth of a second


class Stream(NamedTuple):
    """Step t has the labels `codes[starts[r] : starts[r + 1]]`, where `r = rows[t]`."""

    starts: Ints
    codes: Ints
    rows: Ints

    @property
    def mean_length(self) -> float:
        return len(self.codes) / max(1, len(self.starts) - 1)


class Occurrences(NamedTuple):
    """When each label occurs. One that never does is first at the end, and last at -1."""

    first: Ints
    last: Ints
    total: int  # labels in all the steps


def stream(
    side: Side, labels: pd.Index, order: Ints, once: bool = True, always: str | None = None
) -> Stream:
    """The side's labels in that order, as positions in `labels`, which has them all.

    With `once`, a label that is repeated in an event counts once. `always` is in each, once.
    """
    starts, codes = side.rows
    if labels is not side.labels:
        codes = labels.get_indexer(side.labels).astype(np.uint32)[codes]
    if always is not None:
        starts, codes = with_label(Ragged(starts, codes), labels.get_loc(always))
    if once and len(codes):
        starts, codes = _without_repeats(starts, codes, len(labels))
    return Stream(starts, codes, side.index[order])


def occurrences(steps: Stream, n_labels: int) -> Occurrences:
    """The first and the last step with each label."""
    first, last = np.full(n_labels, len(steps.rows)), np.full(n_labels, -1)
    return Occurrences(first, last, _occurrences(steps, first, last))


def spans(start: int, stop: int, labels_per_step: float) -> Iterator[Span]:
    """Cut steps into runs that are short enough for Ctrl-C to be heard between them."""
    size = max(1, int(_SPAN_LABELS / (labels_per_step + 1)))
    for low in range(start, stop, size):
        check_stop()
        yield low, min(low + size, stop)


@inline
def labels_at(steps: Stream, t: int) -> Any:
    """Where in `steps.codes` the labels of step t are."""
    r = steps.rows[t]
    return range(np.uint64(steps.starts[r]), np.uint64(steps.starts[r + 1]))


@inline
def look_ahead(steps: Stream, t: int, direction: int) -> None:
    """Fetch the labels of coming steps, which lie far apart in memory. AHEAD more must follow."""
    prefetch(steps.starts, steps.rows[t + AHEAD * direction])
    prefetch(steps.codes, steps.starts[steps.rows[t + AHEAD * 2 // 3 * direction]])


@kernel
def _without_repeats(starts: Ints, codes: Ints, n_labels: int) -> Ragged:
    new_starts, kept = np.zeros(len(starts), np.int64), np.empty(len(codes), np.uint32)
    seen_until = np.zeros(n_labels, np.int64)
    n = 0
    for end in range(1, len(starts)):
        for j in range(starts[end - 1], starts[end]):
            kept[n] = codes[j]
            n += seen_until[codes[j]] != end
            seen_until[codes[j]] = end
        new_starts[end] = n
    return Ragged(new_starts, kept[:n])


@kernel(allocates=False)
def _occurrences(steps: Stream, first: Ints, last: Ints) -> int:
    starts, codes, rows = steps
    total = 0
    for t in range(len(rows)):
        total += starts[rows[t] + 1] - starts[rows[t]]
        for j in range(starts[rows[t]], starts[rows[t] + 1]):
            first[codes[j]] = min(first[codes[j]], t)
            last[codes[j]] = t
    return total
