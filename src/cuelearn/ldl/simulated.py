"""Simulated meanings for tables that repeat words, or that mix in words of training."""

from collections import defaultdict, deque
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.io.matrices.labels import some
from cuelearn.io.tables import read_table
from cuelearn.io.tables.cells import text_series
from cuelearn.ldl.items import Learnt
from cuelearn.ldl.meanings import code_features, simulate_meanings


def for_training(
    table: pd.DataFrame, forms: pd.Index, features: list[str], dimensions: int, seed: int | None
) -> xr.DataArray:
    """A meaning for each row, which rows with the same form and features share."""
    values = _as_text(table, features)
    codes, _ = code_features(values, features)
    if (bare := (codes < 0).all(axis=1)).any():
        raise lacking_features(forms[bare])
    distinct, own = np.unique(_first_alike(forms, codes), return_inverse=True)
    meanings = simulate_meanings(values.iloc[distinct], features, dimensions, seed)
    return meanings[own].assign_coords(row=table.index.to_numpy())


def as_in_training(learnt: Learnt, table: pd.DataFrame, words: str) -> Floats | None:
    """A meaning for each row, or None if the table has no column of features.

    A form has the meaning that it had in training with those features, or else one new meaning,
    however often it occurs. A new row with no feature but its form has none, and is of NaN.
    """
    old, simulation = learnt.training, learnt.simulation or {}
    features = simulation.get("features", [])
    is_other = [name.casefold() != learnt.words.casefold() for name in features]
    has = {str(name).casefold() for name in table} - {learnt.words.casefold()}
    if not any(name.casefold() in has for name in features):  # with some, it must have them all
        return None
    forms = learnt.coding.clean(table[words])
    if not all(is_other) and words.casefold() != learnt.words.casefold():
        table = table.assign(**{learnt.words: forms.to_numpy()})
    values, n_old = _as_text(table, features), 0
    if {name.casefold() for name in features} <= {str(name).casefold() for name in old.table}:
        values = pd.concat([_as_text(old.table, features), values], ignore_index=True)
        forms, n_old = old.forms.append(forms), len(old)
    codes, _ = code_features(values, features)
    first = _first_alike(forms, codes)[n_old:]
    S = np.full((len(forms), old.S.shape[1]), np.nan)
    S[:n_old] = old.S[:n_old]
    new = np.unique(first[first >= n_old])
    if len(new := new[(codes[new][:, is_other] >= 0).any(axis=1)]):
        S[new] = _unused(values, codes, new, old.S[:n_old], simulation)
    return S[first]


def lacking_features(forms: Any) -> InputError:
    return InputError(
        f"each form needs a meaning, but the features are empty for {some(pd.unique(forms))}; "
        "fill them in, or leave those rows out"
    )


def _unused(
    values: pd.DataFrame, codes: Ints, new: Ints, old: Floats, simulation: dict[str, Any]
) -> Floats:
    """Meanings for the `new` rows. None is that of a training row with the same features."""
    group = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    alike = np.flatnonzero(np.isin(group[: len(old)], group[new]))
    rows, taken = np.concatenate([alike, new]), {old[row].tobytes() for row in alike}
    free = defaultdict[int, deque[Floats]](deque)
    drawn = simulate_meanings(values.iloc[rows].astype("category"), **simulation).to_numpy()
    for row, meaning in zip(rows, drawn, strict=True):
        if meaning.tobytes() not in taken or not simulation["noise"]:
            free[group[row]].append(meaning)
    return np.array([free[group[row]].popleft() for row in new])


def _as_text(table: pd.DataFrame, features: list[str]) -> pd.DataFrame:
    return read_table(table, columns=features)[features].apply(text_series)


def _first_alike(forms: pd.Index, codes: Ints) -> Ints:
    """For each row, the first that has its form and features."""
    keys = np.column_stack([pd.factorize(forms)[0], codes])
    _, first, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return first[group.ravel()]
