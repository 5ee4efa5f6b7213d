"""Weight matrices: how they are labelled, and how a user's are checked."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.core.labels import plain_label

if TYPE_CHECKING:
    import xarray as xr

BACKGROUND = "Environ"
"""The cue that `add_background` puts in every event."""

_AXES = {"cue": "cue", "cues": "cue", "outcome": "outcome", "outcomes": "outcome"}


def label_weights(values: Any, cues: Any, outcomes: Any, **attrs: Any) -> xr.DataArray:
    """Label a cue × outcome array, without a copy, and record how its events were coded."""
    import xarray as xr

    return xr.DataArray(
        values,
        coords={"cue": label_index(cues), "outcome": label_index(outcomes)},
        dims=("cue", "outcome"),
        name="weights",
        attrs={"add_background": False, "remove_duplicates": True, **attrs},
    )


def label_index(labels: Any) -> pd.Index:
    """Text labels in the one form that xarray can index and store with any version of pandas."""
    return pd.Index(labels, dtype=object).rename(None)


def in_store(values: xr.Variable) -> bool:
    """Whether the values have yet to be read."""
    return not values._in_memory  # xarray has no public test for its own lazy arrays


def check_weights(weights: Any) -> xr.DataArray:
    """Return a user's weights as a (cue, outcome) matrix with distinct text labels.

    `weights` is a DataArray, whose dimensions' names say which is which (pyndl's are known), a
    DataFrame with a row per cue, or a path. The values are neither copied nor read, so a store
    stays on disk; they may be of any real type, in any memory order. The attributes
    `add_background` and `remove_duplicates` are always there, as Booleans.
    """
    import xarray as xr

    if isinstance(weights, str | os.PathLike):
        from cuelearn.io.storage import load

        weights = load(weights)
    if isinstance(weights, pd.DataFrame):
        weights = _from_frame(weights)
    if not isinstance(weights, xr.DataArray):
        raise InputError(
            "weights must be labelled with their cues and outcomes: a DataArray, a DataFrame or "
            f"the path of saved weights, not {type(weights).__name__}"
        )
    axes = [_AXES.get(str(dim).lower(), "") for dim in weights.dims]
    if sorted(axes) != ["cue", "outcome"]:
        raise InputError(f"weights must have the dimensions cue and outcome, not {weights.dims}")
    if weights.dtype.kind not in "fiu":
        raise InputError(f"weights must be real numbers, not {weights.dtype}")
    checked = weights.copy(deep=False)
    for dim, axis in zip(weights.dims, axes, strict=True):
        if dim not in weights.indexes:
            raise InputError(f"the weights have no {axis} labels")
        given = weights.indexes[dim]
        labels = _check_labels(given, axis)
        if dim != axis:
            checked = checked.rename({dim: axis})
        if labels is not given:
            checked = checked.assign_coords({axis: labels})
    if axes[0] != "cue":
        checked = checked.transpose("cue", "outcome")
    for name, default in ("add_background", False), ("remove_duplicates", True):
        value = weights.attrs.get(name, default)  # netCDF keeps a Boolean as a number or as text
        checked.attrs[name] = str(value).lower() in ("true", "1", "1.0")
    return checked


def _from_frame(frame: pd.DataFrame) -> xr.DataArray:
    if _AXES.get(str(frame.index.name).lower()) == "outcome" or (
        _AXES.get(str(frame.columns.name).lower()) == "cue"
    ):
        frame = frame.T
    for labels, axis, place in (frame.index, "cue", "index"), (frame.columns, "outcome", "columns"):
        if isinstance(labels, pd.RangeIndex) and len(labels):
            raise InputError(f"the weights have no {axis} labels; put them in the table's {place}")
    try:
        values = frame.to_numpy(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"weights must be real numbers ({error})") from None
    return label_weights(values, frame.index, frame.columns, **frame.attrs)


def _check_labels(labels: pd.Index, axis: str) -> pd.Index:
    if labels.hasnans:
        raise InputError(f"{axis} {labels.isna().argmax() + 1} of the weights has no label")
    if labels.inferred_type != "string":  # the labels of events are text, so 7 has to match "7"
        labels = label_index([str(plain_label(label)) for label in labels])
    if not labels.is_unique:
        raise InputError(f"the weights have the {axis} {labels[labels.duplicated()][0]!r} twice")
    return labels
