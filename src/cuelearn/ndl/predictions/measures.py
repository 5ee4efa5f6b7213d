"""Predictors of behaviour, derived from weights and activations."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks, slices
from cuelearn.io.matrices.labels import has_outcome_vectors, label_text, some
from cuelearn.ndl.events.coded import Events
from cuelearn.ndl.events.reading import EventSource, read_probes
from cuelearn.ndl.predictions.lines import Lines, as_table, check_measures, spread, start_summary
from cuelearn.ndl.predictions.matching import (
    Columns,
    CueSets,
    finite,
    match_cues,
    unknown_cues,
    unknown_labels,
)
from cuelearn.ndl.predictions.summing import Cases, Summary, summarise
from cuelearn.ndl.weights import check_weights

_OF_VECTORS = {"diversity", "unknown_cues"}


def measures(
    events: EventSource,
    weights: Any,
    columns: str | Sequence[str] | None = None,
    *,
    words: str | None = None,
    executor: Any = None,
    **reading: Any,
) -> pd.DataFrame:
    """Compute predictors of behaviour, such as reading times, for each event and its outcomes.

    The table has a row for each event and each of its own outcomes. If you name the column of
    `words` or `cues`, it begins with all the columns of your table, ready for a regression. With
    `a` the event's activations and `o` the outcome, the new columns are:

    | Column | Definition |
    |---|---|
    | `event`, `outcome` | the event's position in the input, from 0, and `o` |
    | `activation` | a[o], the support that the cues give to `o` |
    | `diversity` | Σ abs(a), how much they activate all outcomes together |
    | `prior` | Σ abs(W[:, o]), how well `o` is entrenched, whatever the cues |
    | `mad` | the median absolute deviation of W[:, o], unscaled |
    | `support` | a[o] − the largest activation among outcomes that are not in the event |
    | `rank` | 1 + the number of outcomes that are more active than `o` |
    | `probability` | the softmax of `a`, at `o` |
    | `predicted` | the most active outcome; of equals, the first in the weights |
    | `unknown_cues` | the number of the event's distinct cues that the weights lack |

    Those that need `o` are NaN where the weights lack it. An event with no outcome, such as a
    pseudoword, gets one row. An event has no `rank` or `predicted` if the weights know none of
    its cues, or if all its activations are 0. The matrix of all activations is never held, so
    this needs far less memory than `estimate_activations`.

    Args:
        events: The events, as a DataFrame, a path or anything else that `read_events` takes.
            Outcomes may be absent, and frequencies play no part.
        weights: The cue × outcome weights, as a DataArray, a DataFrame or the path of saved ones.
            A `.zarr` store is read a block at a time.
        columns: The name of a measure, or a list of them. The default is all. Asking only for
            `activation`, `prior` or `mad` is much faster.
        words: The name of a column of words, which are coded as those of the weights were. A word
            is its own outcome, unless the table has a column `Outcomes` or `outcomes=` names one.
        executor: A Dask client or a `concurrent.futures` executor, whose workers read a store
            themselves. The default is the threads of this process.
        **reading: Other options of `read_events`: the names of your own columns, which rows to
            use, and `grams` or `sep_token` for weights that do not tell how words were cut.

    Returns:
        The table. A column of your own that has the name of a new one gets the suffix `_input`.

    Raises:
        InputError: If the events share no cue with the weights, or it is not known how to cut the
            words. Also if the weights predict vectors, unless only `diversity` or `unknown_cues`
            is asked for.

    References:
        Baayen, R. H., Milin, P., Filipović Đurđević, D., Hendrix, P., and Marelli, M. (2011). An
        amorphous model for morphological processing in visual comprehension based on naive
        discriminative learning. *Psychological Review*, 118, 438–482.

    Examples:
        >>> from cuelearn import ndl
        >>> weights = ndl.estimate_weights(["hand", "hands", "sand"], words="Word", grams=2)
        >>> items = {"Word": ["hands", "band"], "RT": [612, 655]}
        >>> ndl.measures(items, weights, ["activation", "unknown_cues"], words="Word").round(2)
            Word   RT  event outcome  activation  unknown_cues
        0  hands  612      0   hands         1.0             0
        1   band  655      1    band         NaN             2
    """
    asked = check_measures(columns)
    weights = check_weights(weights)
    if has_outcome_vectors(weights) and not _OF_VECTORS.issuperset(asked):
        raise InputError(
            "these weights predict vectors, so their columns are dimensions and not outcomes; ask "
            "for diversity alone, or compare the vectors that estimate_activations gives"
        )
    events = read_probes(events, weights, words=words, **reading)
    unknown, sets = unknown_cues(events.cue_side, weights), match_cues(events.cue_side, weights)
    outcomes = weights.indexes["outcome"]
    lines = Lines(sets.which, sets.rows.n_rows, events.outcome_side.distinct(), outcomes, asked)
    job = _Job(Columns(weights), sets._replace(which=lines.sets), lines.cases, asked)

    # The spans follow from the sizes alone, so that no sum depends on the number of workers. Each
    # sends back a few numbers per line, so there are more only where there is work to pay for it.
    most = max(4, 2**23 // max(1, len(lines.sets)))
    spans = job.columns.spans(int(np.clip(len(outcomes) // 4096, 4, most)))
    own, parts = np.full((3, len(lines.sets)), np.nan), []
    for at, values in map_tasks(_of_own, job, spans, executor=executor, label="own outcomes"):
        own[:, at] = values
    if lines.need_all_outcomes:
        job = job._replace(cases=job.cases._replace(activation=own[0]))
        parts = map_tasks(_of_all, job, spans, executor=executor, label="all outcomes")
    if events.table is not None and not _OF_VECTORS.issuperset(asked):
        _mention_gaps(events, outcomes, len(lines.event))
    found = {"event": lines.event} | lines.columns(own, parts, *unknown)
    return as_table(found, events.table, lines.event)


def _mention_gaps(events: Events, known: pd.Index, n_lines: int) -> None:
    """Say what a regression would otherwise drop, or count twice, in silence."""
    log = logging.getLogger("cuelearn")
    if new := unknown_labels(events.outcome_side, known):
        log.warning(
            f"the weights lack {len(new):,} of the {len(events.outcome_labels):,} outcomes, whose "
            f"activation is therefore missing: {some(new)}"
        )
    if n_lines > len(events):
        log.warning(
            f"a row is repeated for each of its outcomes, so {len(events):,} rows give "
            f"{n_lines:,}; for one each, name a column with a single outcome as outcomes"
        )


def strongest_cues(weights: Any, outcome: str, n: int = 10) -> pd.Series:
    """Find the cues that support an outcome most.

    Args:
        weights: The cue × outcome weights, as a DataArray, a DataFrame or the path of saved ones.
        outcome: The label of one of their outcomes.
        n: The number of cues to give, at least 1.

    Returns:
        The `n` largest weights to that outcome, from the largest down, indexed by their cues.

    Examples:
        >>> from cuelearn import ndl
        >>> weights = ndl.learn([("pot_red", "flowers"), ("pot_blue", "bare")] * 50)
        >>> ndl.strongest_cues(weights, "flowers", 2).index.tolist()
        ['red', 'pot']
    """
    weights, n, label = check_weights(weights), check_count("n", n), label_text(outcome)
    if label not in weights.indexes["outcome"]:
        raise InputError(f"the weights have no outcome {label!r}")
    return weights.sel(outcome=label).to_series().nlargest(n).rename(label)


class _Job(NamedTuple):
    columns: Columns
    sets: CueSets  # with a set for each line
    cases: Cases
    asked: list[str]


def _of_own(job: _Job, span: range) -> tuple[Ints, Floats]:
    """The lines whose outcome is in the span, and their activation, prior and mad."""
    lines = np.flatnonzero((job.cases.own >= span.start) & (job.cases.own < span.stop))
    lines = lines[np.argsort(job.cases.own[lines], kind="stable")]
    own, found = job.cases.own[lines], np.full((3, len(lines)), np.nan)
    for block in job.columns.blocks(span, job.columns.n_cues):
        here = slice(*np.searchsorted(own, [block.start, block.stop]))
        if here.start == here.stop:
            continue
        w, column = job.columns.read(block), own[here] - block.start
        cues = job.sets.rows.take(job.sets.which[lines[here]])
        line = np.repeat(np.arange(cues.n_rows), cues.lengths)
        # bincount adds in order, as the kernel does, so an outcome is never above itself.
        terms = finite(w[job.sets.used[cues.codes], column[line]])
        found[0, here] = np.bincount(line, terms, cues.n_rows)
        if "prior" in job.asked or "mad" in job.asked:
            distinct, place = np.unique(column, return_inverse=True)
            spreads = [
                spread(finite(np.ascontiguousarray(w.T[distinct[part]], np.float64)), job.asked)
                for part in slices(len(distinct), max(1, 2**17 // max(1, len(w))))
            ]
            found[1:, here] = np.hstack(spreads)[:, place]
        del w  # before the next block is read
    return lines, found


def _of_all(job: _Job, span: range) -> Summary:
    """What `summarise` finds in the span."""
    columns, sets, cases, asked = job
    cases, found = start_summary(cases, asked)
    for place, tile in columns.tiles(span, sets.used):
        a, exps = np.empty(len(place)), np.empty(len(place) if "probability" in asked else 0)
        summarise(a, exps, tile, place.start, sets.rows, cases, found)
    return found
