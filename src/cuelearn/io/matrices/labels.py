"""The labels of a matrix that a user brings, in memory or in a file."""

from typing import Any

import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.core.labels import plain_label

_AXES = {"cue": "cue", "cues": "cue", "outcome": "outcome", "outcomes": "outcome"}


def axis_of(name: Any) -> str:
    """Which axis of weights has this name: "cue", "outcome", or "" for neither."""
    return _AXES.get(str(name).lower(), "")


def has_outcome_vectors(weights: Any) -> bool | None:
    """Whether the outcomes are the dimensions of vectors. None if the weights do not say."""
    if "outcome_vectors" in weights.attrs:
        return bool(weights.attrs["outcome_vectors"])
    # Weights have an eta only if one side has vectors.
    return None if "cue_dimension" in weights.dims else "eta" in weights.attrs


def label_text(label: Any) -> str:
    """The labels of events are text, so 7 and 7.0 have to match "7"."""
    return str(plain_label(label))


def some(labels: Any) -> str:
    """The first few of a list of labels, for a message."""
    return ", ".join([*map(repr, labels[:5]), *["..."] * (len(labels) > 5)])


def label_index(labels: Any) -> pd.Index:
    """Text labels in the one form that xarray can index and store with any version of pandas."""
    return pd.Index(labels, dtype=object).rename(None)


def text_labels(labels: pd.Index, owner: object, axis: str) -> pd.Index:
    """The labels as distinct text. If they already are, they are returned themselves."""
    if labels.hasnans:
        raise InputError(f"{owner} has no label for {axis} {labels.isna().argmax() + 1}")
    if labels.inferred_type != "string":
        labels = label_index([label_text(label) for label in labels.tolist()])
    if not labels.is_unique:
        raise InputError(f"{owner} has the {axis} {labels[labels.duplicated()][0]!r} twice")
    return labels


def table_labels(labels: pd.Index, owner: object, axis: str) -> pd.Index:
    """Likewise for a table, where a range only numbers the rows or columns."""
    if isinstance(labels, pd.RangeIndex) and len(labels):
        raise InputError(f"{owner} has no {axis} labels; give them as its row or column names")
    return text_labels(labels, owner, axis)


def as_frame(matrix: Any) -> pd.DataFrame:
    """A DataArray or an array with two dimensions as a table, with the labels that it has."""
    if not hasattr(matrix, "dims"):
        return pd.DataFrame(matrix, copy=False)
    rows, columns = (matrix.indexes.get(dim) for dim in matrix.dims)
    return pd.DataFrame(matrix.to_numpy(), rows, columns, copy=False)


def weights_in(frame: pd.DataFrame, owner: object) -> tuple[Floats, pd.Index, pd.Index]:
    """The values, cues and outcomes of a table. Its rows are cues, unless it says otherwise."""
    if axis_of(frame.index.name) == "outcome" or axis_of(frame.columns.name) == "cue":
        frame = frame.T
    cues = table_labels(frame.index, owner, "cue")
    outcomes = table_labels(frame.columns, owner, "outcome")
    try:
        return frame.to_numpy(float), label_index(cues), label_index(outcomes)
    except (TypeError, ValueError) as error:
        raise InputError(f"{owner} must hold weights, which are real numbers ({error})") from None
