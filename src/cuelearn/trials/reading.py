"""From a table with one row per trial to checked codes."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import offsets
from cuelearn.core.spelling import NO_VALUE, TEXT, nominal, tidy, truth, typed
from cuelearn.io.tables import describe_place, read_located
from cuelearn.io.tables.headers import match_column
from cuelearn.io.tables.joining import ORIGIN
from cuelearn.trials.coding import Coded, Coding, Roles
from cuelearn.trials.columns import (
    looked_up,
    named,
    order_key,
    refuse,
    refuse_fractions,
    scaled,
)
from cuelearn.trials.cues import asked_outcomes, read_sets, unshared_cue
from cuelearn.trials.learners import group_learners, number_learners, own_codes
from cuelearn.trials.responses import code_responses

_NO_LEVELS = pd.Index([])


def check_roles(roles: Roles) -> None:
    """Refuse arguments of `Trials.from_frame` that do not go together."""
    for role in ("label", "response", "rating", "feedback", "queried"):
        if (name := getattr(roles, role)) is not None and pd.api.types.is_list_like(name):
            raise InputError(f"{role} must be the name of one column, not {name!r}")
    if bool(roles.dimensions) == bool(roles.cues):
        raise InputError("either dimensions or cues must name at least one column, and not both")
    if roles.label is not None and roles.outcomes:
        raise InputError(
            "give label if each trial has one right category, or outcomes if it may have any "
            "number, but not both"
        )
    if roles.rating is not None and (roles.response is not None or not roles.outcomes):
        raise InputError("rating needs outcomes, and takes the place of response")
    unasked = roles.label is None and roles.queried is None and not roles.outcomes
    if roles.response is not None and unasked:
        raise InputError("response needs label, the column of right categories, or outcomes")
    named = [*roles.dimensions, *roles.cues, *(roles.outcomes or [roles.label])]
    if len(set(named)) < len(named):
        raise InputError(
            f"the stimulus and its label or outcomes must be different columns: {named}"
        )


def read_frame(source: Any, roles: Roles, **how: Any) -> pd.DataFrame:
    """The rows that are trials, in a table that no later edit of the user's can reach."""
    labels = [name for name in (*roles.learner, roles.label, roles.response) if name is not None]
    labels += [*roles.cues, *roles.outcomes]
    others = [name for name in (roles.feedback, roles.queried, roles.rating) if name is not None]
    needed = dict.fromkeys([*roles.dimensions, *labels, *roles.order, *others])
    how["learning"] = (roles.label or (*roles.cues, *roles.dimensions)[0], *roles.learner)
    if isinstance(source, pd.DataFrame):
        copies_on_write = int(pd.__version__.partition(".")[0]) >= 3
        frame = read_located(source, columns=needed, **how)  # a shallow copy
        return _without_instructions(frame if copies_on_write else frame.copy(), roles)
    # As text, so that 007 and 7, or 1.1 and 1.10, stay different learners.
    as_text = set(labels) - {*roles.dimensions, *roles.order}
    frame = read_located(source, columns=needed, text=as_text, **how)
    for name in as_text:
        frame[name] = _from_text(frame[name])
    return _without_instructions(frame, roles)


def _from_text(column: pd.Series) -> pd.Series:
    """A file's labels: whole numbers if all are, and otherwise text. R's NA is missing."""
    codes, found = pd.factorize(column)
    texts = [None if text == "NA" else text for text in tidy(found.tolist())]
    numbers = [text and typed(text) for text in texts]
    if any(isinstance(number, str) for number in numbers):
        labels = pd.Series([*texts, None], dtype=column.dtype)
        return labels.take(codes).set_axis(column.index)
    cells = pd.Series([*numbers, None] if (codes < 0).any() else numbers)
    return pd.to_numeric(cells).take(codes).set_axis(column.index)


