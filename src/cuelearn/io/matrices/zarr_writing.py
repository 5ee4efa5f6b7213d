"""Matrices as Zarr stores, which are written in parts.

A store for `w.zarr` is built in `w.zarr.partial/<key>`, and moved into place once every chunk is
there. The key names the content, so a call that is repeated finds its own chunks and no others.
Chunks are not compressed: weights hardly shrink, and a whole chunk can be told by its size.
"""

import contextlib
import dataclasses
import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr
import zarr

from cuelearn.core.arrays import Bools
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import check_stop
from cuelearn.io.atomic import check_output, disk_errors
from cuelearn.io.matrices import encoding

_KEY = "cuelearn_key"
REPLACED = "replaced"  # the earlier store, for the moment between two renames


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
    def begin(
        cls, path: Path, like: xr.DataArray, dtype: Any, chunks: tuple[int, int], key: str
    ) -> Self:
        """Start a store with the shape, labels and attributes of `like`, or resume it.

        `key` is 32 hexadecimal digits. The drafts of other keys are removed.
        """
        name, attrs, coords = encoding.encode(like)
        fitted = tuple(max(1, min(pair)) for pair in zip(chunks, like.shape, strict=True))
        dtype = np.dtype(dtype).newbyteorder("=")
        draft = cls(check_target(path), key, name, like.shape, fitted, dtype)
        partial = partial_folder(draft.target)
        if not draft.target.exists() and (partial / REPLACED).exists():
            (partial / REPLACED).rename(draft.target)
        resumed = stored_key(draft.folder) == key
        draft._clear(keep=key if resumed else None)

        needed = like.size * dtype.itemsize
        if resumed:
            needed = int(needed * draft.missing().mean()) if needed else 0
        if needed > (free := shutil.disk_usage(draft.target.parent).free):
            raise InputError(
                f"{path} would take {needed / 1e9:,.1f} GB of disk, and {free / 1e9:,.1f} GB is "
                'free; choose another disk, or halve it with dtype="float32"'
            )
        if not resumed:
            try:
                with disk_errors(draft.target):
                    draft._create(like.dims, attrs, coords)
            except BaseException:
                draft.discard()
                raise
        return draft

    @classmethod
    @contextlib.contextmanager
    def at_once(
        cls, path: Path, like: xr.DataArray, dtype: Any, chunks: tuple[int, int]
    ) -> Iterator[Self]:
        """A draft that is never resumed: finished if the block succeeds, and otherwise removed."""
        draft = cls.begin(path, like, dtype, chunks, uuid.uuid4().hex)
        try:
            yield draft
            draft.finish()
        except BaseException:
            draft.discard()
            raise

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

    def finish(self) -> None:
        """Put the store in the place of any earlier one."""
        if (missing := self.missing()).any():
            raise InputError(incomplete(self.target, missing))
        if check_target(self.target).exists():
            self.target.rename(partial_folder(self.target) / REPLACED)
        self.folder.rename(self.target)
        self._clear()

    def discard(self) -> None:
        """Remove what was written. An earlier store stays."""
        self._clear(keep=None if self.target.exists() else REPLACED)

    def _check(self) -> None:
        if stored_key(self.folder) != self.key:
            raise InputError(
                f"{self.folder} is not there: the output must be on a disk that every worker "
                "sees, and no other call may write to it meanwhile"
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
        group.update_attributes({encoding.VERSION_KEY: encoding.VERSION, _KEY: self.key})

    def _clear(self, keep: str | None = None) -> None:
        partial = partial_folder(self.target)
        for folder in partial.glob("*"):
            if folder.name != keep and re.fullmatch(f"[0-9a-f]{{32}}|{REPLACED}", folder.name):
                shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # it is not empty, or not there
            partial.rmdir()


def check_target(path: Path) -> Path:
    """Return the absolute path, if nothing but an earlier store would be lost by writing there."""
    target = check_output(path).resolve()
    if target.exists() and not stored_key(target) and (target.is_file() or any(target.iterdir())):
        raise InputError(f"cannot write {path}: it exists, and is not a store that cuelearn wrote")
    return target


def partial_folder(target: Path) -> Path:
    """Where the drafts for a store are."""
    return target.with_name(target.name + ".partial")


def stored_key(folder: Path) -> str | None:
    """The key of a store or draft, or None if cuelearn did not write one there."""
    try:
        return json.loads((folder / "zarr.json").read_bytes())["attributes"][_KEY]
    except (OSError, ValueError, KeyError):
        return None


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
