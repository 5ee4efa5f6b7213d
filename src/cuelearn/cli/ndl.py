"""`cuelearn ndl`."""

import contextlib
import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import cuelearn as cl
from cuelearn import ndl
from cuelearn.cli.guards import check_distinct, check_outputs, stop_at_once
from cuelearn.cli.options import Encoding, Output, Plot, Scheduler, Seed, executor_at, group, names
from cuelearn.core.errors import InputError

app = group("Naive discriminative learning.")

EventFile = Annotated[
    Path,
    Argument(
        metavar="EVENTS", help="A table of Cues, Outcomes and Frequency, or pyndl's event file."
    ),
]
WeightFile = Annotated[
    Path, Argument(metavar="WEIGHTS", help="A .nc file or .zarr store, or ndl's .csv or .rds.")
]
MatrixOutput = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        help="A .nc file, a .zarr store, or a table (.csv, .tsv, .parquet, .xlsx). "
        "Default: standard output.",
    ),
]
KeepDuplicates = Annotated[
    bool, Option("--keep-duplicates", help="Count a cue as often as it occurs in an event.")
]
Float32 = Annotated[bool, Option("--float32", help="Save at half the size, with 7 digits.")]


@app.command()
def events(
    text: Annotated[Path, Argument(metavar="TEXT", help="A text file, which may be compressed.")],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="pyndl's .tab.gz, or a table. Default: CSV on standard output."
        ),
    ] = None,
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
    reach: Any = window if window in (None, "line") else _integers("--window", window)
    with stop_at_once():
        made = ndl.text_to_events(
            text,
            cues=cues,  # type: ignore[arg-type]
            grams=_integers("--grams", grams),
            window=reach,
            lower_case=not keep_case,
            keep=keep,
            min_count=min_count,
            max_words=max_words,
            remove_duplicates=not keep_duplicates,
            encoding=encoding,
        )
    ndl.write_events(made, output)


@app.command()
def learn(
    events: EventFile,
    output: MatrixOutput = None,
    alpha: Annotated[float | None, Option(help="The salience of cues.  [default: 0.1]")] = None,
    alphas: Annotated[
        Path | None, Option(help="A table with the columns cue and alpha, in place of --alpha.")
    ] = None,
    betas: Annotated[
        tuple[float, float], Option(help="The rates for present and for absent outcomes.")
    ] = (0.1, 0.1),
    lambda_: Annotated[float, Option("--lambda", help="The target of a present outcome.")] = 1.0,
    weights: Annotated[Path | None, Option(help="Earlier weights to go on from.")] = None,
    shuffle: Annotated[
        bool | None,
        Option("--shuffle/--no-shuffle", help="One is needed if a frequency exceeds 1."),
    ] = None,
    seed: Seed = 0,
    epochs: Annotated[int, Option(help="Passes through the events.")] = 1,
    keep_duplicates: KeepDuplicates = False,
    float32: Float32 = False,
    plot: Plot = None,
    encoding: Encoding = "utf-8",
    scheduler: Scheduler = None,
) -> None:
    """Learn weights event by event. A .zarr store may be larger than memory.

    \b
    Example:
      cuelearn ndl learn events.tab.gz -o weights.nc --alpha 0.1 --betas 0.1 0.1
    """
    from cuelearn.io.matrices.storage import is_store
    from cuelearn.ndl.weights import check_weights

    _check_matrix_outputs(output, plot, events, alphas)
    if alpha is not None and alphas is not None:
        raise InputError("give --alpha or --alphas, not both")
    start = None if weights is None else check_weights(weights)
    inherited = start is not None and (start.add_background or not start.remove_duplicates)
    _check_recorded(output, keep_duplicates or inherited)
    store = output if is_store(output) else None
    with executor_at(scheduler) as executor, stop_at_once():
        salience: Any = 0.1 if alpha is None else alpha
        if alphas is not None:
            table = cl.read_table(alphas, columns=["cue", "alpha"], text="cue", encoding=encoding)
            salience = table.set_index("cue")["alpha"]
        learnt = ndl.learn(
            ndl.read_events(events, encoding=encoding),
            salience,
            betas,
            lambda_,
            weights=start,
            remove_duplicates=False if keep_duplicates else None,
            shuffle=shuffle,
            seed=seed,
            epochs=epochs,
            out=store,
            dtype="float32" if float32 else "float64",
            executor=executor,
        )
    if store is None:
        _write_matrix(learnt, output)
    _draw(learnt, plot)


