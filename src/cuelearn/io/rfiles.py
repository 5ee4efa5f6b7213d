"""R's .rda, .RData and .rds files. Reading one runs no code."""

import functools
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.io.r_objects import split_objects
from cuelearn.io.streams import PathLike, check_input, open_bytes


class Unreadable(NamedTuple):
    """Stands for a data frame that could not be read, so that no other is taken in its place."""

    columns: list[str]
    error: InputError


class Columns(dict[str, Any]):
    """A data frame that is read raw. Unlike those of a list, its parts are its columns."""


def read_r(path: PathLike, *, raw: bool = False) -> dict[str, Any]:
    """Read the objects in an R file.

    Args:
        path: A file written by R's `save` or `saveRDS`.
        raw: Leave R's classes alone, except that a factor is its labels. A data frame is then
            `Columns`, and an odd one deep in a list does no harm.

    Returns:
        The objects by name. The one object of an .rds file has the file's stem as its name.
        Those of a workspace that have no counterpart in Python, such as functions, are left out.
        A data frame that cannot be read is an `Unreadable`.
    """
    import rdata

    path = check_input(path)
    with open_bytes(path) as stream:
        data = stream.read()
    expanders = {**rdata.parser.DEFAULT_ALTREP_MAP, b"deferred_string": _deferred_strings}
    suffix = ".rda" if data.startswith(b"RD") else ".rds"
    parse = functools.partial(
        rdata.parser.parse_data, altrep_constructor_dict=expanders, extension=suffix
    )
    objects: dict[str, Any] = {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of classes, such as tibbles, that are read as bases
            warnings.filterwarnings("error", "Exception while decoding")
            for piece in split_objects(data):
                try:
                    parsed = parse(piece)
                except (KeyError, RecursionError):  # a package's own kind of vector, or a deep tree
                    if suffix == ".rds" or b"data.frame" in piece:
                        raise
                    continue
                convert = functools.partial(
                    rdata.conversion.convert,
                    constructor_dict=_RAW_CLASSES if raw else _CLASSES,
                    default_encoding=parsed.extra.encoding or "utf-8",
                )
                if suffix == ".rds":
                    return {path.stem: convert(parsed.object)}
                objects.update(_workspace(parsed.object, convert, path, raw))
    except MemoryError:
        raise
    except Exception as error:  # rdata has no error class of its own
        raise _unreadable(f"{path} as a file from R's save() or saveRDS()", error) from None
    return objects


def _unreadable(what: str, error: Exception) -> InputError:
    return InputError(f"cannot read {what}: {str(error)[:200] or type(error).__name__}")


def _workspace(
    entry: Any, convert: Callable[[Any], Any], path: Path, raw: bool
) -> Iterator[tuple[str, Any]]:
    """The objects of a pair list, one by one, so that a model beside the data does no harm."""
    while entry.tag is not None:
        name, (value, entry) = str(convert(entry.tag)), entry.value
        try:
            if (found := convert(value)) is not None:
                yield name, found
        except MemoryError:
            raise
        except Exception as error:
            if raw and isinstance(error, UserWarning):  # any list may be data, and it has bad text
                raise
            about, attribute = {}, value.attributes
            while attribute is not None and attribute.tag is not None:
                key, (content, attribute) = convert(attribute.tag), attribute.value
                about[key] = content
            if "class" in about and "data.frame" in convert(about["class"]):
                columns = list(convert(about["names"]))
                yield name, Unreadable(columns, _unreadable(f"the table {name!r} in {path}", error))


def _deferred_strings(state: Any) -> tuple[Any, list[Any]]:
    """The result of `as.character` on numbers, which R stores as the numbers."""
    from rdata.parser import CharFlags, RObject, RObjectInfo, RObjectType

    numbers, penalty = state.value[0].value, int(state.value[1].value[0])
    missing = np.ma.getmaskarray(numbers)
    if numbers.dtype.kind == "f":  # NA is the NaN whose low bits are 1954
        missing = np.isnan(numbers) & (numbers.view(np.uint64) & 0xFFFFFFFF == 1954)
    string = RObjectInfo(RObjectType.CHAR, False, False, False, CharFlags.ASCII, 0)
    return RObjectInfo(RObjectType.STR, False, False, False, 0, 0), [
        RObject(string, None if is_na else _as_character(number, penalty).encode(), None, None)
        for number, is_na in zip(numbers.tolist(), missing, strict=True)
    ]


def _as_character(number: float, penalty: int) -> str:
    """R shows 15 digits, in the shorter notation. `penalty` is its option `scipen`."""
    if isinstance(number, int) or not math.isfinite(number):
        return str(number).replace("nan", "NaN").replace("inf", "Inf")
    rounded = float(f"{number:.15g}") + 0.0  # adding 0 turns -0 into 0
    fixed = (
        f"{number:.0f}" if abs(number) >= 1e15 else np.format_float_positional(rounded, trim="-")
    )
    scientific = np.format_float_scientific(rounded, trim="-")
    return fixed if len(fixed) <= len(scientific) + penalty else scientific


def _factor(codes: Any, attributes: Mapping[str, Any]) -> pd.Categorical:
    levels = pd.Index(np.asarray(attributes["levels"]).tolist())
    codes = np.ma.filled(codes, 0) - 1
    if levels.hasnans:  # addNA() makes the missing value a level
        return pd.Categorical(levels.array.take(codes, allow_fill=True))
    return pd.Categorical.from_codes(codes, levels, ordered="ordered" in attributes["class"])


def _frame(columns: Any, attributes: Mapping[str, Any]) -> pd.DataFrame:
    """A data frame with the types that the same table has when it is read from text."""
    if len(columns) != len(attributes.get("names", ())):
        raise ValueError("a data frame has two columns with the same name")
    flat = {}
    for name, values in dict(columns).items():
        if getattr(values, "ndim", 1) == 2 and not isinstance(values, pd.DataFrame):
            matrix = np.asanyarray(values)
            for j, part in enumerate(matrix.T):  # scale() makes a matrix with one column
                flat[f"{name}.{j + 1}" if matrix.shape[1] > 1 else str(name)] = _column(part)
        else:
            flat[str(name)] = _column(values)
    frame = pd.DataFrame(flat)
    row_names = np.asarray(attributes.get("row.names", ()))
    if row_names.dtype.kind == "U":
        frame.index = pd.Index(row_names.tolist())
    return frame


def _column(values: Any) -> Any:
    if isinstance(values, list):
        return pd.Series([np.asarray(cell, object).tolist() for cell in values], dtype=object)
    if not isinstance(values, np.ndarray):
        return np.asarray(values) if hasattr(values, "dims") else values
    if np.ma.is_masked(values):
        if values.dtype == bool:
            return pd.arrays.BooleanArray(np.ma.getdata(values), np.ma.getmaskarray(values))
        return np.ma.filled(values.astype(float), np.nan)
    values = np.asarray(values)
    if values.dtype.kind == "f":  # R's NA is a signalling NaN, which makes NumPy warn
        return np.where(np.isnan(values), np.nan, values)
    return values.astype({"i": np.int64, "U": object}.get(values.dtype.kind, values.dtype))


_CLASSES: dict[Any, Any] = {
    "data.frame": _frame,
    "factor": _factor,
    "ordered": _factor,
    "Date": lambda days, _: pd.to_datetime(_column(days), unit="D"),
    "POSIXct": lambda seconds, _: pd.to_datetime(_column(seconds), unit="s", utc=True),
}
_RAW_CLASSES: dict[Any, Any] = {
    "data.frame": lambda columns, _: Columns(columns) if isinstance(columns, dict) else columns,
    "factor": lambda codes, attributes: np.asarray(_factor(codes, attributes), object),
}
