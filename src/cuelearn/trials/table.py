"""The trials of a category-learning experiment."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.data import Accuracies, Choices, beside
from cuelearn.core.errors import InputError
from cuelearn.core.frozen import freeze
from cuelearn.core.labels import Ragged
from cuelearn.core.model import fingerprint
from cuelearn.trials.coding import Coding, Roles, find_column, key_columns
from cuelearn.trials.curves import Curves, read_curves
from cuelearn.trials.reading import Coded, code_trials, read_frame
from cuelearn.trials.scales import check_ranges, share_scale
from cuelearn.trials.units import find_units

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
        continuous: Columns | Mapping[str, tuple[float, float] | None] | None = None,
        queried: str | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Read a table with one row per trial. An empty cell, or R's NA, is missing.

        Args:
            frame: A DataFrame, or the path of a table. Columns that you do not name are carried
                to the results.
            dimensions: The columns that describe the stimulus. Their values are names, which are
                either equal or different, unless they are `continuous`. A missing value takes no
                part in its trial.
            label: The column of right categories. A trial without one is unsupervised.
            learner: The columns that tell learners apart. Each learner starts knowing nothing.
                Without any, the whole table is one learner.
            order: The columns that order a learner's trials. The default is the table's order.
            response: The column of people's answers, which a fit needs. A trial with no answer is
                learned from, but not scored.
            feedback: A column of true or false. Nothing is learned on a trial where it is false.
                By default every trial has feedback.
            continuous: The dimensions whose values are amounts. A list puts them on one scale, on
                which the widest runs from 0 to 1, so that distances keep their proportions. For
                dimensions in unrelated units, map each to its own `(low, high)`, which become 0
                and 1. So `(0, 1)` keeps the raw units, as published parameters may need.
                `roles.continuous` holds the ranges that were used.
            queried: A column that names the dimension that is asked for, as in inference learning.
                Where it is empty, the label is asked for.
            encoding: The encoding of a text file, such as `"cp1252"`.

        Raises:
            InputError: If a column is absent or a cell is not valid. The message names the row.

        Examples:
            >>> import pandas as pd
            >>> from cuelearn import category
            >>> frame = pd.DataFrame({"x": [0, 8], "y": [3, 5], "category": ["A", "B"]})
            >>> xy = ["x", "y"]
            >>> category.Trials.from_frame(frame, xy, "category", continuous=xy).roles.continuous
            {'x': (0.0, 8.0), 'y': (0.0, 8.0)}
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
        ranges, unstated = check_ranges(continuous, names)
        roles = Roles(names, label, who, when, response, feedback, queried, ranges)
        table = read_frame(frame, roles, encoding)
        try:
            coded, starts, coding = code_trials(table, roles)
        except InputError as error:
            raise (
                error if isinstance(frame, pd.DataFrame) else InputError(f"{frame}: {error}")
            ) from None
        return cls(table, share_scale(coded.values, roles, unstated), coded, starts, coding)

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
        """Return these trials with people's mean results, such as learning curves, to fit to.

        Each mean is compared with the model's mean over the trials that share its `by` values.

        Args:
            observed: A DataFrame or the path of a table, with one row for each mean.
            by: The columns, in both tables, that say which trials a mean is over, as in
                `["type", "block"]`.
            error: The column of people's error rates, from 0 to 1.
            accuracy: The column of people's accuracies, from 0 to 1, in place of `error`.
            n: The number of responses behind each mean, or the column that holds it. The binomial
                objective needs it, and simulations draw each mean from that many responses.
            encoding: The encoding of a text file, such as `"cp1252"`.

        Raises:
            InputError: If a mean is not a proportion, is given twice or matches no trial.

        Examples:
            >>> import pandas as pd
            >>> import cuelearn as cl
            >>> means = pd.DataFrame({"block": [1, 2], "error": [0.4, 0.2]})
            >>> design = cl.category.studies.shepard(n_learners=4, n_blocks=2, types=[2])
            >>> trials = design.with_curves(means, "block", error="error")
            >>> cl.fit(cl.category.Sustain(), trials, ["d"]).predict()["accuracy"].tolist()
            [0.6, 0.8]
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

    def __post_init__(self) -> None:
        for part in (self.coded, self.starts, self.coding, self.curves):
            freeze(part)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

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
        curves = self.curves and self.curves.summarising(response == coded.answer)
        roles = self.roles._replace(response=name)
        return dataclasses.replace(self, frame=frame, roles=roles, coded=coded, curves=curves)

    def keep(self, kept: Bools) -> Self:
        """The coded trials that are `kept`. Every learner must keep some."""
        starts = np.concatenate([[0], kept.cumsum()])[self.starts]
        trials = np.flatnonzero(kept)
        return self._take(trials, np.zeros_like(trials), starts, self.coding)

    # What fitting asks of data: see `core.data.Data`.

    def has_means(self) -> bool:
        """Whether there are curves."""
        return self.curves is not None

    def items(self) -> pd.DataFrame:
        """The trials that have a right answer, each learner's together and in order."""
        return self.frame.iloc[self.coded.rows[self.coded.answer >= 0]].reset_index(drop=True)

    def accuracies(self) -> Accuracies:
        """The cells of the curves or, without curves, whether each response was right."""
        items = self.coded.answer >= 0
        n_options = self.n_options[items].astype(float)
        if (curves := self.curves) is not None:
            if not len(curves.accuracy):
                raise InputError("there is nothing to score: people's means cover no trial")
            weight = np.ones_like(curves.accuracy)
            return Accuracies(curves.cell[items], n_options, curves.accuracy, weight, curves.n)
        scored = self.coded.response[items] >= 0
        if not scored.any():
            raise InputError(
                "these trials have no accuracies to score; name their response column, "
                "or add people's means with with_curves"
            )
        right = (self.coded.response == self.coded.answer)[items][scored].astype(float)
        ones = np.ones_like(right)
        return Accuracies(np.where(scored, scored.cumsum() - 1, -1), n_options, right, ones, ones)

    def choices(self) -> Choices:
        """The trials that have a response."""
        given = self.coded.response >= 0
        if not given.any():
            raise InputError(
                "these trials have no responses; name their response column, "
                'or fit people\'s means from with_curves by "sse" or "binomial"'
            )
        starts = np.concatenate([[0], given.cumsum()])[self.starts]
        scored = self.coded.answer >= 0
        item = np.where(scored, scored.cumsum() - 1, -1)
        correct = np.where(scored, self.coded.response == self.coded.answer, np.nan)
        return Choices(self.n_options[given].astype(float), starts, item[given], correct[given])

    def label_cells(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        """A row for each cell of the curves or, without curves, for each scored trial."""
        if self.curves is None:
            return self._label((self.coded.answer >= 0) & (self.coded.response >= 0), columns)
        cells, first = np.unique(self.curves.cell, return_index=True)
        keys = self.columns(self.curves.by).iloc[first[cells >= 0]]
        return beside(keys.reset_index(drop=True), columns)

    def label_responses(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        """The table's rows that have a response, in its own order and with its own index."""
        return self._label(self.coded.response >= 0, columns)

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

    def _label(self, kept: Bools, columns: Mapping[str, Floats]) -> pd.DataFrame:
        rows = self.coded.rows[kept]
        return beside(self.frame.iloc[rows], columns).iloc[np.argsort(rows)]

    def _take(self, trials: Ints, copy: Ints, starts: Ints, coding: Coding) -> Self:
        coded = self.coded.take(trials)
        rows, places = np.sort(coded.rows), np.argsort(np.argsort(coded.rows, kind="stable"))
        curves = None if self.curves is None else self.curves.take(trials, copy)
        frame = self.frame.iloc[rows]
        return type(self)(frame, self.roles, coded._replace(rows=places), starts, coding, curves)

    def _units(self, by: Columns | None) -> tuple[Ragged, pd.DataFrame]:
        names = key_columns(by)
        if names not in self._derived:
            self._derived[names] = find_units(self, names)
        return self._derived[names]


def _places(trials: Trials) -> Ints | None:
    """Each row's place among the coded trials, or None if they are in the table's order."""
    rows = trials.coded.rows
    if (rows[1:] > rows[:-1]).all():
        return None
    places = np.empty_like(rows)
    places[rows] = np.arange(len(rows))
    return places
