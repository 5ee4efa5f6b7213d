import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuelearn as cl
from cuelearn import category
from tests.category.oracles import experiment, read

from_frame = category.Trials.from_frame


def small(**columns):
    plain = {"who": list("abab"), "x": [1, 2, 2, 1], "c": list("ABBA"), "t": [1, 1, 2, 2]}
    return pd.DataFrame(plain | columns)


def test_results_keep_the_rows_index_and_columns():
    frame = experiment(0).assign(t=lambda f: range(len(f)), winner="mine")
    shuffled = frame.sample(frac=1, random_state=0)
    before = shuffled.copy()
    result = category.run(category.Sustain(), read(shuffled, order="t")).trials
    expected = category.run(category.Sustain(), read(frame)).trials
    pd.testing.assert_frame_equal(result, expected.loc[shuffled.index])
    pd.testing.assert_frame_equal(shuffled, before)
    assert (result["winner_input"] == "mine").all()


def test_later_edits_do_not_reach_the_trials():
    frame = small()
    trials = from_frame(frame, "x", "c")
    frame.loc[0, "x"] = 9
    pd.testing.assert_frame_equal(trials.to_frame(), small())


def test_file_with_missing_cells_and_names_that_look_like_numbers(tmp_path):
    text = "ID;Größe;c;fb;resp\n007;0,5;1;TRUE;1\n7;NA;2;FALSE;\n7;2;NA;TRUE;2\n007;1;2;TRUE;NA\n"
    (tmp_path / "t.csv").write_text(text, "latin-1")
    roles = {"learner": "id", "feedback": "fb", "response": "resp", "encoding": "latin-1"}
    trials = from_frame(tmp_path / "t.csv", "größe", "c", continuous={"größe": (0, 2)}, **roles)
    assert trials.units()["id"].tolist() == ["007", "7"]
    assert_array_equal(trials.coded.values, [[0.25, 0], [0.5, 1], [np.nan, 1], [1, np.nan]])
    assert trials.coded.response.tolist() == [0, -1, -1, 1]
    assert trials.coded.feedback.tolist() == [True, True, False, True]
    with pytest.raises(cl.InputError, match=r"t\.csv: column 'größe', row 1"):
        from_frame(tmp_path / "t.csv", "größe", "c", **roles)


@pytest.mark.parametrize("kind", ["object", "category", "string", "string[pyarrow]", "numbers"])
def test_column_types(kind):
    frame = small(x=["u", "", "v", None], c=["A", "B", None, "A"])
    if kind == "numbers":
        frame = small(who=[1, 2, 1, 2], x=[0, None, 1, None], c=[1, 2, None, 1]).convert_dtypes()
    else:
        frame = frame.astype(dict.fromkeys(["who", "x", "c"], kind))
    trials = from_frame(frame, "x", "c", learner="who", response="c")
    assert_array_equal(trials.coded.values, [[0, 0], [1, np.nan], [np.nan, 1], [np.nan, 0]])
    assert_array_equal(trials.coded.response, trials.coded.answer)


def test_several_columns_of_learners_and_order():
    phase = pd.Categorical(["test", "train"] * 2, ["train", "test"], ordered=True)
    frame = small(who=1, group=[2, 2, 1, 1], phase=phase)
    trials = from_frame(frame, "x", "c", learner=["group", "who"], order=["phase", "t"])
    assert trials.coded.rows.tolist() == [3, 2, 1, 0]
    assert trials.units().to_dict("list") == {"group": [1, 2], "who": [1, 1]}
    assert from_frame(small(t=[2, 2, 1, 1]), "x", "c", order="t").coded.rows.tolist() == [
        2,
        3,
        0,
        1,
    ]


def test_file_with_stray_spaces_and_times(tmp_path):
    text = "who,x,c,t\ns1,1,A,2024-03-02 09:00:00\ns1 ,3,A ,2024-03-01 17:30:00.5\n"
    text += "s1,2,B,2024-03-03\n"
    (tmp_path / "t.csv").write_text(text)
    ranges = {"x": pd.Series([1, 2, 3]).agg(["min", "max"])}
    trials = from_frame(tmp_path / "t.csv", "x", "c", learner="who", order="t", continuous=ranges)
    assert (trials.n_learners, trials.categories) == (1, ["A", "B"])
    assert trials.coded.values[:, 0].tolist() == [1, 0, 0.5]


def test_groups_are_joined_by_any_shared_category():
    frame = pd.DataFrame({"who": [1, 1, 2, 2, 3, 3], "x": 0, "c": list("ABBCYZ")})
    trials = from_frame(frame, "x", "c", learner="who", response="c")
    assert trials.choices().n_options.tolist() == [3, 3, 3, 3, 2, 2]
    first = category.run(category.Sustain(), trials).trials.filter(regex="^p_.$").iloc[::2]
    assert_allclose(first, [[1 / 3] * 3 + [0, 0]] * 2 + [[0, 0, 0, 0.5, 0.5]])
    with pytest.raises(cl.InputError, match="'r', row 5"):
        from_frame(frame.assign(r="A"), "x", "c", learner="who", response="r")


@pytest.mark.parametrize("model", [category.Sustain(), category.Alcove(), category.Gcm()])
def test_empty_table(model):
    trials = from_frame(small()[:0], "x", "c", learner="who", order="t", response="c")
    assert "p_correct" in category.run(model, trials).trials
    assert category.simulate(model, trials, criterion=1, block="t").trials.empty
    assert trials.units().empty


