"""Whether a design can recover the parameters, or the model, that made its data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_count, check_option
from cuelearn.core.data import Data
from cuelearn.core.errors import DivergenceError, InputError
from cuelearn.core.model import Model
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.comparison import Models, make_fitters
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.problem import Loss
from cuelearn.fitting.search import Bounds, Free, check_bounds


class Recovery:
    """The result of `recover`.

    Attributes:
        estimates: One row per `simulation` and `parameter`, with its `true` value and `estimate`.
        correlations: Pearson's r between the two, for each parameter.
    """

    def __init__(self, estimates: pd.DataFrame) -> None:
        self.estimates = estimates
        with np.errstate(all="ignore"):  # estimates that never vary have no correlation
            groups = estimates.groupby("parameter", sort=False)
            r = {name: rows["true"].corr(rows["estimate"]) for name, rows in groups}
        self.correlations = pd.Series(r, name="r", dtype=float)

    def __repr__(self) -> str:
        each = ", ".join(f"{name} {r:.2f}" for name, r in self.correlations.items())
        return f"<Recovery from {self.estimates['simulation'].nunique()} simulations; r: {each}>"


def recover(
    model: Model,
    data: Any,
    free: Free = None,
    objective: Loss = "likelihood",
    seed: int | None = 0,
    *,
    n: int = 100,
    truth: Mapping[str, tuple[float, float]] | None = None,
    executor: Any = None,
    **options: Any,
) -> Recovery:
    """Simulate responses from known parameters `n` times, and fit each simulation.

    With the objective `"likelihood"` a simulation is one learner, participant or condition of
    `data`, each in turn. With the others it is all of `data`. Other arguments are as for `fit`.

    Args:
        n: The number of simulations.
        truth: The ranges from which the true values are drawn, uniformly. By default, the bounds.
    """
    fitter = Fitter.make(model, data, free, objective, seed, **options)
    ranges = fitter.bounds | check_bounds(fitter.problem, truth or {})
    if not ranges or len(ranges) > len(fitter.bounds):
        raise InputError(
            f"only free parameters can be recovered, and they are {list(fitter.bounds)}"
        )
    numbers = range(check_count("n", n, 2))
    done = map_tasks(_recover, (fitter, ranges), numbers, executor=executor, label="simulations")
    columns = ["simulation", "parameter", "true", "estimate"]
    return Recovery(pd.DataFrame([row for rows in done for row in rows], columns=columns))


def recover_models(
    models: Models,
    data: Any,
    free: Mapping[str, Free] | None = None,
    objective: Loss = "likelihood",
    seed: int | None = 0,
    *,
    n: int = 20,
    criterion: str | None = None,
    executor: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Simulate each model `n` times, as `recover` does, and count which model then fits best.

    Rows are the true models, and columns the winners. Models that tie share the count. Other
    arguments are as for `compare`.

    Args:
        n: The number of simulations of each model.
        criterion: What decides: `"bic"`, `"aic"` or `"loss"`. The default is BIC if the loss is
            a likelihood.
    """
    fitters = make_fitters(models, data, free, objective, seed, **options)
    is_likelihood = objective in ("likelihood", "binomial")
    criteria = ("bic", "aic", "loss") if is_likelihood else ("loss",)
    criterion = check_option("criterion", criterion or criteria[0], criteria)
    tasks = [(row, i) for row in range(len(fitters)) for i in range(check_count("n", n))]
    shared = (list(fitters.values()), criterion)
    scores = np.array(map_tasks(_contest, shared, tasks, executor=executor, label="simulations"))
    best = scores == scores.min(axis=1, keepdims=True)
    counts = (best / best.sum(axis=1, keepdims=True)).reshape(len(fitters), -1, len(fitters))
    names = pd.Index(list(fitters))
    return pd.DataFrame(counts.sum(axis=1), names.rename("true"), names.rename("best"))


def _simulate(fitter: Fitter, ranges: Bounds, *keys: int) -> tuple[dict[str, float], Data]:
    """True values and their data. Values at which the model diverges are drawn again."""
    problem, design = fitter.problem, fitter.problem.data
    if problem.loss == "likelihood" and (n_units := len(design.units())):
        design = design.select(np.array([keys[-1] % n_units]))
    rng = np.random.default_rng(derive_seed(problem.seed, 4, *keys))
    for _ in range(100):
        true = {name: rng.uniform(*pair) for name, pair in ranges.items()}
        source = problem.at(true)
        try:
            return true, source.model.simulate(design, int(rng.integers(2**63)), source.lapse)
        except DivergenceError:
            continue
    raise DivergenceError(f"{problem.model} diverges all over {ranges}; lower the learning rate")


def _recover(shared: tuple[Fitter, Bounds], i: int) -> list[tuple[int, str, float, float]]:
    fitter, ranges = shared
    true, data = _simulate(fitter, ranges, i)
    found = fitter.on(data, i).fit().params
    return [(i, name, value, found[name]) for name, value in true.items()]


def _contest(shared: tuple[list[Fitter], str], task: tuple[int, int]) -> list[float]:
    fitters, criterion = shared
    source = fitters[task[0]]
    _, data = _simulate(source, source.bounds, *task)
    return [getattr(fitter.on(data, *task).fit(), criterion) for fitter in fitters]
