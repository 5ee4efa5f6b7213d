"""All that the forward and the backward pass are given."""

import contextlib
import dataclasses
import hashlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import cuelearn
from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.lanes import aligned_zeros
from cuelearn.ndl.learning.divergence import diverged
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.streams import Occurrences, Stream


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
    overshooting: Ints  # the rows of `cues` that overshoot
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
    def scale(self) -> float:
        """The size against which divergence is judged."""
        return max(self.lambda_, self.initial.largest if self.initial else 0)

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

    def require(self, sound: Any) -> None:
        """Report divergence unless the weights are sound."""
        if not sound:
            raise diverged(self.alpha, *self.betas)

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
