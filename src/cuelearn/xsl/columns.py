"""Which columns of a researcher's tables play which role, and which rows are training or test."""

import difflib
from collections.abc import Mapping
from typing import Any, NamedTuple

from cuelearn.core.errors import InputError
from cuelearn.io.tables import Rows, Source, read_table
from cuelearn.io.tables.headers import match_column

KEYS = ("condition", "participant")
TRAINING = ("words", "objects", "trial")
TEST = ("word", "alternatives", "correct", "response", "accuracy", "n_subj")
_SEVERAL = (*KEYS, *TRAINING, "alternatives")

Own = dict[str, tuple[str, ...]]  # a user's columns for some roles; none if a role is not played


class Request(NamedTuple):
    """How to read one table."""

    source: Source
    own: Own
    rows: Rows = None
    names: Any = None
    separator: str | None = None
    encoding: str = "utf-8"
    phases: tuple[str, ...] = ()  # in a table of both training and test, what tells them apart


def check_columns(columns: Any) -> Own:
    """A user's mapping from roles to the names of columns."""
    if not isinstance(columns, Mapping | None):
        raise InputError(
            f"columns must map roles to names, as in {{'participant': 'id'}}, not {columns!r}"
        )
    own, roles = {}, (*TRAINING, *KEYS, *TEST)
    for role, given in (columns or {}).items():
        if role not in roles:
            close = difflib.get_close_matches(str(role), roles, 1)
            raise InputError(
                f"{role!r} is not a role of a column"
                + (f"; is it meant to be {close[0]}?" if close else ".")
                + f" The role comes first, and is one of {', '.join(roles)}"
            )
        names = (given,) if isinstance(given, str) else () if given is None else given
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise InputError(f"the columns of {role} must be given by name, not as {given!r}")
        if len(names) > 1 and role not in _SEVERAL:
            raise InputError(f"{role} must be one column, not {len(names)}")
        if not names and role in ("words", "objects", "word"):
            raise InputError(f"{role} needs a column")
        own[role] = tuple(names)
    return own


def with_rows(request: Request, rows: Rows) -> Request:
    """The request with more rows picked: those that both tables share."""
    if not rows:
        return request
    if not isinstance(rows, Mapping) or not isinstance(own := request.rows or {}, Mapping):
        raise InputError("rows must map columns to their values, as in {'phase': 'test'}")
    if twice := [name for name in rows if match_column(list(own), name)]:
        raise InputError(f"rows cannot pick by {twice[0]!r}, which picks the training or the test")
    return request._replace(rows={**rows, **own})


def share_rows(training: Request, test: Request, rows: Rows) -> tuple[Request, Request]:
    """Each of two tables is picked by those columns of `rows` that it has."""
    if not rows or training.phases or not isinstance(rows, Mapping):
        return with_rows(training, rows), with_rows(test, rows)
    first = _in_table(training, rows)
    # A column that the training lacks must be the test's, which then says so if it is not.
    second = {name: rows[name] for name in rows if name not in first}
    return with_rows(training, first), with_rows(test, second | _in_table(test, first))


def _in_table(request: Request, rows: Mapping[str, Any]) -> dict[str, Any]:
    if not rows:
        return {}
    how = {"names": request.names, "encoding": request.encoding}
    found = read_table(request.source, optional=rows, text=True, **how)
    return {name: rows[name] for name in rows if name in found}
