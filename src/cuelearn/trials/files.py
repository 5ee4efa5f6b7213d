"""Whose trials the files of a folder hold."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.io.folders import source_name
from cuelearn.io.tables.joining import ORIGIN
from cuelearn.io.tables.keys import describe_row


def files_of(table: pd.DataFrame) -> list[str]:
    """The paths of the files that a table was joined from, if it was."""
    return table.index.unique(0).tolist() if table.index.names == ORIGIN else []


def refuse_unowned_files(table: pd.DataFrame, source: Any) -> None:
    """With no column of learners, everyone in a folder would be taken for one person."""
    if len(files_of(table)) > 1:
        raise InputError(
            f"{source_name(source)}: say whose trials the files hold, with learner='file' "
            "(--learner file) if each is one person's, or with the column that names the "
            "person, or with learner=[] (--learner=) if they are all one person's"
        )


def refuse_shared_names(table: pd.DataFrame, rows: Ints, starts: Ints, keys: pd.DataFrame) -> None:
    """A learner in several files may have had sessions, or be two people with one number."""
    if table.index.names != ORIGIN or not len(rows):
        return
    file = table.index.codes[0][rows]  # type: ignore[attr-defined]
    several = np.minimum.reduceat(file, starts[:-1]) < np.maximum.reduceat(file, starts[:-1])
    if several.any():
        i = int(several.argmax())
        first, second, *_ = files_of(table.iloc[rows[starts[i] : starts[i + 1]]])
        raise InputError(
            f"{describe_row(keys, i)} is in both {first} and {second}. If these are two people, "
            "add file to learner (--learner). If they are sessions, give order='file' (--order "
            "file), or the columns that order them. If one repeats the other, move it away"
        )
