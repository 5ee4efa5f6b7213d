"""A column of a table as `column=value` cues."""

import itertools
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.io.tables.cells import as_text


class Feature(NamedTuple):
    """The values of a column in the training data, or the intervals into which it is cut."""

    name: str
    levels: pd.Index
    cuts: Floats | None  # an interval holds its upper end

    @classmethod
    def of(cls, name: str, column: pd.Series, frequency: Floats, bins: int) -> Self:
        if column.dtype.kind not in "fiu" or column.nunique() <= bins:
            return cls(name, _as_text(column)[1].unique().sort_values(), None)
        values = _as_numbers(name, column)
        known = ~np.isnan(values)
        cuts = np.unique(_quantiles(values[known], frequency[known], np.arange(1, bins) / bins))
        if cuts[-1] == (top := values[known].max()):  # a ceiling: part it from the rest
            cuts = np.union1d(cuts[:-1], values[values < top].max())
        digits = next(n for n in range(6, 18) if len({f"{x:.{n}g}" for x in cuts}) == len(cuts))
        ends = [f"{x:.{digits}g}" for x in (-np.inf, *cuts, np.inf)]
        return cls(name, pd.Index([f"({a}, {b}]" for a, b in itertools.pairwise(ends)]), cuts)

    def cues(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    def code(self, column: pd.Series) -> Ints:
        """Each row's position in `levels`, or -1 if its value is missing or new."""
        if self.cuts is None:
            codes, texts = _as_text(column)
            return np.append(self.levels.get_indexer(texts), -1)[codes]
        values = _as_numbers(self.name, column)
        return np.where(np.isnan(values), -1, np.searchsorted(self.cuts, values))


def _as_text(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Codes, and the text of each. 2 and 2.0 are alike: one missing value makes a column float."""
    try:
        codes, found = pd.factorize(column)
    except TypeError:  # cells that cannot be hashed
        codes, found = pd.factorize(column.map(str, na_action="ignore"))
    return codes, pd.Index([as_text(value) for value in found.tolist()], dtype=object)


def _as_numbers(name: str, column: Any) -> Floats:
    try:
        values = column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"the column {name} held numbers in training ({error})") from None
    if np.isinf(values).any():
        raise InputError(f"the column {name} is infinite in row {np.isinf(values).argmax() + 1}")
    return values


def _quantiles(values: Floats, frequency: Floats, p: Floats) -> Floats:
    """What `np.quantile` would give if each value were repeated by its frequency."""
    order = np.argsort(values)
    ends = np.cumsum(frequency[order] / min(1, frequency.min()))
    below, fraction = np.divmod((ends[-1] - 1) * p, 1)
    low, high = values[order[np.searchsorted(ends[:-1], [below, below + 1], "right")]]
    return low + fraction * (high - low)
