"""The rates of the Rescorla-Wagner rule, as users give them."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError
from cuelearn.io.matrices.labels import label_text
from cuelearn.ndl.learning.schedule import Schedule


def is_per_cue(alpha: Any) -> bool:
    """Whether this is a mapping from each cue to its own α."""
    return isinstance(alpha, Mapping | pd.Series)


def alpha_and_betas(alpha: Any, betas: Any, rate: Any, several: bool = False) -> tuple[Any, Any]:
    """α and the βs, given as such or as their product, `rate`, of which there may be `several`."""
    if rate is None:
        return 0.1 if alpha is None else alpha, (0.1, 0.1) if betas is None else betas
    if alpha is not None or betas is not None:
        raise InputError("rate stands for alpha × beta, so give it or alpha and betas, not both")
    if several and pd.api.types.is_list_like(rate):
        return 1.0, [(check_number("rate", value, 0),) * 2 for value in rate]
    return 1.0, (check_number("rate", rate, 0),) * 2


def check_betas(betas: Any) -> tuple[float, float]:
    """Return β₁ and β₂."""
    if not pd.api.types.is_list_like(betas, allow_sets=False) or len(betas := list(betas)) != 2:
        raise InputError(f"betas must be a pair: for present and absent outcomes, not {betas!r}")
    return check_number("betas[0]", betas[0], 0), check_number("betas[1]", betas[1], 0)


def cue_alphas(alpha: Any, schedule: Schedule) -> Floats:
    """Each cue's α, from one number or from a mapping. It is 0 for a cue that no event has."""
    if not is_per_cue(alpha):
        return np.where(schedule.in_use, check_number("alpha", alpha, 0), 0.0)
    given = {label_text(cue): value for cue, value in alpha.items()}
    if len(given) < len(alpha):
        raise InputError("alpha has a cue twice")
    defaults = copy.copy(alpha)  # a defaultdict grows when it is asked
    values, cues = np.zeros(len(schedule.in_use)), schedule.cue_labels.tolist()
    for i in np.flatnonzero(schedule.in_use):
        try:
            value = given[cues[i]] if cues[i] in given else defaults[cues[i]]
        except KeyError:
            raise InputError(f"alpha has no value for the cue {cues[i]!r}") from None
        values[i] = check_number(f"alpha[{cues[i]!r}]", value, 0)
    return values


def rate_lists(alpha: Any, betas: Any, lambda_: Any) -> tuple[list[Any], Floats, bool]:
    """Each learner's alpha, each one's β₁, β₂ and λ, and whether any came as a list."""
    is_list = pd.api.types.is_list_like
    betas = list(betas) if is_list(betas, allow_sets=False) else betas
    given = {"alpha": alpha, "betas": betas, "lambda_": lambda_}
    lists = {
        name: list(given[name])
        for name, listed in {
            "alpha": is_list(alpha) and not is_per_cue(alpha),
            "betas": isinstance(betas, list) and all(map(is_list, betas)),
            "lambda_": is_list(lambda_),
        }.items()
        if listed
    }
    lengths = {name: len(values) for name, values in lists.items()}
    if len(set(lengths.values())) > 1 or 0 in lengths.values():
        raise InputError(f"lists of rates must be equally long and not empty, but are {lengths}")
    n = max(lengths.values(), default=1)
    alphas, pairs, targets = (lists.get(name, [value] * n) for name, value in given.items())
    rates = [
        (*check_betas(pair), check_number("lambda_", target, 0))
        for pair, target in zip(pairs, targets, strict=True)
    ]
    return alphas, np.array(rates), bool(lists)
