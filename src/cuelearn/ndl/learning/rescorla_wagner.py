"""Weights learnt event by event, by the rule of Rescorla and Wagner."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_number
from cuelearn.io.matrices import storage
from cuelearn.ndl.events.reading import EventSource
from cuelearn.ndl.learning.blocks import learn_in_memory, learn_to_store
from cuelearn.ndl.learning.divergence import overshoots
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.rates import check_betas, cue_alphas, is_per_cue
from cuelearn.ndl.learning.schedule import make_schedule
from cuelearn.ndl.learning.streams import occurrences
from cuelearn.ndl.learning.training import Training
from cuelearn.ndl.weights import check_weights, label_weights

if TYPE_CHECKING:
    import xarray as xr


def learn(
    events: EventSource,
    alpha: float | Mapping[Any, float] | pd.Series = 0.1,
    betas: tuple[float, float] = (0.1, 0.1),
    lambda_: float = 1.0,
    *,
    weights: Any = None,
    remove_duplicates: bool | None = None,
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
    alpha = alpha if is_per_cue(alpha) else check_number("alpha", alpha, 0)
    dtype = storage.check_dtype(dtype)
    path = None if out is None else storage.check_matrix_path(out)
    store = path if storage.is_store(path) else None
    start = None if weights is None else check_weights(weights)
    schedule = make_schedule(events, start, remove_duplicates, shuffle, seed, epochs)
    cues, outcomes, used = schedule.cue_labels, schedule.outcome_labels, schedule.in_use
    alphas = cue_alphas(alpha, schedule)
    if is_per_cue(alpha):
        alpha = dict(zip(cues[used].tolist(), alphas[used].tolist(), strict=True))
    attrs = {"alpha": alpha, "betas": list(betas), "lambda_": lambda_} | schedule.attrs
    training = Training(
        schedule.cues,
        schedule.outcomes,
        occurrences(schedule.cues, len(cues)),
        occurrences(schedule.outcomes, len(outcomes)),
        alphas,
        betas,
        lambda_,
        InitialWeights.align(start, cues, outcomes, hashed=bool(store), executor=executor),
        np.flatnonzero(overshoots(schedule.cues, alphas * max(betas))),
    )

    if store:
        nothing = np.broadcast_to(dtype.type(0), training.shape)
        learn_to_store(training, label_weights(nothing, cues, outcomes, **attrs), store, executor)
        return storage.load(store)
    result = label_weights(learn_in_memory(training, dtype, executor), cues, outcomes, **attrs)
    if path:
        storage.save(result, path)
    return result