@app.command()
def weights(
    events: EventFile,
    output: MatrixOutput = None,
    add_background: Annotated[
        bool, Option("--add-background", help="Add the cue Environ to every event.")
    ] = False,
    keep_duplicates: KeepDuplicates = False,
    float32: Float32 = False,
    plot: Plot = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Compute the equilibrium weights.

    \b
    Example:
      cuelearn ndl weights lexicon.csv -o weights.nc --plot weights.png
    """
    _check_matrix_outputs(output, plot, events)
    _check_recorded(output, add_background or keep_duplicates)
    with stop_at_once():
        read = ndl.read_events(events, encoding=encoding)
        found = ndl.estimate_weights(read, add_background, remove_duplicates=not keep_duplicates)
    _write_matrix(found, output, "float32" if float32 else None)
    _draw(found, plot)


@app.command()
def activations(
    events: EventFile,
    weights: WeightFile,
    output: MatrixOutput = None,
    unique: Annotated[bool, Option("--unique", help="Leave out repeated rows.")] = False,
    plot: Plot = None,
    encoding: Encoding = "utf-8",
    scheduler: Scheduler = None,
) -> None:
    """Compute the activation of every outcome in every event.

    A .zarr store, read or written, may be larger than memory.

    \b
    Example:
      cuelearn ndl activations words.csv weights.nc -o activations.csv
    """
    from cuelearn.io.matrices.storage import is_store

    _check_matrix_outputs(output, plot, events, weights)
    store = output if is_store(output) and not unique else None
    # A store that is cut short has a draft to remove.
    with executor_at(scheduler) as executor, contextlib.nullcontext() if store else stop_at_once():
        read, matrix = _read(events, weights, encoding)
        found = ndl.estimate_activations(read, matrix, unique, out=store, executor=executor)
    if store is None:
        _write_matrix(found.activation_matrix, output)
    _draw(found.activation_matrix, plot)


@app.command()
def measures(
    events: EventFile,
    weights: WeightFile,
    output: Output = None,
    columns: Annotated[
        str | None,
        Option(
            metavar="NAME,NAME",
            help="Any of activation, diversity, prior, mad, support, rank, probability, "
            "predicted and unknown_cues. Default: all.",
        ),
    ] = None,
    encoding: Encoding = "utf-8",
    scheduler: Scheduler = None,
) -> None:
    """Compute predictors for each event and each of its outcomes.

    \b
    Example:
      cuelearn ndl measures words.csv weights.nc -o measures.csv --columns activation,prior
    """
    from cuelearn.ndl.predictions.measures import check_measures

    check_outputs([output], None, events, weights)
    asked = check_measures(None if columns is None else names(columns))
    with executor_at(scheduler) as executor, stop_at_once():
        table = ndl.measures(*_read(events, weights, encoding), asked, executor=executor)
    cl.write_table(table, output)


def _integers(option: str, text: Any) -> Any:
    try:
        found = [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes whole numbers joined by commas, not {text!r}") from None
    return found[0] if len(found) == 1 else found


def _read(events: Path, weights: Path, encoding: str) -> tuple[Any, Any]:
    """Read both, and say which labels the weights lack."""
    from cuelearn.ndl.events.reading import read_probes
    from cuelearn.ndl.predictions.matching import unknown_labels
    from cuelearn.ndl.weights import check_weights

    read = read_probes(events, encoding)
    matrix = check_weights(weights)
    for axis, side in ("cue", read.cue_side), ("outcome", read.outcome_side):
        if new := unknown_labels(side, matrix.indexes[axis]):
            logging.getLogger("cuelearn").info(
                f"{weights} lacks {len(new):,} of the {len(side.labels):,} {axis}s: "
                + ", ".join(new[:5] + ["..."] * (len(new) > 5))
            )
    return read, matrix


def _check_matrix_outputs(output: Path | None, plot: Path | None, *inputs: Path | None) -> None:
    from cuelearn.io.atomic import check_output
    from cuelearn.io.matrices.storage import check_matrix_path, is_matrix_file
    from cuelearn.io.tables.writing import check_table_path

    if output is not None and is_matrix_file(output):
        check_matrix_path(output)
    elif output is not None:
        check_output(output)
        try:
            check_table_path(output)
        except InputError as error:
            raise InputError(f"{error}; a matrix's may also end in .nc or .zarr") from None
    check_distinct(output, *inputs)
    check_outputs([], plot)


def _check_recorded(output: Path | None, own_coding: bool) -> None:
    from cuelearn.io.matrices.storage import is_matrix_file

    if own_coding and (output is None or not is_matrix_file(output)):
        raise InputError(
            f"cannot write {output or 'to standard output'}: a table does not record how the cues "
            "were counted, so activations from it would be wrong; use -o with .nc or .zarr"
        )


def _write_matrix(matrix: Any, output: Path | None, dtype: str | None = None) -> None:
    from cuelearn.io.matrices.storage import is_matrix_file

    if output is not None and is_matrix_file(output):
        cl.save(matrix, output, dtype=dtype)
        return
    table = (matrix if dtype is None else matrix.astype(dtype)).to_pandas()
    if table.index.name in table.columns:  # "cue" and "event" are English words too
        table = table.rename_axis(index=f"{table.index.name}_")
    cl.write_table(table, output)


def _draw(matrix: Any, plot: Path | None) -> None:
    if plot is not None:
        cl.plot.save(cl.plot.heatmap(matrix), plot)
