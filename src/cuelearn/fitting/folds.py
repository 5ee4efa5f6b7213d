"""What cross-validation holds out: whole people or conditions, or some items of each."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.random import derive_seed
from cuelearn.core.spelling import tidy_column
from cuelearn.fitting.custom import Custom
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.objectives import SquaredError
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.problem import Problem
from cuelearn.fitting.resampling import is_sum
from cuelearn.io.tables.headers import match_column

Params = dict[str, float]


class Score(NamedTuple):
    """A loss, and the independent terms that it is the sum of, if it has any."""

    loss: float
    terms: Floats = np.zeros(0)


class UnitFolds(NamedTuple):
    """Folds of whole learners, people or conditions."""

    folds: list[Ints]  # of rows of the data's `units(by)`
    by: str | None

    def batches(self, problem: Problem, executor: Any) -> list[Ints]:
        """The fits to search together. Fit 0 is to all the data, and fit i to all but a fold."""
        return Panel(problem, [None]).batches(_fits(self.folds), executor)

    def training(self, problem: Problem, fits: Ints) -> Panel:
        """A part for each of a batch of fits."""
        rests = [
            np.setdiff1d(np.concatenate(self.folds), self.folds[i - 1]) if i else None for i in fits
        ]
        return Panel(problem, rests, self.by, fits.tolist())

    def score(self, whole: Problem, params: list[Params]) -> Score:
        """The loss of all the folds together, each at its own parameters."""
        if not self.folds:
            return Score(math.nan)

        def part(rows: Ints, fold: int) -> Problem:
            seed = derive_seed(whole.seed, 0, int(rows[0]))
            return whole.of_units(rows, self.by, seed).at(params[fold]).fresh()

        parts = [part(row, i) for i, fold in enumerate(self.folds) for row in fold[:, None]]
        if not is_sum(whole.at(params[0]), parts):
            parts = [part(fold, i) for i, fold in enumerate(self.folds)]
        if isinstance(objective := whole.objective, Custom):
            return Score(_custom_loss(objective, parts))
        terms = np.array([part.own_loss() * part.objective.divisor for part in parts])
        return Score(terms.sum() / objective.divisor, terms / objective.divisor)


class ItemFolds(NamedTuple):
    """Folds of responses or means. The model learns from every trial, whatever is scored."""

    folds: list[Ints]  # of groups
    group: Ints  # per row of the problem's `table`, as is the next
    term: Ints  # the independent part of the data that it belongs to

    def batches(self, problem: Problem, executor: Any) -> list[Ints]:
        return list(_fits(self.folds)[:, None])

    def training(self, problem: Problem, fits: Ints) -> Panel:
        kept = ~np.isin(self.group, self.folds[fits[0] - 1]) if fits[0] else None
        return Panel(problem.only(kept), [None])

    def score(self, whole: Problem, params: list[Params]) -> Score:
        losses = np.zeros(len(self.group))
        for fold, own in zip(self.folds, params, strict=True):
            held = np.isin(self.group, fold)
            losses[held] = row_losses(whole.at(own))[held]
        return Score(losses.sum(), np.asarray(np.bincount(self.term, losses), float))


def _fits(folds: list[Ints]) -> Ints:
    return np.arange(1 + len(folds) if len(folds) > 1 else 1)


def row_losses(problem: Problem) -> Floats:
    """The loss of each row of the problem's `table`, which is infinite if the model diverges."""
    fresh = problem.fresh()
    losses = fresh.objective.columns(*fresh.predictions({}))["loss"]
    return np.where(np.isnan(losses), np.inf, losses)


def for_held_out(fitter: Fitter, params: Params, n_responses: float | None) -> Params:
    """Estimates from `n_responses`, as they predict other ones."""
    if not (n_responses and fitter.problem.has_lapse and "lapse" in params):
        return params
    # No lapse in n responses does not show that the next has none, and a rate of 0 would let one
    # held-out response decide. This least rate is Laplace's rule of succession.
    least = min(1 / (n_responses + 2), fitter.space.bounds["lapse"][1])
    return params | {"lapse": max(params["lapse"], least)}


