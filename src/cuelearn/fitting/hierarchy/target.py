"""The posterior that is sampled: people's likelihoods as functions of z, and the priors."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.hierarchy.covariates import Covariates, Predictors
from cuelearn.fitting.hierarchy.priors import Priors, prior_table
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.search import Effort
from cuelearn.fitting.space import Bounds, Free, Space

FEWEST_PEOPLE = 3
_USUAL_RUNS = 100


@dataclass(frozen=True)
class Target:
    panel: Panel  # with a part for each person
    space: Space
    units: Ints  # the rows of the data's `units(by)` that have something to score
    predictors: Predictors
    prior: Floats  # axes × the fields of `Prior`

    @classmethod
    def make(
        cls,
        model: Model,
        data: Any,
        free: Free,
        by: str | None,
        covariates: Covariates,
        priors: Priors,
        seed: int | None,
        **options: Any,
    ) -> Self:
        """Check a user's arguments."""
        for name in options.keys() & {"objective", *Effort._fields}:
            raise InputError(f"a hierarchical fit samples the likelihood, so it takes no {name}")
        options["n_sim"] = _USUAL_RUNS if options.get("n_sim") is None else options["n_sim"]
        fitter = Fitter.make(model, data, free, "likelihood", seed, **options)
        return cls.of(fitter, by, covariates, priors)

    @classmethod
    def of(cls, fitter: Fitter, by: str | None, covariates: Covariates, priors: Priors) -> Self:
        problem = fitter.problem
        try:
            problem.objective  # noqa: B018 - refuse data with nothing to score before any work
        except InputError as error:
            raise InputError(
                f"a hierarchical fit needs each person's single responses, but {error}"
            ) from None
        if problem.data.members(by) is None:
            raise InputError(f"by must name people, and a person here is in several of {by!r}")
        if len(units := problem.scorable(by)) < FEWEST_PEOPLE:
            raise InputError(
                f"a hierarchical fit needs the responses of at least {FEWEST_PEOPLE} people, and "
                f"there are {len(units)}; check which column names them, or use fit_each"
            )
        space = Space.make(problem, _rating_bounds(problem) | fitter.space.bounds)
        if not space.size:
            raise InputError("a hierarchical fit needs a free parameter, and there is none")
        problem = dataclasses.replace(problem.at(space.at([0.5] * space.size)), solved=())
        lapses = problem.has_lapse and space.bounds.get("lapse") == (0, 1)
        prior = prior_table(priors, axis_names(space), lapses)
        predictors = Predictors.read(problem.data, by, units, covariates)
        return cls(Panel.of_each(problem, units, by), space, units, predictors, prior)

    @property
    def problem(self) -> Problem:
        return self.panel.whole

    @property
    def x(self) -> Floats:
        return self.predictors.x

    def values(self, z: Floats) -> dict[str, Floats]:
        """The parameters at points whose last dimension is the axes."""
        values = self.space.values(ndtr(z.reshape(-1, z.shape[-1]).T))
        return {name: value.reshape(z.shape[:-1]) for name, value in values.items()}

    def log_likelihood(self, z: Floats) -> Floats:
        """At people × points × axes. It is −∞ where the model diverges."""
        n, m, d = z.shape
        losses = self.panel.losses(self.values(z.reshape(-1, d)), np.arange(n).repeat(m))
        return -losses.reshape(n, m)

    def log_prior(self, beta: Floats, sigma: Floats) -> float:
        """Of one population, but for a constant."""
        mu, mu_sd, b_sd, sigma_sd = self.prior.T
        squares = ((beta[0] - mu) / mu_sd) ** 2 + (sigma / sigma_sd) ** 2
        return -float(squares.sum() + ((beta[1:] / b_sd) ** 2).sum()) / 2


def axis_names(space: Space) -> list[str]:
    """What each axis of the cube sets. The last share that moves takes what the others leave."""
    own = (space.numbers, *space.directions.values())
    names = [name for bounds in own for name, (low, high) in bounds.items() if low < high]
    for parts in space.vectors.values():
        names += [next(iter(part.fractions)) for part in parts if part.moves][:-1]
    return names


def _rating_bounds(problem: Problem) -> Bounds:
    """Bounds for what a fit would find by least squares, in the units of the ratings."""
    if not problem.solved:
        return {}
    ratings = np.asarray(problem.data.choices().ratings)
    low, high = float(ratings.min()), float(ratings.max())
    if not (span := high - low):
        raise InputError(f"every rating is {low:g}, so there is nothing to fit")
    bounds = {
        "intercept": (low - span, high + span),
        "slope": (0.0, 4 * span),
        "sd": (span / 200, span),
    }
    return {name: bounds[name] for name in problem.solved}
