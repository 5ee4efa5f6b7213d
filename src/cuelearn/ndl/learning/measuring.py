"""The measures of each trial of an experiment, taken before its update.

Only a few numbers per trial are kept from each tile. A rank needs the activation of the trial's own
outcome first, so there are two passes: over the outcomes that occur, and then over all.
"""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.jit import kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.tasks import check_stop, map_tasks, slices
from cuelearn.ndl.events.coded import Events, Side
from cuelearn.ndl.learning.experiment import Experiment, Tile, Trials, end_trial, learn_trial
from cuelearn.ndl.learning.tiles import activate
from cuelearn.ndl.predictions.lines import Lines, as_table, spread, start_summary
from cuelearn.ndl.predictions.summing import Cases, Summary, summarise_set

_TILE = 128  # columns
_COPIED_NUMBERS = 2**18  # of the columns that wait for their prior and mad


def trial_table(
    e: Experiment,
    events: Events,
    asked: list[str],
    by_learner: dict[str, Any],
    by_step: dict[str, Any],
) -> pd.DataFrame:
    """The lines of each learner in turn, in the order of learning, after the columns given."""
    order, (starts, codes, rows) = e.schedule.order, e.schedule.outcomes
    outcomes = Side(e.schedule.outcome_labels, Ragged(starts, codes), rows).distinct()
    lines = Lines(e.trial_at, len(order), outcomes, outcomes.labels, asked)
    keys = {name: values[lines.event] for name, values in by_step.items()}
    unknown, parts = _unknown(e, events.cue_side), []
    for learner in range(len(e.rates)):
        own = _of_own(e, learner, lines)
        found = lines.columns(own, _of_all(e, learner, lines, own[0]), *unknown)
        names = {name: values[learner] for name, values in by_learner.items()}
        parts.append(pd.DataFrame(names | keys | found, copy=False))
    table = pd.concat(parts, ignore_index=True)
    columns = {str(name): values.array for name, values in table.items()}
    return as_table(columns, events.table, np.tile(order[lines.event], len(parts)))


def _unknown(e: Experiment, cues: Side) -> tuple[Ints, Bools]:
    """How many distinct cues of each step have not been learnt before it, and whether all."""
    cues, n_trials = cues.distinct().at(e.schedule.order[e.steps]), len(e.steps)
    is_new = np.ones(len(cues.labels), bool)
    if e.initial:
        is_new = e.initial.sources[e.schedule.cue_labels.get_indexer(cues.labels)] < 0
    new = cues.rows.where(is_new[cues.rows.codes]).take(cues.index)
    trial = np.arange(n_trials).repeat(new.lengths)
    pair, pairs = pd.factorize(e.trials.began[trial] << 32 | new.codes)
    learnt_at = np.full(len(pairs), n_trials)
    np.minimum.at(learnt_at, pair, np.where(e.trials.feedback[trial], trial, n_trials))
    n_new = np.bincount(trial[trial <= learnt_at[pair]], minlength=n_trials)
    return n_new[e.trial_at], ((n_new > 0) & (n_new == cues.rows.lengths[cues.index]))[e.trial_at]


def _of_own(e: Experiment, learner: int, lines: Lines) -> Floats:
    """The activation, prior and mad of each line."""
    own, n_cues = lines.cases.own, len(e.schedule.cue_labels)
    found, occurring = np.full((3, len(own)), np.nan), np.flatnonzero(np.bincount(own[own >= 0]))
    wants_spread = "prior" in lines.asked or "mad" in lines.asked
    room = max(_TILE, _COPIED_NUMBERS // max(1, n_cues)) if wants_spread else len(own)
    unused = np.setdiff1d(np.arange(n_cues), e.rows, assume_unique=True)

    def run(_: None, group: slice) -> None:
        outcomes, start = occurring[group], 0
        here = np.flatnonzero((own >= outcomes[0]) & (own <= outcomes[-1]))
        if wants_spread:  # the rows that no trial has stay as they began
            idle = e.initial_weights(unused, outcomes).T.copy()
        with e.tile(outcomes, learner, e.initial_weights(e.rows, outcomes)) as tile:
            for part in slices(len(here), room):
                check_stop()
                some = here[part]
                at, column = lines.sets[some], tile.first[own[some]]
                stop = at[-1] if part.stop < len(here) else len(e.steps)
                a, copies = np.empty(len(at)), np.empty((len(at), len(e.rows) * wants_spread))
                _follow(e.trials, tile, start, stop, at, column, a, copies)
                found[0, some], start = a, stop
                if wants_spread:
                    with np.errstate(invalid="ignore"):  # divergence is reported afterwards
                        found[1:, some] = spread(np.hstack([copies, idle[column]]), lines.asked)

    map_tasks(run, None, slices(len(occurring), _TILE), label="own outcomes")
    return found


def _of_all(e: Experiment, learner: int, lines: Lines, activation: Floats) -> list[Summary]:
    """The summaries of some spans of outcomes, if any are needed."""
    outcomes = np.arange(len(lines.known))

    def run(_: None, firsts: Ints) -> Summary:
        cases, found = start_summary(lines.cases._replace(activation=activation), lines.asked)
        for first in firsts:
            check_stop()
            some = outcomes[first : first + _TILE]
            exps = np.empty(len(some) if "probability" in lines.asked else 0)
            with e.tile(some, learner, e.initial_weights(e.rows, some)) as tile:
                _summarise(e.trials, tile, exps, first, cases, found)
        return found

    if not lines.need_all_outcomes:
        return []
    # The spans follow from the sizes alone, so that no sum depends on the number of threads.
    firsts = outcomes[::_TILE]
    n_spans = min(len(firsts), int(np.clip(2**22 // len(activation), 4, 32)))
    return map_tasks(run, None, np.array_split(firsts, n_spans), label="all outcomes")


@kernel(allocates=False)
def _follow(
    trials: Trials,
    tile: Tile,
    start: int,
    stop: int,
    at: Ints,
    column: Ints,
    activation: Floats,
    copies: Floats,
) -> None:
    """Learn up to trial `stop`. Before each trial `at[i]`, note the state of `column[i]`."""
    i = 0
    for t in range(start, len(trials.began)):
        activate(tile.a, tile.W, trials.cues, t)
        while i < len(at) and at[i] == t:
            activation[i] = tile.a[column[i]]
            for c in range(copies.shape[1]):
                copies[i, c] = tile.W[c, column[i]]
            i += 1
        if t == stop:
            break
        learn_trial(trials, tile, t, tile.a, tile.error)
        end_trial(trials, tile, t)


@kernel(allocates=False)
def _summarise(
    trials: Trials, tile: Tile, exps: Floats, column: int, cases: Cases, found: Summary
) -> None:
    for t in range(len(trials.began)):
        activate(tile.a, tile.W, trials.cues, t)
        summarise_set(tile.a, exps, column, t, cases, found)
        learn_trial(trials, tile, t, tile.a, tile.error)
        end_trial(trials, tile, t)
