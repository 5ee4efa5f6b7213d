"""Writing events, for pyndl or as a table."""

import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.arrays import Bools
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks, n_threads, progress
from cuelearn.io.atomic import check_output, replacing
from cuelearn.io.tables.writing import check_table_path, write_table
from cuelearn.ndl.events.coded import Events, Side, as_counts
from cuelearn.ndl.events.reading import EventSource, read_events

_PIECE = 2**16  # events


def write_events(
    events: EventSource, path: str | os.PathLike[str] | None = None, **reading: Any
) -> None:
    """Write events to a file, from which `read_events` gives the same events back.

    A file that is already there is replaced only when the new one is complete.

    Args:
        events: The events, as a DataFrame, a path or anything else that `read_events` takes.
        path: Where to write them. A name that ends in `.tab.gz` gives pyndl's event file, and
            `.tab` the same without compression; frequencies other than 1 make a third column
            there. Other names give a table, as in `cl.write_table`. None prints CSV.
        **reading: The options of `read_events`, such as `words="Word"` for a word list.

    Examples:
        >>> from cuelearn import ndl
        >>> ndl.write_events([("red_pot", "flowers"), ("blue_pot", "bare")], "pots.tab.gz")
        >>> ndl.read_events("pots.tab.gz")
        <Events: 2 events, 3 cues, 2 outcomes>
    """
    target = check_events_path(path)
    events = read_events(events, require_outcomes=False, **reading)
    if target is not None and _is_pyndl(target):
        _write_pyndl(events, target)
    else:
        write_table(events.to_frame(), target)


def check_events_path(path: str | os.PathLike[str] | None) -> Path | None:
    """Refuse, before any work, a path that `write_events` could not write."""
    if path is None:
        return None
    target = check_output(path)
    if _is_pyndl(target) and not target.is_dir():
        return target
    try:
        return check_table_path(target)
    except InputError as error:
        raise InputError(f"{error}; pyndl's event files end in .tab.gz") from None


def _is_pyndl(path: Path) -> bool:
    return path.name.lower().endswith((".tab", ".tab.gz"))


def _write_pyndl(events: Events, path: Path) -> None:
    cues, outcomes = _rows(events.cue_side, path), _rows(events.outcome_side, path)
    # Without its frequency, an event with no labels would be an empty line, which is skipped.
    blank = _is_blank(cues)[events.cue_side.index] & _is_blank(outcomes)[events.outcome_side.index]
    counted = bool((events.frequency != 1).any() or blank.any())
    frequency = as_counts(events.frequency) if counted else events.frequency
    tab, end, nothing = (pa.scalar(text, pa.large_string()) for text in ("\t", "\n", ""))

    def pack(data: bytes) -> bytes:
        # One gzip stream may follow another, so the pieces can be packed in parallel.
        return zlib.compress(data, 1, wbits=31) if path.suffix.lower() == ".gz" else data

    def piece(_: None, start: int) -> bytes:
        part = slice(start, start + _PIECE)
        cells = [cues.take(events.cue_side.index[part]), tab]
        cells.append(outcomes.take(events.outcome_side.index[part]))
        if counted:
            cells += [tab, pa.array(frequency[part]).cast(pa.large_string())]
        lines = pc.binary_join_element_wise(*cells, end, nothing)
        return pack(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])

    starts, at_once = range(0, len(events), _PIECE), 4 * n_threads()
    with (
        replacing(path) as temporary,
        temporary.open("wb") as file,
        progress("writing events", len(events)) as advance,
    ):
        file.write(pack(b"cues\toutcomes\tfrequency\n" if counted else b"cues\toutcomes\n"))
        for i in range(0, len(starts), at_once):
            file.writelines(map_tasks(piece, None, starts[i : i + at_once]))
            advance(min(at_once * _PIECE, len(events) - starts[i]))


def _is_blank(text: pa.Array) -> Bools:
    return np.asarray(pc.equal(pc.ascii_trim_whitespace(text), ""))


def _rows(side: Side, path: Path) -> pa.Array:
    """The text of each of the side's rows."""
    labels = pa.array(side.labels.to_numpy(object), pa.large_string())
    if len(bad := labels.filter(pc.match_substring_regex(labels, "[\t\r\n]"))):
        raise InputError(
            f"cannot write {path}: the label {bad[0].as_py()!r} holds a tab or a line end, and "
            "pyndl's format has no quoting; write .csv or .parquet"
        )
    return side.row_texts()
