"""What the netCDF and the Zarr form of a labelled matrix share.

Both hold one variable and its coordinates, as xarray expects. The group's `cuelearn_format` is the
version. The variable's `cuelearn` is JSON, for all that the formats cannot hold as it is.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.errors import InputError

VERSION = 1
VERSION_KEY = "cuelearn_format"

CODING_FLAGS = ("add_background", "remove_duplicates")
"""Activations depend on these, so they are also stored where every reader sees them."""

_HEADER_KEY = "cuelearn"
_BLOCK_BYTES = 2**26


def encode(matrix: xr.DataArray) -> tuple[str, dict[str, str], dict[str, xr.Variable]]:
    """The name, attributes and coordinates under which a matrix is stored."""
    coords, as_json = {}, []
    for key, coord in matrix.coords.items():
        if not _is_name(key):
            raise InputError(f"cannot save a coordinate named {key!r}; use letters, digits and _")
        values = coord.to_numpy()
        if values.dtype.kind not in "fiu":
            labels = values.ravel().tolist()
            # Mixed labels have no common type, and HDF5 ends text at a NUL.
            if not all(isinstance(label, str) and "\0" not in label for label in labels):
                labels = [_to_json(label, f"the labels of {key}") for label in labels]
                as_json.append(key)
            values = np.array(labels, object).reshape(values.shape)
        coords[str(key)] = xr.Variable(coord.dims, values)
    for dim in matrix.dims:
        if not _is_name(dim):
            raise InputError(f"cannot save a dimension named {dim!r}; use letters, digits and _")
    name = str(matrix.name) if _is_name(matrix.name) else "matrix"
    while name in coords or name in matrix.dims:
        name += "_values"
    header = {"name": matrix.name, "attrs": matrix.attrs, "json_coords": as_json}
    attrs = {key: str(matrix.attrs[key]) for key in CODING_FLAGS if key in matrix.attrs}
    attrs[_HEADER_KEY] = _to_json(header, "the attributes")
    if extra := [key for key in coords if key not in matrix.dims]:
        attrs["coordinates"] = " ".join(extra)
    return name, attrs, coords


def decode(dataset: xr.Dataset, path: Path) -> xr.DataArray:
    """The one matrix of an open file, whose values are not yet read."""
    check_version(path, dataset.attrs.get(VERSION_KEY, VERSION), VERSION)
    found = [array for array in dataset.data_vars.values() if array.ndim == 2]
    if len(found) != 1 or found[0].dtype.kind not in "fiu":
        raise InputError(f"{path} must hold one matrix of numbers, not {list(dataset.data_vars)}")
    matrix = found[0]
    header = json.loads(matrix.attrs.get(_HEADER_KEY, "{}"))
    coords = {}
    for key, coord in matrix.coords.items():
        values: Any = coord.to_numpy()
        if key in header.get("json_coords", ()):
            labels = [json.loads(label) for label in values.ravel()]
            values = np.fromiter(labels, object, len(labels)).reshape(values.shape)
            if labels and all(isinstance(label, bool) for label in labels):
                values = values.astype(bool)
        elif values.dtype.kind not in "fiu":
            values = values.astype(object)
        if key in matrix.dims:
            values = pd.Index(values, dtype=values.dtype)  # or pandas 3 would choose a type
        coords[key] = (coord.dims, values)
    matrix = matrix.assign_coords(coords)
    matrix.name = header.get("name", matrix.name)
    matrix.attrs = header.get("attrs", matrix.attrs)
    return matrix


def check_version(path: Path, found: object, known: int) -> None:
    """Refuse a file whose format is not the one that this release knows."""
    if str(found) != str(known):
        raise InputError(
            f"{path} has format version {found}, and this cuelearn reads version {known}; "
            "upgrade cuelearn"
        )


def blocks(
    matrix: xr.DataArray, chunks: tuple[int, int] | None = None
) -> Iterator[tuple[slice, slice]]:
    """Parts of bounded size that cover a matrix in whole chunks, by default its own."""
    n_rows, n_columns = matrix.shape
    own = matrix.encoding.get("preferred_chunks", {})
    height, width = chunks or (own.get(dim, 1) for dim in matrix.dims)
    width *= max(1, min(n_columns // width + 1, _BLOCK_BYTES // (8 * height * width)))
    height *= max(1, _BLOCK_BYTES // (8 * height * width))
    for i in range(0, n_rows, height):
        for j in range(0, n_columns, width):
            yield slice(i, min(i + height, n_rows)), slice(j, min(j + width, n_columns))


def _is_name(name: Any) -> bool:
    return isinstance(name, str) and name.isidentifier() and not name.startswith("__")


def _to_json(value: Any, what: str) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic | pd.Index):
            return value.tolist()
        if isinstance(value, Mapping | pd.Series):
            return dict(value.items())
        raise TypeError(f"{value!r:.80} is not text, a number, a Boolean, a list or a mapping")

    try:
        return json.dumps(value, default=plain)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot save {what}: {error}") from None
