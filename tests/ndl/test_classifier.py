import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import cuelearn as cl
from cuelearn import ndl
from tests.cases import reference


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"size": rng.normal(size=90), "kind": rng.choice(["a_b", "c", "NA"], 90)})
    return x, np.where(x["size"] + rng.normal(0, 0.3, 90) > 0, "big", "small")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_accepts_it():
    check_estimator(ndl.Classifier())


@pytest.mark.parametrize("case", reference("ndl_classifier"))
def test_reference(case):
    x, expected = pd.DataFrame(case["data"]), case["expected"]
    y = x.pop("y")
    classifier = ndl.Classifier().fit(x, y)
    assert classifier.classes_.tolist() == expected["outcomes"]
    np.testing.assert_allclose(classifier.predict_proba(x), expected["probabilities"], atol=1e-9)
    found = classifier.statistics(x, y)
    assert {k: found[k] for k in expected["statistics"]} == pytest.approx(
        expected["statistics"], abs=1e-9
    )


def test_dative(public):
    dative = cl.datasets.load("dative")
    y = dative.pop("RealizationOfRecipient")
    x = dative.drop(columns="Speaker").select_dtypes(exclude="number")
    found = ndl.Classifier().fit(x, y).statistics(x, y)
    assert x.shape[1] == 11
    assert [found["accuracy"], found["C"], found["loglikelihood.model"]] == pytest.approx(
        [0.901624272, 0.952582989, -1342.484925], rel=1e-9
    )


def test_numbers_are_cut_at_the_quantiles_of_the_training_data(table):
    x, y = table
    cut = x.assign(size=pd.qcut(x["size"], 4))
    classifier = ndl.Classifier().fit(x, y)
    expected = ndl.Classifier().fit(cut, y).predict_proba(cut)
    np.testing.assert_allclose(classifier.predict_proba(x), expected, atol=1e-12)
    top = x.nlargest(1, "size")
    assert (classifier.predict_proba(top.assign(size=1e9)) == classifier.predict_proba(top)).all()


def test_cues_are_named_by_column_and_value():
    x = pd.DataFrame({"n": [1, 2, 3], "few": [2.0, np.nan, 1.0], "b": [True, False, True]})
    x["code"] = pd.Categorical([7, 8, 9])
    cues = ndl.Classifier(bins=2).fit(x, [*"xyx"]).weights_.cue.values.tolist()
    assert cues[:2] == ["n=(-inf, 2]", "n=(2, inf]"]
    assert cues[2:] == ["few=1", "few=2", "b=False", "b=True", "code=7", "code=8", "code=9"]


def test_a_column_that_is_mostly_its_largest_value_keeps_its_information():
    x = pd.DataFrame({"score": [*range(10), *[100] * 90]})
    y = (x.score == 100).to_numpy()
    assert ndl.Classifier().fit(x, y).score(x, y) == 1


def test_missing_and_new_values_give_no_cue(table):
    classifier = ndl.Classifier().fit(*table)
    x = pd.DataFrame({"size": [np.nan, None], "kind": ["new", None]})
    assert classifier.activations(x).tolist() == [[0, 0], [0, 0]]
    assert classifier.predict_proba(x).tolist() == [[0.5, 0.5], [0.5, 0.5]]


def test_rows_of_mixed_types_keep_their_numbers(table):
    x, y = table
    rows = x.to_numpy().tolist()
    expected = ndl.Classifier().fit(x, y).predict_proba(x)
    np.testing.assert_array_equal(ndl.Classifier().fit(rows, y).predict_proba(rows), expected)


def test_weights_are_frequencies(table):
    x, y = table
    f = np.arange(90) % 4
    repeated = x.loc[x.index.repeat(f)], y.repeat(f)
    expected = ndl.Classifier().fit(*repeated).statistics(*repeated)
    assert ndl.Classifier().fit(x, y, f).statistics(x, y, f) == pytest.approx(expected)


def test_statistics_of_other_data(table):
    x, y = table
    found = ndl.Classifier().fit(x, y).statistics(x[:2], ["new", "new"])
    assert found["accuracy"] == 0
    assert found["loglikelihood.model"] == pytest.approx(2 * np.log(1e-10))
    assert np.isnan([found["C"], found["R2.likelihood"]]).all()


def test_cross_validation_and_importance(table):
    assert cross_val_score(ndl.Classifier(), *table, cv=3).mean() > 0.8
    found = permutation_importance(ndl.Classifier().fit(*table), *table, random_state=0)
    assert found.importances_mean[0] > 0.2 > found.importances_mean[1]


def test_bad_input(table):
    x, y = table
    with pytest.raises(cl.InputError, match="bins"):
        ndl.Classifier(bins=1).fit(x, y)
    with pytest.raises(cl.InputError, match="row 2"):
        ndl.Classifier().fit(x[:2], ["a", None])
    with pytest.raises(cl.InputError, match="row 1"):
        ndl.Classifier().fit(x, y, -np.ones(90))
    with pytest.raises(cl.InputError, match="size held numbers"):
        ndl.Classifier().fit(x, y).predict(x.assign(size="large"))
    with pytest.raises(cl.InputError, match="feature names"):
        ndl.Classifier().fit(x, y).predict(x[["kind", "size"]])
