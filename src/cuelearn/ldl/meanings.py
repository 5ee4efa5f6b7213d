"""Meanings: simulated from features, or a user's, matched to forms."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_count, check_memory, check_number
from cuelearn.core.errors import InputError
from cuelearn.core.labels import code_labels
from cuelearn.core.random import check_seed
from cuelearn.core.spelling import refuse_twins, tidy_column
from cuelearn.io.matrices.labels import as_frame, some
from cuelearn.io.matrices.vectors import find, take
from cuelearn.io.matrices.vectors import read_vectors as read_vectors
from cuelearn.io.tables import Source, read_table
from cuelearn.io.tables.cells import text_series
from cuelearn.ldl.forms import by_row, check_labels, is_text

_FEW_VALUES = 20  # among cases, Sg and sg are a slip; among lexemes, Essen and essen are two


def simulate_meanings(
    table: Source,
    features: str | Iterable[str],
    dimensions: int = 300,
    seed: int | None = 0,
    *,
    sd: float = 4.0,
    noise: float = 1.0,
    **reading: Any,
) -> xr.DataArray:
    """Make up a meaning for each row of a table, from its lexeme, case, number and so on.

    Each value of each column gets a random vector: one offset from N(0, 1), plus N(0, sd²) on each
    dimension. A row's meaning is the sum of its values' vectors, plus N(0, noise²) on each
    dimension. So rows that share features have similar meanings.

    A vector depends only on the seed, the column's name and the value. So two tables that are
    simulated with one seed, such as the halves of `split`, have their meanings in one space.

    Args:
        table: A DataFrame or whatever `cl.read_table` reads, with a row for each form.
        features: The names of the columns to use. An empty or missing value adds nothing. Equal
            values in different columns are different features. In a column of up to 20 values, two
            that differ only as `Sg` and `sg` do are refused, unless it is a Categorical.
        dimensions: The length of a meaning, at least 2. Production improves with it, up to about
            the number of cues.
        seed: A whole number of at least 0 that fixes the vectors. None draws a new one.
        sd: The spread of a feature's vector, at least 0.
        noise: The spread of what is particular to each row, at least 0. With 0, rows that have the
            same features have the same meaning.
        **reading: `rows`, `names` or `encoding`, as for `cl.read_table`.

    Returns:
        A matrix with the dimensions `row`, which has the table's index, and `dimension`. Its
        `attrs["simulation"]` holds these arguments, except for the table.

    References:
        Baayen, R. H., Chuang, Y.-Y., Shafaei-Bajestan, E., and Blevins, J. P. (2019). The
        discriminative lexicon. *Complexity*, 4895891.

    Examples:
        >>> import pandas as pd
        >>> from cuelearn import ldl
        >>> table = pd.DataFrame({"Lexeme": ["cat", "cat", "dog"], "Number": ["sg", "pl", "pl"]})
        >>> meanings = ldl.simulate_meanings(table, ["Lexeme", "Number"], dimensions=50)
        >>> dict(meanings.sizes)
        {'row': 3, 'dimension': 50}
    """
    names = feature_names(features)
    if not names:
        raise InputError("features must name at least one column")
    d, seed = check_count("dimensions", dimensions, 2), check_seed(seed)
    sd, noise = check_number("sd", sd, 0), check_number("noise", noise, 0)
    table = read_table(table, columns=names, **reading)
    codes, values = code_features(table, names)
    size = 8 * d * (len(table) + len(values))
    check_memory(f"{len(table):,} meanings of {d:,} dimensions", size, "use fewer dimensions")

    def draw(key: Any) -> Floats:
        digest = hashlib.sha256(json.dumps([seed, key]).encode()).digest()
        return np.random.default_rng(np.frombuffer(digest, "<u4", 4)).standard_normal(d + 1)

    vectors = np.empty((len(values), d))
    for vector, value in zip(vectors, values, strict=True):
        drawn = draw(value)
        vector[:] = drawn[0] + sd * drawn[1:]
    has = np.nonzero(codes >= 0)
    S = sparse.csr_array((np.ones(len(has[0])), (has[0], codes[has])), (len(table), len(values)))
    S, repeats = S @ vectors, dict[Any, int]()
    for meaning, row in zip(S, map(tuple, codes.tolist()), strict=True):
        repeats[row] = repeats.get(row, 0) + 1
        meaning += noise * draw([repeats[row], sorted(values[c] for c in row if c >= 0)])[1:]
    simulation = {"features": names, "dimensions": d, "seed": seed, "sd": sd, "noise": noise}
    coords = {"row": table.index.to_flat_index().to_numpy(), "dimension": np.arange(d)}
    return xr.DataArray(S, coords, name="meanings", attrs={"simulation": simulation})


def feature_names(features: str | Iterable[str]) -> list[str]:
    names = list(features) if pd.api.types.is_list_like(features) else [features]
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"features must be the names of columns, not {features!r:.80}")
    return list(dict.fromkeys(names))  # type: ignore[arg-type]


def code_features(table: pd.DataFrame, names: list[str]) -> tuple[Ints, list[tuple[str, str]]]:
    """A code for each row's value in each column, or -1, and the column and value of each code."""
    codes, values = np.empty((len(table), len(names)), np.int64), list[tuple[str, str]]()
    for j, name in enumerate(names):
        own, labels = code_labels(text_series(tidy_column(table[name])))
        if len(labels) <= _FEW_VALUES and table[name].dtype != "category":
            refuse_twins(labels, f"the column {name}")
        codes[:, j] = np.where(own < 0, -1, own + len(values))
        values += [(name.casefold(), label) for label in labels]
    return codes, values


