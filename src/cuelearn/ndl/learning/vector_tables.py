"""A user's table of vectors, checked and matched to the labels of events."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.io.matrices.labels import as_frame, axis_of, table_labels, text_labels
from cuelearn.io.matrices.storage import is_matrix_file, load
from cuelearn.io.tables import read_table


def read_vectors(side: str, source: Any, labels: pd.Index) -> tuple[Floats, pd.Index]:
    """The vector of each label, and the names of the columns. `side` is "cue" or "outcome"."""
    name = f"{side}_vectors"
    frame = _as_frame(name, side, source, labels)
    rows = table_labels(frame.index, name, side).get_indexer(labels)
    columns = text_labels(frame.columns, name, "column")
    if (absent := rows < 0).any():
        raise InputError(
            f"{name} has no vector for {labels[absent.argmax()]!r}; it lacks {absent.sum():,} of "
            f"the events' {len(labels):,} {side}s"
        )
    try:
        vectors = np.require(frame.to_numpy()[rows], np.float64, ["C", "W"])
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers ({error})") from None
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise InputError(f"{name} has a NaN or an infinity for {labels[finite.argmin()]!r}")
    return vectors, columns


def _as_frame(name: str, side: str, source: Any, labels: pd.Index) -> pd.DataFrame:
    if isinstance(source, str | os.PathLike):
        source = load(source) if is_matrix_file(source) else read_table(source, row_names=True)
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, Mapping):
        wanted = set(labels.tolist())
        keys = [key for key in source if str(key) in wanted]
        shapes = {np.shape(source[key]) for key in keys}
        if len(shapes) > 1 or any(len(shape) != 1 for shape in shapes):
            raise InputError(f"the {name} must be equally long, but have the shapes {shapes}")
        return pd.DataFrame(np.array([source[key] for key in keys]), pd.Index(keys, dtype=object))
    if hasattr(source, "indexes") and source.ndim == 2:
        return as_frame(source.T if axis_of(source.dims[1]) == side else source)
    raise InputError(
        f"{name} must have a labelled row for each {side}: a DataFrame, a DataArray, a mapping or "
        f"a path, not {type(source).__name__}"
    )
