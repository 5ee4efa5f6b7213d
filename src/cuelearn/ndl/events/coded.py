"""Learning events, coded as integers."""

import dataclasses
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.labels import Ragged
from cuelearn.ndl.events.coding import WordCoding

SEPARATOR = "_"


def with_label(rows: Ragged, code: Any) -> Ragged:
    """The rows with this label last in each: once only, even where it is written out."""
    starts, codes = rows.where(rows.codes != code)
    return Ragged(starts + np.arange(len(starts)), np.insert(codes, starts[1:], code))


def row_groups(starts: Ints, values: Any) -> Ints:
    """Number the distinct rows `values[starts[i] : starts[i + 1]]` in order of first appearance."""
    # Seen as strings of bytes, the rows can be hashed by Arrow.
    buffers = [None, pa.py_buffer(starts * values.itemsize), pa.py_buffer(values)]
    strings = pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, buffers)
    return strings.dictionary_encode().indices.to_numpy()


def joined(starts: Ints, texts: pa.Array, separator: str = SEPARATOR) -> pa.Array:
    """Each row `texts[starts[i] : starts[i + 1]]` as one string."""
    rows = pa.LargeListArray.from_arrays(starts, texts)
    return pc.binary_join(rows, pa.scalar(separator, pa.large_string()))


def as_counts(frequency: Floats) -> Any:
    """Frequencies as they are written: integers, if all are whole."""
    whole = np.all((frequency % 1 == 0) & (frequency < 2**53))
    return frequency.astype(np.int64 if whole else np.float64)


@dataclasses.dataclass(frozen=True, eq=False)
class Side:
    """The cues, or the outcomes, of every event. Event i has `rows.row(index[i])`.

    A corpus repeats itself, so events that are written alike usually share a row. Every row
    belongs to some event.
    """

    labels: pd.Index  # sorted
    rows: Ragged
    index: Ints  # uint32

    def at(self, events: Ints | Bools) -> Self:
        """Those events, in that order. If they are not all, `compact` drops what is left over."""
        return type(self)(self.labels, self.rows, self.index[events])

    def compact(self) -> Self:
        """The same events, with only the rows and the labels that they have."""
        index, used = pd.factorize(self.index)
        starts, codes = self.rows.take(used)
        has = np.bincount(codes, minlength=len(self.labels)) > 0
        rows = Ragged(starts, (np.cumsum(has) - 1).astype(np.uint32)[codes])
        return type(self)(self.labels[has], rows, index.astype(np.uint32))

    def distinct(self, remove_duplicates: bool = True) -> Self:
        """The same events with each row sorted, and one row for each distinct set of labels.

        Rows are in order of first appearance. With `remove_duplicates=False` a label stays in
        its row as often as it was written.
        """
        n_rows = self.rows.n_rows
        keys = np.repeat(np.arange(n_rows, dtype=np.int64) << 32, self.rows.lengths)
        keys |= self.rows.codes
        keys.sort()
        if remove_duplicates:
            keys = keys[np.diff(keys, prepend=-1) != 0]
        rows = Ragged.from_lengths(np.bincount(keys >> 32, minlength=n_rows), keys & 0xFFFFFFFF)
        group = row_groups(*rows)
        first = np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=-1))
        return type(self)(self.labels, rows.take(first), group.astype(np.uint32)[self.index])

    def row_texts(self, separator: str = SEPARATOR) -> pa.Array:
        """Each row's labels as one string."""
        labels = pa.array(self.labels.to_numpy(object), pa.large_string())
        return joined(self.rows.starts, labels.take(self.rows.codes), separator)

    def counts(self, frequency: Floats) -> pd.Series:
        """The summed frequency of the events that have each label."""
        side = self.distinct()
        by_row = np.bincount(side.index, frequency, side.rows.n_rows).repeat(side.rows.lengths)
        counts = np.bincount(side.rows.codes, by_row, len(self.labels)).astype(float)
        return pd.Series(as_counts(counts), self.labels, name="count")

    def text(self) -> pd.Series:
        """Each event's labels, joined by underscores."""
        return self.row_texts().take(self.index).to_pandas()


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Events:
    """Events that are checked and coded as integers. `read_events` and `text_to_events` make them.

    Every function that takes events takes these too, which saves reading a file again. `len`
    gives the number of rows, whatever their frequencies.

    Attributes:
        cue_side: The cues of all events, in the compact form that the package works with.
        outcome_side: The outcomes of all events, in the same form.
        frequency: An array that says how often each event occurs.
        coding: How words were turned into cues, if that was done here. Weights record it.
        table: The word list that the events came from, or None. Measures stand beside its columns.
        words: The name of its column of words, or None.

    Examples:
        >>> from cuelearn import ndl
        >>> events = ndl.read_events([("red_pot", "flowers", 30), ("blue_pot", "bare", 20)])
        >>> events.cue_labels.tolist()
        ['blue', 'pot', 'red']
        >>> events.to_frame()
               Cues Outcomes  Frequency
        0   red_pot  flowers         30
        1  blue_pot     bare         20
    """

    cue_side: Side
    outcome_side: Side
    frequency: Floats
    coding: WordCoding | None = None
    table: pd.DataFrame | None = None
    words: str | None = None

    @property
    def cue_labels(self) -> pd.Index:
        """Every cue, sorted by code point."""
        return self.cue_side.labels

    @property
    def outcome_labels(self) -> pd.Index:
        """Every outcome, sorted by code point."""
        return self.outcome_side.labels

    def cue_counts(self) -> pd.Series:
        """Return the number of events that have each cue, with their frequencies counted."""
        return self.cue_side.counts(self.frequency).rename_axis("cue")

    def outcome_counts(self) -> pd.Series:
        """Return the number of events that have each outcome, likewise."""
        return self.outcome_side.counts(self.frequency).rename_axis("outcome")

    def to_frame(self) -> pd.DataFrame:
        """Return a table with a row for each event, and `Cues`, `Outcomes` and `Frequency`."""
        return pd.DataFrame(
            {
                "Cues": self.cue_side.text(),
                "Outcomes": self.outcome_side.text(),
                "Frequency": as_counts(self.frequency),
            }
        )

    def __len__(self) -> int:
        return len(self.frequency)

    def __repr__(self) -> str:
        total = self.frequency.sum()
        counted = "" if total == len(self) else f" (total frequency {total:,.15g})"
        return (
            f"<Events: {len(self):,} events{counted}, {len(self.cue_labels):,} cues, "
            f"{len(self.outcome_labels):,} outcomes>"
        )
