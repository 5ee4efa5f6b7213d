"""Zarr stores as matrices that are read on demand, without Dask."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr
from xarray.backends import BackendArray
from xarray.core import indexing

from cuelearn.core.errors import InputError
from cuelearn.io.atomic import partial_folder
from cuelearn.io.matrices import encoding
from cuelearn.io.matrices.zarr_folders import REPLACED, stored_key
from cuelearn.io.matrices.zarr_writing import incomplete, missing_chunks


def open_store(path: Path) -> xr.DataArray:
    """A matrix whose values stay on disk until they are used."""
    folder = path.resolve()
    if not folder.exists():
        partial = partial_folder(folder)
        if not partial.is_dir():
            raise InputError(f"{path} does not exist")
        if not (partial / REPLACED).exists():
            raise InputError(incomplete(path))
        folder = partial / REPLACED
    key = stored_key(folder)
    try:
        dataset = xr.open_dataset(
            folder, engine="zarr", consolidated=False, decode_times=False, decode_timedelta=False
        )
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is not a whole Zarr store ({error})") from None
    matrix = encoding.decode(dataset, path)
    if key is None:
        return matrix
    name = next(str(name) for name, array in dataset.data_vars.items() if array.ndim == 2)
    array = zarr.open_array(folder / name, mode="r")
    # xarray copies the key too, when it writes a store again in a layout of its own.
    if (
        not (array.compressors or array.shards)
        and (missing := missing_chunks(folder / name, array)).any()
    ):
        raise InputError(incomplete(path, missing))
    for dim, labels in matrix.indexes.items():
        if not labels.is_unique and not any((folder / str(dim)).glob("c/*")):
            raise InputError(f"{path} has lost its {dim} labels; write or copy it again")
    values = indexing.LazilyIndexedArray(_Values(folder, name, key, array.shape, array.dtype))
    opened = matrix.copy(deep=False, data=values)
    opened.encoding = {"preferred_chunks": matrix.encoding["preferred_chunks"]}
    return opened


@dataclasses.dataclass(frozen=True)
class _Values(BackendArray):
    """Reads a store on demand, but never another that has taken its place."""

    folder: Path
    name: str
    key: str
    shape: tuple[int, ...]
    dtype: Any

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> Any:
        self._check()
        values = zarr.open_array(self.folder / self.name, mode="r", zarr_format=3).oindex[key]
        self._check()
        return np.asarray(values)

    def _check(self) -> None:
        if stored_key(self.folder) != self.key:
            raise InputError(
                f"{self.folder} was replaced or removed after it was opened, or is on a disk that "
                "this machine does not see; load it again"
            )
