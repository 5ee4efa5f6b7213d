"""What keeps a command from losing a user's time or files."""

import contextlib
import glob
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import cuelearn as cl
from cuelearn.core.errors import InputError
from cuelearn.io.folders import is_several, shared_start, would_read


@contextlib.contextmanager
def stop_at_once() -> Iterator[None]:
    """Let Ctrl-C end the process, for work that has nothing to clean up.

    Python hears a signal only between calls, and one call to LAPACK can take minutes.
    """
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


Input = Path | Sequence[Path] | None
"""A file, a folder, a pattern, or the list of them that a shell made of a pattern."""


def check_distinct(output: Path | None, *others: Input) -> None:
    """Refuse to write over another file of the same command, or among the files that it reads."""
    for other in others:
        if not (output and other):
            continue
        paths = [other] if isinstance(other, Path) else list(other)
        for path in paths:
            if _is_same(output.expanduser(), path.expanduser()):
                raise InputError(f"cannot write {output}: the command also has another use for it")
        for place in [*filter(is_several, paths), *_patterns_behind(paths)]:
            if would_read(place, output) or would_read(place, output.expanduser().resolve()):
                raise InputError(
                    f"cannot write {output}: it would be among the data in {place}, and be read "
                    "as data the next time; write it to another folder"
                )


def _is_same(a: Path, b: Path) -> bool:
    linked = a.exists() and b.exists() and a.samefile(b)
    return linked or os.path.realpath(a) == os.path.realpath(b)


def _patterns_behind(paths: Sequence[Path]) -> list[Path]:
    """The narrowest pattern, such as `raw/sub_*.csv`, that a shell could have made these from."""
    if len(paths) < 2 or len({path.parent for path in paths}) > 1:
        return []
    start = shared_start([path.name for path in paths])
    end = shared_start([path.name[len(start) :][::-1] for path in paths])[::-1]
    pattern = paths[0].parent / f"{glob.escape(start)}*{glob.escape(end)}"
    # In the working folder, results usually do stand beside a few files that were typed.
    return [] if paths[0].parent == Path() and not start else [pattern]


def check_outputs(tables: list[Path | None], plot: Path | None, *inputs: Input) -> None:
    """Refuse, before any work, tables and a figure that could not be written."""
    from cuelearn.io.tables.writing import check_table_path

    for i, table in enumerate(tables):
        check_table_path(table)
        check_distinct(table, *inputs, *tables[:i])
    cl.plot.check_figure_path(plot)
