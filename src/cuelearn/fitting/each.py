"""One fit for each participant or condition."""

import dataclasses
import math
import os
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.core.tasks import map_tasks, progress
from cuelearn.fitting.checkpoint import Checkpoint
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.objectives import Loss
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.search import Found, best_of
from cuelearn.fitting.space import Free

NOTHING = "nothing to score"
_NOT_FOLLOWED = "the stored estimates come from a less exact likelihood, so fit again"

_RESULTS = "loss loss_error aic bic converged loss_spread n_evaluations notes".split()  # noqa: SIM905


def fit_each(
    model: Model,
    data: Any,
    free: Free = None,
    objective: Loss | None = None,
    seed: int | None = 0,
    *,
    by: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit each learner, participant or condition alone, and return one row for each.

    One person's responses often say little about a parameter. Use `recover` to see how little
    before you interpret differences between people. `fit_hierarchical` estimates them better.

    Args:
        model: The model. It supplies the parameters that are not free.
        data: Conditions for a word model, or `Trials` for a category model.
        free: The parameters to fit, as in `fit`.
        objective: What to minimise, as in `fit`.
        seed: The seed of the searches and of a stochastic model.
        by: What to fit alone. For word learning it is `"participant"`, `"condition"` or a column
            that is constant within a participant, and for trials any column that is constant
            within a learner. So a person who is several learners can have one fit. By default it
            is each person if the data are single responses, and each condition if they are means.
        checkpoint: The path of a file that gets each fit as it finishes. After a crash, the same
            call does only the missing fits. The stored ones are scored again first, and the file
            is refused if the data, the settings or the model's code have changed.
        executor: A Dask client or a `concurrent.futures.Executor` on which to run the fits.
        **options: Those of `fit`. In a likelihood fit, each person has a lapse rate of their own
            unless you set `lapse`.

    Returns:
        A table with the keys of each person or condition, the estimates, and the `loss`,
            `loss_error`, `aic`, `bic`, `converged`, `loss_spread`, `n_evaluations` and `notes`
            that `Estimate` describes. A person with nothing to score has no estimates, and a note
            that says so.

    Raises:
        InputError: If nobody has anything to score, the checkpoint is from another call, or a
            parameter has the name of a result, such as `loss`.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=3, n_blocks=2, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(), design).data
        >>> table = cl.fit_each(cl.category.Sustain(), people, ["d"], restarts=1)
        >>> len(table), list(table)[:5]
        (3, ['type', 'learner', 'd', 'lapse', 'loss'])
    """
    fitter = Fitter.make(model, data, free, objective, seed, **options)
    results = each_table(fitter, by, checkpoint, executor)
    return keys_beside(fitter.problem.data.units(by), results)


def keys_beside(units: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The keys, and after them the results. A key with a result's name, such as d, is d_key."""
    keys = units.rename(columns={name: f"{name}_key" for name in results})
    return pd.concat([keys.reset_index(drop=True), results.reset_index(drop=True)], axis=1)


def check_names(model: Model) -> None:
    """Refuse a parameter whose column a result would take, and be read back as."""
    for name in (name for name in model.parameters() if name in _RESULTS):
        raise InputError(
            f"{type(model).__name__} has a parameter {name}, which is also a column of a table of "
            "fits; give the parameter another name"
        )


def each_table(fitter: Fitter, by: str | None, checkpoint: Any, executor: Any) -> pd.DataFrame:
    """The table of `fit_each`, without its keys."""
    check_names(fitter.problem.model)
    fitter.problem.objective  # noqa: B018 - refuse data with nothing to score before any work
    units = fitter.problem.data.units(by).reset_index(drop=True)
    panel = Panel.of_each(fitter.searched, np.arange(len(units)), by)
    saved = None if checkpoint is None else Checkpoint(checkpoint, fitter, by)
    rows = {}
    if saved:
        stored = list(saved.rows.items())
        for (unit, _), row in zip(stored, map_tasks(_resume, (fitter, by), stored), strict=True):
            if row is None:
                raise saved.mismatch("the values of by, or the code of the model or objective")
            rows[unit] = row
    batches = panel.batches(np.setdiff1d(fitter.problem.scorable(by), list(rows)), executor)

    def keep(index: int, done: list[dict[str, Any]]) -> None:
        for unit, row in zip(batches[index].tolist(), done, strict=True):
            rows[unit] = row
            if saved:
                saved.add(unit, row)
        advance(len(done))

    with progress("fits", sum(map(len, batches))) as advance:
        map_tasks(_fit_units, (fitter, panel), batches, executor=executor, on_result=keep)
    if not rows:
        raise InputError(f"no single {', '.join(units)} has anything to score")
    empty: dict[str, Any] = dict.fromkeys(next(iter(rows.values())), math.nan)
    empty |= {"converged": False, "n_evaluations": 0, "notes": NOTHING}
    results = pd.DataFrame([rows.get(unit, empty) for unit in range(len(units))])
    if fitter.problem.lapse and "lapse" not in results:  # so that `run(params=)` has it
        results.insert(list(results).index("loss"), "lapse", fitter.problem.lapse)
    return results


def _resume(
    shared: tuple[Fitter, str | None], stored: tuple[int, dict[str, Any]]
) -> dict[str, Any] | None:
    """A stored fit's row, or None if its parameters do not give its loss on this unit."""
    (fitter, by), (unit, row) = shared, stored
    data, space = fitter.problem.data, fitter.space
    if unit not in range(len(data.units(by))):
        return None
    fitter = fitter.on(data.select(np.array([unit]), by), unit)
    params = {name: (fitter.problem.model.params | row)[name] for name in space.ranges}
    fitted = fitter.problem.at(params)
    loss = fitted.fresh().own_loss()
    # A file may hold a stochastic loss as the mean of several, or from runs that were not
    # resampled, and shares before their division. The last two are scored again.
    stands = True
    if not _is_close(loss, row["loss"]):
        plain = fitted.plain()
        pooled, mean = plain.fresh().own_loss(), np.mean(plain.repeated_losses())
        if not (_is_close(pooled, row["loss"]) or _is_close(mean, row["loss"])):
            return None
        stands = _is_close(pooled, loss)
    shares = [name for name in params if name.partition("[")[0] in space.vectors]
    totals = {name: sum(params[other] for other in space.together(name)) for name in shares}
    divided = all(_is_close(total, 1) for total in totals.values())
    if stands and divided and params.keys() <= row.keys():
        return row
    params = {name: x / totals.get(name, 1) for name, x in params.items()}
    estimate = fitter.estimate([Found(params, loss, row["converged"], row["n_evaluations"])])
    estimate = dataclasses.replace(estimate, loss_spread=row["loss_spread"])
    notes = estimate.notes if stands else [_NOT_FOLLOWED, *estimate.notes]
    return params | estimate.summary() | {"notes": "; ".join(notes)}


def _is_close(a: Any, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12)


def _fit_units(shared: tuple[Fitter, Panel], units: Ints) -> list[dict[str, Any]]:
    (fitter, panel), rows = shared, []
    for unit, found in zip(units.tolist(), fitter.search_parts(panel, units), strict=True):
        if math.isinf(best_of(found).loss):
            keys = panel.whole.data.units(panel.by).iloc[unit].items()
            fitter.checked(found, f"{', '.join(f'{k} {v}' for k, v in keys)}: ")
        estimate = dataclasses.replace(fitter, problem=panel.problem(unit)).estimate(found)
        rows.append(estimate.params | estimate.summary())
    return rows
