"""Differential evolution within bounds."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count, check_number
from cuelearn.core.errors import InputError
from cuelearn.fitting.problem import Problem

Bounds = dict[str, tuple[float, float]]
Free = Mapping[str, tuple[float, float] | None] | Iterable[str] | None

# The search overshoots each bound by this share and is clipped, so that it can end exactly there.
_MARGIN = 0.02


class Effort(NamedTuple):
    """How hard to search."""

    restarts: int = 4
    population: int | None = None
    max_generations: int = 1000
    tol: float = 1e-6

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Effort":
        """Check the search's settings, and remove them from a user's `options`."""
        given = cls(**{name: options.pop(name) for name in cls._fields if name in options})
        return cls(
            check_count("restarts", given.restarts, high=10_000),
            given.population and check_count("population", given.population, 5, 100_000),
            check_count("max_generations", given.max_generations),
            check_number("tol", given.tol, 0),
        )


class Found(NamedTuple):
    """The end of one search."""

    params: dict[str, float]
    loss: float
    converged: bool
    n_evaluations: int


def check_bounds(problem: Problem, free: Free) -> Bounds:
    """The bounds of each free parameter: those given, or else its usual ones."""
    if free is None:
        free = [name for name in problem.model.params if problem.model.parameter(name).fit]
    if not hasattr(free, "items"):  # a DataFrame or a Series of bounds has them too
        several = isinstance(free, Iterable) and not isinstance(free, str)
        free = dict.fromkeys(free if several else [str(free)])
    bounds = {}
    for name, given in free.items():
        parameter = problem.parameter(name)
        pair: Any = parameter.fit if given is None else given
        if np.shape(pair) != (2,):
            raise InputError(f"{name} needs its bounds as (low, high), not {pair!r}")
        low, high = (parameter.check(f"a bound of {name}", value) for value in pair)
        if low >= high:
            raise InputError(
                f"the bounds of {name} are ({low:g}, {high:g}); give (low, high) with low below "
                f"high, both from {parameter.low:g} to {parameter.high:g}"
            )
        bounds[name] = (low, high)
    return bounds


def search(problem: Problem, bounds: Bounds, effort: Effort, seed: int) -> Found:
    """One run of SciPy's differential evolution, which scores each generation as one sweep."""
    from scipy.optimize import differential_evolution

    if not bounds:
        return Found({}, float(problem.losses({})[0]), True, 1)
    problem = problem.at({name: low for name, (low, _) in bounds.items()})
    low, high = np.array(list(bounds.values())).T[:, :, None]
    size = effort.population or 16 * len(bounds)

    def values(unit: Floats) -> dict[str, Floats]:
        inside = np.where(unit < 1, np.clip(low + unit * (high - low), low, high), high)
        return dict(zip(bounds, inside, strict=True))

    def hopeless(intermediate_result: Any) -> bool:
        return intermediate_result.nit >= 20 and np.isinf(intermediate_result.fun)

    rng = np.random.default_rng(seed)
    strata = rng.permuted(np.tile(np.arange(size), (len(bounds), 1)), axis=1).T  # Latin hypercube
    with np.errstate(invalid="ignore", over="ignore"):  # the spread of infinite losses
        result = differential_evolution(
            lambda unit: problem.losses(values(unit)),
            [(-_MARGIN, 1 + _MARGIN)] * len(bounds),
            init=(strata + rng.random(strata.shape)) / size,
            maxiter=effort.max_generations,
            tol=effort.tol,
            atol=effort.tol * 1e-4,  # a relative tolerance is never met near a loss of 0
            callback=hopeless,
            vectorized=True,
            updating="deferred",
            polish=False,  # it needs gradients, and some losses have steps
            rng=rng,
        )
    best = {name: float(value[0]) for name, value in values(result.x[:, None]).items()}
    return Found(best, float(result.fun), bool(result.success), size * result.nfev)
