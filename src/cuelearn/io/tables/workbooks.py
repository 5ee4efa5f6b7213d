"""Reading Excel and OpenDocument workbooks."""

import itertools
import logging
from pathlib import Path
from typing import Any

import numpy as np
import python_calamine

from cuelearn.core.errors import InputError
from cuelearn.io.tables.cells import as_text
from cuelearn.io.tables.formulas import uncomputed_cells
from cuelearn.io.tables.grids import Grid, cells_of
from cuelearn.io.tables.headers import (
    SAMPLE_ROWS,
    Row,
    Wanted,
    column_names,
    find_header,
    given_names,
    listing,
    n_filled,
)

_log = logging.getLogger("cuelearn")


class _Uncomputed(InputError):
    """The sheet is a table, with a formula that has no value."""


def read_sheet(path: Path, wanted: Wanted) -> Grid:
    """The given sheet, or else the first visible one that has the wanted columns."""
    try:
        with path.open("rb") as file:
            book = python_calamine.CalamineWorkbook.from_filelike(file)
        grids: dict[str, Grid] = {}
        failures: dict[int, InputError] = {}
        merges = path.suffix.lower() != ".ods"  # calamine cannot find them there
        names = _sheets_to_try(book, path, wanted.sheet)
        for name in names:
            rows = _rows(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
            uncomputed = list(uncomputed_cells(path, name))
            try:
                grid = grids[name] = _grid(rows, uncomputed, wanted, f"{path}, sheet {name!r}")
            except InputError as error:
                if isinstance(error, _Uncomputed):  # another sheet must not stand in for it
                    raise
                failures.setdefault(max(map(wanted.count_in, rows[:SAMPLE_ROWS]), default=0), error)
                continue
            if wanted.columns or (grid.cells.num_columns > 1 and len(grid.cells)):  # not just notes
                break
    except (python_calamine.CalamineError, OSError, KeyError) as error:
        raise InputError(f"cannot read {path} as a workbook: {error}") from None
    if not grids or (failures and not any(grid.cells.num_columns for grid in grids.values())):
        raise failures[max(failures)]  # that of the sheet that comes nearest
    name = max(grids, key=lambda name: (grids[name].cells.num_columns > 1, len(grids[name].lines)))
    if len(names) > 1:
        _log.info("%s has %d sheets; reading %r", path, len(names), name)
    return grids[name]


def _sheets_to_try(book: Any, path: Path, sheet: str | int | None) -> list[str]:
    names = book.sheet_names
    if sheet is None:
        visible = python_calamine.SheetVisibleEnum.Visible
        return [s.name for s in book.sheets_metadata if s.visible == visible] or names
    if sheet in range(len(names)):  # R's whole numbers are floats
        return [names[int(sheet)]]
    if matches := [name for name in names if name.casefold() == str(sheet).casefold()]:
        return matches
    raise InputError(f"{path} has no sheet {sheet!r}; its sheets are {listing(names)}")


def _rows(sheet: Any, merges: bool) -> list[Row]:
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_shown(cell) for cell in row] for row in cells]
    # A cell that is merged downwards, such as a participant's name, belongs to each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        if left == right and rows and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _shown(cell: Any) -> str:
    """A cell as it is in a CSV export, where TRUE and #DIV/0! are text too."""
    if isinstance(cell, python_calamine.CellError):
        return str(cell.value)
    return str(cell).upper() if isinstance(cell, bool) else as_text(cell)


def _grid(rows: list[Row], uncomputed: list[tuple[int, int]], wanted: Wanted, where: str) -> Grid:
    for i, j in uncomputed:
        if i < len(rows) and j < len(rows[i]):
            rows[i][j] = ""
    filled = list(itertools.islice((i for i, r in enumerate(rows) if n_filled(r)), SAMPLE_ROWS))
    if not filled:
        return Grid(cells_of([], wanted.rename([], where)), np.arange(0), where, None)
    left = next(j for j in itertools.count() if any(row[j] for row in rows))
    rows = [row[left:] for row in rows] if left else rows
    if wanted.header:
        top, names = filled[0] - 1, given_names([rows[i] for i in filled], wanted, where)
    else:
        top = filled[find_header([rows[i] for i in filled], wanted)]
        names = column_names(rows[top], wanted, where, f"row {top + 1}")
    for i, j in uncomputed:
        name = names[j - left] if 0 <= j - left < len(names) else ""
        if i >= top and wanted.is_used(name):
            raise _Uncomputed(
                f"{where}, row {i + 1}, column {name or j + 1!r}: the cell holds a formula that "
                "has never been computed; open the workbook in a spreadsheet program and save it"
            )
    lines = np.arange(top + 2, len(rows) + 1)
    return Grid(cells_of(rows[top + 1 :], names), lines, f"{where}, row", None)
