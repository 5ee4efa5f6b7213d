"""Widrow-Hoff learning: the delta rule where cues, outcomes or both are real vectors."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory, check_number
from cuelearn.core.errors import DIVERGED, DivergenceError, InputError
from cuelearn.io.matrices.storage import load
from cuelearn.ndl.blas import blas_threads
from cuelearn.ndl.events.reading import EventSource
from cuelearn.ndl.learning import vector_passes
from cuelearn.ndl.learning.divergence import OVERSHOT
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.rescorla_wagner import learn
from cuelearn.ndl.learning.schedule import make_schedule
from cuelearn.ndl.learning.vector_tables import read_vectors
from cuelearn.ndl.weights import check_weights, label_weights

if TYPE_CHECKING:
    import xarray as xr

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
) -> xr.DataArray:
    """Learn a linear map from cues to outcomes. For each event in turn:

        W += η · x (y − Wᵀx)ᵀ

    x is the sum of the vectors of the event's cues, and y that of its outcomes. A side that is
    given no vectors has a unit for each label, as in `learn`.

    Args:
        events: Anything that `read_events` takes.
        eta: The rate η. For stable learning, η·|x|² must stay below 2.
        cue_vectors: A vector for every cue: a DataFrame or DataArray with a labelled row for
            each, a mapping from the label, or the path of such a table.
        outcome_vectors: Likewise for the outcomes.
        weights: Earlier weights of the same kind, or their path, to go on from.
        remove_duplicates: If false, a label's vector is added as often as it is written.
        shuffle: As in `learn`.
        seed: As in `learn`.
        epochs: As in `learn`.

    Returns:
        Cue × outcome weights. With outcome vectors, the outcomes are those vectors' columns, so
        activations are predicted vectors. With cue vectors, the first dimension is
        `cue_dimension`, and is labelled by their columns.

    Raises:
        DivergenceError: If `eta` is so high that the weights grow without end.
    """
    eta = check_number("eta", eta, 0)
    options: dict[str, Any] = {"shuffle": shuffle, "seed": seed, "epochs": epochs}
    options["remove_duplicates"] = remove_duplicates
    sides = {"cue_vectors": cue_vectors is not None, "outcome_vectors": outcome_vectors is not None}
    if not any(sides.values()):
        try:
            return learn(events, 1, (eta, eta), weights=weights, **options)
        except DivergenceError:
            raise _divergence(eta) from None
    start = None if weights is None else _check_start(weights, cue_vectors is not None)
    schedule = make_schedule(events, start, **options, **sides)
    X, rows = _vectors("cue", cue_vectors, schedule.cue_labels, start)
    Y, columns = _vectors("outcome", outcome_vectors, schedule.outcome_labels, start)
    check_memory(
        f"{len(rows):,} × {len(columns):,} weights",
        24 * len(rows) * len(columns),
        "use shorter vectors, or fewer labels",
    )
    initial = InitialWeights.align(start, rows, columns)
    W = initial.dense(len(rows)) if initial else np.zeros((len(rows), len(columns)))
    if W.size and len(schedule.order):
        with blas_threads(0 if X is None else len(schedule.order) * W.size):
            W = vector_passes.learn(W, schedule.cues, X, schedule.outcomes, Y, eta)
            activation = vector_passes.largest_overshoot(W, schedule.cues, X, eta)
        # Cue vectors of small numbers need large weights, and that is no divergence.
        before = initial.largest if initial else 0.0
        weight_scale = max(_size(Y) / (min(1.0, _size(X)) or 1.0), before)
        n_summed = 1 if Y is None else np.diff(schedule.outcomes.starts).max()
        activation_scale = max(_size(Y) * n_summed, before * _size(X))
        if not (_size(W) <= DIVERGED * weight_scale and activation <= OVERSHOT * activation_scale):
            raise _divergence(eta)
    result = label_weights(W, rows, columns, eta=eta, **schedule.attrs)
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


def _check_start(weights: Any, has_cue_vectors: bool) -> xr.DataArray:
    if isinstance(weights, str | os.PathLike):
        weights = load(weights)
    if hasattr(weights, "dims"):
        weights = weights.rename({k: v for k, v in _PYNDL_DIMS.items() if k in weights.dims})
        if has_cue_vectors and "cue_dimension" in weights.dims:
            weights = weights.rename(cue_dimension="cue")
    return check_weights(weights)


def _vectors(
    side: str, source: Any, labels: pd.Index, start: xr.DataArray | None
) -> tuple[Floats | None, pd.Index]:
    """The vector of each of a side's labels, if it has any, and the labels of its weights."""
    if source is None:
        return None, labels
    vectors, dimensions = read_vectors(side, source, labels)
    if start is not None and set(start.indexes[side]) != set(dimensions):
        raise InputError(
            f"the earlier weights were not learnt with {side} vectors like these: their "
            f"{start.sizes[side]:,} labels differ from the {len(dimensions):,} columns"
        )
    return vectors, dimensions
