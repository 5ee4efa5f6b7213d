"""Checks of single arguments, and of the memory that a job needs."""

import inspect
import math
from collections.abc import Callable, Collection
from numbers import Real
from typing import Any, TypeVar

from cuelearn.core.errors import InputError
from cuelearn.core.limits import free_memory

T = TypeVar("T")


def _is_number(value: Any) -> bool:
    return type(value) in (float, int) or (isinstance(value, Real) and not isinstance(value, bool))


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """Return `value` as a finite float in [low, high], or in (low, high] with `above`."""
    if _is_number(value):
        value = float(value)
        if math.isfinite(value) and low <= value <= high and not (above and value == low):
            return value
    limits = []
    if low > -math.inf:
        limits.append(f" {'above' if above else 'at least'} {low:g}")
    if high < math.inf:
        limits.append(f" at most {high:g}")
    raise InputError(f"{name} must be a finite number{' and'.join(limits)}, not {value!r}")


def check_count(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    """Return `value` as an int in [low, high]. R's whole floats are accepted."""
    if _is_number(value) and low <= value <= high and math.isfinite(value) and value == int(value):
        return int(value)
    limits = f"from {low} to {high:,}" if high < math.inf else f"of at least {low}"
    raise InputError(f"{name} must be a whole number {limits}, not {value!r}")


def check_option(name: str, value: T, options: Collection[Any]) -> T:
    """Return `value` if it is one of `options`."""
    if value not in list(options):
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def check_keywords(given: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    """Return `given` if `function` takes all of it as keyword-only arguments."""
    parameters = inspect.signature(function).parameters.values()
    valid = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    for name in given:
        if name not in valid:
            raise InputError(
                f"unknown option {name!r}; besides the function's own, "
                f"this kind of model takes {', '.join(valid)}"
            )
    return given


def check_memory(what: str, n_bytes: float, way_out: str) -> None:
    """Refuse a job that needs more memory than is free, before any work is done."""
    if n_bytes < 2**27:  # asking the system would take longer than a small job
        return
    if n_bytes > (free := free_memory()):
        raise InputError(
            f"{what} would take {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free; {way_out}"
        )
