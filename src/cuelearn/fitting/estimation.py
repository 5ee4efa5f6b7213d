"""Fitting one model to one set of data."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.errors import DivergenceError
from cuelearn.core.model import Model
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting import diagnosis
from cuelearn.fitting.problem import Loss, Problem
from cuelearn.fitting.search import Bounds, Effort, Found, Free, check_bounds, search

_FRESH_RUNS = 8


@dataclass(frozen=True)
class Estimate:
    """The result of a fit.

    Attributes:
        model: The fitted model.
        params: The free parameters' estimates.
        loss: Their loss. For a stochastic model it is the mean of 8 fresh simulations, since the
            search's own best is partly luck.
        loss_error: The Monte Carlo standard error of `loss`: 0 for a deterministic model.
        aic: 2k + 2·loss, with k free parameters. None unless the loss is a likelihood.
        bic: k·log(n) + 2·loss, with n responses. None unless the loss is a likelihood.
        converged: Whether the best restart converged before `max_generations`.
        loss_spread: How much worse the worst restart ended than the best.
        at_bound: The parameters that ended at a bound.
        confounded: Groups of parameters that the data cannot tell apart. A group of one has no
            effect. They are not sought for a stochastic model.
        n_evaluations: The number of candidates scored.
    """

    model: Model
    params: dict[str, float]
    loss: float
    loss_error: float
    aic: float | None
    bic: float | None
    converged: bool
    loss_spread: float
    at_bound: tuple[str, ...]
    confounded: tuple[tuple[str, ...], ...]
    n_evaluations: int
    task: "Fitter" = field(compare=False)
    found: list[Found]

    @property
    def restarts(self) -> pd.DataFrame:
        """Where each restart ended."""
        rows = [{**f.params, "loss": f.loss, "converged": f.converged} for f in self.found]
        return pd.DataFrame(rows).rename_axis("restart")

    @property
    def notes(self) -> list[str]:
        """What to know before trusting the estimates."""
        notes = [f"{name} is at a bound" for name in self.at_bound]
        for *others, last in self.confounded:
            apart = f"{', '.join(others)} and {last} cannot be told apart"
            notes.append(apart if others else f"{last} has no effect here")
        if not self.converged:
            notes.append("the search did not converge")
        if self.loss_spread > max(0.01 * abs(self.loss), 1e-6):
            notes.append(f"the restarts differ by {self.loss_spread:.3g} in loss")
        return notes

    def summary(self) -> dict[str, Any]:
        """All but the parameters, as one row of a table."""
        row: dict[str, Any] = {"loss": self.loss, "loss_error": self.loss_error}
        if self.aic is not None:
            row |= {"aic": self.aic, "bic": self.bic}
        return row | {
            "converged": self.converged,
            "loss_spread": self.loss_spread,
            "n_evaluations": self.n_evaluations,
            "notes": "; ".join(self.notes),
        }

    def __repr__(self) -> str:
        error = f" ± {self.loss_error:.2g}" if self.loss_error else ""
        criteria = "" if self.aic is None else f", AIC {self.aic:.1f}, BIC {self.bic:.1f}"
        first = f"{type(self.model).__name__}({describe(self.params)}): loss {self.loss:.6g}"
        return "\n  ".join([first + error + criteria, *self.notes])


def describe(params: dict[str, float]) -> str:
    return ", ".join(f"{name}={value:.6g}" for name, value in params.items())


@dataclass(frozen=True)
class Fitter:
    """A checked request for a fit."""

    problem: Problem
    bounds: Bounds
    effort: Effort

    @classmethod
    def make(
        cls, model: Model, data: Any, free: Free, objective: Loss, seed: int | None, **options: Any
    ) -> "Fitter":
        effort = Effort.take(options)
        problem = Problem.make(model, data, objective, seed, **options)
        return cls(problem, check_bounds(problem, free), effort)

    def on(self, data: Any, *keys: int) -> "Fitter":
        """The same fit to other data, with random numbers of its own."""
        problem = self.problem.with_data(data, derive_seed(self.problem.seed, 0, *keys))
        return dataclasses.replace(self, problem=problem)

    def restart(self, number: int) -> Found:
        seed = derive_seed(self.problem.seed, 1, number)
        return search(self.problem, self.bounds, self.effort, seed)

    def fit(self, executor: Any = None, label: str | None = None) -> Estimate:
        n = self.problem.objective.n_responses
        numbers = range(self.effort.restarts if self.bounds else 1)
        found = map_tasks(Fitter.restart, self, numbers, executor=executor, label=label)
        best = min(found, key=lambda f: f.loss)
        if math.isinf(best.loss):
            raise DivergenceError(
                f"every candidate for {type(self.problem.model).__name__} diverged or gave NaN; "
                f"lower the learning rate or narrow the bounds {self.bounds}"
            )
        fitted, k = self.problem.at(best.params), len(self.bounds)
        loss, error = fresh_loss(fitted) if fitted.model.stochastic else (best.loss, 0.0)
        return Estimate(
            model=fitted.model,
            params=best.params,
            loss=loss,
            loss_error=error,
            aic=None if n is None else 2 * k + 2 * loss,
            bic=None if n is None else k * math.log(n) + 2 * loss,
            converged=best.converged,
            loss_spread=max(f.loss for f in found) - best.loss,
            at_bound=diagnosis.at_bounds(best.params, self.bounds),
            confounded=diagnosis.confounded(fitted, best.params, self.bounds),
            n_evaluations=sum(f.n_evaluations for f in found),
            task=self,
            found=found,
        )


def fresh_loss(problem: Problem) -> tuple[float, float]:
    """The loss and its Monte Carlo error, from random numbers that no search has seen."""
    if not problem.model.stochastic:
        return float(problem.losses({})[0]), 0.0
    seeds = [derive_seed(problem.seed, 2, run) for run in range(_FRESH_RUNS)]
    losses = [problem.with_data(problem.data, seed).losses({})[0] for seed in seeds]
    return float(np.mean(losses)), float(np.std(losses, ddof=1) / math.sqrt(_FRESH_RUNS))


def fit(
    model: Model,
    data: Any,
    free: Free = None,
    objective: Loss = "sse",
    seed: int | None = 0,
    *,
    executor: Any = None,
    **options: Any,
) -> Estimate:
    """Find the parameters with the smallest loss, by differential evolution with restarts.

    Args:
        model: The model. It supplies the parameters that are not free, and is not changed.
        data: Conditions for a word model, or trials for a category model.
        free: The parameters to fit: a mapping to `(low, high)`, or names, which take their usual
            bounds. By default, those of the model that have usual bounds. `"lapse"` may be one.
        objective: As for `sweep`.
        seed: The seed of the search, and of a stochastic model.
        executor: A Dask client or a `concurrent.futures.Executor`, for the restarts.
        **options: Those of `sweep`, and the search's: `restarts` (4), `population` (16 for each
            free parameter), `max_generations` (1,000) and `tol` (1e-6), the relative spread of
            the population's losses at which it stops.

    Raises:
        DivergenceError: If every candidate diverged.
    """
    return Fitter.make(model, data, free, objective, seed, **options).fit(executor, "restarts")
