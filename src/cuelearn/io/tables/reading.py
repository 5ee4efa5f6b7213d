"""The one way to read a table, whatever its format."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd
import pyarrow as pa

from cuelearn.core.errors import InputError
from cuelearn.io.streams import Lines, PathLike, check_input, open_bytes
from cuelearn.io.tables import grids
from cuelearn.io.tables.cells import text_series
from cuelearn.io.tables.headers import Wanted

Source: TypeAlias = PathLike | pd.DataFrame
Names = str | Iterable[str]

BLOCK_ROWS = 2**17
_FORMATS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".rda", ".rdata", ".rds"], "r"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}


def read_table(
    source: Source,
    *,
    columns: Names = (),
    optional: Names = (),
    text: Names | bool = (),
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    row_names: bool = False,
) -> pd.DataFrame:
    """Read a table from a text file, a workbook, Parquet or an R file.

    Args:
        source: A path, or a DataFrame, whose data is neither copied nor changed.
        columns: Columns that must be there. They match in any letter case, and are renamed to
            the spelling given here. Other columns are kept.
        optional: Columns that are matched and renamed in the same way, if they are there.
        text: Columns to keep as strings, exactly as typed, or True for all. The others become
            numbers or Booleans if all their cells are, and their empty and `NA` cells are missing.
        encoding: The encoding of a text file.
        sheet: The sheet of a workbook, by name or position from 0, or the object in an R file.
        row_names: Take the first column as the index (an R file has its own), exactly as
            typed, as for a matrix. Otherwise a first column with no name is the index if it holds
            text, and is dropped if it holds row numbers.

    Raises:
        InputError: If the file cannot be read, is ambiguous, or lacks a column.
    """
    wanted = _wanted(columns, optional, text, row_names)
    if isinstance(source, pd.DataFrame):
        return _conform(source, wanted, "the table")
    path, kind = identify(source, sheet)
    if kind in ("r", "parquet"):
        frame = _conform(_read_typed(path, kind, wanted, sheet), wanted, path)
        if row_names and kind == "parquet" and isinstance(frame.index, pd.RangeIndex):
            return frame.set_index(frame.columns[:1].tolist())
        return frame
    grid = grids.join(list(_read_grids(path, kind, wanted, encoding, sheet)))
    table, index = grids.to_table(grid, wanted)
    frame = _to_frame(table)
    if index is not None:
        frame = frame if len(frame.columns) else frame.reindex(range(len(index)))
        frame.index = index
    return frame


def read_blocks(
    source: Source,
    *,
    columns: Names = (),
    optional: Names = (),
    text: Names | bool = (),
    encoding: str = "utf-8",
    sheet: str | int | None = None,
) -> Iterator[pa.Table]:
    """Yield what `read_table` returns as PyArrow tables of bounded size, without the row names.

    There is at least one block, and a block may have no rows. Text columns have the type
    `string`. The others are typed block by block, so one may be integers here and floats there.
    Text and Parquet files are never held whole.
    """
    wanted = _wanted(columns, optional, text, False)
    if isinstance(source, pd.DataFrame):
        yield from _frame_blocks(source, wanted, "the table")
        return
    path, kind = identify(source, sheet)
    if kind == "r":
        yield from _frame_blocks(_read_typed(path, kind, wanted, sheet), wanted, path)
    elif kind == "parquet":
        from cuelearn.io.tables.parquet import read_batches

        for table in read_batches(path, BLOCK_ROWS):
            table = table.rename_columns(wanted.rename(table.column_names, path))
            yield _with_text(table, wanted)
    else:
        for grid in _read_grids(path, kind, wanted, encoding, sheet):
            yield grids.to_table(grid, wanted)[0]


def read_rows(path: PathLike, *, encoding: str = "utf-8") -> list[list[str]]:
    """Read a file with no header and rows of any length, such as an order file of XSLmodels.

    Cells are separated by tabs, or if the file has none, by semicolons, commas or spaces, in that
    order. Empty lines and empty cells are left out, and the others are kept as text.
    """
    from cuelearn.io.tables.dialects import Dialect

    path = check_input(path)
    with open_bytes(path) as stream:
        lines = Lines(stream, path, encoding)
        content = lines.decode(b"".join(iter(lambda: lines.read(2**20), b"")))
    unquoted = re.sub('"[^"\r\n]*"', "", content)
    delimiter = next((d for d in "\t;," if d in unquoted), " ")
    if re.fullmatch(r"[0-9\s]*", content):  # no number holds a space
        content, delimiter = content.replace("\t", " "), " "
    rows = Dialect(delimiter, quotes='"' not in unquoted, padded=True).reader(content)
    return [cells for row in rows if (cells := [c for cell in row if (c := cell.strip())])]


def _wanted(columns: Names, optional: Names, text: Names | bool, row_names: bool) -> Wanted:
    def names(given: Names) -> tuple[str, ...]:
        return (given,) if isinstance(given, str) else tuple(given)

    as_text: tuple[str, ...] | Literal[True] = True if text is True else names(text or ())
    return Wanted(names(columns), names(optional), as_text, row_names)


def identify(source: PathLike, sheet: str | int | None) -> tuple[Path, str]:
    """A file's path and its kind: text, workbook, r or parquet."""
    try:
        path = check_input(source)
    except TypeError:
        raise InputError(
            f"a table must be a DataFrame or a file's path, not {type(source).__name__}"
        ) from None
    kind = _FORMATS.get(path.suffix.lower(), "text")
    if sheet is not None and kind in ("text", "parquet"):
        raise InputError(f"sheet is for workbooks and R files, and {path} is neither")
    return path, kind


