"""The commands that predict from weights."""

import contextlib
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import cuelearn as cl
from cuelearn import ndl
from cuelearn.cli.guards import check_outputs, stop_at_once
from cuelearn.cli.ndl.matrices import Saving
from cuelearn.cli.ndl.options import Background, Coding, Counting, EventFiles, Order, Rates
from cuelearn.cli.options import Output, Scheduler, column, executor_at, names, one_table
from cuelearn.core.errors import InputError

_WEIGHTS = "A .nc file or .zarr store, or ndl's .csv or .rds."
Measures = Annotated[
    str | None,
    Option(
        metavar="NAME,NAME",
        help="Any of activation, diversity, prior, mad, support, rank, probability, "
        "predicted and unknown_cues. Default: all.",
    ),
]


@dataclass
class Corpus:
    """A text from which the weights are learnt on the spot."""

    corpus: Annotated[
        Path | None,
        Option(help="Learn the weights from this text, a word at a time, in place of WEIGHTS."),
    ] = None
    rate: Annotated[float | None, Option(help="Its learning rate.  [default: 0.01]")] = None
    min_count: Annotated[
        int | None, Option(help="Its rarer words are no outcomes, unless your list has them.")
    ] = None

    def weights(self, source: Any, options: dict[str, Any], asked: list[str]) -> Any:
        """Weights for the words of the list, which is checked before the text is read."""
        from cuelearn.core.checks import check_memory
        from cuelearn.ndl.predictions.lines import OF_ALL_OUTCOMES

        if options["words"] is None or options["sep_token"] is not None:
            raise InputError("--corpus is cut into letters, so it needs --words and no --sep-token")
        assert self.corpus
        coding: Any = {"grams": 3 if options["grams"] is None else options["grams"]}
        coding["lower_case"] = options["lower_case"] is not False
        listed = ndl.read_events(
            source, require_outcomes=False, frequency=False, **options | coding
        )
        events = ndl.text_to_events(self.corpus, encoding=options["encoding"], **coding)
        counts = events.outcome_counts()
        kept = counts.index.to_series().isin(listed.outcome_labels)
        # Each outcome is learnt apart from the others, so a word's own measures need no other.
        if not (OF_ALL_OUTCOMES.isdisjoint(asked) and kept.any()):
            kept |= counts >= (self.min_count or 1)
        size = 8.0 * len(events.cue_labels) * kept.sum()
        check_memory(f"weights for {kept.sum():,} words", size, "leave some out with --min-count")
        return ndl.learn(ndl.filter_events(events, keep_outcomes=kept), rate=self.rate)


def activations(
    events: EventFiles,
    weights: Annotated[Path, Argument(metavar="WEIGHTS", help=_WEIGHTS)],
    saving: Saving,
    reading: Coding,
    unique: Annotated[bool, Option("--unique", help="Leave out repeated rows.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Compute the activation of every outcome in every event.

    A .nc or .zarr output, and weights in a .zarr store, may be larger than memory.

    \b
    Example:
      cuelearn ndl activations words.csv weights.nc --words Word -o activations.csv
    """
    from cuelearn.ndl.predictions.activations import save_activations

    saving.check(events, weights)
    with stop_at_once():
        read, matrix = _read(one_table(events), weights, reading.options)
    if saving.output and not (saving.is_table or saving.plot or unique or scheduler):
        save_activations(read, matrix, saving.output, "float32" if saving.float32 else "float64")
        return
    store = None if unique or saving.float32 else saving.store
    # A store that is cut short has a draft to remove.
    with executor_at(scheduler) as executor, contextlib.nullcontext() if store else stop_at_once():
        found = ndl.estimate_activations(read, matrix, unique, out=store, executor=executor)
    saving.write(found.activation_matrix, is_stored=store is not None)


def measures(
    files: Annotated[
        list[Path],
        Argument(
            metavar="EVENTS... WEIGHTS",
            help="A table of Cues and Outcomes, or with --words a word list: one file or several, "
            f"a folder or a pattern. Then the weights. {_WEIGHTS}",
        ),
    ],
    reading: Coding,
    corpus: Corpus,
    output: Output = None,
    columns: Measures = None,
    scheduler: Scheduler = None,
) -> None:
    """Compute predictors for each event and each of its outcomes.

    With --words or --cues, they stand beside all the columns of your table.

    \b
    Example:
      cuelearn ndl measures times.csv weights.nc --words Word -o predictors.csv
      cuelearn ndl measures times.csv --words Word --corpus text.txt -o predictors.csv
    """
    from cuelearn.ndl.predictions.lines import check_measures

    weights, options = None, reading.options
    if corpus.corpus is None:
        *files, weights = files
        if not files:
            raise InputError("give the events and then their WEIGHTS, or a --corpus to learn from")
        if corpus != Corpus():
            raise InputError("--rate and --min-count are for --corpus; these weights are learnt")
    check_outputs([output], None, files, weights, corpus.corpus)
    asked, source = check_measures(None if columns is None else names(columns)), one_table(files)
    with executor_at(scheduler) as executor, stop_at_once():
        read = _read(source, weights or corpus.weights(source, options, asked), options)
        table = ndl.measures(*read, asked, executor=executor)
    cl.write_table(table, output)


def trace(
    events: EventFiles,
    reading: Counting,
    rates: Rates,
    order: Order,
    output: Output = None,
    weights: Annotated[Path | None, Option(help="The weights that everyone starts with.")] = None,
    participant: Annotated[str | None, column("Whose trial it is. Each starts afresh.")] = None,
    feedback: Annotated[str | None, column("True or false. False trials teach nothing.")] = None,
    columns: Measures = None,
    add_background: Background = False,
) -> None:
    """Compute each trial's predictors, and then learn from it. Rows must be in the order shown.

    \b
    Example:
      cuelearn ndl trace raw --words Word --participant file --weights weights.nc -o trials.csv
    """
    check_outputs([output], None, events, weights, rates.alphas)
    options = reading.options | rates.options(reading.encoding) | vars(order)
    options["outcome_column"] = options.pop("outcomes")
    with stop_at_once():
        table = ndl.trace(
            one_table(events),
            measures=True if columns is None else names(columns),
            participant=participant,
            feedback=feedback,
            weights=weights,
            add_background=add_background or None,
            **options,
        )
    cl.write_table(table, output)


def _read(source: Any, weights: Any, options: dict[str, Any]) -> tuple[Any, Any]:
    """Read both, and say which labels the weights lack."""
    from cuelearn.ndl.events.reading import read_probes
    from cuelearn.ndl.predictions.matching import unknown_labels
    from cuelearn.ndl.weights import check_weights

    name = weights if isinstance(weights, Path) else "the corpus"
    matrix = check_weights(weights)
    read = read_probes(source, matrix, **options)
    sides = {"cue": read.cue_side, "outcome": read.outcome_side}
    for axis in sides if read.table is None else ["cue"]:  # measures mention a list's outcomes
        if new := unknown_labels(sides[axis], matrix.indexes[axis]):
            logging.getLogger("cuelearn").info(
                f"{name} lacks {len(new):,} of the {len(sides[axis].labels):,} {axis}s: "
                + ", ".join(new[:5] + ["..."] * (len(new) > 5))
            )
    return read, matrix
