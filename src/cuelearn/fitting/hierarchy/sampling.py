"""Warm-up, and then sampling until the chains have converged or the limit is reached."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.checks import check_memory
from cuelearn.core.errors import DivergenceError
from cuelearn.core.tasks import map_tasks, n_workers, progress
from cuelearn.fitting.hierarchy.chains import Chain, Draws, advance
from cuelearn.fitting.hierarchy.covariates import name_person
from cuelearn.fitting.hierarchy.diagnostics import PERSON_R_HAT, R_HAT, Checks
from cuelearn.fitting.hierarchy.mixtures import Mixtures
from cuelearn.fitting.hierarchy.target import Target
from cuelearn.fitting.hierarchy.tuning import first_tuning, retune

N_CHAINS = 4
_WARM_UP = (1, 1, 1, 1, 2, 4)  # the cycles between tunings
_FIRST_DRAWS, _MOST_DRAWS = 500, 2000  # of a chain


class Sample(NamedTuple):
    draws: Draws
    population: Checks
    people: Checks
    converged: bool
    n_evaluations: int
    mixtures: Mixtures


def sample(target: Target, min_ess: int, limit: int, executor: Any, label: str | None) -> Sample:
    """`limit` is the most candidates to score for each person."""
    with progress(label, None) as report:
        run = _Run(target, executor, report)
        for n_cycles in _WARM_UP:
            run.retune(run.advance(n_cycles), n_cycles)
        run.check_found()
        n_cycles = math.ceil(_FIRST_DRAWS / run.tuning.pool_draws)
        draws, done = None, 0
        while True:
            n_cycles = max(min(n_cycles, (limit - run.spent) // (N_CHAINS * run.tuning.cost)), 1)
            more = run.advance(n_cycles)
            draws, done = Draws.join([draws, more], 1) if draws else more, done + n_cycles
            population, people = Checks.of_population(draws), None
            shortfall = population.shortfall(R_HAT, min_ess)
            left = (limit - run.spent) // (N_CHAINS * run.tuning.cost)
            if shortfall <= 1 or left < 1:
                people = Checks.of_people(draws)
                shortfall = max(shortfall, people.shortfall(PERSON_R_HAT, min_ess / 4))
                if shortfall <= 1 or left < 1:
                    found = population, people, bool(shortfall <= 1), run.spent
                    return Sample(draws, *found, run.tuning.mixtures)
            if shortfall > 3 and left > 4 * done and done < 200:
                run.retune(more, n_cycles)
                draws, done, n_cycles = None, 0, 2 * done
            else:
                n_cycles = math.ceil(done * min(max(shortfall - 1, 0.3), 1))


class _Run:
    """The chains, with their tuning and the work that they have done."""

    def __init__(self, target: Target, executor: Any, report: Callable[[int], object]) -> None:
        self.target, self.executor, self.report = target, executor, report
        self.chains = [Chain.start(target, number) for number in range(N_CHAINS)]
        self.tuning, self.spent = first_tuning(target), 0
        size = 8 * N_CHAINS * _MOST_DRAWS * self.chains[0].z.size
        check_memory("the draws", 3 * size, "fit fewer people, or free fewer parameters")

    def advance(self, n_cycles: int) -> Draws:
        n_teams = min(n_workers(self.executor), N_CHAINS) if self.executor else 1
        teams = np.array_split(np.array(self.chains), n_teams)
        tasks = [(list(team), self.tuning, n_cycles) for team in teams]
        teams_done = map_tasks(advance, self.target, tasks, executor=self.executor)
        done = [pair for team in teams_done for pair in team]
        self.chains = [chain for chain, _ in done]
        self.spent += (cost := n_cycles * N_CHAINS * self.tuning.cost)
        self.report(cost)
        return Draws(*map(np.stack, zip(*(draws for _, draws in done), strict=True)))

    def retune(self, draws: Draws, n_cycles: int) -> None:
        self.tuning = retune(self.target, self.tuning, self.chains, draws, n_cycles, True)

    def check_found(self) -> None:
        lost = np.isinf([chain.log_likelihood for chain in self.chains]).any(axis=0)
        problem = self.target.problem
        for row in self.target.units[lost][:1]:
            raise DivergenceError(
                f"{name_person(problem.data.units(self.target.panel.by), row)}: every candidate "
                f"for {type(problem.model).__name__} diverged or gave NaN; lower the learning "
                f"rate or narrow the bounds {self.target.space.bounds}"
            )
