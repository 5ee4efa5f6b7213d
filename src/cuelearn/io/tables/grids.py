"""From the cells of a text file or a worksheet to a table."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.io.tables.cells import Column, is_number, type_columns
from cuelearn.io.tables.headers import Wanted

CLOSING_ROW = "END OF FILE"
"""Gorilla ends its exports with a row that holds only this."""
_CLOSING = pa.scalar(CLOSING_ROW)


class Grid(NamedTuple):
    """The cells below a header, all as strings."""

    cells: pa.Table  # a column that has no name is named ""
    lines: Ints  # of each row, in the file
    where: str  # a message's words before a line number
    usual_mark: str | None  # see `type_columns`


def cells_of(rows: Sequence[Sequence[str]], names: list[str]) -> pa.Table:
    """Rows that have a cell for each name as a table."""
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pa.table([pa.array(column, pa.string()) for column in columns], names)


def to_frame(grids: Sequence[Grid], wanted: Wanted) -> pd.DataFrame:
    """The rows of all the grids as one typed table."""
    cells = pa.concat_tables([grid.cells for grid in grids])
    lines = np.concatenate([grid.lines for grid in grids])
    table, index = to_table(grids[0]._replace(cells=cells, lines=lines), wanted)
    numbers = [str(i) for i in range(table.num_columns)]  # since a name may occur twice
    frame = table.rename_columns(numbers).to_pandas(use_threads=False)
    for i, column in enumerate(table.columns):
        if column.null_count and column.type == pa.bool_():
            frame.isetitem(i, frame.iloc[:, i].astype("boolean"))
    frame.columns = pd.Index(table.column_names)
    if index is not None:
        return frame.reindex(range(len(index))).set_axis(index)  # there may be no columns
    return frame


def to_table(grid: Grid, wanted: Wanted) -> tuple[pa.Table, pd.Index | None]:
    """Return the typed table with no empty rows or unnamed empty columns, and its row names.

    Rows are picked before their cells are typed, so that the others have no say in the types.
    Those that have no names then keep their numbers.
    """
    cells, lines = grid.cells, grid.lines
    if len(empty := _empty_rows(cells)):
        cells, lines = cells.filter(~np.isin(lines, lines[empty])), np.delete(lines, empty)
    numbers = None
    if wanted.picker:
        kept = wanted.picker.keep(cells)
        cells, lines, numbers = cells.filter(kept), lines[kept], pd.Index(np.flatnonzero(kept))
    names: list[str] = []
    columns: list[Column] = []
    row_names, row_numbers = None, False
    for i, (name, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        if not name and (len(lines) or i) and _blank(column).all():
            continue
        if not names and row_names is None and (wanted.row_names or not name):
            row_names = pd.Index(column.to_pandas().array, name=name or None)
            row_numbers = pc.all(pc.ascii_is_decimal(column)).as_py() is not False
        else:
            names.append(name or f"V{i + 1}")
            columns.append(column)
    typed = [i for i, name in enumerate(names) if not wanted.is_text(name)]

    def place(column: int, row: int) -> str | None:
        name = names[typed[column]]
        return f"{grid.where} {lines[row]}, column {name!r}" if wanted.is_used(name) else None

    values = type_columns([columns[i] for i in typed], grid.usual_mark, place)
    for i, column in zip(typed, values, strict=True):
        columns[i] = column
    # Weights are often equal, so those of the cue "sum" may be the sum of the others by chance.
    if len(lines) > 2 and not (wanted.row_names and cells.column(0)[-1].as_py().islower()):
        _refuse_totals(cells, values, f"{grid.where} {lines[-1]}")
    unnamed = row_names is None or (row_numbers and not wanted.row_names)
    return pa.table(columns, names), numbers if unnamed else row_names


def _refuse_totals(cells: pa.Table, typed: Sequence[Column], where: str) -> None:
    """A last row whose only word is "Total", and which holds a column's sum, is not data."""
    label = cells.column(0)[-1].as_py()
    if label.strip(" :").lower() not in ("total", "totals", "sum", "grand total"):
        return
    others = [column[-1].as_py() for column in cells.columns[1:]]
    if all(is_number(cell) or not cell.strip() for cell in others):
        for column in typed:
            if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
                last = column[-1].as_py()
                if last and math.isclose(pc.sum(column).as_py(), 2 * last, rel_tol=1e-4):
                    raise InputError(f"{where}: {label!r} is a row of totals; delete it")


def _blank(column: Column) -> np.ndarray:
    return np.asarray(pc.or_(pc.equal(pc.binary_length(column), 0), pc.ascii_is_space(column)))


def _empty_rows(cells: pa.Table) -> Ints:
    """The rows that hold no data. Most are settled by their first cell."""
    if not cells.num_columns:
        return np.arange(0)
    first, *others = cells.columns
    closing = np.asarray(pc.equal(first, _CLOSING)) if others else False
    empty = np.flatnonzero(_blank(first) | closing)
    for column in others:
        if len(empty):
            empty = empty[_blank(column.take(empty))]
    return empty
