"""The cues, outcomes and frequencies of a file, a table or an iterable, a block at a time."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.spelling import TEXT
from cuelearn.core.tasks import check_stop, map_tasks, n_threads, progress, slices
from cuelearn.io.folders import is_several, source_name
from cuelearn.io.tables import describe_place, read_blocks, read_table
from cuelearn.io.tables.cells import is_number
from cuelearn.io.tables.headers import column_key
from cuelearn.io.tables.single import BLOCK_ROWS
from cuelearn.ndl.events.coded import SEPARATOR, Events, Side
from cuelearn.ndl.events.ngrams import ngram_cues
from cuelearn.ndl.events.roles import COLUMNS, Roles, is_table

_ITEMS_PER_BLOCK, _TEXTS_PER_BLOCK = 100_000, 2**14
_Part: TypeAlias = tuple[pa.Array, Ragged, Ints]  # a Side whose labels are not yet sorted


def code_events(source: Any, roles: Roles, origin: str | None = None, **options: Any) -> Events:
    """Check and code the source's events. `options` are those of `read_table`.

    A table that `read_located` read from elsewhere comes with the name of that `origin`.
    """
    name, blocks = origin or source_name(source, "the events"), _blocks(source, roles, options)
    where = _Place(name, 0, source.index if origin else None, bool(options.get("rows")))
    is_joined = is_table(source) and is_several(source)
    parts: dict[int, tuple[_Part, _Part, Floats]] = {}
    lock, n_read, columns = threading.Lock(), 0, None

    def code_blocks(advance: Callable[[int], object], lane: int) -> None:
        """Threads take turns to read a block, and code it while another reads."""
        nonlocal n_read, where, columns
        while True:
            check_stop()
            with lock:
                if (block := next(blocks, None)) is None:
                    return
                if not len(block):
                    continue
                if is_joined and (file := block[0][0].as_py()) != where.name:
                    where = where._replace(name=file, n_before=0)
                cues = _text(block, roles.cues, True, where)
                outcomes = _text(block, roles.outcomes, roles.require_outcomes, where)
                if columns != (columns := block.schema.names):
                    numbers = [field.name for field in block.schema if _is_numeric(field.type)]
                    roles.check_counts(columns, numbers, where.name)
                frequency, start = _frequency(block, roles.counts, where), n_read
                n_read += len(block)
                where = where._replace(n_before=where.n_before + len(block))
                advance(len(block))
            parts[start] = _code(cues), _code(outcomes), frequency

    with progress("reading events", None) as advance:
        map_tasks(code_blocks, advance, range(n_threads() if _threads_pay(source) else 1))
    in_order = [parts[start] for start in sorted(parts)]
    cues, outcomes = _merge([part[0] for part in in_order]), _merge([part[1] for part in in_order])
    return Events(cues, outcomes, np.concatenate([np.zeros(0), *(part[2] for part in in_order)]))


def side_of(texts: pa.Array, grams: Sequence[int] = (), sep_token: str = "") -> Side:
    """A side with an event for each text, whose labels are its n-grams, or else the text itself."""

    def code(_: None, block: slice) -> _Part:
        return _code(ngram_cues(texts[block], grams, sep_token) if grams else texts[block])

    return _merge(map_tasks(code, None, slices(len(texts), _TEXTS_PER_BLOCK), label="n-grams"))


def _threads_pay(source: Any) -> bool:
    """A user's iterable stays on this thread, to which a database cursor, say, may be tied."""
    return len(source) > BLOCK_ROWS if isinstance(source, pd.DataFrame) else is_table(source)


class _Place(NamedTuple):
    """Names a row of a block by its place in the whole source."""

    name: str
    n_before: int = 0
    origins: pd.Index | None = None
    is_picked: bool = False

    def error(self, row: int, problem: str) -> InputError:
        row += self.n_before
        place = f"row {row + 1}" if self.origins is None else describe_place(self.origins, row)
        return InputError(f"{self.name}, {place}{' of those picked' * self.is_picked}: {problem}")


def _blocks(source: Any, roles: Roles, options: dict[str, Any]) -> Iterator[Any]:
    if not is_table(source):
        return _item_blocks(source, roles.require_outcomes)
    if isinstance(source, pd.DataFrame):
        source, options = _join_lists(read_table(source, **options), roles), {}
    return read_blocks(source, **roles.wanted(), **options)


def _join_lists(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """The roles' columns and those of numbers, with any list of labels as joined text."""
    wanted, keys = roles.wanted(), list(map(column_key, frame.columns))
    if not set(keys).issuperset(map(column_key, wanted["columns"])):
        return frame  # whole, so that the error can list its columns
    named = set(map(column_key, [*wanted["columns"], *wanted["optional"]]))
    kinds = (dtype.kind for dtype in frame.dtypes)
    is_used = [key in named or kind in "fiu" for key, kind in zip(keys, kinds, strict=True)]
    used, where = frame if all(is_used) else frame.loc[:, is_used], _Place("the events", 0)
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
        yield pa.table([*text, pa.array(frequency)], names=COLUMNS)


def _join(cell: Any, where: _Place, row: int) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if type(cell) is not list and _has_values(cell):
        raise where.error(
            row,
            f"expected a list of labels, not a value for each as in {dict(cell)!r:.80}; list those "
            "that are present, or give widrow_hoff vectors of values",
        )
    labels = list(cell) if isinstance(cell, Iterable) and not isinstance(cell, bytes) else [cell]
    try:
        text = SEPARATOR.join(labels)
    except TypeError:
        if not all(
            isinstance(label, str | Integral) and type(label) is not bool for label in labels
        ):
            raise where.error(row, f"labels must be text or integers, not {cell!r:.80}") from None
        text = SEPARATOR.join(map(str, labels))
    if labels and text.count(SEPARATOR) >= len(labels):
        raise where.error(row, f"a label in a list cannot hold '_', as in {cell!r:.80}")
    return text


def _has_values(cell: Any) -> bool:
    if isinstance(cell, pd.Series):  # a row of a table with a column for each label
        return cell.index.dtype.kind in TEXT and not all(isinstance(x, str) for x in cell)
    return isinstance(cell, Mapping)


def _text(block: Any, name: str | None, required: bool, where: _Place) -> pa.Array:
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


def _frequency(block: Any, names: Sequence[str], where: _Place) -> Floats:
    name = next((name for name in names if name in block.schema.names), None)
    if name is None:
        return np.ones(len(block))
    column = block.column(name)
    if _is_numeric(column.type):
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
        raise where.error(row, f"{name} is {shown}; expected a finite number of at least 0")
    return values


def _is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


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
