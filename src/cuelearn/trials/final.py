"""Where a run's learners ended, with labels, and how they go on from there."""

import dataclasses
import functools
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.data import beside
from cuelearn.core.errors import InputError
from cuelearn.engine.contents import UNSET, Contents
from cuelearn.engine.state import Layout
from cuelearn.io.tables.keys import describe_row, match_rows
from cuelearn.trials.axes import Axis
from cuelearn.trials.coding import Coding, Roles
from cuelearn.trials.plan import Plan, axes_for, plan_for
from cuelearn.trials.reading import code_trials
from cuelearn.trials.table import Trials


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class FinalState:
    """Each learner's state after its last trial.

    Each learned variable of the model is an attribute, such as SUSTAIN's `tuning` or ALCOVE's
    `alpha`. It is a table with the learner's keys and a column `<variable>_<label>` for each entry,
    and has a row for each learner or, if the variable has rows, for each of those.
    """

    _roles: Roles
    _coding: Coding
    _rows: str | None
    _variables: dict[str, tuple[Axis, str]]  # its labels and its role
    _layout: Layout
    _contents: Contents

    @classmethod
    def of(cls, plan: Plan, trials: Trials, contents: Contents) -> "FinalState":
        variables = {
            name: (plan.labels[name], variable.role)
            for name, variable in plan.state.variables().items()
            if variable.role in ("learned", "position")
        }
        return cls(trials.roles, trials.coding, plan.state.rows, variables, plan.layout, contents)

    @functools.cached_property
    def _tables(self) -> tuple[Floats, Floats, Ints]:
        return self._contents.tables(self._layout)  # most runs never ask

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name[0] == "_" or name not in self._variables:
            raise AttributeError(f"the state has no variable {name!r}")
        return self._table([name], name in self._layout.growing)

    def __dir__(self) -> list[str]:
        return ["rows", *self._variables]

    @property
    def rows(self) -> pd.DataFrame:
        """A row for each learner's cluster, node or exemplar, numbered from 1, with all it holds.

        A position's columns are named after the dimensions, and are in the units of the table.
        """
        if self._rows is None:
            raise InputError("this model has no clusters or exemplars")
        return self._table([name for name in self._variables if name in self._layout.growing], True)

    def _owners(self, has_rows: bool) -> Ints:
        fixed, _, owners = self._tables
        return owners if has_rows else np.arange(len(fixed))

    def _values(self, name: str) -> Floats:
        """A variable with a column for each of its labels."""
        (fixed, rows, _), has_rows = self._tables, name in self._layout.growing
        values = (rows if has_rows else fixed)[:, self._layout.slots[name]]
        return self._variables[name][0].spread(values, self._coding.group[self._owners(has_rows)])

    def _table(self, names: list[str], has_rows: bool) -> pd.DataFrame:
        learner, ranges = self._owners(has_rows), self._roles.continuous
        levels = dict(zip(self._roles.dimensions, self._coding.levels, strict=False))
        columns: dict[Any, Any] = {}
        if has_rows:
            columns[self._rows] = np.arange(len(learner)) - learner.searchsorted(learner) + 1
        for name in names:
            axis, role = self._variables[name]
            by_unit = any("=" in label for label in axis.labels)
            for column, values in zip(axis.labels, self._values(name).T, strict=True):
                label = column[len(name) + 1 :]
                if role == "position" and label in ranges:
                    columns[label] = ranges[label][0] + values * np.ptp(ranges[label])
                elif role == "position" and label in levels:
                    columns[label] = pd.Series(levels[label]).reindex(values).array
                elif role == "position":
                    columns[label] = values
                elif column != f"{name}_" and not (by_unit and label in ranges):
                    columns[column] = values  # not of an absent label, or a unit with no output
        return beside(self._coding.learners.iloc[learner].reset_index(drop=True), columns)

    def recode(self, trials: Trials) -> Trials:
        """The trials, on this state's scales, and coded so that they offer all that was learned."""
        old, roles = self._roles, trials.roles
        if bool(old.outcomes) != bool(roles.outcomes):
            had = "outcomes" if old.outcomes else "a label, and no outcomes"
            raise InputError(f"to go on from this state, the trials must have {had}")
        if old.cues and roles.cues:  # the new ones follow those that are known
            roles = roles._replace(dimensions=old.dimensions)
        if (old.dimensions, old.continuous.keys()) != (roles.dimensions, roles.continuous.keys()):
            raise InputError(
                f"to go on from this state, the trials must have the dimensions "
                f"{list(old.dimensions)}, of which {list(old.continuous)} are continuous"
            )
        if self._coding.learners.duplicated().any() or trials.coding.learners.duplicated().any():
            raise InputError("a learner who was selected twice cannot go on from a state")
        who = match_rows(trials.coding.learners, self._coding.learners)
        if (who < 0).any():
            unknown = describe_row(trials.coding.learners, int(who.argmin()))
            raise InputError(f"the state has no learner with {unknown}")
        roles = roles._replace(continuous=old.continuous)
        roles, coded, starts, coding = code_trials(trials.frame, roles, self._coding)
        if (curves := trials.curves) is not None:
            curves = curves._replace(cell=trials.in_table_order(curves.cell)[coded.rows])
        return Trials(trials.frame, roles, coded, starts, coding, curves)

    def resume(self, model: Any, trials: Trials) -> Contents:
        """The start of recoded trials. Entries are matched by label, and new ones start afresh."""
        plan, roles = plan_for(model, trials), trials.roles._replace(label=self._roles.label)
        named_alike = Plan(model, axes_for(model, dataclasses.replace(trials, roles=roles)))
        later = FinalState.of(named_alike, trials, self._contents)
        if later._variables.keys() != self._variables.keys():
            raise InputError(f"this state is of another model; it holds {list(self._variables)}")
        now = match_rows(self._coding.learners, trials.coding.learners)
        given = {"learner": (owners := now[self._owners(True)])[owners >= 0]}
        for name, (axis, role) in later._variables.items():
            has_rows = name in plan.layout.growing
            learner, values = now[self._owners(has_rows)], self._values(name)
            was = self._variables[name][0].labels
            for i, label in enumerate(was if role == "position" else ()):
                values[:, i] = self._recoded(values[:, i], label[len(name) + 1 :], trials)
            columns = pd.Index(was).get_indexer([*axis.labels, None])[axis.own]
            rows = np.flatnonzero(learner >= 0)
            rows = rows if has_rows else rows[np.argsort(learner[rows])]
            columns = columns[np.minimum(trials.coding.group[learner[rows]], len(columns) - 1)]
            given[name] = np.where(columns < 0, UNSET, values[rows[:, None], columns])
        return _with_new_rows(Contents.of(plan.layout, given, trials.n_learners), plan)

    def _recoded(self, codes: Floats, dimension: str, trials: Trials) -> Floats:
        """A position's codes on a nominal dimension, among the levels of later trials."""
        if dimension not in trials.roles.dimensions or dimension in trials.roles.continuous:
            return codes
        i = trials.roles.dimensions.index(dimension)
        new = trials.coding.levels[i].get_indexer(self._coding.levels[i])
        return pd.Series(new, dtype=float).reindex(codes).to_numpy()

    def __repr__(self) -> str:
        return f"FinalState({len(self._coding.learners):,} learners: {', '.join(self._variables)})"


def _with_new_rows(state: Contents, plan: Plan) -> Contents:
    """Add the rows that the later trials give, such as exemplars, unless the learner has them."""
    fixed, old, old_owner = state.tables(plan.layout)
    stated, new, new_owner = plan.given.tables(plan.layout)
    rows, owner = np.concatenate([old, new]), np.concatenate([old_owner, new_owner])
    keys = rows[:, (new != UNSET).any(axis=0)]
    is_new = ~pd.DataFrame(np.where(keys == UNSET, 0, keys)).assign(owner=owner).duplicated()
    kept = np.flatnonzero(is_new | (np.arange(len(rows)) < len(old)))
    fixed = np.where(fixed == UNSET, stated, fixed)
    return Contents.from_tables(plan.layout, fixed, rows[kept], owner[kept])._replace(resumed=True)
