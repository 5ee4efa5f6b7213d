"""The scale of each continuous dimension."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError


def check_ranges(continuous: Any, dimensions: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    """The stated range of each continuous dimension."""
    if not isinstance(continuous, Mapping):
        raise InputError("continuous must map dimensions to their ranges, as in {'size': (0, 10)}")
    ranges = {}
    for name, ends in continuous.items():
        if name not in dimensions:
            raise InputError(f"continuous names {name!r}, which is not one of {list(dimensions)}")
        if np.asarray(ends, object).shape != (2,):
            raise InputError(f"the range of {name!r} must be (low, high), not {ends!r}")
        low, high = ends
        low = check_number(f"the low end of {name!r}", low)
        ranges[name] = low, check_number(f"the high end of {name!r}", high, low, above=True)
    return ranges
