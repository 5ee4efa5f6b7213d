"""Which column of a table holds the words, the cues, the outcomes and the frequency."""

import dataclasses
import glob
import logging
import os
import re
from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.io.folders import FORMATS, is_several

COLUMNS = ("Cues", "Outcomes", "Frequency")
_FREQUENCY = ("Frequency", "Freq", "Frequencies")  # the first of these that a table has
_LIKE_FREQUENCY = re.compile(r"(?i)(n|counts?|(?!.*log).*freq.*)$")
_TABLE_NAME = re.compile(f"(?i)({'|'.join(map(re.escape, FORMATS))})(\\.[a-z2]+)?$")
_SAY = "give frequency={0!r} (--frequency) to count each row so often, or frequency=False "
_SAY += "(--no-frequency) to count it once"


def is_table(source: Any) -> bool:
    """Whether the source is a table or its files, and not a list of events or of words."""
    if not (isinstance(source, list | tuple) and source and isinstance(source[0], str)):
        return isinstance(source, pd.DataFrame | str | os.PathLike) or is_several(source)
    # A word may be a folder's name too, but not with a dot or a slash.
    exists = re.search(r"[./\\]", source[0]) and any(glob.iglob(source[0]))  # noqa: PTH207
    is_named = (not isinstance(name, str) or _TABLE_NAME.search(name) for name in source)
    return bool(exists or all(is_named)) and is_several(source)


@dataclasses.dataclass(frozen=True)
class Roles:
    """The names of the columns. In a word list, `cues` names the words, and `outcomes` may too.

    Only in ndl's own layout does `Frequency` surely mean repeats. In a table whose columns the
    user names, it is as likely to be a predictor, so it counts only if it is named too.
    """

    cues: str
    outcomes: str | None
    require_outcomes: bool
    frequency: str | Literal[False] | None
    is_standard: bool

    @property
    def counts(self) -> Sequence[str]:
        """The names of which the first that is there is the frequency."""
        if self.frequency is None and self.is_standard:
            return _FREQUENCY
        return [self.frequency] if self.frequency else []

    def wanted(self) -> dict[str, Any]:
        """The arguments with which `read_table` finds these columns."""
        needs_outcomes = self.require_outcomes or self.outcomes != COLUMNS[1]
        required = [self.cues, needs_outcomes and self.outcomes, self.frequency]
        sides = list(dict.fromkeys(filter(None, [self.cues, self.outcomes])))
        columns = [name for name in dict.fromkeys(required) if isinstance(name, str)]
        optional = [name for name in (*sides, *self.counts) if name not in columns]
        return {"columns": columns, "optional": optional, "text": sides}

    def check_counts(self, names: Sequence[str], numbers: Sequence[str], where: str) -> None:
        """Never pass over in silence a column of `numbers` that might be meant as the frequency."""
        like = [name for name in numbers if _LIKE_FREQUENCY.match(name.strip())]
        if self.frequency is not None or not like or any(name in names for name in self.counts):
            return
        if self.is_standard:
            raise InputError(f"{where}: there is no column Frequency; {_SAY.format(like[0])}")
        if len(like) == len(numbers):  # a lexicon, since it has no responses
            raise InputError(f"{where} has a column {like[0]!r}; {_SAY.format(like[0])}")
        logging.getLogger("cuelearn").warning(
            f"each row counts once, and the column {like[0]!r} plays no part. If it says how "
            f"often a row occurs, give frequency={like[0]!r} (--frequency)"
        )
