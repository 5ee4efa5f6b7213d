"""When two spellings are one name, and when a spelling stands for no value at all.

These rules are for category and word data. The cues and outcomes of `ndl` are exactly as written.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Label, code_labels, plain_label

NEVER_A_LABEL = frozenset({"", "NaN", "<NA>", "<undefined>", "<missing>", "#N/A"})
"""What MATLAB, pandas, R and Excel write for a missing value, and nobody uses as a name."""

NO_VALUE = NEVER_A_LABEL | {"NA", "N/A", "n/a", "nan", "None", "null", "NULL", "undefined", "[]"}
"""Those, and what is missing only where it cannot be a name: among numbers, or as a response."""

TEXT = "OU"
"""The kinds of dtype that can hold text. The second is that of Arrow's strings."""

_INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")
_FLOAT = re.compile(r"-?(0|[1-9][0-9]{0,14})\.0+|-?[0-9](\.[0-9]+)?[eE]\+(0?[0-9]|1[0-4])")
_FRACTION = re.compile("-?[0-9]*[.,][0-9]+([eE][-+]?[0-9]+)?")
_TRUTH = dict.fromkeys(["true", "t", "yes", "1", "1.0"], 1)
_TRUTH |= dict.fromkeys(["false", "f", "no", "0", "0.0"], 0)


def composed(label: Any) -> Label:
    """A label in one Unicode form. On a Mac, `é` is often an `e` and a separate accent."""
    label = plain_label(label)
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else label


def spelling(label: Any) -> str:
    """Labels from another table match by their spelling, since a file may give 7 as "7"."""
    return str(label if type(label) is int else composed(label))


def typed(text: str) -> Label:
    """A label from a file. `7`, `7.0` and `7.0e+00` are 7, and `007` and `1.10` stay as typed."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return unicodedata.normalize("NFC", text)


def is_numeral(label: Any) -> bool:
    """Whether a label is a number, or the text of one. A code such as `007` is neither."""
    if not isinstance(label, str):
        return True
    return any(pattern.fullmatch(label) for pattern in (_INTEGER, _FLOAT, _FRACTION))


def among_numbers(labels: Iterable[Any]) -> bool:
    """Whether every label that surely is one is a number."""
    return all(label in NO_VALUE or is_numeral(label) for label in labels)


def tidy(labels: Iterable[Any], dtype: Any = None) -> list[Any]:
    """The distinct labels of one column, as a clean table has them. A missing one becomes None.

    `None` itself stays, since 1, 2 and None may be three levels. A Categorical `dtype` declares
    its labels, so they change only their Unicode form.
    """
    if isinstance(dtype, pd.CategoricalDtype):
        return [(composed(x) or None) if isinstance(x, str) else x for x in labels]
    clean = [composed(label.strip()) if isinstance(label, str) else label for label in labels]
    numbered = among_numbers(clean) and any(map(is_numeral, set(clean) - {None}))
    missing = NO_VALUE - {"None"} if numbered else NEVER_A_LABEL  # initials alone may be NA
    clean = [None if label in missing else label for label in clean]
    if any(isinstance(label, int) for label in clean):  # tables were joined, with 7 and "7"
        return [typed(label) if isinstance(label, str) else label for label in clean]
    return clean


def tidy_column(column: pd.Series) -> pd.Series:
    """A column with its labels tidied, or the column itself if they are tidy."""
    if column.dtype.kind not in TEXT:
        return column
    try:
        codes, found = pd.factorize(column)
    except TypeError:
        raise InputError(f"column {column.name!r} must have one value in each cell") from None
    if (labels := tidy(found.tolist(), column.dtype)) == found.tolist():
        return column
    cells = pd.Series([*labels, None], dtype=object).array.take(codes)
    return pd.Series(cells, column.index, name=column.name).infer_objects()


def folded(label: Any) -> str:
    """A label without what slips change: case, spacing, width, hidden marks and a final stop."""
    text = unicodedata.normalize("NFKC", str(label)).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.lower().split()).removesuffix(".")


def truth(cell: Any) -> int:
    """1 for a cell that says true or yes, 0 for false or no, and otherwise -1."""
    return _TRUTH.get(folded(cell), -1)


def refuse_twins(labels: Iterable[Any], where: str, *, letters: bool = False) -> None:
    """Refuse two names that differ only by a slip, such as `Anna` and `anna`.

    `A` and `a` are a usual pair of levels, so single letters are refused only with `letters`.
    """
    first: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str):
            twin = first.setdefault(folded(label), label)
            if twin != label and (letters or len(label) > 1 or len(twin) > 1):
                raise InputError(
                    f"{where} has both {twin!r} and {label!r}; spell them alike if they are one, "
                    "and rename one of them if they are two"
                )


def refuse_near_misses(
    labels: Iterable[Any], known: Collection[Any], where: str, *, letters: bool = False
) -> None:
    """Refuse a label that is not `known` when a twin of it is, since it would be passed over."""
    if unknown := [label for label in labels if label not in known]:
        twins = {folded(label): label for label in known}
        for label in unknown:
            refuse_twins([label, twins.get(folded(label))], where, letters=letters)


def nominal(values: Any, known: Iterable[Any] = ()) -> tuple[Ints, pd.Index]:
    """As `code_labels`, with the labels tidied. They include the `known` ones."""
    (codes, found), extra = code_labels(values), list(known)
    if found.dtype.kind not in TEXT and not extra:
        return codes, found
    labels = found.tolist()
    if (clean := tidy(labels, getattr(values, "dtype", None))) == labels and not extra:
        return codes, found
    recoded, found = code_labels(clean + extra)
    return np.append(recoded[: len(labels)], -1)[codes], found


def code_people(participants: Any) -> tuple[Ints, pd.Index]:
    """As `code_labels`, with one code for each person, however their name was saved."""
    codes, names = nominal(participants)
    refuse_twins(names.tolist(), "participant", letters=True)
    return codes, names
