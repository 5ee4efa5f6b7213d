"""The delta rule with a record of every trial, for many participants and rates.

A column is one outcome at one rate. Columns are independent, and so are participants.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import DIVERGED
from cuelearn.core.jit import inline, kernel
from cuelearn.core.tasks import map_tasks, n_threads
from cuelearn.ndl.learning.divergence import OVERSHOT, diverged, overshoots
from cuelearn.ndl.learning.streams import Stream, labels_at, spans
from cuelearn.ndl.learning.tiles import activate

_COLUMNS = 256  # in a task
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


class Records(NamedTuple):
    activation: Floats  # step × rate × outcome
    error: Floats
    history: Floats  # step × kept cue × rate × outcome
    present: Bools  # step × outcome


def run_trials(experiment: Experiment, largest_start: float) -> Records:
    """Run every participant at every rate."""
    n_steps, n_rates = len(experiment.steps), len(experiment.rates)
    shape = n_rates, experiment.initial.shape[1]
    records = Records(
        np.empty((n_steps, *shape)),
        np.empty((n_steps, *shape)),
        np.empty((n_steps, len(experiment.kept), *shape)),
        np.zeros((n_steps, shape[1]), bool),
    )
    if not records.activation.size:
        return records
    _mark(experiment.outcomes, experiment.column, records.present)
    n_columns = shape[0] * shape[1]
    n_groups = 1 if n_steps * n_columns < _THREADS_PAY else 2 * n_threads()
    cuts = np.searchsorted(experiment.starts, np.linspace(0, n_steps, n_groups + 1))
    edges = np.unique(experiment.starts[cuts]).tolist()
    tasks = [
        (np.arange(j, min(j + _COLUMNS, n_columns)), low, high)
        for j in range(0, n_columns, _COLUMNS)
        for low, high in itertools.pairwise(edges)
    ]
    rates = experiment.alpha * experiment.rates[:, :2].max(axis=1)
    overshooting = np.column_stack([overshoots(experiment.cues, rate) for rate in rates.T.copy()])
    map_tasks(_run, (experiment, records, largest_start, overshooting), tasks, label="tracing")
    return records


def _run(shared: tuple[Experiment, Records, float, Bools], task: tuple[Ints, int, int]) -> None:
    (e, records, largest_start, overshooting), (columns, low, high) = shared, task
    rate, outcome = np.divmod(columns, e.initial.shape[1])
    initial, alpha = e.initial.take(outcome, axis=1), e.alpha.take(rate, axis=1)
    beta1, beta2, lambda_ = (values[rate] for values in e.rates.T)
    rule = alpha, beta1, beta2, lambda_
    n_steps, n_columns = len(e.steps), records.activation[0].size
    by_column = (
        records.activation.reshape(n_steps, n_columns),
        records.error.reshape(n_steps, n_columns),
        records.history.reshape(n_steps, len(e.kept), n_columns),
    )
    W, change, largest = initial.copy(), np.empty(len(columns)), np.zeros(len(columns))
    watched = overshooting, overshooting.any(axis=1), rate
    design = e.cues, records.present, outcome.astype(np.uint64), e.steps, e.starts, e.kept
    given: list[Any] = [
        W,
        initial,
        change,
        largest,
        *rule,
        *watched,
        *design,
        *by_column,
        int(columns[0]),
    ]
    rows_per_step = e.cues.mean_length + len(e.kept)
    for span in spans(low, high, rows_per_step * (1 + len(columns) / 16)):
        _learn(*given, *span)  # type: ignore[arg-type, call-arg]
    within = largest <= DIVERGED * np.maximum(lambda_, largest_start)
    if not within.all():
        j = within.argmin()
        raise diverged(alpha[:, j], beta1[j], beta2[j])


@kernel(allocates=False)
def _mark(outcomes: Stream, column: Ints, present: Bools) -> None:
    for t in range(len(present)):
        for j in labels_at(outcomes, t):
            if column[outcomes.codes[j]] >= 0:
                present[t, column[outcomes.codes[j]]] = True


@kernel(allocates=False)
def _learn(
    W: Floats,
    initial: Floats,
    change: Floats,
    largest: Floats,
    alpha: Floats,
    beta1: Floats,
    beta2: Floats,
    lambda_: Floats,
    overshoots_at: Bools,
    overshoots_at_all: Bools,
    rate: Ints,
    cues: Stream,
    present: Bools,
    outcome: Ints,
    steps: Ints,
    starts: Ints,
    kept: Ints,
    activations: Floats,
    errors: Floats,
    history: Floats,
    offset: int,
    start: int,
    stop: int,
) -> None:
    """`largest` gathers the size of each column's weights after each participant's last trial.

    The activations of events that overshoot go into it too, scaled to have the same limit.
    """
    n, person = W.shape[1], 0
    for i in range(start, stop):
        t = steps[i]
        activation, error = activations[t, offset : offset + n], errors[t, offset : offset + n]
        activate(activation, W, cues, t)
        for k in range(n):
            here = present[t, outcome[k]]
            error[k] = lambda_[k] * here - activation[k]
            change[k] = (beta1[k] if here else beta2[k]) * error[k]
        for j in labels_at(cues, t):
            c = cues.codes[j]
            for k in range(n):
                W[c, k] += alpha[c, k] * change[k]
        for h in range(len(kept)):
            record = history[t, h, offset : offset + n]
            for k in range(n):
                record[k] = W[kept[h], k]

        while starts[person + 1] <= i:
            person += 1
        if i + 1 == starts[person + 1]:
            first = starts[person]
            for seen in steps[first : i + 1]:
                if overshoots_at_all[cues.rows[seen]]:
                    activate(change, W, cues, seen)
                    for k in range(n):
                        if overshoots_at[cues.rows[seen], rate[k]]:
                            largest[k] = max(largest[k], abs(change[k]) * DIVERGED / OVERSHOT)
            # Start afresh. Only the cues that they saw have changed.
            if i - first >= len(W):
                for c in range(len(W)):
                    _reset(W, initial, largest, c)
            else:
                for seen in steps[first : i + 1]:
                    for j in labels_at(cues, seen):
                        _reset(W, initial, largest, cues.codes[j])


@inline
def _reset(W: Floats, initial: Floats, largest: Floats, c: int) -> None:
    for k in range(len(largest)):
        size = abs(W[c, k])
        largest[k] = max(largest[k], size if size == size else np.inf)
        W[c, k] = initial[c, k]
