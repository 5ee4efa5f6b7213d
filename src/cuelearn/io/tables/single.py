"""Reading one file, or a DataFrame, by its format."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from cuelearn.core.errors import InputError
from cuelearn.io.folders import FORMATS
from cuelearn.io.streams import PathLike, check_input
from cuelearn.io.tables import delimited, grids, parquet, r_tables, workbooks
from cuelearn.io.tables.cells import text_series
from cuelearn.io.tables.headers import Wanted, listing
from cuelearn.io.tables.writing import arrow_table

BLOCK_ROWS = 2**17


def identify(source: PathLike, sheet: str | int | None) -> tuple[Path, str]:
    """A file's path and its kind: text, workbook, r or parquet."""
    if not isinstance(source, str | os.PathLike):
        given = type(source).__name__
        raise InputError(f"a table must be a DataFrame, a path or a list of paths, not {given}")
    path = check_input(source)
    kind = FORMATS.get(path.suffix.lower(), "text")
    if sheet is not None and kind in ("text", "parquet"):
        raise InputError(f"sheet is for workbooks and R files, and {path} is neither")
    return path, kind


def read_frame(source: Any, wanted: Wanted) -> pd.DataFrame:
    """The whole table."""
    if isinstance(source, pd.DataFrame):
        return _conform(source, wanted, "the table")
    path, kind = identify(source, wanted.sheet)
    if kind == "r":
        return _conform(r_tables.read_r_table(path, wanted), wanted, path)
    if kind == "parquet":
        frame = _conform(parquet.read_frame(path), wanted, path)
        lacks_index = wanted.row_names and frame.index.dtype.kind == "i"
        return frame.set_index(frame.columns[:1].tolist()) if lacks_index else frame
    return grids.to_frame(list(_read_grids(path, kind, wanted)), wanted)


def stream_blocks(source: Any, wanted: Wanted) -> Iterator[pa.Table]:
    """The table in at least one block."""
    if isinstance(source, pd.DataFrame) or identify(source, wanted.sheet)[1] == "r":
        frame = read_frame(source, wanted)
        for start in range(0, max(len(frame), 1), BLOCK_ROWS):
            block = frame if len(frame) <= BLOCK_ROWS else frame.iloc[start : start + BLOCK_ROWS]
            yield _with_text(arrow_table(block), wanted)
        return
    path, kind = identify(source, wanted.sheet)
    if kind == "parquet":
        for table in parquet.read_batches(path, BLOCK_ROWS):
            table = table.rename_columns(_named(table.column_names, wanted, path))
            if wanted.picker:
                table = table.filter(wanted.picker.keep(table))
            yield _with_text(table, wanted)
    else:
        for grid in _read_grids(path, kind, wanted):
            yield grids.to_table(grid, wanted)[0]


def _read_grids(path: Path, kind: str, wanted: Wanted) -> Iterable[grids.Grid]:
    if kind == "workbook":
        return [workbooks.read_sheet(path, wanted)]
    return delimited.read_grids(path, wanted)


def _named(found: list[Any], wanted: Wanted, where: object) -> list[Any]:
    """The names of a table that is not text, where given ones replace only 0, 1 or R's V1, V2."""
    if wanted.header:
        n = len(wanted.header)
        if list(map(str, found)) not in ([*map(str, range(n))], [f"V{i + 1}" for i in range(n)]):
            raise InputError(
                f"{n} names were given, and {where} has the columns {listing(found)}; "
                "give one for each column, and only if they have none"
            )
    return wanted.rename(list(wanted.header) or found, where)


def _conform(frame: pd.DataFrame, wanted: Wanted, where: object) -> pd.DataFrame:
    """A shallow copy, with the wanted names, rows and text."""
    found = frame.columns.tolist()
    names = _named(found, wanted, where)
    frame = frame.copy(deep=False)
    if names != found:
        frame.columns = pd.Index(names)
    if wanted.picker:
        frame = frame[wanted.picker.keep(frame)].copy(deep=False)
    if wanted.text:
        for i, (name, dtype) in enumerate(zip(names, frame.dtypes.tolist(), strict=True)):
            if wanted.is_text(name) and not isinstance(dtype, pd.StringDtype):
                column = frame.iloc[:, i]
                if (converted := text_series(column)) is not column:
                    frame.isetitem(i, converted)
    return frame


def _with_text(table: pa.Table, wanted: Wanted) -> pa.Table:
    for i, field in enumerate(table.schema):
        if wanted.is_text(field.name) and not pa.types.is_nested(field.type):
            table = table.set_column(i, field.name, table.column(i).cast(pa.string()))
    return table
