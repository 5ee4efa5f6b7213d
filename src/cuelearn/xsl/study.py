"""Conditions with the settings of a run, and people's results in them, as fitting sees them."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_keywords
from cuelearn.core.data import Accuracies, Choices
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged, code_labels
from cuelearn.core.model import fingerprint
from cuelearn.core.spelling import refuse_twins
from cuelearn.io.tables.keys import key_columns
from cuelearn.xsl.conditions import Condition, Responses
from cuelearn.xsl.design import Settings, check_labels, check_settings, joined, pack
from cuelearn.xsl.units import (
    Sittings,
    Units,
    beside_groups,
    find_units,
    grouping_columns,
    select_units,
)

By = str | Sequence[str] | None


class Study:
    """The word-learning side of `core.data.Data`. The settings are those of `xsl.run`."""

    def __init__(self, conditions: Iterable[Condition], settings: Settings) -> None:
        self.conditions, self.settings = list(conditions), settings
        self.labels = [i if c.label is None else c.label for i, c in enumerate(self.conditions)]
        self.design = pack(self.conditions, settings)
        self._units: dict[tuple[str, ...], Units] = {}
        self.answers = joined((c.answers(settings["lexicon"]) for c in self.conditions), int)
        self.scored = self.answers >= 0
        self.item_condition = np.repeat(
            np.arange(len(self.labels)), np.diff(self.design.first_item)
        )
        self.ask_correct = Ragged.from_lengths(self.scored, self.answers[self.scored])

    @classmethod
    def of(cls, data: Any, options: dict[str, Any]) -> "Study":
        """A user's conditions, or a study, with the settings in `options` in place of its own."""
        if isinstance(data, Study):
            if not options:
                return data
            data, options = data.conditions, data.settings | options
        several = isinstance(data, Iterable) and not isinstance(data, str | pd.DataFrame)
        conditions = list(data) if several else [data]
        for condition in conditions:
            if not isinstance(condition, Condition):
                raise InputError(
                    f"a word model needs xsl.Conditions, not {type(condition).__name__}; "
                    "xsl.read_conditions reads them from tables and files"
                )
        study = cls(conditions, check_settings(**check_keywords(options, check_settings)))
        check_labels(conditions, study.settings)
        return study

    @functools.cached_property
    def responses(self) -> Responses:
        """Everyone's responses, with items numbered across the conditions."""
        firsts = zip(self.conditions, self.design.first_item, strict=False)
        given = [(c.responses, first) for c, first in firsts if c.responses is not None]
        return Responses(
            joined((r.participant for r, _ in given), object),
            joined((r.item + first for r, first in given), int),
            joined((r.position for r, _ in given), int),
        )

    @functools.cached_property
    def response_condition(self) -> Ints:
        return self.item_condition[self.responses.item]

    @functools.cached_property
    def people(self) -> tuple[Ints, pd.Index]:
        """Who gave each response, and the participants' names."""
        codes, names = code_labels(self.responses.participant)
        refuse_twins(names.tolist(), "participant", letters=True)
        return codes, names

    @functools.cached_property
    def by_person(self) -> Ragged:
        """Each participant's responses."""
        return Ragged.from_owners(self.people[0])

    @functools.cached_property
    def sittings(self) -> Sittings:
        # Accuracies belong to no participant, so a split by participant would lose them.
        if not len(self.responses.item) or self.has_means():
            return Sittings(np.arange(len(self.conditions)), None, self.response_condition)
        person, n = self.people[0], len(self.people[1])
        pairs, sitting = np.unique(self.response_condition * n + person, return_inverse=True)
        return Sittings(pairs // n, pairs % n, sitting)

    @functools.cached_property
    def groups(self) -> pd.DataFrame:
        """All that a fit can be `by`, with a row for each of the `sittings`."""
        return grouping_columns(self, self.sittings.condition, self.sittings.person)

    @functools.cached_property
    def ask_responses(self) -> tuple[Ragged, Ints]:
        """The alternatives that anyone chose, and each response's index among them, by person."""
        _, item, position = self.responses
        starts = self.design.alternatives.starts
        chosen, index = np.unique(starts[item] + position, return_inverse=True)
        owner = np.searchsorted(starts, chosen, "right") - 1
        lengths = np.bincount(owner, minlength=len(self.answers))
        return Ragged.from_lengths(lengths, chosen - starts[owner]), index[self.by_person.codes]

    @functools.cached_property
    def observed(self) -> tuple[Floats, Floats]:
        """Each test item's accuracy, and the number of responses behind it. NaN where unknown."""
        _, item, position = self.responses
        accuracy = joined((c.accuracy for c in self.conditions), float)
        counts = np.bincount(item, minlength=len(accuracy))
        right = np.bincount(item, position == self.answers[item], len(accuracy))
        np.divide(right, counts, out=accuracy, where=(counts > 0) & self.scored)
        return accuracy, np.where(counts > 0, counts, self._n_subj[self.item_condition])

    @functools.cached_property
    def _n_subj(self) -> Floats:
        def count(condition: Condition) -> float:
            people = () if condition.responses is None else condition.responses.participant
            return condition.n_subj or len(set(people)) or np.nan

        return np.array([count(c) for c in self.conditions], float)

    @functools.cached_property
    def weights(self) -> Floats:
        """Each condition's weight in the total error: 0 if it has nothing to score."""
        counted = np.zeros(len(self.conditions), bool)
        counted[self.item_condition[self.scored & ~np.isnan(self.observed[0])]] = True
        unknown = counted & np.isnan(self._n_subj)
        if unknown.any() and (counted & ~unknown).any():
            raise InputError(
                f"condition {self.labels[unknown.argmax()]} has no n_subj, but others have one; "
                "give it for all or for none"
            )
        return np.where(unknown, 1.0, np.where(counted, self._n_subj, 0.0))

    def test_items(self) -> pd.DataFrame:
        """One row for each test item, whether it has a correct object or not."""
        return pd.DataFrame(
            {
                "condition": pd.Index(self.labels)[self.item_condition],
                "word": [word for c in self.conditions for word in c.test_words],
                "accuracy": self.observed[0],
            }
        )

    def has_means(self) -> bool:
        return any(np.isfinite(c.accuracy).any() for c in self.conditions)

    def items(self) -> pd.DataFrame:
        return self.test_items()[self.scored].reset_index(drop=True)

    def item_columns(self) -> Sequence[str]:
        return ["word"]

    def accuracies(self) -> Accuracies:
        accuracy, n = (values[self.scored] for values in self.observed)
        known = ~np.isnan(accuracy)
        if not known.any():
            raise InputError(
                "there is nothing to score: no test item has both an accuracy and a correct object"
            )
        return Accuracies(
            cell=np.where(known, np.cumsum(known) - 1, -1),
            n_options=self.design.alternatives.lengths[self.scored].astype(float),
            observed=accuracy[known],
            weight=self.weights[self.item_condition[self.scored][known]],
            n=None if np.isnan(n[known]).any() else n[known],
            divisor=self.weights.sum(),
        )

    def choices(self) -> Choices:
        if not len(self.responses.item):
            raise InputError(
                "there is nothing to score: the likelihood needs each participant's responses, "
                'and the objectives "sse" and "binomial" need those or accuracies'
            )
        people = self.by_person
        items, positions = self.responses.item[people.codes], self.responses.position[people.codes]
        scored = self.scored[items]
        return Choices(
            n_options=self.design.alternatives.lengths[items].astype(float),
            starts=people.starts,
            item=np.where(scored, self.scored.cumsum()[items] - 1, -1),
            correct=np.where(scored, positions == self.answers[items], np.nan),
        )

    def with_groups(
        self, table: pd.DataFrame, condition: Ints, keys: Iterable[str] = ()
    ) -> pd.DataFrame:
        """A table whose rows are of these conditions, with the groups that their people share."""
        if not any(c.groups for c in self.conditions):
            return table
        groups = grouping_columns(self, np.arange(len(self.conditions)))
        return beside_groups(table, groups.iloc[condition], keys)

    def label_cells(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        items = self.test_items()[self.scored].dropna(subset="accuracy")
        cells = items.drop(columns="accuracy").reset_index(drop=True).assign(**columns)
        return self.with_groups(cells, self.item_condition[items.index])

    def label_responses(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        order = self.by_person.codes
        chosen = joined((c.chosen() for c in self.conditions), object)
        groups = self.groups.iloc[self.sittings.of_response[order]]
        table = self.test_items().iloc[self.responses.item[order]].drop(columns="accuracy")
        table.insert(0, "participant", self.responses.participant[order].tolist())
        table["condition"] = groups["condition"].array  # without the participant's name
        table = table.reset_index(drop=True).assign(response=chosen[order].tolist(), **columns)
        return beside_groups(table, groups, ["participant"])

    def units_by(self, by: By) -> Units:
        if by is None:
            by = "condition" if self.sittings.person is None else "participant"
        if (names := key_columns(by)) not in self._units:
            self._units[names] = find_units(self, names)
        return self._units[names]

    def units(self, by: By = None) -> pd.DataFrame:
        """The participants, the conditions, or the values of grouping columns, NaN included."""
        return self.units_by(by).keys.copy()

    def members(self, by: By = None) -> Ragged | None:
        return self.units_by(by).people

    def select(self, rows: Ints, by: By = None) -> Self:
        rows = np.asarray(rows, np.int64)
        return self.with_conditions(select_units(self, self.units_by(by), rows))

    def with_conditions(self, conditions: Sequence[Condition]) -> Self:
        return type(self)(conditions, self.settings)

    def fingerprint(self) -> bytes:
        """Groups bear on no loss. A resumed fit checks that each unit still gives its own."""
        return fingerprint(self.design, self.labels, self.answers, self.observed, self.responses)
