"""A condition's grouping columns, such as its people's ages."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.core.spelling import composed
from cuelearn.xsl.vocabulary import is_missing

Groups = dict[str, Any]  # for each column, a value or a dict of each participant's


def check_groups(groups: Any, participants: Any) -> Groups:
    """A copy of a user's mapping, with None for what is missing."""
    if not isinstance(groups, Mapping | None):
        raise InputError(f"groups must map names to values, as in {{'age': 5}}, not {groups!r}")
    checked = {}
    for name, given in (groups or {}).items():
        if name == "participant":
            raise InputError("a group cannot be named participant")
        if not hasattr(given, "items"):
            checked[name] = _plain(name, given)
            continue
        own = {composed(who): _plain(name, value) for who, value in given.items()}
        if absent := [who for who in participants if who not in own]:
            raise InputError(f"groups has no {name} for participant {absent[0]!r}")
        checked[name] = shared({who: own[who] for who in participants})
    return checked


def _plain(name: str, value: Any) -> Any:
    if pd.api.types.is_list_like(value):
        raise InputError(f"{name} must be one value, or a mapping from each participant to theirs")
    return None if is_missing(value) else value.item() if isinstance(value, np.generic) else value


def shared(values: dict[Any, Any]) -> Any:
    """The value of the whole condition, if its people all have the same."""
    return values if len(set(values.values())) > 1 else next(iter(values.values()), None)


def of_people(groups: Groups, names: Mapping[Any, Any]) -> Groups:
    """The groups of some people, whose new `names` map to their former ones."""
    return {
        column: shared({new: given[old] for new, old in names.items()})
        if isinstance(given, dict)
        else given
        for column, given in groups.items()
    }
