"""The stimuli that an exemplar model has from its first trial."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError
from cuelearn.core.labels import plain_label
from cuelearn.trials.axes import as_cues
from cuelearn.trials.table import Trials


def exemplars(trials: Trials, *, cues: bool = False) -> tuple[Ints, Floats]:
    """Find the distinct stimuli on which each learner gets feedback, in order of appearance.

    Args:
        trials: The trials, as a model's `given` method gets them.
        cues: Whether the stimuli are sets of cues, as a conditioning model sees them.

    Returns:
        The learner of each stimulus, from 0, and the stimuli as rows, coded as `Trial.x` is.

    Examples:
        >>> from cuelearn import category
        >>> learner, stimuli = category.exemplars(category.studies.shepard(2, types=[1]))
        >>> stimuli.shape
        (16, 3)
    """
    taught = np.flatnonzero(trials.coded.teaches)
    number = learner = trials.learner[taught]
    stimuli = trials.derived(as_cues)[1][taught] if cues else trials.coded.values[taught, :-1]
    for column in stimuli.T:
        codes, found = pd.factorize(column, use_na_sentinel=False)
        number = pd.factorize(number * len(found) + codes)[0]
    # Numbers are given in order of appearance, so each new one exceeds all before it.
    first = np.diff(np.maximum.accumulate(number), prepend=-1) > 0
    return learner[first], stimuli[first]


def frozen_rows(what: str, rows: Any) -> Any:
    """Stimuli that a user states, or None, as tuples that a frozen model can hold."""
    if rows is None:
        return None
    if isinstance(rows, pd.DataFrame):
        raise InputError(
            f"give {what} as rows in the order of the dimensions: {what}[dims].to_numpy()"
        )
    rows = np.asarray(rows, object)
    if rows.ndim != 2 or not rows.size or pd.isna(rows).any():
        raise InputError(f"{what} must be a table with one row per node and no missing value")
    return tuple(tuple(map(plain_label, row)) for row in rows)


def stated_exemplars(what: str, rows: Any, trials: Trials) -> tuple[Ints, Floats]:
    """The same for stimuli that every learner has, which are written as the table writes them."""
    names = trials.roles.dimensions
    if len(rows[0]) != len(names):
        raise InputError(f"each row of {what} must have a value for each of {', '.join(names)}")
    coded = np.empty((len(rows), len(names)))
    for i, (name, values) in enumerate(zip(names, zip(*rows, strict=True), strict=True)):
        if name in trials.roles.continuous:
            low, high = trials.roles.continuous[name]
            coded[:, i] = [
                (check_number(f"{what}'s {name}", v) - low) / (high - low) for v in values
            ]
        else:
            coded[:, i] = codes = trials.coding.levels[i].get_indexer(values)
            if codes.min() < 0 < len(trials):
                raise InputError(
                    f"{what} has {values[codes.argmin()]!r} for {name!r}, and no trial has; "
                    "use its values, or declare it continuous"
                )
    return np.arange(trials.n_learners).repeat(len(rows)), np.tile(coded, (trials.n_learners, 1))
