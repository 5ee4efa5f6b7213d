"""The commands that make weights."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import cuelearn as cl
from cuelearn import ndl
from cuelearn.cli.guards import stop_at_once
from cuelearn.cli.ndl.matrices import Saving
from cuelearn.cli.ndl.options import (
    Background,
    Counting,
    Earlier,
    EventFiles,
    KeepDuplicates,
    Order,
    Rates,
)
from cuelearn.cli.options import Scheduler, executor_at, one_table


def learn(
    events: EventFiles,
    saving: Saving,
    reading: Counting,
    rates: Rates,
    order: Order,
    weights: Earlier = None,
    add_background: Background = False,
    keep_duplicates: KeepDuplicates = False,
    scheduler: Scheduler = None,
) -> None:
    """Learn weights event by event. A .zarr store may be larger than memory.

    \b
    Example:
      cuelearn ndl learn events.tab.gz -o weights.nc --rate 0.01
      cuelearn ndl learn lexicon.csv --words Word --frequency Count --shuffle -o weights.nc
    """
    from cuelearn.ndl.weights import check_weights

    saving.check(events, rates.alphas)
    options = reading.options | rates.options(reading.encoding) | vars(order)
    start = None if weights is None else check_weights(weights)
    saving.check_recorded(keep_duplicates or add_background, start)
    with executor_at(scheduler) as executor, stop_at_once():
        learnt = ndl.learn(
            one_table(events),
            weights=start,
            add_background=add_background or None,
            remove_duplicates=False if keep_duplicates else None,
            out=saving.store,
            dtype="float32" if saving.float32 else "float64",
            executor=executor,
            **options,
        )
    saving.write(learnt, is_stored=saving.store is not None)


def weights(
    events: EventFiles,
    saving: Saving,
    reading: Counting,
    add_background: Background = False,
    keep_duplicates: KeepDuplicates = False,
) -> None:
    """Compute the equilibrium weights.

    \b
    Example:
      cuelearn ndl weights events.csv -o weights.nc --plot weights.png
      cuelearn ndl weights lexicon.csv --words Word --frequency Count --grams 2 -o weights.nc
    """
    saving.check(events)
    saving.check_recorded(add_background or keep_duplicates)
    options: Any = reading.options | {"remove_duplicates": not keep_duplicates}
    with stop_at_once():
        found = ndl.estimate_weights(one_table(events), add_background, **options)
    saving.write(found)


def widrow_hoff(
    events: EventFiles,
    saving: Saving,
    reading: Counting,
    order: Order,
    outcome_vectors: Annotated[
        Path | None,
        Option(help="A vector for each outcome: a table, or text of word2vec, fastText or GloVe."),
    ] = None,
    cue_vectors: Annotated[Path | None, Option(help="A vector for each cue, likewise.")] = None,
    eta: Annotated[float, Option("--eta", "--rate", help="The learning rate.")] = 0.01,
    weights: Earlier = None,
    keep_duplicates: KeepDuplicates = False,
) -> None:
    """Learn event by event, where cues, outcomes or both are vectors.

    \b
    Example:
      cuelearn ndl widrow-hoff events.tab.gz --outcome-vectors vectors.vec -o weights.nc
    """
    saving.check(events, cue_vectors, outcome_vectors)
    start = None if weights is None else cl.load(weights)
    saving.check_recorded(keep_duplicates, start)
    with stop_at_once():
        learnt = ndl.widrow_hoff(
            one_table(events),
            eta,
            cue_vectors=cue_vectors,
            outcome_vectors=outcome_vectors,
            weights=start,
            remove_duplicates=False if keep_duplicates else None,
            **reading.options | vars(order),
        )
    saving.write(learnt)
