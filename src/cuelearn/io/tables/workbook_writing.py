"""Writing Excel workbooks, in which text stays text and numbers keep every digit."""

import io
import math
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter

from cuelearn.core.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767


class _Exact(float):
    """XlsxWriter formats numbers with 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write_workbook(table: pa.Table, temporary: Path, path: Path) -> None:
    """Write one sheet to `temporary`. Messages speak of `path`."""
    if table.num_rows >= MAX_ROWS or table.num_columns > MAX_COLUMNS:
        raise InputError(
            f"cannot write {path}: the table has {table.num_rows:,} rows and "
            f"{table.num_columns:,} columns, and Excel holds {MAX_ROWS - 1:,} and "
            f"{MAX_COLUMNS:,}; write .csv or .parquet"
        )
    options = {"constant_memory": True, "tmpdir": temporary.parent, "use_zip64": True}
    packed = io.BytesIO()  # a zip file that fails on a full disk fails again when it is freed
    book = xlsxwriter.Workbook(packed, options)
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    try:
        with book:
            for i, row in enumerate(_rows(table)):
                _write_row(sheet, i, row, path)
    except xlsxwriter.exceptions.FileCreateError as error:
        cause = error.args[0]
        traceback.clear_frames(cause.__traceback__)  # closes the zip file while it still can
        raise cause from None
    temporary.write_bytes(packed.getbuffer())


def _rows(table: pa.Table) -> Iterator[Any]:
    yield table.column_names
    for batch in table.to_batches(max(2**18 // max(table.num_columns, 1), 64)):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _write_row(sheet: Any, i: int, row: Any, path: Path) -> None:
    for j, value in enumerate(row):
        if isinstance(value, float) and math.isfinite(value):
            sheet.write_number(i, j, _Exact(value))
        elif isinstance(value, bool):
            sheet.write_boolean(i, j, value)
        elif isinstance(value, int) and abs(value) < 10**15:  # Excel would round longer ones
            sheet.write_number(i, j, value)
        elif value is not None and (text := str(value)):
            if len(text) > MAX_CHARACTERS:
                raise InputError(
                    f"cannot write {path}: row {i + 1}, column {j + 1} has {len(text):,} "
                    f"characters, and Excel holds {MAX_CHARACTERS:,}; write .csv or .parquet"
                )
            if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes this as markup
                sheet.write_rich_string(i, j, text[0], text[1], text[2:])
            else:
                sheet.write_string(i, j, text)
