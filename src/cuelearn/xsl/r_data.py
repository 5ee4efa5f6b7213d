"""Conditions from XSLmodels' `xslData` objects in an R file."""

from pathlib import Path
from typing import Any

import numpy as np

from cuelearn.core.errors import InputError
from cuelearn.io.rfiles import read_r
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
    rows = value.values() if isinstance(value, dict) else () if value is None else value
    return [[label for label in _flat(row) if label != ""] for row in rows]


def _condition(stored: dict[str, Any], name: str | None) -> Condition:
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
