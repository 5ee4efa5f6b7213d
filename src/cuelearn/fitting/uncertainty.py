"""Intervals for a fit's estimates."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.checks import check_count, check_number, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.estimation import Estimate, Fitter


def intervals(
    estimate: Estimate,
    method: str | None = None,
    level: float = 0.95,
    *,
    n: int = 200,
    by: str | None = None,
    executor: Any = None,
) -> pd.DataFrame:
    """Return `parameter`, `estimate`, `low`, `high` and `at_bound` for each free parameter.

    Where `at_bound` is true the interval was cut off by the fit's bounds, not by the data. The
    random numbers follow from the fit's seed.

    Args:
        estimate: The result of `fit`.
        method: `"profile"` moves each parameter, refitting the others, until the likelihood ratio
            rejects it. `"bootstrap"` refits to participants or conditions drawn with replacement,
            and takes percentiles. The default is the profile if the loss is a likelihood.
        level: The confidence level.
        n: The number of bootstrap samples.
        by: What the bootstrap draws, as in `fit_each`.
        executor: A Dask client or a `concurrent.futures.Executor`.
    """
    from scipy.stats import chi2

    if not isinstance(estimate, Estimate):
        raise InputError(f"intervals takes the result of fit, not {type(estimate).__name__}")
    fitter, level = estimate.task, check_number("level", level, 0.5, 0.9999)
    method = method or ("bootstrap" if estimate.aic is None else "profile")
    if check_option("method", method, ("profile", "bootstrap")) == "profile":
        if estimate.aic is None:
            raise InputError('a profile needs the objective "likelihood" or "binomial"')
        limit = min(found.loss for found in estimate.found) + chi2.ppf(level, 1) / 2
        sides = [(name, bound) for name, pair in fitter.bounds.items() for bound in pair]
        shared: Any = (fitter, estimate.params, limit)
        ends = np.reshape(map_tasks(_edge, shared, sides, executor=executor, label=method), (-1, 2))
    else:
        units, samples = fitter.problem.scorable(by), range(check_count("n", n, 2))
        if len(units) < 2:
            raise InputError("a bootstrap needs at least two participants or conditions")
        shared = (fitter, by, units)
        fits = map_tasks(_resampled, shared, samples, executor=executor, label=method)
        ends = np.quantile(fits, [(1 - level) / 2, (1 + level) / 2], axis=0).T
    return pd.DataFrame(
        {
            "parameter": list(estimate.params),
            "estimate": list(estimate.params.values()),
            "low": ends[:, 0],
            "high": ends[:, 1],
            "at_bound": (ends == np.reshape(list(fitter.bounds.values()), (-1, 2))).any(axis=1),
        }
    )


def _edge(shared: tuple[Fitter, dict[str, float], float], side: tuple[str, float]) -> float:
    """Where the profile of one parameter passes `limit`, on the way to one of its bounds."""
    from scipy.optimize import brentq

    (fitter, params, limit), (name, bound) = shared, side
    others = {other: pair for other, pair in fitter.bounds.items() if other != name}

    def excess(value: float) -> float:
        held = fitter.problem.at(params | {name: value})
        loss = held.losses({})[0]  # a search of a rough loss can miss the estimate itself
        if loss > limit or value != params[name]:
            rest = dataclasses.replace(fitter, problem=held, bounds=others)
            loss = min(loss, *(rest.restart(i).loss for i in range(min(2, fitter.effort.restarts))))
        return float(np.log1p(np.clip(loss - limit, -0.99, 1e6)))  # gentler for the root finder

    if excess(bound) <= 0:
        return bound
    return brentq(excess, params[name], bound, xtol=1e-5 * abs(bound - params[name]))


def _resampled(shared: tuple[Fitter, str | None, Ints], sample: int) -> list[float]:
    fitter, by, units = shared
    rng = np.random.default_rng(derive_seed(fitter.problem.seed, 3, sample))
    data = fitter.problem.data.select(np.sort(rng.choice(units, len(units))), by)
    return list(fitter.on(data, sample).fit().params.values())
