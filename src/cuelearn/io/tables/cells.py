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


_PATTERNS = {mark: _number_pattern(mark) for mark in ".,"}
_MATCHERS = {mark: re.compile(pattern).match for mark, pattern in _PATTERNS.items()}
_is_whole = re.compile("-?[0-9]+$").match
_MISSING = ("", "NA")
_TRUTH = ("TRUE", "True", "true", "FALSE", "False", "false")


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or a decimal comma."""
    cell = cell.strip()
    return bool(_MATCHERS["."](cell) or _MATCHERS[","](cell))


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
    """The first cells say which types are worth trying on the whole column."""
    sample = column[:16].to_pylist()
    if all(map(_is_whole, sample)) and (whole := _cast(column, pa.int64())) is not None:
        return _Typed(column if _has_leading_zero(column) else whole)
    if all(map(_MATCHERS["."], sample)) and (plain := _plain(column, sample)):
        return plain

    trimmed = pc.utf8_trim_whitespace(column)
    missing = pc.is_in(trimmed, pa.array(_MISSING))
    if pc.any(missing).as_py():
        trimmed = pc.if_else(missing, pa.scalar(None, column.type), trimmed)
    sample = trimmed.drop_null()[:16].to_pylist()
    if not sample:
        return _Typed(trimmed.cast(pa.float64()))
    if sample[0] in _TRUTH and _all(pc.is_in(trimmed.drop_null(), pa.array(_TRUTH))):
        return _Typed(trimmed.cast(pa.bool_()))
    if all(map(_MATCHERS["."], sample)) and (plain := _plain(trimmed, sample)):
        return plain
    marks = [mark for mark in ".," if all(map(_MATCHERS[mark], sample))]
    marks = [mark for mark in marks if _all(pc.match_substring_regex(trimmed, _PATTERNS[mark]))]
    if not marks:
        return _Typed(trimmed)
    used = [mark for mark in marks if pc.any(pc.match_substring(trimmed, mark)).as_py()]
    mark = (used or marks)[0]
    digits = pc.replace_substring_regex(trimmed, f"^[+]|[{_OTHER[mark]}{_SPACES}]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, "−", "-"), ",", ".")
    if (plain := _plain(digits, digits.drop_null()[:16].to_pylist())) is None:
        return _Typed(trimmed)
    return _Typed(plain.values, mark if used else None, len(marks) == 2)


def _plain(column: Column, sample: list[str]) -> _Typed | None:
    """The column as numbers, if they are all written as a program writes them."""
    if all(map(_is_whole, sample)):
        if (whole := _cast(column, pa.int64())) is not None:
            return _Typed(column if _has_leading_zero(column) else whole)
        if _all(pc.match_substring_regex(column, "^-?[0-9]+$")):
            return _Typed(column)  # identifiers this long would lose digits as floats
    if (values := _cast(column, pa.float64())) is None:
        return None
    if not all(map(_MATCHERS[","], sample)):
        return _Typed(values, ".")
    if not pc.any(pc.match_substring(column, ".")).as_py():
        return _Typed(values)
    return _Typed(values, ".", _all(pc.match_substring_regex(column, _PATTERNS[","])))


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


def _all(truths: Column) -> bool:
    return pc.all(truths).as_py() is not False
