"""The scale of each continuous dimension."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError
from cuelearn.io.tables.keys import key_columns
from cuelearn.trials.coding import Roles

Ranges = dict[str, tuple[float, float]]


def check_ranges(continuous: Any, dimensions: tuple[str, ...]) -> tuple[Ranges, list[str]]:
    """The range of each continuous dimension, and the names of those for which none is stated.

    Those get the range from 0 to 1, which keeps their values as they are for `share_scale`.
    """
    if not isinstance(continuous, Mapping):
        names = key_columns(continuous)
        if any(map(is_list_like, names)):
            raise InputError(
                "continuous must be a list of dimensions, as in ['x', 'y'], "
                "or map them to their ranges, as in {'size': (0, 10)}"
            )
        continuous = dict.fromkeys(names)
    ranges = {}
    for name, ends in continuous.items():
        if name not in dimensions:
            raise InputError(f"continuous names {name!r}, which is not one of {list(dimensions)}")
        if ends is not None and np.asarray(ends, object).shape != (2,):
            raise InputError(f"the range of {name!r} must be (low, high), not {ends!r}")
        low, high = (0, 1) if ends is None else ends
        low = check_number(f"the low end of {name!r}", low)
        ranges[name] = low, check_number(f"the high end of {name!r}", high, low, above=True)
    return ranges, [name for name, ends in continuous.items() if ends is None]


def share_scale(values: Floats, roles: Roles, names: list[str]) -> Roles:
    """Put some columns of `values` on one scale, in place, and return the roles with their ranges.

    All are divided by the widest one's span, so that distances keep their proportions, and each
    is centred on ½.
    """
    columns = {name: values[:, roles.dimensions.index(name)] for name in names}
    seen = {name: x[~np.isnan(x)] for name, x in columns.items()}
    ends = {name: (x.min(), x.max()) if len(x) else (0.0, 0.0) for name, x in seen.items()}
    span = max((high - low for low, high in ends.values()), default=0.0) or 1.0
    ranges = dict(roles.continuous)
    for name, (low, high) in ends.items():
        spare = (span - (high - low)) / 2
        low, high = ranges[name] = float(low - spare), float(high + spare)
        columns[name][:] = (columns[name] - low) / (high - low)
    return roles._replace(continuous=ranges)
