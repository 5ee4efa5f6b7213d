"""Widrow-Hoff learning: the delta rule where cues, outcomes or both are real vectors."""

import os
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory, check_number
from cuelearn.core.errors import DIVERGED, OVERSHOT, DivergenceError, InputError
from cuelearn.io.matrices.labels import text_labels
from cuelearn.io.matrices.storage import load
from cuelearn.io.matrices.vectors import find, take
from cuelearn.ndl.blas import blas_threads
from cuelearn.ndl.events.reading import EventSource, Reading
from cuelearn.ndl.learning import vector_passes
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.rescorla_wagner import learn
from cuelearn.ndl.learning.schedule import make_schedule
from cuelearn.ndl.weights import check_weights, label_weights, refuse_outcome_vectors

_PYNDL_DIMS = {"cue_vector_dimensions": "cue_dimension", "outcome_vector_dimensions": "outcome"}


def widrow_hoff(
    events: EventSource,
    eta: float = 0.01,
    *,
    cue_vectors: Any = None,
    outcome_vectors: Any = None,
    weights: Any = None,
    remove_duplicates: bool | None = None,
    shuffle: bool | None = None,
    seed: int | None = None,
    epochs: int = 1,
    **reading: Any,
) -> xr.DataArray:
    """Learn a linear map, event by event, where cues, outcomes or both are vectors of numbers.

    An event's x is the sum of the vectors of its cues, and its y that of its outcomes. A side
    that is given no vectors has a unit for each label, as in `learn`. For each event in turn,

        W += η · x (y − Wᵀx)ᵀ

    Args:
        events: The events, as a DataFrame, a path or anything else that `read_events` takes.
            A row with frequency n is n events, so n must be whole.
        eta: The learning rate η, at least 0. A higher one gives recent events more weight. Keep
            η·|x|² below 2.
        cue_vectors: A vector for every cue, all of one length: a DataFrame or DataArray with a
            labelled row for each cue, a mapping from the cue, or the path of such a table or of a
            text file of word2vec, fastText or GloVe.
        outcome_vectors: A vector for every outcome, such as a word's embedding, in the same forms.
        weights: Weights to go on from, or their path, in place of zeros. They must have been
            learnt with vectors of the same columns.
        remove_duplicates: True adds a label's vector once in an event, and False as often as it
            is written. The default is True, unless `weights` were learnt with False.
        shuffle: True learns the events of each epoch in a random order, and False in the order
            given, with the repeats of a row together. You must choose if any frequency exceeds 1,
            because the order changes the result.
        seed: A whole number of at least 0 that fixes the shuffled order. Without one, each call
            has a new order. Either way, the result's `attrs["seed"]` reproduces it.
        epochs: The number of passes through the events, at least 1.
        **reading: The options of `read_events`, such as `words="Word"` for a word list.

    Returns:
        The weights, with the dimensions `cue` and `outcome`. With outcome vectors, the "outcomes"
        are those vectors' columns, so `estimate_activations` gives predicted vectors. With cue
        vectors, the first dimension is `cue_dimension`, and is labelled by their columns.

    Raises:
        DivergenceError: If `eta` is so high that errors grow instead of shrinking.

    References:
        Widrow, B., and Hoff, M. E. (1960). Adaptive switching circuits. *IRE WESCON Convention
        Record*, 96–104.

    Examples:
        >>> from cuelearn import ndl
        >>> events = [("hand", "HAND"), ("hand_s", "HAND_PLURAL")] * 100
        >>> meanings = {"HAND": [2.0, 1.0], "PLURAL": [0.5, -1.0]}
        >>> weights = ndl.widrow_hoff(events, eta=0.2, outcome_vectors=meanings)
        >>> weights.sel(cue="s").values.round(2).tolist()
        [0.5, -1.0]
    """
    eta = check_number("eta", eta, 0)
    options: dict[str, Any] = {"shuffle": shuffle, "seed": seed, "epochs": epochs}
    options["remove_duplicates"] = remove_duplicates
    sides = {"cue_vectors": cue_vectors is not None, "outcome_vectors": outcome_vectors is not None}
    if not any(sides.values()):
        try:
            return learn(events, 1, (eta, eta), weights=weights, **options, **reading)
        except DivergenceError:
            raise _divergence(eta) from None
    start = None if weights is None else _check_start(weights, **sides)
    events = Reading(**reading).events(events, start if cue_vectors is None else None)
    schedule = make_schedule(events, start, **options, **sides)
    X, rows = _vectors("cue", cue_vectors, schedule.cue_labels, start)
    Y, columns = _vectors("outcome", outcome_vectors, schedule.outcome_labels, start)
    check_memory(
        f"{len(rows):,} × {len(columns):,} weights",
        24 * len(rows) * len(columns),
        "use shorter vectors, or fewer labels",
    )
    initial = InitialWeights.align(start, rows, columns)
    shape = len(rows), len(columns)
    W = initial.part(*map(np.arange, shape)) if initial else np.zeros(shape)
    if W.size and len(schedule.order):
        with blas_threads(0 if X is None else len(schedule.order) * W.size):
            W = vector_passes.learn(W, schedule.cues, X, schedule.outcomes, Y, eta)
            activation = vector_passes.largest_overshoot(W, schedule.cues, X, eta)
        # Cue vectors of small numbers need large weights, and that is no divergence.
        before, x, y = initial.largest if initial else 0.0, _size(X), _size(Y)
        weight_scale = max(y / (min(1.0, x) or 1.0), before)
        n_summed = np.diff(schedule.outcomes.starts).max() if activation and Y is not None else 1
        activation_scale = max(y * n_summed, before * x)
        if not (_size(W) <= DIVERGED * weight_scale and activation <= OVERSHOT * activation_scale):
            raise _divergence(eta)
    result = label_weights(W, rows, columns, eta=eta, **schedule.attrs)
    result.attrs["outcome_vectors"] = Y is not None
    return result if X is None else result.rename(cue="cue_dimension")


def _size(values: Floats | None) -> float:
    if values is None:
        return 1.0
    return float(np.maximum(values.max(initial=0), -values.min(initial=0)))


def _divergence(eta: float) -> DivergenceError:
    return DivergenceError(
        f"the weights diverged; lower eta from {eta:g}: times the squared length of an event's "
        "cue vector, it should stay below 2"
    )


def _check_start(weights: Any, cue_vectors: bool, outcome_vectors: bool) -> xr.DataArray:
    if isinstance(weights, str | os.PathLike):
        weights = load(weights)
    if hasattr(weights, "dims"):
        weights = weights.rename({k: v for k, v in _PYNDL_DIMS.items() if k in weights.dims})
        if not outcome_vectors:
            refuse_outcome_vectors(weights)
        if cue_vectors and "cue_dimension" in weights.dims:
            weights = weights.rename(cue_dimension="cue")
    return check_weights(weights)


def _vectors(
    side: str, source: Any, labels: pd.Index, start: xr.DataArray | None
) -> tuple[Floats | None, pd.Index]:
    """The vector of each of a side's labels, if it has any, and the labels of its weights."""
    if source is None:
        return None, labels
    name = f"{side}_vectors"
    frame, rows = find(name, source, labels, side)
    vectors = take(name, frame, rows, labels, side)
    dimensions = text_labels(frame.columns, name, "column")
    if start is not None and set(start.indexes[side]) != set(dimensions):
        raise InputError(
            f"the earlier weights were not learnt with {side} vectors like these: their "
            f"{start.sizes[side]:,} labels differ from the {len(dimensions):,} columns"
        )
    return vectors, dimensions
