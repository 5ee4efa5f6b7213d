"""People's results in a table of trials, as fitting and simulation see them.

Most are methods of `Trials`, which `core.data` describes.
"""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.data import Accuracies, Choices, beside
from cuelearn.core.errors import InputError
from cuelearn.core.labels import offsets
from cuelearn.core.model import fingerprint
from cuelearn.trials.curves import counted_answers

if TYPE_CHECKING:
    from cuelearn.trials.table import Trials


def share_items(trials: "Trials") -> tuple[Ints, Ints, Ints]:
    """For each share of each trial's cell: the trial, the answer's code, and which share it is."""
    curves = trials.curves
    assert curves is not None
    known = ~np.isnan(curves.shares)
    trial, answer = np.nonzero(known[curves.cell] & (curves.cell >= 0)[:, None])
    number = known.cumsum().reshape(known.shape) - 1
    code = trials.derived(counted_answers)[trial, answer]
    order = code.argsort(kind="stable")  # as the engine gives them
    return trial[order], code[order], number[curves.cell[trial], answer][order]


def accuracies(trials: "Trials") -> Accuracies:
    """The cells of the curves or shares or, without either, whether each response was right."""
    coded, curves = trials.coded, trials.curves
    items = coded.answer >= 0
    n_options = trials.n_options.astype(float)
    if curves is not None:
        if not len(curves.shares):
            raise InputError("there is nothing to score: people's means cover no trial")
        of, answer = np.nonzero(~np.isnan(curves.shares))
        n = None if curves.n is None else curves.n[of]
        means = curves.shares[of, answer], np.ones(len(of)), n
        if curves.choices is None:
            return Accuracies(curves.cell[items], n_options[items], *means)
        trial, _, cell = trials.derived(share_items)
        return Accuracies(cell, n_options[trial], *means, shares_of=of)
    scored = coded.response[items] >= 0
    if not scored.any():
        raise InputError(
            'ratings are fitted by "likelihood", which for them is least squares'
            if trials.roles.rating
            else "these trials have no accuracies to score; name their response column, "
            "or add people's means with with_curves or with_choices"
        )
    right = (coded.response == coded.answer)[items][scored].astype(float)
    ones = np.ones_like(right)
    return Accuracies(
        np.where(scored, scored.cumsum() - 1, -1), n_options[items], right, ones, ones
    )


def choices(trials: "Trials") -> Choices:
    """The trials that have a response or a rating."""
    coded, given = trials.coded, trials.coded.answered
    if not given.any():
        raise InputError(
            "these trials have no responses; name their response column or rating, "
            'or fit people\'s means from with_curves or with_choices by "sse" or "binomial"'
        )
    starts = offsets(given)[trials.starts]
    scored = coded.answer >= 0
    item = np.where(scored, scored.cumsum() - 1, -1)[given]
    correct = np.where(scored, coded.response == coded.answer, np.nan)[given]
    ratings = None if coded.rating is None else coded.rating[given]
    return Choices(trials.n_options[given].astype(float), starts, item, correct, ratings)


def label_cells(trials: "Trials", columns: Mapping[str, Floats]) -> pd.DataFrame:
    """A row for each mean or share or, without any, for each scored trial."""
    if (curves := trials.curves) is None:
        return _label(trials, (trials.coded.answer >= 0) & (trials.coded.response >= 0), columns)
    cells, first = np.unique(curves.cell, return_index=True)
    of, answer = np.nonzero(~np.isnan(curves.shares))
    keys = trials.columns(curves.by).iloc[first[cells >= 0][of]].reset_index(drop=True)
    if curves.choices is not None:
        keys[curves.choices.name] = curves.choices[answer]
    return beside(keys, columns)


def label_responses(trials: "Trials", columns: Mapping[str, Floats]) -> pd.DataFrame:
    """The table's rows that have a response, in its own order and with its own index."""
    return _label(trials, trials.coded.answered, columns)


def _label(trials: "Trials", kept: Bools, columns: Mapping[str, Floats]) -> pd.DataFrame:
    rows = trials.coded.rows[kept]
    return beside(trials.frame.iloc[rows], columns).iloc[np.argsort(rows)]


def alternatives(trials: "Trials") -> tuple[pd.DataFrame, pd.Index, Ints]:
    """The trials that ask, by learner and in order; the categories; and the right ones."""
    coded, coding = trials.coded, trials.coding
    if not len(coding.categories) or (coded.query != len(trials.roles.dimensions)).any():
        raise InputError("an objective that takes choices needs every trial to ask for a category")
    right = np.where(
        coded.answer < 0, -1, coding.offered[coding.group[trials.learner], coded.answer]
    )
    items = trials.frame.iloc[coded.rows[coded.asks]].reset_index(drop=True)
    return items, coding.categories, right[coded.asks]


def observed(trials: "Trials") -> Floats | None:
    """People's accuracy on each coded trial, from the curves or else the responses, if any."""
    coded, curves = trials.coded, trials.curves
    if curves is not None and curves.choices is None:
        accuracy = np.append(curves.shares, np.nan)[curves.cell]
    else:
        known = (coded.answer >= 0) & (coded.response >= 0)
        accuracy = np.where(known, coded.response == coded.answer, np.nan)
    return None if np.isnan(accuracy).all() else accuracy


def with_responses(trials: "Trials", response: Ints) -> "Trials":
    """These trials with other coded responses, and with curves that are their means."""
    coded, coding = trials.coded._replace(response=response), trials.coding
    code = response.copy()
    asked = (coded.query == len(trials.roles.dimensions)) & (response >= 0)
    code[asked] = coding.offered[coding.group[trials.learner[asked]], response[asked]]
    first_code = offsets(list(map(len, coding.levels)))
    code = np.where(response >= 0, code + first_code[coded.query], -1)
    used, code[code >= 0] = np.unique(code[code >= 0], return_inverse=True)
    every = [level for levels in coding.levels for level in levels.tolist()]
    labels = pd.Series([every[i] for i in used]).reindex(trials.in_table_order(code))
    name = trials.roles.response or "response"
    if name in (
        *trials.roles.names,
        *trials.roles.cues,
        *trials.roles.outcomes,
    ):  # the stimulus and its label must keep their columns
        name = f"simulated_{name}"
    frame = beside(trials.frame, {name: labels.array}, replaces=name == trials.roles.response)
    given = response[:, None] == trials.derived(counted_answers)
    curves = trials.curves and trials.curves.summarising(given)
    roles = trials.roles._replace(response=name)
    return dataclasses.replace(trials, frame=frame, roles=roles, coded=coded, curves=curves)


def hash_trials(trials: "Trials") -> bytes:
    """A hash of all that bears on a fit, equal in every process."""
    coding = trials.coding
    labels = [*(levels.tolist() for levels in coding.levels), coding.learners.values.tolist()]
    meaning = (trials.roles.names, sorted(trials.roles.continuous.items()), repr(labels))
    if (curves := trials.curves) is None or curves.choices is not None:
        means: Any = curves and (*curves[:4], trials.derived(counted_answers))
    else:
        means = (curves.by, curves.cell, curves.shares[:, 0], curves.n)
    coded = tuple(part for part in trials.coded[1:] if part is not None)
    return fingerprint(coded, trials.starts, coding.offered, coding.group, means, meaning)
