"""The tables of several files as one, and where each of its rows came from."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.io.tables.headers import column_key, listing
from cuelearn.io.tables.merged import refuse_merged_copy

FILE = "file"
ORIGIN = ["origin: file", "origin: row"]
"""The levels of a joined table's index: each row's file, and its place there from 0."""

_RESULTS = ("p_correct", "p_response", "log_likelihood")


def describe_place(index: pd.Index, row: int) -> str:
    """A row's number, from 1. Where rows were left out, the index tells what it was before."""
    label = index[[row]].tolist()[0]
    if index.names == ORIGIN:
        return f"row {label[1] + 1} of {label[0]}"
    if index.dtype.kind not in "iu":
        return f"row {row + 1} (index {label!r})"
    if label == row:
        return f"row {row + 1}"
    counts_rows = index.is_monotonic_increasing and index.is_unique
    return f"row {(label if counts_rows else row) + 1} (index {label})"


def renumbered(frame: pd.DataFrame) -> pd.DataFrame:
    """A joined table as users get it, with its rows numbered from 0."""
    return frame.reset_index(drop=True) if frame.index.names == ORIGIN else frame


def join(
    tables: Mapping[str, pd.DataFrame],
    paths: Mapping[str, Path],
    as_text: Callable[[str], pd.DataFrame],
) -> pd.DataFrame:
    """One table below the other. They are changed on the way.

    A column that has numbers in one file and text in another is text, as it would be in one file.
    For that, `as_text(file)` reads a file again with all its columns as text.
    """
    as_text = functools.cache(as_text)
    headers = {file: tuple(table.columns.tolist()) for file, table in tables.items()}
    shared = _shared_names(headers.values())
    names = {file: shared[header] for file, header in headers.items()}
    kinds: dict[Any, dict[str, str]] = {}  # by column and file
    for file, table in tables.items():
        table.columns = names[file]
        for name, dtype in zip(names[file].tolist(), table.dtypes, strict=True):
            kinds.setdefault(name, {})[file] = "f" if dtype.kind in "iuf" else dtype.kind
    _refuse_strangers(tables, paths)
    for name, kind in kinds.items():
        if len(set(kind.values())) > 1:
            filled = {file: kind[file] for file in kind if tables[file][name].notna().any()}
            is_mixed = len(set(filled.values())) > 1
            for file in kind:
                if filled and file not in filled:  # an empty column has no type of its own
                    del tables[file][name]
                elif is_mixed and kind[file] != "O":
                    cells = as_text(file).set_axis(names[file], axis=1)[name].str.strip()
                    tables[file][name] = cells.mask(cells.isin(["", "NA"]))
    parts = list(tables.values())
    frame = pd.concat(parts, ignore_index=True)[list(kinds)]
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        is_truth = pd.api.types.infer_dtype(frame[name]) == "boolean"
        frame[name] = frame[name].astype("boolean") if is_truth else frame[name].infer_objects()
    which = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    rows = np.concatenate([p.index if p.index.dtype.kind == "i" else range(len(p)) for p in parts])
    levels: list[Any] = [[str(paths[file]) for file in tables], np.arange(rows.max(initial=0) + 1)]
    common = [name for name, kind in kinds.items() if len(kind) == len(tables)]
    refuse_merged_copy(frame[common], which, levels[0])
    frame.index = pd.MultiIndex(levels, [which, rows], names=ORIGIN, verify_integrity=False)
    return frame


def refuse_lost_zeros(frame: pd.DataFrame, names: Collection[str]) -> None:
    """Refuse `007` in one file and `7` in another, which a spreadsheet has saved without zeros."""
    file = frame.index.get_level_values(0)
    for name in names:
        if name not in frame or pd.api.types.infer_dtype(frame[name]) != "string":
            continue
        labels = set(frame[name].dropna().unique())
        for code in sorted(label for label in labels if re.fullmatch("0[0-9]+", label)):
            if (bare := code.lstrip("0") or "0") in labels:
                padded, plain = (set(file[frame[name].isin([x])]) for x in (code, bare))
                if padded.isdisjoint(plain):
                    raise InputError(
                        f"column {name!r} has {code} in {min(padded)} and {bare} in {min(plain)}, "
                        "as when a spreadsheet drops zeros; write them alike if they are one, and "
                        "rename one of them if they are two"
                    )


def _shared_names(headers: Collection[tuple[Any, ...]]) -> dict[tuple[Any, ...], pd.Index]:
    """Each header in the first file's spelling. `RT` is `rt`, unless some file has both."""
    key = functools.cache(column_key)
    distinct = dict.fromkeys(headers)
    twice = {k for h in distinct for k, n in Counter(map(key, set(h))).items() if n > 1}
    first: dict[str, Any] = {}
    shared = {}
    for header in distinct:
        names: list[Any] = []
        for name in header:
            name = name if key(name) in twice else first.setdefault(key(name), name)
            while name in names:
                name = f"{name}_again"
            names.append(name)
        shared[header] = pd.Index(names)
    return shared


def _refuse_strangers(tables: Mapping[str, pd.DataFrame], paths: Mapping[str, Path]) -> None:
    """Refuse notes, and results that were saved beside the data that they came from."""
    names = {file: table.columns.tolist() for file, table in tables.items()}
    count = Counter(name for own in names.values() for name in own)
    advice = "move it away, or choose the files by a pattern"
    usual = set(max(names.values(), key=lambda own: sum(count[name] - 1 for name in own)))
    for file, own in names.items():
        made = any(0 < count[name] < len(names) and name in own for name in _RESULTS)
        if not made and FILE in own:
            listed = set(map(str, tables[file][FILE]))
            made = not listed.isdisjoint(paths.keys() - {file})
        if made:
            raise InputError(f"{paths[file]} holds results or is a merged copy; {advice}")
    for file, own in names.items():
        if usual.isdisjoint(own):
            raise InputError(
                f"{paths[file]} shares no column with the other files, and has {listing(own, 4)}; "
                f"{advice}. If the files have no header, give their columns' names"
            )
