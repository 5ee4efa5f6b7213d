"""How a text table is written: its delimiter, its quoting and where its header is."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cuelearn.core.errors import InputError
from cuelearn.io.tables.headers import (
    SAMPLE_ROWS,
    Row,
    Wanted,
    column_key,
    column_names,
    find_header,
    given_names,
    n_filled,
    width,
)
from cuelearn.io.tables.quotes import unescaped


class Dialect(NamedTuple):
    delimiter: str
    quotes: bool = True  # False: a quote is an ordinary character
    padded: bool = False  # spaces follow each delimiter

    def reader(self, text: str, strict: bool = False) -> Any:
        """A `csv.reader` of the text."""
        if self.quotes and '\\"' in text:
            text = unescaped(text.encode(), self.delimiter).decode()
        csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
        return csv.reader(
            io.StringIO(text, newline=""),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.padded or self.delimiter == " ",
            strict=strict,
        )


class Layout(NamedTuple):
    dialect: Dialect
    names: list[str]  # one for each cell of a row
    n_lines: int  # up to the end of the header


class _Reading(NamedTuple):
    """The top of a file as one delimiter splits it."""

    dialect: Dialect
    header: Row
    body: list[Row]
    start: int  # the number of lines before the header
    end: int
    merit: tuple[int, bool, int, int]


def find_layout(text: str, path: Path, wanted: Wanted) -> Layout:
    """Work out the layout from the top of the file."""
    suffixes = path.name.lower().split(".")[1:]
    plain = "," if "csv" in suffixes else "\t"
    delimiters = [d for d in "\t;,|" if d in text]
    if wanted.header and text.strip():
        return _without_header(text, [*delimiters, plain, " "], path, wanted)
    if re.match(r'"[^"]*"\r?\n"1" ', text):  # one column, from R's write.table
        delimiters = [plain := " "]
    readings = [r for d in delimiters or [plain] if (r := _read(text, Dialect(d), wanted))]
    if not readings:
        return Layout(Dialect(plain), wanted.rename([], path), len(text))
    best = max(readings, key=lambda reading: reading.merit)
    if best.merit[:2] < (len(wanted.columns), True):
        # R's write.table separates with spaces, but they may as well be inside one column.
        others = [_read(text, Dialect(plain), wanted)] if len(best.header) == 1 else []
        spaced = _read(text, Dialect(" "), wanted)
        allowed = wanted.columns or '" "' in text or not {"csv", "tsv"} & set(suffixes)
        if spaced and allowed and spaced.merit[1]:
            others.append(spaced)
        best = max([*filter(None, others), best], key=lambda r: r.merit[:2])

    line = next(itertools.islice(io.StringIO(text, newline=""), best.start, None))
    dialect, quoted = best.dialect, '"' in line
    is_events = {"cues", "outcomes"} <= set(map(column_key, best.header))
    if dialect.delimiter == "\t" and is_events and not quoted:
        dialect = dialect._replace(quotes=False)  # pyndl's event files
    if line.count(dialect.delimiter + " ") == len(best.header) - 1 > 0:
        dialect = dialect._replace(padded=True)
    if dialect != best.dialect:
        best = _read(text, dialect, wanted) or best
    header = _complete(best, quoted, path)
    return Layout(dialect, column_names(header, wanted, path, f"line {best.start + 1}"), best.end)


def _without_header(text: str, delimiters: list[str], path: Path, wanted: Wanted) -> Layout:
    """The delimiter is the first that gives the most rows a cell for each name."""
    n, samples = len(wanted.header), {}
    for delimiter in delimiters:
        dialect = Dialect(
            delimiter, padded=text.count(delimiter + " ") == text.count(delimiter) > 0
        )
        found = itertools.islice(_filled_rows(text, dialect), SAMPLE_ROWS)
        samples[dialect] = [row for row, _, _ in found] or [[]]
    best = max(samples, key=lambda d: sum(width(row) <= n <= len(row) for row in samples[d]))
    return Layout(best, given_names(samples[best], wanted, path), 0)


def _filled_rows(text: str, dialect: Dialect) -> Iterator[tuple[Row, int, int]]:
    reader, start = dialect.reader(text), 0
    with contextlib.suppress(csv.Error):
        for row in reader:
            if any(map(str.strip, row)):
                yield row, start, reader.line_num
            start = reader.line_num


def _read(text: str, dialect: Dialect, wanted: Wanted) -> _Reading | None:
    found = list(itertools.islice(_filled_rows(text, dialect), SAMPLE_ROWS))
    if not found:
        return None
    rows = [row for row, _, _ in found]
    i = find_header(rows, wanted)
    (header, start, end), body = found[i], rows[i + 1 :]
    n = len(header)
    fitting = sum(len(row) - n in (0, 1) for row in body)
    is_table = n > 1 and fitting * 2 >= len(body)
    stray_quotes = sum('"' in name for name in header)
    merit = wanted.count_in(header), is_table, -stray_quotes, fitting
    return _Reading(dialect, header, body, start, end, merit)


def _complete(reading: _Reading, quoted: bool, path: Path) -> Row:
    """The header, with one more name if every row has one more cell."""
    header, body = reading.header, reading.body
    if not body or any(len(row) != len(header) + 1 for row in body):
        return header
    first, last = [row[0] for row in body], [row[-1] for row in body]
    numbered = all(map(str.isdigit, first))
    if not n_filled(last) and not (quoted and numbered and reading.dialect.delimiter != ","):
        return [*header, ""]  # each row ends with a delimiter
    if not reading.dialect.quotes and len(header) == 2 and all(map(str.isdigit, last)):
        # pyndl takes a third cell as the frequency, named or not.
        if not numbered:
            return [*header, "frequency"]
        if first != [str(i + 1) for i in range(len(first))]:
            raise InputError(
                f"{path}, line {reading.end + 1}: there are 3 cells under 2 names, so "
                f"{first[0]!r} may be a cue or a row name; name all three columns"
            )
    # R's write.table gives its row names no cell in the header. With commas and no quotes, the
    # cause is more likely a decimal comma, and the row's length will be reported.
    if len(set(first)) == len(first) and (quoted or reading.dialect.delimiter != ","):
        return ["", *header]
    return header
