"""People's mean accuracy, matched to the trials that it summarises."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError
from cuelearn.io.tables import read_table
from cuelearn.trials.coding import describe_row, match_rows, number_rows
from cuelearn.trials.reading import refuse


class Curves(NamedTuple):
    """Cells of trials, such as the blocks of each condition."""

    by: tuple[str, ...]
    cell: Ints  # per trial, or -1
    accuracy: Floats  # per cell
    n: Floats | None  # per cell: the number of responses behind it

    def take(self, trials: Ints, copy: Ints) -> "Curves":
        """The cells of some trials. Each `copy` of a trial gets a cell of its own."""
        cell, size = self.cell[trials], max(len(self.accuracy), 1)
        scored = cell >= 0
        kept, cell[scored] = np.unique(copy[scored] * size + cell[scored], return_inverse=True)
        n = None if self.n is None else self.n[kept % size]
        return Curves(self.by, cell, self.accuracy[kept % size], n)

    def summarising(self, right: Bools) -> "Curves":
        """The same cells, with the means and counts of one response on each trial."""
        accuracy = cell_means(self.cell, right.astype(float), len(self.accuracy))
        counts = np.bincount(self.cell[self.cell >= 0], minlength=len(accuracy)).astype(float)
        return self._replace(accuracy=accuracy, n=None if self.n is None else counts)

    def drawn(self, p_correct: Floats, rng: np.random.Generator) -> "Curves":
        """The same cells, each with the mean of `n` responses at its trials' mean `p_correct`."""
        assert self.n is not None
        n = np.maximum(np.rint(self.n), 1).astype(np.int64)
        p = np.clip(cell_means(self.cell, p_correct, len(n)), 0, 1)
        return self._replace(accuracy=rng.binomial(n, p) / n)

    def check_whole(self, unit: Ints, what: str) -> None:
        """Refuse units that share a cell: one that was left out would have been fitted to."""
        cell, unit = self.cell[self.cell >= 0], unit[self.cell >= 0]
        owner = np.zeros(len(self.accuracy), np.int64)
        owner[cell] = unit
        if (owner[cell] != unit).any():
            raise InputError(
                f"people's means by {', '.join(self.by)} do not tell one {what} from another, so "
                "none can be fitted alone, left out or resampled; do without cross-validation, or "
                "use single responses in place of the means"
            )


def cell_means(cell: Ints, values: Any, n_cells: int) -> Floats:
    """The mean of the values in each cell that are not NaN. Cell -1 is left out."""
    counted = (cell >= 0) & ~np.isnan(values)
    counts = np.bincount(cell[counted], minlength=n_cells)
    totals = np.bincount(cell[counted], values[counted], minlength=n_cells)
    return totals / np.where(counts > 0, counts, np.nan)


def read_curves(
    observed: Any,
    keys: pd.DataFrame,
    scored: Bools,
    error: str | None,
    accuracy: str | None,
    n: str | float | None,
    encoding: str,
) -> Curves:
    """Match the rows of `observed` to the `keys` of the trials that can be `scored`."""
    measure = error if accuracy is None else accuracy
    if measure is None or (error is not None and accuracy is not None):
        raise InputError("name one column of the observed curves, as error= or as accuracy=")
    by = list(keys.columns)
    columns = [*by, measure, *([n] if isinstance(n, str) else [])]
    table = read_table(observed, columns=columns, encoding=encoding)
    share = pd.to_numeric(table[measure], errors="coerce").to_numpy(float, na_value=np.nan)
    given = table[measure].notna().to_numpy()
    refuse(table[measure], given & ~((share >= 0) & (share <= 1)), "a proportion from 0 to 1")
    counts = None
    if isinstance(n, str):
        counts = pd.to_numeric(table[n], errors="coerce").to_numpy(float, na_value=np.nan)
        refuse(table[n], given & ~((counts > 0) & np.isfinite(counts)), "a count above 0")
        counts = counts[given]
    elif n is not None:
        counts = np.full(given.sum(), check_number("n", n, 0, above=True))

    cells = table.loc[given, by]
    if (twice := cells.duplicated().to_numpy()).any():
        which = describe_row(cells, int(twice.argmax()))
        raise InputError(f"the observed curves have {which} twice; expected one row for each cell")
    number, distinct = number_rows(keys)
    cell = np.where(scored, match_rows(distinct, cells)[number], -1)
    if (unmet := np.bincount(cell + 1, minlength=len(cells) + 1)[1:] == 0).any():
        raise InputError(
            f"the observed curves have {describe_row(cells, int(unmet.argmax()))}, and no trial "
            "with a right answer has; drop that row, or spell its values as the trials do"
        )
    return Curves(tuple(by), cell, share[given] if error is None else 1 - share[given], counts)
