"""Output that appears whole or not at all."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cuelearn.core.errors import InputError


def check_output(path: str | os.PathLike[str]) -> Path:
    """Refuse, before any work, a path that cannot be written."""
    path = Path(path).expanduser()
    folder = path.resolve().parent
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: the folder {folder} does not exist")
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: the folder {folder} is read-only")
    return path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same name, and rename it to `path` if the block succeeds."""
    given = check_output(path)
    target = given.resolve()  # through a link, as a plain write would go
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {given}: it is not a plain file")
    with disk_errors(given):
        folder = Path(tempfile.mkdtemp(prefix=".cuelearn-", dir=target.parent))
        try:
            yield folder / given.name
            if target.exists():
                shutil.copymode(target, folder / given.name)
            (folder / given.name).replace(target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    """Say plainly that the disk is full, and name the user's file."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            problem = f"the disk is full, so {path} was not written"
            raise OSError(error.errno, f"{problem}; free some space and repeat the call") from error
        raise
