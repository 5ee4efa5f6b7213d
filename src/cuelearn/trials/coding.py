"""What the columns of a table of trials mean, and what their codes stand for."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints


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


class Coded(NamedTuple):
    """An entry per trial, with each learner's trials together and in order."""

    rows: Ints  # of the user's table
    values: Floats  # trial × dimension, then the label: a code or a scaled value; NaN if missing
    query: Ints  # the column of `values` that is asked for
    answer: Ints  # its code, or -1
    response: Ints  # the participant's, or -1
    feedback: Bools
    # With outcomes, the label is whether the one that is asked about occurs.
    outcomes: Any = None  # trial × outcome: 1 or 0
    asked: Any = None  # the outcome, or -1
    rating: Any = None  # the participant's, or NaN

    @property
    def teaches(self) -> Bools:
        """Whether the learner is told what was right."""
        return self.feedback & ((self.answer >= 0) | (self.outcomes is not None))

    @property
    def asks(self) -> Bools:
        """Whether there is a question. Among several outcomes, a trial may name none."""
        return np.ones(len(self.rows), bool) if self.asked is None else self.asked >= 0

    @property
    def answered(self) -> Bools:
        """Whether there is a response or a rating."""
        return self.response >= 0 if self.rating is None else ~np.isnan(self.rating)

    def take(self, trials: Ints) -> "Coded":
        return Coded._make(c if c is None else c.take(trials, axis=0) for c in self)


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
