"""The tree of commands, and how their errors reach the user."""

import os
import sys
from collections.abc import Container, Sequence
from importlib import import_module
from typing import Annotated

import typer

import cuelearn
from cuelearn.cli.demo import demo
from cuelearn.core.errors import ClusterError, DivergenceError, InputError
from cuelearn.core.tasks import show_progress

# Each has a module of its name, whose `app` holds its commands.
_GROUPS = {
    "xsl": "Cross-situational word learning.",
    "category": "Category learning.",
    "conditioning": "Conditioning: learning which outcomes follow which cues.",
    "ndl": "Naive discriminative learning.",
    "ldl": "Linear discriminative learning: the discriminative lexicon.",
}


def make_app(wanted: Container[str] = _GROUPS) -> typer.Typer:
    """The tree of commands. Options take time to make, so unwanted groups are left empty."""
    app = typer.Typer(
        help="Fast models of word, category and discriminative learning, and of conditioning.",
        callback=_options,
        invoke_without_command=True,
        add_completion=False,
        rich_markup_mode=None,  # Rich takes longer to import than all the rest of --help
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.command()(demo)
    for name, summary in _GROUPS.items():
        group = import_module(f"cuelearn.cli.{name}").app if name in wanted else typer.Typer()
        app.add_typer(
            group, name=name, help=summary, callback=_show_help, invoke_without_command=True
        )
    return app


def _show_help(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cuelearn {cuelearn.__version__}")
        raise typer.Exit


def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    _show_help(context)


def run(arguments: Sequence[str] | None) -> int:
    """Run a command. A user's mistake gives one line and status 2."""
    app = make_app(sys.argv[1:] if arguments is None else arguments)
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
