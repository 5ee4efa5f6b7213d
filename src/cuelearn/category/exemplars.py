"""What exemplar models share: stored stimuli, and a kernel run with candidates in its lanes."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.category.model import nominal_dimensions
from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.jit import inline
from cuelearn.core.lanes import WIDTH, aligned_zeros, exp, lane, maximum
from cuelearn.core.tasks import check_stop, map_tasks
from cuelearn.trials.table import Trials

# Work is counted as stored stimuli × (dimensions + categories), summed over trials.
_WORK_PER_TASK = 500_000
_WORK_PER_CALL = 30_000_000


class Study(NamedTuple):
    """The trials of all learners, and the stimuli that each stores."""

    x: Floats  # trial × dimension
    nominal: Bools  # per dimension
    told: Ints  # per trial: the category, or -1 without feedback
    learner: Ints  # per trial
    starts: Ints  # of each learner's trials
    n_categories: Ints  # per learner
    stored: Floats  # stimulus × dimension, in order of first feedback
    stored_category: Ints
    span: Ints  # per learner: its first row of `stored`, and their number
    row: Ints  # per trial with feedback: which of its learner's rows it shows


def store(trials: Trials, *, by_category: bool) -> Study:
    """Store each learner's distinct stimuli that get feedback, or its distinct labelled ones."""
    coded, learner = trials.coded, trials.learner
    told = np.where(coded.feedback, coded.answer, -1)
    taught = np.flatnonzero(told >= 0)
    number = learner[taught]
    for column in coded.values[taught, : None if by_category else -1].T:
        codes, found = pd.factorize(column, use_na_sentinel=False)
        number = pd.factorize(number * len(found) + codes)[0]
    # Numbers are given in order of appearance, so each new one exceeds all before it.
    firsts = taught[np.diff(np.maximum.accumulate(number), prepend=-1) > 0]
    count = np.bincount(learner[firsts], minlength=trials.n_learners)
    span = np.column_stack([count.cumsum() - count, count])
    row = np.zeros(len(trials), np.int64)
    row[taught] = number - span[learner[taught], 0]
    x = coded.values[:, :-1].copy()
    return Study(
        x, nominal_dimensions(trials), told, learner, trials.starts.copy(),
        trials.coding.n_categories, x[firsts], told[firsts], span, row,
    )  # fmt: skip


@inline
def distance(study: Study, j: int, t: int, i: int) -> float:
    """From stored stimulus j to that of trial t, on dimension i. A missing value adds none."""
    apart = abs(study.stored[j, i] - study.x[t, i])
    apart = apart if apart > 0 else 0.0
    return min(apart, 1.0) if study.nominal[i] else apart


@inline
def choose(evidence: Any, n: int, t: int, wanted: Ints, out: Floats) -> None:
    """Write softmax(evidence[:n]), or its `wanted` entry, to out[lane, t]. Spoils `evidence`."""
    top = evidence[0]
    for k in range(1, n):
        top = maximum(top, evidence[k])
    total = 0.0 * top
    for k in range(n):
        evidence[k] = exp(evidence[k] - top)
        total += evidence[k]
    for k in range(out.shape[2]):
        category = wanted[t] if len(wanted) else k
        p = evidence[category] / total if category < n else 0.0 * total
        for c in range(len(out)):
            out[c, t, k] = lane(p, c)


def run_in_lanes(
    advance: Callable[..., None],
    study: Study,
    options: tuple[Any, ...],
    params: Floats,
    width: int,
    wanted: Ints | None,
) -> Floats:
    """Candidates × trials × `width` categories, or × the `wanted` one.

    `advance(study, options, params, memory, scratch, first, end, wanted, out)` takes blocks of
    candidates through some trials. `params` is block × parameter × lane. Each block keeps what it
    learns in `memory`, block × (stored stimulus + 1) × (category or dimension) × lane.
    """
    shape = (len(params), len(study.x), width if wanted is None else 1)
    check_memory("the predictions", 8.0 * shape[0] * shape[1] * shape[2], "use fewer trials")
    out = np.empty(shape)
    if not out.size:
        return out
    n_blocks = -(-len(params) // WIDTH)
    padded = params[np.minimum(np.arange(n_blocks * WIDTH), len(params) - 1)]
    blocks = padded.reshape(n_blocks, WIDTH, -1).transpose(0, 2, 1).copy()
    wanted = np.zeros(0, np.int64) if wanted is None else wanted
    n_stored, n_columns = int(study.span[:, 1].max()), max(width, study.x.shape[1])
    per_trial = (n_stored + 4) * (study.x.shape[1] + width + 4)

    def work(_: None, task: tuple[int, int, int]) -> None:
        block, first, end = task
        own = blocks[block : block + together]
        memory = aligned_zeros(len(own), n_stored + 1, n_columns, WIDTH)
        scratch = aligned_zeros(4, max(n_stored, n_columns), WIDTH)
        step, rows = max(_WORK_PER_CALL // per_trial, 1), out[block * WIDTH :]
        for t in range(first, end, step):
            check_stop()
            advance(study, options, own, memory, scratch, t, min(t + step, end), wanted, rows)

    # A task is some learners for one block of candidates or, if they are few, for several.
    n_trials = max(_WORK_PER_TASK // per_trial, 1)
    together = max(n_trials // shape[1], 1)
    cuts = study.starts[np.searchsorted(study.starts, range(0, shape[1], n_trials))]
    spans = list(itertools.pairwise(sorted({*cuts.tolist(), shape[1]})))
    map_tasks(work, None, [(b, *span) for b in range(0, n_blocks, together) for span in spans])
    return out
