"""A researcher's tables of labels, and the trials of a training table."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.core.labels import Label, plain_label
from cuelearn.core.spelling import NO_VALUE, TEXT, refuse_twins, tidy, tidy_column, typed
from cuelearn.io.folders import source_name
from cuelearn.io.tables import describe_place, read_located
from cuelearn.io.tables.headers import column_key, match_column
from cuelearn.io.tables.joining import ORIGIN
from cuelearn.xsl.cells import Labels, read_lists, without_padding
from cuelearn.xsl.columns import KEYS, Own, Request
from cuelearn.xsl.vocabulary import as_sets

Key = tuple[Any, Any]  # condition and participant; None where a table lacks the column
Sides = tuple[list[Labels], list[Labels]]  # the words, and the objects, of each trial

_NUMBERS = ("trial", "accuracy", "n_subj")
_MARKS = re.compile("[,;|]")
_GAPS = re.compile(r"[\s,;|]+")


def label_of(key: tuple[Any, ...]) -> Any:
    """A condition's name, such as `massed`, or `massed/p1` if it is one participant's own."""
    parts = [part for part in key if part is not None]
    return "/".join(map(str, parts)) if len(parts) > 1 else next(iter(parts), None)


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
        self._has_places = self.frame.index.names == ORIGIN
        self._was_picked = bool(request.rows) and self.frame.index.dtype.kind == "i"

    def place(self, row: int) -> str:
        """A row's number in its file, counted from 1 below the header."""
        if self._has_places:
            return describe_place(self.frame.index, row)
        return f"row {(self.frame.index[row] if self._was_picked else row) + 1}"

    def error(self, row: int, message: str) -> InputError:
        where = "" if self._has_places else f"{self.name}, "
        return InputError(f"{where}{self.place(row)}: {message}")

    def cells(self, column: str | None) -> list[Any]:
        if column is None:
            return [None] * len(self.frame)
        return self.frame[column].to_numpy(object, na_value=None).tolist()

    def column(self, role: str) -> str | None:
        return self.roles[role][0] if role in self.roles else None

    def _labels(self, column: str | None) -> list[Any]:
        cells = self.cells(column)
        try:
            texts = set(cells) - {None}
        except TypeError:
            raise InputError(f"{self.name} must have one label in each cell of {column}") from None
        label = {text: typed(text.strip()) for text in texts if text.strip()}
        return list(map(label.get, cells))

    def labels(self, role: str) -> list[Any]:
        """The one label in each cell, or None."""
        return self._labels(self.column(role))

    def numbers(self, column: str | None) -> list[Any]:
        """The cells, as numbers unless one holds other text than a mark of a missing value."""
        cells = self.cells(column)
        if column is None or self.frame[column].dtype.kind not in TEXT:
            return cells
        cells = [None if str(cell) in NO_VALUE else cell for cell in cells]  # n/a, or 09, is text
        numbers = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").tolist()
        pairs = zip(cells, numbers, strict=True)
        return [cell if pd.isna(number) else plain_label(number) for cell, number in pairs]

    def sets(self, role: str) -> list[Labels]:
        """The labels of each row. Several columns hold one each, unless there is a separator."""
        columns, separator = self.roles.get(role, ()), self.request.separator
        if len(columns) < 2:
            return self._split(self.column(role), separator)
        if separator is not None:
            parts = zip(*(self._split(column, separator) for column in columns), strict=True)
            return [sum(row, ()) for row in parts]
        rows = zip(*map(self._labels, columns), strict=True)
        return [tuple(label for label in row if label is not None) for row in rows]

    def _split(self, column: str | None, separator: str | None) -> list[Labels]:
        """The labels in each cell. A DataFrame's cell may already be a list."""
        cells = ["" if cell is None else cell for cell in self.cells(column)]
        texts = {cell: cell.strip() for cell in cells if isinstance(cell, str)}
        try:
            found = read_lists(texts.values())
        except InputError as error:
            raise InputError(f"{self.name}, column {column}: {error}") from None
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
        lists = iter(as_sets(str(column), [cell for cell in cells if not isinstance(cell, str)]))
        return [
            found[texts[cell]]
            if isinstance(cell, str)
            else tuple(label(x) if isinstance(x, str) else x for x in next(lists))
            for cell in cells
        ]

    def keys(self, role: str, rows: list[int]) -> list[Any]:
        """The condition, or the participant, of each row. Those in `rows` must have one."""
        parts = []
        for column in self.roles.get(role, ()):
            parts.append(labels := self._labels(column))
            distinct = list(dict.fromkeys(labels))
            missing = set(distinct) - (set(tidy(distinct)) - {None})
            if missing and (empty := [row for row in rows if labels[row] in missing]):
                raise self.error(empty[0], f"{column} is empty")
            refuse_twins(distinct, f"{self.name}: column {column}", letters=role == "participant")
        if len(parts) > 1:
            return list(map(label_of, zip(*parts, strict=True)))
        return parts[0] if parts else self.cells(None)

    def constants(self, groups: Mapping[Any, list[int]]) -> dict[str, dict[Any, Any] | None]:
        """For each column with no role, its value in each group of rows, or None if it varies."""
        spent = {
            c for role, own in self.roles.items() for c in own if role not in KEYS or c == role
        }
        spent |= {column for column in self.frame if match_column(self.request.phases, column)}
        rows = np.fromiter(itertools.chain.from_iterable(groups.values()), np.int64)
        firsts = np.array([group[0] for group in groups.values()], np.int64)
        leader = firsts.repeat(list(map(len, groups.values())))
        found: dict[str, dict[Any, Any] | None] = {}
        for name, column in self.frame.items():
            if name in spent:
                continue
            name = f"{name}_input" if column_key(name) in KEYS else str(name)
            try:
                codes, values = pd.factorize(tidy_column(column))
            except InputError:  # its cells hold lists
                continue
            if (codes[rows] != codes[leader]).any():
                found[name] = None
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

    def groups(self, rows: list[int], by_person: bool = True) -> dict[Key, list[int]]:
        """Those of `rows` that belong to each condition."""
        condition = self.keys("condition", rows)
        participant = self.keys("participant" if by_person else "", rows)
        groups = defaultdict(list)
        for row in rows:
            groups[condition[row], participant[row]].append(row)
        return groups


