"""Incremental learning cut into blocks of weights, for threads, workers and stores."""

from __future__ import annotations

import dataclasses
import mmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import DivergenceError
from cuelearn.core.tasks import map_tasks, n_threads
from cuelearn.io.matrices.storage import CHUNK_VALUES
from cuelearn.ndl import backward, forward
from cuelearn.ndl.lessons import Lessons, tile_width
from cuelearn.ndl.weights import in_store

if TYPE_CHECKING:
    import xarray as xr

    from cuelearn.io.matrices.zarr_writing import Draft

_BLOCK_VALUES = 2**24
_HELD_BYTES = 2**30  # the most earlier weights that the backward pass reads or converts whole
_EARLIER_COST = 0.25  # of adding a row of earlier weights, where a cue of an event costs 1


class _Plan(NamedTuple):
    """A block is `size` whole rows when going backwards, and `size` whole columns forwards."""

    lessons: Lessons
    backwards: bool
    size: int
    dtype: Any

    def blocks(self) -> list[slice]:
        length = self.lessons.shape[0 if self.backwards else 1]
        return [slice(i, min(i + self.size, length)) for i in range(0, length, self.size)]

    def work_bytes(self) -> int:
        """The memory that the blocks in hand take on this machine."""
        n_cues, n_outcomes = self.lessons.shape
        length = n_cues + 2 * n_outcomes if self.backwards else 3 * n_cues
        return 8 * self.size * length * min(n_threads(), len(self.blocks()))


def learn_in_memory(lessons: Lessons, dtype: Any, executor: Any) -> Floats:
    """Return the weights."""
    n_cues, n_outcomes = lessons.shape
    plan = _plan(lessons, dtype)
    check_memory(
        f"{n_cues:,} × {n_outcomes:,} weights",
        n_cues * n_outcomes * dtype.itemsize + plan.work_bytes(),
        'learn them to disk in blocks with out="weights.zarr" (-o weights.zarr)',
    )
    weights = np.empty(lessons.shape, dtype)
    if not weights.size:
        return weights
    # Claim the pages in order. Blocks would do so in scattered places, and threads in the same.
    map_tasks(_touch, weights.ravel(), range(0, weights.size, _BLOCK_VALUES))
    blocks = plan.blocks()
    if executor is not None:

        def place(index: int, holder: list[Floats]) -> None:
            # Emptied, since map_tasks keeps every result to the end.
            weights[blocks[index] if plan.backwards else np.s_[:, blocks[index]]] = holder.pop()

        map_tasks(_return_block, plan, blocks, executor=executor, label="learning", on_result=place)
    elif plan.backwards:
        # Cues that were last seen at about the same time share a tile, which starts there.
        by_end = np.argsort(-lessons.cue_times.last, kind="stable")
        map_tasks(_fill_rows, (lessons, weights), [by_end[b] for b in blocks], label="learning")
    else:
        map_tasks(_fill_columns, (lessons, weights), blocks, label="learning")
    return weights


def learn_to_store(lessons: Lessons, like: xr.DataArray, path: Path, executor: Any) -> None:
    """Write the weights to a store, or those blocks that the same call has not yet written."""
    from cuelearn.io.matrices.zarr_writing import Draft

    plan = _plan(lessons, like.dtype)
    if executor is None:
        check_memory("the blocks in hand", plan.work_bytes(), "use fewer threads")
    across = CHUNK_VALUES // plan.size
    chunks = (plan.size, across) if plan.backwards else (across, plan.size)
    labels = [index.tolist() for index in like.indexes.values()]
    key = lessons.fingerprint(labels, like.attrs, like.dtype, chunks, plan.backwards)
    draft = Draft.begin(path, like, like.dtype, chunks, key)
    missing = draft.missing() if plan.backwards else draft.missing().T
    blocks = [block for block, its in zip(plan.blocks(), missing, strict=True) if its.any()]
    try:
        map_tasks(_write_block, (plan, draft), blocks, executor=executor, label="learning")
    except DivergenceError:
        draft.discard()  # no repeat could finish it
        raise
    draft.finish()


def goes_backwards(lessons: Lessons) -> bool:
    """Whether the backward pass applies and is the faster. Only the input decides."""
    if lessons.betas[0] != lessons.betas[1]:
        return False
    cues, outcomes, n_steps = lessons.cue_times, lessons.outcome_times, lessons.n_steps
    active = n_steps - forward.first_steps(lessons, slice(None))
    forward_cost = float(active.sum()) * cues.total / max(1, n_steps)
    backward_cost = float((cues.last + 1).sum()) * (cues.total + outcomes.total) / max(1, n_steps)
    if earlier := lessons.earlier:
        if 8 * earlier.values.size > _HELD_BYTES and in_store(earlier.values):
            return False
        backward_cost += _EARLIER_COST * lessons.shape[0] * earlier.values.size
    return backward_cost < forward_cost


def _plan(lessons: Lessons, dtype: Any) -> _Plan:
    n_cues, n_outcomes = lessons.shape
    if not goes_backwards(lessons):
        # Wide enough to group columns by their start, yet enough blocks to keep all threads busy.
        width = tile_width(n_outcomes, n_cues)
        most = min(1024, n_outcomes // 32, _BLOCK_VALUES // max(1, n_cues))
        return _Plan(lessons, False, max(1, most // width) * width, dtype)
    if earlier := lessons.earlier:  # every tile reads all of them, so read or convert them once
        import xarray as xr

        values, columns = earlier.read(earlier.columns)
        held = xr.Variable(earlier.values.dims, values)
        earlier = dataclasses.replace(earlier, values=held, columns=columns)
        lessons = dataclasses.replace(lessons, earlier=earlier)
    return _Plan(lessons, True, tile_width(n_cues, 0), dtype)


def _touch(values: Floats, start: int) -> None:
    values[start : start + _BLOCK_VALUES : mmap.PAGESIZE // values.itemsize] = 0


def _fill_rows(shared: tuple[Lessons, Floats], cues: Ints) -> None:
    lessons, weights = shared
    backward.learn_rows(lessons, cues, weights, cues)


def _fill_columns(shared: tuple[Lessons, Floats], block: slice) -> None:
    lessons, weights = shared
    forward.learn_columns(lessons, block, weights, block.start)


def _return_block(plan: _Plan, block: slice) -> list[Floats]:
    n_cues, n_outcomes = plan.lessons.shape
    members = np.arange(block.start, block.stop)
    if plan.backwards:
        values = np.empty((len(members), n_outcomes), plan.dtype)
        backward.learn_rows(plan.lessons, members, values, members - block.start)
    else:
        values = np.empty((n_cues, len(members)), plan.dtype)
        forward.learn_columns(plan.lessons, block, values, 0)
    return [values]


def _write_block(shared: tuple[_Plan, Draft], block: slice) -> None:
    plan, draft = shared
    row, column = (block.start, 0) if plan.backwards else (0, block.start)
    draft.write(row, column, _return_block(plan, block).pop())
