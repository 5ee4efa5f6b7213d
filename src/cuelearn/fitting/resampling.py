"""The bootstrap: fits to people, or conditions, that are drawn with replacement."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.custom import Custom
from cuelearn.fitting.estimation import Estimate, Fitter, best_of
from cuelearn.fitting.evolution import MARGIN
from cuelearn.fitting.objectives import Likelihood, SquaredError
from cuelearn.fitting.problem import Problem

_PILOTS = 8  # samples that get a search of their own, to start the joint one
_PROPOSALS = 200  # in a generation
_ROUND = 10  # generations between looks at the progress
_SETTLED = 0.002  # a round's gain in loss, as a share of all the gain so far
_DIVERGED = 1e200  # infinity times a count of 0 would be NaN

UnitLosses = Callable[[dict[str, Floats]], Floats]
"""From candidates, their losses as units × candidates."""


def refit_samples(
    estimate: Estimate, units: Ints, by: str | None, n: int, executor: Any
) -> dict[str, Floats]:
    """The estimates from each of `n` samples of the `units`."""
    fitter, problem = estimate.task, estimate.task.problem
    rng = np.random.default_rng(derive_seed(problem.seed, 3))
    counts = rng.multinomial(len(units), np.full(len(units), 1 / len(units)), n)
    by_unit = _unit_losses(estimate, units, by)
    samples = [(i, units.repeat(row)) for i, row in enumerate(counts[: _PILOTS if by_unit else n])]
    shared = (fitter, by, best_of(estimate.found).point)
    points = np.array(map_tasks(_refit, shared, samples, executor=executor, label="bootstrap"))
    if by_unit is not None:
        ends = sorted(estimate.found, key=lambda found: found.loss)
        start = np.vstack([*(found.point for found in ends), points])
        points = _refit_jointly(fitter, by_unit, counts, start, rng)
    return fitter.space.values(points.T)


def _unit_losses(estimate: Estimate, units: Ints, by: str | None) -> UnitLosses | None:
    """A way to score candidates on each unit, if a sample's loss is the sum of those."""
    fitter, problem = estimate.task, estimate.task.problem
    if isinstance(problem.objective, Likelihood) and (members := problem.data.members(by)):
        # One run of the model serves all who did the same trials.
        whole, (starts, people) = problem.at(estimate.params), members.take(units)
        return lambda varied: np.add.reduceat(
            whole.losses(varied, each=True).T[people], starts[:-1]
        )
    alone = [
        fitter.on(problem.data.select(np.array([unit]), by), unit).problem.at(estimate.params)
        for unit in units.tolist()
    ]
    if not is_sum(problem, alone):
        return None
    return lambda varied: np.array(map_tasks(_summed_losses, varied, alone))


def is_sum(whole: Problem, alone: list[Problem]) -> bool:
    """Whether a sample's loss is a sum over its units. It is not where they share a mean."""
    if isinstance(whole.objective, Custom) or whole.solved:
        return False
    if type(whole.objective) is not SquaredError:
        return True
    n_cells = [len(problem.data.accuracies().observed) for problem in (whole, *alone)]
    return n_cells[0] == sum(n_cells[1:])


def _refit(
    shared: tuple[Fitter, str | None, tuple[float, ...]], sample: tuple[int, Ints]
) -> Floats:
    (fitter, by, estimate), (number, rows) = shared, sample
    fitter = fitter.on(fitter.problem.data.select(rows, by), number)
    # Two searches will do. If they end above the estimate's own loss, they have failed.
    found = best_of(fitter.with_effort(2).ends())
    unmoved = fitter.problem.at(fitter.space.at(estimate)).own_loss()
    return np.array(found.point if found.loss <= unmoved else estimate)


def _refit_jointly(
    fitter: Fitter, by_unit: UnitLosses, counts: Ints, start: Floats, rng: np.random.Generator
) -> Floats:
    """The best point for each sample, which is a row of `counts` of the units.

    A candidate's losses on the single units give its loss on every sample, so each candidate that
    is tried for one sample is tried for all. The samples' best points are the population of one
    differential evolution, which costs about as much as a fit.
    """
    n, size = len(counts), fitter.space.size
    best, lowest, weights = np.zeros((n, size)), np.full(n, np.inf), counts.astype(float)

    def offer(points: Floats) -> None:
        varied = fitter.space.values(points.T)
        losses = weights @ np.minimum(by_unit(varied), _DIVERGED)
        better = losses.min(axis=1) < lowest
        best[better], lowest[better] = (
            points[losses[better].argmin(axis=1)],
            losses[better].min(axis=1),
        )

    offer(start[:1])
    at_first = lowest.sum()
    offer(start)
    for _ in range(0, fitter.effort.max_generations, _ROUND):
        before = lowest.sum()
        for _ in range(_ROUND):
            offer(_proposals(best, rng))
        if before - lowest.sum() <= _SETTLED * (at_first - lowest.sum()) + 1e-12 * abs(at_first):
            break
    return best


def _summed_losses(varied: dict[str, Floats], problem: Problem) -> Floats:
    return problem.losses(varied) * problem.objective.divisor


def _proposals(best: Floats, rng: np.random.Generator) -> Floats:
    """Steps from the points, of any length from tiny to the whole space."""
    n, size = _PROPOSALS, best.shape[1]
    a, b = best[rng.integers(len(best), size=(2, n))]
    steps = (a - b) * 10 ** rng.uniform(-1.3, 0, (n, 1))
    # Differences follow the loss's valleys, but cannot leave a value that all the points share.
    jumps = rng.normal(size=(n, size)) * 10 ** rng.uniform(-3.5, -0.3, (n, 1))
    jumps *= rng.random((n, size)) < max(0.5, 1 / size)
    steps = np.where(rng.random((n, 1)) < 0.25, jumps, steps)
    return np.clip(best[np.resize(rng.permutation(len(best)), n)] + steps, -MARGIN, 1 + MARGIN)
