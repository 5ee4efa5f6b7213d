"""A test table: the items of each condition, and what people did with them."""

import difflib
import itertools
from collections import defaultdict
from typing import Any, NamedTuple

from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Label
from cuelearn.core.spelling import NEVER_A_LABEL, NO_VALUE, folded, refuse_near_misses, refuse_twins
from cuelearn.io.tables import Source
from cuelearn.io.tables.headers import column_key, listing
from cuelearn.xsl.cells import Labels
from cuelearn.xsl.conditions import Condition, ForcedChoice
from cuelearn.xsl.tables import Key, Table, Training, label_of

_TEXT = ("word", "condition", "alternatives", "correct", "participant", "response")
_OPTIONAL = (*_TEXT[1:], "accuracy", "n_subj")
_PADDING = NEVER_A_LABEL | {"NA", "nan"}  # among alternatives, None may be "none of these"


class _Columns(NamedTuple):
    word: list[Any]
    alternatives: list[Labels]
    correct: list[Any]
    response: list[Any]
    accuracy: list[Any]
    n_subj: list[Any]


def with_test(
    training: Training, source: Source, separator: str | None, encoding: str
) -> list[Condition]:
    """The conditions of `training`, each with its rows of the test table."""
    table = Table(source, "test", encoding, columns=_TEXT[:1], optional=_OPTIONAL, text=_TEXT)
    _check_names(table)
    columns = _Columns(
        table.labels("word"),
        table.sets("alternatives", separator),
        *map(table.labels, ("correct", "response")),
        *map(table.numbers, ("accuracy", "n_subj")),
    )
    trials = training.trials(set(columns.word))
    empty = {None, *NO_VALUE}
    no_word = empty & set(columns.word)
    if no_word:
        no_word -= {word for words, _ in trials.values() for trial in words for word in trial}
    used = []
    for row, word in enumerate(columns.word):
        if word not in no_word:
            used.append(row)
        elif not empty.issuperset([*columns.alternatives[row], *(c[row] for c in columns[2:5])]):
            raise table.error(row, "word is empty")  # with nothing else, it is an instruction
    people = table.keys("participant", used) if "response" in table.frame else None
    tested = _match(table, used, training)
    return [
        _condition(table, columns, people, tested[key], label_of(key), *sides)
        if key in tested
        else Condition(*sides, label=label_of(key))
        for key, sides in trials.items()
    ]


def _check_names(table: Table) -> None:
    """Refuse columns that would be passed over, though they were meant to be read."""
    if "response" in table.frame and "participant" not in table.frame:
        raise InputError(f"{table.name} has responses, so it needs a column named participant")
    others = [name for name in table.frame if name not in (*_TEXT, *_OPTIONAL)]
    absent = [name for name in _OPTIONAL if name not in table.frame]
    for name in others:
        if meant := difflib.get_close_matches(column_key(name), absent, 1, 0.9):
            raise InputError(f"{table.name} has a column {name!r}; is it meant to be {meant[0]}?")
    if others and not {"accuracy", "response"} & set(table.frame):
        raise InputError(
            f"{table.name} has no column accuracy or response; rename the one that holds "
            f"the results or, if there are none, leave out {listing(others)}"
        )


def _match(table: Table, used: list[int], training: Training) -> dict[Key, list[int]]:
    """The rows of the test that belong to each condition."""
    groups = table.groups(used, any(participant is not None for _, participant in training.rows))
    names = {condition for condition, _ in training.rows}
    if len(names) == 1 == len({condition for condition, _ in groups}):  # it needs no name
        groups = {(next(iter(names)), who): rows for (_, who), rows in groups.items()}
    for key, rows in groups.items():
        if key not in training.rows:
            raise table.error(
                rows[0],
                f"the training has no condition {label_of(key)!r}; it has "
                + ", ".join(repr(label_of(known)) for known in list(training.rows)[:8])
                + ". Both tables must name it, in columns with the same names",
            )
    # Even A beside a: the trials of the one that is not tested would be lost to the other.
    tested = set(map(label_of, groups))
    refuse_near_misses(map(label_of, training.rows), tested, training.name, letters=True)
    return groups


