"""CSV and its relatives, in runs of lines.

PyArrow parses each run that is regular. Python's `csv` takes the others (ragged rows, line breaks
in cells, stray quotes), since it is strict about quotes and knows which line it is on.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import check_stop
from cuelearn.io.dialects import Layout, find_layout
from cuelearn.io.grids import Grid, cells_of
from cuelearn.io.headers import Wanted, listing, width
from cuelearn.io.streams import Lines, count_lines, open_bytes

HEAD_BYTES = 2**16
BLOCK_BYTES = 2**22


def read_grids(path: Path, wanted: Wanted, encoding: str) -> Iterator[Grid]:
    """Yield the file's cells in blocks: at least one, which may have no rows."""
    with open_bytes(path) as stream:
        lines = Lines(stream, path, encoding)
        layout = _read_header(lines, wanted)
        n_columns = len(layout.names)
        mark = "," if layout.dialect.delimiter == ";" else "."
        grid = Grid(layout.names, cells_of([], n_columns), np.arange(0), f"{path}, line", mark)
        size = min(max(BLOCK_BYTES, n_columns * 2**13), 2**27)  # a block has a cost per column
        line, is_empty = layout.n_lines + 1, True
        while data := lines.read(size):
            check_stop()
            data = _unescaped(data, layout)
            if (cells := _parse_regular(data, layout)) is not None:
                numbers, n_lines = np.arange(line, line + len(cells)), len(cells)
            else:
                cells, numbers, n_lines = _parse_irregular(data, layout, lines, line)
            yield grid._replace(cells=cells, lines=numbers)
            line, is_empty = line + n_lines, False
        if is_empty:
            yield grid


def _read_header(lines: Lines, wanted: Wanted) -> Layout:
    head = lines.read(HEAD_BYTES)
    while len(head) >= HEAD_BYTES // 2 and count_lines(head) < 12:  # very long rows
        if not (more := lines.read(len(head))):
            break
        head += more
    text = lines.decode(head)
    layout = find_layout(text, lines.path, wanted)
    top = "".join(itertools.islice(io.StringIO(text, newline=""), layout.n_lines))
    lines.put_back(head[len(top.encode()) :])
    return layout


def _quotes_are_regular(data: bytes, layout: Layout) -> bool:
    """Whether each cell that opens with a quote ends with one, on the same line."""
    if not layout.dialect.quotes or b'"' not in data:
        return True
    ends = layout.dialect.delimiter + r"\r\n"
    cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"{ends}][^{ends}]*|)'
    whole = pa.array([data], pa.large_binary())
    return pc.match_substring_regex(whole, rf"\A{cell}(?:[{ends}]{cell})*\z")[0].as_py()


def _unescaped(data: bytes, layout: Layout) -> bytes:
    r"""R's write.table writes a quote as \" and leaves other backslashes alone."""
    if b"\\" in data and b'\\"' in data and not _quotes_are_regular(data, layout):
        inside_a_cell = rf'\\"(?![{layout.dialect.delimiter}\r\n])'.encode()
        for escape in (rb'\\"', inside_a_cell):
            if _quotes_are_regular(doubled := re.sub(escape, b'""', data), layout):
                return doubled
    return data


def _parse_regular(data: bytes, layout: Layout) -> pa.Table | None:
    """One row for each line, or None if the lines are not that simple."""
    delimiter, quotes, padded = layout.dialect
    if padded or delimiter == " " or not _quotes_are_regular(data, layout):
        return None
    names = [str(i) for i in range(len(layout.names))]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(len(data) + 1, 2**31 - 1)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, quote_char=quotes and '"', ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def _parse_irregular(
    data: bytes, layout: Layout, lines: Lines, line: int
) -> tuple[pa.Table, Ints, int]:
    """Return the rows, the line of each, and the number of lines that were used."""
    reader = layout.dialect.reader(lines.decode(data, line), strict=True)
    n_columns, n_named = len(layout.names), width(layout.names)
    rows, numbers, start = [], [], line
    try:
        for row in reader:
            if len(row) != n_columns:
                n_filled = width(row)
                if n_filled > n_columns or (n_filled and len(row) < n_named):
                    raise InputError(
                        f"{lines.path}, line {start}: expected {n_named} cells, as in the header, "
                        f"and found {len(row)} ({listing(row, 6)}); add or remove cells, or put "
                        f"quotes around any that holds {layout.dialect.delimiter!r}"
                    )
                row = (row + [""] * n_columns)[:n_columns]
            rows.append(row)
            numbers.append(start)
            start = line + reader.line_num
    except csv.Error as error:
        # The run may end inside a cell that holds a line break.
        cut_short = "end of data" in str(error) and len(data) < 4 * BLOCK_BYTES
        if cut_short and (more := lines.read(HEAD_BYTES)):
            return _parse_irregular(data + more + lines.read(len(data)), layout, lines, line)
        shown = data.splitlines()[start - line].decode()[:60]
        raise InputError(
            f"{lines.path}, line {start}: a cell in {shown!r} opens with a quote and does not "
            'end with one; put the whole cell in quotes, and write each quote inside it as ""'
        ) from None
    return cells_of(rows, n_columns), np.array(numbers, np.int64), reader.line_num
