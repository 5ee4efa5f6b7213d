"""The delta rule, forwards. For each event in turn, and each outcome o:

    prediction = Σ W[c, o]                        over the event's cues c
    W[c, o]   += α[c] · β₁ · (λ − prediction)     if o is present
    W[c, o]   += α[c] · β₂ · (0 − prediction)     if it is absent

Columns are independent, so all the events run over one narrow tile of them at a time, in cache.
"""

from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import DIVERGED, OVERSHOT
from cuelearn.core.jit import kernel
from cuelearn.core.lanes import fma, with_lane
from cuelearn.core.numba_internals import row, set_row
from cuelearn.ndl.learning.divergence import largest_activation
from cuelearn.ndl.learning.streams import AHEAD, Span, Stream, labels_at, look_ahead, spans
from cuelearn.ndl.learning.tiles import row_sum, tile_width
from cuelearn.ndl.learning.training import Training

_Rule = tuple[Floats, float, float, float]  # α by cue, β₁, β₂ and λ


def learn_columns(training: Training, columns: slice, out: Floats, offset: int) -> None:
    """Write the weights of those outcomes to the columns of `out` from `offset` on."""
    n_cues, n_outcomes = training.shape
    width = tile_width(n_outcomes, n_cues)
    first = first_steps(training, columns)
    # A column is 0 until its outcome first occurs, so those that start together share a tile.
    by_start = np.argsort(first, kind="stable")
    place = np.empty(len(first), np.int64)
    place[by_start] = np.arange(len(first))
    cell = (place // width * n_cues * width + place % width).astype(np.uint64)  # in row 0
    like, rule = (0,) * width, (training.alpha, *training.betas, training.lambda_)
    column = np.full(n_outcomes, width, np.uint32)  # of each outcome, if it is in the tile

    with training.zeros(-(-len(first) // width), n_cues, width) as tiles:
        if initial := training.initial:
            values, source = initial.read(initial.columns[columns])
            known = source >= 0
            _fill(tiles.ravel(), cell[known], width, values, source[known], initial.rows)
        for k, tile in enumerate(tiles):
            members = by_start[k * width : (k + 1) * width]
            column[columns.start + members] = np.arange(len(members))
            for span in spans(int(first[members[0]]), training.n_steps, training.labels_per_step):
                _learn(like, tile, column, training.cues, training.outcomes, rule, span)
            column[columns.start + members] = width
            activation = largest_activation(tile, training.cues, training.overshooting)
            training.require(activation <= OVERSHOT * training.scale)
        limit = DIVERGED * training.scale
        training.require(_collect(tiles.ravel(), cell, width, out, offset, limit))


def first_steps(training: Training, columns: slice) -> Ints:
    """The first step that can change each column."""
    first = training.outcome_times.first[columns]
    if training.initial:
        return np.where(training.initial.columns[columns] >= 0, 0, first)
    return first


@kernel(allocates=False)
def _learn(
    like: Any, W: Floats, column: Ints, cues: Stream, outcomes: Stream, rule: _Rule, steps: Span
) -> None:
    (alpha, beta1, beta2, lambda_), (start, stop) = rule, steps
    for t in range(start, stop):
        if t + AHEAD < stop:
            look_ahead(cues, t, 1)
            look_ahead(outcomes, t, 1)
        any_present = False
        for j in labels_at(outcomes, t):
            any_present |= column[outcomes.codes[j]] < len(like)
        if beta2 == 0 and not any_present:
            continue
        prediction = row_sum(like, W, cues, t)
        change = -beta2 * prediction
        if any_present:
            if_present = fma(-beta1, prediction, beta1 * lambda_)
            for j in labels_at(outcomes, t):
                change = with_lane(change, column[outcomes.codes[j]], if_present)
        for j in labels_at(cues, t):
            c = cues.codes[j]
            set_row(W, c, fma(alpha[c], change, row(like, W, c)))


@kernel(allocates=False)
def _fill(tiles: Floats, cell: Ints, width: int, values: Floats, source: Ints, rows: Ints) -> None:
    for i in range(len(rows)):
        shift = np.uint64(rows[i] * width)
        for j in range(len(cell)):
            tiles[cell[j] + shift] = values[i, np.uint64(source[j])]


@kernel(allocates=False)
def _collect(tiles: Floats, cell: Ints, width: int, out: Floats, offset: int, limit: float) -> bool:
    """Copy the tiles' columns back in order, and say whether they stayed within the limit."""
    within = True
    for c in range(len(out)):
        shift = np.uint64(c * width)
        for j in range(len(cell)):
            weight = tiles[cell[j] + shift]
            out[c, np.uint64(offset + j)] = weight
            within &= abs(weight) <= limit
    return within
