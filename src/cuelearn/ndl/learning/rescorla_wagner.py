"""Weights learnt event by event, by the rule of Rescorla and Wagner."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.checks import check_number
from cuelearn.io.matrices import storage
from cuelearn.ndl.events.reading import EventSource, Reading
from cuelearn.ndl.learning.blocks import learn_in_memory, learn_to_store
from cuelearn.ndl.learning.divergence import overshoots
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.rates import alpha_and_betas, check_betas, cue_alphas, is_per_cue
from cuelearn.ndl.learning.schedule import make_schedule
from cuelearn.ndl.learning.streams import occurrences
from cuelearn.ndl.learning.training import Training
from cuelearn.ndl.weights import check_weights, label_weights, refuse_outcome_vectors


def learn(
    events: EventSource,
    alpha: float | Mapping[Any, float] | pd.Series | None = None,
    betas: tuple[float, float] | None = None,
    lambda_: float = 1.0,
    *,
    rate: float | None = None,
    words: str | None = None,
    weights: Any = None,
    add_background: bool | None = None,
    remove_duplicates: bool | None = None,
    shuffle: bool | None = None,
    seed: int | None = None,
    epochs: int = 1,
    out: str | os.PathLike[str] | None = None,
    dtype: Any = "float64",
    executor: Any = None,
    **reading: Any,
) -> xr.DataArray:
    """Learn weights from cues to outcomes, one event after another, by the Rescorla-Wagner rule.

    The cues of an event predict every outcome o, and their weights move to lessen the error:

        prediction = Σ W[c, o]                        over the event's cues c
        W[c, o]   += α[c] · β₁ · (λ − prediction)     if o is present
        W[c, o]   += α[c] · β₂ · (0 − prediction)     if it is absent

    Use `estimate_weights` for the weights at which this comes to rest, and `trace` to see what
    happens on each trial.

    Args:
        events: The events, as a DataFrame, a path or anything else that `read_events` takes.
            A row with frequency n is n events, so n must be whole.
        alpha: The salience α of the cues, at least 0: one number, or a mapping from each cue to
            its own. A more salient cue is learnt faster. The default is 0.1.
        betas: The learning rates β₁, for outcomes that are present, and β₂, for those that are
            absent. Each is at least 0, and 0.1 by default. Higher rates give recent events more
            weight. Keep α × β × the number of cues in an event below 2. Equal rates are faster to
            compute.
        lambda_: The target λ, at least 0, which the prediction of a present outcome approaches.
            Weights that start at 0 are proportional to it.
        rate: One learning rate, α × β, in place of `alpha` and `betas`. Their defaults make 0.01.
        words: The name of a column of words, whose letter trigrams are then the cues, or whatever
            the cues of `weights` are. Each row is one event, unless `frequency=` names a column.
        weights: Weights to go on from, or their path, in place of zeros. They are not changed,
            and the result has their labels as well as the new ones.
        add_background: True adds the cue `Environ` to every event. It stands for the context,
            and learns how common each outcome is. The default is as for `weights`, or else False.
        remove_duplicates: True counts a cue once in an event, and False as often as it is written.
            The default is True, unless `weights` were learnt with False.
        shuffle: True learns the events of each epoch in a random order, and False in the order
            given, with the repeats of a row together. You must choose if any frequency exceeds 1,
            because the order changes the result.
        seed: A whole number of at least 0 that fixes the shuffled order. Without one, each call
            has a new order. Either way, the result's `attrs["seed"]` reproduces it.
        epochs: The number of passes through the events, at least 1.
        out: A `.nc` file or a `.zarr` store in which to save the weights. A store is written
            block by block, and may be larger than memory. If that is cut short, the same call
            learns only the missing blocks.
        dtype: `"float64"`, or `"float32"` for a result of half the size. The arithmetic is
            float64 either way.
        executor: A Dask client or a `concurrent.futures` executor, whose workers learn the
            blocks. The default is the threads of this process.
        **reading: Other options of `read_events`: the names of your own columns, how words are
            cut, and which rows to use.

    Returns:
        The weights, with the dimensions `cue` and `outcome`, sorted labels, and the settings in
        `attrs`. Those of a store stay on disk until they are used.

    Raises:
        DivergenceError: If the rates are so high that errors grow instead of shrinking.

    References:
        Rescorla, R. A., and Wagner, A. R. (1972). A theory of Pavlovian conditioning. In
        *Classical conditioning II* (pp. 64–99). Appleton-Century-Crofts.

    Examples:
        >>> from cuelearn import ndl
        >>> blocking = [("light", "food")] * 20 + [("light_tone", "food")] * 20
        >>> weights = ndl.learn(blocking, alpha=0.5, betas=(0.3, 0.3))
        >>> weights.sel(outcome="food").to_series().round(2).to_dict()
        {'light': 0.98, 'tone': 0.02}
    """
    alpha, betas = alpha_and_betas(alpha, betas, rate)
    betas, lambda_ = check_betas(betas), check_number("lambda_", lambda_, 0)
    alpha = alpha if is_per_cue(alpha) else check_number("alpha", alpha, 0)
    dtype = storage.check_dtype(dtype)
    path = None if out is None else storage.check_matrix_path(out)
    store = path if storage.is_store(path) else None
    start = None if weights is None else check_weights(weights)
    refuse_outcome_vectors(start)
    events = Reading(words, **reading).events(events, start)
    order = shuffle, seed, epochs
    schedule = make_schedule(events, start, remove_duplicates, *order, add_background)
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
