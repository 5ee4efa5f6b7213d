"""CSV and its relatives, in runs of lines.

PyArrow parses each run that is regular. Python's `csv` takes the others (ragged rows, line breaks
in cells, stray quotes), since it is strict about quotes and knows which line it is on.
"""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks, n_threads
from cuelearn.io.streams import Lines, count_lines, open_bytes
from cuelearn.io.tables import quotes
from cuelearn.io.tables.dialects import Layout, find_layout
from cuelearn.io.tables.grids import Grid, cells_of
from cuelearn.io.tables.headers import Wanted, listing, width

HEAD_BYTES = 2**16
BLOCK_BYTES = 2**21
BYTES_PER_COLUMN = 2**13  # a block has a cost for each column, so wide tables get longer ones


def read_grids(path: Path, wanted: Wanted, encoding: str) -> Iterator[Grid]:
    """Yield the file's cells in blocks: at least one, which may have no rows."""
    with open_bytes(path) as stream:
        lines = Lines(stream, path, encoding)
        layout = _read_header(lines, wanted)
        n_columns = len(layout.names)
        mark = "," if layout.dialect.delimiter == ";" else "."
        grid = Grid(layout.names, cells_of([], n_columns), np.arange(0), f"{path}, line", mark)
        size = min(max(BLOCK_BYTES, n_columns * BYTES_PER_COLUMN), 2**27)
        is_empty = True
        for cells, numbers in _blocks(lines, layout, size):
            yield grid._replace(cells=cells, lines=numbers)
            is_empty = False
        if is_empty:
            yield grid


def _blocks(lines: Lines, layout: Layout, size: int) -> Iterator[tuple[pa.Table, Ints]]:
    """Yield rows and their line numbers. Runs are parsed while the next ones are unpacked."""
    n_runs, line = n_threads(), layout.n_lines + 1

    def next_runs() -> list[bytes]:
        return [run for _ in range(n_runs) if (run := lines.read(size))]

    def step(_: None, run: bytes | None) -> Any:
        return next_runs() if run is None else _parse_regular(run, layout)

    runs = next_runs()
    while runs:
        if len(runs) == 1 and len(runs[0]) < HEAD_BYTES:  # not worth waking a thread
            ahead, parsed = next_runs(), [step(None, runs[0])]
        else:
            ahead, *parsed = map_tasks(step, None, [None, *runs])
        for i, cells in enumerate(parsed):
            if cells is None:
                lines.put_back(b"".join(runs[i + 1 :] + ahead))  # this run may end inside a cell
                cells, numbers, line = _parse_irregular(runs[i], layout, lines, line)
                yield cells, numbers
                ahead = next_runs()
                break
            yield cells, np.arange(line, line + len(cells))
            line += len(cells)
        runs = ahead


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


def _parse_regular(data: bytes, layout: Layout) -> pa.Table | None:
    """One row for each line, or None if the lines are not that simple."""
    delimiter, quoted, padded = layout.dialect
    if padded or delimiter == " " or (quoted and not quotes.are_regular(data, delimiter)):
        return None
    quoted = quoted or quotes.are_doubled(data)
    names = [str(i) for i in range(len(layout.names))]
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
) -> tuple[pa.Table, Ints, int]:
    """Return the rows, the line of each, and the line that comes next."""
    dialect = layout.dialect._replace(quotes=layout.dialect.quotes or quotes.are_doubled(data))
    reader = dialect.reader(lines.decode(data, line), strict=True)
    n_columns, n_named = len(layout.names), width(layout.names)
    rows, numbers, start = [], [], line
    try:
        for row in reader:
            if len(row) != n_columns:
                n_filled = width(row)
                if n_filled > n_columns or (n_filled and len(row) < n_named):
                    raise _ragged(row, layout, f"{lines.path}, line {start}")
                row = (row + [""] * n_columns)[:n_columns]
            rows.append(row)
            numbers.append(start)
            start = line + reader.line_num
    except csv.Error as error:
        rest = data.splitlines(keepends=True)[start - line :]
        if rows and "end of data" in str(error):  # a cell with a line break goes on in the next run
            lines.put_back(b"".join(rest))
            return cells_of(rows, n_columns), np.array(numbers, np.int64), start
        shown = rest[0].decode().rstrip()[:60]
        raise InputError(
            f"{lines.path}, line {start}: a cell in {shown!r} opens with a quote and does not "
            'end with one; put the whole cell in quotes, and write each quote inside it as ""'
        ) from None
    return cells_of(rows, n_columns), np.array(numbers, np.int64), start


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
