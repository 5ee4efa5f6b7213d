"""Weights as R's ndl leaves them: a matrix with a row per cue and a column per outcome."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.errors import InputError
from cuelearn.io.matrices.labels import as_frame, axis_of, weights_in
from cuelearn.io.rfiles import read_r
from cuelearn.io.tables import identify, read_table
from cuelearn.io.tables.cells import is_number


def read_r_weights(path: Path) -> xr.DataArray:
    """Read what `write.csv`, `saveRDS` or `save` wrote.

    The rows are the cues, unless the file itself names them as outcomes.
    """
    is_r = identify(path, None)[1] == "r"
    frame = _r_matrix(path) if is_r else read_table(path, row_names=True)
    if not is_r and frame.shape == (0, 0) and frame.index.name is None:
        raise InputError(f"{path} is empty")
    if not is_r and _are_weights(frame.index):
        raise InputError(
            f"{path} has no cue labels: its first column, {frame.index.name!r}, holds weights; "
            "write it with its row names"
        )
    values, cues, outcomes = weights_in(frame, path)
    if np.isnan(values).any():
        cue, outcome = np.argwhere(np.isnan(values))[0]
        raise InputError(
            f"{path} has no weight for the cue {cues[cue]!r} and the outcome {outcomes[outcome]!r}"
        )
    values = np.require(values, requirements=["C", "W"])
    return xr.DataArray(values, {"cue": cues, "outcome": outcomes}, ("cue", "outcome"), "weights")


def _are_weights(first: pd.Index) -> bool:
    """Whether the first column is an outcome's, as after `write.csv(row.names=FALSE)`."""
    if first.name is None or axis_of(str(first.name).rstrip("_")):
        return False
    cells = [str(cell) for cell in first]
    return all(map(is_number, cells)) and not all(map(str.isdigit, cells))


def _r_matrix(path: Path) -> pd.DataFrame:
    found = {k: v for k, v in read_r(path).items() if getattr(v, "ndim", None) == 2}
    found = {k: v for k, v in found.items() if not isinstance(v, pd.DataFrame)} or found
    if len(found) != 1:
        raise InputError(f"{path} holds {len(found)} matrices; save the weights with saveRDS()")
    (matrix,) = found.values()
    return as_frame(matrix)
