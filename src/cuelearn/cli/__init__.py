"""The `cuelearn` command. Heavy modules are imported inside commands, so help is instant."""

import io
import logging
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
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
