"""Signs that an estimate means less than it seems to."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.space import Bounds, Space

Groups = tuple[tuple[str, ...], ...]

_ROUNDING = 1e-13  # of a probability
_SCAN = np.linspace(0, 1, 201)


class Ambiguity(NamedTuple):
    """What the data leave open. See `Estimate` for the two kinds."""

    confounded: Groups
    flat: Bounds


def is_at_bound(value: float, pair: tuple[float, float]) -> bool:
    """Whether a value is at a bound, or within a millionth of the range of one."""
    low, high = pair
    return low < high and min(value - low, high - value) <= 1e-6 * (high - low)


def beats_guessing(gain: float, n_params: int, is_likelihood: bool) -> bool:
    """Whether a fit's `gain` in loss over guessing is more than fitting noise would give.

    A likelihood ratio must pass the χ² test at 5%. Another loss only has to be lower.
    """
    if not (is_likelihood and n_params):
        return gain > 1e-9
    from scipy.special import chdtri

    return gain > chdtri(n_params, 0.05) / 2


def ambiguity(problem: Problem, params: dict[str, float], space: Space) -> Ambiguity:
    """Find the parameters that can move, from the estimate, and change no prediction."""
    if not space.size or problem.model.stochastic:  # simulated predictions have no slope
        return Ambiguity((), {})
    groups, flat = [], {}
    line = space.values(np.tile(_SCAN, (space.size, 1)))
    for group in _null_groups(problem, params, space):
        # A threshold has no slope either, between its steps. Only its whole range can tell.
        name = group[0]
        if len(group) > 1 or (same := _same(problem, line, space.together(name))).all():
            groups.append(group)
        elif name in space.numbers:
            values, x = line[name], params[name]
            below = values[~same & (values < x)].max(initial=-np.inf)
            above = values[~same & (values > x)].min(initial=np.inf)
            if len(stretch := values[same & (values > below) & (values < above)]) > 1:
                flat[name] = (min(stretch.min().item(), x), max(stretch.max().item(), x))
    return Ambiguity(tuple(groups), flat)


def _expected(problem: Problem, varied: Mapping[str, Floats]) -> Floats:
    return problem.objective.expected(*problem.predictions(varied))


def _same(problem: Problem, line: Mapping[str, Floats], names: list[str]) -> np.ndarray:
    """Whether each point of `line`, along those names alone, predicts what the estimate does."""
    own, same = _expected(problem, {}), []
    for first in range(0, len(_SCAN), 8):  # a few at a time, to bound the memory
        p = _expected(problem, {name: line[name][first : first + 8] for name in names})
        same += (abs(p - own).max(axis=1) < _ROUNDING).tolist()
    return np.array(same)


def _null_groups(problem: Problem, params: dict[str, float], space: Space) -> Groups:
    """The groups of parameters that span the null space of the predictions' Jacobian."""
    names = [name for name in space.bounds if np.ptp(space.ranges[name]) > 1e-9]
    x, k = np.array([params[name] for name in names]), len(names)
    low, high = np.array([space.ranges[name] for name in names]).T
    h = 1e-5 * np.clip(abs(x), 1e-3 * (high - low), high - low)
    centre = np.clip(x, low + h, high - h)
    points = np.clip(centre + np.vstack([np.diag(h), -np.diag(h)]), low, high)
    p = _expected(problem, dict(zip(names, points.T, strict=True)))
    slopes = p[:k] - p[k:]
    if not np.isfinite(slopes).all():
        return ()
    slopes[abs(slopes).max(axis=1) < _ROUNDING] = 0
    # Scaling a whole vector changes nothing, but is no move: its sum, or its length, has to stay.
    shares = [[e for p in parts if p.high for e in p.fractions] for parts in space.vectors.values()]
    for entries in [*shares, *map(list, space.directions.values())]:
        if set(entries) <= set(names):
            step = h * np.isin(names, entries) * (1 if entries in shares else x)
            steepest = (np.linalg.norm(slopes, axis=1) / h)[step != 0].max()
            slopes = np.column_stack([slopes, step * (steepest or 1)])
    slopes /= np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), 1e-300)
    directions, sizes, _ = np.linalg.svd(np.pad(slopes, ((0, 0), (0, k))), full_matrices=False)
    null = directions[:, sizes < 1e-6]
    linked = np.linalg.matrix_power(abs(null @ null.T) > 1e-3, k)
    groups = (tuple(names[j] for j in np.flatnonzero(row)) for row in linked if row.any())
    return tuple(dict.fromkeys(groups))
