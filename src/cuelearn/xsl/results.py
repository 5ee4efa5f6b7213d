"""A test table: the items of each condition, and what people did with them."""

import difflib
import functools
import itertools
import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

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
from cuelearn.xsl.tables import Key, Table, label_of
from cuelearn.xsl.training import Sides, Training

_OPTIONAL = (*KEYS, *TEST[1:])
_PADDING = NEVER_A_LABEL | {"NA", "nan"}  # among alternatives, None may be "none of these"
_NOT_SCORES = (
    "rename a column of scores, or pass it over with columns={'correct': None} (--column correct=)"
)
_log = logging.getLogger("cuelearn")


def with_test(training: Training, request: Request, answers: Answers) -> list[Condition]:
    """The conditions of `training`, each with its rows of the test table."""
    table = Table(request, "test", TEST[:1], _OPTIONAL)
    _check_names(table, training)
    test = _Test(table, answers)
    trials = training.trials(set(test.word))
    used = test.rows_with_words(trials.values())
    people = table.keys("participant", used) if "response" in table.roles else []
    tested = _match(table, used, training)
    check_files(training)
    if request.phases:
        check_phases(table, tested, training)
    if people:
        check_people(table, tested, people, test.word)
    groups = _groups(table, tested, people, training)
    levels = (training.table.levels() if training.table else {}) | table.levels()
    conditions = []
    for key, sides in trials.items():
        results = test.results(tested[key], sides, people) if key in tested else {}
        conditions.append(Condition(*sides, label=label_of(key), groups=groups[key], **results))
        conditions[-1]._set(_levels=levels)
    if people:
        test.check_answers(conditions, {people[row] for row in used})
    return conditions


class _Test:
    """The cells of a test table, and the items and results that they make."""

    def __init__(self, table: Table, answers: Answers) -> None:
        if answers and "response" not in table.roles:
            raise InputError(f"{table.name} has no responses, so it takes no answers or no_answer")
        self.table, self.drops_others = table, answers.drops_others
        given = answers.recode(pd.Series(table.labels("response"), dtype=object))
        self.response = [None if pd.isna(x) else typed(as_text(x)) for x in given.tolist()]
        self.word, self.correct = table.labels("word"), table.labels("correct")
        self.alternatives = table.sets("alternatives")
        self.accuracy, self.n_subj = table.numbers("accuracy"), table.numbers("n_subj")
        self.strays: list[tuple[int, Any, Labels]] = []  # row, response, and what was on offer

    def rows_with_words(self, trials: Iterable[Sides]) -> list[int]:
        """A mark such as NA is a word if it is trained. The other rows must be instructions."""
        empty = {None, *NO_VALUE}
        if no_word := empty & set(self.word):
            no_word -= {word for words, _ in trials for trial in words for word in trial}
        results, used = (self.correct, self.response, self.accuracy), []
        for row, word in enumerate(self.word):
            if word not in no_word:
                used.append(row)
            elif not empty.issuperset([*self.alternatives[row], *(c[row] for c in results)]):
                raise self.table.error(row, "word is empty")
        return used

    def results(self, rows: list[int], sides: Sides, people: list[Any]) -> dict[str, Any]:
        """The arguments of `Condition` that its rows of the test give."""
        words, objects = (dict.fromkeys(itertools.chain.from_iterable(side)) for side in sides)

        @functools.cache
        def on_offer(written: Labels) -> tuple[Labels, frozenset[Label]]:
            offered = tuple(o for o in written if o in objects or o not in _PADDING) or (*objects,)
            return offered, frozenset(offered)

        items: dict[Any, int] = {}
        test: list[tuple[Any, Labels, Any]] = []
        responses = []
        for row in rows:
            word, right, chosen = self.word[row], self.correct[row], self.response[row]
            offered, among = on_offer(self.alternatives[row])
            if right is not None and right not in among:
                if not _is_empty(right, offered):
                    raise self.table.error(row, _not_an_object(right, offered))
                right = None
            if chosen is not None and chosen not in among:
                self.strays += [] if _is_empty(chosen, offered) else [(row, chosen, offered)]
                chosen = None
            # Participants who met the same item share it. An accuracy is always its own item.
            item = items.setdefault((word, among, right) if people else row, len(items))
            if item == len(test):
                test.append((word, offered, right))
            if people:
                responses.append((people[row], item, chosen))
        given = {"responses": responses} if people else self._means(rows)
        choice = ForcedChoice(*zip(*test, strict=True))
        _check_labels(self.table, rows[0], choice, set(words), set(objects))
        return {"test": choice, **given}

    def _means(self, rows: list[int]) -> dict[str, Any]:
        sizes = set()
        for row in rows:
            try:
                if self.accuracy[row] is not None:
                    check_number("accuracy", self.accuracy[row], 0, 1)
                if (n := self.n_subj[row]) is not None:
                    sizes.add(check_count("n_subj", n))
                if len(sizes) > 1:
                    raise InputError(f"n_subj is {n}, unlike in the condition's earlier rows")
            except InputError as error:
                raise self.table.error(row, str(error)) from None
        accuracy = [self.accuracy[row] for row in rows]
        return {"accuracy": accuracy, "n_subj": max(sizes, default=None)}

    def check_answers(self, conditions: list[Condition], people: set[Any]) -> None:
        """Refuse responses that are not on offer, unless they count as no answer."""
        table, values = self.table, [value for _, value, _ in self.strays]
        for row, value, offered in self.strays:
            if not self.drops_others or folded(value) in map(folded, offered):
                problem = f"response is {value!r}, which is not among {list(offered[:20])}"
                raise table.error(row, problem + ("" if self.drops_others else advice(values)))
        answered = [who for c in conditions if c.responses for who in c.responses.participant]
        report_dropped(values, len(answered), table.name)
        if silent := people.difference(answered):
            _log.warning("%s has no answer from %s", table.name, listing(sorted(silent, key=str)))


def _groups(
    table: Table, tested: dict[Key, list[int]], people: list[Any], training: Training
) -> dict[Key, dict[str, Any]]:
    """Each condition's grouping columns. The test's go before the training's of the same name."""
    sittings = defaultdict(list)
    for key, rows in tested.items():
        for row in rows:
            sittings[key, people[row] if people else None].append(row)
    own = table.constants(sittings)
    found = training.groups(taken={*own, *itertools.chain(*table.roles.values())})
    for name, values in own.items():
        for (key, who), value in values.items():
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
    groups = table.by_condition(used, any(who is not None for _, who in training.rows))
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


def _is_empty(value: Label, offered: Labels) -> bool:
    """Whether a value is R's NA, PsychoPy's None or the like."""
    return value in NO_VALUE and folded(value) not in map(folded, offered)


def _not_an_object(value: Label, offered: Labels) -> str:
    is_score = folded(value) in ("0", "1", "true", "false")
    hint = f"; it names an object, so {_NOT_SCORES}" * is_score
    return f"correct is {value!r}, which is not among {list(offered[:20])}{hint}"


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
