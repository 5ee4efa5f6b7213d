"""Where SUSTAIN's learners ended, with labels, and how they go on from there."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from cuelearn.category.sustain.kernel import Start
from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.trials.coding import Coding, Roles, describe_row, match_rows
from cuelearn.trials.reading import code_trials
from cuelearn.trials.table import Trials, beside


def unit_bounds(roles: Roles, coding: Coding) -> Ints:
    """Where each dimension's units start: one per value, or just one if it is continuous."""
    sizes = coding.n_codes
    sizes[:-1] = np.maximum(sizes[:-1], 1)
    return np.concatenate([[0], sizes.cumsum()])


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class State:
    """Each learner's clusters, weights and tunings after its last trial."""

    roles: Roles
    coding: Coding
    collect: Callable[[], Start]  # most runs never ask

    @functools.cached_property
    def tuning(self) -> pd.DataFrame:
        """A row for each learner, with its `tuning_<dimension>`."""
        names = self.roles.names if self.roles.label else self.roles.dimensions
        values = self.collect().tuning[0].T
        return beside(self.coding.learners, {f"tuning_{n}": values[i] for i, n in enumerate(names)})

    @functools.cached_property
    def clusters(self) -> pd.DataFrame:
        """A row for each learner's `cluster`, from 1, in the order of recruitment.

        `<dimension>=<value>` is its position on that unit, and `w_<dimension>=<value>` its weight.
        A continuous dimension has a position only, in the units of the table.
        """
        start, roles, coding = self.collect(), self.roles, self.coding
        learner = np.arange(len(start.span)).repeat(start.span[:, 1])
        columns = {"cluster": np.arange(len(learner)) - start.span[learner, 0] + 1}
        weights, bounds = {}, unit_bounds(roles, coding)
        for i, name in enumerate(roles.names):
            H, w = start.H[:, bounds[i] : bounds[i + 1]], start.w[:, bounds[i] : bounds[i + 1]]
            if name in roles.continuous:
                low, high = roles.continuous[name]
                columns[name] = low + H[:, 0] * (high - low)
            if i == len(roles.dimensions):
                H, w = coding.by_category(H, learner), coding.by_category(w, learner)
            for k, level in enumerate(coding.levels[i]):
                columns[f"{name}={level}"], weights[f"w_{name}={level}"] = H[:, k], w[:, k]
        return beside(coding.learners.iloc[learner].reset_index(drop=True), columns | weights)

    def resume(self, trials: Trials) -> tuple[Trials, Start]:
        """The trials, coded so that they offer all that was learned, and the learners' start."""
        old, roles = self.roles, trials.roles
        if (old.dimensions, old.continuous) != (roles.dimensions, roles.continuous):
            raise InputError(
                f"to go on from this state, the trials must have the dimensions "
                f"{list(old.dimensions)} and continuous={old.continuous}"
            )
        if self.coding.learners.duplicated().any() or trials.coding.learners.duplicated().any():
            raise InputError("a learner who was selected twice cannot go on from a state")
        who = match_rows(trials.coding.learners, self.coding.learners)
        if (who < 0).any():
            unknown = describe_row(trials.coding.learners, int(who.argmin()))
            raise InputError(f"the state has no learner with {unknown}")
        coded, starts, coding = code_trials(trials.frame, roles, self.coding)
        if (curves := trials.curves) is not None:
            curves = curves._replace(cell=trials.in_table_order(curves.cell)[coded.rows])
        trials = Trials(trials.frame, roles, coded, starts, coding, curves)
        who = match_rows(coding.learners, self.coding.learners)

        start = self.collect()
        count = start.span[who, 1]
        first = count.cumsum() - count
        rows = np.arange(count.sum()) + (start.span[who, 0] - first).repeat(count)
        learner = np.arange(len(who)).repeat(count)
        H, w = (self._moved(a[rows], who[learner], learner, coding) for a in (start.H, start.w))
        tuning = np.ascontiguousarray(start.tuning[:, who])
        return trials, Start(tuning, H, w, np.column_stack([first, count]))

    def _moved(self, units: Floats, was: Ints, now: Ints, coding: Coding) -> Floats:
        """Rows of units in a wider `coding`, given their learners in both. New units get 0."""
        old, new = unit_bounds(self.roles, self.coding), unit_bounds(self.roles, coding)
        moved = np.zeros((len(units), new[-1]))
        for i, levels in enumerate(self.coding.levels[:-1]):
            places = coding.levels[i].get_indexer(levels) if len(levels) else [0]
            moved[:, new[i] + np.array(places)] = units[:, old[i] : old[i + 1]]
        by_category = np.zeros((len(units), len(coding.categories) + 1))
        places = coding.categories.get_indexer(self.coding.categories)
        by_category[:, places] = self.coding.by_category(units[:, old[-2] :], was)
        moved[:, new[-2] :] = np.take_along_axis(by_category, coding.offered[coding.group[now]], 1)
        return moved

    def __repr__(self) -> str:
        return f"State({len(self.coding.learners):,} learners, {len(self.collect().H):,} clusters)"
