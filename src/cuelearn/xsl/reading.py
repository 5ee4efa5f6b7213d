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
    """Read the conditions of a word-learning experiment, or a corpus, from tables or files.

    A table is a DataFrame, or the path of a file that `cuelearn.read_table` reads. The manual's
    page "Word-learning data" describes every column, and how labels are read.

    Args:
        source: The training, in one of three forms. A table has a row for each trial, with the
            columns `words` and `objects` and, where needed, `condition`, `trial` and
            `participant`. An order file has no header, and the labels of one trial on each line.
            An R file of XSLmodels' `xslData` objects holds whole conditions, with their tests.
        test: A table with a row for each test item or each response. It has the column `word`,
            and any of `condition`, `alternatives` and `correct`. People's results are either
            `accuracy` with `n_subj`, or `participant` and `response`. Without a test table, every
            word is tested against all the objects, and there is nothing to fit.
        objects: The path of a second order file, whose line n holds the objects of trial n.
            Without it, each label of an order file is both a word and that word's object.
        separator: The text between the labels of a trial, such as `","`. It is needed only where
            a label such as `ice cream` could be read as one or as two, which is refused. By
            default, spaces, commas and semicolons all separate labels, as do bars in a table.
        encoding: The encoding of text files, such as `"cp1252"`. It is never guessed.

    Returns:
        The conditions in their order of first appearance, ready for `xsl.run` or `cuelearn.fit`.

    Raises:
        InputError: If a file is ambiguous, or the test does not match the training. The message
            names the row or the labels.

    Examples:
        >>> import pandas as pd
        >>> from cuelearn import xsl
        >>> training = pd.DataFrame({"words": ["bim tol", "bim"], "objects": ["cup dog", "cup"]})
        >>> test = pd.DataFrame({"word": ["bim"], "correct": ["cup"], "accuracy": [0.8]})
        >>> (condition,) = xsl.read_conditions(training, test)
        >>> condition.words
        (('bim', 'tol'), ('bim',))
        >>> xsl.run(xsl.Cooccurrence(), condition).fits[0].perf.round(2).tolist()
        [0.67]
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
