"""Tables and arrays from whatever a plot is given."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import tidy_column
from cuelearn.io.tables import read_table
from cuelearn.io.tables.cells import as_text
from cuelearn.io.tables.headers import listing
from cuelearn.io.tables.keys import key_columns

Names = str | Sequence[str] | None
By = Names

_MOST_PANELS = 24
_NUMBER = re.compile(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)")


def held(source: Any, *attributes: str) -> Any:
    """What a result holds under the first of these names, or else the source itself."""
    if not isinstance(source, pd.DataFrame) and not hasattr(source, "dims"):
        for name in attributes:
            if (value := getattr(source, name, None)) is not None:
                return value() if callable(value) else value
    return source


def table(source: Any, columns: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """The table of a result, a DataFrame or a file. A named index counts among its columns."""
    source = held(source, "to_frame", "estimates")
    if isinstance(source, pd.DataFrame):
        levels = [n for n in source.index.names if n is not None and n not in source.columns]
        source = (source.reset_index(levels) if levels else source).reset_index(drop=True)
    frame = read_table(source, columns=columns, optional=optional)
    for name in columns:  # so that two forms of a name make one curve
        frame[name] = tidy_column(frame[name])
    return frame


def numbers(values: Any, name: str) -> Floats:
    """Floats, with NaN for what is missing."""
    try:
        return pd.Series(values).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name!r} must hold numbers ({error})") from None


def labelled(frame: pd.DataFrame, dims: tuple[str, str]) -> Any:
    """A table of numbers as a DataArray. `dims` name the axes that have no names of their own."""
    import xarray as xr

    names = (frame.index.name or dims[0], frame.columns.name or dims[1])
    names = dims if names[0] == names[1] else names
    try:
        values = frame.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"a matrix must hold numbers, with labels as its index ({error})"
        ) from None
    labels = [axis.to_flat_index().to_numpy(object) for axis in frame.axes]
    return xr.DataArray(values, dict(zip(names, labels, strict=True)), names)


def chosen(known: list[str], parameters: Names) -> list[str]:
    """The parameters that each get a panel: those that are asked for, or else all."""
    names = list(key_columns(parameters)) or known
    for name in names:
        if name not in known:
            raise InputError(f"there is no parameter {name!r}; there are {listing(known)}")
    if len(names) > _MOST_PANELS:
        raise InputError(f"{len(names)} parameters are too many for one plot; name those to draw")
    return names


def natural(label: Any) -> list[Any]:
    """A key by which 2 comes before 10, and S2 before S10."""
    parts = _NUMBER.split(as_text(label))
    return [float(part) if i % 2 else part for i, part in enumerate(parts)]


def reading_order(labels: Any) -> Ints:
    """The order in which to draw labels. It is their own, unless they were just sorted as text."""
    labels = list(labels)
    if all(isinstance(label, str) for label in labels) and labels == sorted(labels):
        return np.array(sorted(range(len(labels)), key=lambda i: natural(labels[i])), np.int64)
    return np.arange(len(labels))


def in_reading_order(array: Any) -> Any:
    """A DataArray with its labels in `reading_order`. A long axis of words is not worth a copy."""
    for dim in array.dims:
        labels = array[dim].to_numpy()
        if len(labels) <= 1000 or all(_NUMBER.fullmatch(str(label)) for label in labels):
            order = reading_order(labels)
            array = array.isel({dim: order}) if (np.diff(order) < 0).any() else array
    return array


def groups(frame: pd.DataFrame, by: By) -> dict[tuple[str, ...], pd.DataFrame]:
    """The rows of each group, in sorted order. Keys are text, so that 1, 1.0 and "1" agree."""
    if not (names := list(key_columns(by))):
        return {(): frame}
    ordered = {}
    for name in names:
        labels = frame[name].astype("category").cat
        ordered[name] = labels.reorder_categories(
            labels.categories[reading_order(labels.categories)]
        )
    found = frame.assign(**ordered).groupby(names, observed=True, dropna=False)
    return {tuple(map(as_text, key)): rows for key, rows in found}


def numbered(run: Any, x: str | None) -> tuple[pd.DataFrame, str]:
    """The table of trials, and the name of its column for the horizontal axis."""
    if x is None and hasattr(getattr(run, "data", None), "in_table_order"):
        learner = run.data.learner  # a learner's trials are together here, and in order
        count = np.arange(len(learner)) - np.searchsorted(learner, learner) + 1
        columns = {"trial": count}
        if (people := run.data.observed()) is not None:
            columns |= {"observed_accuracy": people, "observed_error": 1 - people}
        if run.data.rated:
            columns["observed_rating"] = run.data.coded.rating
        added = {name: run.data.in_table_order(values) for name, values in columns.items()}
        return run.trials.assign(**added), "trial"
    return table(run, [x or "trial"]), x or "trial"
