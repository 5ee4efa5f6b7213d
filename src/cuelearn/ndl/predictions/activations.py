"""How strongly each event's cues support every outcome."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.tasks import map_tasks, n_workers
from cuelearn.io.matrices.storage import CHUNK_VALUES, check_matrix_path, is_store, load
from cuelearn.ndl.events.reading import EventSource, read_events
from cuelearn.ndl.predictions.matching import Columns, CueSets, match_cues, members, unknown_labels
from cuelearn.ndl.predictions.summing import activate, over_sets
from cuelearn.ndl.weights import check_weights

if TYPE_CHECKING:
    import xarray as xr

_PAGE, _SLAB = 512, 2**22  # numbers
_CHUNKS_PER_TASK = 64


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Activations:
    """What `estimate_activations` returns.

    Attributes:
        activation_matrix: Event × outcome. An event's label is its position in the input, from 0.
        new_cues: The cues that the weights lack, in order of first appearance. They add nothing.
        new_outcomes: Likewise the outcomes. They have no column.
    """

    activation_matrix: xr.DataArray
    new_cues: list[str]
    new_outcomes: list[str]

    def __repr__(self) -> str:
        n_events, n_outcomes = self.activation_matrix.shape
        return (
            f"<Activations: {n_events:,} events × {n_outcomes:,} outcomes, "
            f"{len(self.new_cues):,} new cues, {len(self.new_outcomes):,} new outcomes>"
        )


def estimate_activations(
    events: EventSource,
    weights: Any,
    unique: bool = False,
    *,
    out: str | os.PathLike[str] | None = None,
    executor: Any = None,
) -> Activations:
    """The activation of every outcome in every event: the sum of the weights of its cues.

    Cues are coded as they were for the weights, with the background cue if those have one. Events
    with the same cues get the same bits, in whatever order the cues are written.

    Args:
        events: Anything that `read_events` takes. Outcomes and frequencies may be absent.
        weights: A labelled matrix, or the path of one. A Zarr store is read a block at a time.
        unique: Keep only the first of each group of identical rows.
        out: A `.zarr` store for a result that may be larger than memory. It stays on disk.
        executor: A Dask client or other executor. Its workers read and write stores themselves.
    """
    import xarray as xr

    check_option("unique", unique, (True, False))
    path = None if out is None else _check_store(out, unique)
    weights = check_weights(weights)
    events = read_events(events, require_outcomes=False)
    sets, columns = match_cues(events.cue_side, weights), Columns(weights)
    kept = _firsts(sets.which) if unique else np.arange(len(events))
    if path is None:
        check_memory(
            f"the activations of {len(kept):,} events for {columns.n_outcomes:,} outcomes",
            8.0 * len(kept) * columns.n_outcomes * (3 if unique else 1),
            "write them to a .zarr store, or use ndl.measures, which never holds them all",
        )
        values = _activations(columns, sets, sets.which[kept], executor)
    else:
        values = np.broadcast_to(0.0, (len(kept), columns.n_outcomes))  # only its shape is used
    if unique:  # different cues can have the same sum
        distinct = _firsts(_row_groups(values))
        values, kept = values[distinct], kept[distinct]
    outcomes = weights.indexes["outcome"]
    matrix = xr.DataArray(
        values, {"event": kept, "outcome": outcomes}, ("event", "outcome"), "activation"
    )
    if path is not None:
        matrix = _to_store(columns, sets, matrix, path, executor)
    new_cues = unknown_labels(events.cue_side, weights.indexes["cue"])
    return Activations(matrix, new_cues, unknown_labels(events.outcome_side, outcomes))


def _check_store(out: str | os.PathLike[str], unique: bool) -> Path:
    if not is_store(out):
        raise InputError(f"out must end in .zarr, not {out}; for other formats, save the result")
    if unique:
        raise InputError("unique compares whole rows in memory, so it cannot go with out")
    return check_matrix_path(out)


def _to_store(
    columns: Columns, sets: CueSets, like: xr.DataArray, path: Path, executor: Any
) -> xr.DataArray:
    from cuelearn.io.matrices.zarr_writing import Draft

    width = max(1, min(columns.chunk, columns.n_outcomes, CHUNK_VALUES))
    height = CHUNK_VALUES // width
    band = height * _CHUNKS_PER_TASK
    parts = [
        (slice(i, i + band), range(columns.n_outcomes)[j : j + width])
        for j in range(0, columns.n_outcomes, width)
        for i in range(0, len(like), band)
    ]
    with Draft.at_once(path, like, like.dtype, (height, width)) as draft:
        map_tasks(_write, (columns, sets, draft), parts, executor=executor, label="activations")
    return load(path)


def _write(shared: tuple[Columns, CueSets, Any], part: tuple[slice, range]) -> None:
    (columns, sets, draft), (events, span) = shared, part
    which, needed = pd.factorize(sets.which[events])
    out = np.empty((len(which), len(span)))
    sets = sets._replace(rows=sets.rows.take(needed))
    _fill(columns, sets, span, members(which, len(needed)), out, span.start)
    draft.write(events.start, span.start, out)


def _activations(columns: Columns, sets: CueSets, index: Ints, executor: Any) -> Floats:
    """One row for each set in `index`."""
    out = np.empty((len(index), columns.n_outcomes))
    if not out.size:
        return out
    spans = columns.spans(16 * n_workers(executor))
    if executor is None:
        # Every tile touches every row, so the threads would race for each fresh page of memory.
        flat = out.reshape(-1)
        slabs = [flat[start : start + _SLAB : _PAGE] for start in range(0, out.size, _SLAB)]
        map_tasks(lambda _, slab: slab.fill(0), None, slabs)
        rows = members(index, sets.rows.n_rows)

        def fill(_: None, span: range) -> None:
            _fill(columns, sets, span, rows, out, 0)

        map_tasks(fill, None, spans, label="activations")
    else:

        def place(task: int, parcel: list[Floats]) -> None:
            out[:, spans[task].start : spans[task].stop] = parcel.pop()[index]

        shared = columns, sets._replace(which=index[:0])
        map_tasks(_span, shared, spans, executor=executor, label="activations", on_result=place)
    return out


def _span(shared: tuple[Columns, CueSets], span: range) -> list[Floats]:
    """Each set's activations, in a list that the caller empties to free them."""
    columns, sets = shared
    n = sets.rows.n_rows
    out = np.empty((n, len(span)))
    _fill(columns, sets, span, members(np.arange(n), n), out, span.start)
    return [out]


def _fill(
    columns: Columns, sets: CueSets, span: range, rows: Ragged, out: Floats, origin: int
) -> None:
    run = over_sets(activate, sets.rows.starts + rows.starts, columns.n_outcomes)
    for place, tile in columns.tiles(span, sets.used):
        run(tile, place.start - origin, *sets.rows, *rows, out)


def _firsts(groups: Ints) -> Ints:
    return np.flatnonzero(~pd.Index(groups).duplicated())


def _row_groups(values: Floats) -> Ints:
    """Equal numbers for rows with equal bytes."""
    offsets = np.arange(len(values) + 1, dtype=np.int64) * (8 * values.shape[1])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(values.reshape(-1))]
    rows = pa.Array.from_buffers(pa.large_binary(), len(values), buffers)
    return rows.dictionary_encode().indices.to_numpy()
