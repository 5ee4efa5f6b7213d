"""Events from running text."""

import itertools
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.arrays import Ints
from cuelearn.core.checks import check_count, check_memory, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged, code_labels, ranges
from cuelearn.core.tasks import progress
from cuelearn.io.streams import Lines, check_input, count_lines, open_bytes
from cuelearn.ndl.events.blocks import side_of
from cuelearn.ndl.events.coded import SEPARATOR, Events, Side
from cuelearn.ndl.events.coding import BOUNDARY, WordCoding
from cuelearn.ndl.events.ngrams import check_sizes

_BLOCK_BYTES, _BLOCK_LINES = 2**23, 2**16
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts
_SOFT_HYPHEN = "\u00ad"  # only a hint of where a line may break
_END_OF_DOCUMENT = r"(?i)---end\.of\.document---"  # pyndl's marker, which is not text


def text_to_events(
    text: str | os.PathLike[str] | Iterable[str],
    *,
    cues: Literal["letters", "words"] = "letters",
    grams: int | Sequence[int] = 3,
    window: int | tuple[int, int] | Literal["line"] | None = None,
    lower_case: bool = True,
    keep: str = "",
    min_count: int = 1,
    max_words: int | None = None,
    remove_duplicates: bool = True,
    encoding: str = "utf-8",
) -> Events:
    """Make learning events from running text, in the order of the text.

    A word is a run of letters of any script, with their combining marks, normalised to NFC. No
    event reaches past the end of a line, or past pyndl's marker `---END.OF.DOCUMENT---`.

    | `cues` | `window` | An event's cues | Its outcomes |
    |---|---|---|---|
    | `"letters"` | none | a word's n-grams | the word |
    | `"letters"` | n | the n-grams of n words in a row, with `#` between them | those words |
    | `"letters"` | `"line"` | likewise, of a line | its words |
    | `"words"` | n, or (before, after) | a word's neighbours | the word |
    | `"words"` | `"line"`, or none | a line's words | the same words |

    Args:
        text: The path of a text file, which may be compressed, or any iterable of lines.
        cues: `"letters"` predicts words from their spelling, and `"words"` from their context.
        grams: The number of letters in a cue, from 1 to 100, or a list of such sizes. It has no
            effect where the cues are words.
        window: How many words an event covers, as the table shows. Wide windows give events with
            many cues, which need lower learning rates.
        lower_case: True takes "Hand" and "hand" as the same word.
        keep: A string of other characters that count as letters, such as `"'-"` or the digits.
            It cannot hold spaces, `_` or `#`.
        min_count: Words that occur less often than this are left out, and their neighbours close
            up. Leaving out rare words makes the weights much smaller.
        max_words: If this is given, only so many of the most frequent words are kept.
        remove_duplicates: True writes a label once in an event. False writes it as often, and in
            the same order, as the text has it. For the repeats to count, pass False to the
            function that learns, too.
        encoding: The encoding of the file, such as `"cp1252"`.

    Returns:
        The events, which `learn`, `estimate_weights` and `write_events` take. Weights that are made
        from them record `grams` and `lower_case`, so that a word list can be coded alike.

    Examples:
        >>> from cuelearn import ndl
        >>> ndl.text_to_events(["Green tea."]).to_frame()
                          Cues Outcomes  Frequency
        0  #gr_een_en#_gre_ree    green          1
        1          #te_ea#_tea      tea          1
        >>> ndl.text_to_events(["Hot green tea."], cues="words", window=(2, 0)).to_frame()
                Cues Outcomes  Frequency
        0        hot    green          1
        1  green_hot      tea          1
    """
    check_option("cues", cues, ("letters", "words"))
    sizes, reach = check_sizes(grams), _check_window(window, cues)
    min_count = check_count("min_count", min_count, 0)
    max_words = None if max_words is None else check_count("max_words", max_words)
    words, lines = _read_words(text_blocks(text, encoding), lower_case, _separators(keep))
    lines = _frequent(lines, min_count, max_words)

    def side(rows: Ragged) -> Side:
        return Side(words, rows, np.arange(rows.n_rows))

    each_word = side(Ragged.from_lengths(np.ones(len(words), int), np.arange(len(words))))
    if cues == "words" and reach is not None:
        rows, has_cues = _neighbours(lines, *reach)
        sides = side(rows).compact(), each_word.at(lines.codes[has_cues]).compact()
    else:
        if reach is None:
            phrases = side(lines).at(lines.lengths > 0)
        else:
            phrases = each_word.at(lines.codes) if reach[0] == 1 else side(_runs(lines, reach[0]))
        sides = (phrases := phrases.compact()), phrases
        if cues == "letters":
            sides = side_of(phrases.row_texts(BOUNDARY), sizes).at(phrases.index), phrases
    if remove_duplicates:
        sides = sides[0].distinct(), sides[1].distinct()
    coding = WordCoding(tuple(sizes) if cues == "letters" else (), "", bool(lower_case))
    return Events(*sides, np.ones(len(sides[0].index)), coding)


def _check_window(window: Any, cues: str) -> tuple[int, int] | None:
    """None stands for the line."""
    if window is None:
        return (1, 1) if cues == "letters" else None
    if isinstance(window, str):
        check_option("window", window, ["line"])
        return None
    if not pd.api.types.is_list_like(window):
        return (check_count("window", window, high=2**31),) * 2
    sides = [check_count("window", side, 0, 2**31) for side in window]
    if cues != "words" or len(sides) != 2 or not any(sides):
        raise InputError(
            "a window of (before, after) is for words as cues, and must hold at least one word; "
            f"{window!r} was given for {cues}"
        )
    return sides[0], sides[1]


