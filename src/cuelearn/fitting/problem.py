"""A model, its data and an objective: all that it takes to score candidates."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_count, check_option
from cuelearn.core.data import RATING_RULE, Data
from cuelearn.core.errors import InputError
from cuelearn.core.model import LAPSE, Model, Parameter, count_candidates, with_lapses
from cuelearn.core.random import check_seed, derive_seed
from cuelearn.core.tasks import map_tasks, n_threads, slices
from cuelearn.fitting.custom import Custom
from cuelearn.fitting.objectives import (
    LIKELIHOODS,
    Binomial,
    Likelihood,
    Loss,
    Objective,
    SquaredError,
)
from cuelearn.fitting.ratings import Ratings

FEWEST_PEOPLE = 3
"""From whom anything can be said of a population."""

_FRESH_RUNS = 8
_BLOCK_VALUES = 2**18  # a block's predictions stay in the processor's cache


_NAMED: dict[str, Any] = {"sse": SquaredError, "binomial": Binomial, "likelihood": Likelihood}


def choose_objective(objective: Loss | None, data: Data) -> Loss:
    """The user's objective, or else the one that uses all of the data as it was given."""
    if objective is None:
        return "sse" if data.has_means() else "likelihood"
    if str(getattr(objective, "__module__", "")).startswith("rpytools") and n_threads() > 1:
        raise InputError(  # or R would crash or hang
            "an objective written in R can run only on R's own thread; "
            "put the call inside with(cl$use_threads(1), ...)"
        )
    return objective if callable(objective) else check_option("objective", objective, _NAMED)


def make_objective(objective: Loss, data: Data) -> Objective:
    if callable(objective):
        return Custom(objective, data)
    if objective == "likelihood" and getattr(data, "rated", False):
        return Ratings(data)
    return _NAMED[objective](data)


def check_model(model: Any) -> Model:
    if not isinstance(model, Model):
        raise InputError(f"model must be a model, such as xsl.RescorlaWagner(), not {model!r}")
    return model


