"""Checks catlearn's padded matrix of trials, in which a slip shifts every column."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.jit import kernel
from cuelearn.core.tasks import map_tasks
from cuelearn.trials.plan import read_only

_ROWS = 8192  # converted and checked while they are in the processor's cache
_HINT = "check colskip (the number of columns before the stimulus), dims, and for a stray column"


class Source(NamedTuple):
    """The user's table, for messages."""

    name: str
    table: Any

    def cell(self, row: int, column: int) -> tuple[str, str]:
        """Where a cell is, and what it holds."""
        frame = pd.DataFrame(self.table)
        label = frame.columns[column] if isinstance(self.table, pd.DataFrame) else column + 1
        value = frame.iloc[[row], column].tolist()[0]
        found = "a missing value" if pd.isna(value) else repr(value)
        return f"{self.name}, row {row + 1}, column {label!r}", found


def check_table(
    cells: Any, source: Source, colskip: int, dims: list[int]
) -> tuple[Floats, Ints, Ints]:
    """Return the table as rows of floats, each trial's control code, and each code's count."""
    ready = cells.dtype == np.float64 and cells.flags.c_contiguous
    table, ctrl = cells if ready else np.empty(cells.shape), np.empty(len(cells), np.int8)
    first_label, width, name = colskip + sum(dims), table.shape[1], source.name
    if width < first_label and table.shape != (0, 0):
        raise InputError(f"{name} has {width} columns, and needs {first_label} or more; {_HINT}")

    def scan(_: None, first: int) -> tuple[int, int, Ints]:
        rows, counts = slice(first, first + _ROWS), np.zeros(6, np.int64)
        if not ready:
            table[rows] = cells[rows]
        row, column = _scan(read_only(table[rows], float), colskip, first_label, ctrl[rows], counts)
        return -1 if row < 0 else first + row, column, counts

    firsts = range(0, len(table), _ROWS)
    parts = map_tasks(scan, None, firsts) if len(firsts) > 1 else [scan(None, 0)]
    n_codes = sum((part[2] for part in parts[1:]), parts[0][2])
    row, column, _ = next((part for part in parts if part[0] >= 0), parts[0])
    if row < 0 and width == first_label + 1 and n_codes[:3].any():
        raise InputError(f"{name} has one column for the label, not one per category; {_HINT}")
    if row < 0:
        return table, ctrl, n_codes
    if column == width:
        label = table[row, first_label:].tolist()
        raise InputError(
            f"{name}, row {row + 1}: a supervised trial needs a label with one 1 among 0s, "
            f"not {label}; {_HINT}"
        )
    place, found = source.cell(row, column)
    if column == 0:
        raise InputError(f"{place}: the control code must be from 0 to 5, not {found}")
    raise InputError(f"{place}: a unit must lie from 0 to 1, not {found}; {_HINT}")


@kernel(allocates=False)
def _scan(table: Floats, colskip: int, first_label: int, ctrl: Ints, n_codes: Ints) -> Any:
    """The row and column of the first fault, or -1. A bad label is the column past the last."""
    width = table.shape[1]
    for t in range(len(table)):
        code = table[t, 0]
        if not (0 <= code <= 5 and code == int(code)):
            return t, 0
        ctrl[t] = code
        n_codes[ctrl[t]] += 1
        for c in range(colskip, width):
            if not 0 <= table[t, c] <= 1:
                return t, c
        ones = zeros = 0
        for c in range(first_label, width):
            ones += table[t, c] == 1
            zeros += table[t, c] == 0
        if (code <= 1 and (ones != 1 or ones + zeros != width - first_label)) or (
            code == 2 and width == first_label
        ):
            return t, width
    return -1, -1
