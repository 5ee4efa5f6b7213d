"""What the columns of a table of trials mean, and what their codes stand for."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.spelling import refuse_near_misses, tidy_column
from cuelearn.io.tables.headers import Wanted


class Roles(NamedTuple):
    """The columns, as given to `Trials.from_frame`."""

    dimensions: tuple[str, ...]
    label: str | None
    learner: tuple[str, ...]
    order: tuple[str, ...]
    response: str | None
    feedback: str | None
    queried: str | None
    continuous: dict[str, tuple[float, float]]
    cues: tuple[str, ...] = ()  # with these, `dimensions` are the cues that they name
    outcomes: tuple[str, ...] = ()
    rating: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The dimensions, and after them the label, which is a dimension like any other."""
        return (*self.dimensions, self.label or "")


class Coding(NamedTuple):
    """The labels that codes index.

    Learners who share no category are in different groups. Each group numbers its own categories
    from 0, so the models' work does not grow with the number of groups.
    """

    levels: tuple[pd.Index, ...]  # per name in `Roles.names`; empty for a continuous dimension
    offered: Ints  # group × its own code: the index into `categories`, or -1
    learners: pd.DataFrame  # a row of keys per learner
    group: Ints  # per learner
    outcomes: tuple[str, ...] = ()
    unshared_cue: str | None = None  # one that some learners meet and others do not, if any

    @property
    def categories(self) -> pd.Index:
        return self.levels[-1]

    @property
    def n_categories(self) -> Ints:
        """Per learner."""
        return (self.offered >= 0).sum(axis=1)[self.group]

    @property
    def n_codes(self) -> Ints:
        """Per dimension and for the label."""
        return np.array([*map(len, self.levels[:-1]), self.offered.shape[1]])


def key_columns(given: Any) -> tuple[str, ...]:
    """No column, one or several, as a tuple."""
    if given is None:
        return ()
    return tuple(given) if pd.api.types.is_list_like(given) else (given,)


def find_column(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column, matched as `read_table` matches it, with its labels tidied."""
    names = Wanted((name,)).rename(frame.columns.tolist(), "the table of trials")
    return tidy_column(frame.iloc[:, names.index(name)])


def number_rows(frame: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Number the distinct rows in sorted order. Return each row's number, and those rows."""
    groups = frame.groupby(list(frame.columns), sort=True, dropna=False, observed=True)
    number = groups.ngroup().to_numpy()
    some_row = np.zeros(groups.ngroups, np.int64)
    some_row[number] = np.arange(len(frame))
    return number, frame.iloc[some_row].reset_index(drop=True)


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