def _separators(keep: str) -> str:
    """A pattern for what stands between words."""
    if not isinstance(keep, str) or any(c.isspace() or c in SEPARATOR + BOUNDARY for c in keep):
        raise InputError(f"keep must be characters other than spaces, _ and #, not {keep!r}")
    return r"[^\pL\pM" + "".join(rf"\x{{{ord(c):x}}}" for c in keep + _JOINERS) + "]+"


def text_blocks(text: Any, encoding: str) -> Iterator[str]:
    """Runs of whole lines."""
    if isinstance(text, str | os.PathLike):
        if "\n" in str(text) or len(str(text)) > 4096:
            raise InputError("text is a path or a list of lines; for a string, use .splitlines()")
        path, line = check_input(text), 1
        with open_bytes(path) as stream:
            source = Lines(stream, path, encoding)
            while data := source.read(_BLOCK_BYTES):
                yield source.decode(data, line)
                line += count_lines(data)
        return
    if isinstance(text, pd.DataFrame | Mapping) or not isinstance(text, Iterable):
        raise InputError(f"text must be a path or a list of lines, not {type(text).__name__}")
    numbered = enumerate(text, 1)
    while block := list(itertools.islice(numbered, _BLOCK_LINES)):
        for line, content in block:
            if not isinstance(content, str):
                raise InputError(f"line {line} of the text is {content!r:.80}, which is not text")
        yield "\n".join(content for _, content in block)


def _read_words(
    blocks: Iterator[str], lower_case: bool, separators: str
) -> tuple[pd.Index, Ragged]:
    """The sorted vocabulary, and the words of each line."""
    parts, found = [], [pa.array([], pa.large_string())]
    with progress("reading text", None) as advance:
        for block in blocks:
            whole = pa.array([block.replace("\r", "\n")], pa.large_string())
            lines = pc.split_pattern(
                pc.replace_substring_regex(whole, _END_OF_DOCUMENT, "\n"), "\n"
            )
            # Text repeats itself, so the slow steps are done once for each run between spaces.
            runs = pc.ascii_split_whitespace(lines.values)
            coded = runs.values.dictionary_encode()
            distinct = "\n".join(coded.dictionary.to_pylist()).replace(_SOFT_HYPHEN, "")
            distinct = unicodedata.normalize("NFC", distinct.lower() if lower_case else distinct)
            pieces = pa.array(distinct.split("\n"), pa.large_string())
            pieces = pc.split_pattern_regex(pieces, separators)
            flat = pc.utf8_trim(pieces.values, _JOINERS)
            is_word = pc.match_substring_regex(flat, r"[\pL\pN]").to_numpy(zero_copy_only=False)
            in_runs = Ragged(pieces.offsets.to_numpy(), np.arange(len(flat)) + sum(map(len, found)))
            words = in_runs.where(is_word).take(coded.indices.to_numpy())
            parts.append(Ragged(words.starts[runs.offsets.to_numpy()], words.codes))
            found.append(flat)
            advance(len(words.codes))
    codes, labels = code_labels(pd.arrays.ArrowExtensionArray(pa.concat_arrays(found)))
    lines = Ragged.join(parts)
    return pd.Index(labels.tolist()), Ragged(lines.starts, codes.astype(np.uint32)[lines.codes])


def _frequent(lines: Ragged, min_count: int, max_words: int | None) -> Ragged:
    """The lines without their rare words."""
    counts = np.bincount(lines.codes)
    kept = counts >= min_count
    if max_words is not None:  # of equally frequent words, the first in the alphabet stay
        kept[np.argsort(-counts, kind="stable")[max_words:]] = False
    return lines.where(kept[lines.codes]) if counts[~kept].any() else lines


def _cut(codes: Ints, first: Ints, lengths: Ints) -> Ragged:
    """Rows that are ranges of `codes`, which may overlap."""
    check_memory("these events", 28.0 * lengths.sum(), "use a smaller window, or less text")
    return Ragged.from_lengths(lengths, codes[ranges(first, lengths)])


def _neighbours(lines: Ragged, before: int, after: int) -> tuple[Ragged, Any]:
    """The neighbours of each word that has some, and which words those are."""
    at = np.arange(len(lines.codes))
    left = np.minimum(before, at - np.repeat(lines.starts[:-1], lines.lengths))
    right = np.minimum(after, np.repeat(lines.starts[1:], lines.lengths) - at - 1)
    first, lengths = np.column_stack([at - left, at + 1]), np.column_stack([left, right])
    halves, has_cues = _cut(lines.codes, first.ravel(), lengths.ravel()), left + right > 0
    return Ragged.from_lengths((left + right)[has_cues], halves.codes), has_cues


def _runs(lines: Ragged, n: int) -> Ragged:
    """A window of n words slides into each line and out of it, so every word is in n events."""
    size = np.minimum(n, lines.lengths)
    counts = np.maximum(0, lines.lengths + size - 1)
    start, stop = np.repeat(lines.starts[:-1], counts), np.repeat(lines.starts[1:], counts)
    end = ranges(lines.starts[:-1] + 1, counts)
    first = np.maximum(start, end - np.repeat(size, counts))
    return _cut(lines.codes, first, np.minimum(end, stop) - first)
