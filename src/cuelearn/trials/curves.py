"""People's mean accuracy or shares of choices, matched to the trials that they summarise."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import nominal, spelling
from cuelearn.io.tables import Rows, read_located
from cuelearn.io.tables.headers import match_column
from cuelearn.io.tables.keys import describe_row, match_rows, number_rows
from cuelearn.trials.columns import refuse
from cuelearn.trials.learners import own_codes

if TYPE_CHECKING:
    from cuelearn.trials.table import Trials

_ROUNDING = 0.05  # of the sum of published shares


class Curves(NamedTuple):
    """Cells of trials, such as the blocks of each condition, and how often some answers were given.

    For learning curves there is one answer, which is the right one.
    """

    by: tuple[str, ...]
    cell: Ints  # per trial, or -1
    shares: Floats  # cell × answer; NaN where it is not known
    n: Floats | None  # per cell: the number of responses behind it
    choices: pd.Index | None = None  # the answers, as the table of shares names them

    def take(self, trials: Ints, copy: Ints) -> "Curves":
        """The cells of some trials. Each `copy` of a trial gets a cell of its own."""
        cell, size = self.cell[trials], max(len(self.shares), 1)
        scored = cell >= 0
        kept, cell[scored] = np.unique(copy[scored] * size + cell[scored], return_inverse=True)
        n = None if self.n is None else self.n[kept % size]
        return self._replace(cell=cell, shares=self.shares[kept % size], n=n)

    def means(self, values: Any) -> Floats:
        """From trial × answer, the mean for each of the `shares`."""
        means = [cell_means(self.cell, column, len(self.shares)) for column in values.T * 1.0]
        return np.where(np.isnan(self.shares), np.nan, np.transpose(means))

    def summarising(self, given: Bools) -> "Curves":
        """The same cells, with the means and counts of one response on each trial."""
        counts = np.bincount(self.cell[self.cell >= 0], minlength=len(self.shares)).astype(float)
        return self._replace(shares=self.means(given), n=None if self.n is None else counts)

    def drawn(self, p: Floats, rng: np.random.Generator) -> "Curves":
        """The same cells, each with the shares of `n` responses at its trials' mean `p`."""
        assert self.n is not None
        n = np.maximum(np.rint(self.n), 1).astype(np.int64)
        p = np.clip(np.nan_to_num(self.means(p)), 0, 1)
        p /= np.maximum(p.sum(axis=1, keepdims=True), 1)
        counts = rng.multinomial(n, np.pad(p, ((0, 0), (0, 1))))[:, :-1]  # the last takes the rest
        return self._replace(shares=counts / n[:, None] + 0 * self.shares)

    def check_whole(self, unit: Ints, what: str) -> None:
        """Refuse units that share a cell: one that was left out would have been fitted to."""
        cell, unit = self.cell[self.cell >= 0], unit[self.cell >= 0]
        owner = np.zeros(len(self.shares), np.int64)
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


def counted_answers(trials: "Trials") -> Ints:
    """Trial × answer of its curves: the code that the answer has on that trial, or -1.

    A choice is the name of a category, or else of a column that holds one on each trial.
    """
    if trials.curves is None or trials.curves.choices is None:
        return trials.coded.answer[:, None]
    categories, columns = pd.Index(list(map(spelling, trials.categories))), []
    for choice in trials.curves.choices:
        if spelling(choice) in categories:
            category = np.full(len(trials), categories.get_loc(spelling(choice)))
        elif match_column(list(trials.frame), choice):
            codes, found = nominal(trials.columns(choice)[choice])
            category = categories.get_indexer([*map(spelling, found), None])[codes]
        else:
            raise InputError(
                f"the shares have the choice {choice!r}, which is neither a category "
                f"({', '.join(categories[:10])}) nor a column of the trials that holds one"
            )
        columns.append(own_codes(category, trials.learner, trials.coding))
    return np.column_stack(columns)


def read_curves(
    observed: Any,
    keys: pd.DataFrame,
    scored: Bools,
    measure: str,
    choice: str | None,
    n: str | float | None,
    picked: Rows,
    encoding: str,
) -> Curves:
    """Match the rows of `observed` to the `keys` of the trials that can be `scored`."""
    by, named = list(keys.columns), [choice] if choice else []
    columns = [*by, *named, measure, *([n] if isinstance(n, str) else [])]
    table = read_located(observed, columns=columns, rows=picked, encoding=encoding)
    table = table[table[measure].notna()]
    if choice and table.empty:
        raise InputError(f"the observed shares have no number in column {measure!r}")
    share = pd.to_numeric(table[measure], errors="coerce").to_numpy(float, na_value=np.nan)
    refuse(table[measure], ~((share >= 0) & (share <= 1)), "a proportion from 0 to 1")
    counts = None
    if isinstance(n, str):
        counts = pd.to_numeric(table[n], errors="coerce").to_numpy(float, na_value=np.nan)
        refuse(table[n], ~((counts > 0) & np.isfinite(counts)), "a count above 0")
    elif n is not None:
        counts = np.full(len(table), check_number("n", n, 0, above=True))

    what, cells = "shares" if choice else "curves", table[by]
    own = match_rows(cells, cells)
    answer, choices = nominal(table[choice]) if choice else (0 * own, None)
    if (twice := pd.DataFrame({"cell": own, "answer": answer}).duplicated().to_numpy()).any():
        which = describe_row(table[by + named], int(twice.argmax()))
        raise InputError(f"the observed {what} have {which} twice; expected one row for each cell")
    own, rows = pd.factorize(own)
    shares = np.full((len(rows), answer.max(initial=0) + 1), np.nan)
    shares[own, answer], cells = share, cells.iloc[rows]
    if choice:
        refuse(table[choice], answer < 0, "the choice that this share is of")
        if isinstance(n, str) and counts is not None:
            refuse(table[n], counts != counts[rows][own], "the number of responses to all choices")

    number, distinct = number_rows(keys)
    cell = np.where(scored, match_rows(distinct, cells)[number], -1)
    if (unmet := np.bincount(cell + 1, minlength=len(cells) + 1)[1:] == 0).any():
        raise InputError(
            f"the observed {what} have {describe_row(cells, int(unmet.argmax()))}, and no trial "
            f"{'' if choice else 'with a right answer '}has; drop that row, or spell its values "
            "as the trials do"
        )
    n_behind = None if counts is None else counts[rows]
    return Curves(
        tuple(by), cell, shares, n_behind, None if choices is None else choices.rename(choice)
    )


def check_shares(trials: "Trials") -> None:
    """Refuse shares that the trials' learners could not have."""
    curves = trials.curves
    assert curves is not None
    scored = np.flatnonzero(curves.cell >= 0)
    shares = curves.shares[curves.cell[scored]]
    codes = np.where(np.isnan(shares), np.nan, trials.derived(counted_answers)[scored])
    total, listed = np.nansum(shares, axis=1), (~np.isnan(shares)).sum(axis=1)
    least = np.where(listed == trials.n_options[scored], 1 - _ROUNDING, 0)
    for bad, problem in [
        ((codes < 0).any(axis=1), "have a choice that is not on offer on its trial"),
        ((np.diff(np.sort(codes)) == 0).any(axis=1), "have two choices that are one category"),
        ((total < least) | (total > 1 + _ROUNDING), "do not sum to 1"),
    ]:
        if bad.any():
            which = describe_row(trials.columns(curves.by), scored[bad.argmax()])
            raise InputError(f"the observed shares for {which} {problem}")
