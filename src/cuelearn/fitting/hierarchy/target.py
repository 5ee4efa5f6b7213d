"""The posterior that is sampled: people's likelihoods as functions of z, and the priors."""

import dataclasses
import functools
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.hierarchy.covariates import Covariates, Predictors
from cuelearn.fitting.hierarchy.priors import Prior, Priors, prior_table
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.problem import FEWEST_PEOPLE, Problem
from cuelearn.fitting.search import Effort
from cuelearn.fitting.space import Bounds, Free, Space

_USUAL_RUNS = 100
_TRIALS_PER_CALL = 750


@dataclass(frozen=True)
class Target:
    given: Model  # as the user set it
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
        return cls.of(make_fitter(model, data, free, seed, **options), by, covariates, priors)

    @classmethod
    def of(cls, fitter: Fitter, by: str | None, covariates: Covariates, priors: Priors) -> Self:
        problem = fitter.problem
        try:
            problem.objective  # noqa: B018 - refuse data with nothing to score before any work
        except InputError as error:
            raise InputError(
                f"a hierarchical fit needs each person's single responses, but {error}"
            ) from None
        if (members := problem.data.members(by)) is None:
            raise InputError(f"by must name people, and a person here is in several of {by!r}")
        if by is None and members.lengths.max() > 1:
            raise InputError(
                "these trials have means, which tie people together; give the trials without them"
            )
        if len(units := problem.scorable(by)) < FEWEST_PEOPLE:
            raise InputError(
                f"a hierarchical fit needs the responses of at least {FEWEST_PEOPLE} people, and "
                f"there are {len(units)}; check which column names them, or use fit_each"
            )
        space = Space.make(problem, _rating_bounds(problem) | fitter.space.bounds)
        if not space.size:
            raise InputError("a hierarchical fit needs a free parameter, and there is none")
        problem = dataclasses.replace(fitter, space=space).searched
        lapses = problem.has_lapse and space.bounds.get("lapse") == (0, 1)
        prior = prior_table(priors, axis_names(space), lapses)
        predictors = Predictors.read(problem.data, by, units, covariates)
        panel = Panel.of_each(problem, units, by)
        return cls(fitter.problem.model, panel, space, units, predictors, prior)

    def settings(self) -> dict[str, Any]:
        """What the user chose, as plain values."""
        problem, priors = self.problem, [asdict(Prior(*row)) for row in self.prior.tolist()]
        return {
            "model": repr(self.given),
            "free": {name: list(pair) for name, pair in self.space.bounds.items()},
            "by": self.panel.by,
            "covariates": self.predictors.first_groups,
            "priors": dict(zip(axis_names(self.space), priors, strict=True)),
            "seed": problem.seed,
            "lapse": None if "lapse" in self.space.bounds else problem.lapse,
            "n_sim": problem.n_sim,
        }

    @classmethod
    def again(cls, model: Model, data: Any, settings: dict[str, Any], options: Any) -> Self:
        """The target of some `settings`."""
        priors = {name: Prior(**fields) for name, fields in settings["priors"].items()}
        return cls.make(data=data, **(settings | options | {"model": model, "priors": priors}))

    @property
    def problem(self) -> Problem:
        return self.panel.whole

    @property
    def x(self) -> Floats:
        return self.predictors.x

    @functools.cached_property
    def candidates_per_call(self) -> float:
        """About how many candidates for each person of a chain are worth a call's upkeep.

        It is reckoned and not timed, so that the draws depend on the seed alone.
        """
        problem, model = self.problem, self.problem.model
        n_calls = len(self.panel) if problem.rated or model.stochastic else 1
        work = problem.objective.n_items * (problem.n_sim if model.stochastic else 1)
        return _TRIALS_PER_CALL * n_calls / work if getattr(model, "compiled", False) else 0.0

    def values(self, z: Floats) -> dict[str, Floats]:
        """The parameters at points whose last dimension is the axes."""
        values = self.space.values(ndtr(z.reshape(-1, z.shape[-1]).T))
        return {name: value.reshape(z.shape[:-1]) for name, value in values.items()}

    def log_likelihood(self, z: Floats) -> Floats:
        """At people × points × axes. It is −∞ where the model diverges."""
        n, m, d = z.shape
        losses = self.panel.losses(self.values(z.reshape(-1, d)), np.arange(n).repeat(m))
        return -losses.reshape(n, m)


def make_fitter(model: Model, data: Any, free: Free, seed: int | None, **options: Any) -> Fitter:
    """The problem and its free parameters, by the rules of `fit`."""
    for name in options.keys() & {"objective", *Effort._fields}:
        raise InputError(f"a hierarchical fit samples the likelihood, so it takes no {name}")
    options["n_sim"] = _USUAL_RUNS if options.get("n_sim") is None else options["n_sim"]
    return Fitter.make(model, data, free, "likelihood", seed, **options)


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
