"""Columns that say which cues, or which outcomes, each trial has."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import NO_VALUE, folded, nominal, refuse_twins, spelling, truth
from cuelearn.trials.columns import refuse

_SIGNS, _GAPS = re.compile(r"\s*[+,;|/&]\s*"), re.compile(r"[-.\s]+")
_NOTHING = {"no", "not", "none", "nothing", "absent", "blank", "empty", ""}
_DASHES = "-.\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}"


def split(cell: Any) -> list[str]:
    """The labels that a cell joins by `_`."""
    text = spelling(cell).strip()
    return [] if text in NO_VALUE else list(filter(None, map(str.strip, text.split("_"))))


def read_sets(
    frame: pd.DataFrame, names: Sequence[str], what: str, known: Sequence[str]
) -> tuple[tuple[str, ...], Floats]:
    """The labels of the cues or outcomes, the `known` ones included, and trial × label as 1 or 0.

    Either every column holds joined labels, or each is one label and holds 1 or 0. In a column
    that writes its zeros out, an empty cell is unknown, and gives NaN.
    """
    coded = {name: nominal(frame[name]) for name in names}
    marks = [{truth(cell) for cell in found if split(cell)} for _, found in coded.values()]
    is_marked = _holds_marks(coded, marks, what)
    cells = {
        name: [[str(name)] * (truth(cell) == 1) if is_marked else split(cell) for cell in found]
        for name, (_, found) in coded.items()
    }
    met = {label for sets in cells.values() for labels in sets for label in labels}
    listed = [str(name) for name in names if str(name) in met or what == "outcome"]
    labels = tuple(dict.fromkeys([*known, *(listed if is_marked else sorted(met))]))
    where = f"column {', '.join(map(repr, names))}"
    if not labels:
        raise InputError(f"no trial has any {what} in {where}")
    refuse_twins(labels, where)
    size = 32 * len(frame) * len(labels)
    check_memory(f"{len(labels):,} {what}s on each trial", size, "use ndl.learn or ndl.trace")
    place = {label: i for i, label in enumerate(labels)}
    present = np.zeros((len(frame), len(labels)))
    for (name, (codes, found)), mark in zip(coded.items(), marks, strict=True):
        table = np.zeros((len(found) + 1, len(labels)))
        for row, own in zip(table, cells[name], strict=False):
            row[[place[label] for label in own]] = 1
        if is_marked:
            expected = f"1 or 0, for whether the {what} {name!r} occurs, or else only names"
            _refuse(frame[name], codes, [bool(split(c)) and truth(c) < 0 for c in found], expected)
            unknown = np.array([*(not split(cell) for cell in found), True]) & (0 in mark)
            if what == "cue":
                refuse(frame[name], unknown[codes], expected)
            table[unknown] = np.nan
        else:
            _refuse_slips(frame[name], codes, cells[name], met, what)
        np.maximum(present, table[codes], out=present)
    return labels, present


def _holds_marks(coded: dict[str, tuple[Ints, pd.Index]], marks: list[set[int]], what: str) -> bool:
    """Whether columns hold 1 and 0, or true and false, and not names."""
    if len(coded) == 1 and what == "cue":  # they are names, even if those are 0 and 1
        return False
    texts = {folded(cell) for _, found in coded.values() for cell in found if split(cell)}
    if len(coded) == 1 and texts == {"t", "f"}:
        raise InputError(
            f"column {min(coded)!r} has T and F; write TRUE and FALSE for whether an outcome "
            "occurs, or give two outcomes longer names"
        )
    if len(coded) == 1 and texts <= {"t", "f"}:
        return False
    return "0" in texts or any(mark and -1 not in mark for mark in marks)


def _refuse(column: pd.Series, codes: Ints, bad: list[bool], expected: str) -> None:
    if any(bad):
        refuse(column, np.array([*bad, False])[codes], expected)


def _refuse_slips(
    column: pd.Series, codes: Ints, cells: list[list[str]], met: set[str], what: str
) -> None:
    """Refuse `A+B` or `AB` as a name beside `A` and `B`, and `none` or `no_shock` as any name."""
    joined = {}
    for label in met:
        by_sign, by_gap = _SIGNS.split(label), _GAPS.split(label)
        is_list = met.intersection(by_sign) or set(",;|").intersection(label)  # CS+1 is a name
        if len(by_sign) > 1 and all(by_sign) and is_list:
            joined[label] = set(by_sign)
        for parts in (by_gap, list(label) * label.isalpha()):
            if len(parts) > 1 and met.issuperset(parts):
                joined[label] = set(parts)
    # Beside its parts, as in A_B_AB, it is a configural cue.
    bad = [any(not joined.get(label, set()).issubset(cell) for label in cell) for cell in cells]
    expected = f"{what}s joined by _, as in A_B; if this is one {what}, give it a name of its own"
    _refuse(column, codes, bad, expected)
    nothing = {label for label in met if folded(label).strip(_DASHES) in _NOTHING}
    denied = [not nothing.isdisjoint(cell) for cell in cells]
    _refuse(column, codes, denied, f"the {what}s that occur, and an empty cell if none does")


def unshared_cue(
    cues: Sequence[str], present: Floats, learner: Ints, n_learners: int
) -> str | None:
    """The first cue that some learners meet and others never do, if there is one."""
    for cue, column in zip(cues, present.T, strict=True):
        if 0 < np.count_nonzero(np.bincount(learner, column)) < n_learners:
            return cue
    return None


def asked_outcomes(column: pd.Series | None, outcomes: Sequence[str], n: int) -> Ints:
    """The outcome that each trial asks about, or -1. A lone outcome need not be named."""
    unnamed = 0 if len(outcomes) == 1 else -1
    if column is None:
        return np.full(n, unnamed)
    codes, found = nominal(column)
    named = pd.Index(outcomes).get_indexer(list(map(spelling, found)))
    _refuse(column, codes, (named < 0).tolist(), f"an outcome: {', '.join(outcomes)}")
    return np.append(named, unnamed)[codes]
