import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.core.labels import Ragged, code_labels
from cuelearn.core.spelling import code_people, typed

texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=3)


@given(st.lists(st.integers(-9, 99)) | st.lists(texts))
def test_codes_index_the_sorted_labels(values):
    for given_as in (values, pd.Series(values)):
        codes, labels = code_labels(given_as)
        assert labels.tolist() == sorted(set(values))
        assert labels[codes].tolist() == values


def test_whole_floats_are_integers_and_missing_values_have_no_code():
    codes, labels = code_labels(["a", 10.0, None, 9, np.nan])
    assert (codes.tolist(), labels.tolist()) == ([2, 1, -1, 0, -1], [9, 10, "a"])


@given(st.lists(st.lists(st.integers(0, 9)), min_size=1), st.lists(st.integers(0, 99)))
def test_ragged_rows_can_be_joined_and_taken(rows, picks):
    joined = Ragged.join([Ragged.from_lengths([len(row)], row) for row in rows])
    picks = np.array(picks, int) % len(rows)
    taken = joined.take(picks)
    assert [taken.row(i).tolist() for i in range(taken.n_rows)] == [rows[i] for i in picks]


@given(st.integers(-(10**14), 10**14))
def test_a_whole_number_is_one_label_however_a_program_writes_it(n):
    assert {repr(typed(text)) for text in (f"{n}", f"{n:.1f}", f"{n:.18e}")} == {repr(n)}


@pytest.mark.parametrize("text", ["007", "1.10", "1e5", "1.5e+00", "1" * 19, "07.0"])
def test_a_code_that_looks_like_a_number_stays_text(text):
    assert typed(text) == text


def test_people_have_one_code_each_while_plain_labels_stay_as_written():
    names = ["Zoe\u0308", "Al ", "Zo\u00eb", "Al", ""]
    codes, people = code_people(names)
    assert (codes.tolist(), people.tolist()) == ([1, 0, 1, 0, -1], ["Al", "Zo\u00eb"])
    assert len(code_labels(names)[1]) == 5
    with pytest.raises(cl.InputError, match="both 'Al' and 'al'"):
        ndl.trace([("a", "x"), ("a", "x")], alpha=0.1, participant=["Al", "al"])


@given(st.lists(st.integers(0, 5)))
def test_each_owner_gets_its_places_in_order(owner):
    rows = Ragged.from_owners(np.array(owner, np.int64), 6)
    expected = [[i for i, own in enumerate(owner) if own == row] for row in range(6)]
    assert [rows.row(row).tolist() for row in range(rows.n_rows)] == expected
