"""The delta rule, backwards: the same weights at a cost that does not grow with the outcomes.

With β₁ = β₂ = β the rule is linear. An event with cues x and outcomes y, and A = diag(α), does

    W ← (I − β·A·x·xᵀ) W + λ·β·A·x·yᵀ

Let Pᵀ be the product of those brackets for all the later events. Go from the last event to the
first, starting at P = I and W = 0:

    a        = Σ α[c] · β · P[c]     over the event's cues c
    P[c]    −= a                     for each of its cues
    W[:, o] += λ · a                 for each of its outcomes

Initial weights W₀ then add Pᵀ·W₀. A column of P concerns one row of W and no other, so all the
events run over one narrow tile of them at a time, in cache. A column that starts as an event's x,
and not as one cue, ends by giving that event's activations.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import DIVERGED, OVERSHOT
from cuelearn.core.jit import kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.lanes import fma
from cuelearn.core.numba_internals import full, prefetch, row, set_row
from cuelearn.ndl.learning.streams import AHEAD, Stream, labels_at, look_ahead, spans
from cuelearn.ndl.learning.tiles import TINY, tile_width
from cuelearn.ndl.learning.training import Training

_BATCH = 48  # rows of a tile that stay in the nearest cache


def learn_rows(training: Training, cues: Ints, out: Floats, rows: Ints) -> None:
    """Write the weights of those cues, at most a tile's width of them, to those rows of `out`."""
    with _learnt(training, Ragged(np.arange(len(cues) + 1), cues)) as Wt:
        training.require(_transpose(Wt, out, rows, DIVERGED * training.scale))


def check_overshooting(training: Training, rows: Ints) -> None:
    """Report divergence if those rows of the events, at most a tile's width, end too active."""
    with _learnt(training, Ragged(*training.cues[:2]).take(rows)) as activations:
        training.require(np.abs(activations).max() <= OVERSHOT * training.scale)


@contextlib.contextmanager
def _learnt(training: Training, sets: Ragged) -> Iterator[Floats]:
    """Outcome × set: the sum of the final weights of each set of cues."""
    n_cues, n_outcomes = training.shape
    width = tile_width(n_cues, 0)
    like = (0,) * width
    rate = training.alpha * training.betas[0]
    # Events after the last that has one of these cues leave the tile as it is.
    end = int(training.cue_times.last[sets.codes].max()) + 1
    with training.zeros(n_cues + n_outcomes, width) as room:
        P, Wt = room[:n_cues], room[n_cues:]
        np.add.at(P, (sets.codes, np.repeat(np.arange(sets.n_rows), sets.lengths)), 1)
        for low, high in spans(0, end, training.labels_per_step):
            steps = end - high, end - low
            _learn(like, P, Wt, training.cues, training.outcomes, rate, training.lambda_, *steps)
        if initial := training.initial:
            W0, source = initial.read(initial.columns)
            for span in spans(0, len(initial.rows), n_outcomes / _BATCH):
                _add_initial(like, P, Wt, W0, initial.rows, source, *span)
        yield Wt


@kernel(allocates=False)
def _learn(
    like: Any,
    P: Floats,
    Wt: Floats,
    cues: Stream,
    outcomes: Stream,
    rate: Floats,
    lambda_: float,
    start: int,
    stop: int,
) -> None:
    for t in range(stop - 1, start - 1, -1):
        if t >= AHEAD:
            look_ahead(cues, t, -1)
            look_ahead(outcomes, t, -1)
            coming = outcomes.starts[outcomes.rows[t - AHEAD // 3]]
            if coming < len(outcomes.codes):
                for k in range(0, len(like), 8):
                    prefetch(Wt, outcomes.codes[np.uint64(coming)] * len(like) + k)
        a = full(like, TINY)
        for j in labels_at(cues, t):
            c = cues.codes[j]
            a = fma(rate[c], row(like, P, c), a)
        a -= TINY
        for j in labels_at(cues, t):
            c = cues.codes[j]
            set_row(P, c, row(like, P, c) - a)
        for j in labels_at(outcomes, t):
            o = outcomes.codes[j]
            set_row(Wt, o, fma(lambda_, a, row(like, Wt, o)))


@kernel(allocates=False)
def _add_initial(
    like: Any, P: Floats, Wt: Floats, W0: Floats, rows: Ints, source: Ints, start: int, stop: int
) -> None:
    """Wᵀ += W₀ᵀ·P. BLAS would be no faster here, and its sums depend on the number of threads."""
    for low in range(start, stop, _BATCH):
        for o in range(len(source)):
            if source[o] >= 0:
                total = row(like, Wt, o)
                for i in range(low, min(low + _BATCH, stop)):
                    total = fma(W0[i, source[o]], row(like, P, rows[i]), total)
                set_row(Wt, o, total)


@kernel(allocates=False)
def _transpose(Wt: Floats, out: Floats, rows: Ints, limit: float) -> bool:
    """Copy the tile's columns to rows, and say whether they stayed within the limit."""
    within = True
    for low in range(0, len(Wt), _BATCH):
        for k in range(len(rows)):
            r = np.uint64(rows[k])
            for o in range(np.uint64(low), np.uint64(min(low + _BATCH, len(Wt)))):
                out[r, o] = Wt[o, k]
                within &= abs(Wt[o, k]) <= limit
    return within
