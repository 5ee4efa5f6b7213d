"""Differential evolution within bounds."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.checks import check_count, check_number
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.space import Space

# The search overshoots each bound by this share and is clipped, so that it can end exactly there.
MARGIN = 0.02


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
    point: tuple[float, ...] = ()  # where `params` lie in the space's unit cube


@contextlib.contextmanager
def _unwrapped() -> Iterator[None]:
    """SciPy turns a loss function's `TypeError` or `ValueError` into an error about its own map."""
    try:
        yield
    except RuntimeError as error:
        raise (error.__cause__ or error) from None


def search(problem: Problem, space: Space, effort: Effort, seed: int) -> Found:
    """One run of SciPy's differential evolution, which scores each generation as one sweep."""
    from scipy.optimize import differential_evolution

    some = space.at([0.5] * space.size)
    problem = problem.at(some)
    if not space.size:
        return Found(some, problem.own_loss(), True, 1)
    size = effort.population or 16 * space.size

    def hopeless(intermediate_result: Any) -> bool:
        return intermediate_result.nit >= 20 and np.isinf(intermediate_result.fun)

    rng = np.random.default_rng(seed)
    strata = rng.permuted(np.tile(np.arange(size), (space.size, 1)), axis=1).T  # Latin hypercube
    # Infinite losses have no spread.
    with np.errstate(invalid="ignore", over="ignore"), _unwrapped():
        result = differential_evolution(
            lambda unit: problem.losses(space.values(unit)),
            [(-MARGIN, 1 + MARGIN)] * space.size,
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
    point = tuple(result.x.tolist())
    return Found(
        space.at(point), float(result.fun), bool(result.success), size * result.nfev, point
    )
