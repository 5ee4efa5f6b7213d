"""Events from a file, a table or an iterable, a block at a time."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.tasks import check_stop, map_tasks, n_threads, progress
from cuelearn.io.tables.cells import is_number
from cuelearn.io.tables.reading import BLOCK_ROWS, read_blocks
from cuelearn.ndl.events.coded import SEPARATOR, Events, Side

EventSource: TypeAlias = Events | pd.DataFrame | str | os.PathLike[str] | Iterable[Any]

_COLUMNS = ("Cues", "Outcomes", "Frequency")
_ITEMS_PER_BLOCK = 100_000
_Part = tuple[pa.Array, Ragged, Ints]  # a Side whose labels are not yet sorted


def read_events(
    source: EventSource, *, require_outcomes: bool = True, encoding: str = "utf-8"
) -> Events:
    """Read and check events, and code their labels as integers.

    Labels are joined by `_` and are otherwise text exactly as written. Empty labels are dropped.

    Args:
        source: A DataFrame or file with the columns `Cues`, `Outcomes` and, optionally,
            `Frequency`, in any letter case. Or any iterable of `(cues, outcomes)` or
            `(cues, outcomes, frequency)`, where cues and outcomes are joined text or lists of
            labels. `Events` are returned as they are.
        require_outcomes: If false, outcomes may be absent, and an item of an iterable may be
            just its cues as joined text.
        encoding: That of a text file.
    """
    if isinstance(source, Events):
        return source
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the events"
    blocks = _blocks(source, require_outcomes, encoding)
    parts: dict[int, tuple[_Part, _Part, Floats]] = {}
    lock, n_read = threading.Lock(), 0

    def code_blocks(advance: Callable[[int], object], lane: int) -> None:
        """Threads take turns to read a block, and code it while another reads."""
        nonlocal n_read
        while True:
            check_stop()
            with lock:
                if (block := next(blocks, None)) is None:
                    return
                where = _Place(name, n_read)
                cues = _text(block, "Cues", True, where)
                outcomes = _text(block, "Outcomes", require_outcomes, where)
                frequency = _frequency(block, where)
                n_read += len(block)
                advance(len(block))
            if len(block):
                parts[where.n_before] = _code(cues), _code(outcomes), frequency

    with progress("reading events", None) as advance:
        map_tasks(code_blocks, advance, range(n_threads() if _threads_pay(source) else 1))
    in_order = [parts[start] for start in sorted(parts)]
    cues, outcomes = _merge([part[0] for part in in_order]), _merge([part[1] for part in in_order])
    return Events(cues, outcomes, np.concatenate([np.zeros(0), *(part[2] for part in in_order)]))


def _threads_pay(source: Any) -> bool:
    """A user's iterable stays on this thread, to which a database cursor, say, may be tied."""
    if isinstance(source, pd.DataFrame):
        return len(source) > BLOCK_ROWS
    return isinstance(source, str | os.PathLike)


class _Place:
    """Names a row of a block by its place in the whole source."""

    def __init__(self, name: str, n_before: int) -> None:
        self.name, self.n_before = name, n_before

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.name}, row {self.n_before + row + 1}: {problem}")


def _blocks(source: Any, require_outcomes: bool, encoding: str) -> Iterator[Any]:
    if isinstance(source, Mapping):
        try:
            source = pd.DataFrame(source)
        except ValueError as error:
            raise InputError(f"the events are not columns of one length ({error})") from None
    if isinstance(source, pd.DataFrame):
        source = _join_lists(source)
    elif not isinstance(source, str | os.PathLike):
        return _item_blocks(source, require_outcomes)
    n_required = 2 if require_outcomes else 1
    return iter(
        read_blocks(
            source,
            columns=_COLUMNS[:n_required],
            optional=_COLUMNS[n_required:],
            text=_COLUMNS[:2],
            encoding=encoding,
        )
    )


