"""The trials of each condition, from a training table."""

import itertools
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from cuelearn.core.labels import Label
from cuelearn.core.spelling import NO_VALUE
from cuelearn.io.tables.headers import column_key
from cuelearn.xsl.cells import Labels, without_padding
from cuelearn.xsl.columns import KEYS, Request
from cuelearn.xsl.tables import Key, Table

Sides = tuple[list[Labels], list[Labels]]  # the words, and the objects, of each trial


class Training(NamedTuple):
    """The rows of a training table or the lines of an order file, and the trials that they form."""

    name: str
    words: list[Labels]
    objects: list[Labels]
    rows: dict[Key, list[list[int]]]  # for each condition, those of each trial
    table: Table | None = None

    def groups(self, taken: Collection[str] = ()) -> dict[Key, dict[str, Any]]:
        """Each condition's grouping columns, without those whose names are `taken`."""
        rows = {key: list(itertools.chain(*trials)) for key, trials in self.rows.items()}
        # One participant's own condition is also in the group of its name.
        found = {key: {} if None in key else {"condition": key[0]} for key in rows}
        for name, values in self.table.constants(rows).items() if self.table else ():
            for key in () if name in taken else values:
                found[key][name] = values[key]
        return found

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


def read_training(request: Request) -> Training:
    """Each condition's trials, in the order of `trial` if that is numeric, or else of the rows."""
    table = Table(request, "training", ("words", "objects"), (*KEYS, "trial"))
    words, objects = table.sets("words"), table.sets("objects")
    numbers = table.numbers("trial")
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
    if not (counters := table.roles.get("trial", ())):
        numbers = list(range(len(words)))
    elif empty := [row for row in used if numbers[row] is None]:
        raise table.error(empty[0], "trial is empty")
    conditions = {}
    for key, rows in table.by_condition(used).items():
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
