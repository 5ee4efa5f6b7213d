"""People's accuracy on each test item, from a mapping, a list or a Series."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Label
from cuelearn.core.spelling import spelling
from cuelearn.xsl.vocabulary import as_list, check_length, is_missing


def item_accuracies(accuracy: Any, words: list[Label], has_test: bool) -> Floats:
    """The accuracy of each of the tested `words`, or NaN."""
    if accuracy is None:
        return np.full(len(words), np.nan)
    if isinstance(accuracy, pd.Series):
        accuracy = _from_series(accuracy, words, has_test)
    if hasattr(accuracy, "items"):
        by_word = {spelling(word): value for word, value in accuracy.items()}
        if unknown := by_word.keys() - set(map(str, words)):
            raise InputError(f"accuracy names {min(unknown)!r}, which is not tested")
        values = [by_word.get(str(word)) for word in words]
    elif not has_test and any(isinstance(word, str) for word in words):
        raise InputError(
            "with text labels and no test, the order of a list of accuracies would be a guess; "
            "give a mapping from the word"
        )
    else:
        values = as_list("accuracy", accuracy)
        check_length("accuracy", values, len(words), "test items")
    return np.array(
        [
            np.nan if is_missing(a) else check_number(f"the accuracy of {word!r}", a, 0, 1)
            for word, a in zip(words, values, strict=True)
        ]
    )


def _from_series(accuracy: pd.Series, words: list[Label], has_test: bool) -> Any:
    """A Series is a mapping from the word, unless its index is only the numbers of rows."""
    index = accuracy.index.tolist()
    numbered = accuracy.index.name is None and index == list(range(len(words)))
    if index == words:
        return accuracy.tolist() if has_test else accuracy.to_dict()
    if numbered and 0 not in words:
        return accuracy.tolist()
    if numbered or accuracy.index.has_duplicates:
        raise InputError(
            "the index of accuracy repeats, or could be either words or row numbers; "
            "give a dict from the word, or a list in the order of the test"
        )
    return accuracy.to_dict()
