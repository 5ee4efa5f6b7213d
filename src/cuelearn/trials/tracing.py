"""One run of a model, with all that it can report."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.model import with_lapses
from cuelearn.engine.driver import Record
from cuelearn.engine.people import People
from cuelearn.trials.final import FinalState
from cuelearn.trials.model import CategoryModel, by_query
from cuelearn.trials.plan import Plan, plan_for, without_parameters
from cuelearn.trials.table import Trials

_VALUES_AT_ONCE = 2**22


class Recording(NamedTuple):
    """A run, with a row for each coded trial."""

    trials: Trials
    probabilities: Mapping[int, Floats]  # by queried feature: trial × its codes
    columns: Mapping[str, Any]  # the model's own
    state: FinalState | None


def trace(
    model: Any,
    trials: Trials,
    params: Any,
    n_sim: int,
    seed: int,
    regressors: bool,
    state: Any,
    recoded: bool = False,
) -> Recording:
    """Run a model. The arguments are those of `run`, and whether `state` has coded the trials."""
    if not isinstance(model, CategoryModel):
        raise InputError(f"expected a category model, such as category.Sustain(), not {model!r}")
    stepwise = model.written_as() == "respond"
    if not stepwise and (regressors or state is not None):
        raise InputError(
            f"{type(model).__name__} has no regressors or state, since it is written as learn; "
            "declare its State, and write respond and update"
        )
    if not isinstance(state, FinalState | None):
        raise InputError(f"state must be the .state of a run, not {state!r}")
    if state is not None and isinstance(trials, Trials) and not recoded:
        trials = state.recode(trials)
    trials = model.prepare(trials)
    size = 16 * len(trials) * len(trials.coding.categories)
    check_memory("a probability for each trial and category", size, "run fewer learners at once")
    candidates, own, lapse = model.candidates(), None, None
    if params is not None:
        people = People.read(model, params)
        rows = people.rows_of(_keys(trials, list(people.keys)))
        model = model.with_entries(people.params, trials)
        model = model.replace({name: values[0] for name, values in people.params.items()})
        candidates = model.candidates(people.params)
        own, lapse = rows * bool(people.params), people.lapse[rows][trials.learner]

    columns, final, given = {}, None, None
    if stepwise:
        plan = plan_for(model, trials)
        given = None if state is None else state.resume(model, trials)
        record, names = _reported(plan, regressors)
        outcome = plan.run(model, candidates, record, range(1), seed, own, given)
        n_answers = outcome.values.shape[2] - len(record.before) - len(record.after)
        p, values = outcome.values[0, 0, :n_answers], outcome.values[0, 0, n_answers:]
        if not n_answers:
            model.check_finite(values[:1])
        columns = without_parameters(model).report(_columns(plan, trials, names, values), trials)
        final = FinalState.of(plan, trials, outcome.final.take(plan.order.argsort()))
    else:
        p = model.answer(trials, candidates, range(1), seed, own=own)[0, 0]
    if model.stochastic:
        at_once = max(_VALUES_AT_ONCE // max(p.size, 1), 1)
        for first in range(1, n_sim, at_once):
            runs = range(first, min(first + at_once, n_sim))
            p += model.answer(trials, candidates, runs, seed, own=own, given=given)[0].sum(axis=0)
        p /= n_sim
    model.check_finite(p)
    if lapse is not None:
        n = np.maximum(trials.n_options, 1)
        p = with_lapses(p, lapse, (np.arange(len(p))[:, None] < n) / n)
    return Recording(trials, by_query(trials, p), columns, final)


def _keys(trials: Trials, names: list[str]) -> pd.DataFrame:
    """Each learner's values of some columns."""
    keys = trials.coding.learners
    if set(names) <= set(keys):
        return keys[names]
    cells = trials.columns(names)
    if len(cells.assign(**{"": trials.learner}).drop_duplicates()) > trials.n_learners:
        raise InputError(f"params names people by {', '.join(names)}, which varies in a learner")
    return cells.iloc[trials.starts[:-1]]


def _reported(plan: Plan, regressors: bool) -> tuple[Record, list[str]]:
    """What the engine must keep, and the variables that this is: first the learned ones."""
    before, after = [], []
    for name, variable in plan.state.variables().items():
        if name in plan.layout.growing or (name == "n_rows" and not plan.state.rows):
            continue
        if variable.role == "column" or (regressors and variable.role == "regressor"):
            after.append(name)
        elif regressors and variable.role != "working":
            before.append(name)
    slots = [[slot for n in names for slot in plan.layout.slots[n]] for names in (before, after)]
    first, last = (np.array(entries, np.int64) for entries in slots)
    return Record(before=first, after=last, final=True), before + after


def _columns(plan: Plan, trials: Trials, names: list[str], values: Floats) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name in names:
        axis = plan.labels[name]
        own, values = values[: axis.own.shape[1]], values[axis.own.shape[1] :]
        if len(axis.own) > 1:
            own = axis.spread(own.T, trials.coding.group[trials.learner]).T
        columns |= zip(axis.labels, own, strict=True)
    if "n_rows" in columns:
        columns[f"n_{plan.state.rows}s"] = columns.pop("n_rows").astype(np.int64)
    return columns
