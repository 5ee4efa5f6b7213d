"""The one way to read a table, whatever its format."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from cuelearn.core.errors import InputError
from cuelearn.io.folders import FORMATS, is_several, source_name
from cuelearn.io.streams import PathLike, check_input
from cuelearn.io.tables import delimited, grids, parquet, r_tables, workbooks
from cuelearn.io.tables.cells import text_series
from cuelearn.io.tables.headers import MissingColumn, Wanted, listing
from cuelearn.io.tables.joining import FILE, renumbered
from cuelearn.io.tables.many import read_files, stream_files
from cuelearn.io.tables.picking import Picker, Rows
from cuelearn.io.tables.writing import arrow_table

Source: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame
Names = str | Iterable[str]
Sheet = str | int | None

BLOCK_ROWS = 2**17


def read_table(
    source: Source,
    *,
    columns: Names = (),
    optional: Names = (),
    text: Names | bool = (),
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    row_names: bool = False,
    rows: Rows = None,
    names: Names | None = None,
) -> pd.DataFrame:
    r"""Read a table from a text file, a workbook, Parquet or an R file, or from many such files.

    Every function that takes a table reads it in this way. The delimiter, decimal commas, a title
    above the header and empty rows need no options. A file that could be read in two ways is
    refused, with the line and the fix.

    Args:
        source: The file's path, or a DataFrame, whose data is neither copied nor changed. The
            extensions `.xlsx`, `.xlsm`, `.xlsb`, `.xls`, `.ods`, `.parquet`, `.rds`, `.rda` and
            `.RData` choose their formats. Any other file is text, which may be compressed.
            A folder, a pattern such as `"raw/*.csv"` or a list of paths is one table, whose
            first column, `file`, names each row's file. The files' columns may come in any order,
            and one that a file lacks is missing in its rows.
        columns: The names of columns that every file must have. They match in any letter case,
            and are renamed to the spelling given here. They also tell which row is the header, and
            which sheet holds the data. Other columns are kept.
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
        rows: Keeps only the rows in which each of these columns has its value, or one of a list
            or a `range` of values, as in `{"phase": "test", "block": [1, 2]}`. None stands for an
            empty cell. A value that no row has is refused, since it is most likely misspelt.
        names: The names of all the columns, in order, for files that have no header.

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

        A folder with a file for each person:

        >>> Path("raw").mkdir()
        >>> _ = Path("raw/ann.csv").write_text("phase,rt\nstudy,900\ntest,610\n")
        >>> _ = Path("raw/bob.csv").write_text("rt,phase\n850,study\n580,test\n")
        >>> cl.read_table("raw", rows={"phase": "test"})
              file phase   rt
        0  ann.csv  test  610
        1  bob.csv  test  580
    """
    how: Any = {"encoding": encoding, "sheet": sheet, "rows": rows, "names": names}
    frame = read_located(
        source, columns=columns, optional=optional, text=text, row_names=row_names, **how
    )
    picked = rows and not isinstance(source, pd.DataFrame) and frame.index.dtype.kind == "i"
    return frame.reset_index(drop=True) if picked else renumbered(frame)


def read_located(
    source: Source, *, encoding: str = "utf-8", sheet: Any = None, **asked: Any
) -> pd.DataFrame:
    """As `read_table`, with an index from which `describe_place` tells each row's file and row."""
    wanted = _wanted(**asked)
    if is_several(source):
        frame = read_files(source, wanted, lambda path, w: _read_frame(path, w, encoding, sheet))
    else:
        try:
            frame = _read_frame(source, wanted, encoding, sheet)
        except MissingColumn:
            if FILE not in wanted.columns or isinstance(source, pd.DataFrame):
                raise
            # A shell hands over a pattern that matches one file as that file's name.
            return read_located([source], encoding=encoding, sheet=sheet, **asked)  # type: ignore[list-item]
    if wanted.picker:
        wanted.picker.check(source_name(source))
    return frame


