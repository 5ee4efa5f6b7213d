"""`save` and `load`, which serve both matrices and posteriors."""

import os
from pathlib import Path
from typing import Any, Literal

from cuelearn.core.errors import InputError
from cuelearn.io.matrices import storage


def save(
    matrix: Any,
    path: str | os.PathLike[str],
    *,
    dtype: Any = None,
    layout: Literal["cuelearn", "pyndl"] = "cuelearn",
) -> None:
    """Save weights, activations or any other labelled matrix, with its attributes, or a posterior.

    Anything that was at `path` stays whole until the new matrix is, so the disk must hold both.

    Args:
        matrix: A DataArray of numbers with two dimensions, such as the result of `ndl.learn`.
            One that was loaded from a store is copied in parts, and need not fit in memory.
            Or the result of `fit_hierarchical`, which is saved as by `Posterior.save`.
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
    if not hasattr(matrix, "draw_people"):  # by name, to spare a matrix the sampler's imports
        return storage.save(matrix, path, dtype=dtype, layout=layout)
    if dtype is not None or layout != "cuelearn":
        raise InputError("dtype and layout are for matrices, and a posterior takes neither")
    matrix.save(path)


def load(path: str | os.PathLike[str]) -> Any:
    """Load a matrix or a posterior that `save` wrote, or weights from pyndl or R's ndl.

    Loading runs no code from the file.

    Args:
        path: A `.zarr` store, whose values stay on disk until they are used; a `.nc` file,
            cuelearn's or pyndl's; or weights as a table with a row for each cue, such as the
            `.csv`, `.rds` or `.rda` file in which R saved them.

    Returns:
        The matrix, with its labels and any attributes that the format holds. Weights always come
        back as cue × outcome, whichever way round the file has them. A saved posterior
        comes back as a `Posterior`.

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
    if isinstance(path, str | os.PathLike) and Path(path).suffix.lower() == ".nc":
        from cuelearn.fitting.hierarchy.storage import is_posterior

        if is_posterior(Path(path).expanduser()):
            from cuelearn.fitting.hierarchy.posterior import Posterior

            return Posterior.load(path)
    return storage.load(path)
