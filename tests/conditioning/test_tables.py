"""Cues, outcomes and answers in a table of trials, and the notation for designs."""

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category, conditioning
from cuelearn.conditioning import RescorlaWagner, design, run

from_frame = conditioning.Trials.from_frame
JOINED = pd.DataFrame({"cues": ["A", "A_B", "B", "B_A_B"], "us": ["food", "food", "", None]})


def test_one_table_and_one_run():
    assert conditioning.Trials is category.Trials
    assert conditioning.run is category.run


@pytest.mark.parametrize(
    ("columns", "cues"),
    [
        ({"c": [" A", "A _ B", "B_", "A_B"], "food": [1, 1, 0, 0]}, "c"),
        ({"A": [1, 1, 0, 1], "B": [0.0, 1, 1, 1], "food": [True, True, False, False]}, ["A", "B"]),
        (
            {"A": [1, 1, None, 1], "B": [None, 1, 1, 1], "food": ["yes", "Yes", "no", "no"]},
            ["A", "B"],
        ),
        (
            {"left": list("AABB"), "right": [None, "B", "NA", "A"], "food": [1, 1, 0, 0]},
            ["left", "right"],
        ),
    ],
)
def test_every_way_to_write_them(columns, cues, tmp_path):
    expected = run(RescorlaWagner(), from_frame(JOINED, cues="cues", outcomes="us")).trials
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    for source in (pd.DataFrame(columns), tmp_path / "t.csv"):
        table = run(RescorlaWagner(), from_frame(source, cues=cues, outcomes="food")).trials
        assert table["v_food"].tolist() == expected["v_food"].tolist()


def test_an_empty_cell_among_zeros_teaches_nothing():
    frame = pd.DataFrame({"cues": "A", "shock": [1, None, 0, 1]})
    table = run(RescorlaWagner(0.5), from_frame(frame, cues="cues", outcomes="shock")).trials
    assert table["v_shock"].tolist() == [0, 0.5, 0.5, 0.25]


def test_a_column_of_zeros_is_no_cue():
    frame = pd.DataFrame({"A": [1, 0], "Z": 0, "shock": 0})
    with pytest.raises(cl.InputError, match="no trial has 'Z'"):
        run(RescorlaWagner({"Z": 1}), from_frame(frame, cues=["A", "Z"], outcomes="shock"))


def test_names_that_only_look_like_slips():
    frame = pd.DataFrame({"cues": ["A", "B", "A_B_AB", "CS+", "red A", "F", "1_12"], "us": "F"})
    trials = from_frame(frame, cues="cues", outcomes="us")
    assert trials.coding.outcomes == ("F",)
    assert trials.roles.dimensions == ("1", "12", "A", "AB", "B", "CS+", "F", "red A")


def test_queried_names_the_outcome():
    frame = pd.DataFrame({"cues": "A", "us": ["x", "y", "x"], "about": ["x", "x", None]})
    roles = {"cues": "cues", "outcomes": "us", "queried": "about"}
    trials = from_frame(frame.assign(said=["n", 1, None]), **roles, response="said")
    table = run(RescorlaWagner(0.5, theta=2, threshold=0), trials).trials
    yes = 1 / (1 + np.exp(-1))
    np.testing.assert_allclose(table["p_response"], [0.5, yes, np.nan])
    np.testing.assert_allclose(table["p_correct"], [0.5, 1 - yes, np.nan])
    said = conditioning.simulate(RescorlaWagner(), trials).trials["said"]
    assert said.isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("columns", "roles", "message"),
    [
        ({}, {"label": "us"}, "label .* or outcomes .* not both"),
        ({}, {"dimensions": "us"}, "dimensions or cues"),
        ({"r": [1, 2, "high", 4]}, {"rating": "r"}, "'r', row 3, has 'high'"),
        ({"r": 1}, {"rating": "r", "response": "r"}, "takes the place of response"),
        ({"r": [1, 0, 70, 1]}, {"response": "r"}, "row 3, has 70; expected yes or no"),
        ({"us": list("xyxy"), "r": 1}, {"response": "r"}, "row 1, .* queried"),
        ({"q": ["food", "fod", "", ""]}, {"queried": "q"}, "row 2, has 'fod'"),
        ({"us": ["shock", "no_shock"] * 2}, {}, "row 2, .* an empty cell if none"),
        ({"us": [0, 1, 5, 1]}, {}, "row 3, has 5; expected 1 or 0"),
        ({"us": list("TFTF")}, {}, "TRUE and FALSE"),
        ({"us": ""}, {}, "no trial has any outcome"),
        ({"cues": ["A", "B", "A+B", "A"]}, {}, "row 3, .* joined by _"),
        ({"cues": ["fever,rash", "rash,fever"] * 2}, {}, "row 1, .* joined by _"),
        ({"cues": ["A", "B", "AB", "A"]}, {}, "row 3, .* joined by _"),
        ({"cues": ["tone", "Tone", "A", "A"]}, {}, "both 'Tone' and 'tone'"),
        ({"A": [0, 1, 2, 1], "B": 1}, {"cues": ["A", "B"]}, "'A', row 3, has 2"),
        ({"A": [0, None, 1, 1], "B": 1}, {"cues": ["A", "B"]}, "'A', row 2, is missing"),
    ],
)
def test_bad_tables(columns, roles, message):
    with pytest.raises(cl.InputError, match=message):
        from_frame(JOINED.assign(**columns), **{"cues": "cues", "outcomes": "us", **roles})


def test_notation():
    frame = design({"g": {"one": "4A+ / 2(red light)B-", "two": "A>(x)y/2#A/B(US2)"}}).to_frame()
    assert frame["cues"].tolist() == ["A", "A", "red light_B"] * 2 + ["A", "A", "A", "B"]
    assert frame["outcomes"].tolist() == ["US", "US", ""] * 2 + ["x_y", "", "", "US2"]
    assert frame["feedback"].tolist() == [True] * 7 + [False, False, True]
    assert frame["block"].tolist() == [1, 1, 1, 2, 2, 2, 1, 1, 1, 1]
    assert frame["phase"].tolist() == ["one"] * 6 + ["two"] * 4


def test_shuffling_keeps_each_round_and_earlier_learners():
    few, many = (design("!20A+/10B-", n).to_frame() for n in (2, 5))
    pd.testing.assert_frame_equal(few, many.head(60))
    rounds = many.groupby(["learner", "block"])["cues"].sum()
    assert set(rounds) == {"AAB", "ABA", "BAA"}


def test_a_table_of_groups(tmp_path):
    (tmp_path / "d.csv").write_text("Group,Train,Mix,Test\nexp,2A+,!2AB+/2C-,#B\ncon,,2AB+,#B\n")
    frame = design(tmp_path / "d.csv").to_frame()
    assert frame.groupby("group")["phase"].unique().map(list).to_dict() == {
        "con": ["Mix", "Test"],
        "exp": ["Train", "Mix", "Test"],
    }
    for table in (pd.DataFrame(), pd.DataFrame({"Train": ["2A+"], "Mix": "2AB+"})):
        with pytest.raises(cl.InputError, match="name each group"):
            design(table)


@pytest.mark.parametrize("text", ["10light+", "10A>US", "#10A", "0A+", "A+/", "(a_b)+", "A+B", 7])
def test_bad_notation(text):
    with pytest.raises(cl.InputError, match="phase 2 of group g has"):
        design({"g": ["A+", text]})
