"""What the columns of a table of trials mean, and what their codes stand for."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints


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
