"""A researcher's tables of labels, and the trials of a training table."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.core.labels import Label, plain_label
from cuelearn.core.spelling import NO_VALUE, refuse_twins, tidy, typed
from cuelearn.io.tables import Source, read_table
from cuelearn.io.tables.headers import column_key
from cuelearn.xsl.cells import Labels, read_lists, without_padding
from cuelearn.xsl.vocabulary import as_sets

Key = tuple[Any, Any]  # condition and participant; None where a table lacks the column
Sides = tuple[list[Labels], list[Labels]]  # the words, and the objects, of each trial

_MARKS = re.compile("[,;|]")
_GAPS = re.compile(r"[\s,;|]+")


def label_of(key: Key) -> Any:
    """A condition's name, such as `massed`, or `massed/p1` if it is one participant's own."""
    parts = [part for part in key if part is not None]
    return "/".join(map(str, parts)) if len(parts) > 1 else next(iter(parts), None)


class Table:
    """A table whose errors name the file and the row, counted from 1 below the header."""

    def __init__(self, source: Source, name: str, encoding: str, **names: Sequence[str]) -> None:
        self.frame = read_table(source, encoding=encoding, **names)  # type: ignore[arg-type]
        self.name = f"the {name} table" if isinstance(source, pd.DataFrame) else str(source)

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, row {row + 1}: {message}")

    def cells(self, column: str) -> list[Any]:
        if column not in self.frame:
            return [None] * len(self.frame)
        return self.frame[column].to_numpy(object, na_value=None).tolist()

    def labels(self, column: str) -> list[Any]:
        """The one label in each cell, or None."""
        cells = self.cells(column)
        try:
            texts = set(cells) - {None}
        except TypeError:
            raise InputError(f"{self.name} must have one label in each cell of {column}") from None
        label = {text: typed(text.strip()) for text in texts if text.strip()}
        return list(map(label.get, cells))

    def numbers(self, column: str) -> list[Any]:
        """The cells, as numbers unless one holds other text than a mark of a missing value."""
        cells = self.cells(column)
        if column not in self.frame or self.frame[column].dtype.kind != "O":
            return cells
        cells = [None if str(cell) in NO_VALUE else cell for cell in cells]  # n/a, or 09, is text
        numbers = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").tolist()
        pairs = zip(cells, numbers, strict=True)
        return [cell if pd.isna(number) else plain_label(number) for cell, number in pairs]

    def sets(self, column: str, separator: str | None) -> list[Labels]:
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
        lists = iter(as_sets(column, [cell for cell in cells if not isinstance(cell, str)]))
        return [
            found[texts[cell]]
            if isinstance(cell, str)
            else tuple(label(x) if isinstance(x, str) else x for x in next(lists))
            for cell in cells
        ]

    def keys(self, column: str, rows: list[int]) -> list[Any]:
        """The condition, or the participant, of each row. Those in `rows` must have one."""
        labels = self.labels(column)
        if column in self.frame:
            distinct = list(dict.fromkeys(labels))
            missing = set(distinct) - (set(tidy(distinct)) - {None})
            if missing and (empty := [row for row in rows if labels[row] in missing]):
                raise self.error(empty[0], f"{column} is empty")
            refuse_twins(distinct, f"{self.name}: column {column}", letters=column == "participant")
        return labels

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

    def trials(self, tested: Collection[Label] = ()) -> dict[Key, Sides]:
        """Each condition's words and objects. A `tested` word is never taken for padding."""
        heard = without_padding(self.words, tested, f"the words of {self.name}")
        seen = without_padding(self.objects, tested, f"the objects of {self.name}")
        return {key: (_joined(heard, rows), _joined(seen, rows)) for key, rows in self.rows.items()}


def _joined(cells: list[Labels], trials: list[list[int]]) -> list[Labels]:
    return [
        cells[rows[0]] if len(rows) == 1 else tuple(x for row in rows for x in cells[row])
        for rows in trials
    ]


def read_training(source: Source, separator: str | None, encoding: str) -> Training:
    """Each condition's trials, in the order of `trial` if that is numeric, or else of the rows."""
    keys, lists = ("condition", "participant"), ("words", "objects")
    table = Table(
        source, "training", encoding, columns=lists, optional=(*keys, "trial"), text=keys + lists
    )
    words, objects, numbers = *(table.sets(c, separator) for c in lists), table.numbers("trial")
    headings = {cell for cell in set(words) if len(cell) == 1 and column_key(cell[0]) == "words"}
    for row, cell in enumerate(words if headings else ()):
        if cell in headings and list(map(column_key, objects[row])) == ["objects"]:
            raise table.error(row, "the header is repeated, as when files are joined; delete it")
    # A row with no labels and no number is an instruction screen.
    used = [
        row
        for row, number in enumerate(numbers)
        if number is not None or not NO_VALUE.issuperset(words[row] + objects[row])
    ]
    if "trial" not in table.frame:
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
                    f"trial {numbers[row]} is also in row {same[0] + 1}; number the trials right "
                    "through, or tell them apart by a column named condition or participant",
                )
        order = list(trials) if any(isinstance(n, str) for n in trials) else sorted(trials)
        conditions[key] = [trials[number] for number in order]
    return Training(table.name, words, objects, conditions)
