"""What the values in a column of responses stand for."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.io.tables.cells import as_text
from cuelearn.io.tables.picking import value_key

OTHER = "other"
"""As `no_answer`, every value that is not on offer."""


class Answers:
    """A user's `answers`, which rename responses, and `no_answer`, which empties them."""

    def __init__(self, answers: Mapping[Any, Any] | None = None, no_answer: Any = None) -> None:
        if not isinstance(answers, Mapping | None):
            raise InputError(
                f"answers must map responses to their meaning, as in {{'f': 'A'}}, not {answers!r}"
            )
        listed = no_answer if pd.api.types.is_list_like(no_answer) else [no_answer]
        empty = dict.fromkeys(key for key in map(value_key, listed) if key is not None)
        self.drops_others = OTHER in empty
        self._meanings = {value_key(given): meant for given, meant in (answers or {}).items()}
        if both := [key for key in empty if key in self._meanings]:
            raise InputError(f"{both[0]!r} is in both answers and no_answer")
        self._meanings |= {key: None for key in empty if key != OTHER}

    def __bool__(self) -> bool:
        return self.drops_others or bool(self._meanings)

    def recode(self, column: pd.Series) -> pd.Series:
        """The responses as what they stand for."""
        if not self._meanings:
            return column
        codes, found = pd.factorize(column)
        meant = [self._meanings.get(value_key(value), value) for value in found.tolist()]
        cells = pd.Series([*meant, None], dtype=object).array.take(codes)
        return pd.Series(cells, column.index, name=column.name).infer_objects()


def tally(values: Iterable[Any]) -> str:
    """The commonest values, each with its count."""
    counts = pd.Series(list(values), dtype=object).map(as_text).value_counts()
    shown = ", ".join(f"{value} ({n:,})" for value, n in counts.head(6).items())
    return shown + (f" and {len(counts) - 6:,} more" if len(counts) > 6 else "")


def advice(strays: list[Any]) -> str:
    """The end of a message about responses that are not on offer."""
    return (
        f". Not on offer: {tally(strays)}. Say what they stand for with answers= (--answers), or "
        f"list them as no_answer= (--no-answer), where {OTHER!r} stands for all such values"
    )


def report_dropped(strays: list[Any], n_answers: int, where: str) -> None:
    """Say what `no_answer="other"` has left out. It must not be most of the data."""
    if len(strays) > n_answers:
        raise InputError(
            f"{where}: most responses are not on offer: {tally(strays)}. Say what they stand for "
            "with answers= (--answers), or list each that is no answer"
        )
    if strays:
        logging.getLogger("cuelearn").warning(
            "%s of %s responses count as no answer: %s",
            *(f"{len(strays):,}", f"{len(strays) + n_answers:,}", tally(strays)),
        )
