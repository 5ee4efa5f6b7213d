"""One column of the trials as codes or numbers, or a message that names the bad row."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import code_labels

# One cell such as n/a leaves a whole column of numbers as text.
_spells_fraction = re.compile(r"\s*[-+]?\d*[.,]0*[1-9]\d*\s*").fullmatch


def refuse(column: pd.Series, bad: Any, expected: str) -> None:
    """Name the first row of `column` that is `bad`, if there is one."""
    if bad.any():
        row = int(np.argmax(bad))
        value = column.iloc[[row]].tolist()[0]
        found = "is missing" if pd.isna(value) or value == "" else f"has {value!r}"
        raise InputError(f"column {column.name!r}, row {row + 1}, {found}; expected {expected}")


def nominal(column: pd.Series, known: pd.Index | None = None) -> tuple[Ints, pd.Index]:
    """Sorted codes, with -1 for a missing or an empty cell."""
    codes, found = code_labels(column)
    labels = found.tolist()
    if "" not in labels and (known is None or not len(known)):
        return codes, found
    extra = [] if known is None else known.tolist()
    recoded, found = code_labels([None if value == "" else value for value in labels] + extra)
    return np.append(recoded[: len(labels)], -1)[codes], found


def refuse_fractions(column: pd.Series, codes: Ints, found: pd.Index) -> None:
    fraction = [
        bool(_spells_fraction(v)) if isinstance(v, str) else not float(v).is_integer()
        for v in found.tolist()
    ]
    if any(fraction) and not isinstance(column.dtype, pd.CategoricalDtype):
        refuse(
            column,
            np.append(fraction, False)[codes],
            "names or whole numbers. If the dimension is continuous, state its range, "
            f"as in continuous={{{column.name!r}: (0, 1)}}",
        )


def scaled(column: pd.Series, low: float, high: float) -> Floats:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if not np.isfinite(numbers).all():
        given = ~(column.isna() | column.isin(["", "NA"])).to_numpy()
        refuse(column, given & ~np.isfinite(numbers), "a finite number")
    return (numbers - low) / (high - low)


def order_key(column: pd.Series) -> Any:
    refuse(column, column.isna().to_numpy(), "the trial's place in the order")
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return column.cat.codes.to_numpy()
    if column.dtype.kind in "mM":
        return column.astype("int64").to_numpy()
    numbers = pd.to_numeric(column, errors="coerce")
    if numbers.isna().all():  # a text file's times
        times = pd.to_datetime(column.astype(str), errors="coerce", format="ISO8601", utc=True)
        numbers = times.astype("int64") if times.notna().all() else numbers
    # Sorted as text, "test" would come before "training".
    refuse(column, numbers.isna().to_numpy(), "numbers, times or an ordered Categorical")
    return numbers.to_numpy()


def looked_up(column: pd.Series, meaning: dict[str, int], missing: int, expected: str) -> Ints:
    """The meaning of each cell, in any letter case. A negative one is refused."""
    codes, found = nominal(column)
    meanings = np.array([*(meaning.get(str(v).casefold(), -1) for v in found.tolist()), missing])
    refuse(column, (meanings < 0)[codes], expected)
    return meanings[codes]