def _read_frame(source: Any, wanted: Wanted, encoding: str, sheet: Sheet) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return _conform(source, wanted, "the table")
    path, kind = identify(source, sheet)
    if kind == "r":
        return _conform(r_tables.read_r_table(path, wanted, sheet), wanted, path)
    if kind == "parquet":
        frame = _conform(parquet.read_frame(path), wanted, path)
        lacks_index = wanted.row_names and frame.index.dtype.kind == "i"
        return frame.set_index(frame.columns[:1].tolist()) if lacks_index else frame
    return grids.to_frame(list(_read_grids(path, kind, wanted, encoding, sheet)), wanted)


def read_blocks(
    source: Source, *, encoding: str = "utf-8", sheet: Sheet = None, **asked: Any
) -> Iterator[pa.Table]:
    """Yield what `read_table` returns as PyArrow tables of bounded size, without the row names.

    There is at least one block, and a block may have no rows. Text columns have the type
    `string`. The others are typed block by block, so one may be integers here and floats there.
    Text and Parquet files are never held whole. A block comes from one file, and has its columns.
    """
    wanted = _wanted(**asked)
    if is_several(source):
        yield from stream_files(source, wanted, lambda path, w: _blocks(path, w, encoding, sheet))
    else:
        yield from _blocks(source, wanted, encoding, sheet)
    if wanted.picker:
        wanted.picker.check(source_name(source))


def _blocks(source: Any, wanted: Wanted, encoding: str, sheet: Sheet) -> Iterator[pa.Table]:
    if isinstance(source, pd.DataFrame) or identify(source, sheet)[1] == "r":
        frame = _read_frame(source, wanted, encoding, sheet)
        for start in range(0, max(len(frame), 1), BLOCK_ROWS):
            block = frame if len(frame) <= BLOCK_ROWS else frame.iloc[start : start + BLOCK_ROWS]
            yield _with_text(arrow_table(block), wanted)
        return
    path, kind = identify(source, sheet)
    if kind == "parquet":
        for table in parquet.read_batches(path, BLOCK_ROWS):
            table = table.rename_columns(_named(table.column_names, wanted, path))
            if wanted.picker:
                asked = set(wanted.picker.values) & set(table.column_names)
                keys = {name: table[name].to_pandas() for name in asked}
                table = table.filter(wanted.picker.keep(keys, len(table)))
            yield _with_text(table, wanted)
    else:
        for grid in _read_grids(path, kind, wanted, encoding, sheet):
            yield grids.to_table(grid, wanted)[0]


def _wanted(
    columns: Names = (),
    optional: Names = (),
    text: Names | bool = (),
    row_names: bool = False,
    rows: Rows = None,
    names: Names | None = None,
    learning: Sequence[str] = (),
) -> Wanted:
    def listed(given: Names) -> tuple[str, ...]:
        return (given,) if isinstance(given, str) else tuple(given)

    header = () if names is None else listed(names)
    if len(set(header)) < len(header) or not all(isinstance(n, str) and n for n in header):
        raise InputError(f"names must be a different name for each column, not {listing(header)}")
    needed, others = listed(columns), listed(optional)
    as_text = text is True or listed(text or ())
    asked = (*needed, *others, *listed(() if text is True else text or ()))
    picker = None if rows is None else Picker(rows, asked, learning)
    if picker and picker.values:
        needed = tuple(dict.fromkeys([*needed, *picker.values]))
    return Wanted(needed, others, as_text, row_names, header, picker if rows else None)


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


def _read_grids(
    path: Path, kind: str, wanted: Wanted, encoding: str, sheet: Sheet
) -> Iterable[grids.Grid]:
    if kind == "workbook":
        return [workbooks.read_sheet(path, wanted, sheet)]
    return delimited.read_grids(path, wanted, encoding)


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
        frame = frame[wanted.picker.keep(frame, len(frame))].copy(deep=False)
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
