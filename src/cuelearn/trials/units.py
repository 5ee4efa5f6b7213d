"""The parts of a table of trials that can be fitted alone, left out or resampled."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.io.tables.keys import number_units

if TYPE_CHECKING:
    from cuelearn.trials.table import Trials


def find_units(trials: "Trials", names: tuple[str, ...]) -> tuple[Ragged, pd.DataFrame]:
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
