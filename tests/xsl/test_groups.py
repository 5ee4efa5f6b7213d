"""Grouping columns of word data: units, selections, fits and tables."""

import pickle

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import xsl

MODEL = xsl.RescorlaWagner()
TRAINING = pd.DataFrame(
    {
        "condition": ["a"] * 3 + ["b"] * 3,
        "spacing": ["massed"] * 3 + ["spaced"] * 3,
        "words": ["1 2", "2 3", "1 3", "1 2", "1 2", "3"],
    }
).assign(objects=lambda table: table["words"])
PEOPLE = {"ann": ("kids", 4.5), "bob": ("adults", 30), "cy": ("kids", None), "di": ("adults", 30)}


def responses(sits=lambda who, condition: True):
    rng = np.random.default_rng(0)
    rows = [
        (who, *about, condition, condition == "ab"[i % 2], word, rng.choice([word, 1]), word * 9)
        for i, (who, about) in enumerate(PEOPLE.items())
        for condition in "ab"
        for word in (1, 2, 3)
        if sits(who, condition)
    ]
    names = ["participant", "age_group", "age", "condition", "first", "word", "response", "rt"]
    return pd.DataFrame(rows, columns=names)


def study_of(test, training=TRAINING):
    return MODEL.prepare(xsl.read_conditions(training, test))


def members(study, by):
    people, names = study.members(by), study.units()["participant"]
    return [names[part].tolist() for part in np.split(people.codes, people.starts[1:-1])]


def answers(study):
    table = study.label_responses({})
    return sorted(map(tuple, table[["participant", "condition", "word", "response"]].to_numpy()))


def test_units_of_people():
    study = pickle.loads(pickle.dumps(study_of(responses())))
    assert study.units("Age group").to_dict("list") == {"Age group": ["adults", "kids"]}
    assert members(study, "age_group") == [["bob", "di"], ["ann", "cy"]]
    np.testing.assert_array_equal(study.units("age")["age"], [4.5, 30, np.nan])
    assert members(study, "age") == [["ann"], ["bob", "di"], ["cy"]]
    assert members(study, ["age_group", "age"]) == [["bob", "di"], ["ann"], ["cy"]]
    assert [study.members(by) for by in ("condition", "spacing", "first")] == [None] * 3
    with pytest.raises(cl.InputError, match=r"'age_group'.*not 'rt'.*constant within"):
        study.units("rt")


@pytest.mark.parametrize("by", ["age_group", "age", "first", "spacing", "condition"])
def test_a_unit_is_its_rows_of_the_table(by):
    test = responses()
    study, values = study_of(test), test.merge(TRAINING.drop_duplicates("condition"))
    for i, value in enumerate(study.units(by)[by]):
        rows = values[values[by].isin([value])]
        own = rows[["participant", "condition", "word", "response"]].to_numpy()
        assert answers(study.select(np.array([i]), by)) == sorted(map(tuple, own))


def test_people_who_are_drawn_twice_keep_their_groups():
    drawn = study_of(responses()).select(np.array([1, 0, 1]), "age_group")
    assert members(drawn, "age_group") == [[2, 3], [0, 1, 4, 5]]
    assert members(drawn, "age") == [[0, 4], [2, 3], [1, 5]]


def test_fits_by_group():
    test, how = responses(), {"restarts": 1, "lapse": 0.05}
    conditions = xsl.read_conditions(TRAINING, test)
    fits = cl.fit_each(MODEL, conditions, ["C"], by="age_group", **how)
    kids = xsl.read_conditions(TRAINING, test, rows={"age_group": "kids"})
    best = cl.fit(MODEL, kids, ["C"], **how)
    assert fits["age_group"].tolist() == ["adults", "kids"]
    assert fits["loss"][1] == pytest.approx(best.loss, abs=1e-4)
    table = best.predict()
    assert table.groupby("participant")["age"].max().fillna(0).to_dict() == {"ann": 4.5, "cy": 0}
    assert table["spacing"].tolist() == (["massed"] * 3 + ["spaced"] * 3) * 2
    assert xsl.run(MODEL, conditions, params=fits).to_frame()["age_group"].tolist() == (
        ["adults"] * 6 + ["kids"] * 6
    )
    for params in None, fits:
        again = MODEL.prepare(xsl.simulate(MODEL, conditions, params=params).data)
        assert members(again, "age") == [["ann"], ["bob", "di"], ["cy"]]


