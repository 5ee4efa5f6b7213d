"""Fitting one model to one set of data."""

import dataclasses
import functools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import DivergenceError
from cuelearn.core.model import FLOOR, Model
from cuelearn.core.random import derive_seed
from cuelearn.fitting import diagnosis
from cuelearn.fitting.objectives import Loss
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.ratings import Ratings
from cuelearn.fitting.search import AGREEING, Effort, Found, n_agreeing, search
from cuelearn.fitting.search import best_of as best_of
from cuelearn.fitting.space import Bounds, Free, Space, check_bounds, named_bounds


@dataclass(frozen=True)
class Estimate:
    """The result of `fit`. Printing it shows the estimates, the loss and any `notes`.

    Attributes:
        model: The model with the fitted values. The lapse rate is no part of a model, so use
            `predict`, and not `run`, for the probabilities that were fitted.
        params: The estimate of each free parameter, with `lapse` if it was estimated. A vector of
            shares, such as the GCM's `weights`, has all its entries here, and they sum to 1.
        n_params: The number k of free parameters. A vector of shares, or a direction, has one fewer
            than it has entries, since the last follows from the rest.
        loss: The loss at the estimates. A stochastic model's comes from 8 × `n_sim` fresh runs,
            since the best loss that the search saw is partly luck.
        loss_error: The Monte Carlo standard error of `loss`. It is 0 for a deterministic model.
        guessing_loss: The loss of a learner who always guesses, or None for your own objective.
        aic: Akaike's criterion, 2k + 2·loss. It is None unless the loss is a likelihood.
        bic: Schwarz's criterion, k·log(n) + 2·loss for n responses, or None likewise.
        converged: Whether the best restart converged before `max_generations`.
        loss_spread: How much worse the worst restart ended than the best. If it is large, and few
            of the `restarts` reached the best, then a better fit may have been missed.
        at_bound: The parameters that ended at a bound.
        confounded: Groups of parameters that can move together and change no prediction. A group
            of one has no effect anywhere within its bounds. They are not sought for a stochastic
            model, and nor is `flat`.
        flat: For a parameter that acts in steps, such as a threshold, the stretch around its
            estimate over which no prediction changes, to within 0.5% of its range.
        n_floored: The number of responses that the model makes all but impossible. Each costs 23
            in the loss, so a few can decide a comparison. A lapse rate above 0 prevents them.
        n_evaluations: The number of candidates that the search scored.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=4, n_blocks=4, types=[2])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> best = cl.fit(cl.category.Sustain(), people, ["d"], restarts=1)
        >>> list(best.params), best.n_params, best.loss < best.guessing_loss
        (['d', 'lapse'], 2, True)
        >>> bool(abs(best.predict()["loss"].sum() - best.loss) < 1e-9)
        True
    """

    model: Model
    params: dict[str, float]
    n_params: int
    loss: float
    loss_error: float
    guessing_loss: float | None
    aic: float | None
    bic: float | None
    converged: bool
    loss_spread: float
    at_bound: tuple[str, ...]
    confounded: diagnosis.Groups
    flat: Bounds
    n_floored: int
    n_evaluations: int
    task: "Fitter" = field(compare=False)
    found: list[Found]

    def predict(self) -> pd.DataFrame:
        """Return the table that the loss was computed from, with the lapse rate applied.

        For `"likelihood"` it has a row for each response, with its probability `p_response`, the
        probability `p_correct` of the right answer, and whether it was `correct` (1 or 0). For
        `"sse"` and `"binomial"` it has a row for each mean, with the model's `p_correct`,
        people's `accuracy`, and the `weight` or `n`. In all three the column `loss` sums to the
        loss. Shares of choices have `p_choice` and `share` instead, and ratings have
        `predicted_rating`. For your own objective it holds the `items` and their `p_correct`.

        Where a stochastic model's runs are scored apart, `p_response` is the probability given the
        person's earlier responses, and `p_correct` is the plain mean over the runs.
        """
        return self.task.problem.at(self.params).fresh().table()

    @property
    def restarts(self) -> pd.DataFrame:
        """A row for each restart of the search, with the parameters and loss at which it ended."""
        rows = [{**f.params, "loss": f.loss, "converged": f.converged} for f in self.found]
        return pd.DataFrame(rows).rename_axis("restart")

    @property
    def notes(self) -> list[str]:
        """What to know before trusting the estimates, in words."""
        notes = []
        if self.guessing_loss is not None:
            gain = self.guessing_loss - self.loss
            if not diagnosis.beats_guessing(gain, self.n_params, self.aic is not None):
                notes.append(f"no better than guessing, whose loss is {self.guessing_loss:.6g}")
        if self.n_floored:
            notes.append(
                f"the probability of {self.n_floored:,} of the responses is at the floor of "
                f"{FLOOR:g}, so the loss needs a lapse rate"
            )
        if isinstance(objective := self.task.problem.objective, Ratings):
            notes += objective.notes({name: self.params[name] for name in self.task.problem.solved})
        # That people never lapse is an ordinary result, and no reason to widen a bound.
        usual = ["lapse"] if self.params.get("lapse") == 0 else []
        notes += [f"{name} is at a bound" for name in self.at_bound if name not in usual]
        for *others, last in self.confounded:
            apart = f"{', '.join(others)} and {last} cannot be told apart"
            notes.append(apart if others else f"{last} has no effect here")
        for name, (low, high) in self.flat.items():
            notes.append(f"{name} fits equally well from {low:.3g} to {high:.3g}")
        if self.aic is not None and self.loss_error > 1:
            notes.append("the simulated likelihood is noisy, and may be too low; raise n_sim")
        if not self.converged:
            notes.append("the search did not converge")
        n_best, n = n_agreeing(self.found, self.task.problem, self.task.effort.tol), len(self.found)
        if n_best < min(n, AGREEING):
            notes.append(
                f"the restarts differ by {self.loss_spread:.3g} in loss, and "
                f"{max(n_best, 1)} of {n} found the best"
            )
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
    space: Space
    effort: Effort

    @classmethod
    def make(
        cls,
        model: Model,
        data: Any,
        free: Free,
        objective: Loss | None,
        seed: int | None,
        **options: Any,
    ) -> "Fitter":
        options = {k: v for k, v in options.items() if v is not None or k not in ("lapse", "n_sim")}
        chosen, effort = set(options), Effort.take(options)
        problem = Problem.make(model, data, objective, seed, **options)
        of_means = problem.loss != "likelihood" and problem.data.has_means()
        usual = model.usual_options(problem.data, of_means)
        usual = {name: value for name, value in usual.items() if name not in chosen}
        effort = effort._replace(tol=usual.pop("tol", effort.tol))
        free = named_bounds(model.usual_free(problem.data) if free is None else free)
        problem = dataclasses.replace(problem, **usual).with_entries(free).solving(free)
        bounds = check_bounds(problem, {n: b for n, b in free.items() if n not in problem.solved})
        unset = "lapse" not in {*chosen, *usual, *bounds}
        if unset and problem.is_likelihood and problem.has_lapse:
            bounds |= check_bounds(problem, ["lapse"])
        return cls(problem, Space.make(problem, bounds), effort)

    @property
    def n_params(self) -> int:
        return self.space.n_params + len(self.problem.solved)

    def on(self, data: Any, *keys: int) -> "Fitter":
        """The same fit to other data, with random numbers of its own."""
        problem = self.problem.with_data(data, derive_seed(self.problem.seed, 0, *keys))
        return dataclasses.replace(self, problem=problem)

    @functools.cached_property
    def searched(self) -> Problem:
        """The problem with all that a search varies turned on, for a `Panel`."""
        return self.problem.at(self.space.at([0.5] * self.space.size))

    def search_parts(
        self, panel: Panel, parts: Ints, executor: Any = None, label: str | None = None
    ) -> list[list[Found]]:
        """Where each restart ends, for some parts of a panel of `searched`."""
        found = search(panel, parts, self.space, self.effort, executor, label)
        for part, ends in zip(parts.tolist(), found, strict=True) if self.problem.solved else ():
            for end in (end for end in ends if math.isfinite(end.loss)):
                end.params.update(panel.problem(part).at(end.params).solution())
        return found

    def ends(self, executor: Any = None, label: str | None = None) -> list[Found]:
        """Where each restart ends on all the data."""
        self.problem.objective  # noqa: B018 - refuse data with nothing to score before any work
        return self.search_parts(Panel(self.searched, [None]), np.zeros(1, int), executor, label)[0]

    def search(self, executor: Any = None, label: str | None = None) -> list[Found]:
        """The same, if any has a finite loss."""
        return self.checked(self.ends(executor, label))

    def checked(self, found: list[Found], who: str = "") -> list[Found]:
        if math.isinf(best_of(found).loss):
            raise DivergenceError(
                f"{who}every candidate for {type(self.problem.model).__name__} diverged or gave "
                f"NaN; lower the learning rate or narrow the bounds {self.space.bounds}"
            )
        return found

    def with_effort(self, restarts: int) -> "Fitter":
        """The same fit with no more restarts than these."""
        effort = self.effort._replace(restarts=min(restarts, self.effort.restarts or restarts))
        return dataclasses.replace(self, effort=effort)

    def fit(self, executor: Any = None, label: str | None = None) -> Estimate:
        return self.estimate(self.search(executor, label))

    def estimate(self, found: list[Found]) -> Estimate:
        """Score the best of the restarts, and look for reasons to doubt it."""
        best, space, objective = best_of(found), self.space, self.problem.objective
        fitted, k, n = self.problem.at(best.params), self.n_params, objective.n_responses
        fresh, n_floored = fitted.fresh(), 0
        loss = fresh.own_loss() if fitted.model.stochastic else best.loss
        if n is not None:
            n_floored = objective.n_floored(objective.columns(*fresh.predictions({})))
        searched = {name: best.params[name] for name in space.ranges}
        ambiguity = diagnosis.ambiguity(self.problem.at(searched), searched, space)
        return Estimate(
            model=fitted.model,
            params=best.params,
            n_params=k,
            loss=loss,
            loss_error=fitted.fresh_error(),
            guessing_loss=objective.guessing_loss(),
            aic=None if n is None else 2 * k + 2 * loss,
            bic=None if n is None else k * math.log(n) + 2 * loss,
            converged=best.converged,
            loss_spread=max(f.loss for f in found) - best.loss,
            at_bound=tuple(
                name
                for name in space.bounds
                if diagnosis.is_at_bound(best.params[name], space.ranges[name])
                and (name in space.numbers or space.together(name) != [name])  # not a sign
            ),
            confounded=ambiguity.confounded,
            flat=ambiguity.flat,
            n_floored=n_floored,
            n_evaluations=sum(f.n_evaluations for f in found),
            task=self,
            found=found,
        )


