"""The tree of commands, and how their errors reach the user."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import cuelearn
from cuelearn.cli import category, demo, ldl, xsl
from cuelearn.cli.ndl import app as ndl_app
from cuelearn.cli.options import group, show_help
from cuelearn.core.errors import ClusterError, DivergenceError, InputError
from cuelearn.core.tasks import show_progress

app = group("Fast models of word, category and discriminative learning, and of conditioning.")
app.command()(demo.demo)
app.add_typer(xsl.app, name="xsl")
app.add_typer(category.app, name="category")
app.add_typer(category.conditioning_app, name="conditioning")
app.add_typer(ndl_app, name="ndl")
app.add_typer(ldl.app, name="ldl")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cuelearn {cuelearn.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    show_help(context)


def run(arguments: Sequence[str] | None) -> int:
    """Run a command. A user's mistake gives one line and status 2."""
    try:
        with show_progress():
            # On Windows, Typer would expand even a quoted pattern, and tear it from its option.
            how = {"standalone_mode": False, "windows_expand_args": False}
            return app(arguments, prog_name="cuelearn", **how) or 0
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, DivergenceError, ClusterError, OSError) as error:
        message = str(error)
    except MemoryError as error:
        message = f"there is not enough memory for this job. {error}".strip()
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer has no public class for usage errors
            raise
        message = error.format_message()
    print("cuelearn: error:", " ".join(message.splitlines()), file=sys.stderr)
    return 2
