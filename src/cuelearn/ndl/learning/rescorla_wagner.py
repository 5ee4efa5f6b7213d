"""Weights learnt event by event, by the rule of Rescorla and Wagner."""

from __future__ import annotations

import os
from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_number, check_option
from cuelearn.io.matrices import storage
from cuelearn.ndl.events.coded import Events
from cuelearn.ndl.events.reading import EventSource, read_events
from cuelearn.ndl.learning.blocks import learn_in_memory, learn_to_store
from cuelearn.ndl.learning.initial_weights import InitialWeights, united
from cuelearn.ndl.learning.schedule import check_betas, cue_alphas, event_order, occurrences, stream
from cuelearn.ndl.learning.training import Training
from cuelearn.ndl.weights import BACKGROUND, check_weights, label_weights

if TYPE_CHECKING:
    import xarray as xr


def learn(
    events: EventSource,
    alpha: float | Mapping[Any, float] | pd.Series = 0.1,
    betas: tuple[float, float] = (0.1, 0.1),
    lambda_: float = 1.0,
    *,
    weights: Any = None,
    remove_duplicates: bool = True,
    shuffle: bool | None = None,
    seed: int | None = None,
    epochs: int = 1,
    out: str | os.PathLike[str] | None = None,
    dtype: Any = "float64",
    executor: Any = None,
) -> xr.DataArray:
    """Learn cue × outcome weights from the events in order. For each event and outcome o:

        prediction = Σ W[c, o]                        over the event's cues c
        W[c, o]   += α[c] · β₁ · (λ − prediction)     if o is present
        W[c, o]   += α[c] · β₂ · (0 − prediction)     if it is absent

    Args:
        events: Anything that `read_events` takes. A row with frequency n is n events.
        alpha: The salience of all cues, or a mapping from each cue to its own.
        betas: The rates for present and for absent outcomes. Equal ones are faster.
        lambda_: The target for a present outcome.
        weights: Earlier weights, or their path, to go on from. They are not changed, and the
            result has their labels and the new ones. If they have a background cue, so does
            every event.
        remove_duplicates: If false, a cue counts as often as it is written in an event.
        shuffle: Whether to learn each epoch's events in a random order. It must be given if a
            frequency exceeds 1, since false keeps a row's repeats together.
        seed: For the shuffling. The result records the one that was used.
        epochs: How many times to go through the events.
        out: Where to save the weights. A `.zarr` store is written block by block and may be
            larger than memory; if that is cut short, the same call does the missing blocks.
        dtype: That of the result. The arithmetic is float64 even for `"float32"`.
        executor: A Dask client or another executor, over which the blocks are spread.

    Returns:
        The weights, with sorted labels and the parameters as attributes. Those of a store stay
        on disk until they are used.

    Raises:
        DivergenceError: If the rates are so high that the weights grow without end.
    """
    betas, lambda_ = check_betas(betas), check_number("lambda_", lambda_, 0)
    per_cue = isinstance(alpha, Mapping | pd.Series)
    attrs: dict[str, Any] = {
        "alpha": None if per_cue else check_number("alpha", alpha, 0),
        "betas": list(betas),
        "lambda_": lambda_,
    }
    once = bool(check_option("remove_duplicates", remove_duplicates, (True, False)))
    dtype = storage.check_dtype(dtype)
    path = None if out is None else storage.check_matrix_path(out)
    store = path if storage.is_store(path) else None
    start = None if weights is None else check_weights(weights)
    events = read_events(events)
    order, ordering = event_order(events, shuffle, seed, epochs)

    used, background = cues_in_use(events, start)
    alphas = cue_alphas(alpha, used)
    if per_cue:
        attrs["alpha"] = dict(zip(used.tolist(), alphas.tolist(), strict=True))
    cues, outcomes, initial = used, events.outcome_labels, None
    if start is not None:
        cues = united(used, start.indexes["cue"].tolist())
        outcomes = united(outcomes, start.indexes["outcome"].tolist())
        initial = InitialWeights.align(start, cues, outcomes, hashed=bool(store), executor=executor)
        alphas = np.append(alphas, 0.0)[used.get_indexer(cues)]  # 0 for a cue that is not used
    cue_steps = stream(events.cue_side, cues, order, once, background)
    outcome_steps = stream(events.outcome_side, outcomes, order)
    del order
    times = occurrences(cue_steps, len(cues)), occurrences(outcome_steps, len(outcomes))
    training = Training(cue_steps, outcome_steps, *times, alphas, betas, lambda_, initial)
    attrs |= record(ordering, start, once)

    if store:
        nothing = np.broadcast_to(dtype.type(0), training.shape)
        learn_to_store(training, label_weights(nothing, cues, outcomes, **attrs), store, executor)
        return storage.load(store)
    result = label_weights(learn_in_memory(training, dtype, executor), cues, outcomes, **attrs)
    if path:
        storage.save(result, path)
    return result


def cues_in_use(events: Events, start: xr.DataArray | None) -> tuple[pd.Index, str | None]:
    """The cues that the events will have, and the background cue if earlier weights add one."""
    if start is None or not start.attrs["add_background"]:
        return events.cue_labels, None
    return united(events.cue_labels, [BACKGROUND]), BACKGROUND


def record(ordering: dict[str, Any], start: xr.DataArray | None, once: bool) -> dict[str, Any]:
    """The attributes that say how events were coded, and how many the weights have seen in all."""
    initial = {} if start is None else start.attrs
    n_before = initial.get("n_events")
    return ordering | {
        "n_events": ordering["n_events"] + (int(n_before) if isinstance(n_before, Integral) else 0),
        "add_background": initial.get("add_background", False),
        "remove_duplicates": once,
    }
