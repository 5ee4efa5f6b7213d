"""Markov chains, and the cycle of moves that advances them."""

import copy
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import check_stop, map_tasks
from cuelearn.fitting.hierarchy import gibbs, walking
from cuelearn.fitting.hierarchy.lattices import lattice
from cuelearn.fitting.hierarchy.mixtures import Mixtures
from cuelearn.fitting.hierarchy.target import Target

OWN = -1
"""The step that moves each person alone. Those from 0 up are shifts of the population."""


def along(axis: int) -> int:
    """The step that moves each person along one axis or, given that step, its axis."""
    return -2 - axis


class Draws(NamedTuple):
    """Arrays whose first dimension is draws or, for several chains, chains × draws."""

    z: Floats  # × people × axes
    log_likelihood: Floats  # × people
    beta: Floats  # × (1 + terms) × axes: mu, and then b
    sigma: Floats  # × axes

    @classmethod
    def join(cls, parts: "list[Draws]", axis: int = 0) -> Self:
        return cls(*(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True)))

    def every(self, step: int) -> "Draws":
        """Each `step`th draw of several chains."""
        return Draws(*(np.ascontiguousarray(array[:, ::step]) for array in self))

    def spread(self, n: int) -> "Draws":
        """At most n draws from all over several chains, as if from one."""
        total = math.prod(self.sigma.shape[:2])
        kept = np.linspace(0, total - 1, min(total, n)).astype(int)
        return Draws(*(array[np.divmod(kept, self.sigma.shape[1])] for array in self))


class Cycle(NamedTuple):
    """A pool of candidates, and then some steps. A draw is kept after each step that is `OWN`."""

    pool_size: int
    pool_draws: int
    sweeps: int  # of the pool, for each of its draws
    steps: tuple[int, ...] = ()
    even: bool = False  # whether the pool is a lattice, and not drawn from the mixtures

    @property
    def cost(self) -> int:
        """How many candidates it scores for each person."""
        return self.pool_size + len(self.steps)

    @property
    def n_draws(self) -> int:
        return self.pool_draws + self.steps.count(OWN)


class Tuning(NamedTuple):
    """How the chains move. It changes only in warm-up."""

    cycle: Cycle
    mixtures: Mixtures
    mean: Floats  # of each person's posterior
    root: Floats  # the Cholesky factor of its covariance
    precision: Floats  # see `walking`
    pull: Floats
    stride: Floats  # of each person's own step
    directions: Floats  # of the shifts: shifts × (1 + terms + 1) × axes, with sigma last
    lengths: Floats  # of the shifts


@dataclass
class Chain:
    """One chain's state. It has its own random numbers, so it may run beside any other."""

    now: Draws  # with no dimension for draws
    rng: np.random.Generator
    stream: Any  # the kernels' random numbers
    own_taken: Floats  # the summed chances of acceptance, for each person
    shifts_taken: Floats  # and for each shift

    @classmethod
    def start(cls, target: Target, number: int) -> Self:
        """Chains start apart, and with a wide population, which narrows as people are found."""
        rng = np.random.default_rng(derive_seed(target.problem.seed, 5, number))
        (n, q), (mu, mu_sd, _, sigma_sd) = target.x.shape, target.prior.T
        beta = np.zeros((q, len(mu)))
        beta[0] = mu + np.minimum(mu_sd, 1) * rng.uniform(-1, 1, len(mu))
        now = Draws(target.x @ beta, np.full(n, -np.inf), beta, np.minimum(sigma_sd, 1))
        stream = rng.integers(2**63, size=1, dtype=np.uint64)
        return cls(now, rng, stream, np.zeros(n), np.zeros((q + 1) * len(mu)))

    def use_pool(self, target: Target, tuning: Tuning) -> Draws:
        """Score a pool of candidates, and sample the population and the people over it."""
        (z, log_likelihood, beta, sigma), (size, m, sweeps, _, even) = self.now, tuning.cycle
        if even:
            pool, log_density = lattice(z, tuning.mean, tuning.root, size, self.rng)
        else:
            pool = np.hstack([z[:, None], tuning.mixtures.draw(size, self.stream)])
            log_density = tuning.mixtures.log_density(pool)
        scores = np.column_stack([log_likelihood, target.log_likelihood(pool[:, 1:])])
        weight, people = scores - log_density, np.arange(len(z))
        chosen = np.empty((m, len(z)), np.int64)
        betas, sigmas = np.empty((m, *beta.shape)), np.empty((m, len(sigma)))
        state = target.x, target.prior, beta, sigma, self.stream
        gibbs.sweep_pool(pool, weight, sweeps, *state, chosen, betas, sigmas)
        draws = Draws(pool[people, chosen], scores[people, chosen], betas, sigmas)
        z[:], log_likelihood[:] = draws.z[-1], draws.log_likelihood[-1]
        return draws


def advance(target: Target, task: tuple[list[Chain], Tuning, int]) -> list[tuple[Chain, Draws]]:
    """Run some chains for some cycles. Their steps are scored together."""
    chains, tuning, n_cycles = copy.deepcopy(task[0]), task[1], task[2]
    parts = []
    for _ in range(n_cycles):
        parts.append(map_tasks(lambda _, chain: chain.use_pool(target, tuning), None, chains))
        for step in tuning.cycle.steps:
            check_stop()
            _step(target, tuning, chains, step)
            if step == OWN:
                parts.append([Draws(*(x[None].copy() for x in chain.now)) for chain in chains])
    return [(chain, Draws.join([part[i] for part in parts])) for i, chain in enumerate(chains)]


def _step(target: Target, tuning: Tuning, chains: list[Chain], step: int) -> None:
    n, d = tuning.pull.shape
    shift = tuning.directions[max(step, 0)] * (tuning.lengths[step] if step >= 0 else 0.0)
    stride = tuning.stride if step == OWN else np.zeros(n)
    moved, odds = np.empty((len(chains), n, d)), np.empty((len(chains), n))
    shifted = np.empty((len(chains), *shift.shape))
    sketch = target.x, tuning.precision, tuning.pull
    for i, chain in enumerate(chains):
        (z, _, beta, sigma), proposal = chain.now, (moved[i], shifted[i], odds[i])
        if step < OWN:
            walking.propose_along(
                along(step), z, beta, sigma, *sketch, chain.stream, moved[i], odds[i]
            )
        else:
            walking.propose(z, beta, sigma, stride, shift, *sketch, chain.stream, *proposal)
    scores = np.ascontiguousarray(target.log_likelihood(moved.swapaxes(0, 1)).T)
    for i, chain in enumerate(chains):
        state = *chain.now, target.prior, chain.stream, moved[i], scores[i], odds[i]
        if step < 0:
            walking.take_own(*state, target.x, chain.own_taken if step == OWN else np.zeros(n))
        else:
            chain.shifts_taken[step] += walking.take_shift(*state, shifted[i])
