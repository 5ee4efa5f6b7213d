"""Filters' lists and the classifier's table, as people type them."""

import pandas as pd
import pyarrow as pa
import pytest

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.classifier.tables import Columns

EVENTS = [("a", "hands"), ("b", "caf\u00e9"), ("c", "sand")]


def outcomes(**filters):
    return ndl.filter_events(EVENTS, **filters).to_frame()["Outcomes"].tolist()


def test_filters_match_whatever_the_spaces_and_unicode_form(caplog):
    rename = {"hands ": " hand", "cafe\u0301": "coffee"}
    assert outcomes(rename_outcomes=rename) == ["hand", "coffee", "sand"]
    assert outcomes(keep_outcomes=[*rename, "absent"]) == ["hands", "caf\u00e9", ""]
    assert outcomes(remove_outcomes=list(rename)) == ["", "", "sand"]
    assert not caplog.text


def test_filters_name_labels_that_miss(caplog):
    assert outcomes(keep_outcomes=["HANDS", "sand"]) == ["", "", "sand"]
    assert "which the events write otherwise, as 'hands'" in caplog.text
    outcomes(remove_outcomes=["hands,610"])
    assert "the events have none of remove_outcomes" in caplog.text


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (["1.5", "#DIV/0!", "2", "7"], ["to", "for"] * 2, "'#DIV/0!' among its numbers"),
        (["big", "Big", "small", "big"], ["to", "for"] * 2, "Big"),
        ([1, 2, 3, 4], ["to", "for", "To", "for"], "To"),
    ],
)
def test_slips_in_the_classifiers_table_are_refused(x, y, message):
    with pytest.raises(cl.InputError, match=message):
        Columns("y", ["x"], [], None, None).data(pd.DataFrame({"x": x, "y": y}))


@pytest.mark.parametrize("dtype", [object, "string", pd.ArrowDtype(pa.string())], ids=str)
def test_text_is_text_in_every_dtype(dtype):
    counts = pd.Series([3, 2], pd.Index(["a", "b"], dtype=dtype))
    events = [("a_b", "x"), ("3", "y")]
    assert ndl.filter_events(events, keep_cues=counts).cue_labels.tolist() == ["a", "b"]
    with pytest.raises(cl.InputError, match="expected a list of labels"):
        ndl.learn([(counts, "x")])
    table = pd.DataFrame({"x": pd.Series(list("1234?"), dtype=dtype), "y": list("ababa")})
    with pytest.raises(cl.InputError, match="among its numbers"):
        Columns("y", ["x"], [], None, None).data(table)
