"""Tables as text, workbooks, Parquet and R files."""

from cuelearn.io.tables.reading import Source, identify, read_blocks, read_table

__all__ = ["Source", "identify", "read_blocks", "read_table"]
