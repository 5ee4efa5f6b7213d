"""Whether a design can recover the parameters, or the model, that made its data."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cuelearn.core.arrays import Ints
from cuelearn.core.checks import check_count, check_option
from cuelearn.core.data import RATING_RULE, Data
from cuelearn.core.errors import DivergenceError, InputError
from cuelearn.core.model import Model
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.comparison import Models, make_fitters
from cuelearn.fitting.estimation import Fitter, best_of
from cuelearn.fitting.hierarchy.inference import infer
from cuelearn.fitting.hierarchy.target import Target, make_fitter
from cuelearn.fitting.objectives import Loss
from cuelearn.fitting.problem import FEWEST_PEOPLE, Problem
from cuelearn.fitting.ranking import shares_of_wins
from cuelearn.fitting.space import Free, Space, check_bounds

Truth = Mapping[str, tuple[float, float]]

# A fit allows any lapse rate, but people who guessed half of the time would be left out of a study.
_TRUE_LAPSE = (0.0, 0.2)
_TRUE_SIGMA = 0.5  # two people in three are then in the middle 38% of a range
_OF_POSTERIORS = ("priors", "min_ess", "max_evaluations")
_COLUMNS = ["simulation", "parameter", "true", "estimate"]


class Source(NamedTuple):
    """Where simulations come from."""

    problem: Problem  # with all that is not drawn
    space: Space  # of the true values
    units: Ints  # that are simulated in turn; with none, all the data are


class Recovery:
    """The result of `recover`: the values that made each simulation, and those that were found.

    Attributes:
        estimates: A table with a row for each `simulation` and `parameter`, which holds its `true`
            value and its `estimate`. `plot.recovery` draws it.
        correlations: Pearson's r between the two, for each parameter. Near 1, the design tells
            people's values apart. Near 0, their estimates are noise. It is NaN if the estimates
            never vary.
        posterior: The fit of a hierarchical recovery, with its `notes`. Otherwise it is None.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=1, n_blocks=2, types=[1])
        >>> recovery = cl.recover(cl.category.Sustain(), design, ["d"], n=3, restarts=1)
        >>> list(recovery.estimates), list(recovery.correlations.index)
        (['simulation', 'parameter', 'true', 'estimate'], ['d', 'lapse'])
    """

    def __init__(self, estimates: pd.DataFrame, posterior: Any = None) -> None:
        self.estimates, self.posterior = estimates, posterior
        with np.errstate(all="ignore"):  # estimates that never vary have no correlation
            groups = estimates.groupby("parameter", sort=False)
            r = {name: rows["true"].corr(rows["estimate"]) for name, rows in groups}
        self.correlations = pd.Series(r, name="r", dtype=float)

    def __repr__(self) -> str:
        each = ", ".join(f"{name} {r:.2f}" for name, r in self.correlations.items())
        if self.posterior is not None and not self.posterior.converged:
            each += "; NOT CONVERGED"
        return f"<Recovery from {self.estimates['simulation'].nunique()} simulations; r: {each}>"


def recover(
    model: Model,
    data: Any,
    free: Free = None,
    objective: Loss | None = None,
    seed: int | None = 0,
    *,
    n: int = 100,
    truth: Truth | None = None,
    hierarchical: bool = False,
    executor: Any = None,
    **options: Any,
) -> Recovery:
    """Check whether a design can measure a model's parameters: simulate it, and fit the result.

    Each simulation draws true values, draws responses from the model with those values, and fits
    them as `fit` would. With the objective `"likelihood"` a simulation is one learner, participant
    or condition of `data`, each in turn. With the others it is all of `data`, and each mean is
    drawn from as many responses as it states (`n` for curves, `n_subj` for a condition).

    If people answered only some trials, so does a simulation. For ratings, an `intercept`, `slope`
    or `sd` that the model does not set comes from one fit to all the ratings in `data`.

    Args:
        model: The model. It supplies the parameters that are not free.
        data: The design, as conditions or `Trials`. People's own results in it are replaced.
        free: The parameters to recover, as in `fit`.
        objective: What to minimise. By default it is `"sse"` if the design has means, and
            otherwise `"likelihood"`.
        seed: The seed of the true values, the responses and the searches.
        n: The number of simulations, from 2 up.
        truth: For any free parameter, the range `(low, high)` from which its true values are
            drawn, uniformly. The default is its bounds, except that `lapse` is drawn from 0 to
            0.2 unless `free` narrows it. Wide ranges flatter a correlation, so give plausible ones.
        hierarchical: If true, the simulations are `n` people, from 3 up, whom one call of
            `fit_hierarchical` fits together. The estimates are their posterior means. The people
            are drawn around the middle of each range of `truth`, with z ~ N(0, 0.5) within it. The
            options are then those of `fit_hierarchical`, such as `priors`.
        executor: A Dask client or a `concurrent.futures.Executor` for the simulations.
        **options: Those of `fit`. A `lapse` that you set holds for the simulations and the fits.

    Returns:
        The true and the estimated values, and their correlations.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=1, n_blocks=16, types=[1])
        >>> quick = dict(n=8, lapse=0, restarts=1)
        >>> found = cl.recover(cl.category.Sustain(), design, ["d"], truth={"d": (0, 4)}, **quick)
        >>> bool(found.correlations["d"] > 0.8)
        True
    """
    if hierarchical:
        named = {} if objective in (None, "likelihood") else {"objective": objective}
        own = {name: options.pop(name) for name in _OF_POSTERIORS if name in options}
        fitter = make_fitter(model, data, free, seed, **named, **options)
    else:
        fitter = Fitter.make(model, data, free, objective, seed, **options)
    if not fitter.space.size:
        raise InputError("only free parameters can be recovered, and there are none")
    source = _source(fitter, truth, executor)
    if hierarchical:
        return _recover_together(
            fitter, source, check_count("n", n, FEWEST_PEOPLE), executor, **own
        )
    numbers = range(check_count("n", n, 2))
    done = map_tasks(_recover, (fitter, source), numbers, executor=executor, label="simulations")
    return Recovery(pd.DataFrame([row for rows in done for row in rows], columns=_COLUMNS))


def recover_models(
    models: Models,
    data: Any,
    free: Mapping[str, Free] | None = None,
    objective: Loss | None = None,
    seed: int | None = 0,
    *,
    n: int = 20,
    criterion: str | None = None,
    truth: Mapping[str, Truth] | None = None,
    executor: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Check whether a design can tell models apart: simulate each, and see which then fits best.

    Each simulation is made as in `recover`, and every model is fitted to it. A model that often
    wins on another's simulations is no evidence against that other when it wins on people's data.

    Args:
        models: The models, as a list, or as a mapping from names of your own.
        data: The design, as conditions or `Trials`.
        free: A mapping from the name of any of the models to its free parameters, as in `compare`.
        objective: What to minimise, as in `recover`.
        seed: The seed of the true values, the responses and the searches.
        n: The number of simulations of each model, from 1 up.
        criterion: What decides: `"bic"`, `"aic"` or `"loss"`. The default is BIC if the loss is
            a likelihood. Otherwise only the loss can, which favours the more flexible model.
        truth: A mapping from the name of any of the models to its `truth`, as in `recover`.
        executor: A Dask client or a `concurrent.futures.Executor` for the simulations.
        **options: Those of `fit`, for all the models.

    Returns:
        A table of counts, with a row for each true model and a column for each winner. Models
            that tie share the count. `plot.confusion` draws it.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=1, n_blocks=8, types=[1])
        >>> models = {"learns": cl.category.Sustain(), "static": cl.category.Sustain(eta=0)}
        >>> free = {"learns": [], "static": []}
        >>> cl.recover_models(models, design, free, n=3, lapse=0.1).to_numpy().tolist()
        [[3.0, 0.0], [0.0, 3.0]]
    """
    fitters, truth = make_fitters(models, data, free, objective, seed, **options), truth or {}
    if not isinstance(truth, Mapping) or not truth.keys() <= fitters.keys():
        raise InputError(
            f"truth must map the names of models ({', '.join(map(str, fitters))}) "
            f"to their ranges, not {truth!r}"
        )
    sources = [_source(fitter, truth.get(name), executor) for name, fitter in fitters.items()]
    is_likelihood = next(iter(fitters.values())).problem.is_likelihood
    criteria = ("bic", "aic", "loss") if is_likelihood else ("loss",)
    criterion = check_option("criterion", criterion or criteria[0], criteria)
    tasks = [(row, i) for row in range(len(fitters)) for i in range(check_count("n", n))]
    shared = (list(fitters.values()), sources, criterion)
    scores = np.array(map_tasks(_contest, shared, tasks, executor=executor, label="simulations"))
    counts = shares_of_wins(scores).reshape(len(fitters), -1, len(fitters))
    names = pd.Index(list(fitters))
    return pd.DataFrame(counts.sum(axis=1), names.rename("true"), names.rename("best"))