def _condition(
    table: Table,
    columns: _Columns,
    people: list[Any] | None,
    rows: list[int],
    label: Any,
    words: list[Labels],
    objects: list[Labels],
) -> Condition:
    every = dict.fromkeys(itertools.chain.from_iterable(objects))
    items: dict[Any, int] = {}
    test: list[tuple[Any, Labels, Any]] = []
    accuracy, responses, sizes = [], [], set()
    offers: dict[Labels, tuple[Labels, frozenset[Label]]] = {}
    for row in rows:
        word, written = columns.word[row], columns.alternatives[row]
        try:
            if written not in offers:
                offered = tuple(o for o in written if o in every or o not in _PADDING) or (*every,)
                offers[written] = offered, frozenset(offered)
            offered, among = offers[written]
            right, chosen = columns.correct[row], columns.response[row]
            if right is not None and right not in among:
                right = _no_choice("correct", right, offered)
            if chosen is not None and chosen not in among:
                chosen = _no_choice("response", chosen, offered)
            # Participants who met the same item share it. An accuracy is always its own item.
            item = items.setdefault(row if people is None else (word, among, right), len(items))
            if item == len(test):
                test.append((word, offered, right))
            if people is not None:
                responses.append((people[row], item, chosen))
                continue
            a, n = columns.accuracy[row], columns.n_subj[row]
            accuracy.append(a if a is None else check_number("accuracy", a, 0, 1))
            sizes |= set() if n is None else {check_count("n_subj", n)}
            if len(sizes) > 1:
                raise InputError(f"n_subj is {n}, unlike in the condition's earlier rows")
        except InputError as error:
            raise table.error(row, str(error)) from None
    choice = ForcedChoice(*zip(*test, strict=True))
    _check_labels(table, rows[0], choice, set(itertools.chain.from_iterable(words)), set(every))
    n_subj = max(sizes, default=None)
    return Condition(words, objects, accuracy or None, choice, n_subj, label, responses or None)


def _no_choice(column: str, value: Label, offered: Labels) -> Any:
    """None for R's NA, PsychoPy's None and the like. Any other value is not on offer."""
    if value in NO_VALUE and folded(value) not in map(folded, offered):
        return None
    hint = "; it names an object, so rename a column that says who was right"
    hint = hint if column == "correct" and folded(value) in ("0", "1", "true", "false") else ""
    raise InputError(f"{column} is {value!r}, which is not among {list(offered[:20])}{hint}")


def _check_labels(
    table: Table, row: int, test: ForcedChoice, words: set[Label], objects: set[Label]
) -> None:
    """Refuse a test that would be scored, though it does not mean what the training does."""
    asked = set(test.words)
    offered = set(itertools.chain.from_iterable(test.objects))
    if set(test.correct or ()) - {None} in ({1}, {0, 1}) and min(len(asked), len(objects)) > 2:
        raise table.error(
            row, "correct is always 0 or 1; it names an object, so rename a column of scores"
        )
    # A corpus has both "the" and "The", so only the words that are tested matter.
    _check_case(f"{table.name}, with its training,", asked, words, deliberate=words & asked)
    _check_case(f"{table.name}, with its training,", offered | objects, objects, deliberate=words)
    if asked.isdisjoint(words):
        raise table.error(
            row,
            f"neither {test.words[0]!r} nor any other test word is in the training; "
            "check their spelling, and the separator of the training's labels",
        )


def _check_case(where: str, used: set[Label], trained: set[Label], deliberate: set[Label]) -> None:
    """Refuse a `used` label that has a twin, unless both are `deliberate`, as in SAMPA."""
    spellings = defaultdict(set)
    for label in used | trained:
        spellings[folded(label)].add(label)
    for twins in spellings.values():
        if len(twins) > 1 and twins & used and not twins <= deliberate:
            refuse_twins(sorted(twins), where, letters=not twins <= trained)
