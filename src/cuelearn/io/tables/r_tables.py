"""Choosing a table among the objects of an R file."""

from pathlib import Path
from typing import Any

import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.io.matrices.labels import as_frame
from cuelearn.io.rfiles import Unreadable, read_r
from cuelearn.io.tables.headers import Wanted, listing


def read_r_table(path: Path, wanted: Wanted) -> pd.DataFrame:
    """The data frame or matrix of the wanted name, or else the only one with the wanted columns."""
    tables = {k: t for k, v in read_r(path).items() if (t := _as_table(v)) is not None}
    if not tables:
        raise InputError(f"{path} holds no data frame or matrix")
    name: Any = wanted.sheet
    if name is None:
        counts = {key: wanted.count_in(list(table.columns)) for key, table in tables.items()}
        name, *rivals = [key for key, count in counts.items() if count == max(counts.values())]
        if rivals and counts[name] == len(wanted.columns):
            raise InputError(
                f"{path} holds several tables ({listing([name, *rivals])}); save one with "
                f"saveRDS(), or choose one with read_table(path, sheet={name!r})"
            )
    elif name not in tables:
        raise InputError(f"{path} has no table {name!r}; it has {listing(list(tables))}")
    if isinstance(table := tables[name], Unreadable):
        raise table.error
    return table


def _as_table(value: Any) -> pd.DataFrame | Unreadable | None:
    if isinstance(value, pd.DataFrame | Unreadable):
        return value
    if getattr(value, "ndim", None) != 2:
        return None
    frame = as_frame(value).rename_axis(index=None, columns=None)
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = pd.Index([f"V{i + 1}" for i in frame.columns])
    return frame