def _source(fitter: Fitter, truth: Truth | None, executor: Any) -> Source:
    problem, space = fitter.problem, _true_space(fitter, truth)
    units: Ints = np.zeros(0, np.int64)
    if problem.loss == "likelihood":
        units = problem.scorable(None) if _has_answers(problem) else units
        units = units if len(units) else np.arange(len(problem.data.units()))
    return Source(_with_rating_rule(fitter, executor), space, units)


def _has_answers(problem: Problem) -> bool:
    try:
        problem.data.choices()
    except InputError:
        return False
    return True


def _with_rating_rule(fitter: Fitter, executor: Any) -> Problem:
    """The problem with the scale and the noise of people's ratings, where the model sets none."""
    problem = fitter.problem
    held = {name: x for name, x in problem.model.params.items() if name in RATING_RULE}
    if not (unset := [name for name in problem.solved if name not in held]):
        return problem
    who, advice = type(problem.model).__name__, "as in intercept=10, slope=80, sd=10"
    if not _has_answers(problem):
        raise InputError(
            f"these trials have no ratings from which to take {', '.join(unset)}, and recovery "
            f"depends on how noisy ratings are; set them in {who}, {advice}"
        )
    found = best_of(dataclasses.replace(fitter, problem=problem.at(held)).search(executor)).params
    if "slope" in unset and found["slope"] == 0:
        raise InputError(
            f"these ratings do not rise with what {who} expects, so its simulations would be "
            f"noise alone; set its rule for ratings, {advice}"
        )
    return problem.at({name: found[name] for name in unset})


