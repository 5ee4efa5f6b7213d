"""Tests of how a run of lines uses quotes. Each is one pass of a regular expression."""

import re

import pyarrow as pa
import pyarrow.compute as pc


def are_regular(data: bytes, delimiter: str, *, line_breaks: bool = False) -> bool:
    """Whether each cell that opens with a quote ends with one, by default on the same line."""
    ends = delimiter + r"\r\n"
    inside = '[^"]' if line_breaks else r'[^"\r\n]'
    return b'"' not in data or _all_cells(data, f'"(?:{inside}|"")*"|[^"{ends}][^{ends}]*|', ends)


def are_doubled(data: bytes) -> bool:
    """Whether every cell with a quote is like `"a ""b"" c"`, as pandas and Excel write TSV."""
    plain = r'[^"\t\r\n]*'
    return b'"' in data and _all_cells(data, f'"{plain}(?:""{plain})+"|{plain}', r"\t\r\n")


def unescaped(data: bytes, delimiter: str) -> bytes:
    r"""R's write.table writes a quote as \" and leaves other backslashes alone. Make it ""."""
    if b'\\"' in data and not are_regular(data, delimiter, line_breaks=True):
        for escape in (r'\\"', rf'\\"(?![{delimiter}\r\n])'):
            if are_regular(doubled := re.sub(escape.encode(), b'""', data), delimiter):
                return doubled
    return data


def _all_cells(data: bytes, cell: str, ends: str) -> bool:
    whole = pa.array([data], pa.large_binary())
    return pc.match_substring_regex(whole, rf"\A(?:{cell})(?:[{ends}](?:{cell}))*\z")[0].as_py()
