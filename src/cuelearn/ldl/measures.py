"""Predictors of how people process forms, from Ŝ and from Ĉ."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_option
from cuelearn.core.labels import Ragged
from cuelearn.ldl.items import Items, Learnt
from cuelearn.ldl.neighbours import neighbours
from cuelearn.ldl.vectors import correlations, map_rows, moments, over
from cuelearn.ndl.equilibrium.danks import incidence

Columns = dict[str, Any]

_OF_NEIGHBOURS = ["rank", "nearest_correlation", "mean_correlation", "density", "nearest_distance"]
OF_FORM = ["l1_form", "form_correlation", "support", "last_support"]
MEASURES = ["target_correlation", *_OF_NEIGHBOURS, "l1_meaning", *OF_FORM, "unknown_cues"]
_DENSITY = 8  # neighbours
_BLOCK = 256  # forms


def check_measures(columns: str | Iterable[str] | None) -> list[str]:
    asked = MEASURES if columns is None else [columns] if isinstance(columns, str) else columns
    return [check_option("columns", name, MEASURES) for name in asked]


def measure(learnt: Learnt, items: Items, asked: list[str], executor: Any) -> Columns:
    """The measures of the lexicon as it stands."""
    predicted = items.C @ learnt.F
    found = of_meaning(learnt, items, predicted, asked, (items.C, learnt.F), executor)
    if set(asked) & set(OF_FORM):
        shared = spoken(items, predicted), learnt.G, items.paths
        parts = map_rows(
            _of_block, shared, len(items), _BLOCK, executor=executor, label="measuring"
        )
        found |= stacked(parts)
    return {name: found[name] for name in asked}


def spoken(items: Items, predicted: Floats) -> Floats:
    """The meanings that G maps to forms: a word's own, and for a pseudoword, what it evokes."""
    return items.S if items.is_word.all() else np.where(items.is_word[:, None], items.S, predicted)


def stacked(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def of_meaning(
    learnt: Learnt,
    items: Items,
    predicted: Floats,
    asked: list[str],
    factors: tuple[Any, Floats] | None = None,
    executor: Any = None,
) -> Columns:
    """At least the `asked` measures that do not need G. `factors` are as in `neighbours`."""
    own = correlations(predicted, items.S)
    found: Columns = {"target_correlation": own, "unknown_cues": items.unknown_cues}
    if "l1_meaning" in asked:
        found["l1_meaning"] = np.abs(predicted).sum(axis=1)
    if set(asked) & set(_OF_NEIGHBOURS):
        known, _ = learnt.known(items)
        near = neighbours(predicted, factors, known, _DENSITY, own, executor)
        apart = known[near.closest]
        apart -= predicted
        found["rank"] = np.where(np.isnan(own), np.nan, 1 + near.n_higher)
        found["nearest_correlation"] = near.r[:, 0]
        found["mean_correlation"] = near.mean_r
        found["density"] = near.r.mean(axis=1)
        found["nearest_distance"] = np.sqrt(np.einsum("ij,ij->i", apart, apart))
    return found


def of_form(predicted: Floats, paths: Ragged) -> Columns:
    """The measures of some rows of Ĉ, which is overwritten."""
    n, n_cues = predicted.shape
    counts = incidence(paths, n_cues + 1)[:, :n_cues].tocoo()  # without the unknown cues
    along, last = predicted[counts.row, counts.col], paths.codes[paths.starts[1:] - 1]
    means, lengths = moments(predicted)
    n_own = np.bincount(counts.row, minlength=n)  # a row of C has this many ones
    covariance = np.bincount(counts.row, along, n) - n_own * means
    return {
        "form_correlation": over(covariance, lengths * np.sqrt(n_own * (1 - n_own / n_cues))),
        "support": np.bincount(counts.row, along * counts.data, n).astype(float),
        "last_support": np.where(last < n_cues, predicted[np.arange(n), last % n_cues], 0),
        "l1_form": np.abs(predicted, out=predicted).sum(axis=1),
    }


def _of_block(shared: tuple[Floats, Floats, Ragged], rows: slice) -> Columns:
    S, G, paths = shared
    return of_form(S[rows] @ G, paths.take(np.arange(rows.start, rows.stop)))
