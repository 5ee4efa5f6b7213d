"""A test table: the items of each condition, and what people did with them."""

import difflib
import itertools
import logging
from collections import defaultdict
from typing import Any, NamedTuple

import pandas as pd

from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Label
from cuelearn.core.spelling import (
    NEVER_A_LABEL,
    NO_VALUE,
    folded,
    refuse_near_misses,
    refuse_twins,
    typed,
)
from cuelearn.io.tables.answers import Answers, advice, report_dropped
from cuelearn.io.tables.cells import as_text
from cuelearn.io.tables.headers import column_key, listing
from cuelearn.io.tables.joining import FILE
from cuelearn.xsl.cells import Labels
from cuelearn.xsl.columns import KEYS, TEST, Request
from cuelearn.xsl.conditions import Condition, ForcedChoice
from cuelearn.xsl.sequence import check_files, check_people, check_phases
from cuelearn.xsl.tables import Key, Table, Training, condition_groups, label_of

_OPTIONAL = (*KEYS, *TEST[1:])
_PADDING = NEVER_A_LABEL | {"NA", "nan"}  # among alternatives, None may be "none of these"
_NOT_SCORES = (
    "rename a column of scores, or pass it over with columns={'correct': None} (--column correct=)"
)
_log = logging.getLogger("cuelearn")


class _Columns(NamedTuple):
    word: list[Any]
    alternatives: list[Labels]
    correct: list[Any]
    response: list[Any]
    accuracy: list[Any]
    n_subj: list[Any]


