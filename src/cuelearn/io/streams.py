"""A file's bytes, unpacked, and its text in runs of whole lines."""

import codecs
import contextlib
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from cuelearn.core.errors import InputError

PathLike = str | os.PathLike[str]

# pyndl compresses its event files whatever they are called, so the name cannot be trusted.
_CODECS = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}


def check_input(path: PathLike) -> Path:
    """Refuse a path that is missing or is a folder."""
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"cannot read {path}: there is no such file")
    if path.is_dir():
        raise InputError(f"cannot read {path}: it is a folder, and a file was expected")
    return path


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that may be packed with gzip, bzip2, Zstandard, xz or zip."""
    try:
        with path.open("rb") as file, _unpacked(file, path) as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"cannot read {path}: {reason}") from None


def _unpacked(file: io.BufferedReader, path: Path) -> IO[bytes]:
    start = file.peek(10)
    for magic, codec in _CODECS.items():
        if start.startswith(magic) and (codec != "bz2" or start[4:10] == b"1AY&SY"):
            return pa.CompressedInputStream(file, codec)
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.open(file)
    if start.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(file)
        names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX" in n)]
        if len(names) != 1:
            raise InputError(
                f"{path} is an archive of {len(names)} files, and one table was expected; "
                "unpack it, or if it is a workbook, give it the extension .xlsx"
            )
        return archive.open(names[0])
    return file


def read_text(path: PathLike, encoding: str = "utf-8", size: int = -1) -> str:
    """A file's text, or the whole lines in about its first `size` bytes."""
    with open_bytes(path := check_input(path)) as stream:
        lines = Lines(stream, path, encoding)
        return lines.decode(lines.read(size))


def count_lines(data: bytes) -> int:
    """The number of line ends, of any kind."""
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


def _encoding_error(path: Path, encoding: str, line: int | None = None) -> InputError:
    return InputError(
        f"{path}{f', line {line}' if line else ''}: the text is not {encoding.upper()}; "
        "save the file as UTF-8, or give its encoding, such as cp1252 or utf-16"
    )


class Lines:
    """Hands out a text file in runs of whole lines, as UTF-8 with no byte-order mark.

    UTF-8 input is passed on unchecked, since its parser checks it, as `decode` does.
    """

    def __init__(self, stream: IO[bytes], path: Path, encoding: str) -> None:
        self.path, self._encoding, self._mark = path, encoding, codecs.BOM_UTF8
        self._file: Any = io.BufferedReader(stream)  # type: ignore[type-var]
        try:
            self._is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
            if not self._is_utf8:
                self._file = io.TextIOWrapper(self._file, encoding, newline="")
            elif b"\n" not in self._file.peek():  # only a text stream ends a line at a lone CR
                self._file = io.TextIOWrapper(self._file, "latin-1", newline="")  # byte for byte
        except (LookupError, TypeError):
            raise InputError(
                f"encoding must name a text encoding, such as utf-8 or cp1252, not {encoding!r}"
            ) from None

    def read(self, size: int = -1) -> bytes:
        """About `size` bytes, up to the end of a line. Empty at the end of the file."""
        try:
            run = self._file.read(size) + self._file.readline()
        except UnicodeError:
            raise _encoding_error(self.path, self._encoding) from None
        if isinstance(run, str):
            run = run.encode("latin-1" if self._is_utf8 else "utf-8")
        mark, self._mark = self._mark, b""
        return run.removeprefix(mark)

    def decode(self, data: bytes, line: int = 1) -> str:
        """The text of a run that starts on the given line."""
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            line += count_lines(data[: error.start])
            raise _encoding_error(self.path, self._encoding, line) from None
        if (nul := data.find(0)) >= 0:  # or UTF-16 and binary files could pass for UTF-8
            raise InputError(
                f"{self.path}, line {line + count_lines(data[:nul])}: there is a NUL character, so "
                "this is not plain text; save it as UTF-8, or give its encoding, such as utf-16"
            )
        return text
