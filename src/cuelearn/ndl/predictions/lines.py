"""The table of measures, which has a *line* for each event and each of its own outcomes."""

import functools
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_option
from cuelearn.core.data import beside
from cuelearn.core.labels import Ragged
from cuelearn.ndl.events.coded import Side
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


def check_measures(columns: str | Sequence[str] | None) -> list[str]:
    """The names of the measures that `columns` asks for."""
    if columns is None:
        return list(MEASURES)
    names: Any = columns if pd.api.types.is_list_like(columns) else [columns]
    return [check_option("a measure", name, MEASURES) for name in names]


class Lines:
    """The lines of some events. Those with the same cues and outcomes are measured only once.

    Event i has set `which[i]` of `n_sets` sets of cues. `outcomes` are the events' own, with each
    row distinct, and `known` are those of the weights.
    """

    def __init__(
        self, which: Ints, n_sets: int, outcomes: Side, known: pd.Index, asked: list[str]
    ) -> None:
        case, pairs = pd.factorize(which.astype(np.int64) << 32 | outcomes.index, sort=True)
        own, sets = outcomes.rows.take(pairs & 0xFFFFFFFF), pairs >> 32
        # With no outcome there is still one line, whose code is past the labels.
        codes = np.insert(own.codes, own.starts[:-1][own.lengths == 0], len(outcomes.labels))
        by_case = Ragged.from_lengths(np.maximum(own.lengths, 1), np.arange(len(codes)))
        columns = np.append(known.get_indexer(outcomes.labels), -1)[codes]
        starts, by_event = np.searchsorted(sets, np.arange(n_sets + 1)), by_case.take(case)
        self.known, self.asked = known, asked
        self.need_all_outcomes = len(codes) and len(known) and OF_ALL_OUTCOMES.intersection(asked)
        # For the lines that are measured:
        self.cases = Cases(starts, by_case.starts, columns, np.zeros(0))  # activations come first
        self.sets = sets.repeat(by_case.lengths)
        # For those of the table:
        self.event, self.line = np.arange(len(case)).repeat(by_event.lengths), by_event.codes
        self.outcome = _labels_at(outcomes.labels, codes[self.line])

    def columns(
        self, own: Floats, parts: list[Summary], n_unknown: Ints, all_unknown: Bools
    ) -> dict[str, Any]:
        """The outcomes and their measures, as users see them.

        `own` has the activation, prior and mad of each measured line, and `parts` the summaries of
        spans of outcomes. The cues that are unknown are by event.
        """
        parts = parts or [start_summary(self.cases, self.asked)[1]]
        summary, rival, n_above = functools.reduce(_merged, parts)
        a, summary = own[0], summary.take(self.sets, axis=0)
        rival = rival.repeat(np.diff(self.cases.line_starts))
        measured = {
            "activation": a,
            "diversity": summary[:, DIVERSITY],
            "prior": own[1],
            "mad": own[2],
            "support": np.where(rival > -np.inf, a - rival, np.nan),
            "rank": np.where(self.cases.own >= 0, 1.0 + n_above, np.nan),
            "predicted": summary[:, PEAK_AT].astype(np.int64),
        }
        if "probability" in self.asked:
            measured["probability"] = np.exp(a - summary[:, PEAK]) / summary[:, EXP_SUM]
        found = {
            name: n_unknown[self.event] if name == "unknown_cues" else measured[name][self.line]
            for name in self.asked
        }
        # Where no cue says anything, no outcome is best.
        silent = all_unknown[self.event] | (measured["diversity"] == 0)[self.line]
        if "rank" in found:
            found["rank"][silent] = np.nan
        if "predicted" in found:
            found["predicted"][silent] = len(self.known)
            found["predicted"] = _labels_at(self.known, found["predicted"])
        return {"outcome": self.outcome} | found


def _labels_at(labels: pd.Index, codes: Ints) -> Any:
    """The labels, and a missing value for the code just past them."""
    return pd.Series([*labels.tolist(), None]).array.take(codes)


def start_summary(cases: Cases, asked: Sequence[str]) -> tuple[Cases, Summary]:
    """The cases that `asked` needs a look at, and the summary of no outcomes."""
    if "rank" not in asked and "support" not in asked:
        cases = cases._replace(starts=np.zeros_like(cases.starts))
    rival = np.full(len(cases.line_starts) - 1, -np.inf)
    found = Summary(np.zeros((len(cases.starts) - 1, 4)), rival, np.zeros(len(cases.own), np.int64))
    found.by_set[:, PEAK] = -np.inf
    return cases, found


def _merged(earlier: Summary, later: Summary) -> Summary:
    """The summary of two spans of outcomes. `earlier` is overwritten."""
    summary, more = earlier.by_set, later.by_set
    peak = np.maximum(summary[:, PEAK], more[:, PEAK])
    summary[:, EXP_SUM] = sum(x[:, EXP_SUM] * np.exp(x[:, PEAK] - peak) for x in (summary, more))
    np.copyto(summary[:, PEAK_AT], more[:, PEAK_AT], where=peak > summary[:, PEAK])
    summary[:, PEAK] = peak
    summary[:, DIVERSITY] += more[:, DIVERSITY]
    return Summary(summary, np.maximum(earlier.rival, later.rival), earlier.n_above + later.n_above)


def spread(columns: Floats, asked: Sequence[str]) -> Floats:
    """The prior and the mad of columns of weights, which are given as rows and are overwritten."""
    found = np.full((2, len(columns)), np.nan)
    found[0] = np.abs(columns).sum(axis=1)
    if "mad" in asked and columns.shape[1]:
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
