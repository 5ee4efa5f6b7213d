"""A table that gives each person their own parameters, as `fit_each` writes it."""

import dataclasses
import difflib
import re
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.model import LAPSE, Model
from cuelearn.core.spelling import spelling
from cuelearn.io.tables import read_table, without_files


class People(NamedTuple):
    """A row for each person."""

    keys: pd.DataFrame
    params: dict[str, Floats]
    lapse: Floats

    @classmethod
    def read(cls, model: Model, source: Any) -> "People":
        """The columns before the first parameter are the keys. Later ones may be anything."""
        table = without_files(read_table(source), source)
        if not isinstance(source, pd.DataFrame):  # so that the person 007 is not 7
            names = [*table.columns[: _first_parameter(model, table)], "file_input"]
            table = without_files(read_table(source, text=names), source)
        first, own = _first_parameter(model, table), model.parameters()
        for row in table.index[table.iloc[:, first].isna()][:1] if "notes" in table else ():
            raise InputError(
                f"params has no estimates in row {row} ({table['notes'][row]}); "
                "leave that person out of both params and the data"
            )
        params = {
            name: parameter.check_column(name, table[name])
            for name in table.columns[first:]
            if (parameter := own.get(str(name).partition("[")[0]))
        }
        fields = [field.name for field in dataclasses.fields(model)]
        for name in (
            set(map(str, table.columns[first:])) - params.keys() - {"lapse", "loss", "aic", "bic"}
        ):
            if close := difflib.get_close_matches(name.lower(), map(str.lower, fields), 1, 0.8):
                raise InputError(
                    f"params has a column {name!r}, which would be ignored; only the parameters "
                    f"{', '.join(own)} can differ by person, so set or spell {close[0]} otherwise"
                )
        lapse = np.zeros(len(table))
        if "lapse" in table and "lapse" not in own:
            lapse = LAPSE.check_column("lapse", table["lapse"])
        keys = table.iloc[:, :first].rename(columns=lambda name: str(name).removesuffix("_key"))
        return cls(keys, params, lapse)

    def rows_of(self, people: pd.DataFrame) -> Ints:
        """The row of each of some people, whose table has the columns of `keys`."""
        tables = self.keys.astype(object).to_numpy(), people.astype(object).to_numpy()
        known, wanted = ([tuple(map(_spelled, key)) for key in table] for table in tables)
        row = {key: i for i, key in enumerate(known)}
        twice = [key for i, key in enumerate(known) if row[key] != i]
        for key in [*twice, *(key for key in wanted if key not in row)][:1]:
            who = ", ".join(map(" ".join, zip(self.keys.columns, key, strict=True))) or "everyone"
            raise InputError(
                f"params has {'several rows' if twice else 'no row'} for {who}; it needs one row "
                "for each person, with the columns that name the person first"
            )
        return np.array([row[key] for key in wanted], np.int64)


def _spelled(key: Any) -> str:
    """A key as any file writes it, in which a Boolean or a date can be spelled in several ways."""
    text = spelling(key) if isinstance(key, str | Real) else str(key)
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?", text):
        return str(pd.to_datetime(text, errors="coerce"))
    return text.upper() if text.lower() in ("true", "false") else text


def _first_parameter(model: Model, table: pd.DataFrame) -> int:
    names = [*model.parameters(), "lapse"]
    found = [i for i, name in enumerate(table.columns) if str(name).partition("[")[0] in names]
    if not found or table.empty:
        raise InputError(
            f"params must have a row for each person, and a column for some of {', '.join(names)}"
        )
    return found[0]
