"""R's .rda, .RData and .rds files. Reading one runs no code."""

import contextlib
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.io.streams import PathLike, check_input, open_bytes


def read_r(path: PathLike, *, raw: bool = False) -> dict[str, Any]:
    """Read the objects in an R file.

    Args:
        path: A file written by R's `save` or `saveRDS`.
        raw: Leave R's classes alone, so that a data frame is a dict of arrays, and a factor its
            codes.

    Returns:
        The objects by name. The one object of an .rds file has the file's stem as its name.
        Objects with no counterpart in Python, such as fitted models, are left out.
    """
    import rdata

    path = check_input(path)
    with open_bytes(path) as stream:
        data = stream.read()
    is_workspace = data.startswith(b"RD")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of classes, such as tibbles, that are read as bases
            warnings.filterwarnings("error", "Exception while decoding")
            parsed = rdata.parser.parse_data(data, extension=".rda" if is_workspace else ".rds")

            def convert(value: Any) -> Any:
                return rdata.conversion.convert(
                    value,
                    constructor_dict={} if raw else _CLASSES,
                    default_encoding=parsed.extra.encoding or "utf-8",
                )

            if is_workspace:
                return _workspace(parsed.object, convert)
            return {path.stem: convert(parsed.object)}
    except MemoryError:
        raise
    except Exception as error:  # rdata has no error class of its own
        raise InputError(
            f"cannot read {path} as a file from R's save() or saveRDS(): "
            f"{str(error)[:200] or type(error).__name__}"
        ) from None


def _workspace(entry: Any, convert: Callable[[Any], Any]) -> dict[str, Any]:
    """The objects of a pair list, one by one, so that a function beside the data does no harm."""
    objects = {}
    while entry.tag is not None:
        name, (value, entry) = str(convert(entry.tag)), entry.value
        with contextlib.suppress(AssertionError, NotImplementedError, RecursionError):
            objects[name] = convert(value)
    return objects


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
            matrix = values if isinstance(values, np.ndarray) else values.to_numpy()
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
