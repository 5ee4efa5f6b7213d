import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelearn import InputError, ndl
from tests.cases import reference


def plain_ngrams(units, n):
    units = list(units) if n == 1 else ["#", *units, "#"]
    return ["".join(units[i : i + n]) for i in range(max(1, len(units) - n + 1))] if units else []


@pytest.mark.parametrize("case", reference("ndl_coding"))
def test_reference(case):
    assert ndl.ortho_coding(case["words"], case["grams"], case["tokenized"]) == case["expected"]


@given(
    st.lists(st.text("ae\u0301ж語𝔞 #", max_size=6), max_size=5),
    st.lists(st.integers(1, 6), min_size=1, max_size=2),
)
def test_equals_plain_slicing(words, sizes):
    normal = [unicodedata.normalize("NFC", word) for word in words]
    expected = ["_".join(gram for n in sizes for gram in plain_ngrams(word, n)) for word in normal]
    assert ndl.ortho_coding(words, sizes) == expected


@given(
    st.lists(st.lists(st.text("aж", min_size=1, max_size=3), max_size=4), max_size=4),
    st.integers(1, 4),
    st.sampled_from([".", "_", "|", " - "]),
)
def test_tokens(words, n, separator):
    found = ndl.ortho_coding([separator.join(word) for word in words], n, True, separator)
    assert found == ["_".join(plain_ngrams(word, n)) for word in words]


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical, iter])
def test_any_collection(kind):
    assert ndl.ortho_coding(kind(["NA", "007"])) == ["#N_NA_A#", "#0_00_07_7#"]


def test_one_word_is_not_a_list_of_letters():
    assert ndl.ortho_coding("ab") == ["#a_ab_b#"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", None],), "word 2"),
        ((pd.Series(["a", np.nan]),), "word 2"),
        ((["a", "b", "c_d"],), "word 3"),
        ((pd.DataFrame({"word": ["a"]}),), "one column"),
        ((["a"], 0), "grams"),
        ((["a"], []), "grams"),
        ((["a"], 2, True, ""), "sep_token"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        ndl.ortho_coding(*arguments)
