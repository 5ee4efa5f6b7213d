"""One column of the trials as codes or numbers, or a message that names the bad row."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import NO_VALUE, TEXT, among_numbers, nominal, refuse_twins
from cuelearn.io.tables import describe_place

# One cell such as ? leaves a whole column of numbers as text.
_spells_fraction = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*").fullmatch


def refuse(column: pd.Series, bad: Any, expected: str) -> None:
    """Name the first row of `column` that is `bad`, if there is one."""
    if bad.any():
        row = int(np.argmax(bad))
        value = column.iloc[[row]].tolist()[0]
        found = "is missing" if pd.isna(value) or value == "" else f"has {value!r}"
        place = describe_place(column.index, row)
        raise InputError(f"column {column.name!r}, {place}, {found}; expected {expected}")


def named(
    column: pd.Series, known: Iterable[Any] = (), *, people: bool = False
) -> tuple[Ints, pd.Index]:
    """As `nominal`, for a column in which a slip would make a new learner, level or category."""
    codes, found = nominal(column, known)
    if found.dtype.kind in TEXT and (people or not isinstance(column.dtype, pd.CategoricalDtype)):
        labels = found.tolist()
        refuse_twins(labels, f"column {column.name!r}", letters=people)
        if "None" in labels and len(labels) > 1 and among_numbers(labels):
            expected = "a number. Empty the cell if the value is missing, or else write 'none'"
            refuse(column, codes == labels.index("None"), expected)
    return codes, found


def refuse_fractions(column: pd.Series, codes: Ints, found: pd.Index) -> None:
    fraction = [
        bool(_spells_fraction(v)) if isinstance(v, str) else not float(v).is_integer()
        for v in found.tolist()
    ]
    if any(fraction) and not isinstance(column.dtype, pd.CategoricalDtype):
        refuse(
            column,
            np.append(fraction, False)[codes],
            f"names or whole numbers. If it is continuous, give continuous=[{column.name!r}, ...], "
            "which puts all the dimensions listed on one scale, or state its own range, "
            f"as in continuous={{{column.name!r}: (0, 1)}}",
        )


def scaled(column: pd.Series, low: float, high: float) -> Floats:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if not np.isfinite(numbers).all():
        given = ~(column.isna() | column.astype(str).str.strip().isin(NO_VALUE)).to_numpy()
        refuse(column, given & ~np.isfinite(numbers), "a finite number, such as 0.5")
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


def looked_up(
    column: pd.Series, meaning: Callable[[Any], int], missing: int, expected: str
) -> Ints:
    """The meaning of each cell. A negative one is refused."""
    codes, found = nominal(column)
    meanings = np.array([*map(meaning, found.tolist()), missing])
    refuse(column, (meanings < 0)[codes], expected)
    return meanings[codes]
