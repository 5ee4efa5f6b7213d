"""A user's vectors, from a table, a mapping or a file, matched to labels."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import spelling
from cuelearn.io.matrices.labels import (
    as_frame,
    axis_of,
    label_index,
    label_text,
    some,
    table_labels,
)
from cuelearn.io.matrices.storage import is_matrix_file, load
from cuelearn.io.matrices.word2vec import is_word2vec, read_word2vec
from cuelearn.io.streams import PathLike
from cuelearn.io.tables import identify, read_table
from cuelearn.io.tables.cells import is_number


def read_vectors(
    path: PathLike, words: str | Iterable[str] | None = None, *, encoding: str = "utf-8"
) -> xr.DataArray:
    r"""Read words' embeddings from a text file of word2vec, fastText or GloVe.

    The file is read a little at a time, only the vectors asked for are kept, and reading ends once
    they are all found. If the file has a word twice, the first counts.

    Args:
        path: The file, which may be packed with gzip, bzip2, xz, Zstandard or zip. Each line has a
            word and then its numbers, with or without a first line of two counts. A table with a
            header and the words in its first column will also do, and is read whole.
        words: The words to keep, as a list or a column. They match exactly, capitals included,
            however their accents are encoded. None keeps all, at 8 bytes for each number.
        encoding: The encoding of the file, such as `"cp1252"`. It is never guessed.

    Returns:
        A matrix with the dimensions `word` and `dimension`, with a row for each of `words` that
        the file has, in their order and with their repeats. The others are listed in
        `attrs["missing"]`, and a warning names the first few.

    Raises:
        InputError: If a vector has the wrong length or something other than numbers, with its
            line, or if the file has none of the words.

    Examples:
        >>> from pathlib import Path
        >>> from cuelearn import ldl
        >>> _ = Path("tiny.vec").write_text("2 3\nhand 0.5 -1 2\nfoot 1 0 0.25\n")
        >>> meanings = ldl.read_vectors("tiny.vec", words=["foot", "wug"])
        >>> meanings.sel(word="foot").values.tolist(), meanings.attrs["missing"]
        ([1.0, 0.0, 0.25], ['wug'])
    """
    asked = None
    if isinstance(words, pd.DataFrame) or not isinstance(words, Iterable | None):
        raise InputError(f"words must be a list or one column, not {type(words).__name__}")
    if words is not None:
        asked = label_index([words] if isinstance(words, str) else np.fromiter(words, object))
        if asked.hasnans:
            raise InputError(f"word {asked.isna().argmax() + 1:,} is missing")
        asked = label_index([*map(label_text, asked)])
    frame = _read(path, asked, encoding)
    asked = label_index(table_labels(frame.index, path, "word")) if asked is None else asked
    rows = _rows(frame, asked, path, "word")
    found = rows >= 0
    if not found.any():
        raise InputError(
            f"{path} has no vectors" + f" for {some(asked.unique())}" * bool(len(asked))
        )
    if missing := asked[~found].unique().tolist():
        logging.getLogger("cuelearn").warning(
            f"{path} lacks {len(missing):,} of the {asked.nunique():,} words: {some(missing)}"
        )
    values = take(path, frame, rows[found], asked[found], "word")
    coords = {"word": asked[found], "dimension": np.arange(values.shape[1])}
    return xr.DataArray(values, coords, name="meanings", attrs={"missing": missing})


def find(name: str, source: Any, labels: pd.Index, kind: str) -> tuple[pd.DataFrame, Ints]:
    """A table with the vectors of those labels that have one, and each label's row, or -1."""
    if isinstance(source, str | os.PathLike):
        source = load(source) if is_matrix_file(source) else _read(source, labels)
    if isinstance(source, Mapping):
        wanted = set(_normal(labels))
        keys = zip(source, _normal(map(str, source)), strict=True)
        source = {key: source[key] for key, normal in keys if normal in wanted}
        shapes = set(map(np.shape, source.values()))
        if len(shapes) > 1 or any(len(shape) != 1 for shape in shapes):
            raise InputError(f"the {name} must be equally long, but have the shapes {shapes}")
        source = _stacked(source)
    if hasattr(source, "indexes") and source.ndim == 2:
        source = as_frame(source.T if axis_of(source.dims[1]) == kind else source)
    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"{name} must have a labelled row for each {kind}: a DataFrame, a DataArray, a mapping "
            f"or a path, not {type(source).__name__}"
        )
    if source.index.has_duplicates:  # which matter only if they are wanted, and their rows differ
        source = source[_normal(source.index).isin(_normal(labels))]
        rows = pd.util.hash_pandas_object(source, index=True)
        source = source[~rows.duplicated().to_numpy()]
        if len(twice := source.index[source.index.duplicated()]):
            raise InputError(
                f"{name} has the {kind} {twice[0]!r} twice, with different vectors, so it cannot "
                "be looked up; say which one is meant"
            )
    return source, _rows(source, labels, name, kind)


def take(name: object, frame: pd.DataFrame, rows: Ints, labels: pd.Index, kind: str) -> Floats:
    """Those rows as a new matrix. Each label must have one, of finite numbers."""
    if rows.min(initial=0) < 0:
        absent = labels[rows < 0].unique()
        raise InputError(
            f"{name} has no vector for {some(absent)}; it lacks {len(absent):,} of the "
            f"{labels.nunique():,} {kind}s"
        )
    try:
        vectors = np.require(frame.to_numpy()[rows], np.float64, ["C", "W"])
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers ({error})") from None
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise InputError(f"{name} has a NaN or an infinity for {labels[finite.argmin()]!r}")
    return vectors


def _normal(labels: Iterable[Any]) -> pd.Index:
    return label_index([*map(spelling, labels)])


def _rows(frame: pd.DataFrame, labels: pd.Index, name: object, kind: str) -> Ints:
    """Each label's row, or -1. Only a label that is not there as written is matched in NFC."""
    own = table_labels(frame.index, name, kind)
    rows = own.get_indexer(labels)
    if (absent := rows < 0).any():
        by_normal = {label: i for i, label in enumerate(_normal(own))}
        rows[absent] = [by_normal.get(label, -1) for label in _normal(labels[absent])]
    return rows


def _read(path: PathLike, labels: pd.Index | None, encoding: str = "utf-8") -> pd.DataFrame:
    """A file's vectors: at least those of the labels."""
    if is_matrix_file(path):
        return as_frame(load(path))
    path, kind = identify(path, None)
    if kind == "text" and is_word2vec(path, encoding):
        wanted = None if labels is None else set(_normal(labels))
        return _stacked(read_word2vec(path, wanted, encoding))
    frame = read_table(path, row_names=True, encoding=encoding)
    names = frame.columns.astype(str).tolist()
    if frame.index.name and all(map(is_number, names)) and not all(map(str.isdigit, names)):
        raise InputError(f"{path} begins with a vector; a table needs a first row of column names")
    return frame


def _stacked(vectors: Mapping[Any, Any]) -> pd.DataFrame:
    return pd.DataFrame(np.array([*vectors.values()]), label_index([*vectors]), copy=False)
