"""The text files of word2vec, fastText and GloVe: on each line, a word and then its numbers.

The first two begin with a line that has the number of words and the length of their vectors.
"""

import logging
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import progress
from cuelearn.io.streams import Lines, open_bytes, read_text

_RUN = 2**18  # bytes


def is_word2vec(path: Path, encoding: str) -> bool:
    """Whether a text file is of this kind, and not a table under a row of column names."""
    if ".bin" in path.suffixes:
        raise InputError(
            f"{path} is a binary model; use the text form of its vectors, a .vec or .txt file"
        )
    lines = read_text(path, encoding, _RUN).encode().splitlines()
    first = next(filter(bytes.strip, lines), b"")
    fields = first.split()
    counting = [b"%d" % i for i in range(len(fields) + 1)]
    numbered = first.split(b"\t")[1:] in (counting[:-2], counting[1:-1])
    if first.startswith(b"\t") or (b"\t" in first and numbered):  # as pandas or R writes a header
        return False
    return len(fields) > 1 and all(map(_is_number, fields[1:]))


def read_word2vec(path: Path, wanted: Collection[str] | None, encoding: str) -> dict[str, Floats]:
    """The first vector of each wanted word, in NFC. Reading ends once they are all found."""
    found: dict[str, Floats] = {}
    length, declared, n_read = 0, None, 0
    for number, line in _lines(path, encoding):
        if not length:
            first = line.split()
            length = len(first) - 1
            if length == 1 and all(map(bytes.isdigit, first)):
                declared, length = map(int, first)
                size = 24 * length * (declared if wanted is None else len(wanted))
                check_memory(f"the vectors of {path}", size, "name the words that you need")
                continue
        n_read += 1
        end = line.find(b" ")
        if line.count(b" ") != length or b"  " in line:
            line, end = _tidied(line, length, f"{path}, line {number}")
        word = unicodedata.normalize("NFC", line[:end].decode())
        if (wanted is None or word in wanted) and word not in found:
            found[word] = _numbers(line[end:].split(), f"{path}, line {number}")
            if wanted is not None and len(found) == len(wanted):
                return found
    if declared not in (None, n_read):
        logging.getLogger("cuelearn").warning(
            f"{path} has {n_read:,} vectors, and its first line says {declared:,}"
        )
    return found


def _lines(path: Path, encoding: str) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number. As bytes, they split only at ASCII's spaces."""
    with open_bytes(path) as stream, progress("reading vectors", None) as advance:
        source, number = Lines(stream, path, encoding), 1
        while run := source.read(_RUN):
            source.decode(run, number)
            lines = run.replace(b"\t", b" ").splitlines()
            yield from ((i, line) for i, line in enumerate(map(bytes.strip, lines), number) if line)
            number += len(lines)
            advance(len(lines))


def _tidied(line: bytes, length: int, where: str) -> tuple[bytes, int]:
    """A line with single spaces, and where its word ends. Some of GloVe's words hold spaces."""
    fields = line.split()
    word = fields[: len(fields) - length]
    if len(fields) <= length or (len(word) > 1 and _is_number(word[-1])):
        raise InputError(
            f"{where}: {fields[0].decode()!r} has {len(fields) - 1:,} numbers, "
            f"and the file's vectors have {length:,}"
        )
    return b" ".join(fields), len(b" ".join(word))


def _numbers(fields: list[bytes], where: str) -> Floats:
    try:
        vector = np.fromiter(map(float, fields), float, len(fields))
        if np.isfinite(vector).all():
            return vector
    except ValueError:
        pass
    bad = next(field for field in fields if not (_is_number(field) and np.isfinite(float(field))))
    raise InputError(f"{where}: {bad.decode()!r} is not a finite number with a decimal point")


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
