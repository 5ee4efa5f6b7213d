"""The delta rule with a record of every trial, for many participants and rates.

A column is one outcome at one rate. Columns are independent, and so are participants.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import DIVERGED, DivergenceError
from cuelearn.core.jit import inline, kernel
from cuelearn.core.tasks import map_tasks, n_threads
from cuelearn.ndl.learning.schedule import Stream, spans
from cuelearn.ndl.learning.training import TINY, labels_at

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


class Results(NamedTuple):
    activation: Floats  # step × rate × outcome
    error: Floats
    history: Floats  # step × kept cue × rate × outcome
    present: Bools  # step × outcome


def run_trials(experiment: Experiment, largest_start: float) -> Results:
    """Run every participant at every rate."""
    n_steps, n_rates = len(experiment.steps), len(experiment.rates)
    shape = n_rates, experiment.initial.shape[1]
    results = Results(
        np.empty((n_steps, *shape)),
        np.empty((n_steps, *shape)),
        np.empty((n_steps, len(experiment.kept), *shape)),
        np.zeros((n_steps, shape[1]), bool),
    )
    if not results.activation.size:
        return results
    _mark(experiment.outcomes, experiment.column, results.present)
    n_columns = shape[0] * shape[1]
    n_groups = 1 if n_steps * n_columns < _THREADS_PAY else 2 * n_threads()
    cuts = np.searchsorted(experiment.starts, np.linspace(0, n_steps, n_groups + 1))
    edges = np.unique(experiment.starts[cuts]).tolist()
    tasks = [
        (np.arange(j, min(j + _COLUMNS, n_columns)), low, high)
        for j in range(0, n_columns, _COLUMNS)
        for low, high in itertools.pairwise(edges)
    ]
    map_tasks(_run, (experiment, results, largest_start), tasks, label="tracing")
    return results


def _run(shared: tuple[Experiment, Results, float], task: tuple[Ints, int, int]) -> None:
    (e, results, largest_start), (columns, low, high) = shared, task
    rate, outcome = np.divmod(columns, e.initial.shape[1])
    initial, alpha = e.initial.take(outcome, axis=1), e.alpha.take(rate, axis=1)
    beta1, beta2, lambda_ = (values[rate] for values in e.rates.T)
    rule = alpha, beta1, beta2, lambda_
    n_steps, n_columns = len(e.steps), results.activation[0].size
    records = (
        results.activation.reshape(n_steps, n_columns),
        results.error.reshape(n_steps, n_columns),
        results.history.reshape(n_steps, len(e.kept), n_columns),
    )
    W, change, largest = initial.copy(), np.empty(len(columns)), np.zeros(len(columns))
    design = e.cues, results.present, outcome.astype(np.uint64), e.steps, e.starts, e.kept
    given: list[Any] = [W, initial, change, largest, *rule, *design, *records, int(columns[0])]
    rows_per_step = len(e.cues.codes) / (len(e.cues.starts) - 1) + len(e.kept)
    for span in spans(low, high, rows_per_step * (1 + len(columns) / 16)):
        _learn(*given, *span)  # type: ignore[arg-type, call-arg]
    within = largest <= DIVERGED * np.maximum(lambda_, largest_start)
    if not within.all():
        j = within.argmin()
        raise DivergenceError(
            f"the weights diverged at alpha {alpha[:, j].max():g} and betas "
            f"({beta1[j]:g}, {beta2[j]:g}); lower alpha or betas"
        )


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
    """`largest` gathers the size of each column's weights after each participant's last trial."""
    n, person = W.shape[1], 0
    for i in range(start, stop):
        t = steps[i]
        activation, error = activations[t, offset : offset + n], errors[t, offset : offset + n]
        for k in range(n):
            activation[k] = TINY
        for j in labels_at(cues, t):
            c = cues.codes[j]
            for k in range(n):
                activation[k] += W[c, k]
        for k in range(n):
            activation[k] -= TINY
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
            # Start afresh. Only the cues that they saw have changed.
            first = starts[person]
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
