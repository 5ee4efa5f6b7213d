"""How a new Zarr store takes the place of an earlier one, whenever its writer may be killed.

A folder cannot replace another in one step. So `w.zarr.partial` holds:

    lock        held by the one call that may write to `w.zarr`
    <key>/      the draft, named for its content
    replaced/   the earlier store, for the moment between two renames
    call        the keys of the draft and of the call, until the earlier store is deleted
"""

import contextlib
import errno
import json
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from cuelearn.core.errors import InputError
from cuelearn.io.atomic import check_output, disk_errors, kept_aside, partial_folder

KEY = "cuelearn_key"
REPLACED = "replaced"
_CALL = "call"


def stored_key(folder: Path) -> str | None:
    """The key of a store or draft, or None if cuelearn did not write one there."""
    try:
        return json.loads((folder / "zarr.json").read_bytes())["attributes"][KEY]
    except (OSError, ValueError, KeyError):
        return None


def check_target(path: Path) -> Path:
    """Return the absolute path, if nothing but an earlier store would be lost by writing there."""
    target = check_output(path).resolve()
    with locked(target) if partial_folder(target).is_dir() else contextlib.nullcontext():
        if _is_foreign(target):
            raise InputError(
                f"cannot write {path}: it exists, and is not a store that cuelearn wrote"
            )
    return target


@contextlib.contextmanager
def locked(target: Path) -> Iterator[None]:
    """Be the only writer of a store. The system frees the lock of one that is killed."""
    import filelock

    partial = partial_folder(target)
    lock = filelock.FileLock(partial / "lock", blocking=False)
    try:
        with disk_errors(target):
            partial.mkdir(exist_ok=True)
            lock.acquire()
    except (filelock.Timeout, FileNotFoundError, FileExistsError):  # or it is just clearing up
        raise InputError(
            f"cannot write {target}: another call is writing it; wait for that one to end, "
            "or choose another name"
        ) from None
    try:
        _restore(target)
        yield
    finally:
        with contextlib.suppress(OSError):  # on Windows, the release deletes it
            (partial / "lock").unlink()
        lock.release()
        with contextlib.suppress(OSError):  # it holds a draft to resume
            partial.rmdir()


def put_in_place(draft: Path, target: Path) -> None:
    """Make a whole draft the store. If that cannot be done, it is kept under another name."""
    try:
        if _is_foreign(target):
            raise OSError(errno.EEXIST, "it is not a store that cuelearn wrote")
        if target.exists():
            target.rename(partial_folder(target) / REPLACED)
        draft.rename(target)
    except OSError as error:
        with contextlib.suppress(OSError):  # `load` finds it in either place
            _restore(target)
        raise kept_aside(draft, target, error) from None
    clear(target)


def clear(target: Path, keep: str | None = None) -> None:
    """Delete the drafts, except that of the key `keep`, and a store that has been replaced."""
    partial = partial_folder(target)
    if target.exists() and (partial / REPLACED).exists():
        (partial / REPLACED).rename(partial / uuid.uuid4().hex)  # half of it must never come back
    for folder in list(partial.iterdir()):
        if folder.name != keep and re.fullmatch("[0-9a-f]{32}", folder.name):
            shutil.rmtree(folder, ignore_errors=True)
    (partial / _CALL).unlink(missing_ok=True)


def note_call(target: Path, key: str, call: str) -> None:
    """Record which call is writing the draft of this key."""
    (partial_folder(target) / _CALL).write_text(f"{key} {call}")


def killed_call(target: Path) -> str | None:
    """The call that put this store in place, if it was killed before it could say so."""
    with contextlib.suppress(FileNotFoundError):
        key, _, call = (partial_folder(target) / _CALL).read_text().partition(" ")
        if key == stored_key(target) and not (partial_folder(target) / key).exists():
            return call
    return None


def _restore(target: Path) -> None:
    earlier = partial_folder(target) / REPLACED
    if earlier.exists() and not target.exists():
        earlier.rename(target)


def _is_foreign(target: Path) -> bool:
    with contextlib.suppress(FileNotFoundError):
        return not stored_key(target) and (target.is_file() or any(target.iterdir()))
    return False
