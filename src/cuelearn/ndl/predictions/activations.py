"""How strongly each event's cues support every outcome."""

import contextlib
import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.tasks import map_tasks, n_workers, slices
from cuelearn.io.matrices.storage import CHUNK_VALUES, check_matrix_path, is_store, load
from cuelearn.io.tables.cells import text_series
from cuelearn.ndl.events.coded import Events, row_groups
from cuelearn.ndl.events.reading import EventSource, read_probes
from cuelearn.ndl.predictions.matching import Columns, CueSets, match_cues, members, unknown_labels
from cuelearn.ndl.predictions.summing import activate
from cuelearn.ndl.weights import check_weights, claim_pages

_CHUNKS_PER_TASK = 16


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Activations:
    """The activations of some events, and the labels that the weights did not know.

    `estimate_activations` returns it, and has an example.

    Attributes:
        activation_matrix: A DataArray with the dimensions `event` and `outcome`. An event's label
            is its position in the input, from 0. Those of a word list have a coordinate `word` too.
        new_cues: The cues that the weights lack, in order of first appearance. They add nothing
            to the activations.
        new_outcomes: The outcomes that the weights lack, in the same order. They have no column.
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
    **reading: Any,
) -> Activations:
    """Compute how strongly the cues of each event support every outcome.

    An outcome's activation is the sum of its weights from the event's cues. The cues are counted
    as they were for the weights, with the background cue if those have one. Events with the same
    cues get exactly the same row, in whatever order the cues are written.

    Args:
        events: The events, as a DataFrame, a path or anything else that `read_events` takes.
            Outcomes may be absent, and frequencies play no part.
        weights: The cue × outcome weights, as a DataArray, a DataFrame or the path of saved ones.
            A `.zarr` store is read a block at a time.
        unique: True keeps only the first of each group of identical rows.
        out: A `.zarr` store in which to write the activations, which may then be larger than
            memory. It cannot go with `unique`.
        executor: A Dask client or a `concurrent.futures` executor, whose workers read and write
            stores themselves. The default is the threads of this process.
        **reading: The options of `read_events`. With `words="Word"`, that column is coded as the
            weights were.

    References:
        Baayen, R. H., Milin, P., Filipović Đurđević, D., Hendrix, P., and Marelli, M. (2011). An
        amorphous model for morphological processing in visual comprehension based on naive
        discriminative learning. *Psychological Review*, 118, 438–482.

    Examples:
        >>> from cuelearn import ndl
        >>> weights = ndl.estimate_weights([("pot_red", "flowers"), ("pot", "bare")])
        >>> found = ndl.estimate_activations(["pot_red_large"], weights)
        >>> round(found.activation_matrix.sel(event=0, outcome="flowers").item(), 2)
        1.0
        >>> found.new_cues
        ['large']
    """
    check_option("unique", unique, (True, False))
    path = None if out is None else _check_store(out, unique)
    weights = check_weights(weights)
    events = read_probes(events, weights, **reading)
    if path is None:
        matrix = _in_memory(events, weights, unique, executor)
    else:
        save_activations(events, weights, path, "float64", executor)
        matrix = load(path)
    new_cues = unknown_labels(events.cue_side, weights.indexes["cue"])
    new_outcomes = unknown_labels(events.outcome_side, weights.indexes["outcome"])
    return Activations(matrix, new_cues, new_outcomes)


def _in_memory(events: Events, weights: xr.DataArray, unique: bool, executor: Any) -> xr.DataArray:
    sets, columns = match_cues(events.cue_side, weights), Columns(weights)
    kept = _firsts(sets.which) if unique else np.arange(len(events))
    check_memory(
        f"the activations of {len(kept):,} events for {columns.n_outcomes:,} outcomes",
        8.0 * len(kept) * columns.n_outcomes * (3 if unique else 1),
        "write them to a .zarr store, or use ndl.measures, which never holds them all",
    )
    values = _activations(columns, sets, sets.which[kept], executor)
    if unique:  # different cues can have the same sum
        distinct = _firsts(
            row_groups(np.arange(len(values) + 1) * values.shape[1], values.reshape(-1))
        )
        values, kept = values[distinct], kept[distinct]
    return _labelled(values, kept, events, weights)


def _labelled(values: Any, kept: Ints, events: Events, weights: xr.DataArray) -> xr.DataArray:
    coords: dict[str, Any] = {"event": kept, "outcome": weights.indexes["outcome"]}
    if events.table is not None and events.words is not None:
        coords["word"] = "event", text_series(events.table[events.words]).to_numpy(object)[kept]
    return xr.DataArray(values, coords, ("event", "outcome"), "activation")


def _check_store(out: str | os.PathLike[str], unique: bool) -> Path:
    if not is_store(out):
        raise InputError(f"out must end in .zarr, not {out}; for other formats, save the result")
    if unique:
        raise InputError("unique compares whole rows in memory, so it cannot go with out")
    return check_matrix_path(out)


def save_activations(
    events: Events, weights: xr.DataArray, path: Path, dtype: str, executor: Any = None
) -> None:
    """Write the activations to a `.nc` file or a store as they are computed, never holding all."""
    sets, columns = match_cues(events.cue_side, weights), Columns(weights)
    nothing = np.broadcast_to(np.zeros((), dtype), (len(events), columns.n_outcomes))
    like = _labelled(nothing, np.arange(len(events)), events, weights)
    width = max(1, min(columns.chunk, columns.n_outcomes, CHUNK_VALUES))
    height = CHUNK_VALUES // width
    parts = [
        (band, range(columns.n_outcomes)[span])
        for span in slices(columns.n_outcomes, width)
        for band in slices(len(like), height * _CHUNKS_PER_TASK)
    ]
    with contextlib.ExitStack() as stack:
        if is_store(path):
            from cuelearn.io.matrices.zarr_writing import Draft

            write: Any = stack.enter_context(Draft.writing(path, like, like.dtype, (height, width)))
            write = write.write
        else:
            from cuelearn.io.matrices.netcdf import writing_netcdf

            chunks = (min(len(like), height), width) if like.size else None
            write = stack.enter_context(writing_netcdf(like, path, like.dtype, chunks))
        map_tasks(_write, (columns, sets, write), parts, executor=executor, label="activations")


def _write(shared: tuple[Columns, CueSets, Any], part: tuple[slice, range]) -> None:
    (columns, sets, write), (events, span) = shared, part
    which, needed = pd.factorize(sets.which[events])
    sets = sets._replace(rows=sets.rows.take(needed), which=which)
    write(events.start, span.start, _span((columns, sets), span).pop())


def _activations(columns: Columns, sets: CueSets, index: Ints, executor: Any) -> Floats:
    """One row for each set in `index`."""
    out = np.empty((len(index), columns.n_outcomes))
    if not out.size:
        return out
    spans = columns.spans(16 * n_workers(executor))
    if executor is None:
        claim_pages(out)
        rows = members(index, sets.rows.n_rows)

        def fill(_: None, span: range) -> None:
            _fill(columns, sets, span, rows, out, 0)

        map_tasks(fill, None, spans, label="activations")
    else:

        def place(task: int, parcel: list[Floats]) -> None:
            out[:, spans[task].start : spans[task].stop] = parcel.pop()[index]

        shared = columns, sets._replace(which=np.arange(sets.rows.n_rows))
        map_tasks(_span, shared, spans, executor=executor, label="activations", on_result=place)
    return out


def _span(shared: tuple[Columns, CueSets], span: range) -> list[Floats]:
    """The events' activations, in a list that the caller empties to free them."""
    columns, sets = shared
    out = np.empty((len(sets.which), len(span)))
    _fill(columns, sets, span, members(sets.which, sets.rows.n_rows), out, span.start)
    return [out]


def _fill(
    columns: Columns, sets: CueSets, span: range, rows: Ragged, out: Floats, origin: int
) -> None:
    for place, tile in columns.tiles(span, sets.used):
        activate(np.empty(len(place)), tile, place.start - origin, sets.rows, rows, out)


def _firsts(groups: Ints) -> Ints:
    return np.flatnonzero(~pd.Index(groups).duplicated())
