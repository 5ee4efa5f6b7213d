"""A model, its data and an objective: all that it takes to score candidates."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count
from cuelearn.core.data import Data
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model, Parameter, count_candidates
from cuelearn.core.random import check_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.objectives import Objective, make_objective

Loss = str | Callable[..., float]

_LAPSE = Parameter(0, 1, above=False, fit=(0, 0.2), vector=False)
_BLOCK_VALUES = 2**18  # a block's predictions stay in the processor's cache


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

    @classmethod
    def make(
        cls,
        model: Model,
        data: Any,
        objective: Loss,
        seed: int | None,
        lapse: float = 0.0,
        n_sim: int = 500,
        **options: Any,
    ) -> Self:
        """Check a user's arguments."""
        check_model(model)
        lapse, n_sim = _LAPSE.check("lapse", lapse), check_count("n_sim", n_sim, high=10_000_000)
        problem = cls(
            model, model.prepare(data, **options), objective, lapse, n_sim, check_seed(seed)
        )
        if lapse:
            problem.parameter("lapse")
        return problem

    @functools.cached_property
    def objective(self) -> Objective:
        return make_objective(self.loss, self.data)

    def with_data(self, data: Data, seed: int) -> Self:
        return dataclasses.replace(self, data=data, seed=seed)

    def scorable(self, by: str | None) -> Ints:
        """The units that have something to score. A sample of the others would be an error."""
        rows = []
        for row in range(len(self.data.units(by))):
            try:
                make_objective(self.loss, self.data.select(np.array([row]), by))
            except InputError:
                continue
            rows.append(row)
        return np.array(rows)

    def _is_lapse(self, name: str) -> bool:
        return name == "lapse" and name not in self.model.parameters()

    def parameter(self, name: str) -> Parameter:
        """One of the model's parameters, or the objective's lapse rate."""
        if not self._is_lapse(name):
            return self.model.parameter(name)
        if self.loss != "likelihood":
            raise InputError('a lapse rate goes with the objective "likelihood" only')
        return _LAPSE

    def at(self, params: Mapping[str, float]) -> Self:
        """The same problem with other values. This also turns optional parameters on."""
        own = {name: value for name, value in params.items() if not self._is_lapse(name)}
        lapse = params["lapse"] if len(own) < len(params) else self.lapse
        moved = dataclasses.replace(self, model=self.model.replace(own), lapse=lapse)
        if "objective" in vars(self):
            vars(moved)["objective"] = self.objective
        return moved

    def predictions(self, varied: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """The predictions and the lapse rate of each candidate."""
        candidates, target = self.model.candidates(varied), self.objective.target
        p = self.model.predict(self.data, candidates, target, self.n_sim, self.seed)
        lapse = np.full(count_candidates(varied), self.lapse)
        if "lapse" in varied and self._is_lapse("lapse"):
            lapse[:] = varied["lapse"]
        return p if len(p) == len(lapse) else p.repeat(len(lapse), axis=0), lapse

    def losses(self, varied: Mapping[str, Floats], label: str | None = None) -> Floats:
        """The loss of each candidate: infinite for one that diverges or gives NaN."""
        values = self.objective.n_items * (self.n_sim if self.model.stochastic else 1)
        # Whole vectors of 8 candidates, unless that alone would take gigabytes.
        size = 1 if values > 2**24 else min(max(_BLOCK_VALUES // values // 8, 1), 64) * 8
        out = np.empty(count_candidates(varied))

        def score(_: None, first: int) -> None:
            block = {name: column[first : first + size] for name, column in varied.items()}
            out[first : first + size] = self.objective.losses(*self.predictions(block))

        map_tasks(score, None, range(0, len(out), size), label=label)
        out[~np.isfinite(out)] = np.inf
        return out