def test_a_run_has_the_groups_that_its_rows_share():
    test = responses().assign(perf="high")
    results = ["condition", "word", "perf", "accuracy", "p_correct"]
    conditions = xsl.read_conditions(TRAINING, test)
    table = xsl.run(MODEL, conditions).to_frame()
    assert list(table) == [*results, "spacing", "perf_input"]
    assert table["spacing"].tolist() == ["massed"] * 3 + ["spaced"] * 3

    own_orders = TRAINING.merge(pd.DataFrame({"participant": list(PEOPLE)}), how="cross")
    table = xsl.run(MODEL, xsl.read_conditions(own_orders, test)).to_frame()
    who = table["condition"].str.partition("/")[2]
    assert table["age_group"].tolist() == [PEOPLE[name][0] for name in who]

    params = pd.DataFrame({"participant": list(PEOPLE), "C": 0.9})
    table = xsl.run(MODEL, conditions, params=params).to_frame()
    assert table["age_group"].tolist() == [PEOPLE[name][0] for name in table["participant"]]
    params = pd.DataFrame({"Age group": ["kids", "adults"], "C": 0.9})
    table = xsl.run(MODEL, conditions, params=params).to_frame()
    assert list(table) == ["Age group", *results, "spacing", "first", "perf_input"]


def test_one_row_of_parameters_is_everyones():
    conditions = xsl.read_conditions(TRAINING, responses())
    plain = xsl.run(xsl.RescorlaWagner(C=0.9), conditions).to_frame()
    table = xsl.run(MODEL, conditions, params=pd.DataFrame({"C": [0.9], "lapse": 0.3})).to_frame()
    assert list(table) == list(plain)
    np.testing.assert_allclose(table["p_correct"], 0.7 * plain["p_correct"] + 0.3 / 3)
    with pytest.raises(cl.InputError, match="several rows for everyone"):
        xsl.run(MODEL, conditions, params=pd.DataFrame({"C": [0.9, 1]}))


def test_groups_are_no_part_of_the_fingerprint():
    test = responses()
    bare = test[["participant", "condition", "word", "response"]]
    assert study_of(test).fingerprint() == study_of(bare).fingerprint()


def test_conditions_between_people_who_had_their_own_orders():
    test = responses(lambda who, condition: (who < "c") == (condition == "a"))
    training = TRAINING.merge(test[["participant", "condition"]].drop_duplicates())
    study = study_of(test, training)
    assert study.labels == ["a/ann", "a/bob", "b/cy", "b/di"]
    for data in study, study_of(test):
        assert data.units("condition")["condition"].tolist() == ["a", "b"]
        assert members(data, "condition") == [["ann", "bob"], ["cy", "di"]]
    assert answers(study) == answers(study_of(test))


def test_groups_of_accuracies():
    test = pd.DataFrame({"condition": [*"aabb"], "word": [1, 2] * 2, "accuracy": 0.5, "n_subj": 9})
    study = study_of(test.assign(lab=["x", "x", "w", "w"]))
    assert study.select(np.array([0]), "lab").labels == ["b"]
    assert study.label_cells({})["lab"].tolist() == ["x", "x", "w", "w"]
    assert MODEL.simulate(study, 0).members("lab").lengths.tolist() == [9, 9]


def test_groups_from_lists():
    given = [("p", 0, 1), ("q", 0, 1)]
    condition = xsl.Condition(
        [[1]], [[1]], responses=given, groups={"g": {"p": "Kids", "q": "kids"}}
    )
    assert condition.replace(label="x").groups == {"g": {"p": "Kids", "q": "kids"}}
    with pytest.raises(cl.InputError, match="both 'Kids' and 'kids'"):
        MODEL.prepare(condition).units("g")
    with pytest.raises(cl.InputError, match="no g for participant 'q'"):
        condition.replace(groups={"g": {"p": 1}})
