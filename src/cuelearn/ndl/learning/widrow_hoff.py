"""Widrow-Hoff learning: the delta rule where cues, outcomes or both are real vectors."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory, check_number, check_option
from cuelearn.core.errors import DIVERGED, DivergenceError, InputError
from cuelearn.io.matrices.storage import load
from cuelearn.ndl.events.reading import EventSource, read_events
from cuelearn.ndl.learning import vector_passes
from cuelearn.ndl.learning.initial_weights import InitialWeights, united
from cuelearn.ndl.learning.rescorla_wagner import cues_in_use, learn, record
from cuelearn.ndl.learning.schedule import event_order, stream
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
    remove_duplicates: bool = True,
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
    once = bool(check_option("remove_duplicates", remove_duplicates, (True, False)))
    options: dict[str, Any] = {"shuffle": shuffle, "seed": seed, "epochs": epochs}
    if cue_vectors is None and outcome_vectors is None:
        try:
            return learn(events, 1, (eta, eta), weights=weights, remove_duplicates=once, **options)
        except DivergenceError:
            raise _divergence(eta) from None
    start = None if weights is None else _check_start(weights, cue_vectors is not None)
    events = read_events(events)
    order, ordering = event_order(events, **options)

    X = Y = background = None
    cues, outcomes = events.cue_labels, events.outcome_labels
    if cue_vectors is not None:
        X, rows = read_vectors("cue", cue_vectors, cues)
        _check_dimensions("cue", rows, start)
    else:
        cues, background = cues_in_use(events, start)
        rows = cues = cues if start is None else united(cues, start.indexes["cue"].tolist())
    if outcome_vectors is not None:
        Y, columns = read_vectors("outcome", outcome_vectors, outcomes)
        _check_dimensions("outcome", columns, start)
    elif start is None:
        columns = outcomes
    else:
        columns = outcomes = united(outcomes, start.indexes["outcome"].tolist())
    check_memory(
        f"{len(rows):,} × {len(columns):,} weights",
        24 * len(rows) * len(columns),
        "use shorter vectors, or fewer labels",
    )
    initial = None if start is None else InitialWeights.align(start, rows, columns)
    W = initial.dense(len(rows)) if initial else np.zeros((len(rows), len(columns)))
    cue_steps = stream(events.cue_side, cues, order, once, background)
    outcome_steps = stream(events.outcome_side, outcomes, order, once or Y is None)
    if W.size and len(order):
        W = vector_passes.learn(W, cue_steps, X, outcome_steps, Y, eta)

    # Cue vectors of small numbers need large weights, and that is no divergence.
    usual = _size(Y) / (min(1.0, _size(X)) or 1.0)
    if not _size(W) <= DIVERGED * max(usual, initial.largest if initial else 0.0):
        raise _divergence(eta)
    result = label_weights(W, rows, columns, eta=eta, **record(ordering, start, once))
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


def _check_dimensions(side: str, dimensions: pd.Index, start: xr.DataArray | None) -> None:
    if start is not None and set(start.indexes[side]) != set(dimensions):
        raise InputError(
            f"the earlier weights were not learnt with {side} vectors like these: their "
            f"{start.sizes[side]:,} labels differ from the {len(dimensions):,} columns"
        )
