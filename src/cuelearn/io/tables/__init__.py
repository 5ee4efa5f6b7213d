"""Tables as text, workbooks, Parquet and R files."""

from cuelearn.io.tables.joining import describe_place, renumbered
from cuelearn.io.tables.many import without_files
from cuelearn.io.tables.picking import Rows
from cuelearn.io.tables.reading import Source, read_blocks, read_located, read_table
from cuelearn.io.tables.single import identify

__all__ = [
    "Rows",
    "Source",
    "describe_place",
    "identify",
    "read_blocks",
    "read_located",
    "read_table",
    "renumbered",
    "without_files",
]