def _true_space(fitter: Fitter, truth: Truth | None) -> Space:
    """Where the true values come from."""
    problem, ranges = fitter.problem, dict(fitter.space.bounds)
    if problem.has_lapse and ranges.get("lapse") == (0, 1):
        ranges["lapse"] = _TRUE_LAPSE
    given = check_bounds(problem, truth or {})
    if not given.keys() <= ranges.keys():
        raise InputError(f"only free parameters can be recovered, and they are {list(ranges)}")
    return Space.make(problem, ranges | given)


def _simulate(origin: Source, *keys: int, clustered: bool = False) -> tuple[dict[str, float], Data]:
    """True values and their data. Values at which the model diverges are drawn again."""
    problem, space, units = origin
    design = problem.data.select(units[[keys[-1] % len(units)]]) if len(units) else problem.data
    rng = np.random.default_rng(derive_seed(problem.seed, 4, *keys))
    for _ in range(100):
        size = space.size
        true = space.at(ndtr(rng.normal(0, _TRUE_SIGMA, size)) if clustered else rng.random(size))
        source = problem.at(true)
        try:
            return true, source.model.simulate(design, int(rng.integers(2**63)), source.lapse)
        except DivergenceError:
            continue
    raise DivergenceError(
        f"{problem.model} diverges all over {space.bounds}; lower the learning rate"
    )


def _recover(shared: tuple[Fitter, Source], i: int) -> list[tuple[int, str, float, float]]:
    fitter, source = shared
    true, data = _simulate(source, i)
    found = best_of(fitter.on(data, i).search()).params
    return [(i, name, value, found[name]) for name, value in true.items()]


def _recover_together(
    fitter: Fitter, source: Source, n: int, executor: Any, priors: Any = None, **effort: Any
) -> Recovery:
    true, parts = zip(*(_simulate(source, i, clustered=True) for i in range(n)), strict=True)
    data = _together(source.problem.data, source.units[np.arange(n) % len(source.units)], parts)
    posterior = infer(Target.of(fitter.on(data), None, None, priors), executor, **effort)
    found = posterior.people
    rows = [(i, name, x, found[name][i]) for i in range(n) for name, x in true[i].items()]
    return Recovery(pd.DataFrame(rows, columns=_COLUMNS), posterior)


def _together(design: Any, units: Ints, parts: Sequence[Any]) -> Data:
    """One set of data in which person i gave the answers of `parts[i]`, for the engine's lanes."""
    if hasattr(design, "conditions"):  # of words, where a part may be several people
        conditions = []
        for i, part in enumerate(parts):
            for own in part.select(np.array([0])).conditions:
                who = np.full(len(own.responses.item), i, object)
                names = {i: own.responses.participant[0]}
                conditions.append(
                    own.with_responses(own.responses._replace(participant=who), names)
                )
        return design.with_conditions(conditions)
    design, name = design.select(units), "rating" if design.rated else "response"
    answers = np.concatenate([getattr(part.coded, name) for part in parts])
    if name == "response":
        return design.with_responses(answers)
    return dataclasses.replace(design, coded=design.coded._replace(rating=answers))


def _contest(shared: tuple[list[Fitter], list[Source], str], task: tuple[int, int]) -> list[float]:
    fitters, sources, criterion = shared
    _, data = _simulate(sources[task[0]], *task)
    return [getattr(fitter.on(data, *task).fit(), criterion) for fitter in fitters]