@dataclass(frozen=True)
class Problem:
    model: Model
    data: Data
    loss: Loss
    lapse: float
    n_sim: int
    seed: int
    solved: tuple[str, ...] = ()  # the parameters of ratings that least squares finds
    kept: Bools | None = None  # which rows of `table` are scored, if not all
    followed: bool = True  # a stochastic likelihood is by `Model.follow`, where there is one

    @classmethod
    def make(
        cls,
        model: Model,
        data: Any,
        objective: Loss | None,
        seed: int | None,
        lapse: float | None = None,
        n_sim: int = 500,
        **options: Any,
    ) -> Self:
        """Check a user's arguments."""
        check_model(model)
        lapse = 0.0 if lapse is None else LAPSE.check("lapse", lapse)
        n_sim, data = check_count("n_sim", n_sim, high=10_000_000), model.prepare(data, **options)
        loss = choose_objective(objective, data)
        problem = cls(model, data, loss, lapse, n_sim, check_seed(seed)).solving({})
        if lapse:
            problem.parameter("lapse")
        return problem

    @functools.cached_property
    def objective(self) -> Objective:
        objective = make_objective(self.loss, self.data)
        return objective if self.kept is None else objective.only(self.kept)

    @property
    def is_likelihood(self) -> bool:
        """Whether the loss is −log L."""
        return self.loss in LIKELIHOODS

    @property
    def has_lapse(self) -> bool:
        """Whether the name `lapse` stands for the objective's rate. A model may have its own."""
        return not (callable(self.loss) or self.rated) and self._is_lapse("lapse")

    @property
    def rated(self) -> bool:
        """Whether the answers are ratings, as only those of a table of trials can be."""
        return getattr(self.data, "rated", False)

    def with_entries(self, names: Iterable[str]) -> Self:
        """The same problem, in which these names may be entries of the model's vectors."""
        return self._with(model=self.model.with_entries(names, self.data))

    def with_data(self, data: Data, seed: int) -> Self:
        return dataclasses.replace(self, data=data, seed=seed)

    def of_units(self, rows: Ints, by: str | None, seed: int) -> Self:
        """The problem of some rows of the data's `units(by)`."""
        kept = self.kept
        if kept is not None:  # which only the responses of whole people can follow
            people, starts = self.data.members(by), self.objective.choices.starts  # type: ignore[attr-defined]
            assert people is not None
            kept = np.concatenate(
                [kept[starts[i] : starts[i + 1]] for i in people.take(rows).codes]
            )
        return dataclasses.replace(self, data=self.data.select(rows, by), seed=seed, kept=kept)

    def only(self, kept: Bools | None) -> Self:
        """The problem that scores some rows of `table`. The model still learns from every trial."""
        return dataclasses.replace(self, kept=kept)

    def scorable(self, by: str | None) -> Ints:
        """The units that have something to score. A sample of the others would be an error."""
        members = self.data.members(by) if self.loss == "likelihood" else None
        if members is not None:
            has_any = np.diff(self.data.choices().starts) > 0
            return np.flatnonzero(members.where(has_any[members.codes]).lengths)
        rows = []
        for row in range(len(self.data.units(by))):
            try:
                make_objective(self.loss, self.data.select(np.array([row]), by))
            except InputError:
                continue
            rows.append(row)
        return np.array(rows, np.int64)

    def _is_lapse(self, name: str) -> bool:
        return name == "lapse" and name not in self.model.parameters()

    def parameter(self, name: str) -> Parameter:
        """One of the model's parameters, or the objective's lapse rate."""
        if name in self.model.unused(self.data):
            raise InputError(f"{name} belongs to another kind of answer, and has no effect here")
        if not self._is_lapse(name):
            return self.model.parameter(name)
        if self.rated:
            raise InputError("ratings have no lapse rate; their noise is sd")
        if not self.has_lapse:
            raise InputError("an objective of your own gets no lapse rate; add one in the function")
        return LAPSE

    def solving(self, free: Mapping[str, Any]) -> Self:
        """The problem that solves for the rule of ratings, where it is unset or free unbounded."""
        bounds = {name: None for name in RATING_RULE if name not in self.model.params} | dict(free)
        solved = [name for name in RATING_RULE if self.rated and bounds.get(name, ()) is None]
        if "slope" in solved and self.model.params.get("slope", 0) < 0:
            raise InputError(
                "the model's slope is below 0, and least squares keeps it at or above 0; for a "
                "reversed scale, give slope bounds in free, or leave it out of free to hold it"
            )
        return self._with(solved=tuple(solved))

    def at(self, params: Mapping[str, float]) -> Self:
        """The same problem with other values. This also turns optional parameters on."""
        own = {name: value for name, value in params.items() if not self._is_lapse(name)}
        lapse = params["lapse"] if len(own) < len(params) else self.lapse
        solved = tuple(name for name in self.solved if name not in params)
        return self._with(model=self.model.replace(own), lapse=lapse, solved=solved)

    def solution(self) -> dict[str, float]:
        """The values of the `solved` parameters, for the model as it is."""
        if not self.solved or not isinstance(self.objective, Ratings):
            return {}
        rule = self.objective.solve(*self.predictions({}))[0][0].tolist()
        return {name: rule[RATING_RULE.index(name)] for name in self.solved}

    def fresh(self) -> Self:
        """For a stochastic model, the problem with more runs, which no search has seen."""
        if not self.model.stochastic:
            return self
        seed = derive_seed(self.seed, 2, _FRESH_RUNS)
        return self._with(seed=seed, n_sim=_FRESH_RUNS * self.n_sim)

    def plain(self) -> Self:
        """The problem whose runs are never resampled, by which checkpoints know their model."""
        return self._with(followed=False)

    def repeated_losses(self) -> list[float]:
        """The losses of as many runs as `fresh` has, taken `n_sim` at a time."""
        seeds = [derive_seed(self.seed, 2, run) for run in range(_FRESH_RUNS)]
        return [self._with(seed=seed).own_loss() for seed in seeds]

    def noise(self) -> float:
        """The standard deviation of `own_loss` from one seed to another."""
        return float(np.std(self.repeated_losses(), ddof=1)) if self.model.stochastic else 0.0

    def fresh_error(self) -> float:
        """The Monte Carlo standard error of the loss of `fresh`."""
        return self.noise() / math.sqrt(_FRESH_RUNS)

    def _with(self, **changes: Any) -> Self:
        moved = dataclasses.replace(self, **changes)
        if "objective" in vars(self):
            vars(moved)["objective"] = self.objective
        return moved

    def lapses(self, varied: Mapping[str, Floats]) -> Floats:
        """The lapse rate of each candidate."""
        lapse = np.full(count_candidates(varied), self.lapse)
        if "lapse" in varied and self._is_lapse("lapse"):
            lapse[:] = varied["lapse"]
        return lapse

    def predictions(self, varied: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """The predictions of each candidate, and its lapse rate or its rule for ratings."""
        model, objective, lapse = self.model, self.objective, self.lapses(varied)
        candidates, runs, p = model.candidates(varied), (self.n_sim, self.seed), None
        if self.followed and isinstance(objective, Likelihood):
            p = model.follow(self.data, candidates, lapse, objective.scored, *runs)
        if p is None:
            p = model.predict(self.data, candidates, objective.target, *runs)
        if self.rated:
            held = {
                n: varied.get(n, getattr(self.model, n))
                for n in RATING_RULE
                if n not in self.solved
            }
            lapse = np.column_stack([lapse + held.get(name, np.nan) for name in RATING_RULE])
        return p if len(p) == len(lapse) else p.repeat(len(lapse), axis=0), lapse

    def own_loss(self) -> float:
        """The loss of the model as it is."""
        return float(self.losses({})[0])

    def table(self) -> pd.DataFrame:
        """What `own_loss` is computed from."""
        objective = self.objective
        columns = objective.columns(*self.predictions({}))
        if isinstance(objective, Likelihood):
            candidates = self.model.candidates()
            p = self.model.predict(self.data, candidates, "correct", self.n_sim, self.seed)
            p = np.append(p[0].mean(axis=0), np.nan)[objective.choices.item]
            columns = {"p_correct": with_lapses(p, self.lapse, objective.chance), **columns}
        return objective.label(self.data, columns)

    def losses(
        self, varied: Mapping[str, Floats], label: str | None = None, each: bool = False
    ) -> Floats:
        """The loss of each candidate: infinite for one that diverges or gives NaN.

        With `each`, a likelihood of responses has a column for each person.
        """
        objective: Any = self.objective
        measure = objective.people_losses if each else objective.losses
        values = self.objective.n_items * (self.n_sim if self.model.stochastic else 1)
        # Whole vectors of 8 candidates, unless that alone would take gigabytes.
        size = 1 if values > 2**24 else min(max(_BLOCK_VALUES // values // 8, 1), 64) * 8

        def score(_: None, rows: slice) -> Floats:
            block = {name: column[rows] for name, column in varied.items()}
            return measure(*self.predictions(block))

        blocks = map_tasks(score, None, slices(count_candidates(varied), size), label=label)
        out = np.concatenate(blocks or [np.zeros(0)])
        out[~np.isfinite(out)] = np.inf
        return out
