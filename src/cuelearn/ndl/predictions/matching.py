"""Events matched to given weights, and those weights read a few columns at a time."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.tasks import check_stop
from cuelearn.ndl.events.coded import Side, with_label
from cuelearn.ndl.events.coding import BACKGROUND
from cuelearn.ndl.weights import in_store

_TILE = 512  # columns
_TILE_NUMBERS = 2**21  # so that a tile stays in the processor's cache
_READ_NUMBERS = 2**25  # the most that one thread reads from a file at once


class CueSets(NamedTuple):
    """The distinct sets of known cues. Event i has set `which[i]`."""

    rows: Ragged  # positions in `used`, sorted, so that a set is always summed in the same order
    which: Ints
    used: Ints  # the rows of the weights that some event needs


def match_cues(cues: Side, weights: xr.DataArray) -> CueSets:
    """Code cues as those of the weights were coded, leaving out the ones that they lack."""
    known = weights.indexes["cue"]
    place = known.get_indexer(cues.labels)
    background = known.get_indexer([BACKGROUND] if weights.attrs["add_background"] else [])
    background = background[background >= 0]
    used = np.union1d(place[place >= 0], background)
    starts, codes = cues.rows.where((place >= 0)[cues.rows.codes])
    rows = Ragged(starts, np.searchsorted(used, place).astype(np.uint32)[codes])
    if len(background):
        rows = with_label(rows, np.searchsorted(used, background[0]))
    side = Side(known[used], rows, cues.index)
    side = side.distinct(weights.attrs["remove_duplicates"])
    return CueSets(side.rows, side.index, used)


def unknown_cues(cues: Side, weights: xr.DataArray) -> tuple[Ints, Bools]:
    """How many distinct cues of each event the weights lack, and whether they know none of them."""
    new = weights.indexes["cue"].get_indexer(cues.labels) < 0
    if not new.any():
        return np.zeros(len(cues.index), np.int64), np.zeros(len(cues.index), bool)
    if new.all():
        theirs, ours = cues.labels[:3].tolist(), weights.indexes["cue"][:3].tolist()
        raise InputError(
            f"the events share no cue with the weights: they have cues like {theirs}, and the "
            f"weights like {ours}; code both alike, for example with the same grams and "
            "capitals. For a list of words, name their column with words (--words)"
        )
    cues = cues.distinct()
    n_new = cues.rows.where(new[cues.rows.codes]).lengths
    return n_new[cues.index], ((n_new > 0) & (n_new == cues.rows.lengths))[cues.index]


def unknown_labels(side: Side, known: pd.Index) -> list[str]:
    """The labels that are not known, in order of first appearance."""
    new = known.get_indexer(side.labels) < 0
    if not new.any():
        return []
    codes = side.rows.take(pd.unique(side.index)).codes
    return side.labels[pd.unique(codes[new[codes]])].tolist()


def members(group: Ints, n_groups: int) -> Ragged:
    """For each group, the positions at which it stands in `group`."""
    lengths = np.bincount(group, minlength=n_groups)
    return Ragged.from_lengths(lengths, np.argsort(group, kind="stable"))


class Columns:
    """Reads weights by columns, from memory or from a file that may be larger than memory."""

    def __init__(self, weights: xr.DataArray) -> None:
        self.n_cues, self.n_outcomes = weights.shape
        self.on_disk = in_store(weights.variable)
        self.source: Any = weights.variable if self.on_disk else weights.to_numpy()
        chunks = weights.encoding.get("preferred_chunks", {}) if self.on_disk else {}
        self.chunk = chunks.get("outcome", _TILE)

    def spans(self, most: int) -> list[range]:
        """All the columns as at most `most` runs of whole chunks: a task for each."""
        n = self.n_outcomes
        return list(_cut(range(n), self.chunk * max(1, -(-n // (self.chunk * most)))))

    def blocks(self, span: range, n_rows: int) -> Iterator[range]:
        """Parts of the span, each small enough to read `n_rows` of."""
        fits = max(1, _READ_NUMBERS // max(1, n_rows))
        if fits < self.chunk:  # the price of bounded memory is to read a chunk more than once
            width = math.ceil(self.chunk / math.ceil(self.chunk / fits))
            return (block for chunk in _cut(span, self.chunk) for block in _cut(chunk, width))
        return _cut(span, self.chunk * max(1, min(fits // 8, _TILE) // self.chunk))

    def read(self, block: range, rows: Any = slice(None)) -> Any:
        return np.asarray(self.source[rows, block.start : block.stop])

    def tiles(self, span: range, rows: Ints) -> Iterator[tuple[range, Floats]]:
        """A few columns at a time, and a compact copy of those rows of them."""
        width = int(np.clip(_TILE_NUMBERS // max(1, len(rows)), 64, _TILE))
        width = 1 << width.bit_length() - 1
        for block in self.blocks(span, len(rows)) if self.on_disk else _cut(span, width):
            values = self.read(block, rows)
            for start in range(0, len(block), width):
                tile = np.ascontiguousarray(values[:, start : start + width], np.float64)
                yield block[start : start + width], finite(tile)
            del values, tile  # before the next block is read


def _cut(span: range, step: int) -> Iterator[range]:
    for start in range(0, len(span), step):
        check_stop()
        yield span[start : start + step]


def finite(weights: Floats) -> Floats:
    """Check weights as they are read. To scan them all first would read a store twice."""
    if not np.isfinite(weights).all():
        raise InputError("the weights hold a missing or infinite value; expected finite numbers")
    return weights
