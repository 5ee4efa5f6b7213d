"""The commands that write events."""

import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import cuelearn as cl
from cuelearn import ndl
from cuelearn.cli.guards import check_distinct, stop_at_once
from cuelearn.cli.ndl.options import Counting, EventFiles, KeepDuplicates, integers
from cuelearn.cli.options import Encoding, Seed, one_table

EventOutput = Annotated[
    Path | None,
    Option("--output", "-o", help="pyndl's .tab.gz, or a table. Default: CSV on standard output."),
]
Labels = Annotated[Path | None, Option(help="A text file with one label on each line.")]
NewNames = Annotated[Path | None, Option(help="A table with the columns old and new.")]


def from_text(
    text: Annotated[Path, Argument(metavar="TEXT", help="A text file, which may be compressed.")],
    output: EventOutput = None,
    cues: Annotated[str, Option(metavar="letters|words", help="What cues are.")] = "letters",
    grams: Annotated[str, Option(metavar="N[,N]", help="Sizes of the letter n-grams.")] = "3",
    window: Annotated[
        str | None,
        Option(
            metavar="N|BEFORE,AFTER|line",
            help="For letters, the words in an event (default 1). "
            "For words, the neighbours that predict a word (default: the line).",
        ),
    ] = None,
    keep_case: Annotated[bool, Option("--keep-case", help="Don't fold capitals.")] = False,
    keep: Annotated[str, Option(help="Other characters that count as letters.")] = "",
    min_count: Annotated[int, Option(help="Leave out words that occur less often.")] = 1,
    max_words: Annotated[int | None, Option(help="Keep only the most frequent words.")] = None,
    keep_duplicates: KeepDuplicates = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Make learning events from text.

    \b
    Example:
      cuelearn ndl events corpus.txt -o events.tab.gz --grams 3 --min-count 5
    """
    from cuelearn.ndl.events.writing import check_events_path

    check_events_path(output)
    check_distinct(output, text)
    reach: Any = window if window in (None, "line") else integers("--window", window)
    with stop_at_once():
        made = ndl.text_to_events(
            text,
            cues=cues,  # type: ignore[arg-type]
            grams=integers("--grams", grams),
            window=reach,
            lower_case=not keep_case,
            keep=keep,
            min_count=min_count,
            max_words=max_words,
            remove_duplicates=not keep_duplicates,
            encoding=encoding,
        )
    ndl.write_events(made, output)


def filter_events(
    events: EventFiles,
    reading: Counting,
    output: EventOutput = None,
    keep_cues: Labels = None,
    keep_outcomes: Labels = None,
    remove_cues: Labels = None,
    remove_outcomes: Labels = None,
    rename_cues: NewNames = None,
    rename_outcomes: NewNames = None,
    bandsample: Annotated[
        int | None,
        Option(help="Keep so many outcomes, from every band of frequency, and --keep-outcomes."),
    ] = None,
    cutoff: Annotated[float, Option(help="The count that an outcome needs to be sampled.")] = 5,
    seed: Seed = 0,
) -> None:
    """Leave cues or outcomes out of events, or rename them.

    \b
    Example:
      cuelearn ndl filter events.tab.gz --bandsample 20000 --keep-outcomes items.txt -o few.tab.gz
    """
    from cuelearn.ndl.events.writing import check_events_path

    lists = {"keep_cues": keep_cues, "keep_outcomes": keep_outcomes}
    lists |= {"remove_cues": remove_cues, "remove_outcomes": remove_outcomes}
    tables = {"rename_cues": rename_cues, "rename_outcomes": rename_outcomes}
    check_events_path(output)
    check_distinct(output, events, *lists.values(), *tables.values())
    with stop_at_once():
        filters = {name: _labels(path, reading.encoding) for name, path in lists.items() if path}
        filters |= {name: _names(path, reading.encoding) for name, path in tables.items() if path}
        read = ndl.read_events(one_table(events), **reading.options)
        if bandsample is not None:
            sample = ndl.bandsample(read, bandsample, cutoff=cutoff, seed=seed)
            filters["keep_outcomes"] = [*sample.index, *filters.get("keep_outcomes", ())]
        kept = ndl.filter_events(read, **filters)
    ndl.write_events(kept, output)
    logging.getLogger("cuelearn").info(f"kept {kept} of {read}")


def _labels(path: Path, encoding: str) -> Any:
    from cuelearn.ndl.events.text import text_blocks

    lines = "".join(text_blocks(path, encoding)).splitlines()
    return [line.strip() for line in lines if line.strip()]


def _names(path: Path, encoding: str) -> Any:
    table = cl.read_table(path, columns=["old", "new"], text=True, encoding=encoding)
    return table.set_index("old")["new"]
