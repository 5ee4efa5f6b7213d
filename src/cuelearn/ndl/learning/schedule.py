"""What is learnt at each step: the events in order, under the labels of the result."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Bools, Ints
from cuelearn.core.checks import check_count, check_memory, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed
from cuelearn.ndl.events.coded import Events
from cuelearn.ndl.events.coding import BACKGROUND, check_no_background, coding_attrs, joint_coding
from cuelearn.ndl.learning.streams import Stream, stream


class Schedule(NamedTuple):
    """The steps of learning. The labels are those of the events and of any initial weights."""

    cues: Stream
    outcomes: Stream
    cue_labels: pd.Index
    outcome_labels: pd.Index
    in_use: Bools  # by cue: whether the events have it
    order: Ints  # the input's row at each step
    attrs: dict[str, Any]  # how the events were ordered and coded


def make_schedule(
    events: Events,
    start: xr.DataArray | None,
    remove_duplicates: bool | None,
    shuffle: bool | None,
    seed: int | None,
    epochs: int,
    add_background: bool | None = None,
    *,
    cue_vectors: bool = False,
    outcome_vectors: bool = False,
) -> Schedule:
    """Order and code events. On a side with vectors, the labels of `start` are not theirs."""
    check_option("remove_duplicates", remove_duplicates, (True, False, None))
    check_option("add_background", add_background, (True, False, None))
    check_option("shuffle", shuffle, (True, False, None))
    epochs, seed = check_count("epochs", epochs), check_seed(seed)
    before = {} if start is None else start.attrs
    order, attrs = _order(events, shuffle, seed, epochs)
    if isinstance(before.get("n_events"), Integral):
        attrs["n_events"] += int(before["n_events"])
    once = before.get("remove_duplicates", True) if remove_duplicates is None else remove_duplicates
    had_background = before.get("add_background", False)
    if add_background and not had_background:
        check_no_background(events.cue_labels)
    attrs |= {
        "add_background": had_background if add_background is None else bool(add_background),
        "remove_duplicates": bool(once),
    }
    if not cue_vectors:
        attrs |= coding_attrs(joint_coding(start, events.coding, events.cue_labels))

    background = BACKGROUND if attrs["add_background"] and not cue_vectors else None
    cues = used = _united(events.cue_labels, [background] if background else [])
    outcomes = events.outcome_labels
    if start is not None and not cue_vectors:
        cues = _united(used, start.indexes["cue"].tolist())
    if start is not None and not outcome_vectors:
        outcomes = _united(outcomes, start.indexes["outcome"].tolist())
    return Schedule(
        stream(events.cue_side, cues, order, once, background),
        stream(events.outcome_side, outcomes, order, once or not outcome_vectors),
        cues,
        outcomes,
        np.ones(len(cues), bool) if cues is used else used.get_indexer(cues) >= 0,
        order,
        attrs,
    )


def _united(labels: pd.Index, more: list[str]) -> pd.Index:
    return pd.Index(sorted({*labels.tolist(), *more}), dtype=object) if more else labels


def _order(
    events: Events, shuffle: bool | None, seed: int, epochs: int
) -> tuple[Ints, dict[str, Any]]:
    """The event at each step, and the attributes that record how they were ordered."""
    frequency = events.frequency
    once = bool(np.all(frequency == 1))
    if not once:
        if (fractional := frequency % 1 != 0).any():
            row = int(fractional.argmax())
            raise InputError(
                f"row {row + 1} has frequency {frequency[row]:g}, but an event is learnt a whole "
                "number of times; round the frequencies, or use estimate_weights. If they are a "
                "predictor and not repeats, give frequency=False (--no-frequency)"
            )
        if shuffle is None and frequency.max() > 1:
            row = int(np.argmax(frequency > 1))
            raise InputError(
                f"row {row + 1} has frequency {frequency[row]:g}, and the order of repeats changes "
                "the result: choose shuffle=True to mix them, as R's ndl does, or shuffle=False "
                "to keep them together, as pyndl does (--shuffle or --no-shuffle). If the "
                "frequencies are a predictor and not repeats, give frequency=False (--no-frequency)"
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
