"""Weights as R's ndl leaves them: a matrix with a row per cue and a column per outcome."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.errors import InputError
from cuelearn.io.rfiles import read_r
from cuelearn.io.tables import read_table


def read_r_weights(path: Path) -> xr.DataArray:
    """Read what `write.csv`, `saveRDS` or `save` wrote.

    The rows are the cues, unless the file itself names them as outcomes.
    """
    is_r = path.suffix.lower() in (".rds", ".rda", ".rdata")
    frame = _r_matrix(path) if is_r else read_table(path, row_names=True)
    if not is_r and frame.shape == (0, 0):
        raise InputError(f"{path} is empty")
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "fiu" and len(frame):
            raise InputError(f"{path} is not a matrix of weights: {name!r} holds more than numbers")
    if str(frame.index.name).lower() in ("outcome", "outcomes"):
        frame = frame.T
    labels = {}
    for axis, index in ("cue", frame.index), ("outcome", frame.columns):
        if len(index) and (isinstance(index, pd.RangeIndex) or index.hasnans):
            raise InputError(f"{path} must have a label for each {axis}")
        if not index.is_unique:
            raise InputError(f"{path} has the {axis} {index[index.duplicated()][0]!r} twice")
        labels[axis] = pd.Index(index.astype(str).tolist(), dtype=object)
    values = np.require(frame.to_numpy(np.float64), requirements=["C", "W"])
    if np.isnan(values).any():
        cue, outcome = np.argwhere(np.isnan(values))[0]
        raise InputError(
            f"{path} has no weight for the cue {labels['cue'][cue]!r} "
            f"and the outcome {labels['outcome'][outcome]!r}"
        )
    return xr.DataArray(values, labels, ("cue", "outcome"), name="weights")


def _r_matrix(path: Path) -> pd.DataFrame:
    found = {k: v for k, v in read_r(path).items() if getattr(v, "ndim", None) == 2}
    if len(found) != 1:
        raise InputError(f"{path} holds {len(found)} matrices; save the weights with saveRDS()")
    (matrix,) = found.values()
    if not isinstance(matrix, xr.DataArray):
        return pd.DataFrame(matrix)
    rows, columns = (matrix.indexes.get(dim) for dim in matrix.dims)
    return pd.DataFrame(matrix.values, rows, columns, copy=False)