def _join_lists(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns of events alone, with any cell that is a list of labels as joined text."""
    used = frame.loc[:, [str(name).strip().title() in _COLUMNS for name in frame.columns]]
    if not any(str(name).strip().title() == "Cues" for name in used.columns):
        return frame  # whole, so that the error can list its columns
    where = _Place("the events", 0)
    for name, cells in list(used.items()):
        if cells.dtype == object and pd.api.types.infer_dtype(cells) in ("mixed", "mixed-integer"):
            used = used.copy(deep=False)
            used[name] = [
                _join(cell, where, row) if pd.api.types.is_list_like(cell) else cell
                for row, cell in enumerate(cells)
            ]
    return used


def _item_blocks(source: Any, require_outcomes: bool) -> Iterator[pa.Table]:
    if not isinstance(source, Iterable):
        raise InputError(
            "events must be a DataFrame, a path or an iterable of (cues, outcomes), "
            f"not {type(source).__name__}"
        )
    items, where = enumerate(source), _Place("the events", 0)
    while True:
        cues, outcomes, frequency = [], [], []
        # Each item is copied as it comes, since a generator may reuse its lists.
        for row, item in itertools.islice(items, _ITEMS_PER_BLOCK):
            if isinstance(item, str):
                item = (item,)
            elif type(item) is not tuple and getattr(item, "_fields", ())[:1] == ("Index",):
                item = item[1:]  # from DataFrame.itertuples
            size = len(item) if isinstance(item, tuple | Sequence | np.ndarray) else 0
            if not 1 + require_outcomes <= size <= 3:
                expected = "(cues, outcomes) or (cues, outcomes, frequency)"
                raise where.error(row, f"expected {expected}, not {item!r:.80}")
            cues.append(_join(item[0], where, row))
            outcomes.append(_join(item[1], where, row) if size > 1 else "")
            try:
                frequency.append(float(item[2]) if size > 2 else 1.0)
            except (TypeError, ValueError):
                raise where.error(row, f"Frequency must be a number, not {item[2]!r}") from None
        if not cues:
            return
        text = [pa.array(column, pa.large_string()) for column in (cues, outcomes)]
        yield pa.table([*text, pa.array(frequency)], names=_COLUMNS)


def _join(cell: Any, where: _Place, row: int) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    labels = list(cell) if isinstance(cell, Iterable) and not isinstance(cell, bytes) else [cell]
    try:
        text = SEPARATOR.join(labels)
    except TypeError:
        if not all(isinstance(label, str | Integral) for label in labels):
            raise where.error(row, f"labels must be text or integers, not {cell!r:.80}") from None
        text = SEPARATOR.join(map(str, labels))
    if labels and text.count(SEPARATOR) >= len(labels):
        raise where.error(row, f"a label in a list cannot hold '_', as in {cell!r:.80}")
    return text


def _text(block: Any, name: str, required: bool, where: _Place) -> pa.Array:
    if name not in block.schema.names:
        return pa.repeat(pa.scalar("", pa.large_string()), len(block))
    column = block.column(name)
    if pa.types.is_nested(column.type):  # lists of labels
        column = pa.array([_join(cell, where, i) for i, cell in enumerate(column.to_pylist())])
    column = column.cast(pa.large_string())
    if column.null_count:
        if required:
            row = pc.index(column.is_null(), True).as_py()
            raise where.error(row, f'{name} is missing; expected labels joined by _, or ""')
        column = column.fill_null("")
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def _frequency(block: Any, where: _Place) -> Floats:
    if "Frequency" not in block.schema.names:
        return np.ones(len(block))
    column = block.column("Frequency")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = column.to_numpy(zero_copy_only=False).astype(np.float64)
    else:
        values = pd.to_numeric(pd.Series(column.to_pylist(), dtype=object), errors="coerce")
        values = values.to_numpy(np.float64)
    valid = np.isfinite(values) & (values >= 0)
    if not valid.all():
        # One word leaves the whole column as text, and then 1,5 is not what to blame.
        words = (i for i in np.flatnonzero(~valid) if not is_number(str(column[i].as_py())))
        row = int(next(words, valid.argmin()) if column.type == pa.string() else valid.argmin())
        found = column[row].as_py()
        shown = "missing" if found is None else repr(found)
        raise where.error(row, f"Frequency is {shown}; expected a finite number of at least 0")
    return values


def _code(text: pa.Array) -> _Part:
    """Split each distinct string of a block once."""
    strings = text.dictionary_encode()
    lists = pc.split_pattern(strings.dictionary, SEPARATOR)
    found = lists.values.dictionary_encode()
    rows = Ragged(lists.offsets.to_numpy().astype(np.int64), found.indices.to_numpy())
    return found.dictionary, rows, strings.indices.to_numpy()


def _merge(parts: Sequence[_Part]) -> Side:
    """Recode the blocks with one sorted set of labels, and drop the empty label."""
    none = pa.array([], pa.large_string())
    found = pa.concat_arrays([none, *(labels for labels, _, _ in parts)]).dictionary_encode()
    order = pc.sort_indices(found.dictionary).to_numpy()  # by UTF-8 bytes, so by code point
    labels = found.dictionary.take(order)
    rank = np.empty(len(order), np.uint32)
    rank[order] = np.arange(len(order))
    recode = rank[found.indices.to_numpy()]

    codes = np.empty(sum(len(rows.codes) for _, rows, _ in parts), np.uint32)
    starts: list[Ints] = [np.zeros(1, np.int64)]
    index = [np.zeros(0, np.uint32)]
    n_labels = n_rows = n_codes = 0
    for own_labels, rows, own_index in parts:
        end = n_codes + len(rows.codes)
        recode[n_labels:].take(rows.codes, out=codes[n_codes:end], mode="clip")
        starts.append(rows.starts[1:] + n_codes)
        index.append(own_index.view(np.uint32) + np.uint32(n_rows))
        n_labels, n_rows, n_codes = n_labels + len(own_labels), n_rows + rows.n_rows, end
    rows = Ragged(np.concatenate(starts), codes)
    if len(labels) and labels[0].as_py() == "":
        dropped_before = np.searchsorted(np.flatnonzero(codes == 0), rows.starts)
        rows, labels = Ragged(rows.starts - dropped_before, codes[codes != 0] - 1), labels[1:]
    return Side(pd.Index(labels.to_pandas()), rows, np.concatenate(index))
