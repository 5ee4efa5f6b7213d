"""The one way to read a table, whatever its format."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from cuelearn.core.errors import InputError
from cuelearn.io.folders import is_several, source_name
from cuelearn.io.streams import PathLike
from cuelearn.io.tables.headers import MissingColumn, Wanted, listing
from cuelearn.io.tables.joining import FILE, renumbered
from cuelearn.io.tables.many import read_files, stream_files
from cuelearn.io.tables.picking import Picker, Rows
from cuelearn.io.tables.single import read_frame, stream_blocks

Source: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame
Names = str | Iterable[str]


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


def read_located(source: Source, **asked: Any) -> pd.DataFrame:
    """As `read_table`, with an index from which `describe_place` tells each row's file and row."""
    wanted = _wanted(**asked)
    if is_several(source):
        frame = read_files(source, wanted)
    else:
        try:
            frame = read_frame(source, wanted)
        except MissingColumn:
            if FILE not in wanted.columns or isinstance(source, pd.DataFrame):
                raise
            # A shell hands over a pattern that matches one file as that file's name.
            frame = read_files([source], wanted)
    if wanted.picker:
        wanted.picker.check(source_name(source))
    return frame


def read_blocks(source: Source, **asked: Any) -> Iterator[pa.Table]:
    """Yield what `read_table` returns as PyArrow tables of bounded size, without the row names.

    There is at least one block, and a block may have no rows. Text columns have the type
    `string`. The others are typed block by block, so one may be integers here and floats there.
    Text and Parquet files are never held whole. A block comes from one file, and has its columns.
    """
    wanted = _wanted(**asked)
    stream = stream_files if is_several(source) else stream_blocks
    yield from stream(source, wanted)
    if wanted.picker:
        wanted.picker.check(source_name(source))


def _wanted(
    columns: Names = (),
    optional: Names = (),
    text: Names | bool = (),
    rows: Rows = None,
    names: Names | None = None,
    learning: Sequence[str] = (),
    **others: Any,
) -> Wanted:
    header = _listed(() if names is None else names)
    if len(set(header)) < len(header) or not all(isinstance(n, str) and n for n in header):
        raise InputError(f"names must be a different name for each column, not {listing(header)}")
    as_text = text is True or _listed(text or ())
    wanted = Wanted(_listed(columns), _listed(optional), as_text, header, **others)
    picker = Picker(rows, wanted.asked, learning)
    if not picker.values:
        return wanted
    needed = dict.fromkeys([*wanted.columns, *picker.values])
    return wanted._replace(columns=tuple(needed), picker=picker)


def _listed(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
