"""What fitting asks of a task's data. The other half of the protocol is `core.model`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self

import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.labels import Ragged

Target = Literal["correct", "response", "shares", "all", "rating"]
"""What a prediction is the probability of: an item's right answer, or the one a person gave.

A table of trials also has each answer whose share is known, or every category of every trial. For
a rating, the prediction is the strength that it is a linear function of.
"""

RATING_RULE = ("intercept", "slope", "sd")
"""The parameters of a model that turn its strengths into ratings."""


class Accuracies(NamedTuple):
    """People's accuracy, in cells. A cell's prediction is the mean over its "correct" items."""

    cell: Ints  # per item, int64: its cell, or -1 if it is not scored
    n_options: Floats  # per item: how many responses were possible
    observed: Floats  # per cell, as are the rest; every cell has an item
    weight: Floats  # of its squared error
    n: Floats | None  # the number of responses behind it, if that is known
    divisor: float = 1.0  # of the summed error, where the loss is a mean
    shares_of: Ints | None = None  # if the cells are "shares", which responses each is a share of


class Choices(NamedTuple):
    """People's single responses, which are the "response" items."""

    n_options: Floats  # per response: how many were possible
    starts: Ints  # int64: person i gave responses starts[i] to starts[i + 1]
    item: Ints  # per response: its "correct" item, or -1 if it has no right answer
    correct: Floats  # per response: 1 if it was right, 0 if wrong, and NaN if neither
    ratings: Floats | None = None  # if the responses are amounts, and so "rating" items


class Data(Protocol):
    """Checked and coded input. It can be pickled, and is never changed."""

    def has_means(self) -> bool:
        """Whether any of people's results come as means, and not as single responses."""

    def items(self) -> pd.DataFrame:
        """One row that describes each "correct" item, in the order of the predictions."""

    def item_columns(self) -> Sequence[str]:
        """The columns of `label_cells` and `label_responses` that say what was asked."""

    def accuracies(self) -> Accuracies:
        """Raises `InputError`, saying what to supply, if there are none."""

    def choices(self) -> Choices:
        """Raises `InputError`, saying what to supply, if there are none."""

    def label_cells(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        """Columns with a value for each cell of `accuracies`, beside what describes the cell."""

    def label_responses(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        """Columns with a value for each of the `choices`, beside what describes the response."""

    def units(self, by: str | None = None) -> pd.DataFrame:
        """One row of keys for each part that can be fitted alone, such as a learner."""

    def members(self, by: str | None = None) -> Ragged | None:
        """The people of `choices` in each of `units(by)`, or None if a person is in several."""

    def select(self, rows: Ints, by: str | None = None) -> Self:
        """The data of those rows of `units(by)`. A row given twice counts twice."""

    def fingerprint(self) -> bytes:
        """A hash of all that bears on a fit, equal in every process."""


def beside(frame: pd.DataFrame, columns: Mapping[str, Any], replaces: bool = False) -> pd.DataFrame:
    """The table with new columns. One of its own with the same name gets the suffix `_input`."""
    if replaces:
        return frame.assign(**columns)
    renamed = {}
    for name in columns.keys() & set(frame.columns):
        renamed[name] = name + "_input"
        while renamed[name] in frame.columns or renamed[name] in columns:
            renamed[name] += "_input"
    added = pd.DataFrame(columns, index=frame.index, copy=False)
    return pd.concat([frame.rename(columns=renamed) if renamed else frame, added], axis=1)
