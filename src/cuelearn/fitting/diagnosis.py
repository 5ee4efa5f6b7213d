"""Signs that an estimate means less than it seems to."""

import numpy as np

from cuelearn.fitting.problem import Problem
from cuelearn.fitting.search import Bounds


def at_bounds(params: dict[str, float], bounds: Bounds) -> tuple[str, ...]:
    """The parameters that ended at a bound, or within a millionth of their range of one."""
    return tuple(
        name
        for name, (low, high) in bounds.items()
        if min(params[name] - low, high - params[name]) <= 1e-6 * (high - low)
    )


def confounded(
    problem: Problem, params: dict[str, float], bounds: Bounds
) -> tuple[tuple[str, ...], ...]:
    """Groups of parameters that can move together, near the estimate, and change no prediction.

    They are the null space of the predictions' Jacobian. A group of one has no effect at all.
    """
    if not params or problem.model.stochastic:  # simulated predictions have no slope
        return ()
    names, k = list(params), len(params)
    x, (low, high) = np.array(list(params.values())), np.array([bounds[n] for n in names]).T
    h = 1e-5 * np.clip(abs(x), 1e-3 * (high - low), high - low)
    centre = np.clip(x, low + h, high - h)
    points = np.clip(centre + np.vstack([np.diag(h), -np.diag(h)]), low, high)
    p = problem.objective.expected(*problem.predictions(dict(zip(names, points.T, strict=True))))
    slopes = p[:k] - p[k:]
    if not np.isfinite(slopes).all():
        return ()
    slopes[abs(slopes).max(axis=1) < 1e-13] = 0  # only rounding
    slopes /= np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), 1e-300)
    directions, sizes, _ = np.linalg.svd(np.pad(slopes, ((0, 0), (0, k))), full_matrices=False)
    null = directions[:, sizes < 1e-6]
    linked = np.linalg.matrix_power(abs(null @ null.T) > 1e-3, k)
    groups = (tuple(names[j] for j in np.flatnonzero(row)) for row in linked if row.any())
    return tuple(dict.fromkeys(groups))
