"""Conditions from files: XSLmodels' R data and order files, or a researcher's own tables."""

import os

from cuelearn.core.errors import InputError
from cuelearn.io.tables import Source, identify
from cuelearn.xsl.conditions import Condition
from cuelearn.xsl.orders import is_order, read_order
from cuelearn.xsl.r_data import read_stored
from cuelearn.xsl.results import with_test
from cuelearn.xsl.tables import Training, label_of, read_training


def read_conditions(
    source: Source,
    test: Source | None = None,
    *,
    objects: str | os.PathLike[str] | None = None,
    separator: str | None = None,
    encoding: str = "utf-8",
) -> list[Condition]:
    """Read word-learning conditions.

    Args:
        source: One of three things. An R file of XSLmodels' `xslData` objects. An order file: no
            header, and one trial's labels on each line. Or a training table, as a path or a
            DataFrame, with the columns `words`, `objects` and, if needed, `condition` and `trial`.
        test: A test table with the column `word`, and any of `condition`, `alternatives` and
            `correct`. Results are either `accuracy` with `n_subj`, or `participant` and `response`.
        objects: A second order file, if a trial's objects are not labelled as its words are.
        separator: What separates the labels in a cell. By default spaces, commas, semicolons and
            bars all do, and a table that could be read in two ways is refused.
        encoding: The encoding of text files.
    """
    if separator == "":
        raise InputError("separator must not be empty")
    path, kind = identify(source, None) if isinstance(source, str | os.PathLike) else (None, "")
    if path and kind == "r" and (stored := read_stored(path)):
        if test is not None or objects is not None:
            raise InputError(f"{path} holds whole conditions, so it takes no other file")
        return stored
    if path and kind == "text" and is_order(path, encoding, objects is not None):
        words, seen = read_order(path, objects, separator, encoding)
        lines = {(path.name.partition(".")[0], None): [[line] for line in range(len(words))]}
        training = Training(str(path), words, seen, lines)
    elif objects is not None:
        raise InputError("a file of objects goes with an order file of words, not with a table")
    else:
        training = read_training(source, separator, encoding)
    if test is not None:
        return with_test(training, test, separator, encoding)
    return [Condition(*trials, label=label_of(key)) for key, trials in training.trials().items()]
