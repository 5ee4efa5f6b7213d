"""Several models on the same data, with cross-validation."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.core.random import check_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.estimation import Fitter, describe, fresh_loss
from cuelearn.fitting.problem import Loss, check_model
from cuelearn.fitting.search import Free

Models = Mapping[str, Model] | Iterable[Model]


def make_fitters(
    models: Models,
    data: Any,
    free: Mapping[str, Free] | None,
    objective: Loss,
    seed: int | None,
    **options: Any,
) -> dict[str, Fitter]:
    """A fit for each model, by name."""
    if not isinstance(models, Mapping):
        listed = list(models) if isinstance(models, Iterable) else [models]
        models = {type(check_model(model)).__name__: model for model in listed}
        if len(models) < len(listed):
            raise InputError("two models are of one class; name them, as in {name: model, ...}")
    if not models:
        raise InputError("there are no models to compare")
    free, seed = free or {}, check_seed(seed)
    if not isinstance(free, Mapping) or not free.keys() <= models.keys():
        raise InputError(
            f"free must map the names of models ({', '.join(map(str, models))}) "
            f"to their free parameters, not {free!r}"
        )
    data = list(data) if isinstance(data, Iterator) else data  # every model reads it
    return {
        name: Fitter.make(model, data, free.get(name), objective, seed, **options)
        for name, model in models.items()
    }


def compare(
    models: Models,
    data: Any,
    free: Mapping[str, Free] | None = None,
    objective: Loss = "sse",
    seed: int | None = 0,
    *,
    cv: int | str | None = 5,
    by: str | None = None,
    executor: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit and cross-validate several models, and return one row for each, best first.

    `loss` is of the fit to all the data. `cv_loss` is on the same scale, but each part of the data
    is scored with parameters fitted to the rest. Other arguments are as for `fit`.

    Args:
        models: The models, as a list, or as a mapping from names of your own.
        free: For any of the models, by name, its free parameters. The rest have their usual ones.
        cv: A number of folds, which are the same for every model; or what to leave out one at a
            time, such as `"condition"`; or None for no cross-validation.
        by: What folds keep whole, as in `fit_each`.
    """
    fitters = make_fitters(models, data, free, objective, seed, **options)
    problem = next(iter(fitters.values())).problem
    divisor, by = problem.objective.divisor, cv if isinstance(cv, str) else by
    folds = [] if cv is None else _folds(problem.scorable(by), cv, problem.seed)
    tasks = [(name, fold) for name in fitters for fold in (None, *range(len(folds)))]
    shared = (fitters, folds, by)
    done = map_tasks(_fit_fold, shared, tasks, executor=executor, label="fits")
    results = dict(zip(tasks, done, strict=True))
    rows = []
    for name, fitter in fitters.items():
        row = {"model": name, "n_params": len(fitter.bounds)}
        if folds:
            held_out, converged = zip(*(results[name, i] for i in range(len(folds))), strict=True)
            row["cv_loss"] = sum(held_out) / divisor
            results[name, None]["converged"] &= all(converged)
        rows.append(row | results[name, None])
    table = pd.DataFrame(rows)
    ranking = next(column for column in ("cv_loss", "aic", "loss") if column in table)
    return table.sort_values(ranking, kind="stable", ignore_index=True)


def _folds(units: Ints, cv: int | str, seed: int) -> list[Ints]:
    k = max(2, len(units)) if isinstance(cv, str) else check_count("cv", cv, 2)
    if k > len(units):
        raise InputError(
            f"{k} folds need at least {k} conditions or learners, and there are {len(units)}; "
            "ask for fewer folds, or for no cross-validation"
        )
    return [
        np.sort(fold) for fold in np.array_split(np.random.default_rng(seed).permutation(units), k)
    ]


def _fit_fold(shared: Any, task: tuple[str, int | None]) -> Any:
    (fitters, folds, by), (name, fold) = shared, task
    fitter = fitters[name]
    if fold is None:
        estimate = fitter.fit()
        return estimate.summary() | {"params": describe(estimate.params)}
    data, rest = fitter.problem.data, np.sort(np.concatenate(folds[:fold] + folds[fold + 1 :]))
    estimate = fitter.on(data.select(rest, by), fold).fit()
    held_out = fitter.on(data.select(folds[fold], by), fold).problem.at(estimate.params)
    return fresh_loss(held_out)[0] * held_out.objective.divisor, estimate.converged
