"""The one way to read a table, whatever its format."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from cuelearn.core.errors import InputError
from cuelearn.io.streams import PathLike, check_input
from cuelearn.io.tables import delimited, grids, parquet, r_tables, workbooks
from cuelearn.io.tables.cells import text_series
from cuelearn.io.tables.headers import Wanted
from cuelearn.io.tables.writing import arrow_table

Source: TypeAlias = PathLike | pd.DataFrame
Names = str | Iterable[str]
Sheet = str | int | None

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
    r"""Read a table from a text file, a workbook, Parquet or an R file.

    Every function that takes a table reads it in this way. The delimiter, decimal commas, a title
    above the header and empty rows need no options. A file that could be read in two ways is
    refused, with the line and the fix.

    Args:
        source: The file's path, or a DataFrame, whose data is neither copied nor changed. The
            extensions `.xlsx`, `.xlsm`, `.xlsb`, `.xls`, `.ods`, `.parquet`, `.rds`, `.rda` and
            `.RData` choose their formats. Any other file is text, which may be compressed.
        columns: The names of columns that must be there. They match in any letter case, and are
            renamed to the spelling given here. They also tell which row is the header, and which
            sheet holds the data. Other columns are kept.
        optional: The names of columns that are matched and renamed in the same way if they are
            there, and may be absent.
        text: The names of columns to keep as strings, exactly as typed, or True for all. Name
            labels here, so that the word `NA` or the code `1e3` stays what it is. The other
            columns become numbers or Booleans if all their cells are, and their empty and `NA`
            cells are missing.
        encoding: The encoding of a text file, such as `"cp1252"` for an older Windows export. It
            is never guessed.
        sheet: The sheet of a workbook, by name or by position from 0, or the name of an object
            in an R file. The default is the one that has the `columns`.
        row_names: If true, the first column is the index, exactly as typed, as for a matrix. (An
            R file has row names of its own.) Otherwise a first column with no name is the index
            if it holds text, and is dropped if it holds row numbers.

    Returns:
        The table, with its columns in the file's order.

    Raises:
        InputError: If the file cannot be read, is ambiguous, or lacks one of the `columns`.

    Examples:
        >>> from pathlib import Path
        >>> import cuelearn as cl
        >>> _ = Path("study.csv").write_text("Pilot study\n\nWORD;RT\nNA;0,5\n007;0,75\n")
        >>> cl.read_table("study.csv", columns=["word", "rt"], text="word")
          word    rt
        0   NA  0.50
        1  007  0.75
    """
    wanted = _wanted(columns, optional, text, row_names)
    return _read_frame(source, wanted, encoding, sheet)


def _read_frame(source: Source, wanted: Wanted, encoding: str, sheet: Sheet) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return _conform(source, wanted, "the table")
    path, kind = identify(source, sheet)
    if kind == "r":
        return _conform(r_tables.read_r_table(path, wanted, sheet), wanted, path)
    if kind == "parquet":
        frame = _conform(parquet.read_frame(path), wanted, path)
        lacks_index = wanted.row_names and isinstance(frame.index, pd.RangeIndex)
        return frame.set_index(frame.columns[:1].tolist()) if lacks_index else frame
    return grids.to_frame(list(_read_grids(path, kind, wanted, encoding, sheet)), wanted)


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
    wanted = _wanted(columns, optional, text)
    if isinstance(source, pd.DataFrame) or identify(source, sheet)[1] == "r":
        frame = _read_frame(source, wanted, encoding, sheet)
        for start in range(0, max(len(frame), 1), BLOCK_ROWS):
            block = frame if len(frame) <= BLOCK_ROWS else frame.iloc[start : start + BLOCK_ROWS]
            yield _with_text(arrow_table(block), wanted)
        return
    path, kind = identify(source, sheet)
    if kind == "parquet":
        for table in parquet.read_batches(path, BLOCK_ROWS):
            yield _with_text(table.rename_columns(wanted.rename(table.column_names, path)), wanted)
    else:
        for grid in _read_grids(path, kind, wanted, encoding, sheet):
            yield grids.to_table(grid, wanted)[0]


def _wanted(columns: Names, optional: Names, text: Names | bool, row_names: bool = False) -> Wanted:
    def names(given: Names) -> tuple[str, ...]:
        return (given,) if isinstance(given, str) else tuple(given)

    return Wanted(names(columns), names(optional), text is True or names(text or ()), row_names)


def identify(source: PathLike, sheet: str | int | None) -> tuple[Path, str]:
    """A file's path and its kind: text, workbook, r or parquet."""
    if not isinstance(source, str | os.PathLike):
        given = type(source).__name__
        raise InputError(f"a table must be a DataFrame or a file's path, not {given}")
    path = check_input(source)
    kind = _FORMATS.get(path.suffix.lower(), "text")
    if sheet is not None and kind in ("text", "parquet"):
        raise InputError(f"sheet is for workbooks and R files, and {path} is neither")
    return path, kind


def _read_grids(
    path: Path, kind: str, wanted: Wanted, encoding: str, sheet: Sheet
) -> Iterable[grids.Grid]:
    if kind == "workbook":
        return [workbooks.read_sheet(path, wanted, sheet)]
    return delimited.read_grids(path, wanted, encoding)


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


def _with_text(table: pa.Table, wanted: Wanted) -> pa.Table:
    for i, field in enumerate(table.schema):
        if wanted.is_text(field.name) and not pa.types.is_nested(field.type):
            table = table.set_column(i, field.name, table.column(i).cast(pa.string()))
    return table
