"""The table of measures, which has a *line* for each event and each of its own outcomes."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_option
from cuelearn.core.data import beside
from cuelearn.core.labels import Ragged
from cuelearn.ndl.predictions.summing import DIVERSITY, EXP_SUM, PEAK, PEAK_AT, Cases, Summary

MEASURES = (
    "activation",
    "diversity",
    "prior",
    "mad",
    "support",
    "rank",
    "probability",
    "predicted",
    "unknown_cues",
)
OF_ALL_OUTCOMES = {"diversity", "support", "rank", "probability", "predicted"}

Found = dict[str, Any]
"""Each measure, by line."""


def check_measures(columns: str | Sequence[str] | None) -> list[str]:
    """The names of the measures that `columns` asks for."""
    if columns is None:
        return list(MEASURES)
    names: Any = columns if pd.api.types.is_list_like(columns) else [columns]
    return [check_option("a measure", name, MEASURES) for name in names]


def as_lines(outcomes: Ragged, n_labels: int) -> Ragged:
    """With no outcome there is still one line, whose code is past the labels."""
    codes = np.insert(outcomes.codes, outcomes.starts[:-1][outcomes.lengths == 0], n_labels)
    return Ragged.from_lengths(np.maximum(outcomes.lengths, 1), codes)


def labels_at(labels: pd.Index, codes: Ints) -> Any:
    """The labels, and a missing value for the code just past them."""
    return pd.Series([*labels.tolist(), None]).array.take(codes)


def nothing_found(n_lines: int, n_outcomes: int) -> Found:
    """The measures of lines to which no weight has yet added."""
    found: Found = {name: np.full(n_lines, np.nan) for name in MEASURES}
    return found | {"diversity": np.zeros(n_lines), "predicted": np.full(n_lines, n_outcomes)}


def start_summary(cases: Cases, asked: Sequence[str]) -> tuple[Cases, Summary]:
    """The cases that `asked` needs a look at, and the summary of no outcomes."""
    rival = np.full(len(cases.line_starts) - 1, -np.inf)
    found = Summary(np.zeros((len(cases.starts) - 1, 4)), rival, np.zeros(len(cases.own), np.int64))
    found.by_set[:, PEAK] = -np.inf
    if "rank" not in asked and "support" not in asked:
        cases = cases._replace(starts=np.zeros_like(cases.starts))
    return cases, found


def from_summaries(parts: list[Summary], cases: Cases, which: Ints, asked: Sequence[str]) -> Found:
    """The measures of all outcomes, from those of their spans. `which` is each line's set."""
    summary, rival, n_above = parts[0]
    for more, more_rival, more_above in parts[1:]:
        peak = np.maximum(summary[:, PEAK], more[:, PEAK])
        summary[:, EXP_SUM] = sum(
            x[:, EXP_SUM] * np.exp(x[:, PEAK] - peak) for x in (summary, more)
        )
        np.copyto(summary[:, PEAK_AT], more[:, PEAK_AT], where=peak > summary[:, PEAK])
        summary[:, PEAK] = peak
        summary[:, DIVERSITY] += more[:, DIVERSITY]
        rival, n_above = np.maximum(rival, more_rival), n_above + more_above
    a, summary, rival = cases.activation, summary[which], rival.repeat(np.diff(cases.line_starts))
    return {
        "diversity": summary[:, DIVERSITY],
        "support": np.where(rival > -np.inf, a - rival, np.nan),
        "rank": np.where(cases.own >= 0, 1.0 + n_above, np.nan),
        "probability": np.exp(a - summary[:, PEAK]) / summary[:, EXP_SUM]
        if "probability" in asked
        else None,
        "predicted": summary[:, PEAK_AT].astype(np.int64),
    }


def spread(columns: Floats, mad: bool) -> Floats:
    """The prior and the mad of columns of weights, which are given as rows and are overwritten."""
    found = np.full((2, len(columns)), np.nan)
    found[0] = np.abs(columns).sum(axis=1)
    if mad and columns.shape[1]:
        columns -= _medians(columns)[:, None]
        found[1] = _medians(np.abs(columns, out=columns))
    return found


def _medians(rows: Floats) -> Floats:
    """Reorders the rows. `np.median` asks for several ranks at once, which is not vectorised."""
    half = rows.shape[1] // 2
    rows.partition(half, axis=1)
    return (
        rows[:, half].copy() if rows.shape[1] % 2 else (rows[:, :half].max(1) + rows[:, half]) / 2
    )


def finished(found: Found, silent: Bools, outcomes: pd.Index) -> Found:
    """The measures as users see them. On a `silent` line no cue says anything, so none is best."""
    if "rank" in found:
        found["rank"][silent] = np.nan
    if "predicted" in found:
        found["predicted"][silent] = len(outcomes)
        found["predicted"] = labels_at(outcomes, found["predicted"])
    return found


def beside_table(table: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """A user's table and then our columns. Theirs are renamed if they are in the way."""
    for name in columns:
        if name in table.columns:
            logging.getLogger("cuelearn").warning(
                f"the table's own column {name} is kept as {name}_input"
            )
    return beside(table, columns)


def as_table(columns: dict[str, Any], table: pd.DataFrame | None, rows: Ints) -> pd.DataFrame:
    """The lines, each after its row of the user's `table` if there is one."""
    if table is None:
        return pd.DataFrame(columns, copy=False)
    if len(rows) == len(table) and np.array_equal(rows, np.arange(len(table))):
        return beside_table(table, columns)
    return beside_table(table.iloc[rows].reset_index(drop=True), columns)
