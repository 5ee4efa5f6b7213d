"""The `cuelearn` command. Heavy modules are imported inside commands, so help is instant."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if arguments is None:  # the process is the command's own
        # Imports make some 300,000 objects that last. By default Python would search them for
        # garbage again and again, and once more on leaving, for a third of a small command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    from cuelearn.cli.app import run

    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)  # Windows would use cp1252
    notices = logging.StreamHandler(sys.stderr)
    notices.setFormatter(logging.Formatter("cuelearn: %(message)s"))
    logger = logging.getLogger("cuelearn")
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        return run(arguments)
    finally:
        logger.removeHandler(notices)
