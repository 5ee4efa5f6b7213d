import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from cuelearn.core.labels import Ragged, code_labels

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
