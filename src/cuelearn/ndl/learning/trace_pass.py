"""The delta rule with a record of every trial, for many participants and rates.

A column is one outcome at one rate. Columns are independent, and so are participants.
"""

import itertools
from typing import NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import DIVERGED, OVERSHOT
from cuelearn.core.jit import inline, kernel
from cuelearn.core.tasks import check_stop, map_tasks, n_threads
from cuelearn.ndl.learning.divergence import diverged, overshoots
from cuelearn.ndl.learning.streams import Stream, labels_at
from cuelearn.ndl.learning.tiles import activate

_COLUMNS = 256  # in a task
_STEPS_PER_STOP = 2**15  # between checks for Ctrl-C
_THREADS_PAY = 100_000  # steps × columns


class Experiment(NamedTuple):
    """Participant p learns from `steps[starts[p] : starts[p + 1]]`."""

    cues: Stream
    outcomes: Stream
    column: Ints  # each outcome's place among those that are followed, or -1
    steps: Ints
    starts: Ints
    alpha: Floats  # cue × rate
    rates: Floats  # rate × (β₁, β₂, λ)
    initial: Floats  # cue × followed outcome
    kept: Ints  # the cues whose history is kept
    largest_start: float
    feedback: Bools  # per step


class Records(NamedTuple):
    """What happened at each step. The columns are in the order of (rate, outcome)."""

    activation: Floats  # step × column
    error: Floats
    history: Floats  # step × kept cue × column
    present: Bools  # step × outcome


class _Learner(NamedTuple):
    """The parameters and the state of some adjacent columns, which are the last axis of each."""

    first: int  # its first column, among all
    outcome: Ints
    rate: Ints
    alpha: Floats  # by cue
    rates: Floats  # β₁, β₂ and λ
    initial: Floats
    W: Floats
    change: Floats
    largest: Floats  # of the sizes that show divergence, at the end of any participant


def run_trials(e: Experiment) -> Records:
    """Run every participant at every rate."""
    n_steps, n_outcomes = len(e.steps), e.initial.shape[1]
    n_columns = len(e.rates) * n_outcomes
    records = Records(
        np.empty((n_steps, n_columns)),
        np.empty((n_steps, n_columns)),
        np.empty((n_steps, len(e.kept), n_columns)),
        np.zeros((n_steps, n_outcomes), bool),
    )
    if not records.activation.size:
        return records
    _mark(e.outcomes, e.column, records.present)
    gains = e.alpha * e.rates[:, :2].max(axis=1)
    overshooting = np.column_stack([overshoots(e.cues, by_cue) for by_cue in gains.T.copy()])

    def run(_: None, task: tuple[int, Ints]) -> None:
        first, starts = task
        columns = np.arange(first, min(first + _COLUMNS, n_columns), dtype=np.uint32)
        rate, outcome = np.divmod(columns, n_outcomes)
        rule = e.alpha.take(rate, axis=1), e.rates.T.take(rate, axis=1)
        initial = e.initial.take(outcome, axis=1)
        own = _Learner(
            first, outcome, rate, *rule, initial, initial.copy(), *np.zeros((2, len(rate)))
        )
        _learn(e, starts, own, records, overshooting, overshooting.sum(axis=1) > 0)
        within = own.largest <= DIVERGED * np.maximum(own.rates[2], e.largest_start)
        if not within.all():
            raise diverged(own.alpha[:, within.argmin()], *own.rates[:2, within.argmin()])

    n_groups = 1 if n_steps * n_columns < _THREADS_PAY else 2 * n_threads()
    cuts = np.unique(np.searchsorted(e.starts, np.linspace(0, n_steps, n_groups + 1)))
    groups = [e.starts[low : high + 1] for low, high in itertools.pairwise(cuts)]
    tasks = list(itertools.product(range(0, n_columns, _COLUMNS), groups))
    map_tasks(run, None, tasks, label="tracing")
    records.error[~e.feedback] = np.nan
    return records


@kernel(allocates=False)
def _mark(outcomes: Stream, column: Ints, present: Bools) -> None:
    for t in range(len(present)):
        for j in labels_at(outcomes, t):
            if column[outcomes.codes[j]] >= 0:
                present[t, column[outcomes.codes[j]]] = True


@kernel(allocates=False)
def _learn(
    e: Experiment, starts: Ints, own: _Learner, records: Records, high: Bools, any_high: Bools
) -> None:
    """`high` says whether a row of cues overshoots at each rate, and `any_high` at any."""
    for person in range(len(starts) - 1):
        steps = e.steps[starts[person] : starts[person + 1]]
        for t in steps:
            if t % _STEPS_PER_STOP == _STEPS_PER_STOP - 1:
                check_stop()
            _trial(e, own, records, t)
        for t in steps:
            if any_high[e.cues.rows[t]] and e.feedback[t]:
                activate(own.change, own.W, e.cues, t)
                for k, a in enumerate(own.change):
                    if high[e.cues.rows[t], own.rate[k]]:  # scaled to the weights' limit
                        own.largest[k] = max(own.largest[k], abs(a) * DIVERGED / OVERSHOT)
        # Start afresh. Only the cues that they saw have changed.
        if len(steps) > len(own.W):
            for c in range(len(own.W)):
                _reset(own, c)
        else:
            for t in steps:
                for j in labels_at(e.cues, t):
                    _reset(own, e.cues.codes[j])


@inline
def _trial(e: Experiment, own: _Learner, records: Records, t: int) -> None:
    W, change = own.W, own.change
    beta1, beta2, lambda_ = own.rates[0], own.rates[1], own.rates[2]
    n, columns = len(change), slice(own.first, own.first + len(change))
    activation, error = records.activation[t, columns], records.error[t, columns]
    activate(activation, W, e.cues, t)
    for k in range(n):
        here = records.present[t, own.outcome[k]]
        error[k] = lambda_[k] * here - activation[k]
        change[k] = (beta1[k] if here else beta2[k]) * error[k]
    if e.feedback[t]:
        for j in labels_at(e.cues, t):
            c = e.cues.codes[j]
            for k in range(n):
                W[c, k] += own.alpha[c, k] * change[k]
    for h, c in enumerate(e.kept):
        record = records.history[t, h, columns]
        for k in range(n):
            record[k] = W[c, k]


@inline
def _reset(own: _Learner, c: int) -> None:
    for k in range(len(own.largest)):
        size = abs(own.W[c, k])
        own.largest[k] = max(own.largest[k], size if size == size else np.inf)
        own.W[c, k] = own.initial[c, k]
