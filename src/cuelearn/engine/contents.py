"""The values of learners' states, which a job starts from or ends with."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import ranges
from cuelearn.engine.state import Layout

UNSET = math.inf
"""An entry that is left to the model's `start`."""


class Contents(NamedTuple):
    """Some states, each as `Layout` places it. Entry e of state i is `cells[first[i] + e * step]`.

    A state's first entry is its number of rows.
    """

    cells: Floats
    first: Ints
    step: int = 1
    resumed: bool = False  # it prevails over what the model's `start` sets
    whole: bool = False  # it is all that a job left, so `start` is not run and nothing is unset

    @classmethod
    def of(cls, layout: Layout, values: Mapping[str, Any], n: int) -> Self:
        """`n` states from some variables' values. `values["learner"]` says whose each row is."""
        owner = np.asarray(values.get("learner", ()), np.int64)
        fixed = np.full((n, layout.n_fixed), UNSET)
        rows = np.full((len(owner), layout.row_size), UNSET)
        for name in values.keys() - {"learner"}:
            table, slots = rows if name in layout.growing else fixed, layout.slots.get(name, ())
            if np.size(values[name]) != len(table) * len(slots):
                raise InputError(
                    f"given {name!r} must be a variable of the state, and of its shape"
                )
            table[:, slots] = np.reshape(values[name], (len(table), len(slots)))
        return cls.from_tables(layout, fixed, rows, owner)

    @classmethod
    def from_tables(cls, layout: Layout, fixed: Floats, rows: Floats, owner: Ints) -> Self:
        """The reverse of `tables`. Each state's rows keep their order."""
        count = np.bincount(owner, minlength=len(fixed))
        size = layout.n_fixed + count * layout.row_size
        made = cls(np.empty(size.sum()), size.cumsum() - size)
        made.cells[made.first] = count
        at_fixed, at_rows, _ = made._places(layout)
        made.cells[at_fixed[:, 1:]] = fixed[:, 1:]
        made.cells[at_rows] = rows[owner.argsort(kind="stable")]
        return made

    def tables(self, layout: Layout) -> tuple[Floats, Floats, Ints]:
        """State × entry for the variables of a fixed size, row × entry, and each row's state."""
        at_fixed, at_rows, owner = self._places(layout)
        return self.cells[at_fixed], self.cells[at_rows], owner

    def take(self, which: Any) -> Self:
        """Some of the states, without a copy of their values."""
        return self._replace(first=self.first[which])

    def _places(self, layout: Layout) -> tuple[Ints, Ints, Ints]:
        count = self.cells[self.first].astype(np.int64)
        owner = np.arange(len(count)).repeat(count)
        row = ranges(np.zeros_like(count), count)
        in_rows = layout.n_fixed + row[:, None] * layout.row_size + np.arange(layout.row_size)
        at_fixed = self.first[:, None] + self.step * np.arange(layout.n_fixed)
        return at_fixed, self.first[owner, None] + self.step * in_rows, owner
