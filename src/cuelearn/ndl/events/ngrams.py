"""Words as letter n-grams."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.arrays import Ints
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.ndl.events.coded import SEPARATOR

BOUNDARY = "#"
_LONGEST_GRAM = 100


def ortho_coding(
    words: str | Iterable[str],
    grams: int | Sequence[int] = 2,
    tokenized: bool = False,
    sep_token: str = ".",
) -> list[str]:
    """Code each word as its n-grams, joined by `_`: "hand" becomes "#h_ha_an_nd_d#".

    Words are normalised to NFC and padded with `#`, except for unigrams. A padded word that is
    shorter than n is its own single cue.

    Args:
        words: One word or many.
        grams: The size of the n-grams, or several sizes, which are joined in that order.
        tokenized: Take as units the parts between `sep_token`, such as phones, and not letters.
        sep_token: What separates the parts. It is plain text, not a pattern.
    """
    sizes = check_sizes(grams)
    if tokenized and not (isinstance(sep_token, str) and sep_token):
        raise InputError(f"sep_token must be some text, not {sep_token!r}")
    if isinstance(words, pd.DataFrame) or not isinstance(words, Iterable):
        raise InputError(f"words must be a list or one column, not {type(words).__name__}")
    words = [words] if isinstance(words, str) else np.fromiter(words, object).tolist()
    if not all(issubclass(kind, str) for kind in set(map(type, words))):
        row, word = next((i, w) for i, w in enumerate(words, 1) if not isinstance(w, str))
        raise InputError(f"word {row} is {word!r}, which is missing or is not text")
    distinct = list(dict.fromkeys(words))  # running text repeats its words
    for word in distinct:
        if SEPARATOR in (word.replace(sep_token, "") if tokenized else word):
            row = words.index(word) + 1
            raise InputError(f"word {row}, {word!r}, holds '_', which separates cues")
    normal = pa.array([unicodedata.normalize("NFC", word) for word in distinct], pa.large_string())
    cues = ngram_cues(normal, sizes, sep_token if tokenized else None).to_pylist()
    return list(map(dict(zip(distinct, cues, strict=True)).__getitem__, words))


def check_sizes(grams: Any) -> list[int]:
    """`grams` as a list of sizes."""
    sizes = list(grams) if pd.api.types.is_list_like(grams) else [grams]
    if not sizes:
        raise InputError("grams must have at least one size")
    return [check_count("grams", size, high=_LONGEST_GRAM) for size in sizes]


def ngram_cues(words: pa.Array, sizes: Sequence[int], sep_token: str | None = None) -> pa.Array:
    """Each word's n-grams, joined by underscores."""
    edge = BOUNDARY + (sep_token or ""), (sep_token or "") + BOUNDARY
    cues = None
    for n in sizes:
        padded = words if n == 1 else _paste(edge[0], words, edge[1])
        joined = _ngrams(*(_tokens(padded, sep_token) if sep_token else _letters(padded)), n)
        cues = joined if cues is None else _paste(cues, SEPARATOR, joined)
    return pc.utf8_trim(cues, SEPARATOR) if len(sizes) > 1 else cues  # "" has no unigram


def _paste(*parts: Any) -> pa.Array:
    texts = [_text(part) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*texts)


def _letters(words: pa.Array) -> tuple[pa.Array, Ints]:
    """Every code point of every word, and how many each word has."""
    whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(words)], words), _text(""))
    data = whole[0].as_buffer()
    starts = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80)  # UTF-8's lead bytes
    offsets = pa.py_buffer(np.append(starts, data.size).astype(np.int64, copy=False))
    letters = pa.LargeStringArray.from_buffers(len(starts), offsets, data)
    return letters, pc.utf8_length(words).to_numpy()


def _tokens(words: pa.Array, sep_token: str) -> tuple[pa.Array, Ints]:
    """Every token that is not empty, and how many each word has."""
    lists = pc.split_pattern(words, sep_token)
    kept = pc.binary_length(lists.values).to_numpy() > 0
    owners = pc.list_parent_indices(lists).to_numpy()[kept]
    return lists.values.filter(kept), np.bincount(owners, minlength=len(words))


def _ngrams(units: pa.Array, lengths: Ints, n: int) -> pa.Array:
    counts = np.maximum(lengths - n + 1, np.minimum(lengths, 1))  # a short word is one n-gram
    offsets = np.concatenate([[0], np.cumsum(counts)])
    first = np.arange(offsets[-1]) + np.repeat(np.cumsum(lengths) - lengths - offsets[:-1], counts)
    last = first + np.repeat(np.minimum(lengths, n), counts)
    # The units lie end to end, so an n-gram is a range of their bytes.
    _, bounds, data = units.buffers()
    bounds = np.frombuffer(bounds, np.int64, len(units) + 1)
    start, size = bounds[first], bounds[last] - bounds[first]
    ends = np.concatenate([[0], np.cumsum(size)])
    source = np.arange(ends[-1]) + np.repeat(start - ends[:-1], size)
    text = np.frombuffer(data or b"", np.uint8)[source]
    grams = pa.LargeStringArray.from_buffers(len(size), pa.py_buffer(ends), pa.py_buffer(text))
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, grams), _text(SEPARATOR))


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, pa.large_string())
