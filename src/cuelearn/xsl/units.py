"""The parts of a study that can be fitted alone: people, conditions, or groups of either."""

from collections.abc import Iterable, Mapping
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
    """The parts of a study by some columns."""

    keys: pd.DataFrame  # a row for each unit, as the next two have
    conditions: Ragged | None  # if the units are made of whole ones
    people: Ragged | None  # None if a person is in several units, or results are means
    of_sitting: Ints


def grouping_columns(study: "Study", condition: Ints, person: Ints | None = None) -> pd.DataFrame:
    """A row for each sitting. A whole condition has only the columns that its people share."""
    conditions = [study.conditions[c] for c in condition]
    labels = pd.Index(study.labels)[condition]
    who = None if person is None else study.people[1][person]
    columns: dict[str, Any] = {} if who is None else {"participant": who}
    columns["condition"] = labels
    for name in dict.fromkeys(name for c in study.conditions for name in c.groups):
        values = [c.groups.get(name) for c in conditions]
        if who is not None:
            pairs = zip(values, who.tolist(), strict=True)
            values = [v.get(p) if isinstance(v, Mapping) else v for v, p in pairs]
        elif any(isinstance(value, Mapping) for value in values):
            continue
        if name == "condition":
            values = [label if v is None else v for v, label in zip(values, labels, strict=True)]
        columns[name] = column = tidy_column(pd.Series(values, name=name))
        levels = next((c._levels[name] for c in conditions if name in c._levels), None)
        if levels and column.dropna().isin(levels).all():
            columns[name] = column.astype(pd.CategoricalDtype(levels))
    return pd.DataFrame(columns)


def beside_groups(table: pd.DataFrame, groups: pd.DataFrame, keys: Iterable[str]) -> pd.DataFrame:
    """A table and its rows' groups, but for the condition and the `keys`, which it has already.

    A group that has the name of a result gets the suffix `_input`.
    """
    had = [i for name in ("condition", *keys) for i in match_column(list(groups), name)]
    others = groups.drop(columns=groups.columns[had]).items()
    own = {f"{name}_input" if name in table else name: column.array for name, column in others}
    return pd.concat([table, pd.DataFrame(own)], axis=1) if own else table


def find_units(study: "Study", by: tuple[str, ...]) -> Units:
    """People are in sorted order, as are groups, and conditions in their own."""
    if not by:
        raise InputError("by must name at least one column")
    condition, person, _ = study.sittings
    conditions = people = None
    # Where people had their own orders, the condition is a group, and a unit has many.
    if by == ("condition",) and not any("condition" in c.groups for c in study.conditions):
        unit, keys = condition, pd.DataFrame({"condition": study.labels})
        conditions = Ragged.from_owners(np.arange(len(keys)))
    elif by == ("participant",) and person is not None:
        unit, keys = person, pd.DataFrame({"participant": study.people[1]})
    else:
        unit, keys = number_units(pd.DataFrame({name: _column(study.groups, name) for name in by}))
    if person is None:
        return Units(keys, Ragged.from_owners(unit), None, unit)
    own = np.zeros(len(study.people[1]), np.int64)
    own[person] = unit
    if (own[person] == unit).all():
        people = Ragged.from_owners(own, len(keys))
    return Units(keys, conditions, people, unit)


def _column(groups: pd.DataFrame, name: str) -> pd.Series:
    if len(at := match_column(list(groups), name)) != 1:
        within = "each participant's test" if "participant" in groups else "each condition"
        raise InputError(
            f"by must be one of {listing(list(groups), 30)}, not {name!r}; a column of the data "
            f"counts if it is constant within {within}"
        )
    return groups.iloc[:, at[0]]


def select_units(study: "Study", units: Units, rows: Ints) -> list[Condition]:
    """The conditions of some units, with those units' responses alone."""
    if units.conditions is not None:
        return [study.conditions[c] for c in units.conditions.take(rows).codes]
    if units.people is None:
        unit = units.of_sitting[study.sittings.of_response]
        return [c for row in rows for c in _with_responses(study, np.flatnonzero(unit == row))]
    people = units.people.take(rows).codes
    theirs, numbers = study.by_person.take(people), None
    if len(set(people)) < len(people):  # a person who is drawn twice counts as two people
        numbers = np.arange(len(people)).astype(object).repeat(theirs.lengths)
    return _with_responses(study, theirs.codes, numbers)


def _with_responses(study: "Study", kept: Ints, renamed: Any = None) -> list[Condition]:
    """The conditions of the `kept` responses, whose participants may be `renamed`."""
    former, item, position = (column[kept] for column in study.responses)
    who = former if renamed is None else renamed
    parts, conditions = Ragged.from_owners(study.response_condition[kept]), []
    for c in np.flatnonzero(parts.lengths).tolist():
        own = parts.row(c)
        responses = Responses(who[own], item[own] - study.design.first_item[c], position[own])
        names = dict(zip(who[own], former[own], strict=True))
        conditions.append(study.conditions[c].with_responses(responses, names))
    return conditions
