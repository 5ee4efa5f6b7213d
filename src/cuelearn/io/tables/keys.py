"""Key columns, whose values name a person, a group or a cell."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.spelling import refuse_near_misses, refuse_twins, tidy_column


def key_columns(given: Any) -> tuple[str, ...]:
    """No column, one or several, as a tuple."""
    if given is None:
        return ()
    return tuple(given) if pd.api.types.is_list_like(given) else (given,)


def number_rows(frame: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Number the distinct rows in sorted order. Return each row's number, and those rows."""
    groups = frame.groupby(list(frame.columns), sort=True, dropna=False, observed=True)
    number = groups.ngroup().to_numpy()
    some_row = np.zeros(groups.ngroups, np.int64)
    some_row[number] = np.arange(len(frame))
    return number, frame.iloc[some_row].reset_index(drop=True)


def number_units(frame: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """As `number_rows`, where each is fitted alone, so that a slip would make a new group."""
    unit, keys = number_rows(frame)
    for name, column in keys.items():
        refuse_twins(column.tolist(), f"column {name!r}")
    return unit, keys


def match_rows(rows: pd.DataFrame, keys: pd.DataFrame) -> Ints:
    """The position of each of `rows` among the distinct `keys`, or -1.

    A row that misses a key by its letter case alone is refused, and not passed over.
    """
    wanted, known = ([tidy_column(c).tolist() for _, c in table.items()] for table in (rows, keys))
    for name, labels, offered in zip(rows.columns, wanted, known, strict=False):
        refuse_near_misses(dict.fromkeys(labels), set(offered), f"column {name!r}")
    position = {key: i for i, key in enumerate(zip(*known, strict=True))}
    return np.array([position.get(row, -1) for row in zip(*wanted, strict=True)], np.int64)


def describe_row(frame: pd.DataFrame, row: int) -> str:
    """A row of keys, for a message."""
    return ", ".join(f"{name} = {column.iloc[row]}" for name, column in frame.items())
