"""A researcher's table of training or of a test, read by the roles of its columns."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.core.labels import plain_label
from cuelearn.core.spelling import NO_VALUE, TEXT, refuse_twins, tidy, tidy_column, typed
from cuelearn.io.folders import source_name
from cuelearn.io.tables import describe_place, read_located
from cuelearn.io.tables.headers import column_key, match_column
from cuelearn.io.tables.joining import ORIGIN
from cuelearn.xsl.cells import Labels, read_lists
from cuelearn.xsl.columns import KEYS, Own, Request
from cuelearn.xsl.vocabulary import as_sets

Key = tuple[Any, Any]  # condition and participant; None where a table lacks the column

_NUMBERS = ("trial", "accuracy", "n_subj")
_MARKS = re.compile("[,;|]")
_GAPS = re.compile(r"[\s,;|]+")


def label_of(key: tuple[Any, ...]) -> Any:
    """A condition's name, such as `massed`, or `massed/p1` if it is one participant's own."""
    parts = _filled(key)
    return "/".join(map(str, parts)) if len(parts) > 1 else next(iter(parts), None)


def _filled(cells: tuple[Any, ...]) -> Labels:
    return tuple(cell for cell in cells if cell is not None)


class Table:
    """A table whose columns go by their roles, and whose errors name the file and the row."""

    def __init__(
        self, request: Request, name: str, needed: Sequence[str], others: Sequence[str]
    ) -> None:
        own = {role: request.own[role] for role in (*needed, *others) if role in request.own}
        # Only one of two tables may have a key: people can share their training, say.
        sure = [r for r in own if r not in KEYS or request.phases]
        sure += ["participant"] * ("participant" in own and "response" in others)
        claimed = {column_key(column) for columns in own.values() for column in columns}
        usual = [r for r in (*needed, *others) if r not in sure and own.get(r) != ()]
        usual = [role for role in usual if role not in claimed or role in needed]
        columns = [c for role in sure for c in own[role]] + [r for r in usual if r in needed]
        optional = [c for columns in own.values() for c in columns] + usual
        labels = [role for role in (*needed, *others) if role not in _NUMBERS]
        self.frame = read_located(
            request.source,
            columns=dict.fromkeys(columns),
            optional=dict.fromkeys(optional),
            text=[c for role in labels for c in (*own.get(role, ()), *[role] * (role in usual))],
            rows=request.rows,
            names=request.names,
            encoding=request.encoding,
        )
        self.roles: Own = {role: (role,) for role in usual if role in self.frame}
        self.roles |= {r: c for r, c in own.items() if c and set(c) <= set(self.frame.columns)}
        self.name, self.request = source_name(request.source, f"the {name} table"), request
        joined = self.frame.index.names == ORIGIN
        self.files = self.frame.index.get_level_values(0).tolist() if joined else []  # of each row

    def place(self, row: int) -> str:
        """A row's number in its file, counted from 1 below the header."""
        index = self.frame.index
        if self.files:
            return describe_place(index, row)
        was_picked = self.request.rows and index.dtype.kind == "i"
        return f"row {(index[row] if was_picked else row) + 1}"

    def error(self, row: int, message: str) -> InputError:
        where = "" if self.files else f"{self.name}, "
        return InputError(f"{where}{self.place(row)}: {message}")

    def _read(
        self,
        role: str,
        read: Callable[[str], list[Any]],
        join: Callable[[tuple[Any, ...]], Any],
        absent: Any = None,
    ) -> list[Any]:
        """A role's value in each row: `read` from its column, or joined from its several."""
        parts = list(map(read, self.roles.get(role, ())))
        if len(parts) > 1:
            return list(map(join, zip(*parts, strict=True)))
        return parts[0] if parts else [absent] * len(self.frame)

    def labels(self, role: str) -> list[Any]:
        """The one label in each row, or None."""
        return self._read(role, self._labels, label_of)

    def numbers(self, role: str) -> list[Any]:
        """The number in each row, or None. Several columns give a tuple."""
        return self._read(role, self._numbers, lambda row: None if None in row else row)

    def sets(self, role: str) -> list[Labels]:
        """The labels of each row. Several columns hold one each, unless there is a separator."""
        if len(self.roles.get(role, ())) > 1 and self.request.separator is None:
            return self._read(role, self._labels, _filled)
        return self._read(role, self._split, lambda row: sum(row, ()), ())

    def keys(self, role: str, rows: list[int]) -> list[Any]:
        """The condition, or the participant, of each row. Those in `rows` must have one."""

        def checked(column: str) -> list[Any]:
            labels = self._labels(column)
            distinct = list(dict.fromkeys(labels))
            missing = set(distinct) - (set(tidy(distinct)) - {None})
            if missing and (empty := [row for row in rows if labels[row] in missing]):
                raise self.error(empty[0], f"{column} is empty")
            refuse_twins(distinct, f"{self.name}: column {column}", letters=role == "participant")
            return labels

        return self._read(role, checked, label_of)

    def _cells(self, column: str) -> list[Any]:
        return self.frame[column].to_numpy(object, na_value=None).tolist()

    def _labels(self, column: str) -> list[Any]:
        cells = self._cells(column)
        try:
            texts = set(cells) - {None}
        except TypeError:
            raise InputError(f"{self.name} must have one label in each cell of {column}") from None
        label = {text: typed(text.strip()) for text in texts if text.strip()}
        return list(map(label.get, cells))

    def _numbers(self, column: str) -> list[Any]:
        """The cells, as numbers unless one holds other text than a mark of a missing value."""
        cells = self._cells(column)
        if self.frame[column].dtype.kind not in TEXT:
            return cells
        cells = [None if str(cell) in NO_VALUE else cell for cell in cells]  # n/a, or 09, is text
        numbers = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").tolist()
        pairs = zip(cells, numbers, strict=True)
        return [cell if pd.isna(number) else plain_label(number) for cell, number in pairs]

    def _split(self, column: str) -> list[Labels]:
        """The labels in each cell. A DataFrame's cell may already be a list."""
        cells = ["" if cell is None else cell for cell in self._cells(column)]
        texts = {cell: cell.strip() for cell in cells if isinstance(cell, str)}
        try:
            found = read_lists(texts.values())
        except InputError as error:
            raise InputError(f"{self.name}, column {column}: {error}") from None
        separator = self.request.separator
        plain = [text for text in texts.values() if text not in found]
        if separator is None and any(map(_MARKS.search, plain)):
            for text in plain:
                if any(len(part.split()) > 1 for part in _MARKS.split(text)):
                    raise self.error(
                        [str(cell).strip() for cell in cells].index(text),
                        f"{text!r} has a space where other labels have punctuation between them; "
                        'say which separates labels, as in separator="," or separator=" "',
                    )
        split = _GAPS.split if separator is None else lambda text: text.split(separator)
        label = functools.cache(lambda part: typed(part.strip()))
        found |= {text: tuple(label(p) for p in split(text) if p.strip()) for text in plain}
        lists = iter(as_sets(column, [cell for cell in cells if not isinstance(cell, str)]))
        return [
            found[texts[cell]]
            if isinstance(cell, str)
            else tuple(label(x) if isinstance(x, str) else x for x in next(lists))
            for cell in cells
        ]

    def constants(self, groups: Mapping[Any, list[int]]) -> dict[str, dict[Any, Any]]:
        """Each column with no role, with its value in each group of rows unless it varies."""
        spent = {
            c for role, own in self.roles.items() for c in own if role not in KEYS or c == role
        }
        spent |= {column for column in self.frame if match_column(self.request.phases, column)}
        rows = np.fromiter(itertools.chain.from_iterable(groups.values()), np.int64)
        firsts = np.array([group[0] for group in groups.values()], np.int64)
        leader = firsts.repeat(list(map(len, groups.values())))
        found: dict[str, dict[Any, Any]] = {}
        for name, column in self.frame.items():
            if name in spent:
                continue
            name = f"{name}_input" if column_key(name) in KEYS else str(name)
            try:
                codes, values = pd.factorize(tidy_column(column))
            except InputError:  # its cells hold lists
                continue
            if (codes[rows] != codes[leader]).any():
                found[name] = {}
            elif (codes[firsts] >= 0).any():
                plain = np.array([*values.tolist(), None], object)
                found[name] = dict(zip(groups, plain[codes[firsts]].tolist(), strict=True))
        return found

    def levels(self) -> dict[Any, list[Any]]:
        """The order of each Categorical's or R factor's levels, whose first is the reference."""
        return {
            name: [level for level in dict.fromkeys(tidy(levels.tolist())) if level is not None]
            for name, dtype in self.frame.dtypes.items()
            if (levels := getattr(dtype, "categories", None)) is not None
        }

    def by_condition(self, rows: list[int], by_person: bool = True) -> dict[Key, list[int]]:
        """Those of `rows` that belong to each condition."""
        condition = self.keys("condition", rows)
        participant = self.keys("participant" if by_person else "", rows)
        groups = defaultdict(list)
        for row in rows:
            groups[condition[row], participant[row]].append(row)
        return groups
