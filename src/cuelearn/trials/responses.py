"""People's responses that are codes, or are not on offer."""

from collections.abc import Callable, Collection
from typing import TypeVar

import pandas as pd

from cuelearn.core.arrays import Bools
from cuelearn.core.data import beside
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import NO_VALUE, folded
from cuelearn.io.tables.answers import Answers, advice, report_dropped
from cuelearn.trials.columns import refuse

T = TypeVar("T")


class _Strays(InputError):
    """Some responses are not on offer, and none is a slip for one that is."""

    rows: Bools


def refuse_strays(
    column: pd.Series, strays: Bools, expected: str, offered: Collection[str]
) -> None:
    """Refuse responses that are not on offer. They may be real answers under another name."""
    if not strays.any():
        return
    values, near = column[strays], set(map(folded, offered))
    slips = [value for value in values.unique() if folded(value) in near]
    refuse(column, strays & column.isin(slips).to_numpy(), expected + advice(values.tolist()))
    try:
        refuse(column, strays, expected + advice(values.tolist()))
    except InputError as error:
        found = _Strays(str(error))
        found.rows = strays
        raise found from None


def with_answers(
    frame: pd.DataFrame, name: str | None, answers: Answers, code: Callable[[pd.DataFrame], T]
) -> tuple[pd.DataFrame, T]:
    """The table with its responses as `answers` reads them, and what `code` makes of it.

    The responses as they were written stay beside them, with the suffix `_input`.
    """
    if not answers:
        return frame, code(frame)
    if name is None:
        raise InputError("answers and no_answer need response or rating, the column of answers")
    given = answers.recode(frame[name])
    try:
        return (table := beside(frame, {name: given.array})), code(table)
    except _Strays as error:
        if not answers.drops_others:
            raise
        kept = given.mask(error.rows)
        n_answers = int((kept.notna() & ~kept.isin(NO_VALUE)).sum())
        report_dropped(given[error.rows].tolist(), n_answers, f"column {name!r}")
    return (table := beside(frame, {name: kept.array})), code(table)
