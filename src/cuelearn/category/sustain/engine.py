"""Runs the SUSTAIN kernel on threads, and gives it more memory as it recruits clusters."""

import itertools
from typing import NamedTuple

import numpy as np

from cuelearn.category.sustain.kernel import (
    N_REPORTED,
    N_SCRATCH,
    Output,
    Settings,
    Space,
    Start,
    Stimuli,
    advance,
)
from cuelearn.category.sustain.rule import Layout
from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.lanes import WIDTH, aligned_zeros
from cuelearn.core.tasks import check_stop, map_tasks, n_threads

_NO_FLOATS, _NO_INTS = np.zeros((0, 0)), np.zeros(0, np.int64)
_TRIALS_PER_TASK = 16_000  # fewer are not worth waking a thread for


class Outcome(NamedTuple):
    """One run of every learner."""

    probs: Floats  # unit × trial; NaN where the unit is not asked for
    report: Floats  # measure × trial: see `kernel.N_REPORTED`
    final: Floats
    order: Ints
    parts: list[tuple[range, Floats, Floats]]  # each task's packs, with their H and w

    def final_state(self, learner: int) -> tuple[Floats, Floats, Floats]:
        """One learner's final tunings, positions and weights."""
        pack, lane = divmod(int((self.order == learner).argmax()), WIDTH)
        H, w = next(part[1:] for part in self.parts if pack in part[0])
        base, count = map(int, self.final[learner, :2])
        rows = slice(base, base + count)
        return self.final[learner, 2:].copy(), H[rows, :, lane].copy(), w[rows, :, lane].copy()

    def last_start(self) -> Start:
        """The learners' final clusters, weights and tunings, as the start of another run."""
        final = self.final
        base, count = final[:, 0].astype(np.int64), final[:, 1].astype(np.int64)
        pack, lane = np.divmod(np.argsort(self.order).repeat(count), WIDTH)
        first = count.cumsum() - count
        row = np.arange(count.sum()) + (base - first).repeat(count)
        H, w = np.empty((2, len(row), self.parts[0][1].shape[1]))
        for packs, positions, weights in self.parts:
            own = (pack >= packs.start) & (pack < packs.stop)
            H[own], w[own] = positions[row[own], :, lane[own]], weights[row[own], :, lane[own]]
        return Start(final[None, :, 2:].copy(), H, w, np.column_stack([first, count]))


def fresh_start(tuning: Floats, n_units: int) -> Start:
    """One cluster at the first stimulus, with zero weights. `tuning` is candidate × dimension."""
    blank = np.full((1, n_units), np.nan)
    return Start(tuning[:, None].copy(), blank, np.zeros((1, n_units)), np.array([[0, 1]]))


def longest_first(starts: Ints) -> Ints:
    """The order in which learners are dealt to lanes."""
    return np.argsort(starts[:-1] - starts[1:], kind="stable")


def run_once(
    stimuli: Stimuli, layout: Layout, start: Start, settings: Settings, n_measures: int
) -> Outcome:
    """Run one candidate, and keep the first `n_measures` of each trial and the final states."""
    n_trials = len(stimuli.ctrl)
    n_asked = int(layout.bounds[-1] - layout.bounds[layout.first_asked])
    check_memory("the results", 8 * n_trials * (n_asked + n_measures), "run fewer learners at once")
    results = np.empty((n_asked + n_measures, n_trials))
    final = np.empty((len(stimuli.order), 2 + len(layout.continuous)))
    output = Output(_NO_INTS, _NO_FLOATS, results[:n_asked], results[n_asked:], final)
    parts = _run(stimuli, layout, start, settings, output)
    return Outcome(output.probs, output.report, final, stimuli.order, parts)


def run_many(
    stimuli: Stimuli, layout: Layout, start: Start, settings: Settings, wanted: Ints
) -> Floats:
    """The probability of each trial's `wanted` unit, as candidates × runs × trials."""
    shape = (len(settings.params), settings.n_runs, len(wanted))
    check_memory("the predictions", 8 * shape[0] * shape[1] * shape[2], "lower n_sim")
    chosen = np.empty((shape[0] * shape[1], shape[2]))
    _run(stimuli, layout, start, settings, Output(wanted, chosen, *[_NO_FLOATS] * 3))
    return chosen.reshape(shape)


def _run(
    stimuli: Stimuli, layout: Layout, start: Start, settings: Settings, output: Output
) -> list[tuple[range, Floats, Floats]]:
    per_learner = len(settings.params) * settings.n_runs
    n_packs = -(-len(stimuli.order) * per_learner // WIDTH)
    n_tasks = min(n_packs, len(stimuli.ctrl) * per_learner // _TRIALS_PER_TASK)
    shared = (stimuli, layout, start, settings, output)
    if n_tasks < 2 or (threads := n_threads()) == 1:
        return [_run_packs(shared, range(n_packs))]
    n_tasks = min(n_tasks, 8 * threads)
    edges = [n_packs * i // n_tasks for i in range(n_tasks + 1)]
    tasks = [range(a, b) for a, b in itertools.pairwise(edges)]
    return map_tasks(_run_packs, shared, tasks, label="SUSTAIN")


def _run_packs(
    shared: tuple[Stimuli, Layout, Start, Settings, Output], packs: range
) -> tuple[range, Floats, Floats]:
    stimuli, layout, _, _, output = shared
    n_units, n_dims = len(stimuli.column), len(layout.continuous)
    widest = max(n_units, stimuli.table.shape[1], N_REPORTED + 1 + n_dims, WIDTH)
    rows = 32 + (8 * len(packs) if len(output.final) else 0)
    space = Space(
        *_cluster_arrays(rows, n_units, n_dims),
        scratch=aligned_zeros(N_SCRATCH, widest, WIDTH),
        jobs=np.empty((4, WIDTH), np.int64),
        rows=np.empty(WIDTH, np.uint32),
        rng=np.empty(1, np.uint64),
        cursor=np.array([packs.start, 0, 0, 0]),
    )
    while needed := advance(*shared, space, packs.stop):
        check_stop()
        if needed > len(space.H):
            H, w, per_cluster = _cluster_arrays(2 * needed, n_units, n_dims)
            H[: len(space.H)], w[: len(space.H)] = space.H, space.w
            space = space._replace(H=H, w=w, per_cluster=per_cluster)
    return packs, space.H, space.w


def _cluster_arrays(rows: int, n_units: int, n_dims: int) -> tuple[Floats, Floats, Floats]:
    """H, w and per_cluster, cut from one block, since each allocation takes microseconds."""
    width = 2 * n_units + 2 + 2 * n_dims
    check_memory("the clusters", 8 * WIDTH * rows * width, "use fewer trials or nominal values")
    block = aligned_zeros(width, rows, WIDTH)
    H, w = block[: 2 * n_units].reshape(2, rows, n_units, WIDTH)
    return H, w, block[2 * n_units :]


def read_only(table: Floats) -> Floats:
    """A C-ordered view that cannot be written. The kernel is compiled for this kind alone."""
    view = np.ascontiguousarray(table, np.float64).view()
    view.flags.writeable = False
    return view
