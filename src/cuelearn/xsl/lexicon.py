"""Lexicons: which word means which object, and how well a learned matrix agrees."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.core.spelling import NEVER_A_LABEL, refuse_near_misses, spelling, typed
from cuelearn.io.folders import is_several
from cuelearn.io.tables import read_table
from cuelearn.xsl.vocabulary import is_missing


def lexicon_pairs(lexicon: Any) -> list[tuple[str, str]]:
    """The distinct (word, object) pairs of a mapping, a list of pairs, or a table."""
    if isinstance(lexicon, pd.DataFrame | str | os.PathLike) or _is_files(lexicon):
        table = read_table(lexicon, columns=("word", "object"), text=True)[["word", "object"]]
        rows = ([typed(cell.strip()) for cell in row] for row in table.dropna().to_numpy())
        lexicon = [row for row in rows if NEVER_A_LABEL.isdisjoint(row)]
    elif hasattr(lexicon, "items"):
        lexicon = [
            (word, referent)
            for word, meant in lexicon.items()
            for referent in (meant if pd.api.types.is_list_like(meant) else [meant])
        ]
    pairs = list(lexicon) if isinstance(lexicon, Iterable) else [lexicon]
    for pair in pairs:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"a lexicon holds (word, object) pairs, not {pair!r}")
    named = (pair for pair in pairs if not any(map(is_missing, pair)))  # a word may name nothing
    return list(dict.fromkeys((spelling(word), spelling(o)) for word, o in named))


def _is_files(lexicon: Any) -> bool:
    """A list of words alone is a slip, and is reported as one."""
    return is_several(lexicon) and all(Path(path).suffix for path in lexicon)


def as_matrix(matrix: Any, name: str) -> pd.DataFrame:
    """A labelled word × object matrix of finite numbers."""
    if hasattr(matrix, "dims"):
        if set(matrix.dims) != {"word", "object"} or not {"word", "object"} <= set(matrix.coords):
            raise InputError(f"{name} must have the labelled dimensions word and object")
        matrix = matrix.transpose("word", "object").to_pandas()
    if not isinstance(matrix, pd.DataFrame):
        raise InputError(f"{name} needs labels: give a word × object DataArray or DataFrame")
    for axis, kind in zip(matrix.axes, ("word", "object"), strict=True):
        if (twice := (axis if axis.dtype.kind == "i" else axis.map(spelling)).duplicated()).any():
            raise InputError(f"{name} has the {kind} {axis[twice][0]!r} twice")
    try:
        matrix = matrix.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers ({error})") from None
    if not np.isfinite(matrix.to_numpy()).all():
        row = matrix.index[~np.isfinite(matrix.to_numpy()).all(axis=1)][0]
        raise InputError(f"{name} has a missing or infinite value for the word {row!r}")
    return matrix


@dataclass(frozen=True)
class LexiconScore:
    """The learned lexicon with the best F-score.

    Attributes:
        f_score: The harmonic mean of precision and recall.
        precision: The share of its pairs that are in the gold lexicon.
        recall: The share of the gold lexicon's pairs that are in it.
        threshold: The smallest share of a word's strength that enters it.
        pairs: Its `word`, `object`, `share` and whether each is `correct`, strongest first.
        curve: The same four figures at each threshold that adds a correct pair.
    """

    f_score: float
    precision: float
    recall: float
    threshold: float
    pairs: pd.DataFrame = field(repr=False)
    curve: pd.DataFrame = field(repr=False)


def score_lexicon(matrix: Any, gold: Any) -> LexiconScore:
    """Compare what a model has learned from a corpus with a gold lexicon of right meanings.

    Each word's strengths are scaled to sum to 1, with negative ones as 0. The learned lexicon is
    every word-object pair whose share reaches a threshold. Any such pair that is not in the gold
    lexicon is an error, and a gold pair that was never seen is a miss. The threshold is the one
    that gives the best F-score, so the score is the most that the model could get.

    Args:
        matrix: The model's finite strengths, such as `run.fits[0].matrix`. It is a DataArray with
            the dimensions `word` and `object`, or a DataFrame with a row for each word.
        gold: The right pairs. Give a mapping from the word to its object or to a list of them, a
            list of `(word, object)` pairs, or a table (or its path) with the columns `word` and
            `object`. Words that it leaves out are taken to name nothing.

    Returns:
        The F-score, precision and recall, each from 0 to 1, with the threshold and its pairs.

    References:
        Frank, M. C., Goodman, N. D., and Tenenbaum, J. B. (2009). Using speakers' referential
        intentions to model early cross-situational word learning. *Psychological Science*, 20,
        578–585.

    Examples:
        The word "the" is heard with both objects, so its shares stay below the threshold.

        >>> from cuelearn import xsl
        >>> corpus = xsl.Condition([["the", "dog"], ["the", "cup"]], [["DOG"], ["CUP"]])
        >>> matrix = xsl.run(xsl.Cooccurrence(), corpus).fits[0].matrix
        >>> xsl.score_lexicon(matrix, {"dog": "DOG", "cup": "CUP"})
        LexiconScore(f_score=1.0, precision=1.0, recall=1.0, threshold=1.0)
    """
    frame, pairs = as_matrix(matrix, "matrix"), lexicon_pairs(gold)
    row, column = ({spelling(x): i for i, x in enumerate(axis)} for axis in frame.axes)
    for known, named in zip((row, column), zip(*pairs, strict=True), strict=False):
        refuse_near_misses(named, known, "the gold lexicon, with the matrix,")
    right = np.zeros(frame.shape, bool)
    for word, referent in pairs:
        if word in row and referent in column:
            right[row[word], column[referent]] = True
    if not right.any():
        raise InputError("no pair of the gold lexicon has its word and its object in the matrix")
    shares = frame.to_numpy().clip(min=0)
    np.divide(shares, shares.sum(axis=1, keepdims=True), out=shares, where=shares > 0)
    shares = shares.round(12)  # so that rounding in the model does not split equal shares
    # F can peak only where a correct pair has just entered.
    thresholds, entering = np.unique(shares[right & (shares > 0)], return_counts=True)
    if not len(thresholds):
        thresholds, entering = np.ones(1), np.zeros(1, int)
    found = np.sort(shares[shares >= thresholds[0]])
    n_found, hits = len(found) - np.searchsorted(found, thresholds), entering[::-1].cumsum()[::-1]
    curve = pd.DataFrame(
        {
            "f_score": 2 * hits / (n_found + len(pairs)),
            "precision": hits / np.maximum(n_found, 1),
            "recall": hits / len(pairs),
            "threshold": thresholds,
        }
    )
    best = curve.loc[curve["f_score"].idxmax()].to_dict()
    w, o = np.nonzero(shares >= best["threshold"])
    learned = pd.DataFrame(
        {
            "word": frame.index[w],
            "object": frame.columns[o],
            "share": shares[w, o],
            "correct": right[w, o],
        }
    ).sort_values("share", ascending=False, kind="stable", ignore_index=True)
    return LexiconScore(**best, pairs=learned, curve=curve)
