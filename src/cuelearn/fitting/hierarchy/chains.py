"""Markov chains, and the cycle of moves that advances them."""

import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import check_stop, map_tasks
from cuelearn.fitting.hierarchy import gibbs, walking
from cuelearn.fitting.hierarchy.mixtures import Mixtures
from cuelearn.fitting.hierarchy.target import Target


class Draws(NamedTuple):
    """Arrays whose first dimension is draws or, for several chains, chains × draws."""

    z: Floats  # × people × axes
    beta: Floats  # × (1 + terms) × axes: mu, and then b
    sigma: Floats  # × axes

    @classmethod
    def join(cls, parts: "list[Draws]", axis: int = 0) -> Self:
        return cls(*(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True)))


class Tuning(NamedTuple):
    """How the chains move. It changes only in warm-up."""

    mixtures: Mixtures
    pool_size: int
    pool_draws: int  # how many draws a pool gives
    sweeps: int  # between those
    tries: Ints  # of each person in a sweep
    precision: Floats  # see `walking`
    pull: Floats
    stride: Floats  # of each person's own step
    shifts: Floats  # the steps of the population: kinds × (1 + terms + 1) × axes, with sigma last
    walks: Ints  # after each pool: the kinds of shift to make, with −1 for people's own step

    @property
    def cost(self) -> int:
        """How many candidates a cycle scores for each person."""
        return self.pool_size + len(self.walks)


@dataclass
class Chain:
    """One chain's state. It has its own random numbers, so it may run beside any other."""

    z: Floats
    log_likelihood: Floats
    beta: Floats
    sigma: Floats
    rng: np.random.Generator
    stream: Any  # the kernels' random numbers
    own_steps: Floats  # the summed chances of acceptance, for each person
    shifts: Floats  # and for each kind of shift

    @classmethod
    def start(cls, target: Target, number: int) -> Self:
        """Chains start apart, and with a wide population, which narrows as people are found."""
        rng = np.random.default_rng(derive_seed(target.problem.seed, 5, number))
        (n, q), (mu, mu_sd, _, sigma_sd) = target.x.shape, target.prior.T
        beta = np.zeros((q, len(mu)))
        beta[0] = mu + np.minimum(mu_sd, 1) * rng.uniform(-1, 1, len(mu))
        sigma, stream = np.minimum(sigma_sd, 1), rng.integers(2**63, size=1, dtype=np.uint64)
        z, unscored = target.x @ beta, np.full(n, -np.inf)
        return cls(z, unscored, beta, sigma, rng, stream, np.zeros(0), np.zeros(0))

    def use_pool(self, target: Target, tuning: Tuning) -> Draws:
        fresh = tuning.mixtures.draw(tuning.pool_size, self.stream)
        pool = np.concatenate([self.z[:, None], fresh], axis=1)
        scores = np.column_stack([self.log_likelihood, target.log_likelihood(fresh)])
        weight = scores - tuning.mixtures.log_density(pool)
        m, people = tuning.pool_draws, np.arange(len(pool))
        chosen = np.empty((m, len(pool)), np.int64)
        betas, sigmas = np.empty((m, *self.beta.shape)), np.empty((m, len(self.sigma)))
        state = target.x, target.prior, self.beta, self.sigma, self.stream
        gibbs.sweep_pool(pool, weight, tuning.tries, tuning.sweeps, *state, chosen, betas, sigmas)
        self.z, self.log_likelihood = pool[people, chosen[-1]], scores[people, chosen[-1]]
        return Draws(pool[people, chosen], betas, sigmas)

    def propose(self, target: Target, tuning: Tuning, kind: int) -> tuple[Draws, Floats]:
        """A step, and each person's log odds of its acceptance but for their likelihood."""
        beta, sigma, stride = self.beta, self.sigma, tuning.stride
        if kind >= 0:
            # Steps of nearly one length, either way, go further than normal ones.
            length = self.rng.uniform(0.4, 1.6) * (1 if self.rng.random() < 0.5 else -1)
            shift, stride = tuning.shifts[kind] * length, np.zeros_like(stride)
            beta, sigma = beta + shift[:-1], abs(sigma + shift[-1])
        z, odds = np.empty_like(self.z), np.empty(len(self.z))
        both = np.array([self.beta, beta]), np.array([self.sigma, sigma])
        sketch = target.x, tuning.precision, tuning.pull
        walking.propose(self.z, stride, *both, *sketch, self.stream, z, odds)
        return Draws(z, beta, sigma), odds

    def decide(self, target: Target, kind: int, step: Draws, odds: Floats, scores: Floats) -> None:
        """Take the step or not, by Metropolis's rule."""
        odds = odds + scores - self.log_likelihood
        if kind < 0:
            self.own_steps += (chance := _chance(odds))
            taken = self.rng.random(len(odds)) < chance
            self.z[taken], self.log_likelihood[taken] = step.z[taken], scores[taken]
            state = target.x, target.prior, self.beta, self.sigma, self.stream
            gibbs.draw_population(self.z, *state)
            return
        total = odds.sum() - len(odds) * np.log(step.sigma / self.sigma).sum()
        total += target.log_prior(step.beta, step.sigma) - target.log_prior(self.beta, self.sigma)
        self.shifts[kind] += (chance := _chance(total))
        if self.rng.random() < chance:
            (self.z, self.beta, self.sigma), self.log_likelihood = step, scores.copy()


def _chance(odds: Any) -> Any:
    return np.exp(np.fmax(np.minimum(odds, 0), -np.inf))  # NaN is from one divergence to another


def advance(target: Target, task: tuple[list[Chain], Tuning, int]) -> list[tuple[Chain, Draws]]:
    """Run some chains for some cycles. Their steps are scored together."""
    chains, tuning, n_cycles = copy.deepcopy(task[0]), task[1], task[2]
    for chain in chains:
        chain.own_steps, chain.shifts = np.zeros(len(chain.z)), np.zeros(len(tuning.shifts))
    cycles = []
    for _ in range(n_cycles):
        cycles.append(map_tasks(lambda _, chain: chain.use_pool(target, tuning), None, chains))
        for kind in tuning.walks.tolist():
            check_stop()
            steps = [chain.propose(target, tuning, kind) for chain in chains]
            scores = target.log_likelihood(np.stack([step.z for step, _ in steps], axis=1))
            with np.errstate(invalid="ignore"):
                for chain, step, own in zip(chains, steps, scores.T, strict=True):
                    chain.decide(target, kind, *step, own)
    return [(chain, Draws.join([cycle[i] for cycle in cycles])) for i, chain in enumerate(chains)]
