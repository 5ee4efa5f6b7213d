"""Intervals for a fit's estimates."""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count, check_number, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.diagnosis import is_at_bound
from cuelearn.fitting.estimation import Estimate, Fitter
from cuelearn.fitting.evolution import LUCK, evolve
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.resampling import refit_samples
from cuelearn.fitting.search import Found, best_of

_SEARCHES = 2  # of each kind, for each end of a profile

FEWEST_UNITS = 5
"""With four, one sample in 64 is a single unit four times, and there are only 35 kinds."""


def intervals(
    estimate: Estimate,
    method: str | None = None,
    level: float = 0.95,
    *,
    n: int = 200,
    by: str | None = None,
    executor: Any = None,
) -> pd.DataFrame:
    """Return a confidence interval for each parameter of a fit.

    The default interval is for the value that the same fit would find with very many people from
    the same population. People differ, so it comes from resampling them. The random numbers
    follow from the fit's seed.

    Args:
        estimate: The result of `fit`.
        method: `"bootstrap"` refits the model to people drawn with replacement or, where the data
            are means, to conditions. It needs at least five. The percentiles of the refits are
            widened as Student's t widens a normal interval, which few people make necessary.
            `"profile"` finds how far each parameter can go, with the others free, before the
            likelihood ratio rejects it. It takes all responses for independent, so with people who
            differ it is much too narrow. It is the default only for the likelihood of one person's
            responses. A stochastic model's is widened by the noise of its loss, so a larger `n_sim`
            in the fit narrows it.
        level: The confidence level, from 0.5 to 0.9999.
        n: The number of bootstrap samples. More make the ends depend less on the seed.
        by: What the bootstrap draws, as in `fit_each`. If each person is several learners, name
            the column of people.
        executor: A Dask client or a `concurrent.futures.Executor` for the separate searches.

    Returns:
        A row for each parameter, with the columns `parameter`, `estimate`, `low`, `high` and
            `at_bound`. Where that is true, the fit's bounds and not the data ended the interval.

    Raises:
        InputError: If there are too few people or conditions to resample.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=12, n_blocks=2, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> best = cl.fit(cl.category.Sustain(), people, ["d"], lapse=0, restarts=1)
        >>> cl.intervals(best).query("low < 8 < high")["parameter"].tolist()
        ['d']
    """
    if not isinstance(estimate, Estimate):
        raise InputError(f"intervals takes the result of fit, not {type(estimate).__name__}")
    level, n = check_number("level", level, 0.5, 0.9999), check_count("n", n, 2, 100_000)
    ranges, units = estimate.task.space.ranges, units_to_draw(estimate.task.problem, method, by)
    ends = {name: [estimate.params[name]] * 2 for name in ranges}
    profiled = list(ends) if estimate.task.space.size else []
    if units is not None and profiled:
        for name, values in refit_samples(estimate, units, by, n, executor).items():
            wide = widened_percentiles(values, estimate.params[name], len(units), level)
            ends[name] = np.clip(wide, *ranges[name]).tolist()
        # From an estimate at a bound, the refits may never move, however little the data say.
        stuck = [name for name in ends if is_at_bound(estimate.params[name], ranges[name])]
        profiled = [] if estimate.aic is None else stuck
    for name, (low, high) in _profiles(estimate, profiled, level, executor).items():
        ends[name] = [min(low, ends[name][0]), max(high, ends[name][1])]
    rows = [
        (name, estimate.params[name], *pair, any(is_at_bound(end, ranges[name]) for end in pair))
        for name, pair in ends.items()
    ]
    return pd.DataFrame(rows, columns=["parameter", "estimate", "low", "high", "at_bound"])


