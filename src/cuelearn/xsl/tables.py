"""Conditions from a researcher's training table and test table."""

import difflib
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Label
from cuelearn.io.tables import Source, read_table
from cuelearn.xsl.conditions import Condition, ForcedChoice

Trials = list[list[Any]]
Key = tuple[Any, Any]  # condition and participant; None where a table lacks the column
Training = dict[Key, tuple[Trials, Trials]]

_MARKS = re.compile("[,;|]")
_GAPS = re.compile(r"[\s,;|]+")
_INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")


def typed(text: str) -> Label:
    """A label from a file. `7` is a number, and `007` stays as it was typed."""
    return int(text) if _INTEGER.fullmatch(text) else text


class _Table:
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

    def labels(self, column: str, *, required: bool = False) -> list[Any]:
        cells = self.cells(column)
        label = {c: typed(c.strip()) if c and c.strip() else None for c in set(cells)}
        labels = [label[cell] for cell in cells]
        if required and column in self.frame and None in labels:
            raise self.error(labels.index(None), f"{column} is empty")
        return labels

    def sets(self, column: str, separator: str | None) -> Trials:
        """The labels in each cell. A DataFrame's cell may already be a list."""
        cells = ["" if cell is None else cell for cell in self.cells(column)]
        texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
        if separator is None and any(map(_MARKS.search, texts)):
            for text in texts:
                if any(len(part.split()) > 1 for part in _MARKS.split(text)):
                    raise self.error(
                        next(i for i, cell in enumerate(cells) if cell is text),
                        f"{text!r} has a space where other labels have punctuation between them; "
                        'say which separates labels, as in separator="," or separator=" "',
                    )
        split = _GAPS.split if separator is None else lambda text: text.split(separator)
        parts = {t: [typed(label) for part in split(t) if (label := part.strip())] for t in texts}
        return [parts[cell] if isinstance(cell, str) else list(cell) for cell in cells]

    def groups(self, *columns: str) -> dict[Any, list[int]]:
        rows = defaultdict(list)
        keys = zip(*(self.labels(column, required=True) for column in columns), strict=True)
        for row, key in enumerate(keys):
            rows[key].append(row)
        return rows


def read_training(source: Source, separator: str | None, encoding: str) -> Training:
    """Each condition's trials, in the order of `trial` if that is numeric, or else of the rows."""
    if separator == "":
        raise InputError("separator must not be empty")
    keys, lists = ("condition", "participant"), ("words", "objects")
    table = _Table(
        source, "training", encoding, columns=lists, optional=(*keys, "trial"), text=keys + lists
    )
    words, objects, numbers = *(table.sets(c, separator) for c in lists), table.cells("trial")
    if "trial" not in table.frame:
        numbers = list(range(len(words)))
    elif None in numbers:
        raise table.error(numbers.index(None), "trial is empty")
    elif all(str(number).isdecimal() for number in numbers):
        numbers = list(map(int, numbers))  # 09 is read as text
    training = {}
    for key, rows in table.groups(*keys).items():
        trials: dict[Any, list[int]] = defaultdict(list)
        for row, previous in zip(rows, [-1, *rows], strict=False):
            same = trials[numbers[row]]
            same.append(row)
            # A trial may take several rows in a run, each with one word and one object.
            single = all(len(words[r]) < 2 and len(objects[r]) < 2 for r in (same[0], row))
            if len(same) > 1 and not (single and same[-2] == previous):
                raise table.error(
                    row,
                    f"trial {numbers[row]} is also in row {same[0] + 1}; number the trials right "
                    "through, or tell them apart by a column named condition or participant",
                )
        order = list(trials) if any(isinstance(n, str) for n in trials) else sorted(trials)
        heard, seen = (
            [[x for r in trials[n] for x in of[r]] for n in order] for of in (words, objects)
        )
        training[key] = (heard, seen)
    return training