def fit(
    model: Model,
    data: Any,
    free: Free = None,
    objective: Loss | None = None,
    seed: int | None = 0,
    *,
    executor: Any = None,
    **options: Any,
) -> Estimate:
    """Find the one set of parameters with which a model fits all of the data best.

    The search is differential evolution (Storn and Price, 1997), which needs no starting values
    and no gradients. It is restarted until eight searches agree on the best loss, or until a limit.

    A likelihood fit also estimates `lapse`, the share of responses that are guesses, whatever
    `free` says. Without it, one response that a model rules out would outweigh dozens of others.
    Ratings have no lapses. Their `intercept`, `slope` and `sd` are found by least squares, unless
    the model sets one and `free` leaves it out. That slope is at least 0.

    Args:
        model: The model. It supplies the parameters that are not free, and is not changed.
        data: Conditions for a word model, or `Trials` for any other.
        free: The parameters to fit. Give a mapping from each name to its bounds `(low, high)`, or
            a list of names, which take their usual bounds. By default, every parameter that has
            usual bounds is free, except those of answers that the data do not have. A vector's
            name frees all its entries, and `"weights[0]"` one.
        objective: What to minimise, as for `sweep`. By default it is `"likelihood"` for single
            responses, and `"sse"` for means.
        seed: The seed of the search and of a stochastic model, from 0 up. None draws a fresh one.
        executor: A Dask client or a `concurrent.futures.Executor` on which to run the restarts.
            By default they run on local threads. The result is the same.
        **options: `lapse`, from 0 to 1, holds the lapse rate at that value, so `lapse=0` turns
            lapses off. `restarts` sets the number of searches. By default they go on until
            eight agree, up to 64 for one person's data and 16 for more, and 8 for a stochastic
            model. `population` (16 for each free parameter) is the number of candidates with which
            each begins, and `max_generations` (1,000) how long it may go on. It stops when the
            better half of its candidates differ in loss by about the share `tol` (1e-6, or 1e-3
            for a stochastic category model). More effort makes it likelier that the best fit is
            found. The other options are those of `sweep`, except that for learning curves `n_sim`
            is by default just enough to put 500 runs behind each mean.

    Returns:
        The estimates, their loss, and notes on what to doubt.

    Raises:
        InputError: If a name or bound is not valid, or the data have nothing to score.
        DivergenceError: If every candidate diverged.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=20, n_blocks=4, types=[2])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> best = cl.fit(cl.category.Sustain(), people, free={"d": (0, 30)}, restarts=1)
        >>> 7 < best.params["d"] < 10, best.params["lapse"] < 0.1
        (True, True)
    """
    return Fitter.make(model, data, free, objective, seed, **options).fit(executor, "candidates")
