"""The labels of a trial, from a cell of a table or a line of an order file."""

import ast
import itertools
import json
import re
from collections.abc import Collection, Iterable

from cuelearn.core.errors import InputError
from cuelearn.core.labels import Label
from cuelearn.core.spelling import NEVER_A_LABEL, NO_VALUE, among_numbers, typed

Labels = tuple[Label, ...]

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"""{_QUOTED}|[^\s,;]+""")
_PLAIN = re.compile(r"[-+]?[0-9][0-9.eE+-]*")
_BRACKETS = re.compile(r"\[.*\]|\{.*\}|c?\(.*\)", re.DOTALL)
_NUMPY = re.compile(rf"np\.\w+\(({_QUOTED}|[^()]*)\)")  # how NumPy 2 prints a list's items


def read_lists(texts: Iterable[str]) -> dict[str, Labels]:
    """The labels of those texts that are lists, as Python, JavaScript, MATLAB or R writes them.

    A corpus has `[laughs]` too, so bare words make a list only if every text is in brackets.
    """
    filled = [text for text in texts if text and text not in NO_VALUE - {"[]"}]
    bracketed = list(filter(_BRACKETS.fullmatch, filled))
    lists: dict[str, Labels] = dict.fromkeys({"character(0)", "integer(0)"} & set(filled), ())
    for text in bracketed:
        inside = _NUMPY.sub(r"\1", text.removeprefix("c")[1:-1])
        items = [item for item in _ITEM.findall(inside) if item not in NO_VALUE]
        if re.search(r"[\[\]]", re.sub(_QUOTED, "", inside)):
            if re.match(r"""\s*[\['"0-9]""", inside):
                raise InputError(f"{text!r} has a list in a list; give one list of labels")
        elif len(bracketed) == len(filled) or all(map(_is_literal, items)):
            lists[text] = tuple(typed(label) for item in items if (label := _unquoted(item)))
    return lists


def _is_literal(item: str) -> bool:
    return bool(re.fullmatch(_QUOTED, item) or _PLAIN.fullmatch(item))


def _unquoted(item: str) -> str:
    if not re.fullmatch(_QUOTED, item):
        return item.removesuffix(".") if _PLAIN.fullmatch(item) else item  # NumPy's 7. is 7
    try:
        return (json.loads(item) if item[0] == '"' else ast.literal_eval(item)).strip()
    except (ValueError, SyntaxError):  # a backslash that escapes nothing
        return item[1:-1].strip()


def without_padding(trials: list[Labels], tested: Collection[Label], where: str) -> list[Labels]:
    """The trials without the marks that fill up short ones, such as R's NA and MATLAB's NaN.

    Among names, `NA` is a label if it is `tested`, or if it ever comes before another label.
    """
    labels = set(itertools.chain.from_iterable(trials))
    if not (marks := labels & NO_VALUE):
        return trials
    if not among_numbers(labels):
        marks &= NEVER_A_LABEL | {"NA"}
        pairs = (pair for trial in trials if "NA" in trial for pair in itertools.pairwise(trial))
        if "NA" in tested or any(a == "NA" and b not in marks for a, b in pairs):
            marks.discard("NA")
        elif "NA" in marks and any(str(label).isupper() for label in labels - marks):
            raise InputError(
                f"{where}: NA may be R's padding of an empty place or, since other labels are in "
                "capitals too, a label; delete it if it is padding, and rename it if it is not"
            )
    return [tuple(label for label in trial if label not in marks) for trial in trials]
