"""How the loops of all models share out jobs, among lanes and among threads."""

import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline
from cuelearn.core.labels import Ragged, ranges
from cuelearn.core.lanes import n_lanes, with_lane
from cuelearn.core.tasks import map_tasks, n_threads
from cuelearn.engine.model import TrialModel

R = TypeVar("R")

_WORK_PER_TASK = 250_000  # the least that is worth a thread, in entries of the state visited


@inline
def lane_numbers(like: Any) -> Any:
    """0, 1, 2 and so on, in the lanes of a number of this kind."""
    for k in range(n_lanes(like)):
        like = with_lane(like, k, k)
    return like


def part_jobs(parts: Ragged, part: Ints) -> tuple[Ints, Ints]:
    """Each job's member and candidate, where candidate i runs on every member of `part[i]`.

    A member's jobs stand together, so that they can share a pack.
    """
    first = np.flatnonzero(np.diff(part, prepend=-1))
    own = parts.take(part[first])
    count = np.diff(first, append=len(part)).repeat(own.lengths)
    return own.codes.astype(np.int64).repeat(count), ranges(first.repeat(own.lengths), count)


def map_spans(
    function: Callable[[range], R], work: Floats, model: TrialModel, label: str | None = None
) -> list[R]:
    """Cut some units into spans of about equal `work`, and run them on the threads they merit."""
    total = work.sum()
    if not model.compiled or total < 2 * _WORK_PER_TASK or (threads := n_threads()) == 1:
        return [function(range(len(work)))]
    n = min(total // _WORK_PER_TASK, 8 * threads)
    cuts = work.cumsum().searchsorted(np.arange(1, n) * total / n, "right").tolist()
    spans = [range(*ends) for ends in itertools.pairwise(sorted({0, *cuts, len(work)}))]
    return map_tasks(lambda _, span: function(span), None, spans, label=label)
