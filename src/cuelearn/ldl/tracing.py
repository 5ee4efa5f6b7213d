"""Learning trial by trial: each trial is measured, and then F and G learn from it."""

import logging
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import OVERSHOT, STABLE_GAIN, DivergenceError, InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.spelling import code_people
from cuelearn.core.tasks import check_stop, map_tasks, slices
from cuelearn.io.tables.many import check_participants, named_participant
from cuelearn.ldl.forms import by_row
from cuelearn.ldl.items import Items, Learnt
from cuelearn.ldl.measures import OF_FORM, Columns, of_form, of_meaning, spoken, stacked
from cuelearn.ldl.vectors import blas_for, entries
from cuelearn.ndl.events.roles import is_table
from cuelearn.ndl.learning.streams import Stream
from cuelearn.ndl.learning.vector_passes import BATCH, learn_batch, predictions


def participants(items: Items, source: Any, given: Any) -> Ints:
    """Whose trial each row is."""
    who: Ints = np.zeros(len(items), np.int64)
    if (participant := named_participant(given)) is not None:
        who = code_people(by_row(items.table, participant, "participant"))[0]
        if (who < 0).any():
            raise InputError(f"trial {who.argmin() + 1:,} has no participant")
    check_participants(items.table, source if is_table(source) else None, given, who)
    return who


def trace(
    learnt: Learnt,
    items: Items,
    etas: tuple[float, float],
    who: Ints,
    asked: list[str],
    executor: Any,
) -> Columns:
    """The measures before each trial's update, in the order of the rows."""
    order = np.argsort(who, kind="stable")
    people = np.split(order, np.flatnonzero(np.diff(who[order])) + 1)
    with blas_for(len(items) * learnt.G.size if len(people) == 1 else 0):  # or people take them
        shared = learnt, items, etas, asked
        found = stacked(map_tasks(_person, shared, people, executor=executor, label="learning"))
    if found.pop("diverged").any():
        limit = STABLE_GAIN / np.einsum("ij,ij->i", items.S, items.S).max()
        logging.getLogger("cuelearn").warning(
            f"production diverged at a rate of {etas[1]:g}, so from then on {', '.join(OF_FORM)} "
            f"are missing; for these meanings, set eta_production well below {limit:.2g}"
        )
    return {name: found[name][np.argsort(order)] for name in asked}


def _person(shared: tuple[Learnt, Items, tuple[float, float], list[str]], rows: Ints) -> Columns:
    learnt, items, (eta, eta_production), asked = shared
    items = items if len(rows) == len(items) else items.take(rows)
    C, trials = items.C, np.arange(len(rows), dtype=np.uint32)
    cues = Stream(*entries(C), trials)
    meanings = Stream(
        *Ragged.from_lengths(items.is_word.astype(int), trials[items.is_word]), trials
    )
    predicted = predictions(learnt.F, cues, meanings, items.S, eta)
    n_cues = np.diff(C.indptr) * items.is_word
    if eta * n_cues.max() > STABLE_GAIN:
        scale = max(np.abs(items.S).max(), np.abs(C @ learnt.F).max())
        if not np.abs(predicted).max() <= OVERSHOT * scale:
            raise DivergenceError(
                f"comprehension diverged; lower eta from {eta:g} to well below "
                f"{STABLE_GAIN / n_cues.max():.2g}, which is 2 over the most cues in a form"
            )
    found = of_meaning(learnt, items, predicted, asked) | {"diverged": np.zeros(len(rows), bool)}
    if set(asked) & set(OF_FORM):
        found |= _production(learnt.G, items, spoken(items, predicted), eta_production)
    return found


def _production(start: Floats, items: Items, S: Floats, eta: float) -> Columns:
    """The measures of Ĉ. If G diverges, they end with the first trial that overshoots."""
    G, rates, parts, largest = start.copy(), np.where(items.is_word, eta, 0), [], np.float64(0)
    with np.errstate(all="ignore"):
        for batch in slices(len(S), BATCH):
            check_stop()
            x = items.C[batch].toarray()
            predicted = x - learn_batch(G, S[batch], x.copy(), rates[batch, None])
            largest = np.maximum(largest, np.abs(predicted).max())
            parts.append(of_form(predicted, items.paths.take(np.arange(len(S))[batch])))
    overshoots = rates * np.einsum("ij,ij->i", S, S) > STABLE_GAIN
    lost = np.cumsum(overshoots) > overshoots
    lost &= not largest <= OVERSHOT  # the targets are 0 and 1
    return {k: np.where(lost, np.nan, v) for k, v in stacked(parts).items()} | {"diverged": lost}
