"""The parts of a table of trials that can be fitted alone, left out or resampled.

The public functions are methods of `Trials`, which `core.data` describes.
"""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged, offsets, ranges
from cuelearn.io.tables.keys import key_columns, number_units

if TYPE_CHECKING:
    from cuelearn.trials.table import Columns, Trials


def units(trials: "Trials", by: "Columns | None" = None) -> pd.DataFrame:
    """The learners, or the values of columns that are constant within a learner.

    With curves, the default is those of their columns that are, such as the condition.
    """
    return trials.derived(_find_units, key_columns(by))[1].copy()


def members(trials: "Trials", by: "Columns | None" = None) -> Ragged:
    """The learners of each of `units(by)`."""
    return trials.derived(_find_units, key_columns(by))[0]


def select(trials: "Trials", rows: Ints, by: "Columns | None" = None) -> "Trials":
    """The trials of those rows of `units(by)`. A row given twice counts twice."""
    chosen = members(trials, by).take(np.asarray(rows, np.int64))
    learners, coding = chosen.codes.astype(np.int64), trials.coding
    copy = pd.Series(rows).groupby(np.asarray(rows)).cumcount().to_numpy()
    lengths = np.diff(trials.starts)[learners]
    starts, kept = offsets(lengths), ranges(trials.starts[learners], lengths)
    keys = coding.learners.iloc[learners].reset_index(drop=True)
    coding = coding._replace(learners=keys, group=coding.group[learners])
    copy = copy.repeat(chosen.lengths).repeat(lengths)
    return _take(trials, kept, copy, starts=starts, coding=coding)


def keep(trials: "Trials", kept: Bools) -> "Trials":
    """The coded trials that are `kept`. Every learner must keep some."""
    places = np.flatnonzero(kept)
    return _take(trials, places, np.zeros_like(places), starts=offsets(kept)[trials.starts])


def _take(trials: "Trials", kept: Ints, copy: Ints, **changes: Any) -> "Trials":
    coded = trials.coded.take(kept)
    frame = trials.frame.iloc[np.sort(coded.rows)]
    coded = coded._replace(rows=np.argsort(np.argsort(coded.rows, kind="stable")))
    curves = trials.curves and trials.curves.take(kept, copy)
    return dataclasses.replace(trials, frame=frame, coded=coded, curves=curves, **changes)


def _find_units(trials: "Trials", names: tuple[str, ...]) -> tuple[Ragged, pd.DataFrame]:
    """The learners of each unit, and its keys."""
    unit: Ints = np.arange(trials.n_learners)
    keys, curves = trials.coding.learners, trials.curves
    wanted = names or (curves.by if curves else ())
    constant = [name for name in wanted if _is_constant(trials, name)]
    if names and (varying := [name for name in names if name not in constant]):
        raise InputError(f"by must be constant within each learner, and {varying[0]!r} is not")
    if constant:
        unit, keys = number_units(trials.columns(constant).iloc[trials.starts[:-1]])
    if curves is not None:
        curves.check_whole(unit[trials.learner], ", ".join(names) or "learner")
    return Ragged.from_owners(unit), keys


def _is_constant(trials: "Trials", name: str) -> bool:
    codes = pd.factorize(trials.columns(name)[name])[0]
    return bool((codes == codes[trials.starts[:-1]][trials.learner]).all())
