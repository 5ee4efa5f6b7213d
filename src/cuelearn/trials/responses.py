"""People's responses as codes, and what becomes of those that are not on offer."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.data import beside
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import NO_VALUE, folded, nominal, truth, typed
from cuelearn.io.tables.answers import Answers, advice, report_dropped
from cuelearn.trials.coding import Coding, Roles
from cuelearn.trials.columns import refuse
from cuelearn.trials.learners import own_codes

_STRAY = -2  # the code of a response that is not on offer


def with_answers(frame: pd.DataFrame, name: str | None, answers: Answers) -> pd.DataFrame:
    """The table with its responses as `answers` reads them.

    The responses as they were written stay beside them, with the suffix `_input`.
    """
    if not answers:
        return frame
    if name is None:
        raise InputError("answers and no_answer need response or rating, the column of answers")
    return beside(frame, {name: answers.recode(frame[name]).array})


def code_responses(
    frame: pd.DataFrame, roles: Roles, query: Ints, learner: Ints, coding: Coding, drops: bool
) -> Ints:
    """The code of each row's response, or -1.

    One that is not on offer may be a real answer under another name, and so is refused. With
    `drops` its cell in `frame` is emptied instead, unless it is a slip for one that is on offer.
    """
    column = frame[roles.response]
    if roles.outcomes:
        given, found = nominal(column)
        response, offered = np.array([*map(_yes_or_no, found.tolist()), -1])[given], ["yes", "no"]
        expected = "yes or no, 1 or 0, or an empty cell; name a column of amounts as rating"
    else:
        response, offered, expected = _choices(column, roles, query, learner, coding)
    if (strays := response == _STRAY).any():
        values, near = column[strays], set(map(folded, offered))
        slips = [value for value in values.unique() if folded(value) in near]
        expected += advice(values.tolist())
        refuse(column, strays & column.isin(slips).to_numpy(), expected)
        if not drops:
            refuse(column, strays, expected)
        report_dropped(values.tolist(), int((response >= 0).sum()), f"column {column.name!r}")
        frame[roles.response], response[strays] = column.mask(strays), -1
    return response


def _yes_or_no(cell: Any) -> int:
    if cell in NO_VALUE:
        return -1
    said = truth({"y": "yes", "n": "no"}.get(folded(cell), cell))
    return _STRAY if said < 0 else said


def _choices(
    column: pd.Series, roles: Roles, query: Ints, learner: Ints, coding: Coding
) -> tuple[Ints, list[str], str]:
    """The codes, all the values that are on offer, and what was expected in place of a stray."""
    given, found = nominal(column)
    # As text, since one column holds the answers for dimensions of numbers and of names.
    answers = [str(value) for value in found.tolist()]
    response, offered, expected = np.full(len(column), -1), list[str](), ""
    for i in np.flatnonzero(np.bincount(query)):
        code = {str(level): k for k, level in enumerate(coding.levels[i].tolist())}
        codes = np.array([*(code.get(a, code.get(str(typed(a)), -1)) for a in answers), -1])[given]
        if i == len(roles.dimensions):
            codes = own_codes(codes, learner, coding)
        # PsychoPy writes None for no answer, and jsPsych null, but either may be a category.
        real = set(map(folded, code))
        answered = np.array([*(a not in NO_VALUE or folded(a) in real for a in answers), False])
        codes[answered[given] & (codes < 0)] = _STRAY
        response = np.where(query == i, codes, response)
        offered += code
        if not expected and (response == _STRAY).any():
            valid = ", ".join(list(code)[:10]) + (", ..." if len(code) > 10 else "")
            expected = (
                f"an empty cell or a value of {roles.names[i]!r} that its learner can choose "
                f"({valid})"
            )
    return response, offered, expected
