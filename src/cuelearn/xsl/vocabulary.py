"""Lists of labels as a user gives them, and their codes."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.frozen import Frozen
from cuelearn.core.labels import Label, Ragged, code_labels
from cuelearn.core.spelling import composed

Sets = tuple[tuple[Label, ...], ...]


def is_missing(value: Any) -> bool:
    return pd.isna(value) is True


def as_list(name: str, values: Any) -> list[Any]:
    if isinstance(values, pd.DataFrame | np.ndarray):
        return np.atleast_1d(np.asarray(values)).tolist()
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, not {values!r}")
    return list(values)


def as_sets(name: str, rows: Any) -> Sets:
    """Each row's distinct labels. Missing ones, which pad the rows of a table, are dropped."""
    sets: list[Any] = []
    clean = functools.cache(lambda x: None if is_missing(x) else composed(x))
    for i, row in enumerate(as_list(name, rows)):
        labels = [row] if isinstance(row, str) or not isinstance(row, Iterable) else row
        if isinstance(labels, set | frozenset):  # its order, and so the draws, differ by process
            labels = sorted(labels, key=str)
        try:
            distinct = dict.fromkeys(map(clean, labels))
        except InputError as error:
            raise InputError(f"{name}[{i}]: {error}") from None
        except TypeError:  # a list, say, which cannot be looked up
            raise InputError(f"{name}[{i}]: a label must be a number or text: {row!r}") from None
        distinct.pop(None, None)
        sets.append(tuple(distinct))
    return tuple(sets)


def check_length(name: str, values: Sequence[Any], n: int, of: str) -> None:
    if len(values) != n:
        raise InputError(f"{name} has {len(values)} entries, but there are {n} {of}")


class Vocabulary(Frozen):
    """The words, or the objects, of a condition.

    Codes follow first appearance, so that renaming labels changes no random draw and no rounding.
    Labels met only in the test come last, past the edge of the matrix.
    """

    labels: pd.Index  # those of the training, sorted
    order: Ints  # the code of each sorted label
    trials: Ragged
    _code: dict[Label, int]

    def __init__(self, trials: Sets, tested: Iterable[Label]) -> None:
        sorted_codes, labels = code_labels(list(itertools.chain.from_iterable(trials)))
        codes, position = pd.factorize(sorted_codes)
        by_code = dict.fromkeys([*labels[position].tolist(), *tested])
        self._set(
            labels=labels,
            order=np.argsort(position),
            trials=Ragged.from_lengths([len(trial) for trial in trials], codes),
            _code={label: code for code, label in enumerate(by_code)},
        )

    @property
    def code(self) -> Mapping[Label, int]:
        """The code of each label, in the order of the codes."""
        return MappingProxyType(self._code)

    def __len__(self) -> int:
        return len(self.labels)
