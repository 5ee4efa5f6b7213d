"""Labelled inputs and sorted results are not matched by position."""

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import ldl
from tests.ldl.plain import FEATURES, close, language

TABLE, S = language(8)
MEANINGS = ldl.simulate_meanings(TABLE, FEATURES, 12)


def test_frequencies_are_looked_up_by_form():
    counts = TABLE.groupby("Word")["Count"].sum()
    column = TABLE.Word.map(counts)
    expected = ldl.estimate(TABLE, S, frequency=column)
    results = expected.comprehend()
    categorical = counts.set_axis(pd.CategoricalIndex(counts.index))
    repeated = column.set_axis(TABLE.Word).sort_values()
    for given in counts, categorical, repeated, {"wug": 1, **counts}, counts.to_xarray():
        assert ldl.estimate(TABLE, S, frequency=given).production.equals(expected.production)
        assert ldl.accuracy(results, given).equals(ldl.accuracy(results, column))
    for given, message in (counts[1:], "no value for"), (pd.concat([counts, counts + 1]), "twice"):
        with pytest.raises(cl.InputError, match=message):
            ldl.estimate(TABLE, S, frequency=given)


def test_vectors_of_repeated_forms_are_looked_up():
    vectors = pd.DataFrame(S).groupby(TABLE.Word).first().loc[TABLE.Word]
    categorical = vectors.set_axis(pd.CategoricalIndex(vectors.index))
    for given in vectors[::-1], categorical[::-1]:
        close(ldl.estimate(TABLE, given).meanings, vectors)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(np.s_[:], np.s_[::-1]), (np.s_[::2], np.s_[1::2]), (np.s_[:9], np.s_[9:18])],
)
def test_values_of_other_rows_are_refused(ours, theirs):
    table, lexicon = TABLE[ours], ldl.estimate(TABLE, S)
    for call in (
        lambda: ldl.estimate(table, MEANINGS[theirs]),
        lambda: lexicon.comprehend(table, pd.DataFrame(S)[theirs]),
        lambda: ldl.estimate(table, MEANINGS[ours], frequency=TABLE.Count[theirs]),
        lambda: lexicon.trace(table, S[ours], participant=TABLE.Stem[theirs]),
    ):
        with pytest.raises(cl.InputError, match="row labels"):
            call()
    close(ldl.estimate(table, MEANINGS[theirs].values).meanings, S[theirs])
    close(ldl.estimate(TABLE[::-1], S).meanings, S)


def test_words_beside_pseudowords_have_their_training_meanings():
    lexicon = ldl.estimate(["cat", "cats", "dog"], [[4, 0, 0], [4, 0, 2], [0, 4, 0]])
    table = pd.DataFrame({"Word": ["cats", "dogs"], "IsNonword": [False, True]})
    expected = [lexicon.measures()["support"][1], lexicon.measures(["dogs"])["support"][0]]
    for marks in "IsNonword", True, [0, 1], {"dogs": True, "cats": False}:
        found = lexicon.measures(table, pseudowords=marks)
        assert found["rank"].isna().tolist() == [False, True]
        close(found["support"], expected)


def test_accuracy_does_not_depend_on_the_order_of_rows(tmp_path):
    lexicon = ldl.estimate(TABLE, S, 2)
    for results in lexicon.comprehend(top=3), lexicon.produce(threshold=0.02, top=3):
        expected = ldl.accuracy(results, "Count")
        right = results["correct"].groupby(level=0).any()
        close(expected.loc["top"], [right.mean(), np.average(right, weights=TABLE.Count)])
        cl.write_table(mixed := results.sort_values("correlation"), tmp_path / "r.csv")
        for given in mixed, pd.concat([mixed, results]), tmp_path / "r.csv":
            close(ldl.accuracy(given, "Count"), expected)
        close(ldl.accuracy(mixed.query("candidate == 1")).loc["top"], expected.by_type["form"])
        for given in mixed.query("candidate > 1"), mixed.drop(columns="first_correct"):
            with pytest.raises(cl.InputError, match="first candidate"):
                ldl.accuracy(given)
