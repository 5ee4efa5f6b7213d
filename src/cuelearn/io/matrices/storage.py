"""Saving and loading weights and other labelled matrices."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cuelearn.core.checks import check_option
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks
from cuelearn.io.atomic import check_file, partial_folder
from cuelearn.io.matrices import zarr_folders

if TYPE_CHECKING:
    import xarray as xr

CHUNK_VALUES = 2**18
"""The size of a Zarr chunk. Larger ones slow the reading of a few rows or columns."""

_BAND_VALUES = 2**23


def save(
    matrix: xr.DataArray,
    path: str | os.PathLike[str],
    *,
    dtype: Any = None,
    layout: Literal["cuelearn", "pyndl"] = "cuelearn",
) -> None:
    """Save weights, activations or any other labelled matrix, with its attributes.

    Anything that was at `path` stays whole until the new matrix is, so the disk must hold both.

    Args:
        matrix: A DataArray of numbers with two dimensions, such as the result of `ndl.learn`.
            One that was loaded from a store is copied in parts, and need not fit in memory.
        path: Where to save it. A name that ends in `.nc` gives one netCDF file, which is read
            whole. One that ends in `.zarr` gives a store: a folder that is read in parts, for
            matrices that are larger than memory.
        dtype: The type of the stored numbers. `"float32"` halves the size and keeps 7 digits,
            and `"float64"` keeps 16. The default is the matrix's own.
        layout: `"cuelearn"` keeps the matrix as it is. `"pyndl"` writes weights in the form that
            pyndl goes on learning from: a `.nc` file with the outcomes first, and only those
            attributes that pyndl knows.

    Raises:
        InputError: If the matrix or the path is unfit, or another call is writing the store.
        OSError: If the disk is full, or the finished matrix cannot replace the earlier one. The
            message then says under which name it was kept.

    Examples:
        >>> import xarray as xr
        >>> import cuelearn as cl
        >>> weights = xr.DataArray([[0.5], [0.25]], {"cue": ["a", "b"], "outcome": ["x"]})
        >>> cl.save(weights, "weights.nc", dtype="float32")
        >>> cl.load("weights.nc").dtype.name
        'float32'
    """
    import xarray as xr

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
    """Load a matrix that `save` wrote, or weights from pyndl or R's ndl.

    Loading runs no code from the file.

    Args:
        path: A `.zarr` store, whose values stay on disk until they are used; a `.nc` file,
            cuelearn's or pyndl's; or weights as a table with a row for each cue, such as the
            `.csv`, `.rds` or `.rda` file in which R saved them.

    Returns:
        The matrix, with its labels and any attributes that the format holds. Weights always come
        back as cue × outcome, whichever way round the file has them.

    Raises:
        InputError: If the file is missing, damaged or incomplete, is from a later release, or is
            a `.nc` file that does not fit in the free memory.

    Examples:
        >>> import xarray as xr
        >>> import cuelearn as cl
        >>> weights = xr.DataArray([[0.5], [0.25]], {"cue": ["a", "b"], "outcome": ["x"]})
        >>> cl.save(weights, "weights.zarr")
        >>> float(cl.load("weights.zarr").sel(cue="b", outcome="x"))
        0.25
    """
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
    from cuelearn.io.matrices.encoding import blocks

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

    n_rows, n_columns = matrix.shape
    width = max(1, min(n_columns, 2048))
    height = CHUNK_VALUES // width
    band = _BAND_VALUES // CHUNK_VALUES * width
    parts = [
        (slice(i, i + height), slice(j, j + band))
        for i in range(0, n_rows, height)
        for j in range(0, n_columns, band)
    ]
    with Draft.writing(path, matrix, dtype, (height, width)) as draft:

        def copy(source: xr.Variable, part: tuple[slice, slice]) -> None:
            draft.write(part[0].start, part[1].start, source[part].values)

        map_tasks(copy, matrix.variable, parts, label="saving")
