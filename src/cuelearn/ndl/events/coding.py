"""How words were turned into cues, so that later words can be coded in the same way."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_count, check_option
from cuelearn.core.errors import InputError
from cuelearn.io.matrices.labels import some

BOUNDARY = "#"
BACKGROUND = "Environ"
"""The cue that `add_background` puts in every event."""


@dataclasses.dataclass(frozen=True)
class WordCoding:
    """The sizes of a word's n-grams, what separates its tokens, and whether capitals are lowered.

    With no size, a word is its own cue. With no `sep_token`, the units are letters.
    """

    grams: tuple[int, ...] = (3,)
    sep_token: str = ""
    lower_case: bool = False

    @classmethod
    def recorded(cls, attrs: Mapping[Any, Any]) -> Self | None:
        """The coding that weights record, if they do."""
        if "grams" not in attrs:
            return None
        lower_case = check_option("lower_case", attrs.get("lower_case", False), (True, False))
        grams = tuple(check_count("grams", n) for n in np.ravel(attrs["grams"]).tolist())
        return cls(grams, attrs.get("sep_token") or "", bool(lower_case))

    @classmethod
    def shown_by(cls, cues: pd.Index) -> Self | None:
        """The coding of weights that record none, if their cues can only be n-grams of letters.

        That is so if the longest cues start and end words, and the shorter ones are just the
        parts of those. Tokens of several letters would give other lengths, and single letters
        could be any cues at all.
        """
        labels = {cue for cue in cues.tolist() if cue != BACKGROUND}
        n = max(map(len, labels), default=0)
        longest = {cue for cue in labels if len(cue) == n}
        if n < 2 or not all(BOUNDARY in {cue[end] for cue in longest} for end in (0, -1)):
            return None
        # A word that is shorter than n is one cue, and says nothing of the other sizes.
        short = {cue for cue in labels - longest if len(cue) > 1 and cue[0] == cue[-1] == BOUNDARY}
        whole, sizes = longest | short, {len(cue) for cue in labels - short}
        parts = {cue[i : i + k] for cue in whole for k in sizes for i in range(len(cue) - k + 1)}
        if (parts | short) - {BOUNDARY} != labels - {BOUNDARY}:
            return None
        return cls(tuple(sorted(sizes)), "", is_lower(cues))

    @property
    def attrs(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"grams": list(self.grams)}

    def cuts_like(self, other: Self) -> bool:
        """Whether both give a word the same cues, apart from its capitals."""
        return (set(self.grams), self.sep_token) == (set(other.grams), other.sep_token)

    def could_give(self, cues: pd.Index) -> bool:
        """Whether cues of unknown origin have the lengths that this coding gives."""
        return bool(self.sep_token or not self.grams) or all(
            len(cue) in self.grams or cue == BACKGROUND or cue[:1] == cue[-1:] == BOUNDARY
            for cue in cues.tolist()
        )

    def __str__(self) -> str:
        units = f"tokens between {self.sep_token!r}" if self.sep_token else "letters"
        cut = f"{' and '.join(f'{n}-grams' for n in self.grams)} of {units}"
        return (cut if self.grams else "whole words") + ", in lower case" * self.lower_case


def check_no_background(cues: pd.Index) -> None:
    """Refuse to add the background to events that have a cue of that name."""
    if BACKGROUND in cues:
        raise InputError(
            f"the events already have a cue {BACKGROUND!r}, which add_background would add; "
            "rename it, or leave add_background off"
        )


def is_lower(cues: pd.Index) -> bool:
    """Whether no cue has a capital, so that a word can match them only in lower case."""
    text = "".join(cue for cue in cues.tolist() if cue != BACKGROUND)
    return text == text.lower()


def coding_attrs(coding: WordCoding | None) -> dict[str, Any]:
    """What weights record of a coding, which may be unknown."""
    return {} if coding is None else coding.attrs


def unknown_coding(cues: pd.Index) -> InputError:
    """The error for weights that neither record nor show how to code a word."""
    return InputError(
        f"the weights do not record how words were turned into their cues ({some(cues[:6])}); "
        "give grams (--grams), and for phones or syllables sep_token (--sep-token). If whole "
        "words were the cues, name the column as cues (--cues) and not as words"
    )


def joint_coding(earlier: Any, new: WordCoding | None, cues: pd.Index) -> WordCoding | None:
    """The coding of weights that went on from `earlier` ones, with these cues in that coding."""
    if earlier is None:
        return new
    old = WordCoding.recorded(earlier.attrs)
    if old is None:
        return new if new and new.could_give(earlier.indexes["cue"]) else None
    if old.cuts_like(new) if new else old.could_give(cues):
        return old
    logging.getLogger("cuelearn").warning(
        f"the earlier weights' cues are {old}, and those of these events are not ({some(cues[:6])})"
        ", so the result does not record how to code a word"
    )
    return None
