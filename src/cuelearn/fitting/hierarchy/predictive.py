"""Responses that the people might have given, by the posterior."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.model import with_lapses
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.hierarchy.target import Target
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.ratings import Ratings

_OBSERVED, _PLACE = "cuelearn_observed", "cuelearn_place"


def replicate(target: Target, z: Floats, seed: int) -> tuple[pd.DataFrame, Floats, Floats]:
    """From draws × people × axes: the table of responses, their scores, and those of each draw.

    A score is the rating or else 1 if right, 0 if wrong and NaN where there is no right answer.
    The table is each person's rows in turn, with their covariates.
    """
    size = 24 * len(z) * target.problem.objective.n_items
    check_memory("the predictive draws", size, "take fewer draws")
    shared = target, target.values(z), seed
    parts = map_tasks(_of_person, shared, range(z.shape[1]), label="people")
    table = pd.concat([rows for rows, _ in parts], ignore_index=True)
    observed = table.pop(_OBSERVED).to_numpy()
    return table, observed, np.hstack([scores for _, scores in parts])


def _of_person(shared: tuple[Target, dict[str, Floats], int], n: int) -> tuple[Any, Floats]:
    target, values, seed = shared
    problem, rng = target.panel.problem(n), np.random.default_rng(derive_seed(seed, 6, n))
    choices, own = problem.data.choices(), {name: x[:, n] for name, x in values.items()}
    blocks = range(0, len(next(iter(own.values()))), 64)
    scores = np.vstack(
        [_draw(problem, {k: x[i : i + 64] for k, x in own.items()}, rng) for i in blocks]
    )
    observed = choices.correct if choices.ratings is None else choices.ratings
    places = np.arange(len(observed), dtype=float)
    rows = problem.data.label_responses({_OBSERVED: observed, _PLACE: places})
    known = {name: x[n] for name, x in target.predictors.values.items() if name not in rows}
    order = rows.pop(_PLACE).to_numpy(int)
    rows["response_number"] = order + 1
    return rows.assign(**known), scores[:, order]


def _draw(problem: Problem, varied: dict[str, Floats], rng: np.random.Generator) -> Floats:
    if isinstance(objective := problem.objective, Ratings):
        rule, mean = objective.solve(*problem.predictions(varied))
        return rng.normal(mean, rule[:, 2:])
    candidates, choices = problem.model.candidates(varied), problem.data.choices()
    lapse = problem.lapses(varied)[:, None]
    p = problem.model.predict(problem.data, candidates, "correct", problem.n_sim, problem.seed)
    # A person is one run of a stochastic model, and not the mean of many.
    p = p[np.arange(len(lapse)) % len(p), rng.integers(p.shape[1], size=len(lapse))]
    p = np.column_stack([p, np.full(len(p), np.nan)])[:, choices.item]
    p = with_lapses(p, lapse, 1 / choices.n_options)
    return np.where(np.isnan(p), np.nan, rng.random(p.shape) < p)


def summarise(
    table: pd.DataFrame, observed: Floats, scores: Floats, by: list[str], level: float
) -> pd.DataFrame:
    """People's mean in each cell, beside the mean and the interval of the draws' means."""
    for name in by:
        if name not in table:
            raise InputError(f"there is no column {name!r}; there are {', '.join(map(str, table))}")
    if not (scored := ~np.isnan(observed)).any():
        raise InputError("no response has a right answer, so there is no accuracy to predict")
    keys = [table[name][scored].reset_index(drop=True) for name in by] or np.zeros(scored.sum())
    cells = pd.DataFrame(np.vstack([observed, scores]).T[scored]).groupby(
        keys, observed=True, dropna=False
    )
    means = cells.mean()
    drawn = means.to_numpy()[:, 1:]
    low, high = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=1)
    found = {"observed": means[0], "predicted": drawn.mean(axis=1), "low": low, "high": high}
    summary = pd.DataFrame(found | {"n": cells.size()})
    summary.index.names = [f"{name}_key" if name in summary else name for name in by] or [None]
    return summary.reset_index(drop=not by)
