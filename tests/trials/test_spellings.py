"""A table as experiments and people save it gives the trials of a clean one, or a message."""

import unicodedata

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import cuelearn as cl
from cuelearn import category

from_frame = category.Trials.from_frame
ROLES = {"learner": "who", "response": "r"}


def small(**columns):
    plain = {"who": list("abab"), "x": [1, 2, 2, 1], "c": list("ABBA"), "r": list("ABAA")}
    return pd.DataFrame(plain | columns)


def apart(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture(params=["DataFrame", "objects", "Arrow", "file"])
def read(request, tmp_path):
    def read(frame, **roles):
        source = frame.astype(object) if request.param == "objects" else frame
        if request.param == "Arrow":
            source = frame.convert_dtypes(dtype_backend="pyarrow")
        if request.param == "file":
            frame.to_csv(source := tmp_path / "trials.csv", index=False)
        return from_frame(source, "x", "c", **(ROLES | roles))

    return read


@pytest.mark.parametrize("respelt", [apart, " {} ".format])
def test_two_forms_of_a_name_are_one(read, respelt):
    clean = small(who=["Zoë", "José"] * 2, x=["grün", "blå"] * 2, c=list("éééü"), r=list("éüéü"))
    saved = clean.copy()
    saved.iloc[[0, 3]] = saved.iloc[[0, 3]].map(respelt)
    trials = read(saved)
    assert trials.units()["who"].tolist() == trials.units("who")["who"].tolist() == ["José", "Zoë"]
    assert trials.categories == ["é", "ü"]
    assert trials.fingerprint() == read(clean).fingerprint()


def test_a_number_and_its_text_are_one():
    trials = from_frame(small(who=[7, "7", "007", 7], x=[1, "1", 2, "2.0"]), "x", "c", **ROLES)
    assert trials.units()["who"].tolist() == [7, "007"]
    assert trials.coding.levels[0].tolist() == [1, 2]


@pytest.mark.parametrize("column", ["who", "x", "c"])
@pytest.mark.parametrize(
    "twin", ["anna b", "Anna  B", "Anna\u00a0B", "Anna B.", "\ufeffAnna B", "Anna \uff22"]
)
def test_names_that_differ_in_case_or_spacing_are_refused(read, column, twin):
    with pytest.raises(cl.InputError, match=f"column '{column}' has both") as caught:
        read(small(**{column: ["Anna B", "Bo", twin, "Bo"]}), response=None)
    assert "'Anna B'" in str(caught.value) and repr(twin) in str(caught.value)


def test_single_letters_are_levels_but_not_learners(read):
    trials = read(small(x=list("AaAa"), c=list("BbbB"), r=list("bbBB")))
    assert (trials.coding.levels[0].tolist(), trials.categories) == (["A", "a"], ["B", "b"])
    assert trials.in_table_order(trials.coded.response).tolist() == [1, 1, 0, 0]
    with pytest.raises(cl.InputError, match="both 'A' and 'a'"):
        read(small(who=list("AaAa")))


def test_a_categorical_declares_its_labels():
    genes = pd.Categorical(["AA", "Aa", "aa", "NaN"])
    trials = from_frame(small(x=genes), "x", "c")
    assert trials.coding.levels[0].tolist() == ["AA", "Aa", "NaN", "aa"]
    with pytest.raises(cl.InputError, match="both 'AA' and 'Aa'"):
        from_frame(small(who=genes), "x", "c", learner="who")
    places = pd.Categorical(["Köln", "Ulm", apart("Köln"), "Ulm"])
    trials = from_frame(small(x=places), "x", "c", learner="who")
    assert trials.units("x")["x"].tolist() == trials.coding.levels[0].tolist() == ["Köln", "Ulm"]


def test_conditions_match_in_either_form_and_not_across_case():
    means = pd.DataFrame({"set": [apart("schön"), "hard"], "error": [0.25, 0.5]})
    trials = from_frame(small(set=["schön", "hard", apart("schön"), "hard"]), "x", "c", **ROLES)
    assert trials.with_curves(means, "set", error="error").curves.cell.tolist() == [0, 0, 1, 1]
    assert trials.units("set")["set"].tolist() == ["hard", "schön"]
    trials = from_frame(small(set=["schön", "hard", "schön", "Hard"]), "x", "c")
    with pytest.raises(cl.InputError, match="'set' has both 'Hard' and 'hard'"):
        trials.with_curves(means, "set", error="error")
    with pytest.raises(cl.InputError, match="'set' has both 'Hard' and 'hard'"):
        from_frame(small(set=["hard", "Hard"] * 2), "x", "c", **ROLES).units("set")


def test_initials_stay_a_name_in_a_part_of_the_data():
    trials = from_frame(small(who=["NA", "JB"] * 2), "x", "c", **ROLES)
    assert trials.select([1]).units("who")["who"].tolist() == ["NA"]


@pytest.mark.parametrize("mark", ["NaN", "nan", "NA", "n/a", "null", "<NA>", "#N/A"])
def test_a_missing_value_among_numbers_is_no_label(read, mark):
    cells = ["1", "2", mark, "1"]
    trials = read(small(x=cells[::-1], c=cells, r=cells), learner=None)
    assert_array_equal(trials.coded.answer, [0, 1, -1, 0])
    assert_array_equal(trials.coded.response, [0, 1, -1, 0])
    assert_array_equal(trials.coded.values[:, 0], [0, float("nan"), 1, 0])
    with pytest.raises(cl.InputError, match=r"row 3, .*expected a learner"):
        read(small(who=cells))


def test_among_names_only_what_no_one_would_choose_is_missing(read):
    trials = read(small(c=["nan", "None", "NaN", "wug"]), response=None)
    assert trials.categories == ["None", "nan", "wug"]


def test_none_among_numbers_could_be_a_level(read):
    with pytest.raises(cl.InputError, match=r"'x', row 2, has 'None'.*Empty the cell"):
        read(small(x=["1", "None", "2", "1"]))
    trials = read(small(x=["1", "None", "2", "1"]), learner=None, continuous={"x": (0, 2)})
    assert_array_equal(trials.coded.values[:, 0], [0.5, float("nan"), 1, 0.5])


@pytest.mark.parametrize("mark", ["None", "null", "[]", "NA", "nan"])
@pytest.mark.parametrize(("a", "b", "written"), [("A", "B", "B"), (1, 2, "2.0")])
def test_no_answer_is_a_missing_response(read, mark, a, b, written):
    trials = read(small(c=[a, b, b, a], r=[str(a), mark, written, mark]), learner=None)
    assert trials.coded.response.tolist() == [0, -1, 1, -1]


def test_none_is_a_response_where_it_is_a_category(read):
    labels = ["None", "Flu", "None", "Flu"]
    trials = read(small(c=labels, r=["None", "null", "Flu", "None"]), learner=None)
    assert trials.coded.response.tolist() == [1, -1, 0, 1]
    with pytest.raises(cl.InputError, match=r"has 'None'.*\(flu, none\)"):
        read(small(c=["none", "flu"] * 2, r=["None", "flu"] * 2))
    assert read(small(c=None, r=["A", "None", "B", "A"])).categories == ["A", "B"]


@pytest.mark.parametrize("model", [category.Sustain(), category.Alcove()])
@pytest.mark.parametrize("blank", [None, "", "NaN"])
def test_instruction_screens_are_no_trials(read, model, blank):
    clean = small(x=list("uvvu"), t=[1, 1, 2, 2], told=[1, 1, 1, 0])
    screens = pd.DataFrame({"who": ["a", None], "x": blank, "c": blank, "r": "space"})
    saved = pd.concat([screens[:1], clean[:2], screens[1:], clean[2:]], ignore_index=True)
    got, want = (
        category.run(model, read(frame, order="t", feedback="told")).trials.filter(regex="^p_")
        for frame in (saved, clean)
    )
    assert_array_equal(got, want)
    assert got.index.tolist() == [1, 2, 4, 5]
    saved.loc[4, "r"] = "C"
    with pytest.raises(cl.InputError, match=r"'r', row 5 \(index 4\), has 'C'"):
        read(saved)
    with pytest.raises(cl.InputError, match="no row has a value"):
        read(screens)


def test_columns_are_matched_alike_wherever_they_are_named():
    frame = pd.DataFrame({apart("Größe cm"): [1, 2], "X": 1, "x": 2, "Test.Block": 1, "c": "A"})
    frame["q"] = ["größe.cm", "X"]
    trials = from_frame(frame, ["größe_cm", "X", "x"], "C", queried="Q", order="test block")
    assert trials.coded.query.tolist() == [0, 1]
    assert trials.columns("TEST_BLOCK")["TEST_BLOCK"].tolist() == [1, 1]
    with pytest.raises(cl.InputError, match="has no column 'block'; its columns are 'größe_cm'"):
        trials.columns("block")


def test_the_header_of_a_second_file_is_no_trial(read):
    frame = small(x=["u", "X", "v", "x2"], c=["A", "C", "B", "A"])
    with pytest.raises(cl.InputError, match=r"row 2, has 'C'.*header again"):
        read(frame, response=None)
    assert len(read(frame.assign(c=list("CABA")), response=None)) == 4
