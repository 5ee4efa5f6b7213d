"""Conditions and the settings of a run, packed for the kernels and for fitting."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count, check_keywords, check_number, check_option
from cuelearn.core.data import Accuracies, Choices
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged, code_labels, offsets
from cuelearn.core.model import fingerprint
from cuelearn.core.spelling import refuse_twins, spelling
from cuelearn.io.tables.headers import match_column
from cuelearn.xsl.conditions import Condition, Responses
from cuelearn.xsl.lexicon import as_matrix, lexicon_pairs
from cuelearn.xsl.units import (
    Sittings,
    Units,
    find_sittings,
    find_units,
    grouping_columns,
    select_units,
    whole_conditions,
)

By = str | Sequence[str] | None


class Design(NamedTuple):
    """All the conditions as arrays. Condition c has trials `first_trial[c : c + 2]`, and so on."""

    shapes: Ints
    first_trial: Ints
    words: Ragged
    objects: Ragged
    first_item: Ints
    item_words: Ints
    alternatives: Ragged
    first_cell: Ints
    start: Floats  # the starting matrices, flat; empty for zeros
    reps: int
    test_noise: float
    pool: bool


def _joined(arrays: Iterable[Any], dtype: Any) -> Any:
    return np.concatenate([np.zeros(0, dtype), *arrays])


class Study:
    """The word-learning side of `core.data.Data`. The settings are those of `xsl.run`."""

    def __init__(
        self,
        conditions: Condition | Iterable[Condition],
        *,
        reps: int = 1,
        start_matrix: Any = None,
        test_noise: float = 0.0,
        lexicon: Any = None,
        pool: bool = False,
    ) -> None:
        several = isinstance(conditions, Iterable) and not isinstance(
            conditions, str | pd.DataFrame
        )
        self.conditions: list[Condition] = list(conditions) if several else [conditions]  # type: ignore
        for condition in self.conditions:
            if not isinstance(condition, Condition):
                raise InputError(
                    f"a word model needs xsl.Conditions, not {type(condition).__name__}; "
                    "xsl.read_conditions reads them from tables and files"
                )
        self.settings: dict[str, Any] = {
            "reps": check_count("reps", reps, high=1_000_000),
            "start_matrix": None
            if start_matrix is None
            else as_matrix(start_matrix, "start_matrix"),
            "test_noise": check_number("test_noise", test_noise, 0),
            "lexicon": None if lexicon is None else _one_object_each(lexicon),
            "pool": bool(check_option("pool", pool, (False, True))),
        }
        self.labels = [i if c.label is None else c.label for i, c in enumerate(self.conditions)]
        self.design = self._pack()
        self._units: dict[tuple[str, ...], Units] = {}
        self.answers = _joined((c.answers(self.settings["lexicon"]) for c in self.conditions), int)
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
        study = cls(data, **check_keywords(options, cls))
        study.check_labels()
        return study

    def check_labels(self) -> None:
        """Refuse settings that name nothing in the whole data. A part of it may lack them."""
        start, lexicon = self.settings["start_matrix"], self.settings["lexicon"]
        if start is None and not lexicon:
            return
        words = {str(word) for c in self.conditions for word in c.vocabulary.code}
        objects = {str(o) for c in self.conditions for o in c.referents.code}
        if words and lexicon and words.isdisjoint(lexicon):
            raise InputError(f"no word of the lexicon, such as {min(lexicon)!r}, is in the data")
        if start is None or not (start.size and words and objects):
            return
        for axis, known in zip(start.axes, (words, objects), strict=True):
            if isinstance(axis, pd.RangeIndex) and axis[0] == 0 and "0" not in known:
                raise InputError("start_matrix needs labels: it is only numbered from 0")
            if known.isdisjoint(map(spelling, axis)):
                raise InputError(
                    "start_matrix shares no cell with the conditions; its rows must be "
                    "labelled with their words, and its columns with their objects"
                )

    def _pack(self) -> Design:
        conditions, start = self.conditions, self.settings["start_matrix"]
        shapes = np.array([c.shape for c in conditions], np.int64).reshape(-1, 2)
        return Design(
            shapes,
            offsets([len(c.words) for c in conditions]),
            Ragged.join([c.vocabulary.trials for c in conditions]),
            Ragged.join([c.referents.trials for c in conditions]),
            offsets([len(c.item_words) for c in conditions]),
            _joined((c.item_words for c in conditions), np.uint32),
            Ragged.join([c.alternatives for c in conditions]),
            offsets(shapes.prod(axis=1)),
            _joined([] if start is None else _aligned(start, conditions), float),
            *(self.settings[name] for name in ("reps", "test_noise", "pool")),
        )

    @functools.cached_property
    def responses(self) -> Responses:
        """Everyone's responses, with items numbered across the conditions."""
        firsts = zip(self.conditions, self.design.first_item, strict=False)
        given = [(c.responses, first) for c, first in firsts if c.responses is not None]
        return Responses(
            _joined((r.participant for r, _ in given), object),
            _joined((r.item + first for r, first in given), int),
            _joined((r.position for r, _ in given), int),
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
        return find_sittings(self)

    @functools.cached_property
    def groups(self) -> pd.DataFrame:
        """The grouping columns, with a row for each of the `sittings`."""
        return grouping_columns(self, self.sittings)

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
        accuracy = _joined((c.accuracy for c in self.conditions), float)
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
        """A table whose rows are of these conditions, with the groups that their people share.

        It has the groups among its `keys` already, and its labels tell the conditions apart.
        """
        groups = grouping_columns(self, whole_conditions(self))
        had = [i for name in ("condition", *keys) for i in match_column(list(groups), name)]
        return _with_groups(table, groups.drop(columns=groups.columns[had]).iloc[condition])

    def label_cells(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        items = self.test_items()[self.scored].dropna(subset="accuracy")
        cells = items.drop(columns="accuracy").reset_index(drop=True).assign(**columns)
        return self.with_groups(cells, self.item_condition[items.index])

    def label_responses(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        order = self.by_person.codes
        who, item, position = (column[order] for column in self.responses)
        offered = self.design.alternatives
        objects = [list(c.referents.code) for c in self.conditions]
        chosen = offered.codes[offered.starts[item] + position]
        table = self.test_items().drop(columns="accuracy").iloc[item].reset_index(drop=True)
        table.insert(0, "participant", who.tolist())
        pairs = zip(self.item_condition[item], chosen, strict=True)
        table = table.assign(response=[objects[c][code] for c, code in pairs], **columns)
        groups = self.groups.iloc[self.sittings.of_response[order]]
        if "condition" in groups:  # without the participant, who has a column here
            table["condition"] = groups.pop("condition").array
        return _with_groups(table, groups)

    def _by(self, by: By) -> tuple[str, ...]:
        if by is None:
            return ("condition" if self.sittings.person is None else "participant",)
        if not (names := tuple(by) if isinstance(by, list | tuple) else (by,)):
            raise InputError("by must name at least one column")
        return names

    def units_by(self, names: tuple[str, ...]) -> Units:
        if names not in self._units:
            self._units[names] = find_units(self, names)
        return self._units[names]

    def units(self, by: By = None) -> pd.DataFrame:
        """The participants, the conditions, or the values of grouping columns, NaN included."""
        return self.units_by(self._by(by)).keys.copy()

    def members(self, by: By = None) -> Ragged | None:
        return self.units_by(self._by(by)).people

    def select(self, rows: Ints, by: By = None) -> Self:
        return self.with_conditions(select_units(self, np.asarray(rows, np.int64), self._by(by)))

    def with_conditions(self, conditions: Sequence[Condition]) -> Self:
        return type(self)(conditions, **self.settings)

    def fingerprint(self) -> bytes:
        """Groups bear on no loss. A resumed fit checks that each unit still gives its own."""
        return fingerprint(self.design, self.labels, self.answers, self.observed, self.responses)


def _with_groups(table: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """A table and its rows' groups. One that has the name of a result gets the suffix `_input`."""
    own = {f"{name}_input" if name in table else name: c.array for name, c in groups.items()}
    return pd.concat([table, pd.DataFrame(own)], axis=1) if own else table


def changed_settings(**settings: Any) -> dict[str, Any]:
    """Those that are not at their defaults, which would hide a prepared study's own settings."""
    usual = Study.__init__.__kwdefaults__ or {}
    return {
        name: value
        for name, value in settings.items()
        if type(value) is not type(usual[name]) or value != usual[name]
    }


def _one_object_each(lexicon: Any) -> Mapping[str, str]:
    objects: dict[str, str] = {}
    for word, referent in lexicon_pairs(lexicon):
        if objects.setdefault(word, referent) != referent:
            raise InputError(
                f"lexicon gives {word!r} two objects, but a test item has one correct object; "
                "xsl.score_lexicon takes several"
            )
    return objects


def _aligned(start: pd.DataFrame, conditions: Sequence[Condition]) -> list[Floats]:
    """`start_matrix` in each condition's own codes, flat. Cells that it lacks are 0."""
    rows, columns = (pd.Index(map(spelling, axis)) for axis in start.axes)
    padded = np.pad(start.to_numpy(), (0, 1))  # a label that is not found has the index -1
    matrices = []
    for c in conditions:
        i = rows.get_indexer(list(map(spelling, c.vocabulary.code))[: c.shape[0]])
        j = columns.get_indexer(list(map(spelling, c.referents.code))[: c.shape[1]])
        matrices.append(padded[np.ix_(i, j)].ravel())
    return matrices
