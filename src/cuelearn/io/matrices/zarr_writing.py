"""Matrices as Zarr stores, which are written in parts.

A store for `w.zarr` is built in `w.zarr.partial/<key>`, and moved into place once every chunk is
there. The key names the content, so a call that is repeated finds its own chunks and no others.
Chunks are not compressed: weights hardly shrink, and a whole chunk can be told by its size.
"""

import contextlib
import dataclasses
import math
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr
import zarr

from cuelearn.core.arrays import Bools
from cuelearn.core.errors import DivergenceError, InputError
from cuelearn.core.tasks import check_stop
from cuelearn.io.atomic import disk_errors, partial_folder
from cuelearn.io.matrices import encoding, zarr_folders
from cuelearn.io.matrices.zarr_folders import KEY, stored_key


@dataclasses.dataclass(frozen=True)
class Draft:
    """A store that is being written. It is small, and any process that sees the disk may use it."""

    target: Path
    key: str
    name: str
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: Any

    @classmethod
    @contextlib.contextmanager
    def writing(
        cls,
        path: Path,
        like: xr.DataArray,
        dtype: Any,
        chunks: tuple[int, int],
        key: str | None = None,
        call: str | None = None,
    ) -> Iterator[Self]:
        """Yield a draft with the shape, labels and attributes of `like`, to be filled in the block.

        It replaces the store if the block succeeds. Otherwise it is removed, unless it has a `key`
        of 32 hexadecimal digits, by which a later call resumes it. `call` is for `killed_call`.
        """
        name, attrs, coords = encoding.encode(like)
        fitted = tuple(max(1, min(pair)) for pair in zip(chunks, like.shape, strict=True))
        target, dtype = zarr_folders.check_target(path), np.dtype(dtype).newbyteorder("=")
        draft = cls(target, key or uuid.uuid4().hex, name, like.shape, fitted, dtype)
        with zarr_folders.locked(target):
            resumed = stored_key(draft.folder) == draft.key
            zarr_folders.clear(target, keep=draft.key if resumed else None)
            draft._check_room(draft.missing().mean() if resumed and like.size else 1.0)
            try:
                with disk_errors(target):
                    if not resumed:
                        draft._create(like.dims, attrs, coords)
                    if call:
                        zarr_folders.note_call(target, draft.key, call)
                yield draft
                if (missing := draft.missing()).any():
                    raise InputError(incomplete(target, missing))
            except BaseException as error:
                # No repeat could finish weights that diverge.
                if stored_key(draft.folder) != key or not key or isinstance(error, DivergenceError):
                    zarr_folders.clear(target)
                raise
            zarr_folders.put_in_place(draft.folder, target)

    @property
    def folder(self) -> Path:
        return partial_folder(self.target) / self.key

    def missing(self) -> Bools:
        """For each chunk, whether it has yet to be written."""
        self._check()
        return missing_chunks(self.folder / self.name, self)

    def write(self, row: int, column: int, values: Any) -> None:
        """Write whole chunks, from this corner on. To write them again does no harm.

        A chunk is its values in C order, padded at the matrix's edges. Writing them here takes
        half the time that zarr does, and starts no threads beyond a worker's allowance.
        """
        self._check()
        (height, width), chunk = self.chunks, np.zeros(self.chunks, self.dtype)
        with disk_errors(self.target):
            for i in range(0, len(values), height):
                folder = self.folder / self.name / "c" / str((row + i) // height)
                folder.parent.mkdir(exist_ok=True)
                folder.mkdir(exist_ok=True)
                for j in range(0, values.shape[1], width):
                    check_stop()
                    part = values[i : i + height, j : j + width]
                    chunk[: len(part), : part.shape[1]] = part
                    _write_chunk(folder / str((column + j) // width), chunk)

    def _check_room(self, share_to_write: float) -> None:
        needed = math.prod(self.shape) * self.dtype.itemsize * share_to_write
        if needed > (free := shutil.disk_usage(self.target.parent).free):
            raise InputError(
                f"{self.target} would take {needed / 1e9:,.1f} GB of disk, and {free / 1e9:,.1f} "
                'GB is free; choose another disk, or halve it with dtype="float32"'
            )

    def _check(self) -> None:
        if stored_key(self.folder) != self.key:
            raise InputError(
                f"{self.folder} is not there: the output must be on a disk that every worker sees"
            )

    def _create(self, dims: Any, attrs: Any, coords: Any) -> None:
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
            shape=self.shape,
            chunks=self.chunks,
            dtype=self.dtype,
            compressors=None,
            # In any other reader, a chunk that was lost then cannot pass for zeros.
            fill_value=np.nan if self.dtype.kind == "f" else 0,
            dimension_names=dims,
            attributes=attrs,
        )
        # Last, since the key says that the rest is there.
        group.update_attributes({encoding.VERSION_KEY: encoding.VERSION, KEY: self.key})


def _write_chunk(path: Path, chunk: Any) -> None:
    # Not truncated, so that a task which runs twice never makes a whole chunk short again.
    path.touch()
    with path.open("r+b") as file:
        file.write(chunk.data)


def missing_chunks(folder: Path, array: Any) -> Bools:
    """For each chunk of an uncompressed array, whether its file is absent or short."""
    grid = [-(-length // chunk) for length, chunk in zip(array.shape, array.chunks, strict=True)]
    size = math.prod(array.chunks) * array.dtype.itemsize
    missing = np.ones(grid, bool)
    for i in range(grid[0]):
        with contextlib.suppress(FileNotFoundError), os.scandir(folder / "c" / str(i)) as files:
            for file in files:
                if file.name.isdigit() and file.stat().st_size == size:
                    missing[i, int(file.name)] = False
    return missing


def incomplete(path: Path, missing: Bools | None = None) -> str:
    """The message for a store that is not whole."""
    if missing is None:
        return f"{path} is incomplete; to finish it, repeat the call or command that was writing it"
    return (
        f"{path} is incomplete: {missing.sum():,} of {missing.size:,} chunks are missing; "
        "repeat the call or command that wrote or copied it"
    )
