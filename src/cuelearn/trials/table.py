"""The trials of an experiment on category learning or conditioning."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.frozen import freeze
from cuelearn.core.spelling import tidy_column
from cuelearn.io.folders import source_name
from cuelearn.io.tables import Rows, renumbered
from cuelearn.io.tables.answers import Answers
from cuelearn.io.tables.headers import Wanted
from cuelearn.io.tables.keys import key_columns
from cuelearn.trials import scoring, subsets
from cuelearn.trials.coding import Coded, Coding, Roles
from cuelearn.trials.curves import Curves, check_shares, read_curves
from cuelearn.trials.files import files_of, refuse_shared_names, refuse_unowned_files
from cuelearn.trials.reading import check_roles, code_trials, read_frame
from cuelearn.trials.responses import with_answers
from cuelearn.trials.scales import check_ranges, share_scale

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
        dimensions: Columns | None = None,
        label: str | None = None,
        *,
        cues: Columns | None = None,
        outcomes: Columns | None = None,
        learner: Columns | None = None,
        order: Columns | None = None,
        response: str | None = None,
        rating: str | None = None,
        feedback: str | None = None,
        continuous: Columns | Mapping[str, tuple[float, float] | None] | None = None,
        queried: str | None = None,
        answers: Mapping[Any, Any] | None = None,
        no_answer: Any = None,
        rows: Rows = None,
        names: Sequence[str] | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Read a table with one row per trial. An empty cell, or R's NA, is missing.

        Args:
            frame: A DataFrame, or whatever `cuelearn.read_table` reads: a file, a folder, a pattern
                or a list of files. Columns that you do not name are carried to the results.
            dimensions: The columns that describe the stimulus. Their values are names, which are
                either equal or different, unless they are `continuous`. A missing value takes no
                part in its trial. A conditioning model reads each value as a cue, as `size=big`.
            label: The column of right categories. A trial without one is unsupervised.
            cues: In place of `dimensions`, a column of labels joined by `_`, as in `light_tone`.
                Or several columns: either each holds labels, or each is a cue and holds 1 or 0.
                A category model reads each cue as a dimension, which is present or absent.
            outcomes: In place of `label`, what follows the cues: any number of outcomes, written
                as `cues` are, or one column of 1 and 0. An empty cell means that none follows.
                But among zeros it means that none was shown, so that nothing is learned.
            learner: The columns that tell learners apart. Each learner starts knowing nothing.
                Without any, the whole table is one learner. Several files need one, which is
                `"file"` if each holds one person, or `[]` if they are one person's sessions.
            order: The columns that order a learner's trials. The default is the table's order.
                A learner in several files needs one, which is `"file"` for the files' order.
            response: The column of people's answers, which a fit needs. A trial with no answer is
                learned from, but not scored. With `outcomes` an answer is yes or no, or 1 or 0.
            rating: With `outcomes`, in place of `response`, a column of numbers on any scale that
                say how strongly the outcome was expected.
            feedback: A column of true or false. Nothing is learned on a trial where it is false.
                By default every trial has feedback.
            continuous: The dimensions whose values are amounts. A list puts them on one scale, on
                which the widest runs from 0 to 1, so that distances keep their proportions. For
                dimensions in unrelated units, map each to its own `(low, high)`, which become 0
                and 1. So `(0, 1)` keeps the raw units, as published parameters may need.
                `roles.continuous` holds the ranges that were used.
            queried: A column that names the dimension that is asked for, as in inference learning.
                Where it is empty, the label is asked for. With several `outcomes`, it names the one
                that a response or rating is about.
            answers: What responses stand for, if they are codes or keys, as in `{"f": "A"}`.
            no_answer: A response, or a list of them, that means that none was given, such as `-1`
                or `"timeout"`. `"other"` stands for every response that is not on offer. By default
                those are refused, since they may be real answers under another name.
            rows: Keeps only the rows with these values, as in `{"block": [1, 2]}`. The model never
                meets the others, so it learns nothing from them.
            names: The names of the columns, for files that have no header.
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
            >>> frame = pd.DataFrame({"shown": ["light_tone", "tone"], "then": ["food", ""]})
            >>> category.Trials.from_frame(frame, cues="shown", outcomes="then")
            Trials(2 trials, 1 learners, cues ['light', 'tone'], outcomes ['food'])
        """
        stimulus, who, when = key_columns(dimensions), key_columns(learner), key_columns(order)
        sets = key_columns(cues), key_columns(outcomes)
        roles = Roles(stimulus, label, who, when, response, feedback, queried, {}, *sets, rating)
        check_roles(roles)
        ranges, unstated = check_ranges(continuous, stimulus)
        roles, meanings = roles._replace(continuous=ranges), Answers(answers, no_answer)
        table = read_frame(frame, roles, rows=rows, names=names, encoding=encoding)
        if learner is None:
            refuse_unowned_files(table, frame)
        try:
            table = with_answers(table, response or rating, meanings)
            roles, coded, starts, coding = code_trials(table, roles, drops=meanings.drops_others)
        except InputError as error:
            named = isinstance(frame, pd.DataFrame) or any(f in str(error) for f in files_of(table))
            raise InputError(str(error) if named else f"{source_name(frame)}: {error}") from None
        if who and not when:
            refuse_shared_names(table, coded.rows, starts, coding.learners)
        roles = share_scale(coded.values, roles, unstated)
        return cls(renumbered(table), roles, coded, starts, coding)

    def with_curves(
        self,
        observed: Any,
        by: Columns,
        *,
        error: str | None = None,
        accuracy: str | None = None,
        n: str | float | None = None,
        rows: Rows = None,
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
            rows: Keeps only the rows of `observed` with these values, as in `{"study": 1}`.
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
        measure = error if accuracy is None else accuracy
        if measure is None or (error is not None and accuracy is not None):
            raise InputError("name one column of the observed curves, as error= or as accuracy=")
        scored = self.coded.answer >= 0
        curves = read_curves(observed, self.columns(by), scored, measure, None, n, rows, encoding)
        return self._with_means(
            curves if error is None else curves._replace(shares=1 - curves.shares)
        )

    def with_choices(
        self,
        shares: Any,
        by: Columns = "stimulus",
        choice: str = "category",
        share: str = "prop",
        n: str | float | None = None,
        *,
        rows: Rows = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Return these trials with how often people chose each category, to fit to.

        This suits test items that have no right answer. Each share is compared with the model's
        mean probability of that choice, over the trials that share its `by` values. Where some of
        those are test trials, with no feedback or no label, only they count.

        Args:
            shares: A DataFrame or the path of a table, with a row for each item and choice. It
                need not list every choice.
            by: The columns, in both tables, that name an item.
            choice: The column of `shares` that names the category chosen. If categories were
                counterbalanced, it may name a column of the trials that holds the category.
            share: The column of the proportions, from 0 to 1.
            n: The number of responses to each item, or the column that holds it. With it, the
                objective `"binomial"` is the multinomial likelihood, and so gives AIC and BIC.
            rows: Keeps only the rows of `shares` with these values, as in `{"study": 1}`.
            encoding: The encoding of a text file, such as `"cp1252"`.

        Raises:
            InputError: If a share matches no trial or no category, or an item's do not sum to 1.

        Examples:
            >>> import pandas as pd
            >>> import cuelearn as cl
            >>> frame = pd.DataFrame({"cues": ["A", "B", "A_B"], "category": ["x", "y", None]})
            >>> design = cl.category.Trials.from_frame(frame, cues="cues", label="category")
            >>> shares = pd.DataFrame({"cues": "A_B", "category": ["x", "y"], "prop": [0.7, 0.3]})
            >>> trials = design.with_choices(shares, by="cues")
            >>> cl.category.run(cl.conditioning.RescorlaWagner(), trials).shares()
              cues category  p_choice  share
            0  A_B        x       0.5    0.7
            1  A_B        y       0.5    0.3
        """
        scored = (self.coded.query == len(self.roles.dimensions)) & self.coded.asks
        curves = read_curves(shares, self.columns(by), scored, share, choice, n, rows, encoding)
        cell, teaches = curves.cell, self.coded.teaches
        cell = np.where(teaches & np.isin(cell, cell[~teaches]), -1, cell)
        check_shares(trials := self._with_means(curves._replace(cell=cell)))
        return trials

    def _with_means(self, curves: Curves) -> Self:
        if self.curves and (self.curves.choices is None) != (curves.choices is None):
            raise InputError("trials can be fitted to curves or to shares of choices, but not both")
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
        outcomes = self.coding.outcomes
        return (
            f"Trials({len(self):,} trials, {self.n_learners:,} learners, "
            f"{'cues' if self.roles.cues else 'dimensions'} {list(self.roles.dimensions)}, "
            + (
                f"outcomes {list(outcomes)})"
                if outcomes
                else f"{len(self.categories):,} categories)"
            )
        )

    def __post_init__(self) -> None:
        for part in (self.coded, self.starts, self.coding, self.curves):
            freeze(part)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_derived": {}}

    def derived(self, make: Callable[..., T], *arguments: Any) -> T:
        """`make(self, *arguments)`, computed once. A fit asks for it hundreds of times."""
        if (key := (make, *arguments)) not in self._derived:
            self._derived[key] = make(self, *arguments)
        return self._derived[key]

    def columns(self, names: Columns) -> pd.DataFrame:
        """Some columns of the table, in the order of the coded trials."""
        if not key_columns(names):
            raise InputError("by must name at least one column")
        found = {name: _column(self.frame, name).array for name in key_columns(names)}
        return pd.DataFrame({name: cells.take(self.coded.rows) for name, cells in found.items()})

    def in_table_order(self, values: Any) -> Any:
        """Put an array with a row for each coded trial in the order of the table."""
        places = self.derived(_places)
        return values if places is None else values.take(places, axis=0)

    # What fitting asks of data: see `core.data.Data`.

    def has_means(self) -> bool:
        """Whether there are curves or shares."""
        return self.curves is not None

    def items(self) -> pd.DataFrame:
        """The trials that have a right answer, each learner's together and in order."""
        return self.frame.iloc[self.coded.rows[self.coded.answer >= 0]].reset_index(drop=True)

    def item_columns(self) -> Sequence[str]:
        """The columns that describe the stimulus."""
        return self.roles.cues or self.roles.dimensions

    @property
    def rated(self) -> bool:
        """Whether people's answers are ratings."""
        return self.roles.rating is not None

    accuracies, choices, alternatives = scoring.accuracies, scoring.choices, scoring.alternatives
    label_cells, label_responses = scoring.label_cells, scoring.label_responses
    observed, with_responses = scoring.observed, scoring.with_responses
    fingerprint = scoring.hash_trials

    units, members, select, keep = subsets.units, subsets.members, subsets.select, subsets.keep


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column, matched as `read_table` matches it, with its labels tidied."""
    names = Wanted((name,)).rename(frame.columns.tolist(), "the table of trials")
    return tidy_column(frame.iloc[:, names.index(name)])


def _places(trials: Trials) -> Ints | None:
    """Each row's place among the coded trials, or None if they are in the table's order."""
    rows = trials.coded.rows
    if (rows[1:] > rows[:-1]).all():
        return None
    places = np.empty_like(rows)
    places[rows] = np.arange(len(rows))
    return places
