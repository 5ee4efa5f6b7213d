"""Options that several commands share."""

import contextlib
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cuelearn.core.errors import InputError
from cuelearn.io.folders import counting_order

Output = Annotated[
    Path | None,
    Option(
        "--output", "-o", help="A .csv, .tsv, .parquet or .xlsx file. Default: standard output."
    ),
]
Plot = Annotated[Path | None, Option(help="Also save a figure: .png, .pdf or .svg.")]
Encoding = Annotated[str, Option(help="The encoding of text files.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


def column(description: str) -> Any:
    return Option(metavar="COLUMN", help=description)


@dataclass(kw_only=True)  # so that a subclass lists its own options first
class Reading:
    """The options of every command that reads a table."""

    rows: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE,...",
            help="Keep only these rows, as in phase=main or block=1:4. Repeatable.",
        ),
    ] = None
    names: Annotated[
        str | None, Option(metavar="NAME,...", help="The columns of files that have no header.")
    ] = None
    encoding: Encoding = "utf-8"

    @property
    def options(self) -> dict[str, Any]:
        """The same, as the library's readers take them."""
        return {"rows": picked(self.rows), "names": header(self.names), "encoding": self.encoding}


def with_groups(command: Any, **classes: type) -> Callable[..., None]:
    """Let a command take dataclasses, whose fields are options that other commands share.

    An argument's class is its annotation, unless `classes` gives another.
    """
    own = inspect.signature(command).parameters
    groups: Any = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)} | classes
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [p for name in own for p in fields.get(name, {name: own[name]}).values()]

    def flattened(**given: Any) -> None:
        made = {n: group(**{f: given.pop(f) for f in fields[n]}) for n, group in groups.items()}
        command(**made, **given)

    flattened.__doc__ = command.__doc__
    flattened.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    flattened.__annotations__ = {p.name: p.annotation for p in flat}
    return flattened


def names(given: str | Sequence[str] | None) -> list[str]:
    """The names in an option that may be repeated, or joined by commas."""
    parts = [given] if isinstance(given, str) else given or []
    return [name.strip() for part in parts for name in part.split(",") if name.strip()]


def picked(given: Sequence[str] | None, option: str = "--rows") -> dict[str, list[Any]] | None:
    """The `rows=` that `--rows` asks for. `1:4` is every whole number from 1 to 4, as in R."""
    rows: dict[str, list[Any]] = {}
    for text in given or ():
        name, equals, values = text.replace("==", "=", 1).partition("=")
        if not (equals and name.strip()) or name.strip()[-1] in "!<>" or "=" in values:
            raise InputError(
                f"{option} takes COLUMN=VALUE,... or COLUMN=LOW:HIGH, once for each column, "
                f"not {text!r}"
            )
        for value in values.split(","):
            ends = re.fullmatch(r"(-?[0-9]+):(-?[0-9]+)", value.strip())
            choice = range(int(ends[1]), int(ends[2]) + 1) if ends else value.strip()
            rows.setdefault(name.strip(), []).append(choice)
    return rows or None


def pairs(given: Sequence[str] | None, option: str, form: str) -> list[tuple[str, str]]:
    """The two sides of each `LEFT=RIGHT`."""
    for text in given or ():
        if "=" not in text:
            raise InputError(f"{option} takes {form}, not {text!r}")
    sides = (text.rpartition("=") for text in given or ())
    return [(left.strip(), right.strip()) for left, _, right in sides]


def header(given: str | None) -> list[str] | None:
    """The `names=` that `--names` asks for."""
    return None if given is None else [name.strip() for name in given.split(",")]


def family(path: Path) -> str:
    """What the names of numbered files have in common."""
    return re.sub("[0-9]+", "0", str(path))


def one_table(paths: Sequence[Path]) -> Any:
    """The source of a table, from arguments that a shell may have made out of a pattern."""
    if len(paths) == 1:
        return paths[0]
    # A shell puts day10 before day2. Files that were typed one by one keep their order.
    numbered = len({family(path) for path in paths}) == 1
    shuffled = numbered and len({len(str(path)) for path in paths}) > 1
    return sorted(paths, key=counting_order) if shuffled else list(paths)


def bounds(option: str, text: str) -> tuple[str, tuple[float, float] | None]:
    """The parts of `NAME=LOW:HIGH`, or of a bare `NAME`."""
    name, equals, pair = text.partition("=")
    try:
        low, high = map(float, pair.split(":")) if equals else (0, 0)
    except ValueError:
        raise InputError(f"{option} takes NAME=LOW:HIGH, not {text!r}") from None
    return name.strip(), (low, high) if equals else None


def executor_at(scheduler: str | None) -> contextlib.AbstractContextManager[Any]:
    """The `executor=` that `--scheduler` asks for."""
    if scheduler is None:
        return contextlib.nullcontext()
    from cuelearn.core.cluster import connect

    return connect(scheduler)
