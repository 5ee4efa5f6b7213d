"""Several models on the same data, with cross-validation."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.core.random import check_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.estimation import Fitter, describe
from cuelearn.fitting.folds import ItemFolds, UnitFolds, for_held_out, make_folds
from cuelearn.fitting.objectives import Loss
from cuelearn.fitting.problem import check_model
from cuelearn.fitting.ranking import ranking
from cuelearn.fitting.search import best_of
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
    all the people. `compare_each` lets people differ.

    Args:
        models: The models, as a list, or as a mapping from names of your own.
        data: Conditions for word models, or `Trials` for category models.
        free: A mapping from the name of any of the models to its free parameters, as in `fit`.
            The other models have their usual ones.
        objective: What to minimise, as in `fit`.
        seed: The seed of the folds, the searches and any stochastic model.
        cv: The number of folds, from 2 up, which are the same for every model. Or give what to
            leave out one at a time, such as `"condition"`, or None for no cross-validation.
        by: What the folds keep whole. By default that is people, or conditions if the data are
            means, and with only one of those it is `"trial"`. That holds out single responses or
            means, `"item"` all those to one stimulus or test word, and the name of a column, such
            as `"block"`, all those with one of its values. A model still learns from every trial.
        executor: A Dask client or a `concurrent.futures.Executor` on which to run the fits.
        **options: Those of `fit`, for all the models. In a likelihood fit, each model has a lapse
            rate of its own unless you set `lapse`.

    Returns:
        A table with `model`, `n_params`, `cv_loss`, the figures of the fit to all the data as in
            `Estimate`, and its `params` as text. `cv_loss` is on the scale of `loss`, but each
            part of the data is scored with parameters that were fitted to the rest.
            `difference` is how far a model is behind the best, in the column that ranks them, and
            `difference_error` is its standard error over the people, conditions or items. Within
            two of those, the data do not tell the models apart. Your own objective has none.

    Raises:
        InputError: If there are fewer people, conditions or items than folds.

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
    split = make_folds(problem, cv, by)
    batches = {name: split.batches(fitter.searched, executor) for name, fitter in fitters.items()}
    tasks = [(name, batch) for name, own in batches.items() for batch in own]
    done = map_tasks(_fit_batch, (fitters, split), tasks, executor=executor, label="fits")
    fits: dict[str, list[Any]] = {name: [] for name in fitters}
    for (name, _), own in zip(tasks, done, strict=True):
        fits[name] += own
    rows, terms = [], []
    for name, fitter in fitters.items():
        (params, row), *folds = fits[name]
        score = split.score(fitter.problem, [found for found, _ in folds] or [params])
        row["converged"] &= all(converged for _, converged in folds)
        row = {"cv_loss": score.loss} | row if folds else row
        rows.append({"model": name, "n_params": fitter.n_params, **row, "params": describe(params)})
        terms.append(score.terms)
    return _ranked(pd.DataFrame(rows), np.array(terms))


def _fit_batch(
    shared: tuple[dict[str, Fitter], UnitFolds | ItemFolds], task: tuple[str, Ints]
) -> list[Any]:
    """For each fit, its parameters, and then its summary or, for a fold, whether it converged."""
    (fitters, split), (name, batch) = shared, task
    fitter, fits = fitters[name], list[Any]()
    # A fold is nearly all of the data, so it is made here and lasts no longer than its search.
    panel = split.training(fitter.searched, batch)
    for part, found in enumerate(fitter.search_parts(panel, np.arange(len(batch)))):
        best = best_of(fitter.checked(found))
        if batch[part] == 0:
            fits.append((best.params, fitter.estimate(found).summary()))
        else:
            n = panel.problem(part).objective.n_responses
            fits.append((for_held_out(fitter, best.params, n), best.converged))
    return fits


def _ranked(table: pd.DataFrame, terms: Floats) -> pd.DataFrame:
    """Best first, with each model's distance from the best. `terms` are models × units."""
    by, n = ranking(table), terms.shape[1]
    order = table[by].argsort(kind="stable").to_numpy()
    table, terms, error = table.iloc[order].reset_index(drop=True), terms[order], math.nan
    with np.errstate(invalid="ignore"):  # a model may diverge on what was held out
        if n > 1:  # the same units stand behind every model, so their differences are paired
            error = (
                math.sqrt(n) * (terms - terms[0]).std(axis=1, ddof=1) * (2 if by == "aic" else 1)
            )
        place = list(table).index(by) + 1
        table.insert(place, "difference", table[by] - table[by][0])
    table.insert(place + 1, "difference_error", error)
    return table