def _without_instructions(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Leave out rows with no stimulus and no label, which experiments write for other screens."""
    columns, names = [], roles.names
    if roles.cues or roles.outcomes:  # nothing at all may happen on a real trial
        if roles.outcomes and len(roles.cues) == 1 and roles.feedback is None:
            return frame
        names = (roles.feedback or "", *roles.cues, *roles.outcomes, *names)
    for name in filter(lambda name: name != "", reversed(names)):
        columns.append(frame[name])
        if columns[-1].dtype == np.int64:  # it has no missing value, which is quick to see
            return frame
    blank = np.ones(len(frame), bool)
    for column in sorted(columns, key=lambda column: column.dtype.kind in TEXT):  # quickest first
        blank &= nominal(column)[0] < 0 if column.dtype.kind in TEXT else pd.isna(column.array)
        if not blank.any():
            return frame
    if blank.all():
        listed = ", ".join(repr(column.name) for column in columns[::-1])
        raise InputError(f"no row has a value in any of {listed}")
    return frame[~blank]


def code_trials(
    frame: pd.DataFrame, roles: Roles, earlier: Coding | None = None, drops: bool = False
) -> tuple[Roles, Coded, Ints, Coding]:
    """Return the roles, the codes, where each learner's trials start, and what the codes mean.

    The values, categories and outcomes of an `earlier` coding stay on offer, whether or not they
    recur, as do any cues that `roles.dimensions` has. For `drops`, see `code_responses`.
    """
    n, (learner, learners) = len(frame), number_learners(frame, roles.learner)
    if roles.cues:
        cues, present = read_sets(frame, roles.cues, "cue", roles.dimensions)
        roles = roles._replace(dimensions=cues)
        values, levels = np.column_stack([present, np.empty(n)]), [pd.Index([0, 1])] * len(cues)
    else:
        values, levels = _code_dimensions(frame, roles, earlier)
    feedback = np.ones(n, bool) if roles.feedback is None else _feedback(frame[roles.feedback])
    if roles.outcomes:
        coded, outcomes, options = _code_outcomes(frame, roles, values, feedback, earlier)
        offered, group = np.arange(len(options))[None], np.zeros(len(learners), np.int64)
        coding = Coding((*levels, options), offered, learners, group, outcomes)
    else:
        coded, coding = _code_label(
            frame, roles, values, feedback, levels, learner, learners, earlier
        )
    if roles.cues:
        coding = coding._replace(unshared_cue=unshared_cue(cues, present, learner, len(learners)))
    if roles.response is not None:
        response = code_responses(frame, roles, coded.query, learner, coding, drops)
        coded = coded._replace(response=response)
    if roles.outcomes and (answers := roles.response or roles.rating):
        refuse(
            frame[answers],
            coded.answered & ~coded.asks,
            "an empty cell, since this trial does not ask about one of "
            f"{', '.join(coding.outcomes[:10])}. Name the column that does as queried, or give "
            "the outcomes as label if people chose one",
        )
    if (rows := _sequence(frame, roles.order, learner)) is not None:
        coded = coded.take(rows)
    starts = offsets(np.bincount(learner, minlength=len(learners)))
    return roles, coded, starts, coding


def _code_dimensions(
    frame: pd.DataFrame, roles: Roles, earlier: Coding | None
) -> tuple[Floats, list[pd.Index]]:
    """The values, with a spare column for the label, and each dimension's levels."""
    values, levels = np.empty((len(frame), len(roles.names))), []
    for i, name in enumerate(roles.dimensions):
        column, found = frame[name], earlier.levels[i] if earlier else _NO_LEVELS
        if name in roles.continuous:
            values[:, i] = scaled(column, *roles.continuous[name])
        else:
            codes, found = named(column, found)
            refuse_fractions(column, codes, found)
            values[:, i] = _as_floats(codes, len(found))
        levels.append(found)
    return values, levels


def _code_outcomes(
    frame: pd.DataFrame, roles: Roles, values: Floats, feedback: Bools, earlier: Coding | None
) -> tuple[Coded, tuple[str, ...], pd.Index]:
    """The codes, the outcomes, and the answers that people choose between, if they do."""
    n, known = len(frame), earlier.outcomes if earlier else ()
    labels, outcomes = read_sets(frame, roles.outcomes, "outcome", known)
    feedback = feedback & ~np.isnan(outcomes).any(axis=1)
    outcomes = np.nan_to_num(outcomes)
    asked = asked_outcomes(frame[roles.queried] if roles.queried else None, labels, n)
    chooses = (asked >= 0) & (roles.rating is None)
    answer = np.where(chooses & feedback, outcomes[np.arange(n), asked], -1).astype(np.int64)
    values[:, -1] = _as_floats(answer, 2)
    response, rating = np.full(n, -1), None
    if roles.rating is not None:
        rating = scaled(frame[roles.rating], 0, 1)
    query = np.full(n, len(roles.dimensions))
    coded = Coded(np.arange(n), values, query, answer, response, feedback, outcomes, asked, rating)
    return coded, labels, pd.Index(["no", "yes"] if chooses.any() else [])


def _code_label(
    frame: pd.DataFrame,
    roles: Roles,
    values: Floats,
    feedback: Bools,
    levels: list[pd.Index],
    learner: Ints,
    learners: pd.DataFrame,
    earlier: Coding | None,
) -> tuple[Coded, Coding]:
    n, label = len(frame), len(roles.dimensions)
    category, categories = np.full(n, -1), earlier.categories if earlier else _NO_LEVELS
    if roles.label is not None:
        category, categories = named(frame[roles.label], categories)
    query = np.full(n, label) if roles.queried is None else _query(frame[roles.queried], roles)
    if roles.label is not None and roles.response is not None and not len(categories):
        # A test phase may have no right answers: the categories are then those that people used.
        given = frame[roles.response][query == label]
        categories = named(given[~given.isin(NO_VALUE)])[1]
    levels.append(categories)
    _refuse_header(frame, roles, levels)

    group, offered = group_learners(learner, category, learners, categories, earlier)
    coding = Coding(tuple(levels), offered, learners, group)
    answer = own_codes(category, learner, coding)
    values[:, label] = _as_floats(answer, len(categories))
    if roles.queried is not None:
        blank = np.append(coding.n_codes[:-1] == 0, False)[query]
        refuse(frame[roles.queried], blank, "a dimension that has a value on some trial")
        answer = np.nan_to_num(values[np.arange(n), query], nan=-1).astype(np.int64)
    return Coded(np.arange(n), values, query, answer, np.full(n, -1), feedback), coding


def _as_floats(codes: Ints, n_codes: int) -> Floats:
    return np.append(np.arange(n_codes), np.nan)[codes]


def _refuse_header(frame: pd.DataFrame, roles: Roles, levels: list[pd.Index]) -> None:
    """Refuse a row that holds its columns' names, as where one file was joined to another."""
    if roles.label is None:  # features alone may well be named after their columns
        return
    repeats = np.ones(len(frame), bool)
    named_levels = list(zip(roles.names, levels, strict=True))
    for name, found in named_levels[-1:] if roles.cues else named_levels[::-1]:
        if found.dtype.kind not in TEXT or not (at := match_column(found.tolist(), name)):
            return
        repeats &= frame[name].isin(found[at]).to_numpy()
    refuse(frame[roles.label], repeats, "a trial, and not the header again; delete that row")


def _sequence(frame: pd.DataFrame, order: tuple[str, ...], learner: Ints) -> Ints | None:
    """The rows by learner and then by `order`, or None if the table is already so."""
    index: Any = frame.index
    file = frame.columns[0] if index.names == ORIGIN else None
    keys = [learner, *(index.codes[0] if n == file else order_key(frame[n]) for n in order)]
    rises = np.ones(max(len(frame) - 1, 0), bool)
    for key in reversed(keys):
        rises = (key[1:] > key[:-1]) | ((key[1:] == key[:-1]) & rises)
    if rises.all():
        return None
    # NumPy sorts integers of up to 16 bits in linear time.
    rows = np.argsort(learner.astype(np.min_scalar_type(learner.max())), kind="stable")
    if not order:
        return rows
    keys = [key[rows] for key in keys]
    moves = np.lexsort(keys[::-1])
    tied = np.logical_and.reduce([np.diff(key[moves]) == 0 for key in keys])
    # Equal keys keep the table's order, which means something only if they were neighbours.
    if (apart := tied & (np.diff(moves) != 1)).any():
        a, b = (describe_place(frame.index, row) for row in rows[moves[np.argmax(apart) :][:2]])
        raise InputError(
            f"{a} and {b} have the same learner and the same {', '.join(order)}; "
            "give order the columns that tell trials apart, as in ['block', 'trial']"
        )
    return rows[moves]


def _feedback(column: pd.Series) -> Bools:
    return looked_up(column, truth, -1, "true or false") == 1


def _query(column: pd.Series, roles: Roles) -> Ints:
    askable = [name for name in roles.names if name != "" and name not in roles.continuous]

    def meaning(cell: Any) -> int:
        at = match_column(askable, cell)
        return roles.names.index(askable[at[0]]) if len(at) == 1 else -1

    expected = f"the name of the label or of a nominal dimension: {', '.join(map(str, askable))}"
    return looked_up(column, meaning, len(roles.dimensions), expected)
