"""Matrices as netCDF files: cuelearn's own, and pyndl's."""

import contextlib
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import xarray as xr

from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.io.atomic import replacing
from cuelearn.io.matrices import encoding
from cuelearn.io.matrices.labels import has_outcome_vectors

# pyndl's dimensions, those of Widrow-Hoff weights included. It puts the outcomes first.
_PYNDL_CUES = {"cues": "cue", "cue_vector_dimensions": "cue_dimension"}
_PYNDL_OUTCOMES = {"outcomes": "outcome", "outcome_vector_dimensions": "outcome"}
_CODING_KEY, _WORD_CODING = "cuelearn_coding", ("grams", "sep_token", "lower_case")


def write_netcdf(matrix: xr.DataArray, path: Path, dtype: Any, for_pyndl: bool) -> None:
    """Write a matrix in parts, so that no copy of it is made and Ctrl-C is heard."""
    if for_pyndl:
        matrix = _as_pyndl(matrix)
    with writing_netcdf(matrix, path, dtype, for_pyndl=for_pyndl) as write:
        for block in encoding.blocks(matrix):
            write(block[0].start, block[1].start, matrix.variable[block].values)


@contextlib.contextmanager
def writing_netcdf(
    matrix: xr.DataArray,
    path: Path,
    dtype: Any,
    chunks: tuple[int, int] | None = None,
    for_pyndl: bool = False,
) -> Iterator[Callable[[int, int, Any], None]]:
    """Yield `write(row, column, values)`, which fills a file that has the matrix's labels."""
    name, attrs, coords = encoding.encode(matrix)
    if for_pyndl:  # it joins text to every attribute when it learns on
        attrs = {key: attrs[key] for key in encoding.CODING_FLAGS if key in attrs}
        names = {"alpha": "alpha", "betas": "betas", "lambda_": "lambda"}
        for ours, theirs in (names | {"n_events": "number_events"}).items():
            if (value := matrix.attrs.get(ours)) is not None:
                attrs[theirs] = "varying" if isinstance(value, dict) else str(value)
        if coding := {key: matrix.attrs[key] for key in _WORD_CODING if key in matrix.attrs}:
            attrs[_CODING_KEY] = json.dumps(coding, default=list).replace("|", r"\u007c")
    with (
        replacing(path) as temporary,
        _Forgiving(temporary, "w+") as stream,
        h5netcdf.File(stream, "w") as file,
    ):
        file.attrs[encoding.VERSION_KEY] = encoding.VERSION
        file.dimensions = dict(matrix.sizes)
        for key, coord in coords.items():
            kind = h5py.string_dtype() if coord.dtype == object else coord.dtype
            labels = file.create_variable(key, coord.dims, kind)
            if coord.size:
                labels[...] = coord.values
        variable = file.create_variable(name, matrix.dims, dtype, chunks=chunks)
        variable.attrs.update(attrs)

        def write(row: int, column: int, values: Any) -> None:
            place = slice(row, row + len(values)), slice(column, column + values.shape[1])
            variable[place] = np.ascontiguousarray(values, dtype)
            if stream.error:
                raise stream.error

        yield write


def _as_pyndl(matrix: xr.DataArray) -> xr.DataArray:
    cue = "cue_dimension" if "cue_dimension" in matrix.dims else "cue"
    if set(matrix.dims) != {cue, "outcome"}:
        raise InputError(f"pyndl's layout is for cue × outcome weights, not {matrix.dims}")
    if not {cue, "outcome"} <= set(matrix.indexes):
        raise InputError("pyndl's layout needs cue and outcome labels")
    if (vectors := has_outcome_vectors(matrix)) is None:
        raise InputError(
            "pyndl's layout depends on whether the outcomes had vectors, and these weights do not "
            "say; use weights.assign_attrs(outcome_vectors=True), or False"
        )
    names = {
        cue: "cues" if cue == "cue" else "cue_vector_dimensions",
        "outcome": "outcome_vector_dimensions" if vectors else "outcomes",
    }
    matrix = matrix.reset_coords(drop=True).transpose("outcome", cue).rename(names)
    return matrix.assign_coords({k: v.astype(str) for k, v in matrix.indexes.items()})


class _Forgiving(io.FileIO):
    """A file that keeps its first error until it is closed.

    HDF5 cannot close a file after a failed write, and crashes the process when it tries again.
    """

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return size or 0

    def __exit__(self, *details: Any) -> None:
        self.close()
        if self.error:
            raise self.error


def read_netcdf(path: Path) -> xr.DataArray:
    """Read a whole matrix. pyndl's weights come back as cue × outcome."""
    try:
        dataset = xr.open_dataset(path, decode_times=False, decode_timedelta=False, cache=False)
    except (OSError, ValueError):
        raise InputError(f"{path} is not a whole netCDF file") from None
    with dataset:
        matrix = encoding.decode(dataset, path)
        way_out = "keep a matrix of this size in a .zarr store, which is read in parts"
        check_memory(str(path), matrix.nbytes, way_out)
        cue = next((dim for dim in matrix.dims if dim in _PYNDL_CUES), None)
        outcome = next((dim for dim in matrix.dims if dim in _PYNDL_OUTCOMES), None)
        turn = bool(cue and outcome) and matrix.dims[0] == outcome
        values = np.empty(matrix.shape[::-1] if turn else matrix.shape, matrix.dtype)
        as_stored = values.T if turn else values
        for block in encoding.blocks(matrix):
            as_stored[block] = matrix.variable[block].values
    matrix = xr.DataArray(as_stored, matrix.coords, matrix.dims, matrix.name, matrix.attrs)
    if not (cue and outcome):
        return matrix
    names = {cue: _PYNDL_CUES[str(cue)], outcome: _PYNDL_OUTCOMES[str(outcome)]}
    weights = matrix.transpose(cue, outcome).rename(names).rename("weights")
    weights = weights.assign_attrs(_pyndl_attrs(matrix.attrs))
    if (cue, outcome) != ("cues", "outcomes"):
        weights.attrs["outcome_vectors"] = outcome != "outcomes"
    return weights


def _pyndl_attrs(attrs: dict[Any, Any]) -> dict[str, Any]:
    """pyndl keeps each attribute as text, with one part for each time that the weights learnt."""
    found: dict[str, Any] = {
        key: str(attrs[key]).split("|")[0].strip() == "True"
        for key in encoding.CODING_FLAGS
        if key in attrs
    }
    with contextlib.suppress(KeyError, ValueError):
        found["n_events"] = sum(map(int, str(attrs["number_events"]).replace("|", " ").split()))
    with contextlib.suppress(KeyError, ValueError):
        found |= json.loads(str(attrs[_CODING_KEY]).split("|")[0])
    return found
