"""The passes of Widrow-Hoff learning, W += η · x (y − Wᵀx)ᵀ, over coded events.

Without cue vectors, x is sparse and the forward pass of the delta rule serves. With them, a batch
of events is learnt at once. An event's error is what it would be with the weights W from before
the batch, less what the batch's earlier events have taught. So with a row for each event,

    (I + η · L) E = Y − X·W      where L is the part of X·Xᵀ below the diagonal
    W += η · Xᵀ·E

which is exact, and runs as matrix products.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import STABLE_GAIN
from cuelearn.core.jit import kernel
from cuelearn.core.lanes import aligned_zeros, fma
from cuelearn.core.numba_internals import row, set_row
from cuelearn.core.tasks import check_stop, map_tasks, progress, slices
from cuelearn.ndl.learning.divergence import largest_activation, overshoots
from cuelearn.ndl.learning.streams import AHEAD, Span, Stream, labels_at, look_ahead, spans
from cuelearn.ndl.learning.tiles import row_sum, tile_width

BATCH = 96


def learn(
    W: Floats, cues: Stream, X: Floats | None, outcomes: Stream, Y: Floats | None, eta: float
) -> Floats:
    """Learn on from `W`, which may be overwritten. `X` and `Y` hold each label's vector."""
    if X is None:
        _learn_tiles(W, cues, outcomes, Y, eta, None, "learning")
        return W
    n_steps, (n_in, n_out) = len(cues.rows), W.shape
    with np.errstate(all="ignore"):  # divergence is reported afterwards
        if 2 * n_steps * n_out <= n_in * (2 * n_steps + n_out):
            for x, batch in _batches(cues, X):
                learn_batch(W, x, _sums(outcomes, Y, n_out, batch), eta)
            return W
        # With more outputs than inputs it is cheaper to go backwards, as `backward` explains.
        # That is the same rule, for P, with the events reversed and a target of 0.
        P, totals = np.eye(n_in), np.zeros((n_out if Y is None else len(Y), n_in))
        for x, batch in _batches(cues, X, -1):
            changes = eta * learn_batch(P, x[::-1].copy(), np.zeros(x.shape), eta)
            _subtract(totals, outcomes, changes, batch.stop)
        return P.T @ W + (totals.T if Y is None else totals.T @ Y)


def predictions(W: Floats, cues: Stream, outcomes: Stream, Y: Floats, eta: float) -> Floats:
    """Each step's Wᵀx before it is learnt. A step with no outcome is not learnt. `W` is kept."""
    record = np.empty((len(cues.rows), W.shape[1]))
    _learn_tiles(W, cues, outcomes, Y, eta, record, None)
    return record


def largest_overshoot(W: Floats, cues: Stream, X: Floats | None, eta: float) -> float:
    """The size of the largest activation among events that overshoot: those with η·|x|² above 2."""
    if X is None:
        rows = overshoots(cues, np.full(len(W), eta)).nonzero()[0]
        return largest_activation(W, cues, rows) if len(rows) else 0.0
    rows = np.flatnonzero(np.bincount(cues.rows))
    longest = np.diff(cues.starts)[rows] * np.linalg.norm(X, axis=1).max()  # that |x| could be
    suspects = cues._replace(rows=rows[eta * longest**2 > STABLE_GAIN].astype(cues.rows.dtype))
    largest = 0.0
    for x, _ in _batches(suspects, X):
        with np.errstate(all="ignore"):
            overshooting = x[eta * np.einsum("ij,ij->i", x, x) > STABLE_GAIN]
            largest = np.abs(overshooting @ W).max(initial=largest)
    return largest


def _batches(cues: Stream, X: Floats, direction: int = 1) -> Iterator[tuple[Floats, slice]]:
    """The x of each event in a batch, and the batch's steps."""
    batches = slices(len(cues.rows), BATCH)
    with progress("learning", len(batches)) as advance:
        for batch in batches[::direction]:
            check_stop()
            yield _sums(cues, X, X.shape[1], batch), batch
            advance(1)


def learn_batch(W: Floats, X: Floats, Y: Floats, eta: float | Floats) -> Floats:
    """Update `W` in place, and return E. `Y` is overwritten. `eta` may be a column, by event."""
    from scipy.linalg.blas import dgemm, dtrsm

    # BLAS is in column order, so it sees each matrix transposed.
    errors, taught = dgemm(-1.0, W.T, X.T, 1.0, Y.T, overwrite_c=True), eta * X
    overlaps = dgemm(1.0, taught.T, X.T, trans_a=True)
    errors = dtrsm(1.0, overlaps, errors, side=1, diag=1, overwrite_b=True)
    dgemm(1.0, errors, taught.T, 1.0, W.T, trans_b=True, overwrite_c=True)
    return errors.T


def _sums(steps: Stream, vectors: Floats | None, length: int, batch: slice) -> Floats:
    sums = np.zeros((batch.stop - batch.start, length))
    _add_vectors(sums, steps, np.zeros((0, 0)) if vectors is None else vectors, batch.start)
    return sums


@kernel(allocates=False)
def _add_vectors(sums: Floats, steps: Stream, vectors: Floats, start: int) -> None:
    """Add the vectors of each step's labels, or their units if there are no vectors."""
    for i in range(len(sums)):
        for j in labels_at(steps, start + i):
            label = steps.codes[j]
            if not len(vectors):
                sums[i, label] = 1
            for k in range(vectors.shape[1]):
                sums[i, k] += vectors[label, k]


@kernel(allocates=False)
def _subtract(totals: Floats, outcomes: Stream, changes: Floats, stop: int) -> None:
    for i in range(len(changes)):
        for j in labels_at(outcomes, stop - 1 - i):
            o = outcomes.codes[j]
            for k in range(changes.shape[1]):
                totals[o, k] -= changes[i, k]


def _learn_tiles(
    W: Floats, cues: Stream, outcomes: Stream, Y: Any, eta: float, record: Any, label: str | None
) -> None:
    """Write the record, or without one, the new weights."""
    width = tile_width(W.shape[1], len(W))

    def run(_: None, columns: slice) -> None:
        n = columns.stop - columns.start
        tile, targets = aligned_zeros(len(W), width), aligned_zeros(len(Y), width)
        tile[:, :n], targets[:, :n] = W[:, columns], Y[:, columns]
        predicted = None if record is None else np.empty((len(record), width))
        for span in spans(0, len(cues.rows), cues.mean_length + outcomes.mean_length):
            _learn((0,) * width, tile, targets, cues, outcomes, eta, span, predicted)
        if predicted is None:
            W[:, columns] = tile[:, :n]
        else:
            record[:, columns] = predicted[:, :n]

    map_tasks(run, None, slices(W.shape[1], width), label=label)


@kernel(allocates=False)
def _learn(
    like: Any,
    W: Floats,
    Y: Floats,
    cues: Stream,
    outcomes: Stream,
    eta: float,
    steps: Span,
    record: Any,
) -> None:
    start, stop = steps
    for t in range(start, stop):
        if t + AHEAD < stop:
            look_ahead(cues, t, 1)
            look_ahead(outcomes, t, 1)
        predicted = row_sum(like, W, cues, t)
        if record is not None:
            set_row(record, t, predicted)
            if not len(labels_at(outcomes, t)):
                continue
        error = row_sum(like, Y, outcomes, t) - predicted
        for j in labels_at(cues, t):
            c = cues.codes[j]
            set_row(W, c, fma(eta, error, row(like, W, c)))
