"""Which files a folder, a pattern or a list stands for."""

import contextlib
import fnmatch
import glob
import hashlib
import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cuelearn.core.errors import InputError

FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat"], "text"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".rda", ".rdata", ".rds"], "r"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}
_PACKED = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.IGNORECASE)
# What systems, editors and spreadsheet programs leave behind, and notes for people.
_CLUTTER = re.compile(
    r"(\.|~\$).*|.*(~|\.partial)|thumbs\.db|desktop\.ini|icon\r|__macosx"
    r"|_?(read_?me|licen[cs]e)(\.\w+)?|_?read_?me.*\.(txt|md)",
    re.IGNORECASE | re.DOTALL,
)
_log = logging.getLogger("cuelearn")


def is_several(source: Any) -> bool:
    """Whether a source is a folder, a pattern or a list of paths, and not one file or a table."""
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(part, str | os.PathLike) for part in source)
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source).expanduser()
    return (path.is_dir() and source != "") or _is_pattern(path)


def _is_pattern(path: Path) -> bool:
    return any(mark in str(path) for mark in "*?[") and not path.exists()


def source_name(source: Any, table: str = "the table") -> str:
    """What a message calls a source. A DataFrame is the `table`."""
    if isinstance(source, list | tuple) and is_several(source):
        return os.fspath(source[0]) + (f" and {len(source) - 1:,} more" if source[1:] else "")
    return os.fspath(source) if isinstance(source, str | os.PathLike) else table


def counting_order(path: object) -> list[Any]:
    """A key that sorts `sub_2` before `sub_10`, alike on every system."""
    parts = re.split("([0-9]+)", text := Path(str(path)).as_posix())
    return [[int(part) if i % 2 else part.casefold() for i, part in enumerate(parts)], text]


def shared_start(sequences: Sequence[Any]) -> Any:
    """What some names, or some paths' parts, all begin with."""
    return os.path.commonprefix(sequences)  # noqa: RUF071


def find_files(source: Any) -> dict[str, Path]:
    """Each file under its name, which has as many of its folders as it takes to tell it apart."""
    found: dict[str, Path] = {}
    for part in source if isinstance(source, list | tuple) else [source]:
        for path in _expand(Path(part).expanduser()):
            found.setdefault(os.path.realpath(path), path)
    paths = [path for path in found.values() if not _CLUTTER.fullmatch(path.name)]
    if not (paths := paths or list(found.values())):
        raise InputError(f"cannot read {source_name(source)}: it holds no table")
    _refuse_copies(paths)
    places = [(*path.parent.resolve().parts, path.name) for path in paths]
    shared = len(shared_start([place[:-1] for place in places]))
    names = (unicodedata.normalize("NFC", "/".join(place[shared:])) for place in places)
    # A name in another encoding holds surrogates, which no table can.
    texts = (name.encode(errors="backslashreplace").decode() for name in names)
    return dict(zip(texts, paths, strict=True))


def _expand(path: Path) -> list[Path]:
    if _is_pattern(path):
        root, pattern = _split_pattern(path)
        found = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (as shells do)
        matches = list(map(Path, found))
        kept = [root / m for m in matches if not any(map(_CLUTTER.fullmatch, m.parts))]
        if not kept:
            raise InputError(f"cannot read {path}: no file matches it")
        # As a shell would hand them over: a folder among them stands for its tables.
        ordered = sorted(kept, key=counting_order)
        return [file for m in ordered for file in (_contents(m)[0] if m.is_dir() else [m])]
    if not path.is_dir():
        return [path]
    tables, others = _contents(path)
    for folder in filter(Path.is_dir, others):
        if inner := _contents(folder)[0]:
            deeper = str(path / "**" / f"*{inner[0].suffix}")
            advice = f"for those in its folders, such as {folder.name}, give the pattern {deeper!r}"
            if not tables:
                raise InputError(f"{path} itself holds no table; {advice}")
            _log.warning("reading only the tables in %s itself; %s", path, advice)
            break
    # A log that stands beside its table is no loss, but a person's only file would be.
    stems = {table.name.partition(".")[0] for table in tables}
    lost = [p.name for p in others if p.name.partition(".")[0] not in stems and p.is_file()]
    if tables and lost:
        shown = ", ".join(lost[:5]) + ", ..." * (len(lost) > 5)
        _log.warning("passing over files in %s that are not named as tables: %s", path, shown)
    return tables


def _split_pattern(path: Path) -> tuple[Path, str]:
    """The folder that exists, whose own name may hold brackets, and the pattern below it."""
    root = next((parent for parent in path.parents if parent.is_dir()), path.parent)
    return root, str(path.relative_to(root))


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's tables, and all else in it but the clutter."""
    try:
        entries = {path for path in folder.iterdir() if not _CLUTTER.fullmatch(path.name)}
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    tables = {path for path in entries if _is_table(path) and not path.is_dir()}
    return sorted(tables, key=counting_order), sorted(entries - tables, key=counting_order)


def _unpacked(path: Path) -> Path:
    return path.parent / _PACKED.sub("", path.name)


def _is_table(path: Path) -> bool:
    return _unpacked(path).suffix.lower() in FORMATS


def _refuse_copies(paths: Sequence[Path]) -> None:
    """Refuse what would count a person twice: a file saved in two formats, or a plain copy."""
    first: dict[Path, Path] = {}
    for path in filter(_is_table, paths):
        if (other := first.setdefault(_unpacked(path).with_suffix(""), path)) != path:
            raise InputError(
                f"{other} and {path} may be one table in two formats; move one away, or choose "
                f"by a pattern, such as {str(other.parent / ('*' + other.suffix))!r}"
            )
    for original, copy in twins(paths):
        # s1 (1), Copy of s1 and s1_old; but s10 is not named after s1.
        stem = re.escape(_unpacked(original).stem)
        if copy.name != original.name and re.search(rf"(?<![^\W_]){stem}(?![^\W_])", copy.stem):
            raise InputError(f"{copy} is a copy of {original}; move it away")


def twins(paths: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each file that has the bytes of another, after the one of them with the shortest name."""
    by_size = defaultdict(list)
    for path in sorted(filter(Path.is_file, paths), key=lambda path: len(path.name)):
        by_size[path.stat().st_size].append(path)
    first: dict[bytes, Path] = {}
    for path in (p for size, same in by_size.items() if size and same[1:] for p in same):
        with contextlib.suppress(OSError), path.open("rb") as file:  # its reader will explain
            original = first.setdefault(hashlib.file_digest(file, "sha256").digest(), path)
            if original != path:
                yield original, path


def would_read(source: str | os.PathLike[str], file: Path) -> bool:
    """Whether a folder or a pattern would take in a file, which need not exist yet."""
    path, file = Path(source).expanduser(), file.expanduser()
    file = file.parent.resolve() / file.name
    if _CLUTTER.fullmatch(file.name) or not is_several(path):
        return False
    if not _is_pattern(path):
        return _is_table(file) and file.parent.exists() and file.parent.samefile(path)
    root, pattern = _split_pattern(path)
    parts = Path(pattern).parts
    if not file.is_relative_to(root := root.resolve()):
        return False
    below = file.relative_to(root).parts
    return _matches(below, parts) or (_is_table(file) and _matches(below[:-1], parts))


def _matches(names: Sequence[str], parts: Sequence[str]) -> bool:
    if not parts:
        return not names
    if parts[0] == "**":
        return any(_matches(names[i:], parts[1:]) for i in range(len(names) + 1))
    return bool(names) and fnmatch.fnmatch(names[0], parts[0]) and _matches(names[1:], parts[1:])
