"""The trials of a category-learning experiment."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.data import Accuracies, Choices
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.model import fingerprint
from cuelearn.trials.coding import Coding, Roles, find_column, key_columns, number_rows
from cuelearn.trials.curves import Curves, cell_means, read_curves
from cuelearn.trials.reading import Coded, code_trials, read_frame
from cuelearn.trials.scales import check_ranges

T = TypeVar("T")
Columns = str | Sequence[str]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Checked and coded trials of any number of learners. Make them with `from_frame`."""

    frame: pd.DataFrame
    roles: Roles
    coded: Coded
    starts: Ints  # learner i has the coded trials from starts[i] to starts[i + 1]
    coding: Coding
    curves: Curves | None = None
    _derived: dict[Any, Any] = dataclasses.field(default_factory=dict, init=False)

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        dimensions: Columns,
        label: str | None = None,
        *,
        learner: Columns | None = None,
        order: Columns | None = None,
        response: str | None = None,
        feedback: str | None = None,
        continuous: Mapping[str, tuple[float, float]] | None = None,
        queried: str | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Read a table with one row per trial. An empty cell, or R's NA, is missing.

        Args:
            frame: A DataFrame, or the path of a table. Other columns are carried to the results.
            dimensions: The columns that describe the stimulus. A missing value takes no part.
            label: The column of right categories. A trial without one is unsupervised.
            learner: The columns that tell learners apart. Without any, there is one learner.
            order: The columns that order a learner's trials. The default is the table's order.
            response: The column of participants' answers, which may be missing.
            feedback: A Boolean column. Nothing is learned on a trial where it is false.
            continuous: The range of each continuous dimension, which is scaled to 0 and 1.
                The other dimensions are nominal.
            queried: A column that names the dimension asked for. Where empty, that is the label.
            encoding: Of a text file.
        """
        names, who, when = key_columns(dimensions), key_columns(learner), key_columns(order)
        if not names:
            raise InputError("dimensions must name at least one column")
        single = {"label": label, "response": response, "feedback": feedback, "queried": queried}
        for role, name in single.items():
            if pd.api.types.is_list_like(name):
                raise InputError(f"{role} must be the name of one column, not {name!r}")
        if response is not None and label is None and queried is None:
            raise InputError("response needs label, the column of right categories")
        if len({*names, label}) <= len(names):
            raise InputError(f"dimensions and label must be different columns: {[*names, label]}")
        ranges = check_ranges({} if continuous is None else continuous, names)
        roles = Roles(names, label, who, when, response, feedback, queried, ranges)
        table = read_frame(frame, roles, encoding)
        try:
            return cls(table, roles, *code_trials(table, roles))
        except InputError as error:
            raise (
                error if isinstance(frame, pd.DataFrame) else InputError(f"{frame}: {error}")
            ) from None

    def with_curves(
        self,
        observed: Any,
        by: Columns,
        *,
        error: str | None = None,
        accuracy: str | None = None,
        n: str | float | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """These trials with people's mean results, such as learning curves, to fit a model to.

        Args:
            observed: A DataFrame or a path, with one row for each cell of trials.
            by: The columns, in both tables, that define a cell, as in `["type", "block"]`.
            error: The column of people's error rates.
            accuracy: The column of people's accuracies, in place of `error`.
            n: The number of responses behind each cell, or its column. Binomial fits need it.
            encoding: Of a text file.
        """
        scored = self.coded.answer >= 0
        curves = read_curves(observed, self.columns(by), scored, error, accuracy, n, encoding)
        return dataclasses.replace(self, curves=curves)

    def to_frame(self) -> pd.DataFrame:
        """The table, in its own row order."""
        return self.frame.copy()

    @property
    def categories(self) -> list[Any]:
        """The values of the label, sorted."""
        return self.coding.categories.tolist()

    @property
    def n_learners(self) -> int:
        """The number of learners."""
        return len(self.starts) - 1

    @property
    def learner(self) -> Ints:
        """The learner of each coded trial."""
        return np.repeat(np.arange(self.n_learners), np.diff(self.starts))

    @property
    def n_options(self) -> Ints:
        """The number of possible responses on each coded trial."""
        query, label = self.coded.query, len(self.roles.dimensions)
        own = self.coding.n_categories[self.learner]
        return np.where(query == label, own, self.coding.n_codes[query])

    def __len__(self) -> int:
        return len(self.coded.rows)

    def __repr__(self) -> str:
        return (
            f"Trials({len(self):,} trials, {self.n_learners:,} learners, dimensions "
            f"{list(self.roles.dimensions)}, {len(self.coding.categories):,} categories)"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_derived": {}}

    def derived(self, make: Callable[["Trials"], T]) -> T:
        """`make(self)`, computed once. A fit asks for the same arrays hundreds of times."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]

    def columns(self, names: Columns) -> pd.DataFrame:
        """Some columns of the table, in the order of the coded trials."""
        if not key_columns(names):
            raise InputError("by must name at least one column")
        found = {name: find_column(self.frame, name).array for name in key_columns(names)}
        return pd.DataFrame({name: cells.take(self.coded.rows) for name, cells in found.items()})

    def in_table_order(self, values: Any) -> Any:
        """Put an array with a row for each coded trial in the order of the table."""
        places = self.derived(_places)
        return values if places is None else values.take(places, axis=0)

    def observed(self) -> Floats | None:
        """People's accuracy on each coded trial, from the curves or else the responses, if any."""
        scored = self.coded.answer >= 0
        known = self.coded.response if self.curves is None else self.curves.cell
        if not (scored & (known >= 0)).any():
            return None
        people, accuracy = self.accuracies(), np.full(len(self), np.nan)
        accuracy[scored] = np.append(people.observed, np.nan)[people.cell]
        return accuracy

    def with_responses(self, response: Ints) -> Self:
        """These trials with other coded responses, and with curves that are their means."""
        coded, coding = self.coded._replace(response=response), self.coding
        code = response.copy()
        asked = (coded.query == len(self.roles.dimensions)) & (response >= 0)
        code[asked] = coding.offered[coding.group[self.learner[asked]], response[asked]]
        offsets = np.cumsum([0, *map(len, coding.levels)])
        code = np.where(response >= 0, code + offsets[coded.query], -1)
        used, code[code >= 0] = np.unique(code[code >= 0], return_inverse=True)
        every = [level for levels in coding.levels for level in levels.tolist()]
        labels = pd.Series([every[i] for i in used]).reindex(self.in_table_order(code))
        name = self.roles.response or "response"
        if name in self.roles.names:  # the stimulus and its label must keep their columns
            name = f"simulated_{name}"
        frame = beside(self.frame, {name: labels.array}, replaces=name == self.roles.response)
        curves = self.curves
        if curves is not None:
            right = (response == coded.answer).astype(float)
            curves = curves._replace(accuracy=cell_means(curves.cell, right, len(curves.accuracy)))
        roles = self.roles._replace(response=name)
        return dataclasses.replace(self, frame=frame, roles=roles, coded=coded, curves=curves)

    def keep(self, kept: Bools) -> Self:
        """The coded trials that are `kept`. Every learner must keep some."""
        starts = np.concatenate([[0], kept.cumsum()])[self.starts]
        trials = np.flatnonzero(kept)
        return self._take(trials, np.zeros_like(trials), starts, self.coding)

    # What fitting asks of data: see `core.data.Data`.

    def items(self) -> pd.DataFrame:
        """The trials that have a right answer, each learner's together and in order."""
        return self.frame.iloc[self.coded.rows[self.coded.answer >= 0]].reset_index(drop=True)

    def accuracies(self) -> Accuracies:
        """The cells of the curves or, without curves, whether each response was right."""
        items = self.coded.answer >= 0
        if (curves := self.curves) is not None:
            if not len(curves.accuracy):
                raise InputError("there is nothing to score: people's means cover no trial")
            weight = np.ones_like(curves.accuracy)
            return Accuracies(curves.cell[items], curves.accuracy, weight, curves.n)
        scored = self.coded.response[items] >= 0
        if not scored.any():
            raise InputError(
                "these trials have no accuracies to score; name their response column, "
                "or add people's means with with_curves"
            )
        right = (self.coded.response == self.coded.answer)[items][scored].astype(float)
        ones = np.ones_like(right)
        return Accuracies(np.where(scored, scored.cumsum() - 1, -1), right, ones, ones)

    def choices(self) -> Choices:
        """The trials that have a response."""
        given = self.coded.response >= 0
        if not given.any():
            raise InputError("these trials have no responses; name their response column")
        starts = np.concatenate([[0], given.cumsum()])[self.starts]
        return Choices(self.n_options[given].astype(float), starts)

    def units(self, by: Columns | None = None) -> pd.DataFrame:
        """The learners, or the values of columns that are constant within a learner.

        With curves, the default is those of their columns that are, such as the condition.
        """
        return self._units(by)[1].copy()

    def select(self, rows: Ints, by: Columns | None = None) -> Self:
        """The trials of those rows of `units(by)`. A row given twice counts twice."""
        members = self._units(by)[0].take(np.asarray(rows, np.int64))
        learners = members.codes.astype(np.int64)
        copy = pd.Series(rows).groupby(np.asarray(rows)).cumcount().to_numpy()
        lengths = np.diff(self.starts)[learners]
        starts = np.concatenate([[0], lengths.cumsum()])
        trials = np.arange(starts[-1]) + np.repeat(self.starts[learners] - starts[:-1], lengths)
        keys = self.coding.learners.iloc[learners].reset_index(drop=True)
        coding = self.coding._replace(learners=keys, group=self.coding.group[learners])
        return self._take(trials, copy.repeat(members.lengths).repeat(lengths), starts, coding)

    def fingerprint(self) -> bytes:
        """A hash of all that bears on a fit, equal in every process."""
        coding = self.coding
        labels = [*(levels.tolist() for levels in coding.levels), coding.learners.values.tolist()]
        meaning = (self.roles.names, sorted(self.roles.continuous.items()), repr(labels))
        return fingerprint(
            self.coded[1:], self.starts, coding.offered, coding.group, self.curves, meaning
        )

    def _take(self, trials: Ints, copy: Ints, starts: Ints, coding: Coding) -> Self:
        coded = self.coded.take(trials)
        rows, places = np.sort(coded.rows), np.argsort(np.argsort(coded.rows, kind="stable"))
        curves = None if self.curves is None else self.curves.take(trials, copy)
        frame = self.frame.iloc[rows]
        return type(self)(frame, self.roles, coded._replace(rows=places), starts, coding, curves)

    def _units(self, by: Columns | None) -> tuple[Ragged, pd.DataFrame]:
        """The learners of each unit, and its keys."""
        names = key_columns(by)
        if names not in self._derived:
            unit: Ints = np.arange(self.n_learners)
            keys = self.coding.learners
            wanted = names or (self.curves.by if self.curves else ())
            constant = [name for name in wanted if self._is_constant(name)]
            if names and (varying := [name for name in names if name not in constant]):
                raise InputError(
                    f"by must be constant within each learner, and {varying[0]!r} is not"
                )
            if constant:
                unit, keys = number_rows(self.columns(constant).iloc[self.starts[:-1]])
            if self.curves is not None:
                self.curves.check_whole(unit[self.learner], ", ".join(names) or "learner")
            members = Ragged.from_lengths(np.bincount(unit), np.argsort(unit, kind="stable"))
            self._derived[names] = members, keys
        return self._derived[names]

    def _is_constant(self, name: str) -> bool:
        codes = pd.factorize(self.columns(name)[name])[0]
        return bool((codes == codes[self.starts[:-1]][self.learner]).all())


def _places(trials: Trials) -> Ints | None:
    """Each row's place among the coded trials, or None if they are in the table's order."""
    rows = trials.coded.rows
    if (rows[1:] > rows[:-1]).all():
        return None
    places = np.empty_like(rows)
    places[rows] = np.arange(len(rows))
    return places


def beside(frame: pd.DataFrame, columns: Mapping[str, Any], replaces: bool = False) -> pd.DataFrame:
    """The table with new columns. One of its own with the same name gets the suffix `_input`."""
    if replaces:
        return frame.assign(**columns)
    renamed = {}
    for name in columns.keys() & set(frame.columns):
        renamed[name] = name + "_input"
        while renamed[name] in frame.columns or renamed[name] in columns:
            renamed[name] += "_input"
    added = pd.DataFrame(columns, index=frame.index, copy=False)
    return pd.concat([frame.rename(columns=renamed) if renamed else frame, added], axis=1)