def with_test(training: Training, request: Request, answers: Answers) -> list[Condition]:
    """The conditions of `training`, each with its rows of the test table."""
    table = Table(request, "test", TEST[:1], _OPTIONAL)
    _check_names(table, training)
    if answers and "response" not in table.roles:
        raise InputError(f"{table.name} has no responses, so it takes no answers or no_answer")
    given = answers.recode(pd.Series(table.labels("response"), dtype=object))
    columns = _Columns(
        table.labels("word"),
        table.sets("alternatives"),
        table.labels("correct"),
        [None if pd.isna(x) else typed(as_text(x)) for x in given.tolist()],
        *(table.numbers(table.column(role)) for role in ("accuracy", "n_subj")),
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
    people = table.keys("participant", used) if "response" in table.roles else None
    tested = _match(table, used, training)
    check_files(training)
    if request.phases:
        check_phases(table, tested, training)
    if people:
        check_people(table, tested, people, columns.word)
    groups, strays = _groups(table, tested, people, training), list[Any]()
    conditions = []
    for key, sides in trials.items():
        results = (
            _results(table, columns, people, tested[key], *sides, strays) if key in tested else {}
        )
        conditions.append(Condition(*sides, label=label_of(key), groups=groups[key], **results))
    levels = (training.table.levels() if training.table else {}) | table.levels()
    for condition in conditions:
        condition._set(_levels=levels)
    if people:
        _check_answers(table, conditions, [people[row] for row in used], strays, answers)
    return conditions


def _check_answers(
    table: Table,
    conditions: list[Condition],
    people: list[Any],
    strays: list[Any],
    answers: Answers,
) -> None:
    """Refuse responses that are not on offer, unless they count as no answer."""
    values = [value for _, value, _ in strays]
    for row, value, offered in strays:
        if not answers.drops_others or folded(value) in map(folded, offered):
            problem = f"response is {value!r}, which is not among {list(offered[:20])}"
            raise table.error(row, problem + ("" if answers.drops_others else advice(values)))
    answered = [who for c in conditions if c.responses for who in c.responses.participant]
    report_dropped(values, len(answered), table.name)
    if silent := list(dict.fromkeys(people).keys() - set(answered)):
        _log.warning("%s has no answer from %s", table.name, listing(sorted(silent, key=str)))


def _groups(
    table: Table, tested: dict[Key, list[int]], people: list[Any] | None, training: Training
) -> dict[Key, dict[str, Any]]:
    """Each condition's grouping columns. The test's go before the training's of the same name."""
    sittings = defaultdict(list)
    for key, rows in tested.items():
        for row in rows:
            sittings[key, people[row] if people else None].append(row)
    own, found = table.constants(sittings), {}
    taken = {*own, *itertools.chain(*table.roles.values())}
    inherited = {name: v for name, v in training.constants().items() if name not in taken}
    for key in training.rows:
        found[key] = condition_groups(key, inherited)
    for name, values in own.items():
        for (key, who), value in (values or {}).items():
            if people:
                found[key].setdefault(name, {})[who] = value
            else:
                found[key][name] = value
    return found


def _check_names(table: Table, training: Training) -> None:
    """Refuse columns that would be passed over, though they were meant to be read."""
    roles, own = table.roles, table.request.own
    if "response" in roles and "participant" not in roles:
        raise InputError(
            f"{table.name} has responses, so it needs a column named participant, or one that is "
            "given that role, as in columns={'participant': 'file'} (--column participant=file)"
        )
    known = [roles, *([training.table.roles] if training.table else [])]
    if own.get("condition") and all(r.get("condition") != own["condition"] for r in known):
        raise InputError(f"{table.name} has no column {listing(own['condition'])}")
    used = {*itertools.chain(*roles.values()), *own, *(table.request.rows or ()), FILE}
    others = [name for name in table.frame if name not in used]
    absent = [role for role in _OPTIONAL if role not in roles and role not in own]
    for name in others:
        if meant := difflib.get_close_matches(column_key(name), absent, 1, 0.9):
            raise InputError(f"{table.name} has a column {name!r}; is it meant to be {meant[0]}?")
    if others and {"accuracy", "response"}.isdisjoint([*roles, *own]):
        raise InputError(
            f"{table.name} has no column accuracy or response; name the one that holds the "
            f"results with columns= (--column) or, if there are none, leave out {listing(others)}"
        )


def _match(table: Table, used: list[int], training: Training) -> dict[Key, list[int]]:
    """The rows of the test that belong to each condition."""
    groups = table.groups(used, any(participant is not None for _, participant in training.rows))
    names = {condition for condition, _ in training.rows}
    if len(names) == 1 == len({condition for condition, _ in groups}):  # it needs no name
        groups = {(next(iter(names)), who): rows for (_, who), rows in groups.items()}
    elif training.table is None:  # the names of order files are text, even 201
        groups = {(c if c is None else str(c), who): rows for (c, who), rows in groups.items()}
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


def _results(
    table: Table,
    columns: _Columns,
    people: list[Any] | None,
    rows: list[int],
    words: list[Labels],
    objects: list[Labels],
    strays: list[Any],
) -> dict[str, Any]:
    """The arguments of `Condition` that its test gives. Responses not on offer join `strays`."""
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
                right = _no_correct(right, offered)
            if chosen is not None and chosen not in among:
                strays += [] if _is_empty(chosen, offered) else [(row, chosen, offered)]
                chosen = None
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
    given = {"accuracy": accuracy or None, "responses": responses or None}
    return {"test": choice, "n_subj": max(sizes, default=None), **given}


def _is_empty(value: Label, offered: Labels) -> bool:
    """Whether a value is R's NA, PsychoPy's None or the like."""
    return value in NO_VALUE and folded(value) not in map(folded, offered)


def _no_correct(value: Label, offered: Labels) -> Any:
    if _is_empty(value, offered):
        return None
    hint = f"; it names an object, so {_NOT_SCORES}" * (
        folded(value) in ("0", "1", "true", "false")
    )
    raise InputError(f"correct is {value!r}, which is not among {list(offered[:20])}{hint}")


def _check_labels(
    table: Table, row: int, test: ForcedChoice, words: set[Label], objects: set[Label]
) -> None:
    """Refuse a test that would be scored, though it does not mean what the training does."""
    asked = set(test.words)
    offered = set(itertools.chain.from_iterable(test.objects))
    if set(test.correct or ()) - {None} in ({1}, {0, 1}) and min(len(asked), len(objects)) > 2:
        raise table.error(row, f"correct is always 0 or 1; it names an object, so {_NOT_SCORES}")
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
