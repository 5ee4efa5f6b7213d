"""Output that appears whole or not at all.

`results.csv` is written inside the folder `results.csv.partial`, and then renamed. The folder is
in plain sight, and the next write to the same path removes what a killed one left there.
"""

import contextlib
import errno
import os
import re
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

from cuelearn.core.errors import InputError

WINDOWS = os.name == "nt"
_ABANDONED_SECONDS = 24 * 3600  # for a writer on another machine, which cannot be asked
_NO_ROOM = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your share of the disk is full",
    errno.EFBIG: "the file is larger than this disk or `ulimit -f` allows",
}


def check_output(path: str | os.PathLike[str]) -> Path:
    """Refuse, before any work, a path that cannot be written."""
    path = Path(path).expanduser()
    target = path.resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: the folder {target.parent} is read-only")
    partial = partial_folder(target)
    # Another write may remove the folder at any moment, and that is no obstacle.
    if partial.is_file() or (
        partial.is_dir() and not os.access(partial, os.W_OK) and partial.exists()
    ):
        raise InputError(f"cannot write {path}: {partial} is in the way; rename or delete it")
    if WINDOWS:
        _try_on_windows(path, target)
    return path


def _try_on_windows(path: Path, target: Path) -> None:
    """There `os.access` ignores a folder's permissions, and an open file cannot be replaced."""
    try:
        with _workspace(target):
            pass
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}, in {target.parent}") from None
    try:
        with contextlib.suppress(FileNotFoundError):
            if target.is_file():
                target.open("r+b").close()
            target.rename(target)
    except PermissionError:
        raise InputError(
            f"cannot write {path}: another program has it open, or it is read-only; "
            "close it, or choose another name"
        ) from None


def check_file(path: str | os.PathLike[str]) -> Path:
    """Likewise for an output that is one file."""
    path = check_output(path)
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "not a plain file"
        raise InputError(f"cannot write {path}: it is {kind}")
    return path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same name, and rename it to `path` if the block succeeds.

    Call `check_file` before the work. If `path` has become unfit since then, the file is written
    all the same, and kept under another name.
    """
    given = Path(path).expanduser()
    target = given.resolve()  # through a link, as a plain write would go
    with disk_errors(given), _workspace(target) as folder:
        yield folder / given.name
        try:
            if target.exists():
                if not target.is_file():
                    raise OSError(errno.EEXIST, "it is not a plain file")
                if not WINDOWS:
                    with contextlib.suppress(OSError):  # some disks have no modes
                        shutil.copymode(target, folder / given.name)
            (folder / given.name).replace(target)
        except OSError as error:
            raise kept_aside(folder / given.name, target, error) from None


def kept_aside(finished: Path, target: Path, error: OSError) -> OSError:
    """Keep a result that cannot take its place, and return the error that says where it is."""
    kept = target.with_name(f"new-{secrets.token_hex(2)}-{target.name}")
    try:
        finished.rename(kept)
    except OSError:  # a virus scanner may have it open
        (shutil.copytree if finished.is_dir() else shutil.copyfile)(finished, kept)
    return OSError(f"cannot replace {target} ({error.strerror}), so the result is in {kept}")


def partial_folder(target: Path) -> Path:
    """Where an output is built."""
    return target.with_name(target.name + ".partial")


@contextlib.contextmanager
def _workspace(target: Path) -> Iterator[Path]:
    """A folder of this write's own, named for its machine and process.

    `tempfile` would make one for the owner alone, which on Windows the result inherits.
    """
    machine = f"{zlib.crc32(socket.gethostname().encode()):08x}"
    folder = partial_folder(target) / f"{machine}-{os.getpid()}-{secrets.token_hex(4)}"
    for attempts_left in (3, 2, 1, 0):
        try:
            folder.mkdir(parents=True)
            break
        except (FileNotFoundError, FileExistsError):  # another write removed the empty parent
            if not attempts_left:
                raise
    try:
        with contextlib.suppress(OSError):
            _remove_abandoned(folder, machine)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # another write is using it
            folder.parent.rmdir()


def _remove_abandoned(own: Path, machine: str) -> None:
    for other in own.parent.iterdir():
        if other != own and (name := re.fullmatch(r"(\w{8})-(\d+)-[0-9a-f]{8}", other.name)):
            import psutil

            is_dead = name[1] == machine and not psutil.pid_exists(int(name[2]))
            # A new folder is not listed, since on Windows its owner could not then remove it.
            if is_dead or (_is_old(other) and all(map(_is_old, other.iterdir()))):
                shutil.rmtree(other, ignore_errors=True)


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS


@contextlib.contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    """Say plainly that the disk is full, and name the user's file."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            problem = f"{_NO_ROOM[error.errno]}, so {path} was not written"
            raise OSError(error.errno, f"{problem}; make room and repeat the call") from error
        raise
