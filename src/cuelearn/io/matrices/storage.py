"""Saving and loading weights and other labelled matrices."""

import os
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr

from cuelearn.core.checks import check_option
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks
from cuelearn.io.atomic import check_file, partial_folder
from cuelearn.io.matrices import zarr_folders
from cuelearn.io.matrices.encoding import blocks

CHUNK_VALUES = 2**18
"""The size of a Zarr chunk. Larger ones slow the reading of a few rows or columns."""


def save(
    matrix: xr.DataArray,
    path: str | os.PathLike[str],
    *,
    dtype: Any = None,
    layout: Literal["cuelearn", "pyndl"] = "cuelearn",
) -> None:
    """What `cuelearn.save` does with a matrix."""
    path = check_matrix_path(path)
    check_option("layout", layout, ("cuelearn", "pyndl"))
    if not isinstance(matrix, xr.DataArray):
        raise InputError(
            f"save takes a DataArray, not {type(matrix).__name__}; for a table, use write_table, "
            "and for a lexicon, its own save"
        )
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiu":
        raise InputError(
            f"save takes numbers in two dimensions, not {matrix.dtype} in {matrix.dims}"
        )
    dtype = matrix.dtype if dtype is None else check_dtype(dtype)
    if not is_store(path):
        from cuelearn.io.matrices.netcdf import write_netcdf

        write_netcdf(matrix, path, dtype, layout == "pyndl")
    elif layout == "pyndl":
        raise InputError(f"pyndl's layout is for .nc files, not {path}")
    else:
        _save_store(matrix, path, dtype)


def load(path: str | os.PathLike[str]) -> xr.DataArray:
    """What `cuelearn.load` does with a matrix."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes a path, not {type(path).__name__}")
    path = Path(path).expanduser()
    if is_store(path) or path.is_dir():
        from cuelearn.io.matrices.zarr_reading import open_store

        return open_store(path)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.suffix.lower() in (".nc", ".nc4"):
        from cuelearn.io.matrices.netcdf import read_netcdf

        return read_netcdf(path)
    if path.suffix.lower() == ".npz":
        raise InputError(f"{path} is not a labelled matrix; if it is a lexicon, use ldl.load")
    from cuelearn.io.matrices.r_weights import read_r_weights

    return read_r_weights(path)


def is_store(path: str | os.PathLike[str] | None) -> bool:
    """Whether the name is that of a Zarr store."""
    return path is not None and Path(path).suffix.lower() == ".zarr"


def is_matrix_file(path: str | os.PathLike[str] | None) -> bool:
    """Whether the name is one that `save` writes: that of a store or a netCDF file."""
    return path is not None and (is_store(path) or Path(path).suffix.lower() == ".nc")


def check_matrix_path(path: str | os.PathLike[str]) -> Path:
    """Refuse, before any work, a path at which a matrix cannot be saved."""
    path = Path(path).expanduser()
    if is_store(path):
        zarr_folders.check_target(path)
    elif is_matrix_file(path):
        check_file(path)
    else:
        raise InputError(f"cannot save a matrix as {path}: the name must end in .nc or .zarr")
    return path


def is_already_learnt(path: Path, call: str, start: xr.Variable) -> bool:
    """Whether `start` is the store at `path`, and already holds the result of this very call.

    That is so if a call that went on from its own output was killed while it deleted the earlier
    store. The deletion is finished here.
    """
    target = path.resolve()
    if (killed := zarr_folders.killed_call(target)) is None:
        return False
    stored = load(target)
    same = (np.array_equal(start[part], stored.variable[part]) for part in blocks(stored))
    if start.shape != stored.shape or not all(same):
        return False
    if killed != call:  # other events, or the same ones shuffled with a new seed
        raise InputError(
            f"the last call that wrote {path} was interrupted, but only after it had stored all "
            "its learning, so it must not be repeated. To go on learning from these weights, "
            f"delete {partial_folder(path)}"
        )
    with zarr_folders.locked(target):
        zarr_folders.clear(target)
    return True


def check_dtype(dtype: Any) -> np.dtype[Any]:
    """Return float32 or float64, however it was spelled."""
    name = getattr(dtype, "__name__", str(dtype))
    check_option("dtype", "float64" if dtype is float else name, ("float64", "float32"))
    return np.dtype(dtype)


def _save_store(matrix: xr.DataArray, path: Path, dtype: Any) -> None:
    from cuelearn.io.matrices.zarr_writing import Draft

    width = max(1, min(matrix.shape[1], 2048))
    chunks = CHUNK_VALUES // width, width
    with Draft.writing(path, matrix, dtype, chunks) as draft:

        def copy(source: xr.Variable, part: tuple[slice, slice]) -> None:
            draft.write(part[0].start, part[1].start, source[part].values)

        map_tasks(copy, matrix.variable, list(blocks(matrix, chunks)), label="saving")
