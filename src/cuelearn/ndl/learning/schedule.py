"""The order in which events are learnt, and the checks that all incremental rules share."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count, check_memory, check_number, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.jit import kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.random import check_seed
from cuelearn.core.tasks import check_stop
from cuelearn.io.matrices.labels import label_text
from cuelearn.ndl.events.coded import Events, Side, with_label

_SPAN_LABELS = 2**21  # about a fiftieth of a second


class Stream(NamedTuple):
    """The cues, or the outcomes, at each step of learning.

    Step t has `codes[starts[r] : starts[r + 1]]`, where `r = rows[t]`.
    """

    starts: Ints
    codes: Ints
    rows: Ints


class Occurrences(NamedTuple):
    """When each label occurs. One that never does is first at the end, and last at -1."""

    first: Ints
    last: Ints
    total: int  # labels in all the steps


def event_order(
    events: Events, shuffle: bool | None, seed: int | None, epochs: int
) -> tuple[Ints, dict[str, Any]]:
    """The event at each step, and the attributes that record how they were ordered."""
    check_option("shuffle", shuffle, (True, False, None))
    epochs, seed = check_count("epochs", epochs), check_seed(seed)
    frequency = events.frequency
    once = bool(np.all(frequency == 1))
    if not once:
        if (fractional := frequency % 1 != 0).any():
            row = int(fractional.argmax())
            raise InputError(
                f"row {row + 1} has frequency {frequency[row]:g}, but an event is learnt a whole "
                "number of times; round the frequencies, or use estimate_weights"
            )
        if shuffle is None and frequency.max() > 1:
            row = int(np.argmax(frequency > 1))
            raise InputError(
                f"row {row + 1} has frequency {frequency[row]:g}, and the order of repeats changes "
                "the result: choose shuffle=True to mix them, as R's ndl does, or shuffle=False "
                "to keep them together, as pyndl does (--shuffle or --no-shuffle)"
            )
    total = frequency.sum() * epochs
    way_out = "scale the frequencies down, or use estimate_weights"
    check_memory(f"the order of {total:,.0f} events", 16 * total, way_out)
    order = np.arange(len(events), dtype=np.uint32)
    if not once:
        order = order.repeat(frequency.astype(np.int64))
    attrs = {"n_events": int(total), "epochs": epochs, "shuffle": bool(shuffle)}
    if not len(order):
        return order, attrs
    passes = np.tile(order, (epochs, 1))
    if shuffle:
        np.random.default_rng(seed).permuted(passes, axis=1, out=passes)
        attrs["seed"] = seed
    return passes.ravel(), attrs


def stream(
    side: Side, labels: pd.Index, order: Ints, once: bool = True, always: str | None = None
) -> Stream:
    """The side's labels in that order, as positions in `labels`, which has them all.

    With `once`, a label that is repeated in an event counts once. `always` is in each, once.
    """
    starts, codes = side.rows
    if labels is not side.labels:
        codes = labels.get_indexer(side.labels).astype(np.uint32)[codes]
    if always is not None:
        starts, codes = with_label(Ragged(starts, codes), labels.get_loc(always))
    if once and len(codes):
        starts, codes = _without_repeats(starts, codes, len(labels))
    return Stream(starts, codes, side.index[order])


def occurrences(steps: Stream, n_labels: int) -> Occurrences:
    """The first and the last step with each label."""
    first, last = np.full(n_labels, len(steps.rows)), np.full(n_labels, -1)
    return Occurrences(first, last, _occurrences(steps, first, last))


def spans(start: int, stop: int, labels_per_step: float) -> Iterator[tuple[int, int]]:
    """Cut steps into runs that are short enough for Ctrl-C to be heard between them."""
    size = max(1, int(_SPAN_LABELS / (labels_per_step + 1)))
    for low in range(start, stop, size):
        check_stop()
        yield low, min(low + size, stop)


def check_betas(betas: Any) -> tuple[float, float]:
    """Return β₁ and β₂."""
    if not pd.api.types.is_list_like(betas, allow_sets=False) or len(betas := list(betas)) != 2:
        raise InputError(f"betas must be a pair: for present and absent outcomes, not {betas!r}")
    return check_number("betas[0]", betas[0], 0), check_number("betas[1]", betas[1], 0)


def cue_alphas(alpha: Any, cues: pd.Index) -> Floats:
    """Each cue's α, from one number or from a mapping."""
    if not isinstance(alpha, Mapping | pd.Series):
        return np.full(len(cues), check_number("alpha", alpha, 0))
    given = {label_text(cue): value for cue, value in alpha.items()}
    if len(given) < len(alpha):
        raise InputError("alpha has a cue twice")
    defaults = copy.copy(alpha)  # a defaultdict grows when it is asked
    values = np.empty(len(cues))
    for i, cue in enumerate(cues.tolist()):
        try:
            value = given[cue] if cue in given else defaults[cue]
        except KeyError:
            raise InputError(f"alpha has no value for the cue {cue!r}") from None
        values[i] = check_number(f"alpha[{cue!r}]", value, 0)
    return values


@kernel
def _without_repeats(starts: Ints, codes: Ints, n_labels: int) -> Ragged:
    new_starts, kept = np.zeros(len(starts), np.int64), np.empty(len(codes), np.uint32)
    seen_until = np.zeros(n_labels, np.int64)
    n = 0
    for end in range(1, len(starts)):
        for j in range(starts[end - 1], starts[end]):
            kept[n] = codes[j]
            n += seen_until[codes[j]] != end
            seen_until[codes[j]] = end
        new_starts[end] = n
    return Ragged(new_starts, kept[:n])


@kernel(allocates=False)
def _occurrences(steps: Stream, first: Ints, last: Ints) -> int:
    starts, codes, rows = steps
    total = 0
    for t in range(len(rows)):
        total += starts[rows[t] + 1] - starts[rows[t]]
        for j in range(starts[rows[t]], starts[rows[t] + 1]):
            first[codes[j]] = min(first[codes[j]], t)
            last[codes[j]] = t
    return total
