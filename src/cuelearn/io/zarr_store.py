"""Matrices as Zarr stores, which are written and read in parts.

A store for `w.zarr` is built in `w.zarr.partial/<key>`, and moved into place once every chunk is
there. The key names the content, so a call that is repeated finds its own chunks and no others.
Chunks are not compressed: weights hardly shrink, and a whole chunk can be told by its size.
"""

import contextlib
import dataclasses
import errno
import json
import math
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr
import zarr
from xarray.backends import BackendArray
from xarray.core import indexing

from cuelearn.core.arrays import Bools
from cuelearn.core.errors import InputError
from cuelearn.io import matrix_format
from cuelearn.io.atomic import check_output

_KEY = "cuelearn_key"
_REPLACED = "replaced"  # the earlier store, for the moment between two renames


@dataclasses.dataclass(frozen=True)
class Draft:
    """A store that is being written. It is small, and any process that sees the disk may use it."""

    target: Path
    key: str
    name: str

    @classmethod
    def begin(
        cls, path: Path, like: xr.DataArray, dtype: Any, chunks: tuple[int, int], key: str
    ) -> Self:
        """Start a store with the shape, labels and attributes of `like`, or resume it.

        `key` is 32 hexadecimal digits. The drafts of other keys are removed.
        """
        name, attrs, coords = matrix_format.encode(like)
        draft = cls(check_target(path), key, name)
        partial = _partial(draft.target)
        if not draft.target.exists() and (partial / _REPLACED).exists():
            (partial / _REPLACED).rename(draft.target)
        resumed = _key(draft.folder) == key
        draft._clear(keep=key if resumed else None)

        needed = like.size * np.dtype(dtype).itemsize
        if resumed:
            needed = int(needed * draft.missing().mean()) if needed else 0
        if needed > (free := shutil.disk_usage(draft.target.parent).free):
            raise InputError(
                f"{path} would take {needed / 1e9:,.1f} GB of disk, and {free / 1e9:,.1f} GB is "
                'free; choose another disk, or halve it with dtype="float32"'
            )
        if not resumed:
            try:
                with draft._explaining():
                    draft._create(like, dtype, chunks, attrs, coords)
            except BaseException:
                draft.discard()
                raise
        return draft

    @property
    def folder(self) -> Path:
        return _partial(self.target) / self.key

    def missing(self) -> Bools:
        """For each chunk, whether it has yet to be written."""
        return _missing(self.folder / self.name, self._array())

    def write(self, row: int, column: int, values: Any) -> None:
        """Write whole chunks, from this corner on. To write them again does no harm."""
        array = self._array().with_config({"write_empty_chunks": True})
        with self._explaining():
            for i in range(0, len(values), array.chunks[0]):
                band = values[i : i + array.chunks[0]]
                array[row + i : row + i + len(band), column : column + band.shape[1]] = band

    def finish(self) -> None:
        """Put the store in the place of any earlier one."""
        if (missing := self.missing()).any():
            raise InputError(_incomplete(self.target, missing))
        if check_target(self.target).exists():
            self.target.rename(_partial(self.target) / _REPLACED)
        self.folder.rename(self.target)
        self._clear()

    def discard(self) -> None:
        """Remove what was written. An earlier store stays."""
        self._clear(keep=None if self.target.exists() else _REPLACED)

    def _array(self) -> Any:
        if _key(self.folder) != self.key:
            raise InputError(
                f"{self.folder} is not there: the output must be on a disk that every worker "
                "sees, and no other call may write to it meanwhile"
            )
        return zarr.open_array(self.folder / self.name, mode="r+", zarr_format=3)

    def _create(self, like: xr.DataArray, dtype: Any, chunks: Any, attrs: Any, coords: Any) -> None:
        group = zarr.create_group(self.folder, zarr_format=3)
        for key, coord in coords.items():
            labels = group.create_array(
                key,
                shape=coord.shape,
                chunks=tuple(max(1, length) for length in coord.shape),
                dtype=str if coord.dtype == object else coord.dtype,
                dimension_names=coord.dims,
            )
            labels[...] = coord.values
        group.create_array(
            self.name,
            shape=like.shape,
            chunks=tuple(max(1, min(pair)) for pair in zip(chunks, like.shape, strict=True)),
            dtype=dtype,
            compressors=None,
            # In any other reader, a chunk that was lost then cannot pass for zeros.
            fill_value=np.nan if np.dtype(dtype).kind == "f" else 0,
            dimension_names=list(map(str, like.dims)),
            attributes=attrs,
        )
        # Last, since the key says that the rest is there.
        group.update_attributes({matrix_format.VERSION_KEY: matrix_format.VERSION, _KEY: self.key})

    def _clear(self, keep: str | None = None) -> None:
        partial = _partial(self.target)
        for folder in partial.glob("*"):
            if folder.name != keep and re.fullmatch(f"[0-9a-f]{{32}}|{_REPLACED}", folder.name):
                shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # it is not empty, or not there
            partial.rmdir()

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            message = f"the disk is full, so {self.target} is not finished; free some space"
            raise OSError(error.errno, f"{message} and repeat the call") from error


