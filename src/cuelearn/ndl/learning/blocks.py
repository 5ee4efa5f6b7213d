"""Incremental learning cut into blocks of weights, for threads, workers and stores."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory
from cuelearn.core.tasks import map_tasks, n_threads, slices
from cuelearn.io.matrices.storage import CHUNK_VALUES, is_already_learnt
from cuelearn.ndl.learning import backward, forward
from cuelearn.ndl.learning.tiles import tile_width
from cuelearn.ndl.learning.training import Training
from cuelearn.ndl.weights import claim_pages

_BLOCK_VALUES = 2**24
_HELD_BYTES = 2**30  # the most initial weights that the backward pass reads or converts whole
_INITIAL_COST = 0.25  # of adding a row of initial weights, where a cue of an event costs 1


class _Plan(NamedTuple):
    """A block is `size` whole rows when going backwards, and `size` whole columns forwards."""

    training: Training
    backwards: bool
    size: int
    dtype: Any

    def blocks(self) -> list[slice]:
        return slices(self.training.shape[0 if self.backwards else 1], self.size)

    def check_overshooting(self, executor: Any) -> None:
        """A block of rows cannot tell an event's activation, so that takes a pass of its own."""
        rows = self.training.overshooting
        if self.backwards and len(rows):
            groups = [rows[part] for part in slices(len(rows), self.size)]
            check = backward.check_overshooting
            map_tasks(check, self.training, groups, executor=executor, label="checking rates")

    def work_bytes(self) -> int:
        """The memory that the blocks in hand take on this machine."""
        n_cues, n_outcomes = self.training.shape
        length = n_cues + 2 * n_outcomes if self.backwards else 3 * n_cues
        return 8 * self.size * length * min(n_threads(), len(self.blocks()))


def learn_in_memory(training: Training, dtype: Any, executor: Any) -> Floats:
    """Return the weights."""
    n_cues, n_outcomes = training.shape
    plan = _plan(training, dtype)
    check_memory(
        f"{n_cues:,} × {n_outcomes:,} weights",
        n_cues * n_outcomes * dtype.itemsize + plan.work_bytes(),
        'learn them to disk in blocks with out="weights.zarr" (-o weights.zarr)',
    )
    weights = np.empty(training.shape, dtype)
    if not weights.size:
        return weights
    claim_pages(weights)
    blocks = plan.blocks()
    plan.check_overshooting(executor)
    # Cues that were last seen at about the same time share a tile, which starts there.
    by_end = np.argsort(-training.cue_times.last, kind="stable")

    def fill(_: None, block: slice) -> None:
        if plan.backwards:
            backward.learn_rows(training, by_end[block], weights, by_end[block])
        else:
            forward.learn_columns(training, block, weights, block.start)

    def place(index: int, holder: list[Floats]) -> None:
        # Emptied, since map_tasks keeps every result to the end.
        weights[blocks[index] if plan.backwards else np.s_[:, blocks[index]]] = holder.pop()

    if executor is None:
        map_tasks(fill, None, blocks, label="learning")
    else:
        map_tasks(_return_block, plan, blocks, executor=executor, label="learning", on_result=place)
    return weights


def learn_to_store(training: Training, like: xr.DataArray, path: Path, executor: Any) -> None:
    """Write the weights to a store, or those blocks that the same call has not yet written."""
    from cuelearn.io.matrices.zarr_writing import Draft

    call, labels = None, [index.tolist() for index in like.indexes.values()]
    if training.initial:  # which may be the store itself, and must not learn its events twice
        call = dataclasses.replace(training, initial=None).fingerprint(labels, like.dtype)
        if is_already_learnt(path, call, training.initial.values):
            return
    plan = _plan(training, like.dtype)
    if executor is None:
        check_memory("the blocks in hand", plan.work_bytes(), "use fewer threads")
    plan.check_overshooting(executor)
    across = CHUNK_VALUES // plan.size
    chunks = (plan.size, across) if plan.backwards else (across, plan.size)
    key = training.fingerprint(labels, like.attrs, like.dtype, chunks, plan.backwards)
    with Draft.writing(path, like, like.dtype, chunks, key, call) as draft:
        missing = draft.missing() if plan.backwards else draft.missing().T
        blocks = [block for block, its in zip(plan.blocks(), missing, strict=True) if its.any()]
        map_tasks(_write_block, (plan, draft), blocks, executor=executor, label="learning")


def goes_backwards(training: Training) -> bool:
    """Whether the backward pass applies and is the faster. Only the input decides."""
    if training.betas[0] != training.betas[1]:
        return False
    cues, n_steps = training.cue_times, training.n_steps
    active = n_steps - forward.first_steps(training, slice(None))
    forward_cost = float(active.sum()) * cues.total / max(1, n_steps)
    backward_steps = float((cues.last + 1).sum()) + len(training.overshooting) * n_steps
    backward_cost = backward_steps * training.labels_per_step
    if initial := training.initial:
        if 8 * initial.values.size > _HELD_BYTES and initial.on_disk:
            return False
        backward_cost += _INITIAL_COST * training.shape[0] * initial.values.size
    return backward_cost < forward_cost


def _plan(training: Training, dtype: Any) -> _Plan:
    n_cues, n_outcomes = training.shape
    if not goes_backwards(training):
        # Wide enough to group columns by their start, yet enough blocks to keep all threads busy.
        width = tile_width(n_outcomes, n_cues)
        most = min(1024, n_outcomes // 32, _BLOCK_VALUES // max(1, n_cues))
        return _Plan(training, False, max(1, most // width) * width, dtype)
    if initial := training.initial:  # every tile reads all of them, so read or convert them once
        values, columns = initial.read(initial.columns)
        held = xr.Variable(initial.values.dims, values)
        initial = dataclasses.replace(initial, values=held, on_disk=False, columns=columns)
        training = dataclasses.replace(training, initial=initial)
    return _Plan(training, True, tile_width(n_cues, 0), dtype)


def _return_block(plan: _Plan, block: slice) -> list[Floats]:
    n_cues, n_outcomes = plan.training.shape
    members = np.arange(block.start, block.stop)
    if plan.backwards:
        values = np.empty((len(members), n_outcomes), plan.dtype)
        backward.learn_rows(plan.training, members, values, members - block.start)
    else:
        values = np.empty((n_cues, len(members)), plan.dtype)
        forward.learn_columns(plan.training, block, values, 0)
    return [values]


def _write_block(shared: tuple[_Plan, Any], block: slice) -> None:
    plan, draft = shared
    row, column = (block.start, 0) if plan.backwards else (0, block.start)
    draft.write(row, column, _return_block(plan, block).pop())
