"""All that the forward and the backward pass are given, and what their kernels share."""

import contextlib
import dataclasses
import hashlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import cuelearn
from cuelearn.core.arrays import Floats
from cuelearn.core.errors import DIVERGED, DivergenceError
from cuelearn.core.jit import inline
from cuelearn.core.lanes import aligned_zeros
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.schedule import Occurrences, Stream
from cuelearn.ndl.learning.vector_rows import axpy, full, prefetch, row

WIDE, NARROW = 64, 16
"""The columns of a tile. A wide strip fills eight vector registers of 512 bits."""

AHEAD = 30
"""How many steps before their use the labels of an event are fetched."""

# Adding this and taking it away leaves 0 of anything much smaller. Decaying weights would
# otherwise become denormal, which some processors compute a hundred times more slowly.
TINY = 1e-200


@dataclasses.dataclass(frozen=True)
class Training:
    """Coded events in the order of learning, and the rule's parameters."""

    cues: Stream
    outcomes: Stream
    cue_times: Occurrences
    outcome_times: Occurrences
    alpha: Floats  # per cue
    betas: tuple[float, float]
    lambda_: float
    initial: InitialWeights | None
    _spare: list[Floats] = dataclasses.field(default_factory=list, init=False, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cue_times.first), len(self.outcome_times.first)

    @property
    def n_steps(self) -> int:
        return len(self.cues.rows)

    @property
    def labels_per_step(self) -> float:
        return (self.cue_times.total + self.outcome_times.total) / max(1, self.n_steps)

    @property
    def limit(self) -> float:
        """Weights that end above this have diverged."""
        return DIVERGED * max(abs(self.lambda_), self.initial.largest if self.initial else 0)

    @contextlib.contextmanager
    def zeros(self, *shape: int) -> Iterator[Floats]:
        """Room for tiles. Blocks hand it on, since new memory is much slower at first touch."""
        size = math.prod(shape)
        try:
            room = self._spare.pop()
            room[:size] = 0
        except IndexError:
            room = np.zeros(0)
        if len(room) < size:
            room = aligned_zeros(size)
        yield room[:size].reshape(shape)
        self._spare.append(room)

    def divergence(self) -> DivergenceError:
        rate = self.alpha.max() * max(self.betas)
        return DivergenceError(
            f"the weights diverged; lower alpha or betas: alpha × beta is up to {rate:g}, and "
            "times the number of cues in an event it should stay below 2"
        )

    def fingerprint(self, *more: Any) -> str:
        """A hash of all that bears on the weights, and of the text of `more`."""
        arrays = [*self.cues, *self.outcomes, self.alpha]
        digest = hashlib.sha256()
        if self.initial:
            arrays += [self.initial.rows, self.initial.columns]
            digest.update(self.initial.digest)
        for array in arrays:
            digest.update(hashlib.sha256(np.ascontiguousarray(array).data).digest())
        digest.update(repr((cuelearn.__version__, self.betas, self.lambda_, more)).encode())
        return digest.hexdigest()[:32]


def tile_width(n_columns: int, n_rows: int) -> int:
    """The width of the tiles of a matrix. The result does not depend on it."""
    return NARROW if n_columns <= 2 * NARROW or n_rows > 2**19 else WIDE


@inline
def labels_at(steps: Stream, t: int) -> Any:
    """Where in `steps.codes` the labels of step t are."""
    r = steps.rows[t]
    return range(np.uint64(steps.starts[r]), np.uint64(steps.starts[r + 1]))


@inline
def row_sum(like: Any, tile: Floats, steps: Stream, t: int) -> Any:
    """The sum of the tile's rows for the labels of step t."""
    total = full(like, TINY)
    for j in labels_at(steps, t):
        total = axpy(1.0, row(like, tile, steps.codes[j]), total)
    return axpy(-1.0, full(like, TINY), total)


@inline
def look_ahead(steps: Stream, t: int, direction: int) -> None:
    """Fetch the labels of coming steps, which lie far apart in memory. AHEAD more must follow."""
    prefetch(steps.starts, steps.rows[t + AHEAD * direction])
    prefetch(steps.codes, steps.starts[steps.rows[t + AHEAD * 2 // 3 * direction]])