@pytest.mark.parametrize(
    ("columns", "roles", "message"),
    [
        ({"x": [1, 0.37, 2, 1]}, {}, "'x', row 2, has 0.37.*continuous"),
        ({"x": ["n/a", "0.37", "2", "1"]}, {}, "'x', row 2, has '0.37'.*continuous"),
        ({}, {"response": ["c"]}, "response must be the name of one column"),
        ({"x": [1, "big", 2, 1]}, {"continuous": {"x": (0, 1)}}, "row 2, has 'big'"),
        ({"x": [1, np.inf, 2, 1]}, {"continuous": {"x": (0, 1)}}, "row 2.*finite"),
        ({}, {"continuous": {"x": (1, 1)}}, "high end"),
        ({}, {"continuous": {"t": (0, 1)}}, "not one of"),
        ({}, {"continuous": [("x", (0, 1))]}, "ranges"),
        ({}, {"learner": "subject"}, "subject"),
        ({"who": ["a", "a", None, "b"]}, {"learner": "who"}, "'who', row 3, is missing"),
        ({"t": [1, 2, 1, 2]}, {"order": "t"}, "row 1 and row 3"),
        ({"t": ["train"] * 2 + ["test"] * 2}, {"order": "t"}, "ordered Categorical"),
        ({"f": [1, 0, 2, 1]}, {"feedback": "f"}, "row 3.*true or false"),
        ({"f": [True, None, True, True]}, {"feedback": "f"}, "row 2, is missing"),
        ({"r": list("ABAb")}, {"response": "r"}, r"row 4, has 'b'.*\(A, B\)"),
        ({"q": list("xcyc")}, {"queried": "q"}, "row 3, has 'y'"),
        ({"q": "x"}, {"queried": "q", "continuous": {"x": (0, 2)}}, "nominal"),
    ],
)
def test_bad_tables(columns, roles, message):
    with pytest.raises(cl.InputError, match=message):
        from_frame(small(**columns), "x", "c", **roles)


def test_responses_as_data():
    frame = small(r=["A", None, "A", "A"], c=["A", "B", "B", None])
    trials = from_frame(frame, "x", "c", learner="who", response="r")
    assert trials.items()["who"].tolist() == ["a", "a", "b"]
    assert trials.accuracies().cell.tolist() == [0, 1, -1]
    assert trials.accuracies().observed.tolist() == [1, 0]
    assert trials.choices().starts.tolist() == [0, 2, 3]
    assert trials.select([1, 0, 1]).choices().starts.tolist() == [0, 1, 3, 4]
    assert pickle.loads(pickle.dumps(trials)).fingerprint() == trials.fingerprint()
    assert trials.select([0]).fingerprint() != trials.select([1]).fingerprint()
    for ask in (from_frame(frame, "x", "c").choices, from_frame(frame, "x", "c").accuracies):
        with pytest.raises(cl.InputError, match="response column"):
            ask()


def test_a_mean_is_never_split_or_scored_as_nothing():
    plain, model = category.studies.shepard(5, 2, types=[1, 2]), category.Sustain()
    means = pd.DataFrame({"type": [1], "block": [1], "error": [0.2]})
    with pytest.raises(cl.InputError, match="means by block do not tell one learner"):
        cl.compare([model], plain.with_curves(means, "block", error="error"))
    trials = plain.with_curves(means, ["type", "block"], error="error")
    with pytest.raises(cl.InputError, match="do not tell one learner"):
        trials.units("learner")
    with pytest.raises(cl.InputError, match="nothing to score"):
        cl.sweep(model, trials.select([1]), {"d": [1.0]})
    assert "observed_error" not in category.run(model, trials.select([1])).curve()


def test_curves_units_and_selection():
    observed = pd.DataFrame({"Type": [2, 1, 1, 2], "block": [1.0, 1, 2, 2], "n": [5, 6, 7, 8]})
    observed["error"] = [0.4, 0.2, 0.1, None]
    plain, model = category.studies.shepard(3, 2, types=[1, 2]), category.Sustain()
    trials = plain.with_curves(observed, ["type", "block"], error="error", n="n")
    assert trials.units().to_dict("list") == {"type": [1, 2]}
    assert len(plain.units("learner")) == 3
    assert trials.select([1]).accuracies().n.tolist() == [5]
    assert trials.fingerprint() != plain.fingerprint()
    curve = category.run(model, trials).curve()
    assert_allclose(curve["observed_error"], [0.2, 0.1, 0.4, np.nan])
    squares = ((curve["error"] - curve["observed_error"]) ** 2).groupby(curve["type"]).sum()
    loss = cl.sweep(model, trials.select([1, 0, 1]), {"r": [model.r]})[0]
    assert loss == pytest.approx(squares[1] + 2 * squares[2])
    with pytest.raises(cl.InputError, match="'block' is not"):
        trials.units("block")
    for table, message in [
        (observed.assign(error=40), "proportion"),
        (observed.assign(block=1), "type = 1, block = 1 twice"),
        (observed.assign(Type=["II", "I", "I", "II"]), "type = II.*no trial"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            plain.with_curves(table, ["type", "block"], error="error")


def test_the_codes_cannot_be_edited():
    trials = category.studies.shepard(1, 1)
    for copy in (trials, pickle.loads(pickle.dumps(trials))):
        with pytest.raises(ValueError, match="read-only"):
            copy.coded.answer[0] = 7


@pytest.mark.parametrize("choice", ["rare one", "Rare.One"])
def test_a_choice_names_its_column_as_any_argument_does(choice):
    frame = pd.DataFrame({"x": [1, 2], "category": ["A", "B"], "rare_one": "B"})
    shares = pd.DataFrame({"x": [1], "category": choice, "prop": 0.8})
    trials = category.Trials.from_frame(frame, "x", "category").with_choices(shares, "x")
    run = category.run(category.Guessing(), trials)
    assert run.shares()[["p_choice", "share"]].to_numpy().tolist() == [[0.5, 0.8]]
