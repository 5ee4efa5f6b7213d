"""The loss of many parameter sets in one call."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.core.tasks import map_tasks, n_workers
from cuelearn.fitting.problem import Loss, Problem


def sweep(
    model: Model,
    data: Any,
    candidates: pd.DataFrame | Mapping[str, Any],
    objective: Loss = "sse",
    *,
    seed: int | None = 0,
    executor: Any = None,
    **options: Any,
) -> pd.Series:
    """Return the loss of each candidate. One that diverges or gives NaN has an infinite loss.

    Args:
        model: The model. It supplies the parameters that `candidates` leaves out.
        data: Conditions for a word model, or trials for a category model.
        candidates: A table with a column for each parameter that varies.
        objective: `"sse"` or `"binomial"` for accuracies, `"likelihood"` for single responses, or
            a function `f(p)` or `f(p, items)`. There `p` is one candidate's P(correct) for each
            item, and the DataFrame `items` describes them.
        seed: For a stochastic model. Every candidate sees the same random numbers.
        executor: A Dask client or a `concurrent.futures.Executor`. The default is local threads.
        **options: `n_sim`, the number of runs of a stochastic model (500); `lapse`, the share of
            responses that are guesses (0), which may also vary like a parameter; and, for a word
            model, `reps`, `start_matrix`, `test_noise`, `lexicon` and `pool`, as in `xsl.run`.
    """
    problem = Problem.make(model, data, objective, seed, **options)
    try:
        table = pd.DataFrame(candidates)
    except ValueError as error:
        raise InputError(f"candidates must be a table of parameters ({error})") from None
    if table.columns.has_duplicates:
        raise InputError(
            f"candidates has two columns {table.columns[table.columns.duplicated()][0]}"
        )
    varied = {name: _checked(problem, name, table[name]) for name in table}
    problem.objective  # noqa: B018 - data with nothing to score is an error, even with no candidate
    losses = np.zeros(0)
    if len(table):
        problem = problem.at({name: column[0] for name, column in varied.items()})
        if executor is None or not varied:
            losses = problem.losses(varied, "sweep")
        else:
            size = 8 * -(-len(table) // (8 * 4 * n_workers(executor)))
            firsts = range(0, len(table), size)
            parts = [{name: v[i : i + size] for name, v in varied.items()} for i in firsts]
            done = map_tasks(Problem.losses, problem, parts, executor=executor, label="sweep")
            losses = np.concatenate(done)
    return pd.Series(losses if varied else losses.repeat(len(table)), table.index, name="loss")


def _checked(problem: Problem, name: str, column: pd.Series) -> Floats:
    parameter = problem.parameter(name)
    if len(column) and column.dtype.kind not in "fiu":
        raise InputError(f"the candidates' {name} must be numbers, not {column.dtype}")
    values = column.to_numpy(float, na_value=np.nan)
    for i in (values.argmin(), values.argmax()) if len(values) else ():  # both find a NaN
        parameter.check(f"{name} of candidate {column.index[i]}", values[i].item())
    return values
