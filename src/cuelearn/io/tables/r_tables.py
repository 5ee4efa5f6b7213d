"""Choosing a table among the objects of an R file."""

from pathlib import Path
from typing import Any

import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.io.rfiles import Unreadable, read_r
from cuelearn.io.tables.headers import Wanted, listing


def read_r_table(path: Path, wanted: Wanted, name: str | int | None) -> pd.DataFrame:
    """The data frame or matrix of that name, or else the only one with the wanted columns."""
    tables = {k: t for k, v in read_r(path).items() if (t := _as_table(v)) is not None}
    if not tables:
        raise InputError(f"{path} holds no data frame or matrix")
    if name is not None:
        if name not in tables:
            raise InputError(f"{path} has no table {name!r}; it has {listing(list(tables))}")
        return _readable(tables[str(name)])
    counts = {key: wanted.count_in(list(table.columns)) for key, table in tables.items()}
    best = [key for key, count in counts.items() if count == max(counts.values())]
    if len(best) > 1 and counts[best[0]] == len(wanted.columns):
        raise InputError(
            f"{path} holds several tables ({listing(best)}); save one with saveRDS(), "
            f"or choose one with read_table(path, sheet={best[0]!r})"
        )
    return _readable(tables[best[0]])


def _readable(table: pd.DataFrame | Unreadable) -> pd.DataFrame:
    if isinstance(table, Unreadable):
        raise table.error
    return table


def _as_table(value: Any) -> pd.DataFrame | Unreadable | None:
    if isinstance(value, pd.DataFrame | Unreadable):
        return value
    if getattr(value, "ndim", None) != 2:
        return None
    frame = value.to_pandas() if hasattr(value, "dims") else pd.DataFrame(value)
    frame = frame.rename_axis(index=None, columns=None)
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = pd.Index([f"V{i + 1}" for i in frame.columns])
    return frame
