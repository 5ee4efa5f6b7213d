"""A record of every trial of an experiment: its activations, errors and chosen weights."""

import itertools
from typing import NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.jit import kernel
from cuelearn.core.tasks import map_tasks, n_threads, slices
from cuelearn.ndl.learning.experiment import Experiment, Tile, Trials, end_trial, learn_trial
from cuelearn.ndl.learning.streams import Span, Stream, labels_at
from cuelearn.ndl.learning.tiles import activate

_COLUMNS = 256  # in a task
_THREADS_PAY = 100_000  # steps × columns


class Records(NamedTuple):
    """What happened at each step. The columns are in the order of (learner, outcome)."""

    activation: Floats  # step × column
    error: Floats
    history: Floats  # step × kept cue × column
    present: Bools  # step × outcome


def record_trials(e: Experiment, followed: Ints) -> Records:
    """Run every participant with every learner, for those outcomes."""
    n_steps, n_columns = len(e.steps), len(e.rates) * len(followed)
    records = Records(
        np.empty((n_steps, n_columns)),
        np.empty((n_steps, n_columns)),
        np.empty((n_steps, len(e.kept), n_columns)),
        np.zeros((n_steps, len(followed)), bool),
    )
    if not records.activation.size:
        return records
    column = np.full(len(e.schedule.outcome_labels), -1)
    column[followed] = np.arange(len(followed))
    _mark(e.schedule.outcomes, column, records.present)
    initial = e.initial_weights(e.rows, followed)

    def run(_: None, task: tuple[slice, Span]) -> None:
        columns, span = task
        learner, place = np.divmod(np.arange(columns.start, columns.stop), len(followed))
        with e.tile(followed[place], learner, initial.take(place, axis=1)) as tile:
            _record(e.trials, tile, span, e.steps, e.kept, records, columns.start)

    n_groups = 1 if n_steps * n_columns < _THREADS_PAY else 2 * n_threads()
    cuts = np.unique(e.starts[np.searchsorted(e.starts, np.linspace(0, n_steps, n_groups + 1))])
    tasks = list(itertools.product(slices(n_columns, _COLUMNS), itertools.pairwise(cuts)))
    map_tasks(run, None, tasks, label="tracing")
    records.error[e.steps[~e.trials.feedback]] = np.nan
    return records


@kernel(allocates=False)
def _mark(outcomes: Stream, column: Ints, present: Bools) -> None:
    for t in range(len(present)):
        for j in labels_at(outcomes, t):
            if column[outcomes.codes[j]] >= 0:
                present[t, column[outcomes.codes[j]]] = True


@kernel(allocates=False)
def _record(
    trials: Trials, tile: Tile, span: Span, steps: Ints, kept: Ints, records: Records, first: int
) -> None:
    columns = slice(first, first + len(tile.a))
    for t in range(*span):
        a = records.activation[steps[t], columns]
        activate(a, tile.W, trials.cues, t)
        learn_trial(trials, tile, t, a, records.error[steps[t], columns])
        for h, c in enumerate(kept):
            weights = records.history[steps[t], h, columns]
            for k in range(len(a)):
                weights[k] = tile.W[c, k]
        end_trial(trials, tile, t)
