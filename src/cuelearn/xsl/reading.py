"""Conditions from files: XSLmodels' R data and order files, or a researcher's own tables."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.core.spelling import among_numbers
from cuelearn.io.folders import find_files, is_several, source_name
from cuelearn.io.tables import Rows, Source, identify
from cuelearn.io.tables.answers import Answers
from cuelearn.xsl.columns import TEST, TRAINING, Request, check_columns, share_rows, with_rows
from cuelearn.xsl.conditions import Condition
from cuelearn.xsl.orders import are_orders, read_order
from cuelearn.xsl.r_data import read_stored
from cuelearn.xsl.results import with_test
from cuelearn.xsl.tables import label_of
from cuelearn.xsl.training import Training, read_training


def read_conditions(
    source: Source,
    test: Source | None = None,
    *,
    columns: Mapping[str, str | Sequence[str] | None] | None = None,
    rows: Rows = None,
    training_rows: Rows = None,
    test_rows: Rows = None,
    names: Sequence[str] | None = None,
    test_names: Sequence[str] | None = None,
    answers: Mapping[Any, Any] | None = None,
    no_answer: Any = None,
    objects: str | os.PathLike[str] | None = None,
    separator: str | None = None,
    encoding: str = "utf-8",
) -> list[Condition]:
    """Read the conditions of a word-learning experiment, or a corpus, from tables or files.

    A table is a DataFrame, or whatever `cuelearn.read_table` reads: a file, a folder, a pattern or
    a list of files. Other columns that are constant within a participant, such as `age_group`, are
    kept for a fit's `by`. The manual's page "Word-learning data" describes every column, and how
    labels are read.

    Args:
        source: The training, in one of three forms. A table has a row for each trial, with the
            columns `words` and `objects` and, where needed, `condition`, `trial` and
            `participant`. An order file has no header, and the labels of one trial on each line.
            Each of several order files is a condition, named after its file. An R file of
            XSLmodels' `xslData` objects or older orders holds whole conditions, with their tests.
        test: A table with a row for each test item or each response. It has the column `word`,
            and any of `condition`, `alternatives` and `correct`. People's results are either
            `accuracy` with `n_subj`, or `participant` and `response`. Without a test table, every
            word is tested against all the objects, and there is nothing to fit.
        columns: Your own names for any of those columns, as in `{"participant": "id", "words":
            ["sound1", "sound2"]}`. Several columns of words, objects or alternatives hold one
            label each. None says that a column does not play the role whose name it has.
        rows: Keeps only the rows with these values, as in `{"age_group": "adults"}`, in each
            table that has the column. See `cuelearn.read_table`.
        training_rows: Likewise, the rows of `source` that are training, as in `{"phase": "study"}`.
        test_rows: The rows that are the test. Without a `test`, they are rows of `source`, which
            then holds both and needs `training_rows` too.
        names: The names of the columns of `source`, if it is a table with no header.
        test_names: The same for `test`.
        answers: The objects that responses stand for, if they are codes, as in `{"c": "cup"}`.
        no_answer: A response, or a list of them, that means that none was given, such as `-1`.
            `"other"` stands for every response that is not on offer. By default those are refused.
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

        One raw table, with the laboratory's own columns:

        >>> raw = pd.DataFrame({"id": "p1", "age": 5, "phase": ["learn", "learn", "test"]})
        >>> raw = raw.assign(sound="bim", left="cup", right=["dog", "pen", "dog"], pick="cup")
        >>> seen = ["left", "right"]
        >>> (condition,) = xsl.read_conditions(
        ...     raw,
        ...     columns={"participant": "id", "words": "sound", "objects": seen}
        ...     | {"word": "sound", "alternatives": seen, "response": "pick"},
        ...     training_rows={"phase": "learn"},
        ...     test_rows={"phase": "test"},
        ... )
        >>> condition.objects, condition.groups["age"]
        ((('cup', 'dog'), ('cup', 'pen')), 5)
    """
    if separator == "":
        raise InputError("separator must not be empty")
    own, meanings = check_columns(columns), Answers(answers, no_answer)
    files, name = _files(source), source_name(source)
    if is_several(source):  # found once, so that what is left out is told once
        source = list(files.values())
    first = Request(source, own, training_rows, names, separator, encoding)
    second = first._replace(source=test, rows=test_rows, names=test_names)  # type: ignore[arg-type]
    if test is None and test_rows:
        first, second = _one_table(first, test_rows)
    elif test is None and (meanings or test_names or any(own.get(role) for role in TEST)):
        raise InputError(
            "there is no test to read; give its table, or if one table holds both, pick their "
            "rows with training_rows= and test_rows= (--training-rows, --test-rows)"
        )
    if training_rows or names or any(own.get(role) for role in TRAINING):
        files = {}  # only a table has rows and columns
    kinds = dict(identify(path, None) for path in files.values())
    if stored := _stored(kinds):
        if test is not None or objects is not None or rows or own:
            raise InputError(
                f"{name} holds whole conditions, so it takes no other file, and no rows or columns"
            )
        return stored
    has_objects = objects is not None
    if set(kinds.values()) == {"text"} and are_orders(list(kinds), encoding, has_objects):
        if rows and test is None:
            raise InputError(f"{name} has no columns to pick rows by")
        training, second = _orders(name, files, objects, first), with_rows(second, rows)
    elif has_objects:
        raise InputError("a file of objects goes with an order file of words, not with a table")
    elif second.source is None:
        training = read_training(with_rows(first, rows))
    else:
        first, second = share_rows(first, second, rows)
        training = read_training(first)
    if second.source is not None:
        return with_test(training, second, meanings)
    for role, named in own.items():
        if named and (training.table is None or training.table.roles.get(role) != named):
            raise InputError(f"{training.name} has no column {named[0]!r}")
    groups = training.groups()
    return [
        Condition(*sides, label=label_of(key), groups=groups[key])
        for key, sides in training.trials().items()
    ]


def _one_table(request: Request, test_rows: Any) -> tuple[Request, Request]:
    """The training and the test of a table that holds both."""
    if not request.rows:  # the other rows may as well be practice or instructions
        raise InputError(
            "a table of both training and test needs training_rows= (--training-rows) too"
        )
    if isinstance(request.source, pd.DataFrame):  # so that its index tells the order of its rows
        request = request._replace(source=request.source.reset_index(drop=True))
    request = request._replace(phases=(*(request.rows or ()), *test_rows))
    return request, request._replace(rows=test_rows)


def _files(source: Source) -> dict[str, Any]:
    if is_several(source):
        return find_files(source)
    return {Path(source).name: source} if isinstance(source, str | os.PathLike) else {}


def _stored(kinds: dict[Path, str]) -> list[Condition]:
    """The conditions of R files. There are none if all the files hold tables."""
    found = {path: read_stored(path) if kind == "r" else [] for path, kind in kinds.items()}
    if any(found.values()) and (others := [path for path in found if not found[path]]):
        whole = next(path for path in found if found[path])
        raise InputError(
            f"{whole} holds whole conditions, and {others[0]} does not; "
            "choose one kind of file by a pattern"
        )
    return [condition for conditions in found.values() for condition in conditions]


def _orders(where: str, files: dict[str, Any], objects: Any, request: Request) -> Training:
    """A condition for each order file."""
    if objects is not None and len(files) > 1:
        raise InputError("a file of objects goes with one order file of words, not with several")
    training = Training(where, [], [], {})
    numbered = {}
    stems = [name.partition(".")[0] for name in files]
    for name, path in zip(stems if len(set(stems)) == len(stems) else files, files.values()):  # noqa: B905
        heard, seen = read_order(path, objects, request.separator, request.encoding)
        training.rows[name, None] = [[len(training.words) + i] for i in range(len(heard))]
        training.words.extend(heard)
        training.objects.extend(seen)
        numbered[among_numbers({label for trial in heard for label in trial})] = path
    if len(numbered) > 1:
        raise InputError(
            f"{numbered[False]} holds text, and {numbered[True]} numbers; if it is a note and no "
            "order, move it away, or choose the files by a pattern"
        )
    return training
