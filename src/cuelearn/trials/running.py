"""Running a category or conditioning model, and simulating participants with it."""

import dataclasses
import functools
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_count, check_number
from cuelearn.core.data import beside
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed
from cuelearn.io.tables.keys import number_rows
from cuelearn.trials.axes import table_axes
from cuelearn.trials.curves import cell_means, counted_answers
from cuelearn.trials.drawing import draw_ratings, draw_responses
from cuelearn.trials.model import CategoryModel
from cuelearn.trials.probes import with_probes
from cuelearn.trials.table import Columns, Trials
from cuelearn.trials.tracing import Recording, trace


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What a model did on some trials.

    Attributes:
        model: The model.
        data: The `Trials`. After `simulate` they hold the drawn responses.
        trials: The table in its own row order, with `p_<category>`, `p_correct`, `p_response`
            (if there are responses) and the model's own columns. A queried dimension adds
            `p_<dimension>_<value>`. With outcomes, the categories are `no` and `yes`.
        state: Where each learner ended, as a `FinalState`. `run(..., state=)` goes on from it.
            It is None for a model that is written as `learn`.
        probes: If `run` was given some, a row for each learner, `trial` (from 1) and `probe`, with
            what the model predicts for the probe after that trial.
    """

    model: CategoryModel
    data: Trials
    trials: pd.DataFrame
    state: Any
    probes: pd.DataFrame | None = None

    @functools.cached_property
    def clusters(self) -> pd.DataFrame:
        """A row for each final cluster, node or exemplar, with its position and its weights."""
        if self.state is None:
            raise InputError(f"{type(self.model).__name__} has no clusters")
        return self.state.rows

    def to_frame(self) -> pd.DataFrame:
        """A copy of `trials`."""
        return self.trials.copy()

    def curve(self, by: Columns | None = None) -> pd.DataFrame:
        """The model's mean `accuracy` and `error` for each value of some columns.

        Where the trials have curves or responses, `observed_accuracy` and `observed_error`
        are people's. The default `by` is the columns of the curves, or else `"block"`.
        """
        data, coded = self.data, self.data.coded
        if by is None:
            by = data.curves.by if data.curves else "block"
        if "p_correct" not in self.trials:
            raise InputError("these trials have no right answers, so there is no accuracy")
        cell, keys = number_rows(data.columns(by))
        measures = {"": self.trials["p_correct"].to_numpy()[coded.rows]}
        if (observed := data.observed()) is not None:
            measures["observed_"] = observed
        columns: dict[str, Floats] = {}
        for whose, values in measures.items():
            accuracy = cell_means(cell, values, len(keys))
            columns |= {f"{whose}accuracy": accuracy, f"{whose}error": 1 - accuracy}
        return beside(keys, columns)

    def shares(self) -> pd.DataFrame:
        """For each share of `with_choices`, the model's mean `p_choice` and people's `share`."""
        data, curves = self.data, self.data.curves
        if curves is None or curves.choices is None:
            raise InputError("these trials have no shares of choices; add them with with_choices")
        p = self.trials[[f"p_{category}" for category in data.categories]].to_numpy()
        group = data.coding.group[data.learner, None]
        chosen = data.coding.offered[group, data.derived(counted_answers)]
        means, known = curves.means(p[data.coded.rows[:, None], chosen]), ~np.isnan(curves.shares)
        return data.label_cells({"p_choice": means[known], "share": curves.shares[known]})

    def __repr__(self) -> str:
        accuracy = self.trials["p_correct"].mean() if "p_correct" in self.trials else np.nan
        scored = "" if np.isnan(accuracy) else f", mean p_correct {accuracy:.3f}"
        sizes = f"{len(self.data):,} trials, {self.data.n_learners:,} learners"
        return f"Run({type(self.model).__name__}, {sizes}{scored})"


def run(
    model: CategoryModel,
    trials: Trials,
    *,
    params: Any = None,
    n_sim: int = 500,
    seed: int | None = 0,
    regressors: bool = False,
    state: Any = None,
    probes: Any = None,
) -> Run:
    """Let a model learn from each learner's trials, and find the probability of every answer.

    Args:
        model: Any category or conditioning model, such as `category.Sustain()`.
        trials: The trials, from `Trials.from_frame`.
        params: A table, or its path, that gives each person their own parameters, such as the
            result of `fit_each`. Its first columns name the person, as columns of the trials do.
            Parameters that it lacks are the model's. A column `lapse` mixes in that share of
            guesses, as the fit did.
        n_sim: The number of runs of a stochastic model, at least 1. The probabilities are their
            means, and the model's own columns and final state are those of the first run.
        seed: The seed of a stochastic model's random numbers. None takes a fresh one.
        regressors: Whether to add the model's inner quantities on each trial, such as its
            weights and its attention, as predictors for imaging or eye tracking.
        state: The `state` of an earlier run of this kind of model, from which each learner goes on.
        probes: Sets of cues, as in `["B", "A_B"]`, on which to test the model after every trial,
            without teaching it. A set may be a list, and a dimension's value is `"size=big"`.

    Returns:
        A `Run`, whose `trials` is the table with the results beside it.

    Raises:
        DivergenceError: If the weights grow without end.

    Examples:
        >>> from cuelearn import category
        >>> trials = category.studies.shepard(20, types=[1, 6])
        >>> category.run(category.Sustain(), trials).curve("type").round(2)
           type  accuracy  error
        0     1      0.98   0.02
        1     6      0.81   0.19
    """
    n_sim, seed = check_count("n_sim", n_sim, high=10_000_000), check_seed(seed)
    traced = trace(model, trials, params, n_sim, seed, regressors, state)
    if probes is None:
        return _label(model, traced)
    longer, rows = with_probes(traced.trials, probes)
    probed = trace(model, longer, params, n_sim, seed, False, state, recoded=True)
    columns = _probabilities(probed)
    columns += [(name, v) for name, v in probed.columns.items() if name.startswith("v_")]
    each = (len(traced.trials), -1)
    rows = beside(rows, {name: values.reshape(each)[:, 1:].ravel() for name, values in columns})
    return dataclasses.replace(_label(model, traced), probes=rows)


def simulate(
    model: CategoryModel,
    trials: Trials,
    *,
    params: Any = None,
    seed: int | None = 0,
    criterion: float | None = None,
    window: int = 1,
    block: Columns = "block",
    regressors: bool = False,
    state: Any = None,
) -> Run:
    """Run a model as participants: draw each learner's responses, and stop it at a criterion.

    Args:
        model: Any category or conditioning model.
        trials: The design. Its responses, ratings and means, if any, are replaced by the model's.
        params: Each person's own parameters, as in `run`.
        seed: The seed of the responses, and of the model's own random numbers. None takes a
            fresh one.
        criterion: An accuracy from 0 to 1. A learner stops once `window` blocks in a row average
            at least this. By default every learner does all its trials.
        window: The number of blocks that must meet the criterion together, at least 1.
        block: The columns whose change of value starts a new block.
        regressors: Whether to add the model's inner quantities, as in `run`.
        state: The state of an earlier run to go on from, as in `run`.

    Returns:
        A `Run` whose `data` can be fitted. Its table gains the response, and `correct` (1 or 0).
        With a criterion it ends where each learner stopped, and `reached_criterion` tells those
        who met it from those who ran out of trials.

    Examples:
        >>> from cuelearn import category
        >>> design = category.studies.shepard(20, types=[1])
        >>> people = category.simulate(category.Sustain(), design, criterion=0.9, window=2)
        >>> bool(people.trials["reached_criterion"].all())
        True
    """
    seed, window = check_seed(seed), check_count("window", window)
    if criterion is not None:
        criterion = check_number("criterion", criterion, 0, 1)
    traced = trace(model, trials, params, 1, seed, regressors, state)
    if traced.trials.rated:
        if criterion is not None:
            raise InputError("criterion is an accuracy, and ratings have none")
        drawn = draw_ratings(traced.trials, traced.columns, seed)
        return _label(model, traced._replace(trials=drawn))
    drawn = draw_responses(traced.trials, traced.probabilities, seed)
    columns: dict[str, Any] = {}
    if criterion is not None:
        kept, reached = _until_criterion(drawn, criterion, window, block)
        drawn = drawn.keep(kept)
        drawn = drawn.with_responses(drawn.coded.response)  # the curves lose the dropped trials
        columns["reached_criterion"] = reached[drawn.learner]
        # Again, so that the final state is that of the last trial kept.
        traced = trace(model, drawn, params, 1, seed, regressors, state)
    columns = {**traced.columns, "correct": _correct(drawn), **columns}
    return _label(model, traced._replace(trials=drawn, columns=columns))


def _correct(trials: Trials) -> Floats:
    coded = trials.coded
    return np.where(coded.answer >= 0, coded.response == coded.answer, np.nan)


def _until_criterion(
    trials: Trials, criterion: float, window: int, block: Columns
) -> tuple[Bools, Bools]:
    """Whether each trial comes before its learner stops, and whether each learner does stop."""
    learner, name = trials.learner, number_rows(trials.columns(block))[0]
    opens = (np.diff(learner, prepend=-1) != 0) | (np.diff(name, prepend=-1) != 0)
    number, owner = opens.cumsum() - 1, learner[opens]
    accuracy = pd.Series(cell_means(number, _correct(trials), len(owner)))
    same_learner = pd.Series(owner).shift(window - 1) == owner
    met = (accuracy.rolling(window).mean() >= criterion - 1e-9) & same_learner
    last = np.full(trials.n_learners, len(owner))
    np.minimum.at(last, owner[met], np.flatnonzero(met))
    return number <= last[learner], last < len(owner)


def _probabilities(trace: Recording) -> list[tuple[str, Any]]:
    trials = trace.trials
    roles, coded = trials.roles, trials.coded
    named: list[tuple[str, Any]] = []
    for i, p in trace.probabilities.items():
        prefix = "p_" if i == len(roles.dimensions) else f"p_{roles.names[i]}_"
        if i == len(roles.dimensions) and len(trials.coding.offered) > 1:
            p = trials.derived(table_axes)["category"].spread(
                p, trials.coding.group[trials.learner]
            )
            p[coded.query != i] = np.nan
        named += [(f"{prefix}{level}", p[:, k]) for k, level in enumerate(trials.coding.levels[i])]
    return named


def _label(model: CategoryModel, trace: Recording) -> Run:
    trials, named = trace.trials, _probabilities(trace)
    roles, coded = trials.roles, trials.coded
    if named or not roles.outcomes:
        named.append(("p_correct", _probability_of(coded.answer, trace)))
    if roles.response is not None:
        named.append(("p_response", _probability_of(coded.response, trace)))
    columns: dict[str, Any] = {}
    for name, values in [*named, *trace.columns.items()]:
        if name in columns:
            raise InputError(f"two results would be named {name!r}; rename that value or column")
        columns[name] = trials.in_table_order(values)
    return Run(model, trials, beside(trials.frame, columns), trace.state)


def _probability_of(codes: Ints, trace: Recording) -> Floats:
    result, trial = np.full(len(codes), np.nan), np.arange(len(codes))
    for i, p in trace.probabilities.items():
        if p.size:
            asked = (trace.trials.coded.query == i) & (codes >= 0)
            np.copyto(result, p.T.take(codes * len(codes) + trial, mode="clip"), where=asked)
    return result
