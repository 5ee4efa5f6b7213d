"""Conditions from XSLmodels' `xslData` objects, or its older orders, in an R file."""

from pathlib import Path
from typing import Any

import numpy as np

from cuelearn.core.errors import InputError
from cuelearn.io.rfiles import Columns, read_r
from cuelearn.xsl.conditions import Condition, ForcedChoice


def read_stored(path: Path) -> list[Condition]:
    """Every condition in the file. There are none if it holds only tables."""
    try:
        return [_condition(*found) for found in _find(read_r(path, raw=True), None)]
    except InputError as error:
        raise error if str(path) in str(error) else InputError(f"{path}: {error}") from None


def _find(value: Any, name: str | None) -> list[tuple[dict[str, Any], str | None]]:
    """Every `xslData` in nested lists, with its name there."""
    if isinstance(value, dict) and isinstance(value.get("train"), dict):
        return [(value, name)]
    if isinstance(value, dict):
        return [found for key, part in value.items() for found in _find(part, str(key))]
    return [found for part in value for found in _find(part, None)] if type(value) is list else []


def _flat(value: Any) -> list[Any]:
    """An R vector, or nested lists of them, as a list in which NA is None or NaN."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [leaf for part in value for leaf in _flat(part)]
    if value is None:
        return []
    return (value if isinstance(value, np.ndarray) else np.asarray(value)).ravel().tolist()


def _rows(value: Any) -> list[list[Any]]:
    """The labels of each trial: a list's parts, or the rows of a matrix or a data frame."""
    if isinstance(value, Columns):
        parts = (c.tolist() if isinstance(c, np.ndarray) else c for c in value.values())
        value = [list(row) for row in zip(*parts, strict=True)]
    rows = value.values() if isinstance(value, dict) else () if value is None else value
    return [[label for label in _flat(row) if label != ""] for row in rows]


def _modern(stored: dict[str, Any]) -> dict[str, Any]:
    """An older order, which has `objs`, `HumanItemAcc` and `Nsubj`, in the terms of `xslData`."""
    train, test = stored["train"], stored.get("test")
    if test is not None:
        items = test.get("trials") if isinstance(test, dict) else None
        items = list(items.values()) if isinstance(items, dict) else items
        if not isinstance(items, list) or not all(
            isinstance(item, dict) and {"word", "objs"} <= set(item) for item in items
        ):
            raise InputError("an order's test has trials, each with its word and objs")
        test = {"words": [item["word"] for item in items], "objects": [i["objs"] for i in items]}
    return {
        "train": {"objects" if part == "objs" else part: value for part, value in train.items()},
        "test": test,
        "accuracy": stored.get("HumanItemAcc"),
        "n_subj": stored.get("Nsubj"),
    }


def _condition(stored: dict[str, Any], name: str | None) -> Condition:
    stored = _modern(stored) if "objs" in stored["train"] else stored
    train, test = stored["train"], stored.get("test")
    if train and not {"words", "objects"} <= set(train):
        raise InputError(f"an xslData's train has words and objects, not {' and '.join(train)}")
    words, accuracy = _rows(train.get("words")), _flat(stored.get("accuracy")) or None
    choice = None
    if isinstance(test, dict) and _flat(test.get("words")):
        choice = ForcedChoice(_flat(test["words"]), _rows(test.get("objects")))
    elif accuracy and (names := list(getattr(stored["accuracy"], "indexes", {}).values())):
        accuracy = dict(zip(names[0], accuracy, strict=True))  # type: ignore[assignment]
    return Condition(
        words,
        _rows(train.get("objects")),
        accuracy,
        choice,
        n_subj=next(iter(_flat(stored.get("n_subj"))), None),
        label=next(iter(_flat(stored.get("label"))), name),
    )
