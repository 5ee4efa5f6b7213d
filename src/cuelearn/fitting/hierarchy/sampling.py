"""Warm-up, and then sampling until the chains have converged or the limit is reached."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.checks import check_memory
from cuelearn.core.errors import DivergenceError
from cuelearn.core.tasks import map_tasks, n_workers, progress
from cuelearn.fitting.hierarchy.chains import OWN, Chain, Draws, advance
from cuelearn.fitting.hierarchy.covariates import name_person
from cuelearn.fitting.hierarchy.diagnostics import PERSON_R_HAT, R_HAT, Checks
from cuelearn.fitting.hierarchy.target import Target
from cuelearn.fitting.hierarchy.tuning import first_tuning, retune

N_CHAINS = 4
_FIRST_DRAWS, _MOST_DRAWS = 1000, 2500  # of a chain
_WARM_UP = (1, 1, 1, 1, 3)  # the cycles between tunings
_WARM_UP_OF_SHIFTS = (2, 2, 4, 8, 16)
_LONG_STEP = 0.1  # the share of a step that is upkeep
_BATCH = 4096  # the candidates for each person between reports of progress


class Sample(NamedTuple):
    draws: Draws
    population: Checks
    people: Checks
    converged: bool
    n_evaluations: int


def sample(target: Target, min_ess: int, limit: int, executor: Any) -> Sample:
    """`limit` is the most candidates to score for each person."""
    with progress("candidates per person, up to the limit", limit) as report:
        run = _Run(target, limit, executor, report)
        run.warm_up()
        n_cycles, restarts = math.ceil(_FIRST_DRAWS / run.tuning.cycle.n_draws), 0
        while True:
            draws = run.extend(min(n_cycles, max(run.cycles_left, 2)))
            population = Checks.of_population(draws)
            shortfall = population.shortfall(R_HAT, min_ess)
            if shortfall <= 1 or run.cycles_left < 2:
                people = Checks.of_people(draws)
                shortfall = max(shortfall, people.shortfall(PERSON_R_HAT, min_ess / 4))
                if shortfall <= 1 or run.cycles_left < 2:
                    return Sample(draws, population, people, bool(shortfall <= 1), run.spent)
            # Chains that are far from done gain more from a better tuning than from these draws.
            if shortfall > 4 * 4**restarts and restarts < 3 and 3 * run.spent < limit:
                n_draws, restarts = 2 * run.n_cycles * run.tuning.cycle.n_draws, restarts + 1
                run.retune()
                n_cycles = math.ceil(n_draws / run.tuning.cycle.n_draws)
            else:
                n_cycles = math.ceil(run.n_cycles * min(max(shortfall - 1, 0.15), 0.4))


class _Run:
    """The chains, with their tuning, their draws since it changed, and the work done."""

    def __init__(
        self, target: Target, limit: int, executor: Any, report: Callable[[int], object]
    ) -> None:
        self.target, self.limit, self.executor, self.report = target, limit, executor, report
        self.chains = [Chain.start(target, number) for number in range(N_CHAINS)]
        self.tuning, self.spent = first_tuning(target), 0
        self.parts: list[Draws] = []
        self.n_cycles, self.thinning = 0, 1
        size = 8 * N_CHAINS * _MOST_DRAWS * self.chains[0].now.z.size
        check_memory("the draws", 4 * size, "fit fewer people, or free fewer parameters")

    @property
    def cycles_left(self) -> int:
        return (self.limit - self.spent) // (N_CHAINS * self.tuning.cycle.cost)

    def warm_up(self) -> None:
        """It takes at most about half of the limit."""
        for stage, n_cycles in enumerate(_WARM_UP + _WARM_UP_OF_SHIFTS):
            shifts = set(self.tuning.cycle.steps) - {OWN}
            spent = self.spent + n_cycles * N_CHAINS * self.tuning.cycle.cost
            if (stage >= len(_WARM_UP) and not shifts) or (stage and 2 * spent > self.limit):
                break
            self.extend(n_cycles)
            self.retune()
        lost = np.isinf([chain.now.log_likelihood for chain in self.chains]).any(axis=0)
        problem = self.target.problem
        for row in self.target.units[lost][:1]:
            raise DivergenceError(
                f"{name_person(problem.data.units(self.target.panel.by), row)}: the candidates "
                f"for {type(problem.model).__name__} diverged or gave NaN; lower the learning "
                f"rate or narrow the bounds {self.target.space.bounds}"
            )

    def retune(self) -> None:
        self.tuning = retune(self.target, self.tuning, self.chains, *self.parts)
        self.parts, self.n_cycles, self.thinning = [], 0, 1

    def extend(self, n_cycles: int) -> Draws:
        """Run on, and return all the draws of this tuning. Memory is bounded by thinning them."""
        cycle, self.n_cycles = self.tuning.cycle, self.n_cycles + n_cycles
        while self.n_cycles * cycle.n_draws > _MOST_DRAWS * self.thinning:
            self.parts, self.thinning = [part.every(2) for part in self.parts], 2 * self.thinning
        size = max(_BATCH // (N_CHAINS * cycle.cost), 1)
        for first in range(0, n_cycles, size):
            self.parts.append(self._advance(min(size, n_cycles - first)).every(self.thinning))
        self.parts = [Draws.join(self.parts, axis=1)]
        return self.parts[0]

    def _advance(self, n_cycles: int) -> Draws:
        # Threads that each keep their own chains never wait for one another, but where a step is
        # short they would queue for Python's lock.
        apart = self.executor or 0 < self.target.candidates_per_call < _LONG_STEP
        n_teams = min(n_workers(self.executor), N_CHAINS) if apart else 1
        teams = np.array_split(np.array(self.chains), n_teams)
        tasks = [(list(team), self.tuning, n_cycles) for team in teams]
        done = map_tasks(advance, self.target, tasks, executor=self.executor)
        chains, draws = zip(*(pair for team in done for pair in team), strict=True)
        cost = n_cycles * N_CHAINS * self.tuning.cycle.cost
        self.chains, self.spent = list(chains), self.spent + cost
        self.report(cost)
        return Draws(*map(np.stack, zip(*draws, strict=True)))