def _read_grids(
    path: Path, kind: str, wanted: Wanted, encoding: str, sheet: str | int | None
) -> Iterable[grids.Grid]:
    if kind == "workbook":
        from cuelearn.io.tables.workbooks import read_sheet

        return [read_sheet(path, wanted, sheet)]
    from cuelearn.io.tables.delimited import read_grids

    return read_grids(path, wanted, encoding)


def _read_typed(path: Path, kind: str, wanted: Wanted, sheet: str | int | None) -> pd.DataFrame:
    if kind == "r":
        from cuelearn.io.tables.r_tables import read_r_table

        return read_r_table(path, wanted, sheet)
    from cuelearn.io.tables.parquet import read_frame

    return read_frame(path)


def _conform(frame: pd.DataFrame, wanted: Wanted, where: object) -> pd.DataFrame:
    """A shallow copy, with the wanted names and text."""
    found = frame.columns.tolist()
    names = wanted.rename(found, where)
    frame = frame.copy(deep=False)
    if names != found:
        frame.columns = pd.Index(names)
    if wanted.text:
        for i, (name, dtype) in enumerate(zip(names, frame.dtypes.tolist(), strict=True)):
            if wanted.is_text(name) and not isinstance(dtype, pd.StringDtype):
                column = frame.iloc[:, i]
                if (converted := text_series(column)) is not column:
                    frame.isetitem(i, converted)
    return frame


def _to_frame(table: pa.Table) -> pd.DataFrame:
    names = table.column_names
    frame = table.rename_columns([str(i) for i in range(len(names))]).to_pandas(use_threads=False)
    for i, column in enumerate(table.columns):
        if column.null_count and column.type == pa.bool_():
            frame.isetitem(i, frame.iloc[:, i].astype("boolean"))
    frame.columns = pd.Index(names)  # which may hold a name twice
    return frame


def _frame_blocks(frame: pd.DataFrame, wanted: Wanted, where: object) -> Iterator[pa.Table]:
    from cuelearn.io.tables.writing import arrow_table

    frame = _conform(frame, wanted, where)
    for start in range(0, max(len(frame), 1), BLOCK_ROWS):
        block = frame if len(frame) <= BLOCK_ROWS else frame.iloc[start : start + BLOCK_ROWS]
        yield _with_text(arrow_table(block), wanted)


def _with_text(table: pa.Table, wanted: Wanted) -> pa.Table:
    for i, field in enumerate(table.schema):
        if wanted.is_text(field.name) and not pa.types.is_nested(field.type):
            table = table.set_column(i, field.name, table.column(i).cast(pa.string()))
    return table
