"""Several models on the same data, with cross-validation."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.core.random import check_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.custom import Custom
from cuelearn.fitting.estimation import Fitter, best_of, describe
from cuelearn.fitting.objectives import Loss
from cuelearn.fitting.problem import Problem, check_model
from cuelearn.fitting.ranking import ranking
from cuelearn.fitting.space import Free

Models = Mapping[str, Model] | Iterable[Model]


def make_fitters(
    models: Models,
    data: Any,
    free: Mapping[str, Free] | None,
    objective: Loss | None,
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
    objective: Loss | None = None,
    seed: int | None = 0,
    *,
    cv: int | str | None = 5,
    by: str | None = None,
    executor: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit and cross-validate several models, and return one row for each, best first.

    A model with more freedom fits better even when it is wrong. So the models are ranked by how
    well they predict data that they were not fitted to. Without cross-validation they are ranked
    by AIC or, if the loss is no likelihood, by the loss. Each model has one set of parameters for
    all the people.

    Args:
        models: The models, as a list, or as a mapping from names of your own.
        data: Conditions for word models, or `Trials` for category models.
        free: A mapping from the name of any of the models to its free parameters, as in `fit`.
            The other models have their usual ones.
        objective: What to minimise, as in `fit`.
        seed: The seed of the folds, the searches and any stochastic model.
        cv: The number of folds, from 2 up, which are the same for every model. Or give what to
            leave out one at a time, such as `"condition"`, or None for no cross-validation.
        by: What the folds keep whole, as in `fit_each`.
        executor: A Dask client or a `concurrent.futures.Executor` on which to run the fits.
        **options: Those of `fit`, for all the models. In a likelihood fit, each model has a lapse
            rate of its own unless you set `lapse`.

    Returns:
        A table with `model`, `n_params`, `cv_loss`, the figures of the fit to all the data as in
            `Estimate`, and its `params` as text. `cv_loss` is on the scale of `loss`, but each
            part of the data is scored with parameters that were fitted to the rest.

    Raises:
        InputError: If there are fewer people or conditions than folds.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=6, n_blocks=4, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> models = {"learns": cl.category.Sustain(), "static": cl.category.Sustain(eta=0)}
        >>> free = {"learns": ["d"], "static": ["d"]}
        >>> cl.compare(models, people, free, cv=2, restarts=1)["model"].tolist()
        ['learns', 'static']
    """
    fitters = make_fitters(models, data, free, objective, seed, **options)
    problem = next(iter(fitters.values())).problem
    problem.objective  # noqa: B018 - refuse data with nothing to score before any work
    by = cv if isinstance(cv, str) else by
    folds = [] if cv is None else _folds(problem.scorable(by), cv, problem.seed)
    tasks = [(name, fold) for name in fitters for fold in (None, *range(len(folds)))]
    shared = (fitters, folds, by)
    done = map_tasks(_fit_fold, shared, tasks, executor=executor, label="fits")
    results = dict(zip(tasks, done, strict=True))
    rows = []
    for name, fitter in fitters.items():
        row = {"model": name, "n_params": fitter.n_params}
        if folds:
            params, converged = zip(*(results[name, i] for i in range(len(folds))), strict=True)
            held_out = [
                fitter.on(fitter.problem.data.select(fold, by), i).problem.at(params[i]).fresh()
                for i, fold in enumerate(folds)
            ]
            row["cv_loss"] = _total_loss(fitter.problem, held_out)
            results[name, None]["converged"] &= all(converged)
        rows.append(row | results[name, None])
    table = pd.DataFrame(rows)
    return table.sort_values(ranking(table), kind="stable", ignore_index=True)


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
    rest = np.sort(np.concatenate(folds[:fold] + folds[fold + 1 :]))
    fitter = fitter.on(fitter.problem.data.select(rest, by), fold)
    best, n = best_of(fitter.search()), fitter.problem.objective.n_responses
    params = dict(best.params)
    if n and fitter.problem.has_lapse and "lapse" in params:
        # No lapse in n responses does not show that the next has none, and a rate of 0 would let
        # one held-out response decide. This least rate is Laplace's rule of succession.
        least = min(1 / (n + 2), fitter.space.bounds["lapse"][1])
        params["lapse"] = max(params["lapse"], least)
    return params, best.converged


def _total_loss(whole: Problem, parts: list[Problem]) -> float:
    """The loss of all the parts of some data together, each with its own parameters."""
    objective = whole.objective
    if not isinstance(objective, Custom):
        return sum(part.own_loss() * part.objective.divisor for part in parts) / objective.divisor
    # A user's function may be a sum, a mean or neither, so it sees all the parts in one call.
    own: list[Any] = [(part.objective, part.predictions({})) for part in parts]
    p = np.concatenate([each.by_item(each.expected(*made)[0]) for each, made in own])
    items = pd.concat([each.items for each, _ in own], ignore_index=True)
    loss = objective.score(p, items)
    if not math.isfinite(loss):
        return math.inf
    return loss / _growth(objective, p, items, loss)


def _growth(objective: Custom, p: Floats, items: pd.DataFrame, loss: float) -> float:
    """How much the loss has grown because people in several folds answered the same items."""
    if len(p) <= len(objective.items) or not loss:
        return 1.0
    twice = objective.score(np.vstack([p, p]), pd.concat([items, items], ignore_index=True))
    doubling = twice / loss  # 2 for a sum, and 1 for a mean
    return doubling ** math.log2(len(p) / len(objective.items)) if doubling > 0 else 1.0
