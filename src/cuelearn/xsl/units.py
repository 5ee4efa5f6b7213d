"""The parts of a study that can be fitted alone: people, conditions, or groups of either."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.spelling import tidy_column
from cuelearn.io.tables.headers import listing, match_column
from cuelearn.io.tables.keys import number_units
from cuelearn.xsl.conditions import Condition, Responses

if TYPE_CHECKING:
    from cuelearn.xsl.study import Study


class Sittings(NamedTuple):
    """Each person in each of their conditions or, where results are means, each condition."""

    condition: Ints
    person: Ints | None
    of_response: Ints


class Units(NamedTuple):
    keys: pd.DataFrame
    of_sitting: Ints
    people: Ragged | None  # None if a person is in several units, or results are means


def whole_conditions(study: "Study") -> Sittings:
    return Sittings(np.arange(len(study.conditions)), None, study.response_condition)


def find_sittings(study: "Study") -> Sittings:
    # Accuracies belong to no participant, so a split by participant would lose them.
    if not len(study.responses.item) or study.has_means():
        return whole_conditions(study)
    person, names = study.people
    pairs, sitting = np.unique(study.response_condition * len(names) + person, return_inverse=True)
    return Sittings(pairs // len(names), pairs % len(names), sitting)


def grouping_columns(study: "Study", sittings: Sittings) -> pd.DataFrame:
    """A row for each sitting. A whole condition has only the columns that its people share."""
    conditions = [study.conditions[c] for c in sittings.condition]
    who = None if sittings.person is None else study.people[1][sittings.person].tolist()
    columns = {}
    for name in dict.fromkeys(name for c in study.conditions for name in c.groups):
        values = [c.groups.get(name) for c in conditions]
        if who is not None:
            values = [v.get(p) if isinstance(v, Mapping) else v for v, p in zip(values, who)]  # noqa: B905
        elif any(isinstance(value, Mapping) for value in values):
            continue
        if name == "condition":
            own = (study.labels[c] for c in sittings.condition)
            values = [label if v is None else v for v, label in zip(values, own, strict=True)]
        columns[name] = column = tidy_column(pd.Series(values, name=name))
        levels = next((c._levels[name] for c in conditions if name in c._levels), None)
        if levels and column.dropna().isin(levels).all():
            columns[name] = column.astype(pd.CategoricalDtype(levels))
    return pd.DataFrame(columns, index=range(len(conditions)))


def find_units(study: "Study", by: tuple[str, ...]) -> Units:
    """People are in sorted order, as are groups, and conditions in their own."""
    sittings = study.sittings
    if _are_labels(study, by):
        keys, unit = pd.DataFrame({"condition": study.labels}), sittings.condition
    elif by == ("participant",) and sittings.person is not None:
        keys, unit = pd.DataFrame({"participant": study.people[1]}), sittings.person
    else:
        table = study.groups.copy()
        if sittings.person is not None:
            table["participant"] = study.people[1][sittings.person]
        if "condition" not in table:
            table["condition"] = pd.Index(study.labels)[sittings.condition]
        unit, keys = number_units(pd.DataFrame({name: _column(table, name) for name in by}))
    if sittings.person is None:
        return Units(keys, unit, None)
    own = np.zeros(len(study.people[1]), np.int64)
    own[sittings.person] = unit
    if (own[sittings.person] != unit).any():
        return Units(keys, unit, None)
    return Units(keys, unit, Ragged.from_owners(own, len(keys)))


def _are_labels(study: "Study", by: tuple[str, ...]) -> bool:
    """Whether each `Condition` is a unit. Where people had their own orders, a unit has many."""
    return by == ("condition",) and not any("condition" in c.groups for c in study.conditions)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    if len(at := match_column(table.columns.tolist(), name)) != 1:
        first = [name for name in ("participant", "condition") if name in table]
        within = "each participant's test" if "participant" in table else "each condition"
        raise InputError(
            f"by must be one of {listing(list(dict.fromkeys([*first, *table])), 30)}, not "
            f"{name!r}; a column of the data counts if it is constant within {within}"
        )
    return table.iloc[:, at[0]]


def select_units(study: "Study", rows: Ints, by: tuple[str, ...]) -> list[Condition]:
    """The conditions of some units, with those units' responses alone."""
    units, sittings = study.units_by(by), study.sittings
    if _are_labels(study, by):
        return [study.conditions[row] for row in rows]
    if units.people is not None:
        return _of_people(study, units.people.take(rows).codes.astype(np.int64))
    conditions = []
    for row in rows:
        if sittings.person is None:
            conditions += [study.conditions[c] for c in np.flatnonzero(units.of_sitting == row)]
        else:
            theirs = np.flatnonzero(units.of_sitting[sittings.of_response] == row)
            conditions += _with_responses(study, theirs, study.responses.participant[theirs])
    return conditions


def _of_people(study: "Study", rows: Ints) -> list[Condition]:
    theirs, names = study.by_person.take(rows), study.people[1][rows]
    if len(set(rows)) == len(rows):
        return _with_responses(study, theirs.codes, names.to_numpy(object).repeat(theirs.lengths))
    # A person who is drawn twice counts as two people.
    numbers = np.arange(len(rows)).astype(object).repeat(theirs.lengths)
    return _with_responses(study, theirs.codes, numbers, names.tolist())


def _with_responses(
    study: "Study", kept: Ints, participant: Any, former: list[Any] | None = None
) -> list[Condition]:
    """`participant` names who gave each `kept` response. Numbers stand for `former` names."""
    _, item, position = study.responses
    condition = study.response_condition[kept]
    order = np.argsort(condition, kind="stable")
    found, starts = np.unique(condition[order], return_index=True)
    conditions = []
    for c, here in zip(found, np.split(order, starts[1:]), strict=False):
        who, own = participant[here], kept[here]
        responses = Responses(who, item[own] - study.design.first_item[c], position[own])
        names = {new: new if former is None else former[new] for new in dict.fromkeys(who)}
        conditions.append(study.conditions[c].with_responses(responses, names))
    return conditions
