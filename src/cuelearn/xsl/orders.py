"""Order files and corpora: no header, and the labels of one trial on each line."""

import csv
import functools
import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from cuelearn.core.errors import InputError
from cuelearn.core.spelling import NO_VALUE, typed
from cuelearn.io.streams import PathLike, read_text
from cuelearn.xsl.cells import Labels, read_lists

_HEADINGS = {"word", "words", "object", "objects", "trial", "condition"}
_NUMBER = re.compile(r"[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?")
_GAPS = re.compile(r"[\s,;]+")
_QUOTED = re.compile('"[^"\n]*"')


def are_orders(paths: Sequence[PathLike], encoding: str, has_objects: bool) -> bool:
    """Whether text files are order files. A note among tables may look like one."""
    found = [is_order(path, encoding, has_objects) for path in paths]
    if 2 * sum(found) > len(found) > sum(found) and not any(
        map(_is_blank, itertools.compress(paths, found))
    ):
        raise InputError(
            f"{paths[found.index(True)]} is an order file, and {paths[found.index(False)]} is not; "
            "choose one kind of file by a pattern"
        )
    return all(found)


def _is_blank(path: PathLike) -> bool:
    return not Path(path).stat().st_size


def is_order(path: PathLike, encoding: str, has_objects: bool) -> bool:
    """Whether a text file is an order file, and not a table."""
    lines = list(filter(None, _lines(read_text(path, encoding, 2**14))))[:100]
    rows = [set(_GAPS.split(line.lower().replace('"', ""))) - {""} for line in lines]
    if ".txt" not in Path(path).name.lower():
        marks = {mark.lower() for mark in NO_VALUE}
        return all(_NUMBER.fullmatch(cell) for row in rows for cell in row - marks)
    if has_objects:  # people say "word" and "object" too
        return not any(row >= {"words", "objects"} for row in rows)
    return not any(row & _HEADINGS for row in rows)


def read_order(
    path: PathLike, objects: PathLike | None, separator: str | None, encoding: str
) -> tuple[list[Labels], list[Labels]]:
    """The words and the objects of each trial. Line n of one file goes with line n of the other."""
    heard = _read_lines(path, separator, encoding)
    seen = heard if objects is None else _read_lines(objects, separator, encoding)
    n = min(len(heard), len(seen))
    if any(heard[n:] + seen[n:]):
        raise InputError(
            f"{path} has {len(heard):,} lines, and {objects} has {len(seen):,}; each trial needs "
            "a line in both, which is empty if it has no words or no objects"
        )
    kept = [i for i in range(n) if heard[i] or seen[i]]
    return [heard[i] for i in kept], [seen[i] for i in kept]


def _lines(text: str) -> list[str]:
    """The lines, without the delimiters that a spreadsheet pads them with."""
    # A file that has been through Windows' text mode twice has two CRs before each LF.
    lines = re.sub("\r+\n|\r", "\n", text).removesuffix("\n").split("\n")
    return [line.strip().strip("\t ,;") for line in lines]


def _read_lines(path: PathLike, separator: str | None, encoding: str) -> list[Labels]:
    lines = _lines(read_text(path, encoding))
    if not any(lines):
        raise InputError(f"{path} is empty")
    try:
        found = read_lists(lines)
        found |= _split([line for line in dict.fromkeys(lines) if line not in found], separator)
        trials = [found[line] for line in lines]
        _check_text(trials)
        _check_numbers([trial for trial in trials if trial])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return trials


def _split(lines: list[str], separator: str | None) -> dict[str, Labels]:
    """The labels of each line, which tabs separate, or else semicolons, commas or spaces."""
    unquoted = _QUOTED.sub("", text := "\n".join(lines))
    delimiter = next((mark for mark in "\t;," if mark in unquoted), " ")
    if re.fullmatch(r"[0-9\s]*", text):  # no number holds a space
        delimiter = " "
    elif separator and separator not in "\t;, " and separator in unquoted:
        delimiter = separator
    elif delimiter != " " and (cell := _several_in_one(unquoted, delimiter)):
        if separator is None or separator not in unquoted:
            raise InputError(
                f"{cell!r} may be one label or several, since the file also has {delimiter!r}; "
                'say which separates labels, as in separator=" " or separator=","'
            )
        delimiter = separator

    def cells(line: str) -> list[str]:
        if '"' in line and '"' not in unquoted and len(delimiter) == 1:
            line = line.replace("\t", " ") if delimiter == " " else line
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        return line.split(None if delimiter == " " else delimiter)

    label = functools.cache(lambda cell: typed(cell.strip()))
    return {line: tuple(label(cell) for cell in cells(line) if cell.strip()) for line in lines}


def _several_in_one(text: str, delimiter: str) -> str | None:
    """A cell that looks like several labels, unless such cells are few and share no label.

    So `ice cream` may stand between tabs, but one comma does not make each utterance a word.
    """
    cells = {cell.strip() for cell in text.replace("\n", delimiter).split(delimiter)} - {""}
    spaced = sorted(filter(_GAPS.search, cells))
    if 2 * len(spaced) >= len(cells):
        return next(iter(spaced), None)
    return next((cell for cell in spaced if not cells.isdisjoint(_GAPS.split(cell))), None)


def _check_text(trials: list[Labels]) -> None:
    """Refuse a title, a header or a note, which would be read as a trial."""
    labels = {label for trial in trials for label in trial} - NO_VALUE
    text = {label for label in labels if not _NUMBER.fullmatch(str(label))}
    filled = [i for i, trial in enumerate(trials) if trial]
    with_text = [i for i in filled if not text.isdisjoint(trials[i])]
    if not with_text:
        return
    first = " ".join(map(str, trials[with_text[0]]))
    if 2 * len(with_text) < len(filled) or 2 * len(text) < len(labels):
        problem = "is text among numbers"
    elif set(first.lower().split()) <= _HEADINGS:
        problem = "is a header"
    else:
        return
    raise InputError(
        f"line {with_text[0] + 1}, {first!r}, {problem}. An order file has no title or header, and "
        "no padding but NA or NaN; a table needs columns words and objects"
    )


def _check_numbers(trials: list[Labels]) -> None:
    """Refuse what a matrix or a data frame leaves in a file, and would pass for labels."""
    if len(trials) < 3 or len(set(map(len, trials))) > 1:
        return
    padded = [trial for trial in trials if 0 in trial]
    first = [trial[0] for trial in trials]
    others = {label for trial in trials for label in trial[1:]}
    if len(padded) > 1 and all(t[0] != 0 and not any(t[t.index(0) :]) for t in padded):
        problem = "0 only ever ends a trial, so it may be padding"
    elif padded == trials[:1] == [tuple(range(len(trials[0])))] and len(trials) >= 8 and others:
        problem = "the first line counts from 0, so it may be a header"
    elif first[1:] == _counting(first[1], len(first) - 1) and 8 <= len(first) > 2 + len(others) > 2:
        problem = "the first column counts the lines, so it may be row numbers"
    else:
        return
    raise InputError(f"{problem}; remove it, or if it is not, use a table of words and objects")


def _counting(start: object, n: int) -> list[int]:
    return list(range(start, start + n)) if isinstance(start, int) and start <= 2 else []
