"""Cells of text as numbers, Booleans and missing values, and any value as text."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks

Column: TypeAlias = pa.Array | pa.ChunkedArray

_OTHER = {".": ",", ",": "."}
_SPACES = " '’\u00a0\u202f"  # these can only separate thousands


def _number_pattern(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]}{_SPACES}][0-9]{{3}})+"
    digits = f"(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return f"(?i)^[-+−]?(?:{digits}(?:e[-+]?[0-9]+)?|inf|infinity|nan)$"


_NUMBER = {mark: re.compile(_number_pattern(mark)) for mark in ".,"}
_WHOLE = re.compile("^-?[0-9]+$")
_TRUTH = re.compile("^(?:TRUE|True|true|FALSE|False|false)$")
_MISSING = pa.array(["", "NA"])


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or a decimal comma."""
    return bool(_NUMBER["."].match(cell.strip()) or _NUMBER[","].match(cell.strip()))


def as_text(value: Any) -> str:
    """A value as a person would type it: spreadsheets and R store 7 as 7.0."""
    if isinstance(value, float | np.floating) and abs(float(value)) < 1e16 and value.is_integer():
        return str(int(value))
    return str(value)


def text_series(column: pd.Series) -> pd.Series:
    """A column with its values as text. Missing values, and cells that hold lists, are kept."""
    if isinstance(column.dtype, pd.StringDtype) or column.dtype.type is list:  # Arrow's lists
        return column
    if column.dtype == object:
        if pd.api.types.infer_dtype(column) in ("string", "empty"):
            return column
        return column.map(lambda v: as_text(v) if np.isscalar(v) else v, na_action="ignore")
    codes, values = pd.factorize(column)
    labels = pd.Series([*map(as_text, values.to_numpy()), None], dtype=object).infer_objects()
    return pd.Series(labels.array.take(codes), column.index, name=column.name, copy=False)


class _Typed(NamedTuple):
    values: Column
    mark: str | None = None  # the decimal mark that the values were read with, if they have one
    doubtful: bool = False  # the mark could as well separate thousands


def type_columns(
    columns: Sequence[Column], usual_mark: str | None, place: Callable[[int, int], str | None]
) -> list[Column]:
    """Give each column of strings the type that all its cells have. Spaces around a cell go.

    `1,234` and `1.234` each have two readings. The mark is decimal if the table's other numbers
    say so, or if they say nothing and it is the `usual_mark` of this kind of file. (None means
    a workbook, whose own numbers have points.) Otherwise it is an error at `place(column, row)`,
    or the column stays text if that returns None.
    """
    if columns and len(columns[0]) * len(columns) > 50_000:
        typed = map_tasks(lambda _, column: _typed(column), None, columns)
    else:
        typed = [_typed(column) for column in columns]
    certain = {t.mark for t in typed if t.mark and not t.doubtful}
    result = [t.values for t in typed]
    for i, (_, mark, doubtful) in enumerate(typed):
        if not (mark and doubtful) or mark in certain:
            continue
        expected = mark == "." if usual_mark is None else mark == usual_mark and not certain
        if not expected or _looks_grouped(columns[i]):
            row = pc.index(pc.match_substring(columns[i], mark), True).as_py()
            cell = columns[i][row].as_py().strip()
            if where := place(i, row):
                raise InputError(
                    f"{where}: in {cell!r}, {mark!r} may mark decimals or thousands; save the "
                    f"numbers with no thousands separator ({cell.replace(mark, '')}), or with "
                    f"{_OTHER[mark]!r} before the decimals ({cell.replace(mark, _OTHER[mark])})"
                )
            result[i] = columns[i]
    return result


def _looks_grouped(column: Column) -> bool:
    """Whether `24.000` stands beside `10`. As decimals they would be `24` or `10.000`."""
    patterns = ("[.,][0-9]{2}0$", "^-?[0-9]+$")
    return all(pc.any(pc.match_substring_regex(column, p)).as_py() for p in patterns)


def _typed(column: Column) -> _Typed:
    """Most columns are as a program writes them. The others are made so, step by step."""
    if plain := _plain(column):
        return plain
    cells = pc.utf8_trim_whitespace(column)
    cells = pc.if_else(pc.is_in(cells, _MISSING), pa.scalar(None, column.type), cells)
    if cells.null_count == len(cells):
        return _Typed(cells.cast(pa.float64()))
    if _all_match(cells, _TRUTH):
        return _Typed(cells.cast(pa.bool_()))
    if plain := _plain(cells):
        return plain
    marks = [mark for mark in ".," if _all_match(cells, _NUMBER[mark])]
    used = [mark for mark in marks if _has(cells, mark)]
    for mark in used or marks:
        digits = pc.replace_substring_regex(cells, f"^[+]|[{_OTHER[mark]}{_SPACES}]", "")
        if plain := _plain(pc.replace_substring(pc.replace_substring(digits, "−", "-"), ",", ".")):
            return _Typed(plain.values, mark if used else None, len(marks) == 2)
    return _Typed(cells)


def _plain(column: Column) -> _Typed | None:
    """The column as numbers, if they are all written as a program writes them."""
    sample = [cell for cell in column[:16].to_pylist() if cell is not None]
    if all(map(_WHOLE.match, sample)):
        if (whole := _cast(column, pa.int64())) is not None:
            return _Typed(column if _has_leading_zero(column) else whole)
        if _all_match(column, _WHOLE):
            return _Typed(column)  # identifiers this long would lose digits as floats
    if all(map(_NUMBER["."].match, sample)) and (values := _cast(column, pa.float64())) is not None:
        doubtful = _all_match(column, _NUMBER[","])
        return _Typed(values, None if doubtful and not _has(column, ".") else ".", doubtful)
    return None


def _all_match(column: Column, pattern: re.Pattern[str]) -> bool:
    """Whether all the filled cells match. The first few settle it for most columns."""
    if not all(cell is None or pattern.match(cell) for cell in column[:16].to_pylist()):
        return False
    return pc.all(pc.match_substring_regex(column, pattern.pattern)).as_py() is not False


def _has(column: Column, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(column, mark)).as_py())


def _has_leading_zero(column: Column) -> bool:
    """Whether whole numbers are really codes, like a participant `007` or a stimulus `0110`."""
    longer = pc.greater(pc.binary_length(column), pa.scalar(1, pa.int32()))
    return bool(
        pc.any(longer).as_py() and pc.any(pc.and_(longer, pc.starts_with(column, "0"))).as_py()
    )


def _cast(column: Column, to: pa.DataType) -> Column | None:
    try:
        return column.cast(to)
    except pa.ArrowInvalid:
        return None
