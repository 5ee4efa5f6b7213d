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
from cuelearn.core.labels import offsets, ranges
from cuelearn.ndl.events.coded import SEPARATOR, joined
from cuelearn.ndl.events.coding import BOUNDARY

_LONGEST_GRAM = 100


def ortho_coding(
    words: str | Iterable[str],
    grams: int | Sequence[int] = 2,
    tokenized: bool = False,
    sep_token: str = ".",
) -> list[str]:
    """Turn words into cues, by cutting each into overlapping runs of letters (n-grams).

    Each word is normalised to NFC and gets a `#` at both ends, so that its first and last letters
    have cues of their own. Single letters (`grams=1`) get no `#`. A word that is shorter than n,
    even with its `#`, is one cue.

    Args:
        words: One word, or a list or column of them. A word cannot be missing or hold `_`.
        grams: The number of letters in a cue, from 1 to 100, or a list of such sizes. Longer cues
            tell words apart better, and make more weights. To predict with weights, use the size
            that they were learnt with: `text_to_events` makes trigrams by default.
        tokenized: True takes as units the parts between `sep_token`, such as phones or syllables,
            in place of letters.
        sep_token: The text that separates those parts. It is not a regular expression.

    Returns:
        A string for each word, with its cues joined by `_`, as a column `Cues` has them.

    References:
        Baayen, R. H., Milin, P., Filipović Đurđević, D., Hendrix, P., and Marelli, M. (2011). An
        amorphous model for morphological processing in visual comprehension based on naive
        discriminative learning. *Psychological Review*, 118, 438–482.

    Examples:
        >>> from cuelearn import ndl
        >>> ndl.ortho_coding(["hand", "as"])
        ['#h_ha_an_nd_d#', '#a_as_s#']
        >>> ndl.ortho_coding("S.i.p", grams=3, tokenized=True)
        ['#Si_Sip_ip#']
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
    cues = None
    for n in sizes:
        grams = joined(*ngrams(words, n, sep_token))
        cues = grams if cues is None else _paste(cues, SEPARATOR, grams)
    return pc.utf8_trim(cues, SEPARATOR) if len(sizes) > 1 else cues  # "" has no unigram


def ngrams(
    words: pa.Array, n: int, sep_token: str | None = None, keep_sep: bool = False
) -> tuple[Ints, pa.Array]:
    """Where each word's n-grams start, and the n-grams of all the words, end to end."""
    sep = sep_token or ""
    padded = words if n == 1 else _paste(BOUNDARY + sep, words, sep + BOUNDARY)
    units, lengths = _tokens(padded, sep) if sep else _letters(padded)
    if not (sep and keep_sep):
        return _ngrams(units, lengths, n)
    starts, grams = _ngrams(_paste(sep, units), lengths, n)
    return starts, pc.utf8_slice_codeunits(grams, len(sep))


def _paste(*parts: Any) -> pa.Array:
    texts = [pa.scalar(x, pa.large_string()) if isinstance(x, str) else x for x in (*parts, "")]
    return pc.binary_join_element_wise(*texts)


def _letters(words: pa.Array) -> tuple[pa.Array, Ints]:
    """Every code point of every word, and how many each word has."""
    data = joined(np.array([0, len(words)]), words, "")[0].as_buffer()
    starts = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80)  # UTF-8's lead bytes
    bounds = pa.py_buffer(np.append(starts, data.size).astype(np.int64, copy=False))
    letters = pa.LargeStringArray.from_buffers(len(starts), bounds, data)
    return letters, pc.utf8_length(words).to_numpy()


def _tokens(words: pa.Array, sep_token: str) -> tuple[pa.Array, Ints]:
    """Every token that is not empty, and how many each word has."""
    lists = pc.split_pattern(words, sep_token)
    kept = pc.binary_length(lists.values).to_numpy() > 0
    owners = pc.list_parent_indices(lists).to_numpy()[kept]
    return lists.values.filter(kept), np.bincount(owners, minlength=len(words))


def _ngrams(units: pa.Array, lengths: Ints, n: int) -> tuple[Ints, pa.Array]:
    counts = np.maximum(lengths - n + 1, np.minimum(lengths, 1))  # a short word is one n-gram
    first = ranges(np.cumsum(lengths) - lengths, counts)
    last = first + np.repeat(np.minimum(lengths, n), counts)
    # The units lie end to end, so an n-gram is a range of their bytes.
    _, bounds, data = units.buffers()
    bounds = np.frombuffer(bounds, np.int64, len(units) + 1)
    start, size = bounds[first], bounds[last] - bounds[first]
    text = np.frombuffer(data or b"", np.uint8)[ranges(start, size)]
    buffers = pa.py_buffer(offsets(size)), pa.py_buffer(text)
    return offsets(counts), pa.LargeStringArray.from_buffers(len(size), *buffers)
