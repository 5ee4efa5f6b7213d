"""Writing a table of results, with its labels and numbers exact."""

import bz2
import functools
import gzip
import lzma
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks, n_threads
from cuelearn.io.atomic import check_file, replacing
from cuelearn.io.streams import PathLike

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
# Each format allows packed pieces to follow one another, so pieces are packed in parallel.
_PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": functools.partial(gzip.compress, compresslevel=3, mtime=0),
    ".bz2": bz2.compress,
    ".xz": functools.partial(lzma.compress, preset=1),
}
_TEXT = pa.string(), pa.large_string()
PIECE_CELLS = 2**18
WIDE = 256  # from so many columns on, it is quicker to treat numbers as a matrix


def check_table_path(path: PathLike | None) -> Path | None:
    """Refuse, before any work, a path that `write_table` could not write. None is always fine."""
    if path is None:
        return None
    path = check_file(path)
    if path.suffix.lower() not in (".parquet", ".xlsx") and _text_suffix(path) not in _DELIMITERS:
        raise InputError(
            f"cannot write {path}: a table's name must end in .csv, .tsv, .parquet or .xlsx "
            "(.csv and .tsv may be followed by .gz, .bz2 or .xz)"
        )
    return path


def write_table(frame: pd.DataFrame, path: PathLike | None = None) -> None:
    """Write a table as CSV, TSV, Parquet or Excel.

    Numbers keep every digit, and missing values are empty cells. An earlier file stays as it is
    until the new one is whole.

    Args:
        frame: The table. Its index is written as the first columns if it has a name or holds
            labels, and is left out if it only numbers the rows.
        path: The file to write, whose extension chooses the format: `.csv`, `.tsv`, `.parquet` or
            `.xlsx`. Add `.gz`, `.bz2` or `.xz` to compress text. For a spreadsheet, choose `.xlsx`,
            in which labels such as `007` and `=x` stay text. None prints the table as CSV.

    Raises:
        InputError: If the extension is unknown, the path cannot be written, or the table is too
            large for Excel.
        OSError: If the disk is full, or the finished file cannot replace the earlier one. The
            message then says under which name it was kept.

    Examples:
        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> table = pd.DataFrame({"word": ["hand", "hands"], "activation": [0.75, 0.5]})
        >>> cl.write_table(table, "results.xlsx")
        >>> cl.write_table(cl.read_table("results.xlsx"))
        word,activation
        hand,0.75
        hands,0.5
    """
    path = check_table_path(path)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame()
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"write_table takes a DataFrame, not {type(frame).__name__}; "
            "a labelled matrix becomes one with .to_pandas()"
        )
    if path is None:
        _print(frame)
        return
    suffix = path.suffix.lower()
    with replacing(path) as temporary:
        if suffix == ".parquet":
            _write_parquet(arrow_table(frame, index=True), temporary, path)
        elif suffix == ".xlsx":
            from cuelearn.io.tables.workbook_writing import write_workbook

            write_workbook(_flat(arrow_table(frame, index=True)), temporary, path)
        else:
            pieces = _text(frame, _DELIMITERS[_text_suffix(path)], _PACKERS.get(suffix, bytes))
            with temporary.open("wb") as file:
                file.writelines(pieces)


def arrow_table(frame: pd.DataFrame, index: bool = False) -> pa.Table:
    """A frame's columns, after its index if that is asked for and is more than row numbers."""
    named: list[tuple[Any, Any]] = list(frame.items())
    holds_labels = frame.index.dtype.kind not in "iu" and len(frame)
    if index and (any(frame.index.names) or holds_labels):
        levels = map(frame.index.get_level_values, range(frame.index.nlevels))
        named = [("" if level.name is None else level.name, level) for level in levels] + named
    return pa.table([_arrow_column(values) for _, values in named], [_name(n) for n, _ in named])


def _name(label: Any) -> str:
    return "_".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _arrow_column(values: pd.Series | pd.Index) -> pa.Array | pa.ChunkedArray:
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # labels of mixed types
        return pa.array(values.astype(object).map(str, na_action="ignore"), from_pandas=True)
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _text_suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _PACKERS else path).suffix.lower()