def from_tables(
    training: Training, test: Source | None, separator: str | None, encoding: str
) -> list[Condition]:
    """The conditions of `training`, each with its rows of the test table."""
    if test is None:
        return [Condition(*trials, label=_label(key)) for key, trials in training.items()]
    text = ("word", "condition", "alternatives", "correct", "participant", "response")
    optional = (*text[1:], "accuracy", "n_subj")
    table = _Table(test, "test", encoding, columns=text[:1], optional=optional, text=text)
    if "response" in table.frame and "participant" not in table.frame:
        raise InputError(f"{table.name} has responses, so it needs a column named participant")
    others = [name for name in table.frame if name not in (*text, *optional)]
    absent = [name for name in optional if name not in table.frame]
    for name in others:  # an optional column that is misspelt would be passed over
        if meant := difflib.get_close_matches(str(name).lower(), absent, 1, 0.9):
            raise InputError(f"{table.name} has a column {name!r}; is it meant to be {meant[0]}?")
    if others and not {"accuracy", "response"} & set(table.frame):
        raise InputError(
            f"{table.name} has no column accuracy or response; if the results are in "
            f"{others[0]!r}, rename it, and if there are none, leave it out"
        )
    columns = {name: table.labels(name) for name in ("correct", "participant", "response")}
    columns |= {name: table.cells(name) for name in ("accuracy", "n_subj")}
    columns["word"] = table.labels("word", required=True)
    columns["alternatives"] = table.sets("alternatives", separator)
    tested = _match(table, training)
    return [
        _condition(table, columns, tested.get(key, []), _label(key), *trials)
        for key, trials in training.items()
    ]


def _label(key: Key) -> Any:
    parts = [part for part in key if part is not None]
    return "/".join(map(str, parts)) if len(parts) > 1 else next(iter(parts), None)


def _match(table: _Table, training: Training) -> dict[Key, list[int]]:
    """The rows of the test that belong to each condition."""
    own_trials = any(participant is not None for _, participant in training)
    groups = table.groups("condition", "participant" if own_trials else "")
    names = {condition for condition, _ in training}
    if len(names) == 1 == len({condition for condition, _ in groups}):  # it needs no name
        groups = {(next(iter(names)), who): rows for (_, who), rows in groups.items()}
    for key, rows in groups.items():
        if key not in training:
            raise table.error(
                rows[0],
                f"the training has no condition {_label(key)!r}; it has "
                + ", ".join(repr(_label(known)) for known in list(training)[:8])
                + ". Both tables must name it, in columns with the same names",
            )
    tested = {str(_label(key)).casefold(): _label(key) for key in groups}
    for label in (_label(key) for key in training if key not in groups):
        if twin := tested.get(str(label).casefold()):  # its trials would be lost to the other
            raise InputError(
                f"the training has both {label!r} and {twin!r}, and {table.name} only {twin!r}; "
                "spell them alike if they are one condition"
            )
    return groups


def _condition(
    table: _Table,
    columns: dict[str, list[Any]],
    rows: list[int],
    label: Any,
    words: Trials,
    objects: Trials,
) -> Condition:
    if not rows:
        return Condition(words, objects, label=label)
    if not {columns["word"][row] for row in rows} & {word for trial in words for word in trial}:
        raise table.error(
            rows[0],
            f"neither {columns['word'][rows[0]]!r} nor any other test word is in the training; "
            "check their spelling, and the separator of the training's labels",
        )
    every = list(dict.fromkeys(o for trial in objects for o in trial))
    items: dict[Any, int] = {}
    test: list[tuple[Any, Any, Any]] = []
    accuracy, responses, sizes = [], [], set()
    has_responses = "response" in table.frame
    for row in rows:
        word, right, chosen = (
            columns["word"][row],
            columns["correct"][row],
            columns["response"][row],
        )
        offered = columns["alternatives"][row]
        # R writes an empty cell as NA, so that is a label only where an object has it.
        if not offered or (offered == ["NA"] and "NA" not in every):
            offered = every
        if "NA" in (right, chosen) and "NA" not in offered:
            right, chosen = (None if label == "NA" else label for label in (right, chosen))
        for name, value in (("correct", right), ("response", chosen)):
            if value is not None and value not in offered:
                raise table.error(row, f"{name} is {value!r}, which is not among {offered[:20]}")
        # Participants who met the same item share it. An accuracy is always its own item.
        key = (word, frozenset(offered), right) if has_responses else row
        if items.setdefault(key, len(items)) == len(test):
            test.append((word, offered, right))
        try:
            if has_responses:
                if columns["participant"][row] is None:
                    raise InputError("participant is empty")
                responses.append((columns["participant"][row], items[key], chosen))
                continue
            a, n = columns["accuracy"][row], columns["n_subj"][row]
            accuracy.append(a if a is None else check_number("accuracy", a, 0, 1))
            sizes |= set() if n is None else {check_count("n_subj", n)}
            if len(sizes) > 1:
                raise InputError(f"n_subj is {n}, unlike in the condition's earlier rows")
        except InputError as error:
            raise table.error(row, str(error)) from None
    choice = ForcedChoice(*zip(*test, strict=True))
    n_subj = max(sizes, default=None)
    return Condition(words, objects, accuracy or None, choice, n_subj, label, responses or None)
