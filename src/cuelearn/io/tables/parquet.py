"""Reading Parquet files."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from cuelearn.core.errors import InputError


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile  # slow to import, and most tables are text

    try:
        with ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None


def read_frame(path: Path) -> pd.DataFrame:
    """The whole table. An index that pandas stored under a name is a column like the others."""
    with _opened(path) as file:
        frame = file.read().to_pandas()
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        return frame.reset_index()
    return frame.reset_index(drop=True) if frame.index.dtype.kind == "i" else frame


def read_batches(path: Path, n_rows: int) -> Iterator[pa.Table]:
    """The table in at least one block."""
    with _opened(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level")]
        if file.metadata.num_rows == 0:
            yield file.schema_arrow.empty_table().select(names)
            return
        for batch in file.iter_batches(n_rows):
            yield pa.Table.from_batches([batch]).select(names)
