"""Weight matrices: how they are labelled, and how a user's are checked."""

import logging
import mmap
import os
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks
from cuelearn.io.matrices.labels import (
    axis_of,
    has_outcome_vectors,
    label_index,
    text_labels,
    weights_in,
)
from cuelearn.io.matrices.storage import load
from cuelearn.ndl.events.coding import BACKGROUND

_OWNER = "the weight matrix"
_SLAB = 2**22  # numbers


def label_weights(values: Any, cues: Any, outcomes: Any, **attrs: Any) -> xr.DataArray:
    """Label a cue × outcome array, without a copy, and record how its events were coded."""
    return xr.DataArray(
        values,
        coords={"cue": label_index(cues), "outcome": label_index(outcomes)},
        dims=("cue", "outcome"),
        name="weights",
        attrs={"add_background": False, "remove_duplicates": True, **attrs},
    )


def claim_pages(matrix: Floats) -> None:
    """Touch a new matrix's memory in order. Threads that fill tiles would race for each page."""
    flat, step = matrix.reshape(-1), mmap.PAGESIZE // matrix.itemsize
    slabs = [flat[start : start + _SLAB : step] for start in range(0, flat.size, _SLAB)]
    map_tasks(lambda _, slab: slab.fill(0), None, slabs)


def in_store(values: xr.Variable) -> bool:
    """Whether the values have yet to be read."""
    # A part of an array in memory is a view of it. A part of a store is read anew each time.
    return values.size > 0 and not np.shares_memory(values[:1, :1].values, values[:1, :1].values)


def check_weights(weights: Any) -> xr.DataArray:
    """Return a user's weights as a (cue, outcome) matrix with distinct text labels.

    `weights` is a DataArray, whose dimensions' names say which is which (pyndl's are known), a
    DataFrame with a row per cue, or a path. The values are neither copied nor read, so a store
    stays on disk; they may be of any real type, in any memory order. The attributes
    `add_background` and `remove_duplicates` are always there, as Booleans.
    """
    if isinstance(weights, str | os.PathLike):
        weights = load(weights)
    is_recorded = "add_background" in getattr(weights, "attrs", ())
    if isinstance(weights, pd.DataFrame):
        weights = label_weights(*weights_in(weights, _OWNER), **weights.attrs)
    if not isinstance(weights, xr.DataArray):
        raise InputError(
            "weights must be labelled with their cues and outcomes: a DataArray, a DataFrame or "
            f"the path of saved weights, not {type(weights).__name__}"
        )
    axes = [axis_of(dim) for dim in weights.dims]
    if sorted(axes) != ["cue", "outcome"]:
        raise InputError(f"weights must have the dimensions cue and outcome, not {weights.dims}")
    if weights.dtype.kind not in "fiu":
        raise InputError(f"weights must be real numbers, not {weights.dtype}")
    checked = weights.copy(deep=False)
    for dim, axis in zip(weights.dims, axes, strict=True):
        if dim not in weights.indexes:
            raise InputError(f"the weights have no {axis} labels")
        given = weights.indexes[dim]
        labels = text_labels(given, _OWNER, axis)
        if dim != axis:
            checked = checked.rename({dim: axis})
        if labels is not given:
            checked = checked.assign_coords({axis: labels})
    if axes[0] != "cue":
        checked = checked.transpose("cue", "outcome")
    for name, default in ("add_background", False), ("remove_duplicates", True):
        value = weights.attrs.get(name, default)  # netCDF keeps a Boolean as a number or as text
        checked.attrs[name] = str(value).lower() in ("true", "1", "1.0")
    if not is_recorded and BACKGROUND in checked.indexes["cue"]:
        logging.getLogger("cuelearn").warning(
            f"the weights have a cue {BACKGROUND} and do not record add_background, so it counts "
            'only where an event lists it; to add it to all, set attrs["add_background"] = True'
        )
    return checked


def refuse_outcome_vectors(start: xr.DataArray | None) -> None:
    """Learning of plain outcomes would take the dimensions of vectors for absent outcomes."""
    if start is not None and has_outcome_vectors(start):
        raise InputError(
            "these weights predict vectors, so only widrow_hoff can go on from them, with "
            "outcome_vectors (--outcome-vectors)"
        )
