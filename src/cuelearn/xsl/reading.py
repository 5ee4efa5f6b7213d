"""Conditions from files: XSLmodels' R data and order files, or a researcher's own tables."""

import os
import re
from pathlib import Path
from typing import Any

from cuelearn.core.errors import InputError
from cuelearn.io.tables import Source, identify, read_rows
from cuelearn.xsl.conditions import Condition
from cuelearn.xsl.r_data import read_stored
from cuelearn.xsl.tables import Training, from_tables, read_training, typed

_HEADINGS = {"word", "words", "object", "objects", "trial", "condition"}
_NUMBER = re.compile(r"[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?")


def read_conditions(
    source: Source,
    test: Source | None = None,
    *,
    objects: str | os.PathLike[str] | None = None,
    separator: str | None = None,
    encoding: str = "utf-8",
) -> list[Condition]:
    """Read word-learning conditions.

    Args:
        source: One of three things. An R file of XSLmodels' `xslData` objects. An order file: no
            header, and one trial's labels on each line. Or a training table, as a path or a
            DataFrame, with the columns `words`, `objects` and, if needed, `condition` and `trial`.
        test: A test table with the column `word`, and any of `condition`, `alternatives` and
            `correct`. Results are either `accuracy` with `n_subj`, or `participant` and `response`.
        objects: A second order file, if a trial's objects are not labelled as its words are.
        separator: What separates the labels in a cell. By default spaces, commas, semicolons and
            bars all do, and a table that could be read in two ways is refused.
        encoding: The encoding of text files.
    """
    path, kind = identify(source, None) if isinstance(source, str | os.PathLike) else (None, "")
    if path and kind == "r" and (stored := read_stored(path)):
        if test is not None or objects is not None:
            raise InputError(f"{path} holds whole conditions, so it takes no other file")
        return stored
    if path and kind == "text" and _is_order(rows := read_rows(path, encoding=encoding), path):
        words = _order(rows, path)
        seen = words if objects is None else _order(read_rows(objects, encoding=encoding), objects)
        training: Training = {(path.name.partition(".")[0], None): (words, seen)}
    elif objects is not None:
        raise InputError("a file of objects goes with an order file of words, not with a table")
    else:
        training = read_training(source, separator, encoding)
    return from_tables(training, test, separator, encoding)


def _is_order(rows: list[list[str]], path: Path) -> bool:
    cells = {cell.lower() for row in rows[:100] for cell in row}
    if ".txt" in path.name.lower():
        return not cells & _HEADINGS
    return all(map(_NUMBER.fullmatch, cells))


def _order(rows: list[list[str]], path: Any) -> list[list[Any]]:
    if not rows:
        raise InputError(f"{path} is empty")
    text = [i for i, row in enumerate(rows) if not all(map(_NUMBER.fullmatch, row))]
    if 0 < len(text) < len(rows) / 2:
        raise InputError(
            f"{path}, trial {text[0] + 1}: {' '.join(rows[text[0]])!r} is text among numbers. An "
            "order file has no title, header or padding; a table needs columns words and objects"
        )
    if text:
        return [[typed(cell) for cell in row] for row in rows]
    # Spreadsheets and MATLAB write 18 as 18.0 or 1.8E+01.
    return [[typed(cell) if cell.isdigit() else float(cell) for cell in row] for row in rows]
