"""What fitting asks of a task's data. The other half of the protocol is `core.model`."""

from typing import Literal, NamedTuple, Protocol, Self

import pandas as pd

from cuelearn.core.arrays import Floats, Ints

Target = Literal["correct", "response"]
"""What a prediction is the probability of: an item's right answer, or the one a person gave."""


class Accuracies(NamedTuple):
    """People's accuracy, in cells. A cell's prediction is the mean over its "correct" items."""

    cell: Ints  # per item, int64: its cell, or -1 if it is not scored
    observed: Floats  # per cell, as are the rest; every cell has an item
    weight: Floats  # of its squared error
    n: Floats | None  # the number of responses behind it, if that is known
    divisor: float = 1.0  # of the summed error, where the loss is a mean


class Choices(NamedTuple):
    """People's single responses, which are the "response" items."""

    n_options: Floats  # per item: how many responses were possible
    starts: Ints  # int64: person i gave items starts[i] to starts[i + 1]


class Data(Protocol):
    """Checked and coded input. It can be pickled, and is never changed."""

    def items(self) -> pd.DataFrame:
        """One row that describes each "correct" item, in the order of the predictions."""

    def accuracies(self) -> Accuracies:
        """Raises `InputError`, saying what to supply, if there are none."""

    def choices(self) -> Choices:
        """Raises `InputError`, saying what to supply, if there are none."""

    def units(self, by: str | None = None) -> pd.DataFrame:
        """One row of keys for each part that can be fitted alone, such as a learner."""

    def select(self, rows: Ints, by: str | None = None) -> Self:
        """The data of those rows of `units(by)`. A row given twice counts twice."""

    def fingerprint(self) -> bytes:
        """A hash of all that bears on a fit, equal in every process."""
