"""The loss of many parameter sets in one call."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.core.model import Model
from cuelearn.core.tasks import map_tasks, n_workers
from cuelearn.fitting.objectives import Loss
from cuelearn.fitting.problem import Problem


def sweep(
    model: Model,
    data: Any,
    candidates: pd.DataFrame | Mapping[str, Any],
    objective: Loss | None = None,
    *,
    seed: int | None = 0,
    executor: Any = None,
    **options: Any,
) -> pd.Series:
    """Return the loss of each of many candidate sets of parameters, such as a grid.

    Args:
        model: The model. It supplies the parameters that `candidates` leaves out.
        data: Conditions for a word model, or `Trials` for any other.
        candidates: A table with a row for each candidate and a column for each parameter that
            varies, or a mapping from the names to lists of equal length.
        objective: The loss. `"likelihood"` is −Σ log p(response), and is the default for single
            responses. `"sse"` is the squared error of accuracies or shares, and is the default
            for means. `"binomial"` is the likelihood of accuracies whose number of responses is
            known. You can also give a function `f(p)` or `f(p, items)`, in which `p` is one
            candidate's P(correct) for each item, and the DataFrame `items` describes them.
            For trials, `f(p, items, choices)` has every trial as an item, and `choices` is a
            DataFrame of their probabilities with a column for each category.
        seed: The seed of a stochastic model. Every candidate sees the same random numbers, so that
            their differences are not noise. None draws a fresh seed.
        executor: A Dask client or a `concurrent.futures.Executor` over which to spread the
            candidates. By default they run on local threads. The result is the same.
        **options: `n_sim` (500) is the number of runs of a stochastic model; more give a less
            noisy loss. `lapse`, from 0 to 1, is the share of responses that are taken for
            guesses. A sweep estimates nothing, so it is 0 unless you give it here or as a
            column of `candidates`. A word model also takes `reps`, `start_matrix`, `test_noise`,
            `lexicon` and `pool`, as in `xsl.run`.

    Returns:
        The losses, with the index of `candidates`. One that diverges has an infinite loss.

    Raises:
        InputError: If a name or value is not valid, or the data have nothing to score.

    Examples:
        >>> import cuelearn as cl
        >>> condition = cl.xsl.Condition([[1, 2], [1]], [[1, 2], [1]], accuracy=[0.8, 0.5])
        >>> cl.sweep(cl.xsl.Cooccurrence(), condition, {"C": [0.5, 1.0]}).round(4).tolist()
        [0.0025, 0.0178]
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
    problem = problem.with_entries(table.columns)
    varied = {name: problem.parameter(name).check_column(name, table[name]) for name in table}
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