def match_meanings(
    given: Any, table: pd.DataFrame, forms: pd.Index, pseudowords: Any, length: int | None
) -> tuple[Floats, Bools]:
    """A new matrix with each form's meaning, or 0 for a pseudoword, and which forms are words.

    Meanings that are labelled with forms are looked up. `pseudowords` is True for those that lack
    a meaning, or marks some rows.
    """
    source = given if isinstance(given, str | os.PathLike | Mapping) else _as_matrix(given)
    if not isinstance(source, pd.DataFrame) or _is_by_label(source.index, forms, table.index):
        frame, rows = find("meanings", source, forms, "form")
    elif len(source) != len(forms):
        lacking = getattr(given, "attrs", {}).get("missing")
        raise InputError(
            f"there are {len(forms):,} forms and {len(source):,} meanings; each form needs one"
            + (f", and the file of vectors lacked {some(lacking)}" if lacking else "")
        )
    else:
        labels = source.index
        is_labelled = isinstance(given, pd.DataFrame) or not isinstance(labels, pd.RangeIndex)
        of_rows = not is_text(labels) or set(labels) == set(table.index)  # and not of lemmas
        if labels.name == "row" or (is_labelled and of_rows and not labels.equals(forms)):
            check_labels(table, labels, "meanings")
        frame, rows = source, np.arange(len(forms))
        if pseudowords is True:
            rows[frame.isna().all(axis=1).to_numpy()] = -1
    is_word = rows >= 0 if pseudowords is True else ~_marked(table, forms, pseudowords)
    words = forms[is_word]
    S = _checked(take("meanings", frame, rows[is_word], words, "form"), words, length)
    if is_word.all():
        return S, is_word
    padded = np.zeros((len(forms), S.shape[1]))
    padded[is_word] = S
    return padded, is_word


def _marked(table: pd.DataFrame, forms: pd.Index, pseudowords: Any) -> Bools:
    if pseudowords is False:
        return np.zeros(len(table), bool)
    marks = by_row(table, pseudowords, "pseudowords", forms)
    if len(other := marks[~marks.isin([True, False, 0, 1])]):
        raise InputError(f"pseudowords must be True or False, not {other.tolist()[0]!r}")
    return marks.to_numpy(bool)


def without_forms(given: Any, length: int) -> tuple[pd.DataFrame, Floats]:
    """A table with only the labels of some meanings, and the meanings."""
    if isinstance(given, Mapping):
        frame = _as_matrix([*given.values()]).set_axis([*given])
    else:
        frame = _as_matrix(read_vectors(given) if isinstance(given, str | os.PathLike) else given)
    if not len(frame):
        raise InputError("there are no meanings")
    labels = frame.index.astype(object)
    S = _checked(take("meanings", frame, np.arange(len(frame)), labels, "form"), labels, length)
    return pd.DataFrame(index=frame.index), S


def _as_matrix(given: Any) -> pd.DataFrame:
    """Meanings as a table with a row for each. One vector is one meaning."""
    if isinstance(given, pd.DataFrame):
        return given
    if hasattr(given, "dims") and given.ndim == 2:
        return as_frame(given.T if given.dims[0] == "dimension" else given)
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError("meanings must be equally long vectors of numbers") from None
    if values.ndim not in (1, 2):
        raise InputError(f"meanings must have a row for each form, not the shape {values.shape}")
    return as_frame(np.atleast_2d(values))


def _checked(S: Floats, labels: pd.Index, length: int | None) -> Floats:
    """Return `S`, if its rows are of that length and each can be correlated."""
    if not len(S):
        return S.reshape(0, length or 0)
    if length not in (None, S.shape[1]):
        raise InputError(f"the meanings have {S.shape[1]:,} dimensions, and the lexicon {length:,}")
    if (constant := (S[:, :1] == S).all(axis=1)).any():
        raise InputError(
            f"the meaning of {labels[constant.argmax()]!r} is the same on every dimension, so it "
            "has no correlation with any other; leave it out, or give it another vector"
        )
    return S


def _is_by_label(labels: pd.Index, forms: pd.Index, index: pd.Index) -> bool:
    """Rows may also be labelled with something else, such as the lemmas of spoken forms."""
    if not is_text(labels) or (labels.name == "row" and labels.equals(index)):
        return False
    if labels.name == "form":  # a lexicon's own meanings
        return not labels.equals(forms)
    if len(labels) != len(forms):
        return bool(forms.isin(labels).any())
    found = forms.isin(labels)
    return bool((labels.is_unique or found.all()) and (found & (forms != np.asarray(labels))).any())
