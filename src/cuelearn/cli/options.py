"""Options that several commands share."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

import typer

Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", help="A .csv, .tsv, .parquet or .xlsx file. Default: standard output."
    ),
]
Plot = Annotated[Path | None, typer.Option(help="Also save a figure: .png, .pdf or .svg.")]
Encoding = Annotated[str, typer.Option(help="The encoding of text files.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


def show_help(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


def group(description: str) -> typer.Typer:
    """A group of commands, which shows its help when it is called alone."""
    return typer.Typer(
        help=description,
        callback=show_help,
        invoke_without_command=True,
        add_completion=False,
        rich_markup_mode=None,  # Rich takes longer to import than all the rest of --help
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def executor_at(scheduler: str | None) -> contextlib.AbstractContextManager[Any]:
    """The `executor=` that `--scheduler` asks for."""
    if scheduler is None:
        return contextlib.nullcontext()
    from cuelearn.core.cluster import connect

    return connect(scheduler)
