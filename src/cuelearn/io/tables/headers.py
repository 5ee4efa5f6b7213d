"""Finding a table's header among its first rows, and the wanted columns in the header."""

import unicodedata
from collections.abc import Collection, Hashable, Sequence
from typing import Any, Literal, NamedTuple

from cuelearn.core.errors import InputError
from cuelearn.core.spelling import NO_VALUE
from cuelearn.io.tables.cells import is_number

Row = list[str]

SAMPLE_ROWS = 100
"""The header must lie within this many filled rows of the top."""


def column_key(name: Any) -> str:
    """A name as it is matched. People type `n_subj` as `N subj`, and R turns that into `N.subj`."""
    text = unicodedata.normalize("NFC", str(name))
    return text.strip().casefold().replace(" ", "_").replace(".", "_")


def match_column(found: Sequence[Any], name: Any, taken: Collection[Any] = ()) -> list[int]:
    """The places of the columns that a user means by `name`: spelt exactly so, or else loosely.

    Names that are `taken` were asked for themselves, so they stand for no other.
    """
    key = column_key(name)
    exact = [i for i, other in enumerate(found) if other == name]
    return exact or [i for i, x in enumerate(found) if column_key(x) == key and x not in taken]


def listing(names: Sequence[Any], limit: int = 12) -> str:
    """The first few names, for a message."""
    shown = ", ".join(repr(str(name)[:40]) for name in names[:limit])
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


class MissingColumn(InputError):
    """A table lacks a column that it must have."""


class Wanted(NamedTuple):
    """What a caller asks of a table."""

    columns: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    text: tuple[str, ...] | Literal[True] = ()
    header: tuple[str, ...] = ()  # the names of a file that has none
    row_names: bool = False
    encoding: str = "utf-8"
    sheet: str | int | None = None
    picker: Any = None  # a `picking.Picker`, if only some rows are wanted

    @property
    def asked(self) -> tuple[str, ...]:
        """All the columns that the caller names."""
        return *self.columns, *self.optional, *(() if self.text is True else self.text)

    def is_text(self, name: Hashable) -> bool:
        return self.text is True or name in self.text

    def is_used(self, name: str) -> bool:
        """Whether a fault in this column is worth stopping for."""
        return not self.columns or name in self.columns or name in self.optional

    def count_in(self, row: Sequence[Any]) -> int:
        """How many of the required columns a row names."""
        keys = set(map(column_key, row)) if self.columns else ()
        return sum(column_key(name) in keys for name in self.columns)

    def rename(self, found: list[Any], where: object) -> list[Any]:
        """The names `found`, with the wanted ones in the caller's spelling."""
        names = list(found)
        for name in self.asked:
            at = match_column(names, name, self.asked)
            if len(at) > 1:
                raise InputError(f"{where} has {len(at)} columns named {name!r}; keep one")
            if at:
                names[at[0]] = name
            elif name in self.columns:
                has = f"its columns are {listing(found)}" if found else "it has no header"
                has = "it is empty" if self.header and not found else has
                raise MissingColumn(f"{where} has no column {name!r}; {has}")
        return names


def n_filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def width(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    n = len(row)
    while n and not row[n - 1].strip():
        n -= 1
    return n


def _is_data(rows: Sequence[Row], i: int) -> bool:
    """Whether a row goes on from the one above, as the entry "word" does in a list of words."""
    same = i > 0 and width(rows[i]) == n_filled(rows[i - 1])
    return same and (i > 10 or any(map(is_number, rows[i])))


def find_header(rows: Sequence[Row], wanted: Wanted) -> int:
    """Which of these rows, none of them empty, is the header. Those above it are titles."""
    best, most = -1, 0
    for i, row in enumerate(rows if wanted.columns else ()):
        count = 0 if _is_data(rows, i) else wanted.count_in(row)
        if count == len(wanted.columns):
            return i
        if count > most:
            best, most = i, count
    if best >= 0:
        return best

    # With no name to go by, it is the first row that is about as full as the table is wide.
    usual = sorted(map(width, rows[-9:]))[len(rows[-9:]) * 2 // 3]
    for i, row in enumerate(rows[:-1]):
        filled, below = n_filled(row), rows[i + 1]
        if row[0].startswith("# "):
            continue
        over_data = n_filled(below) * 2 > usual and any(map(is_number, below))
        only_corner_empty = not row[0].strip() and filled == usual - 1
        if filled >= usual or only_corner_empty or (filled >= 2 and over_data):
            return i
        if filled == usual - 1 and n_filled(below) == usual and below[0] == "1":
            return i
        if all(is_number(cell) for cell in below if cell.strip()) and n_filled(below) >= usual:
            return i
    return len(rows) - 1 if n_filled(rows[-1]) > max(map(n_filled, rows[:-1]), default=0) else 0


def column_names(header: Row, wanted: Wanted, where: object, line: str) -> list[str]:
    """The table's names, from its header. Columns with no name get the empty string."""
    # A matrix's names are labels, and keep their spaces unless all are padded.
    exact = wanted.row_names and any(name and name == name.strip() for name in header)
    names = header if exact else [name.strip() for name in header]
    names = wanted.rename(names, where)
    if not wanted.columns and len(names) > 1 and all(map(is_number, names)):
        counting = [str(i) for i in range(len(names) + 1)]
        if names not in (counting[:-1], counting[1:]):
            raise InputError(
                f"{where}, {line}: expected a header, and found the numbers {listing(names, 4)}; "
                "add a first line with the columns' names, or give them as names= (--names)"
            )
    return names


def given_names(rows: Sequence[Row], wanted: Wanted, where: object) -> list[str]:
    """The names of a file with no header, whose first filled `rows` must bear that out."""
    first, n = rows[0], len(wanted.header)
    if not width(first) <= n <= len(first):
        raise InputError(
            f"{where}: {n} names were given, and its first row has {width(first)} cells "
            f"({listing(first, 6)}); give one name for each column"
        )
    above_numbers = [
        first[j].strip() not in NO_VALUE
        for j in range(n)
        if len(rows) > 2 and all(j < len(row) and is_number(row[j]) for row in rows[1:])
    ]
    repeats = sum(
        column_key(a) == column_key(b) for a, b in zip(first, wanted.header, strict=False)
    )
    if not any(map(is_number, first)) and (any(above_numbers) or 2 * repeats > n):
        raise InputError(
            f"{where} has a header already, or a title ({listing(first, 6)}); leave out the "
            "names, or delete that row"
        )
    return wanted.rename([*wanted.header, *[""] * (len(first) - n)], where)