def _flat(table: pa.Table) -> pa.Table:
    """The table with cells that hold lists as text."""
    for i, field in enumerate(table.schema):
        if pa.types.is_nested(field.type):
            cells = [None if cell is None else str(cell) for cell in table.column(i).to_pylist()]
            table = table.set_column(i, field.name, pa.array(cells, pa.string()))
    return table


def _text(frame: pd.DataFrame, delimiter: str, pack: Callable[[bytes], bytes]) -> Iterator[bytes]:
    """The table in pieces. Either all text is quoted, the header too, or none is."""
    columns, matrix, first = frame, np.zeros(0), _start_of_matrix(frame)
    if first < frame.shape[1]:
        columns, matrix = frame.iloc[:, :first], frame.iloc[:, first:].to_numpy()
    table = _flat(arrow_table(columns, index=True))
    names = [*table.column_names, *map(_name, frame.columns.tolist()[first:])]
    special = '["\r\n\t,;|]|^ '  # any delimiter that a reader might try
    texts = [pa.array(names, pa.string()), *(c for c in table.columns if c.type in _TEXT)]
    quote = any(pc.any(pc.match_substring_regex(text, special)).as_py() for text in texts)
    header = ['"' + n.replace('"', '""') + '"' if quote else n for n in names]
    yield pack((delimiter.join(header) + "\n").encode())

    # Each of Arrow's columns costs a few microseconds in every piece, so they need some length.
    n_rows = max(PIECE_CELLS // max(len(names), 1), 64 if table.num_columns > WIDE else 1)
    options = pyarrow.csv.WriteOptions(
        include_header=False,
        delimiter=delimiter,
        quoting_style="needed" if quote else "none",
        batch_size=min(n_rows, 8192),
    )

    def piece(_: None, start: int) -> bytes:
        rows, sink = table.slice(start, n_rows), pa.BufferOutputStream()
        if matrix.size:
            return pack(_matrix_lines(rows, matrix[start : start + n_rows], delimiter, quote))
        pyarrow.csv.write_csv(rows, sink, options)
        return pack(sink.getvalue())

    starts = range(0, len(frame) if names else 0, n_rows)
    at_once = n_threads() * (4 if n_rows * len(names) <= PIECE_CELLS else 1)
    for i in range(0, len(starts), at_once):
        yield from map_tasks(piece, None, starts[i : i + at_once])


def _start_of_matrix(frame: pd.DataFrame) -> int:
    """The number of columns before a last, wide run of numbers of one type."""
    types = frame.dtypes.tolist()
    if not types or not isinstance(types[-1], np.dtype) or types[-1].kind not in "fiu":
        return len(types)
    first = max((i + 1 for i, kind in enumerate(types) if kind != types[-1]), default=0)
    return first if len(types) - first >= WIDE > first else len(types)


def _matrix_lines(labels: pa.Table, matrix: Any, delimiter: str, quote: bool) -> bytes:
    """What Arrow's writer makes of these columns, but with all the numbers spelt in one call."""
    fields = []
    for column in labels.columns:
        text = column.cast(pa.string())
        if quote and column.type in _TEXT:
            text = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        fields.append(text.fill_null(""))
    cells = pa.array(matrix.ravel(), from_pandas=True).cast(pa.string()).fill_null("")
    rows = pa.ListArray.from_arrays(np.arange(len(matrix) + 1) * matrix.shape[1], cells)
    lines = pc.binary_join_element_wise(*fields, pc.binary_join(rows, delimiter), delimiter)
    return b"\n".join([*lines.cast(pa.binary()).to_pylist(), b""])


def _print(frame: pd.DataFrame) -> None:
    sys.stdout.flush()
    for piece in _text(frame, ",", bytes):
        if hasattr(sys.stdout, "buffer"):  # UTF-8, whatever the terminal's encoding
            sys.stdout.buffer.write(piece)
        else:
            sys.stdout.write(piece.decode())
    sys.stdout.flush()


def _write_parquet(table: pa.Table, temporary: Path, path: Path) -> None:
    import pyarrow.parquet

    names = pd.Index(table.column_names)
    if names.has_duplicates:
        raise InputError(
            f"cannot write {path}: Parquet needs distinct column names, and "
            f"{names[names.duplicated()][0]!r} occurs twice; rename one, or write CSV"
        )
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    pyarrow.parquet.write_table(table, temporary, use_dictionary=repeating)