def units_to_draw(problem: Problem, method: str | None, by: str | None) -> Ints | None:
    """The units of a bootstrap, or None for a profile. It refuses what cannot be done."""
    check_option("method", method, (None, "bootstrap", "profile"))
    is_likelihood = problem.is_likelihood
    if method == "profile":
        if not is_likelihood:
            raise InputError('a profile needs the objective "likelihood" or "binomial"')
        return None
    problem.objective  # noqa: B018 - data with nothing to score has a message of its own
    of_people = problem.loss == "likelihood" or not problem.data.has_means()
    if method is None and is_likelihood and of_people:
        n_people = np.count_nonzero(np.diff(problem.data.choices().starts))
        if n_people == 1:
            return None
    way_out = (
        '. The method "profile" needs none, but is too narrow if people differ' * is_likelihood
    )
    try:
        units = problem.scorable(by)
    except InputError as error:
        raise InputError(f"{error}{way_out}") from None
    if len(units) < FEWEST_UNITS:
        raise InputError(
            f"intervals need at least {FEWEST_UNITS} people or conditions to resample, "
            f"and the data have {len(units)}{way_out}"
        )
    return units


def widened_percentiles(values: Floats, estimate: float, n_units: int, level: float) -> Floats:
    """A percentile interval, stretched so that for a normal mean it is Student's.

    A bootstrap of n units understates the variance by (n − 1) / n, and takes it as known.
    """
    from scipy.special import ndtri, stdtrit

    upper = (1 + level) / 2
    stretch = math.sqrt(n_units / (n_units - 1)) * stdtrit(n_units - 1, upper) / ndtri(upper)
    low, high = np.quantile(values, [1 - upper, upper], method="weibull") - estimate
    return estimate + stretch * np.array([min(low, 0), max(high, 0)])


def _profiles(
    estimate: Estimate, names: list[str], level: float, executor: Any
) -> dict[str, list[float]]:
    """How far each parameter can go, with the others free, before the likelihood ratio rejects."""
    from scipy.special import chdtri

    if not names:
        return {}
    fitter, best = estimate.task, best_of(estimate.found)
    luck = LUCK * np.nan_to_num(fitter.problem.at(best.params).noise())
    limit = best.loss + luck + chdtri(1, 1 - level) / 2
    groups = [names] if executor is None else [[name] for name in names]
    done = map_tasks(_reaches, (fitter, best, limit), groups, executor=executor, label="profile")
    return dict(zip(names, np.vstack(done).tolist(), strict=True))


def _reaches(shared: tuple[Fitter, Found, float], names: list[str]) -> Floats:
    """The least and the greatest value of each, among the candidates whose loss is within a limit.

    Each end is a search of its own. So it also finds the parts of a rough loss that lie apart.
    """
    (fitter, best, limit), n = shared, 2 * len(names)
    space, panel = fitter.space, Panel(fitter.searched, [None])
    own = np.repeat([best.params[name] for name in names], 2)
    way = np.tile([-1, 1], len(names)) / np.repeat([np.ptp(space.ranges[x]) or 1 for x in names], 2)

    furthest = own.copy()

    def shortfall(price: float, points: Floats, end: Ints) -> Floats:
        varied = space.values(points)
        x = np.array([varied[name] for name in names])[end // 2, np.arange(len(end))]
        excess = np.maximum(panel.losses(varied, 0 * end) - limit, 0)
        for side, further in enumerate((np.minimum, np.maximum)):
            within = (excess == 0) & (end % 2 == side)
            further.at(furthest, end[within], x[within])
        return price * excess - (x - own[end]) * way[end]

    effort = fitter.effort
    settings = (effort.population or 16 * space.size, effort.max_generations, max(effort.tol, 1e-5))
    seeds = [derive_seed(fitter.problem.seed, 5, number) for number in range(_SEARCHES)]
    # One kind of search creeps outwards. The other may cross ground that is beyond the limit.
    for price, near in ((10.0, np.tile(best.point, (n, 1, 1))), (0.02, None)):
        evolve(functools.partial(shortfall, price), n, space.size, seeds, *settings, near)
    return furthest.reshape(-1, 2)