class Training(NamedTuple):
    """The rows of a training table or the lines of an order file, and the trials that they form."""

    name: str
    words: list[Labels]
    objects: list[Labels]
    rows: dict[Key, list[list[int]]]  # for each condition, those of each trial
    table: Table | None = None

    def constants(self) -> dict[str, dict[Key, Any] | None]:
        """See `Table.constants`."""
        rows = {key: list(itertools.chain(*trials)) for key, trials in self.rows.items()}
        return self.table.constants(rows) if self.table else {}

    def trials(self, tested: Collection[Label] = ()) -> dict[Key, Sides]:
        """Each condition's words and objects. A `tested` word is never taken for padding."""
        heard = without_padding(self.words, tested, f"the words of {self.name}")
        seen = without_padding(self.objects, tested, f"the objects of {self.name}")
        return {key: (_joined(heard, rows), _joined(seen, rows)) for key, rows in self.rows.items()}


def condition_groups(key: Key, constants: Mapping[str, Any]) -> dict[str, Any]:
    """What describes a whole condition. One participant's own is also in the group of its name."""
    own = {name: values[key] for name, values in constants.items() if values}
    return own if None in key else {"condition": key[0], **own}


def _joined(cells: list[Labels], trials: list[list[int]]) -> list[Labels]:
    return [
        cells[rows[0]] if len(rows) == 1 else tuple(x for row in rows for x in cells[row])
        for rows in trials
    ]


def read_training(request: Request) -> Training:
    """Each condition's trials, in the order of `trial` if that is numeric, or else of the rows."""
    table = Table(request, "training", ("words", "objects"), (*KEYS, "trial"))
    words, objects = table.sets("words"), table.sets("objects")
    counters = table.roles.get("trial", ())
    numbers = table.numbers(table.column("trial"))
    if len(counters) > 1:
        places = zip(*map(table.numbers, counters), strict=True)
        numbers = [None if None in place else place for place in places]
    heard, seen = ([*map(column_key, table.roles[role])] for role in ("words", "objects"))
    headings = {cell for cell in set(words) if [*map(column_key, cell)] == heard}
    for row, cell in enumerate(words if headings else ()):
        if cell in headings and list(map(column_key, objects[row])) == seen:
            raise table.error(row, "the header is repeated, as when files are joined; delete it")
    # A row with no labels and no number is an instruction screen.
    used = [
        row
        for row, number in enumerate(numbers)
        if number is not None or not NO_VALUE.issuperset(words[row] + objects[row])
    ]
    if not counters:
        numbers = list(range(len(words)))
    elif empty := [row for row in used if numbers[row] is None]:
        raise table.error(empty[0], "trial is empty")
    conditions = {}
    for key, rows in table.groups(used).items():
        trials: dict[Any, list[int]] = defaultdict(list)
        for row, previous in zip(rows, [-1, *rows], strict=False):
            same = trials[numbers[row]]
            same.append(row)
            # A trial may take several rows in a run, each with one word and one object.
            if len(same) > 1 and (
                same[-2] != previous
                or any(len(words[r]) > 1 or len(objects[r]) > 1 for r in (same[0], row))
            ):
                raise table.error(
                    row,
                    f"trial {numbers[row]} is also in {table.place(same[0])}; number the trials "
                    "right through, or tell them apart by a column named condition or participant",
                )
        parts = itertools.chain.from_iterable(trials) if len(counters) > 1 else trials
        order = list(trials) if any(isinstance(n, str) for n in parts) else sorted(trials)
        conditions[key] = [trials[number] for number in order]
    return Training(table.name, words, objects, conditions, table)
