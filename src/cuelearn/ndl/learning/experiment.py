"""The delta rule trial by trial, for many participants and learners.

A learner is one choice of rates, and a column is one outcome of one learner. Columns are
independent, and so are participants. So the trials run over one tile of columns at a time, which
starts afresh for each participant. A kernel that follows them does this on each trial:

    activate(a, tile.W, trials.cues, t)
    learn_trial(trials, tile, t, a, error)
    end_trial(trials, tile, t)
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import DIVERGED, OVERSHOT
from cuelearn.core.jit import inline
from cuelearn.core.labels import offsets
from cuelearn.core.tasks import check_stop
from cuelearn.ndl.learning.divergence import diverged, overshoots
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.schedule import Schedule
from cuelearn.ndl.learning.streams import Stream, labels_at
from cuelearn.ndl.learning.tiles import activate

_TRIALS_PER_STOP = 2**14  # between checks for Ctrl-C


class Trials(NamedTuple):
    """The steps of learning, with each participant's together."""

    cues: Stream  # as rows of a tile
    outcomes: Stream
    began: Ints  # by trial: the first trial of its participant
    feedback: Bools  # by trial
    high: Bools  # row of cues × learner: whether it overshoots
    any_high: Bools


class Tile(NamedTuple):
    """The parameters and the state of some columns, which are the last axis of each."""

    first: Ints  # by outcome: its first column, or one past the last if it has none
    period: int  # how far apart the columns of an outcome are
    learner: Ints
    alpha: Floats  # by cue. It has one column, if all are one learner's.
    rates: Floats  # β₁, β₂ and λ
    initial: Floats
    W: Floats
    a: Floats  # room for a trial's activations
    error: Floats
    change: Floats
    largest: Floats  # of the sizes that show divergence, at the end of any participant


class Experiment:
    """Trial t is step `steps[t]` of the schedule, and row c of a tile is the cue `rows[c]`.

    `person` and `feedback` are by step, and `kept` are cues that need a row even if no event has
    them. `alpha` is learner × cue, and `rates` is learner × (β₁, β₂, λ).
    """

    def __init__(
        self,
        schedule: Schedule,
        initial: InitialWeights | None,
        person: Ints,
        feedback: Bools,
        alpha: Floats,
        rates: Floats,
        kept: Ints,
    ) -> None:
        self.schedule, self.initial, self.rates = schedule, initial, rates
        self.steps = np.argsort(person, kind="stable")
        self.starts = offsets(np.bincount(person))  # by participant
        self.trial_at = np.empty_like(self.steps)
        self.trial_at[self.steps] = np.arange(len(person))
        has_row = schedule.in_use.copy()
        has_row[kept] = True
        self.rows, row = np.flatnonzero(has_row), np.cumsum(has_row, dtype=np.uint32) - 1
        self.alpha, self.kept = alpha.take(self.rows, axis=1), row[kept]
        starts, codes, rows = schedule.cues
        cues = Stream(starts, row[codes], rows[self.steps])
        outcomes = schedule.outcomes._replace(rows=schedule.outcomes.rows[self.steps])
        gains = self.alpha * rates[:, :2].max(axis=1, keepdims=True)
        high = np.column_stack([overshoots(cues, by_cue) for by_cue in gains])
        began = self.starts[person[self.steps]]
        self.trials = Trials(cues, outcomes, began, feedback[self.steps], high, high.max(axis=1))

    def initial_weights(self, rows: Ints, outcomes: Ints) -> Floats:
        if self.initial is None:
            return np.zeros((len(rows), len(outcomes)))
        return self.initial.part(rows, outcomes)

    @contextlib.contextmanager
    def tile(self, outcome: Ints, learner: Ints | int, initial: Floats) -> Iterator[Tile]:
        """A tile, which is checked for divergence after use.

        Its columns go through the same outcomes in turn, for one learner after another.
        """
        n, cycle, learner = len(outcome), pd.unique(outcome), np.full(len(outcome), learner)
        first = np.full(len(self.schedule.outcome_labels), n, np.int32)
        first[cycle] = np.arange(len(cycle))
        alpha = self.alpha[learner[:1] if learner[0] == learner[-1] else learner].T.copy()
        rates = self.rates[learner].T.copy()
        state = initial, initial.copy(), *np.zeros((4, n))
        tile = Tile(first, len(cycle), learner, alpha, rates, *state)
        yield tile
        scale = np.maximum(rates[2], self.initial.largest if self.initial else 0)
        if len(lost := learner[tile.largest > DIVERGED * scale]):
            raise diverged(self.alpha[lost[0]], *self.rates[lost[0], :2])


@inline
def learn_trial(trials: Trials, tile: Tile, t: int, a: Floats, error: Floats) -> None:
    """Write the errors of the activations `a`, and learn from them if there is feedback."""
    W, alpha, change = tile.W, tile.alpha, tile.change
    beta1, beta2, lambda_ = tile.rates[0], tile.rates[1], tile.rates[2]
    for k in range(len(a)):
        error[k] = 0 - a[k]
        change[k] = beta2[k] * error[k]
    for j in labels_at(trials.outcomes, t):
        k = tile.first[trials.outcomes.codes[j]]
        while k < len(a):
            error[k] = lambda_[k] - a[k]
            change[k] = beta1[k] * error[k]
            k += tile.period
    if not trials.feedback[t]:
        return
    for j in labels_at(trials.cues, t):
        c = trials.cues.codes[j]
        w, salience = W[c], alpha[c, 0]
        for k in range(len(a)):
            w[k] += (salience if alpha.shape[1] == 1 else alpha[c, k]) * change[k]


@inline
def end_trial(trials: Trials, tile: Tile, t: int) -> None:
    """After a participant's last trial, note how large things have grown, and start afresh."""
    if t % _TRIALS_PER_STOP == _TRIALS_PER_STOP - 1:
        check_stop()
    if t + 1 < len(trials.began) and trials.began[t + 1] <= t:
        return
    cues, theirs = trials.cues, range(trials.began[t], t + 1)
    for s in theirs:
        if trials.any_high[cues.rows[s]] and trials.feedback[s]:
            activate(tile.a, tile.W, cues, s)
            for k, a in enumerate(tile.a):
                if trials.high[cues.rows[s], tile.learner[k]]:  # scaled to the weights' limit
                    tile.largest[k] = max(tile.largest[k], abs(a) * DIVERGED / OVERSHOT)
    if len(theirs) > len(tile.W) // 8:
        for c in range(len(tile.W)):
            _reset(tile, c)
    else:  # only the cues that they saw have changed
        for s in theirs:
            for j in labels_at(cues, s):
                _reset(tile, cues.codes[j])


@inline
def _reset(tile: Tile, c: int) -> None:
    w, initial, largest = tile.W[c], tile.initial[c], tile.largest
    for k in range(len(w)):
        largest[k] = max(largest[k], abs(w[k]) if w[k] == w[k] else np.inf)
        w[k] = initial[k]
