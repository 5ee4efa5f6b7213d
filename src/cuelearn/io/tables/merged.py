"""Telling a merged copy of a folder's files, such as `all.csv`, from one more person's file."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError

_SHORTEST_RUN = 3 * 8  # in bytes of the rows' hashes; one or two rows often agree by chance


def refuse_merged_copy(frame: pd.DataFrame, file: Ints, paths: Sequence[str]) -> None:
    """Refuse the longest file if it holds the rows of two or more of the others.

    `frame` has the columns that all the files share, and `file` is each row's place in `paths`.
    """
    lengths = np.bincount(file)
    longest = int(lengths.argmax())
    if len(paths) < 3 or frame.empty or lengths[longest] == lengths.min():
        return
    columns = pd.DataFrame({name: _comparable(column) for name, column in frame.items()})
    rows = pd.util.hash_pandas_object(columns, index=False).to_numpy()
    held = _in_any_order(rows, file, longest) or _end_to_end(rows, file, longest)
    if held:
        raise InputError(
            f"{paths[longest]} holds the rows of {len(held):,} other files, such as "
            f"{paths[held[0]]}, so they would count twice; if it is a merged copy, read it alone, "
            "move it away, or choose the files by a pattern"
        )


def _in_any_order(rows: Ints, file: Ints, longest: int) -> list[int]:
    """The files most of whose rows occur just once more in the folder, in the longest file.

    This finds a copy that was sorted or cleaned, if rows have a time or a name to tell them apart.
    """
    codes = pd.factorize(rows)[0]
    inside = np.bincount(codes, file == longest)
    repeated = ((np.bincount(codes) == 2) & (inside == 1))[codes] & (file != longest)
    held = np.flatnonzero(2 * np.bincount(file, repeated) > np.bincount(file))
    return held.tolist() if len(held) > 1 else []


def _end_to_end(rows: Ints, file: Ints, longest: int) -> list[int]:
    """The files that stand whole in the longest, if they make up most of it.

    Here single rows may be anyone's. Where people met one order for different lengths of time, the
    short files stand in the long one too, but more than once, or all at its start.
    """
    runs = [part.tobytes() for part in np.split(rows, np.flatnonzero(np.diff(file)) + 1)]
    whole = runs[longest]
    copies = Counter(run for run in runs if _SHORTEST_RUN <= len(run) < len(whole))
    by_start = {whole.find(run): run for run, n in copies.items() if whole.count(run) == n}
    found = set(by_start.values())
    held = [i for i, run in enumerate(runs) if run in found]
    return held if len(held) > 1 and 2 * sum(len(runs[i]) for i in held) > len(whole) else []


def _comparable(column: pd.Series) -> Any:
    """A column without what changes when R, pandas or a spreadsheet saves it again."""
    if column.dtype.kind in "iuf":
        with np.errstate(over="ignore"):
            return column.to_numpy(np.float32, na_value=np.nan)
    codes, cells = pd.factorize(column.astype("string"))
    keys = [*map(_cell_key, cells), ""]
    return pd.factorize(np.array(keys, object))[0][codes]


def _cell_key(cell: str) -> str:
    text = cell.strip().lower()
    try:
        return f"{float(text):.7g}"
    except ValueError:
        return "" if text == "na" else text
