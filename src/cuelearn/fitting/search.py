"""The best parameters for each part of a panel, from restarts that go on until they agree."""

from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count, check_number
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks, progress
from cuelearn.fitting.evolution import evolve
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.space import Space

AGREEING = 8
"""By default, so many restarts must reach the best loss."""

_SMALL_DATA = 2000  # responses or items, up to which many restarts take about a second


class Effort(NamedTuple):
    """How hard to search."""

    restarts: int | None = None
    population: int | None = None
    max_generations: int = 1000
    tol: float = 1e-6

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Effort":
        """Check the search's settings, and remove them from a user's `options`."""
        given = cls(**{name: options.pop(name) for name in cls._fields if name in options})
        return cls(
            None if given.restarts is None else check_count("restarts", given.restarts, 1, 10_000),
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
    unaided: bool = True  # it began all over the space, and not near earlier ends


def best_of(found: list[Found]) -> Found:
    return min(found, key=lambda f: f.loss)


def n_agreeing(found: list[Found], problem: Problem, tol: float) -> int:
    """How many restarts reached the best loss unaided: within 0.5 in a likelihood, or else 1%."""
    best = best_of(found).loss
    near = min(0.01 * abs(best), 0.5 if problem.is_likelihood else np.inf)
    return sum(f.loss <= best + max(near, 10 * tol * abs(best), 1e-6) for f in found if f.unaided)


def search(
    panel: Panel,
    parts: Ints,
    space: Space,
    effort: Effort,
    executor: Any = None,
    label: str | None = None,
) -> list[list[Found]]:
    """Where each restart ends, for each of the `parts`. The restarts go to any `executor`."""
    if not space.size:
        losses = panel.losses({}, parts).tolist()
        return [[Found(space.at([]), loss, True, 1)] for loss in losses]
    found: dict[int, list[Found]] = {part: [] for part in parts.tolist()}
    with progress(label, None) as advance:

        def count(_: int, ends: list[list[Found]]) -> None:
            if executor is not None:  # whose workers cannot reach the bar
                advance(sum(f.n_evaluations for own in ends for f in own))

        def add(numbers: range, near: Floats | None = None) -> None:
            tasks = [numbers] if executor is None else [range(i, i + 1) for i in numbers]
            shared = (panel, parts, space, effort, near, advance if executor is None else None)
            for ends in map_tasks(_restart, shared, tasks, executor=executor, on_result=count):
                for part, own in zip(parts.tolist(), ends, strict=True):
                    found[part] += own

        def is_unsure(part: int) -> bool:
            ends = found[part]
            if n_agreeing(ends, panel.whole, effort.tol) >= AGREEING:
                return False
            # Searches that were cut short need more generations, not more restarts.
            return any(f.converged for f in ends) and len(ends) < _most_restarts(
                panel.problem(part)
            )

        add(range(n := effort.restarts or AGREEING))
        while effort.restarts is None and len(parts := parts[list(map(is_unsure, parts.tolist()))]):
            add(range(n, n + 6))
            # Where a loss has steps, a narrow pit often lies beside a good end.
            best = [sorted(found[part], key=lambda f: f.loss)[:AGREEING] for part in parts.tolist()]
            add(range(n + 6, n := n + 8), np.array([[f.point for f in own] for own in best]))
    return list(found.values())


def _most_restarts(problem: Problem) -> int:
    """Restarts are worth adding where they are quick, and where they differ by more than noise."""
    if problem.model.stochastic:
        return AGREEING
    is_quick = getattr(problem.model, "compiled", False) and not callable(problem.loss)
    return 64 if is_quick and problem.objective.n_items <= _SMALL_DATA else 16


def _restart(
    shared: tuple[Panel, Ints, Space, Effort, Any, Any], numbers: range
) -> list[list[Found]]:
    panel, parts, space, effort, near, advance = shared

    def losses(points: Floats, which: Ints) -> Floats:
        if advance:
            advance(len(which))
        return panel.losses(space.values(points), parts[which])

    def noise(point: Floats, which: int) -> float:
        return panel.problem(int(parts[which])).at(space.at(point)).noise()

    seeds = [derive_seed(panel.whole.seed, 1, number) for number in numbers]
    settings = (effort.population or 16 * space.size, effort.max_generations, effort.tol)
    noisy = panel.whole.model.stochastic and panel.whole.loss == "likelihood"
    ends = evolve(losses, len(parts), space.size, seeds, *settings, near, noise if noisy else None)
    points = ends.point.reshape(-1, space.size)
    values = space.values(points.T)
    params = [
        dict(zip(values, row, strict=True)) for row in np.array([*values.values()]).T.tolist()
    ]
    figures = (figure.ravel().tolist() for figure in ends[1:])
    found = list(
        map(Found, params, *figures, map(tuple, points.tolist()), [near is None] * len(points))
    )
    return [found[first : first + len(seeds)] for first in range(0, len(found), len(seeds))]
