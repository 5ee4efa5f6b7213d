"""The `cuelearn` command. Heavy modules are imported inside commands, so help is instant."""

import logging
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    from cuelearn.cli.app import run

    notices = logging.StreamHandler(sys.stderr)
    notices.setFormatter(logging.Formatter("cuelearn: %(message)s"))
    logger = logging.getLogger("cuelearn")
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        return run(arguments)
    finally:
        logger.removeHandler(notices)