def check_target(path: Path) -> Path:
    """Return the absolute path, if nothing but an earlier store would be lost by writing there."""
    target = check_output(path).resolve()
    if target.exists() and not _key(target) and (target.is_file() or any(target.iterdir())):
        raise InputError(f"cannot write {path}: it exists, and is not a store that cuelearn wrote")
    return target


def open_store(path: Path) -> xr.DataArray:
    """A matrix whose values stay on disk until they are used."""
    folder = path.resolve()
    if not folder.exists():
        partial = _partial(folder)
        if not partial.is_dir():
            raise InputError(f"{path} does not exist")
        if not (partial / _REPLACED).exists():
            raise InputError(_incomplete(path))
        folder = partial / _REPLACED
    key = _key(folder)
    try:
        dataset = xr.open_dataset(
            folder, engine="zarr", consolidated=False, decode_times=False, decode_timedelta=False
        )
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is not a whole Zarr store ({error})") from None
    matrix = matrix_format.decode(dataset, path)
    if key is None:
        return matrix
    name = next(str(name) for name, array in dataset.data_vars.items() if array.ndim == 2)
    array = zarr.open_array(folder / name, mode="r")
    # xarray copies the key too, when it writes a store again in a layout of its own.
    if (
        not (array.compressors or array.shards)
        and (missing := _missing(folder / name, array)).any()
    ):
        raise InputError(_incomplete(path, missing))
    for dim, labels in matrix.indexes.items():
        if not labels.is_unique and not any((folder / str(dim)).glob("c/*")):
            raise InputError(f"{path} has lost its {dim} labels; write or copy it again")
    values = indexing.LazilyIndexedArray(_Values(folder, name, key, array.shape, array.dtype))
    opened = xr.DataArray(
        xr.Variable(matrix.dims, values), matrix.coords, name=matrix.name, attrs=matrix.attrs
    )
    opened.name = matrix.name
    opened.encoding["preferred_chunks"] = dict(zip(matrix.dims, array.chunks, strict=True))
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
        if _key(self.folder) != self.key:
            raise InputError(
                f"{self.folder} was replaced or removed after it was opened, or is on a disk that "
                "this machine does not see; load it again"
            )


def _partial(target: Path) -> Path:
    return target.with_name(target.name + ".partial")


def _key(folder: Path) -> str | None:
    try:
        return json.loads((folder / "zarr.json").read_bytes())["attributes"][_KEY]
    except (OSError, ValueError, KeyError):
        return None


def _missing(folder: Path, array: Any) -> Bools:
    grid = [-(-length // chunk) for length, chunk in zip(array.shape, array.chunks, strict=True)]
    size = math.prod(array.chunks) * array.dtype.itemsize
    missing = np.ones(grid, bool)
    for i in range(grid[0]):
        with contextlib.suppress(FileNotFoundError), os.scandir(folder / "c" / str(i)) as files:
            for file in files:
                if file.name.isdigit() and file.stat().st_size == size:
                    missing[i, int(file.name)] = False
    return missing


def _incomplete(path: Path, missing: Bools | None = None) -> str:
    if missing is None:
        return f"{path} is incomplete; to finish it, repeat the call or command that was writing it"
    return (
        f"{path} is incomplete: {missing.sum():,} of {missing.size:,} chunks are missing; "
        "repeat the call or command that wrote or copied it"
    )
