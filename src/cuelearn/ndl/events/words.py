"""A column of words as cues and outcomes."""

import dataclasses
import logging
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cuelearn.core.checks import check_option
from cuelearn.core.errors import InputError
from cuelearn.io.tables import describe_place
from cuelearn.io.tables.cells import text_series
from cuelearn.ndl.events.blocks import side_of
from cuelearn.ndl.events.coded import SEPARATOR, Events, Side
from cuelearn.ndl.events.coding import WordCoding, is_lower, unknown_coding
from cuelearn.ndl.events.ngrams import check_sizes


def choose_coding(
    weights: Any, column: pd.Series, grams: Any, tokenized: Any, sep_token: Any, lower_case: Any
) -> WordCoding:
    """The coding that the user gives, completed from the weights that the words are meant for."""
    given: dict[str, Any] = {}
    if grams is not None:
        given["grams"] = tuple(check_sizes(grams))
    if sep_token is not None and not (isinstance(sep_token, str) and sep_token):
        raise InputError(f"sep_token must be some text, not {sep_token!r}")
    if check_option("tokenized", tokenized, (True, False, None)) is False or sep_token:
        given["sep_token"] = "" if tokenized is False else sep_token
    if check_option("lower_case", lower_case, (True, False, None)) is not None:
        given["lower_case"] = bool(lower_case)

    recorded = None if weights is None else WordCoding.recorded(weights.attrs)
    if tokenized and not sep_token:
        given["sep_token"] = (recorded and recorded.sep_token) or "."
    if recorded or weights is None:
        return dataclasses.replace(recorded or WordCoding(), **given)
    cues = weights.indexes["cue"]
    if "grams" in given:
        return dataclasses.replace(WordCoding(lower_case=is_lower(cues)), **given)
    if (shown := WordCoding.shown_by(cues)) is None:
        raise unknown_coding(cues)
    coding = dataclasses.replace(shown, **given)
    # Tokens of one letter give the same cues as letters do, but then no cue has their separator.
    letters = set("".join(cues.tolist()) + coding.sep_token)
    words = [_clean(word, coding) for word in text_series(column).unique()]
    if 2 * sum(not letters.issuperset(word) and not word.isalpha() for word in words) > len(words):
        raise unknown_coding(cues)
    logging.getLogger("cuelearn").info(
        f"to judge by the weights' cues, words are coded as {coding}"
    )
    return coding


def check_capitals(events: Events, weights: Any) -> None:
    """Refuse "Hand" for weights that kept capitals, never saw one, and know "hand"."""
    coding, table = events.coding, events.table
    if coding and table is not None and not coding.lower_case and is_lower(weights.indexes["cue"]):
        for word in (_clean(word, coding) for word in text_series(table[events.words]).unique()):
            if word != word.lower() and word.lower() in weights.indexes["outcome"]:
                raise InputError(
                    f"the list has {word!r}, and the weights only {word.lower()!r}; give "
                    "lower_case=True (--lower-case) if they are one, or else False (--keep-case)"
                )


def word_sides(
    column: pd.Series, coding: WordCoding, as_outcomes: bool, where: str
) -> tuple[Side, Side | None]:
    """Each row's cues and, if they are wanted as outcomes, its word."""
    try:
        index, distinct = pd.factorize(text_series(column), use_na_sentinel=False)
    except TypeError:
        raise InputError(f"{where}: {column.name} must have one word in each cell") from None
    words = [_clean(word, coding) for word in distinct.tolist()]
    allowed = coding.sep_token if SEPARATOR in coding.sep_token and not as_outcomes else ""
    for i, word in enumerate(words):
        if not word or SEPARATOR in word.replace(allowed, ""):
            problem = f"{word!r} holds '_', which separates labels" if word else "is missing"
            place = describe_place(column.index, int(np.argmax(index == i)))
            raise InputError(
                f"{where}, {place}: {column.name} {problem}; mend it, or leave such rows out with "
                "rows (--rows)"
            )

    texts = pa.array(words, pa.large_string())
    cues = side_of(texts, coding.grams, coding.sep_token).at(index)
    return cues, side_of(texts).at(index) if as_outcomes else None


def _clean(word: Any, coding: WordCoding) -> str:
    """A word as it is cut, or "" for none. Soft hyphens go, as they do from running text."""
    word = word.strip().replace("\u00ad", "") if isinstance(word, str) else ""
    return unicodedata.normalize("NFC", word.lower() if coding.lower_case else word)
