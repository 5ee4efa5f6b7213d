"""Reading each file of a folder, a pattern or a list."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import check_stop
from cuelearn.io.folders import find_files, is_several, source_name, twins
from cuelearn.io.tables.headers import MissingColumn, Wanted, column_key, listing
from cuelearn.io.tables.joining import FILE, join, refuse_lost_zeros
from cuelearn.io.tables.single import read_frame, stream_blocks

_OWN, _OURS = "file_input", "source_file"  # the two meanings of "file", where a table has its own
_log = logging.getLogger("cuelearn")


def read_files(source: Any, wanted: Wanted) -> pd.DataFrame:
    """The files as one table, whose index tells where each row came from."""
    if wanted.row_names:
        raise InputError(f"cannot read {source_name(source)}: a matrix must be one file")
    paths, each = find_files(source), _for_one_file(wanted)
    found = _each_file(source, paths, each, lambda path, asked: [read_frame(path, asked)])
    tables = {file: table for file, table in found if len(table)}
    if not tables:  # no row was picked, which the picker explains
        return pd.DataFrame()
    as_text = each._replace(text=True)
    frame = join(tables, paths, lambda file: read_frame(paths[file], _naming(as_text, file)))
    refuse_lost_zeros(frame, (*each.columns, *each.optional))
    if same := list(twins(paths[file] for file in tables)):
        more = f", as are {len(same) - 1:,} more pairs" * (len(same) > 1)
        _log.warning("%s and %s are identical%s, and both are read", *same[0], more)
    names, ours = _make_room(frame.columns.tolist(), wanted, source)
    frame.columns = pd.Index(names)
    frame.insert(0, ours, pd.Index(list(tables)).array.take(frame.index.codes[0]))  # type: ignore[attr-defined]
    return frame


def stream_files(source: Any, wanted: Wanted) -> Iterator[pa.Table]:
    """The blocks of each file in turn."""
    for file, block in _each_file(source, find_files(source), _for_one_file(wanted), stream_blocks):
        names, ours = _make_room(block.column_names, wanted, source)
        yield block.rename_columns(names).add_column(0, ours, pa.repeat(file, len(block)))


def _for_one_file(wanted: Wanted) -> Wanted:
    """What is asked of each file, which does not hold its own name."""

    def own(names: tuple[str, ...]) -> tuple[str, ...]:
        kept = [name for name in names if column_key(name) not in (FILE, _OURS)]
        return tuple(FILE if name == _OWN else name for name in kept)

    text = wanted.text is True or own(wanted.text)
    return wanted._replace(columns=own(wanted.columns), optional=own(wanted.optional), text=text)


def _naming(wanted: Wanted, file: str) -> Wanted:
    """Let rows be picked by the name of their file."""
    if wanted.picker:
        names = [name for name in wanted.picker.values if column_key(name) in (FILE, _OURS)]
        wanted.picker.constants = dict.fromkeys(names, file)
    return wanted


def _make_room(names: list[Any], wanted: Wanted, source: Any) -> tuple[list[Any], str]:
    """The files' own columns, and the name of the one that is added."""
    asked = {column_key(name): name for name in (*wanted.optional, *wanted.columns)}
    own = [name for name in names if column_key(name) == FILE]
    if own and FILE in asked and _OWN not in asked:
        raise InputError(
            f"the files of {source_name(source)} have a column {own[0]!r} of their own; call it "
            f"{_OWN!r}, or say {_OURS!r} for the file that a row came from"
        )
    ours = asked.get(_OURS, asked.get(FILE, FILE))
    return [f"{name}_input" if name in (FILE, _OWN, ours) else name for name in names], ours


def _each_file(
    source: Any,
    paths: dict[str, Path],
    wanted: Wanted,
    read: Callable[[Path, Wanted], Iterable[Any]],
) -> Iterator[tuple[str, Any]]:
    """Yield each file's name with each of its blocks. A file with no rows needs no columns."""
    empty, failure = [], None
    for file, path in paths.items():
        check_stop()
        n_rows = 0
        try:
            for block in read(path, _naming(wanted, file)):
                n_rows += len(block)
                yield file, block
        except MissingColumn as error:
            failure = failure or error
            loose = wanted._replace(columns=(), optional=wanted.columns + wanted.optional)
            if any(map(len, read(path, loose))):
                raise
            # Rows are passed over only for what they say, and not for a column that is misnamed.
            keys = tuple(n for n in wanted.columns if wanted.picker and n in wanted.picker.values)
            if keys and any(map(len, read(path, loose._replace(picker=None)))):
                next(iter(read(path, loose._replace(columns=keys))))
        if not n_rows:
            empty.append(file)
    if len(empty) == len(paths):
        if failure or not wanted.picker:
            raise failure or InputError(
                f"cannot read {source_name(source)}: its files have no rows"
            )
    elif empty:
        what = "none of the chosen rows" if wanted.picker else "no rows"
        _log.warning("%d of %d files have %s: %s", len(empty), len(paths), what, listing(empty, 5))


def without_files(frame: pd.DataFrame, source: Any) -> pd.DataFrame:
    """Only the files' own columns, for a reader to which every column has a meaning."""
    if not is_several(source):
        return frame
    return frame.iloc[:, 1:].rename(columns={_OWN: FILE})


def named_participant(participant: Any) -> Any:
    """The argument `participant`, of which the empty name says that all rows are one person's."""
    return None if isinstance(participant, str) and not participant else participant


def check_participants(table: Any, source: Any, participant: Any, person: Ints) -> None:
    """Refuse to take a folder for one person unasked, and tell of one who has several files."""
    if table is None or not is_several(source) or not isinstance(participant, str | None):
        return
    if participant == "":
        return
    files = table.iloc[:, 0].groupby(person).unique()
    if len(several := files[files.map(len) > 1]):
        both = " and ".join(several.iloc[0][:2])
        if participant is None:
            raise InputError(
                f"{both} would be one person's trials. Say whose they are, with participant='file' "
                "(--participant file) or the column that names the person, or with participant='' "
                "(--participant=) if they are all one person's"
            )
        _log.warning(
            "%s have the same %s, so learning goes on from one to the other; if they are two "
            "people, give participant='file' (--participant file)",
            *(both, participant),
        )
