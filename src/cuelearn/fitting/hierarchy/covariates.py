"""What is known about each person, such as their group or age, as a matrix of predictors."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.data import Data
from cuelearn.core.errors import InputError
from cuelearn.core.labels import code_labels
from cuelearn.core.spelling import NO_VALUE, is_numeral, refuse_twins, spelling
from cuelearn.fitting.space import named_bounds

Covariates = str | Iterable[str] | Mapping[str, Any] | None


class Predictors(NamedTuple):
    values: pd.DataFrame  # a row for each person, and a column for each covariate
    x: Floats  # people × (1 + terms): ones, and then the terms
    terms: list[str]  # such as "age" or "group[patient]"
    references: list[str]  # what each term is a difference from
    first_groups: dict[str, str | None]  # of each covariate, or None for numbers

    @classmethod
    def read(cls, data: Data, by: Any, units: Ints, covariates: Covariates) -> "Predictors":
        """For those rows of the data's `units(by)`."""
        covariates = {} if covariates is None else named_bounds(covariates)
        values = {name: _of_each_person(data, by, units, name) for name in covariates}
        columns, terms, references = [np.ones(len(units))], [], []
        first_groups = {}
        for name, first in covariates.items():
            for term, reference, column in _terms(name, values[name], first):
                columns.append(column)
                terms.append(term)
                references.append(reference)
                first_groups[name] = None if term == name else reference
                if np.linalg.matrix_rank(np.array(columns)) < len(columns):
                    raise InputError(
                        f"the covariate {name} follows from those before it, so their effects "
                        "cannot be told apart; leave one of them out"
                    )
        table = pd.DataFrame(values, index=range(len(units)))
        return cls(table, np.column_stack(columns), terms, references, first_groups)


def name_person(keys: pd.DataFrame, row: int) -> str:
    return ", ".join(f"{name} {column.iloc[row]}" for name, column in keys.items())


def _of_each_person(data: Data, by: Any, units: Ints, name: Any) -> pd.Series:
    if not isinstance(name, str):
        raise InputError(f"covariates must be names of columns, not {name!r}")
    try:
        levels, members = data.units(name).iloc[:, 0], data.members(name)
    except InputError as error:
        raise InputError(
            f"the covariate {name} must be a column with one value for each person: "
            + str(error).replace("by must", "it must")
        ) from None
    people, keys = data.members(by), data.units(by)
    if members is None or people is None:
        raise InputError(f"the covariate {name} varies within a person; it must have one value")
    level = np.full(len(data.choices().starts) - 1, -1)
    known = ~(levels.isna() | levels.isin(NO_VALUE - {"None"})).to_numpy()
    level[members.codes] = np.where(known, np.arange(len(levels)), -1).repeat(members.lengths)
    own = people.take(units)
    least = np.minimum.reduceat(level[own.codes], own.starts[:-1])
    most = np.maximum.reduceat(level[own.codes], own.starts[:-1])
    for row in units[least < 0][:1]:
        raise InputError(
            f"the covariate {name} is missing for {name_person(keys, row)}; "
            "fill it in, or leave the person out"
        )
    for row in units[least != most][:1]:
        raise InputError(
            f"the covariate {name} varies within {name_person(keys, row)}; "
            "it must have one value for each person"
        )
    return levels.iloc[least].reset_index(drop=True)


def _terms(name: str, values: pd.Series, first: Any) -> list[tuple[str, str, Floats]]:
    """The name, reference and column of each term of a covariate."""
    codes, index = code_labels(values)
    labels = index.tolist()
    if len(labels) < 2:
        raise InputError(f"the covariate {name} is {labels[0]} for everyone, so it has no effect")
    declared = isinstance(values.dtype, pd.CategoricalDtype)
    if first is None and not declared and not isinstance(labels[0], bool):
        text = [label for label in labels if not is_numeral(label)]
        if not text:
            return [_number(name, labels, codes)]
        if len(labels) - len(text) > max(len(text), 2):
            raise InputError(f"the covariate {name} has {text[0]!r} among its numbers")
    refuse_twins(labels, f"the covariate {name}", letters=True)
    if 2 * len(labels) > len(values) + 1:
        raise InputError(
            f"the covariate {name} makes {len(labels)} groups of {len(values)} people, "
            "which is too many to tell groups from people"
        )
    spelled = [spelling(label) for label in labels]
    if first is None:
        first = values.cat.remove_unused_categories().cat.categories[0] if declared else labels[0]
    if (first := spelling(first)) not in spelled:
        raise InputError(f"the covariate {name} has no group {first}; it has {', '.join(spelled)}")
    return [
        (f"{name}[{label}]", first, (codes == code).astype(float))
        for code, label in enumerate(spelled)
        if label != first
    ]


def _number(name: str, labels: list[Any], codes: Ints) -> tuple[str, str, Floats]:
    x = np.array([float(str(label).replace(",", ".")) for label in labels])[codes]
    if not (np.isfinite(x).all() and np.ptp(x)):
        raise InputError(f"the covariate {name} must be finite numbers that differ")
    mean, sd = x.mean(), x.std(ddof=1)
    return name, f"{mean:.4g}, per SD of {sd:.4g}", (x - mean) / sd
