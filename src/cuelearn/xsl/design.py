"""The settings of a run, and the conditions packed with them for the kernels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count, check_number, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged, offsets
from cuelearn.core.spelling import spelling
from cuelearn.xsl.conditions import Condition
from cuelearn.xsl.lexicon import as_matrix, lexicon_pairs

Settings = dict[str, Any]


class Design(NamedTuple):
    """All the conditions as arrays. Condition c has trials `first_trial[c : c + 2]`, and so on."""

    shapes: Ints
    first_trial: Ints
    words: Ragged
    objects: Ragged
    first_item: Ints
    item_words: Ints
    alternatives: Ragged
    first_cell: Ints
    start: Floats  # the starting matrices, flat; empty for zeros
    reps: int
    test_noise: float
    pool: bool


def joined(arrays: Iterable[Any], dtype: Any) -> Any:
    return np.concatenate([np.zeros(0, dtype), *arrays])


def pack(conditions: Sequence[Condition], settings: Settings) -> Design:
    start = settings["start_matrix"]
    shapes = np.array([c.shape for c in conditions], np.int64).reshape(-1, 2)
    return Design(
        shapes,
        offsets([len(c.words) for c in conditions]),
        Ragged.join([c.vocabulary.trials for c in conditions]),
        Ragged.join([c.referents.trials for c in conditions]),
        offsets([len(c.item_words) for c in conditions]),
        joined((c.item_words for c in conditions), np.uint32),
        Ragged.join([c.alternatives for c in conditions]),
        offsets(shapes.prod(axis=1)),
        joined([] if start is None else _aligned(start, conditions), float),
        *(settings[name] for name in ("reps", "test_noise", "pool")),
    )


def check_settings(
    *,
    reps: int = 1,
    start_matrix: Any = None,
    test_noise: float = 0.0,
    lexicon: Any = None,
    pool: bool = False,
) -> Settings:
    """See `xsl.run`."""
    return {
        "reps": check_count("reps", reps, high=1_000_000),
        "start_matrix": None if start_matrix is None else as_matrix(start_matrix, "start_matrix"),
        "test_noise": check_number("test_noise", test_noise, 0),
        "lexicon": None if lexicon is None else _one_object_each(lexicon),
        "pool": bool(check_option("pool", pool, (False, True))),
    }


def check_labels(conditions: Sequence[Condition], settings: Settings) -> None:
    """Refuse settings that name nothing in the whole data. A part of it may lack them."""
    start, lexicon = settings["start_matrix"], settings["lexicon"]
    if start is None and not lexicon:
        return
    words = {str(word) for c in conditions for word in c.vocabulary.code}
    objects = {str(o) for c in conditions for o in c.referents.code}
    if words and lexicon and words.isdisjoint(lexicon):
        raise InputError(f"no word of the lexicon, such as {min(lexicon)!r}, is in the data")
    if start is None or not (start.size and words and objects):
        return
    for axis, known in zip(start.axes, (words, objects), strict=True):
        if isinstance(axis, pd.RangeIndex) and axis[0] == 0 and "0" not in known:
            raise InputError("start_matrix needs labels: it is only numbered from 0")
        if known.isdisjoint(map(spelling, axis)):
            raise InputError(
                "start_matrix shares no cell with the conditions; its rows must be "
                "labelled with their words, and its columns with their objects"
            )


def changed_settings(**settings: Any) -> Settings:
    """Those that are not at their defaults, which would hide a prepared study's own settings."""
    usual = check_settings.__kwdefaults__ or {}
    return {
        name: value
        for name, value in settings.items()
        if type(value) is not type(usual[name]) or value != usual[name]
    }


def _one_object_each(lexicon: Any) -> Mapping[str, str]:
    objects: dict[str, str] = {}
    for word, referent in lexicon_pairs(lexicon):
        if objects.setdefault(word, referent) != referent:
            raise InputError(
                f"lexicon gives {word!r} two objects, but a test item has one correct object; "
                "xsl.score_lexicon takes several"
            )
    return objects


def _aligned(start: pd.DataFrame, conditions: Sequence[Condition]) -> list[Floats]:
    """`start_matrix` in each condition's own codes, flat. Cells that it lacks are 0."""
    rows, columns = (pd.Index(map(spelling, axis)) for axis in start.axes)
    padded = np.pad(start.to_numpy(), (0, 1))  # a label that is not found has the index -1
    matrices = []
    for c in conditions:
        i = rows.get_indexer(list(map(spelling, c.vocabulary.code))[: c.shape[0]])
        j = columns.get_indexer(list(map(spelling, c.referents.code))[: c.shape[1]])
        matrices.append(padded[np.ix_(i, j)].ravel())
    return matrices
