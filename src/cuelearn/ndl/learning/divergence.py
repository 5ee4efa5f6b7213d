"""When learning has diverged.

Take as the scale the larger of the target and the largest initial weight. Learning has diverged if
a weight ends above `DIVERGED` times the scale. But many small weights can add up to nonsense long
before that. An update changes an event's own activation by its error times a *gain*, β · Σ α. With
a gain above 2 the event *overshoots*: its error grows. A few such events do no harm among many
others, so they count as divergence only if their activation ends above `OVERSHOT` times the scale.
"""

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import STABLE_GAIN, DivergenceError
from cuelearn.core.jit import kernel
from cuelearn.ndl.learning.streams import Stream
from cuelearn.ndl.learning.tiles import activate


def diverged(alpha: Floats, beta1: float, beta2: float) -> DivergenceError:
    """The error to raise. `alpha` is by cue."""
    return DivergenceError(
        f"the weights diverged at alpha {alpha.max():g} and betas ({beta1:g}, {beta2:g}); lower "
        "alpha or betas, or rate, so that alpha × beta × the cues in an event stays below 2"
    )


@kernel
def overshoots(cues: Stream, rate: Floats) -> Bools:
    """For each of the stream's rows, whether it is learnt and overshoots. `rate` is α·β by cue."""
    starts, codes, rows = cues
    high, count = np.zeros(len(starts) - 1, np.bool_), np.zeros(len(rate))
    top = rate.max() if len(rate) else 0.0
    for r in range(len(high)):
        if (starts[r + 1] - starts[r]) ** 2 * top <= STABLE_GAIN:
            continue
        # A cue that counts k times gets k updates, and each adds k times to the activation.
        gain = 0.0
        for j in range(starts[r], starts[r + 1]):
            gain += rate[codes[j]] * (2 * count[codes[j]] + 1)
            count[codes[j]] += 1
        for j in range(starts[r], starts[r + 1]):
            count[codes[j]] = 0
        high[r] = gain > STABLE_GAIN * (1 + 1e-12)  # 200 × 0.1 × 0.1 is 2, but for rounding
    learnt = np.zeros(len(high), np.bool_)
    for r in rows:
        learnt[r] = high[r]
    return learnt


@kernel
def largest_activation(W: Floats, cues: Stream, rows: Ints) -> float:
    """The size of the largest activation that those rows of the stream have."""
    chosen, a, largest = Stream(cues.starts, cues.codes, rows), np.empty(W.shape[1]), 0.0
    for t in range(len(rows)):
        activate(a, W, chosen, t)
        for value in a:
            largest = max(largest, abs(value))
    return largest
