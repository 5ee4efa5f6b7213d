"""A tile is a few columns of weights: so few that a row of it fits in vector registers."""

from typing import Any

from cuelearn.core.arrays import Floats
from cuelearn.core.jit import inline
from cuelearn.core.numba_internals import full, row
from cuelearn.ndl.learning.streams import Stream, labels_at
from cuelearn.ndl.predictions.summing import sum_rows

_WIDE, _NARROW = 64, 16  # columns. A wide row fills eight registers of 512 bits.

# Adding this and taking it away leaves 0 of anything much smaller. Decaying weights would
# otherwise become denormal, which some processors compute a hundred times more slowly.
TINY = 1e-200


def tile_width(n_columns: int, n_rows: int) -> int:
    """The width of the tiles of a matrix. The result does not depend on it."""
    return _NARROW if n_columns <= 2 * _NARROW or n_rows > 2**19 else _WIDE


@inline
def row_sum(like: Any, tile: Floats, steps: Stream, t: int) -> Any:
    """The sum of the tile's rows for the labels of step t."""
    total = full(like, TINY)
    for j in labels_at(steps, t):
        total += row(like, tile, steps.codes[j])
    return total - TINY


@inline
def activate(a: Floats, W: Floats, steps: Stream, t: int) -> None:
    """Write to `a` what `row_sum` gives, for weights of any width."""
    sum_rows(a, W, steps, steps.rows[t], TINY)
    for k in range(len(a)):
        a[k] -= TINY if a[k] else 0.0  # weights that cancel have swallowed it
