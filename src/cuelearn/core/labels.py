"""Labels as sorted integer codes, and rows of labels as CSR."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Ints
from cuelearn.core.errors import InputError

Label = int | float | str


def offsets(lengths: Sequence[int] | Ints | Bools) -> Ints:
    """Where each of some rows starts if they are laid end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(np.asarray(lengths, np.int64), out=starts[1:])
    return starts


class Ragged(NamedTuple):
    """Rows of different lengths. Row i is `codes[starts[i] : starts[i + 1]]`."""

    starts: Ints  # int64
    codes: Ints  # uint32: unsigned, so that kernels index with no test for negatives

    @classmethod
    def from_lengths(cls, lengths: Sequence[int] | Ints, codes: Sequence[int] | Ints) -> Self:
        return cls(offsets(lengths), np.ascontiguousarray(codes, np.uint32))

    @classmethod
    def from_owners(cls, owner: Ints, n_rows: int = 0) -> Self:
        """Row i has the places at which `owner` is i, in order. There are at least `n_rows`."""
        return cls.from_lengths(np.bincount(owner, minlength=n_rows), owner.argsort(kind="stable"))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> Self:
        """The rows of all the parts, in order."""
        lengths = [np.zeros(0, np.int64), *(part.lengths for part in parts)]
        codes = [np.zeros(0, np.uint32), *(part.codes for part in parts)]
        return cls.from_lengths(np.concatenate(lengths), np.concatenate(codes))

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def row(self, i: int) -> Ints:
        return self.codes[self.starts[i] : self.starts[i + 1]]

    def where(self, kept: Bools) -> Self:
        """The same rows, with only the entries of `codes` that are kept."""
        return type(self)(offsets(kept)[self.starts], self.codes[kept])

    def take(self, rows: Ints) -> Self:
        """The given rows, in the given order."""
        lengths = self.starts[1:][rows] - self.starts[:-1][rows]
        return self.from_lengths(lengths, self.codes[ranges(self.starts[rows], lengths)])


def ranges(first: Ints, lengths: Ints) -> Ints:
    """`range(first[i], first[i] + lengths[i])` for each i, end to end."""
    shift = np.repeat(first - (np.cumsum(lengths) - lengths), lengths)
    return shift + np.arange(len(shift))


def plain_label(value: Any) -> Label:
    """A label as a Python value. R and spreadsheets store whole numbers as floats."""
    if type(value) in (int, str):
        return value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str | Real):
        return value  # type: ignore[return-value]
    raise InputError(f"a label must be a number or text, not {value!r}")


def code_labels(values: Any) -> tuple[Ints, pd.Index]:
    """Return each value's code, -1 where it is missing, and the sorted labels that codes index.

    Numbers sort by value, and text after them by code point.
    """
    if isinstance(values, list | tuple):
        values = np.fromiter(values, object, len(values))
    elif isinstance(values, pd.Series):  # for a short column, its wrappers would take most time
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    try:
        codes, found = pd.factorize(values)
    except TypeError as error:
        raise InputError(f"a label must be a number or text ({error})") from None
    labels = pd.Index(found)
    if isinstance(labels.dtype, pd.ArrowDtype):  # pandas 2.2 lists NA for a wholly empty column
        labels = labels.dropna()
    if isinstance(labels.dtype, pd.StringDtype | pd.ArrowDtype) or labels.dtype == np.int64:
        order = labels.argsort()  # text by UTF-8 bytes, which is by code point
        labels = labels[order]
    else:
        plain = [plain_label(label) for label in labels.tolist()]
        order = sorted(range(len(plain)), key=lambda i: (isinstance(plain[i], str), plain[i]))
        labels = pd.Index([plain[i] for i in order])
    rank = np.full(len(labels) + 1, -1, np.int64)  # the spare entry keeps -1 as -1
    rank[order] = np.arange(len(labels))
    return rank[codes], labels
