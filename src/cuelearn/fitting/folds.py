"""What cross-validation holds out: whole people or conditions, or some items of each."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.random import derive_seed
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

    def training(self, problem: Problem) -> list[Panel]:
        """A part for all the data, and then one for all but each fold."""
        folds = self.folds if len(self.folds) > 1 else []
        rests = [np.setdiff1d(np.concatenate(folds), fold) for fold in folds]
        return [Panel(problem, [None, *rests], self.by)]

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

    def training(self, problem: Problem) -> list[Panel]:
        rests = [~np.isin(self.group, fold) for fold in self.folds if len(self.folds) > 1]
        return [Panel(problem.only(kept), [None]) for kept in (None, *rests)]

    def score(self, whole: Problem, params: list[Params]) -> Score:
        losses = np.zeros(len(self.group))
        for fold, own in zip(self.folds, params, strict=True):
            held = np.isin(self.group, fold)
            losses[held] = row_losses(whole.at(own))[held]
        return Score(losses.sum(), np.asarray(np.bincount(self.term, losses), float))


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


def make_folds(problem: Problem, cv: int | str | None, by: str | None) -> UnitFolds | ItemFolds:
    """The folds of `compare`. Without `cv` there is one, which has all the data."""
    by = cv if isinstance(cv, str) else by
    if cv is None and callable(problem.loss):
        return UnitFolds([], by)
    try:
        units = problem.scorable(by)
    except InputError:
        if by is None and cv is None:  # the means are of all the learners at once
            by = "trial"
        if by is None or (group := _groups(problem, by)) is None:
            raise
    else:
        if by is not None or len(units) > 1 or callable(problem.loss):
            return UnitFolds(_deal(units, cv, problem.seed, by or "people or conditions"), by)
        group = _groups(problem, by := "trial")
    assert group is not None
    term, starts = group, getattr(getattr(problem.objective, "choices", None), "starts", ())
    if by == "trial" and len(starts) > 2:  # one person's responses are alike
        term = np.unique(np.repeat(starts[:-1], np.diff(starts)), return_inverse=True)[1]
    return ItemFolds(_deal(np.unique(group), cv, problem.seed, f"values of {by}"), group, term)


def _groups(problem: Problem, by: str) -> Ints | None:
    """For each row of the problem's `table`, its value of `by`. None if there is no such thing."""
    if isinstance(objective := problem.objective, Custom):
        return None
    means = objective.means if isinstance(objective, SquaredError) else None
    rows = np.arange(objective.n_items if means is None else len(means.observed))
    table = objective.label(problem.data, {"": rows.astype(float)}).sort_values("")
    names = list(table.columns[match_column(table.columns, by)])
    if not names and by == "item":
        names = [name for name in problem.data.item_columns() if name in table]
    if names:
        return table.groupby(names, dropna=False, observed=True).ngroup().to_numpy()
    if by not in ("item", "trial"):
        return None
    # One item's shares sum to 1, so each would give the others away.
    return rows if means is None or means.shares_of is None else means.shares_of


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
