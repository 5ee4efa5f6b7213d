"""Where a command's weights or activations go."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import cuelearn as cl
from cuelearn.cli.guards import Input, check_distinct
from cuelearn.cli.options import Plot
from cuelearn.core.errors import InputError


@dataclass
class Saving:
    """The file and the figure of a matrix."""

    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A .nc file, a .zarr store, or a table (.csv, .tsv, .parquet, .xlsx). "
            "Default: standard output.",
        ),
    ] = None
    plot: Plot = None
    float32: Annotated[bool, Option("--float32", help="Save at half the size, with 7 digits.")] = (
        False
    )

    @property
    def store(self) -> Path | None:
        """The output, if it can be written block by block."""
        from cuelearn.io.matrices.storage import is_store

        return self.output if is_store(self.output) else None

    @property
    def is_table(self) -> bool:
        from cuelearn.io.matrices.storage import is_matrix_file

        return not is_matrix_file(self.output)

    def check(self, *inputs: Input) -> None:
        """Refuse, before any work, outputs that could not be written."""
        from cuelearn.io.atomic import check_output
        from cuelearn.io.matrices.storage import check_matrix_path
        from cuelearn.io.tables.writing import check_table_path

        if self.output is not None and not self.is_table:
            check_matrix_path(self.output)
        elif self.output is not None:
            check_output(self.output)
            try:
                check_table_path(self.output)
            except InputError as error:
                raise InputError(f"{error}; a matrix's may also end in .nc or .zarr") from None
        check_distinct(self.output, *inputs)
        cl.plot.check_figure_path(self.plot)

    def check_recorded(self, own_coding: bool, start: Any = None) -> None:
        """Refuse a table for weights that have their own coding, or go on from some that do."""
        inherited = start is not None and (
            start.attrs.get("add_background") or not start.attrs.get("remove_duplicates", True)
        )
        if (own_coding or inherited) and self.is_table:
            raise InputError(
                f"cannot write {self.output or 'to standard output'}: a table does not record how "
                "the cues were counted, so activations from it would be wrong; use -o with .nc or "
                ".zarr"
            )

    def write(self, matrix: Any, is_stored: bool = False) -> None:
        """Save the matrix, unless it was computed into its store, and draw it."""
        dtype = "float32" if self.float32 else None
        if self.is_table:
            table = (matrix.astype(dtype, copy=False) if dtype else matrix).to_pandas()
            if "word" in matrix.coords:
                table = table.set_axis(matrix["word"].values).rename_axis("word")
            if table.index.name in table.columns:  # "cue", "event" and "word" are words too
                table = table.rename_axis(index=f"{table.index.name}_")
            cl.write_table(table, self.output)
        elif self.output and not is_stored:
            cl.save(matrix, self.output, dtype=dtype)
        if self.plot is not None:
            cl.plot.save(cl.plot.heatmap(matrix), self.plot)
