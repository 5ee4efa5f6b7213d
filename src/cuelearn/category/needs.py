"""What some category models need of their trials, and the refusal of others."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cuelearn.core.errors import InputError
from cuelearn.trials.columns import refuse
from cuelearn.trials.table import Trials


def need_two_categories(model: Any, trials: Trials) -> None:
    """Refuse trials in which some learner chooses among more categories, or fewer."""
    coding = trials.coding
    for offered in coding.offered[np.unique(coding.group)] if len(trials) else ():
        if len(labels := coding.categories[offered[offered >= 0]].tolist()) != 2:
            raise InputError(
                f"{type(model).__name__} needs exactly two categories, and column "
                f"{trials.roles.label!r} has {len(labels)}: {str(labels[:9])[1:-1]}"
            )


def need_numbers(model: Any, trials: Trials, dimensions: Iterable[str], *, binary: bool) -> None:
    """Refuse dimensions that lack a number on some trial. With `binary`, two values will do."""
    who, roles = type(model).__name__, trials.roles
    for name in dimensions if len(trials) else ():
        i = roles.dimensions.index(name)
        n_values = len(trials.coding.levels[i])
        if name not in roles.continuous and (n_values > 2 or not binary):
            raise InputError(
                f"{who} needs dimensions that are continuous{' or have two values' * binary}, and "
                f"{name!r} is nominal, with {n_values} values; if it is a quantity, give it as "
                "numbers and name it in continuous"
            )
        missing = trials.in_table_order(np.isnan(trials.coded.values[:, i]))
        if not roles.cues:  # a cue is never missing, and may have no column of its own
            expected = f"a value, since {who} has no rule for a missing one"
            refuse(trials.frame[name], missing, expected)
