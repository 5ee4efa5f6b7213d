"""CSV and its relatives, in runs of lines.

PyArrow parses each long run that is regular. Python's `csv` takes the others (ragged rows, line
breaks in cells, stray quotes), since it is strict about quotes and knows which line it is on.
"""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks, n_threads, use_threads
from cuelearn.io.streams import Lines, count_lines, open_bytes
from cuelearn.io.tables import quotes
from cuelearn.io.tables.dialects import Layout, find_layout
from cuelearn.io.tables.grids import CLOSING_ROW, Grid, cells_of
from cuelearn.io.tables.headers import Wanted, listing, width

HEAD_BYTES = 2**16
SHORT_BYTES = 2**14  # `csv` parses so little before PyArrow has woken its thread
BLOCK_BYTES = 2**21
BYTES_PER_COLUMN = 2**13  # a block has a cost for each column, so wide tables get longer ones


def read_grids(path: Path, wanted: Wanted) -> Iterator[Grid]:
    """Yield the file's cells in blocks: at least one, which may have no rows."""
    with open_bytes(path) as stream:
        lines = Lines(stream, path, wanted.encoding)
        head = lines.read(HEAD_BYTES)
        while count_lines(head) < 12 and (more := lines.read(len(head))):  # very long rows
            head += more
        layout = find_layout(lines.decode(head), path, wanted)
        body = b"".join(head.splitlines(keepends=True)[layout.n_lines :])
        mark = "," if layout.dialect.delimiter == ";" else "."
        line, rest = layout.n_lines + 1, b""
        for run, cells in _runs(body, lines, layout):
            if cells is None or rest:
                cells, numbers, line, rest = _parse_irregular(rest + run, layout, lines, line)
            else:
                numbers, line = np.arange(line, line + len(cells)), line + len(cells)
            yield Grid(cells, numbers, f"{path}, line", mark)
        if rest:
            raise _open_quote(rest, f"{path}, line {line}")


def _runs(body: bytes, lines: Lines, layout: Layout) -> Iterator[tuple[bytes, pa.Table | None]]:
    """Yield each run, with its cells if it is regular. The next ones are unpacked meanwhile."""
    size = min(max(BLOCK_BYTES, len(layout.names) * BYTES_PER_COLUMN), 2**27)
    n_runs, unread = n_threads(), iter(lambda: lines.read(size), b"")

    def step(_: None, run: bytes | None) -> Any:
        return list(islice(unread, n_runs)) if run is None else _parse_regular(run, layout)

    runs = step(None, None) or [b""]
    runs[0] = body + runs[0]
    while runs:
        with use_threads(n_runs if len(runs[0]) >= size else 1):  # a short run is the last
            ahead, *parsed = map_tasks(step, None, [None, *runs])
        yield from zip(runs, parsed, strict=True)
        runs = ahead


def _parse_regular(data: bytes, layout: Layout) -> pa.Table | None:
    """One row for each line, or None if the lines are few or not that simple."""
    (delimiter, quoted, padded), names, _ = layout
    if len(data) < SHORT_BYTES or padded or delimiter == " ":
        return None
    if quoted and not quotes.are_regular(data, delimiter):
        return None
    quoted = quoted or quotes.are_doubled(data)
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(len(data) + 1, 2**31 - 1)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, quote_char=quoted and '"', ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def _parse_irregular(
    data: bytes, layout: Layout, lines: Lines, line: int
) -> tuple[pa.Table, Ints, int, bytes]:
    """Return the rows, the line of each, the next line, and a last row that is not yet whole."""
    dialect = layout.dialect._replace(quotes=layout.dialect.quotes or quotes.are_doubled(data))
    reader = dialect.reader(lines.decode(data, line), strict=True)
    n_columns, n_named = len(layout.names), width(layout.names)
    rows, numbers, start, rest = [], [], line, b""
    try:
        for row in reader:
            if len(row) != n_columns:
                n_filled = width(row) if row[:1] != [CLOSING_ROW] or width(row) > 1 else 0
                if n_filled > n_columns or (n_filled and len(row) < n_named):
                    raise _ragged(row, layout, f"{lines.path}, line {start}")
                row = (row + [""] * n_columns)[:n_columns]
            rows.append(row)
            numbers.append(start)
            start = line + reader.line_num
    except csv.Error as error:
        rest = b"".join(data.splitlines(keepends=True)[start - line :])
        if not (rows and "end of data" in str(error)):  # or the cell goes on in the next run
            raise _open_quote(rest, f"{lines.path}, line {start}") from None
    return cells_of(rows, layout.names), np.array(numbers, np.int64), start, rest


def _open_quote(rest: bytes, where: str) -> InputError:
    return InputError(
        f"{where}: a cell in {rest.splitlines()[0].decode()[:60]!r} opens with a quote and does "
        'not end with one; put the whole cell in quotes, and write each quote inside it as ""'
    )


def _ragged(row: list[str], layout: Layout, where: str) -> InputError:
    n_named = width(layout.names)
    fix = "add the missing cells, even if they are empty, or delete the line"
    if len(row) > n_named:
        fix = "name every column"
        if layout.dialect.quotes:
            fix += f", and put quotes around any cell that holds {layout.dialect.delimiter!r}"
    return InputError(
        f"{where}: expected {n_named} cells, as in the header, and found {len(row)} "
        f"({listing(row, 6)}); {fix}"
    )
