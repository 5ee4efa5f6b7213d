"""One fit for each participant or condition."""

import os
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.errors import DivergenceError, InputError
from cuelearn.core.model import Model
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.checkpoint import Checkpoint
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.problem import Loss
from cuelearn.fitting.search import Free


def fit_each(
    model: Model,
    data: Any,
    free: Free = None,
    objective: Loss = "sse",
    seed: int | None = 0,
    *,
    by: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit each learner, participant or condition alone, and return one row for each.

    The columns are its keys, the estimates, and the figures of an `Estimate`. Other arguments
    are as for `fit`.

    Args:
        by: What to fit alone: `"participant"` or `"condition"` for word learning, or a column that
            is constant within a learner. By default people, if the data has single responses.
        checkpoint: A file that gets each fit as it finishes. The same call again skips those.
            A checkpoint from other data or settings is refused.
    """
    fitter = Fitter.make(model, data, free, objective, seed, **options)
    fitter.problem.objective  # noqa: B018 - refuse data with nothing to score before any work
    units = fitter.problem.data.units(by).reset_index(drop=True)
    saved = None if checkpoint is None else Checkpoint(checkpoint, fitter, by)
    rows = dict(saved.rows) if saved else {}
    waiting = [unit for unit in range(len(units)) if unit not in rows]

    def keep(index: int, row: dict[str, Any]) -> None:
        rows[waiting[index]] = row
        if saved:
            saved.add(waiting[index], row)

    map_tasks(_fit_unit, (fitter, by), waiting, executor=executor, label="fits", on_result=keep)
    results = pd.DataFrame([rows[unit] for unit in range(len(units))])
    keys = units.rename(columns={name: f"{name}_key" for name in results})  # a column named d
    return pd.concat([keys, results], axis=1)


def _fit_unit(shared: tuple[Fitter, str | None], unit: int) -> dict[str, Any]:
    fitter, by = shared
    data = fitter.problem.data
    try:
        estimate = fitter.on(data.select(np.array([unit]), by), unit).fit()
    except (InputError, DivergenceError) as error:
        keys = data.units(by).iloc[unit].items()
        raise type(error)(f"{', '.join(f'{k} {v}' for k, v in keys)}: {error}") from None
    return estimate.params | estimate.summary()
