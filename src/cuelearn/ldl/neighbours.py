"""The known meanings that lie nearest to predicted ones.

With Z the known meanings, centred and of length 1, the correlations are the rows of Ŝ Zᵀ, scaled.
Since Ŝ = C F, they are also C (F Zᵀ): a product with a row for each cue, where Ŝ has one for each
form, and then a sum of a few rows. It is made for a strip of known meanings at a time.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.jit import kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.tasks import check_stop, slices
from cuelearn.ldl.vectors import TIE, centred, entries, make_room, map_rows, moments, over
from cuelearn.ndl.predictions.summing import count_above, sum_rows

_STRIP = 256
_N_PARTS = 16  # of the known meanings. It is fixed, so that no result depends on the threads.


class Neighbours(NamedTuple):
    """For each predicted meaning. One that is constant has NaN for r, and -1 for `best`."""

    r: Floats  # the highest correlations, in falling order
    best: Ints  # the known meanings that have them
    mean_r: Floats
    n_higher: Ints  # how many correlations are above a given one
    closest: Ints  # the known meaning at the least Euclidean distance


def neighbours(
    predicted: Floats,
    factors: tuple[Any, Floats] | None,
    known: Floats,
    top: int,
    own_r: Floats | None = None,
    executor: Any = None,
) -> Neighbours:
    """`factors` are C and F, if `predicted` is C F. Without `own_r`, only the `top` are found."""
    n, top = len(predicted), min(top, len(known))
    size = 48.0 * _N_PARTS * n * top
    check_memory(f"the top {top:,} meanings of {n:,} forms", size, "ask for fewer")
    if factors is None or n < len(factors[1]):
        factors = sparse.eye_array(n, format="csr"), predicted
    C, F = factors[0], centred(factors[1])  # or large means would cost digits
    means, lengths = moments(predicted)
    scale = over(np.ones(n), lengths)
    shared = F, entries(C), scale, means, np.zeros(0) if own_r is None else own_r, known, top
    step = _STRIP * -(-len(known) // (_STRIP * _N_PARTS))
    parts = map_rows(_scan, shared, len(known), step, executor=executor, label="comprehending")
    rs, bests, n_higher, distance, closest, sums = zip(*parts, strict=True)
    r, best = np.hstack(rs), np.hstack(bests)
    order = np.argsort(-np.round(r / TIE), axis=1, kind="stable")[:, :top]
    r, best = np.take_along_axis(r, order, 1), np.take_along_axis(best, order, 1)
    return Neighbours(
        np.where(best < 0, np.nan, r),
        best,
        np.einsum("ij,j->i", predicted, sum(sums)) * scale / len(known),
        np.sum(n_higher, axis=0),
        np.array(closest)[np.argmin(distance, axis=0), np.arange(n)],
    )


def _scan(shared: Any, part: slice) -> tuple[Any, ...]:
    F, cues, scale, means, own_r, known, top = shared
    n, d = len(scale), known.shape[1]
    r, best = np.full((n, top), -np.inf), np.full((n, top, 1), -1)
    n_higher, distance, closest = np.zeros(n, np.int64), np.full(n, np.inf), np.zeros(n, np.int64)
    total = np.zeros(d)
    for strip in slices(part.stop - part.start, _STRIP):
        check_stop()
        S, first = known[part][strip], part.start + strip.start
        centres, lengths = moments(S)
        Z = S - centres[:, None]
        Z /= lengths[:, None]
        total += Z.sum(axis=0)
        geometry, found = (d, means, centres, lengths), (r, best, n_higher, distance, closest)
        _compare(F @ Z.T, cues, scale, own_r, geometry, first, found, np.empty(len(S)))
    return r, best[:, :, 0], n_higher, distance, closest, total


@kernel(allocates=False, reorder=True)
def _compare(
    FZ: Floats,
    cues: Ragged,
    scale: Floats,
    own_r: Floats,
    geometry: Any,
    first: int,
    found: Any,
    a: Floats,
) -> None:
    """Bring what has been `found` up to date with one strip. Counting first lets it vectorise."""
    r, best, n_higher, distance, closest = found
    for i in range(len(scale)):
        sum_rows(a, FZ, cues, i, 0.0)
        if count_above(a, (r[i, -1] + TIE) / scale[i]):
            for j in range(len(a)):
                if a[j] * scale[i] > r[i, -1] + TIE:
                    best[i, make_room(r[i], best[i], a[j] * scale[i]), 0] = first + j
        if len(own_r):
            n_higher[i] += count_above(a, (own_r[i] + TIE) / scale[i])
            d, means, centres, lengths = geometry
            for j in range(len(a)):  # minus the squared distance, but for a term that all share
                a[j] = lengths[j] * (2 * a[j] - lengths[j]) - d * (means[i] - centres[j]) ** 2
            if count_above(a, -distance[i]):
                for j in range(len(a)):
                    if -a[j] < distance[i]:
                        distance[i], closest[i] = -a[j], first + j
