"""What keeps a command from losing a user's time or files."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

import cuelearn as cl
from cuelearn.core.errors import InputError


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


def check_distinct(output: Path | None, *others: Path | None) -> None:
    """Refuse to write over another file of the same command."""
    for other in others:
        if output and other:
            linked = output.exists() and other.exists() and output.samefile(other)
            if linked or output.resolve() == other.resolve():
                raise InputError(f"cannot write {output}: the command also has another use for it")


def check_outputs(tables: list[Path | None], plot: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any work, tables and a figure that could not be written."""
    from cuelearn.io.tables.writing import check_table_path

    for i, table in enumerate(tables):
        check_table_path(table)
        check_distinct(table, *inputs, *tables[:i])
    if plot is not None:
        cl.plot.check_figure_path(plot)