def make_folds(problem: Problem, cv: int | str | None, by: Any) -> UnitFolds | ItemFolds:
    """The folds of `compare`. Without `cv` there is one, which has all the data."""
    by = cv if isinstance(cv, str) else by
    if cv is None and callable(problem.loss):
        return UnitFolds([], by)
    try:
        units = problem.scorable(by)
    except InputError as error:
        if by is None and cv is None:  # the means are of all the learners at once
            by = "trial"
        if by is None and not callable(problem.loss):
            raise InputError(f'{error}; or hold out some of the means with by="trial"') from None
        if (group := _groups(problem, by)) is None:
            raise
    else:
        if by is not None or len(units) > 1 or callable(problem.loss):
            return UnitFolds(_deal(units, cv, problem.seed, by or "people or conditions"), by)
        group = _groups(problem, by := "trial")
    assert group is not None
    people = _people(problem) if by == "trial" else None  # one person's responses are alike
    term = people if people is not None and people.any() else group
    return ItemFolds(_deal(np.unique(group), cv, problem.seed, f"values of {by}"), group, term)


def _groups(problem: Problem, by: Any) -> Ints | None:
    """For each row of the problem's `table`, its value of `by`. None if there is no such thing."""
    if isinstance(objective := problem.objective, Custom):
        return None
    means = objective.means if isinstance(objective, SquaredError) else None
    rows = np.arange(objective.n_items if means is None else len(means.observed))
    # One item's shares sum to 1, so each would give the others away.
    single = rows if means is None or means.shares_of is None else means.shares_of
    if by == "trial":  # a column of that name may start again in each block, or be a kind of trial
        return single
    table = objective.label(problem.data, {"": rows.astype(float)}).sort_values("")
    found = [match_column(table.columns, name) for name in ([by] if isinstance(by, str) else by)]
    names = [table.columns[at[0]] for at in found] if all(found) else []
    if not names and by == "item":
        names = [name for name in problem.data.item_columns() if name in table]
    if not names:
        return single if by == "item" else None
    keys = [tidy_column(table[name]) for name in names]
    group = table.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
    if (np.diff(group) != 0)[np.diff(single) == 0].any():
        raise InputError(
            f"by={by!r} would hold out some of an item's shares, which the others give away; "
            'hold out whole items with by="item"'
        )
    return group


def _people(problem: Problem) -> Ints | None:
    """Whose each row of the problem's `table` is, from 0 up, if the rows are single responses."""
    if choices := getattr(problem.objective, "choices", None):
        counts = np.diff(choices.starts)
        return np.arange(np.count_nonzero(counts)).repeat(counts[counts > 0])
    return None if problem.data.has_means() else _groups(problem, list(problem.data.units()))


def _deal(units: Ints, cv: int | str | None, seed: int, what: str) -> list[Ints]:
    if cv is None:
        return [units]
    k = max(2, len(units)) if isinstance(cv, str) else check_count("cv", cv, 2)
    if k > len(units):
        raise InputError(
            f"{k} folds need at least {k} {what}, and there are {len(units)}; ask for fewer "
            'folds or none, or hold out parts of each with by="trial" or by="item"'
        )
    shuffled = np.random.default_rng(seed).permutation(units)
    return [np.sort(fold) for fold in np.array_split(shuffled, k)]


def _custom_loss(objective: Custom, parts: list[Problem]) -> float:
    """A user's function may be a sum, a mean or neither, so it sees all the parts in one call."""
    own: list[Any] = [(part.objective, part.predictions({})) for part in parts]
    p = np.concatenate([each.by_item(each.expected(*made)[0]) for each, made in own])
    items = pd.concat([each.items for each, _ in own], ignore_index=True)
    loss = objective.score(p, items)
    if not math.isfinite(loss):
        return math.inf
    return loss / _growth(objective, p, items, loss)


def _growth(objective: Custom, p: Floats, items: pd.DataFrame, loss: float) -> float:
    """How much the loss has grown because people in several folds answered the same items."""
    if len(p) <= len(objective.items) or not loss:
        return 1.0
    twice = objective.score(np.vstack([p, p]), pd.concat([items, items], ignore_index=True))
    doubling = twice / loss  # 2 for a sum, and 1 for a mean
    return doubling ** math.log2(len(p) / len(objective.items)) if doubling > 0 else 1.0
