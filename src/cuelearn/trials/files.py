"""Whose trials the files of a folder hold."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Ints
from cuelearn.core.errors import InputError
from cuelearn.io.folders import source_name
from cuelearn.io.tables.joining import ORIGIN
from cuelearn.trials.coding import describe_row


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


def report_shared_names(table: pd.DataFrame, rows: Ints, starts: Ints, keys: pd.DataFrame) -> None:
    """Tell of a learner who has several files where most have one: a number may be used twice."""
    if table.index.names != ORIGIN or not len(rows):
        return
    file = table.index.codes[0][rows]  # type: ignore[attr-defined]
    several = np.minimum.reduceat(file, starts[:-1]) < np.maximum.reduceat(file, starts[:-1])
    for i in np.flatnonzero(several).tolist() if 2 * several.sum() <= len(several) else ():
        own = files_of(table.iloc[rows[starts[i] : starts[i + 1]]])
        logging.getLogger("cuelearn").warning(
            "%s is one learner across %s; if these are different people, add file to learner",
            *(describe_row(keys, i), " and ".join(own)),
        )
