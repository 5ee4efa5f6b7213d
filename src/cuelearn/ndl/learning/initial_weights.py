"""The weights from which learning starts, if they are not all 0."""

import dataclasses
import hashlib
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.jit import kernel
from cuelearn.core.tasks import map_tasks
from cuelearn.io.matrices.encoding import blocks
from cuelearn.ndl.weights import in_store


@dataclasses.dataclass(frozen=True)
class InitialWeights:
    """Weights, in memory or in a store, and where their labels are among the new ones."""

    values: xr.Variable
    on_disk: bool
    rows: Ints  # for each of their cues, its new row
    sources: Ints  # for each new cue, their row, or -1
    columns: Ints  # for each new outcome, their column, or -1
    largest: float  # in absolute value
    digest: bytes

    @classmethod
    def align(
        cls,
        weights: xr.DataArray | None,
        cues: pd.Index,
        outcomes: pd.Index,
        *,
        hashed: bool = False,
        executor: Any = None,
    ) -> Self | None:
        """Place and check weights that `check_weights` returned. `cues` has all of theirs."""
        if weights is None:
            return None
        values, on_disk = weights.variable, in_store(weights.variable)
        found = map_tasks(
            _survey,
            (values, hashed),
            list(blocks(weights)),
            executor=executor if on_disk else None,
            label="checking weights",
        )
        largest = np.max([0.0, *(size for size, _ in found)])
        if not np.isfinite(largest):
            raise InputError("the earlier weights must be finite, but some are NaN or infinite")
        rows = cues.get_indexer(weights.indexes["cue"])
        sources = weights.indexes["cue"].get_indexer(cues)
        columns = weights.indexes["outcome"].get_indexer(outcomes)
        digest = b"".join(part for _, part in found)
        return cls(values, on_disk, rows, sources, columns, float(largest), digest)

    def read(self, columns: Ints) -> tuple[Floats, Ints]:
        """A C-ordered matrix with those of their columns, and where each is in it, or -1."""
        if not self.on_disk:
            data = self.values.data
            if data.dtype == np.float64 and data.flags.c_contiguous and data.flags.writeable:
                return data, columns
        wanted = np.unique(columns[columns >= 0])
        together = len(wanted) and wanted[-1] - wanted[0] == len(wanted) - 1
        part = self.values[:, slice(wanted[0], wanted[-1] + 1) if together else wanted]
        places = np.where(columns >= 0, np.searchsorted(wanted, columns), -1)
        return np.require(part.values, np.float64, ["C", "W"]), places

    def part(self, rows: Ints, columns: Ints) -> Floats:
        """Those rows and columns under the new labels, with zeros for the ones that they lack."""
        values, places = self.read(self.columns[columns])
        weights = np.zeros((len(rows), len(columns)))
        _gather(values, self.sources[rows], places, weights)
        return weights


@kernel(allocates=False)
def _gather(values: Floats, rows: Ints, columns: Ints, out: Floats) -> None:
    for i in range(len(rows)):
        for k in range(len(columns)):
            if rows[i] >= 0 and columns[k] >= 0:
                out[i, k] = values[rows[i], columns[k]]


def _survey(shared: tuple[xr.Variable, bool], block: tuple[slice, slice]) -> tuple[float, bytes]:
    values, hashed = shared
    part = values[block].values
    digest = hashlib.sha256(np.ascontiguousarray(part).data).digest() if hashed else b""
    return np.maximum(float(part.max()), -float(part.min())), digest
