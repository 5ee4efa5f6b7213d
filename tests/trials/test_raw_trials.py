"""Trials from a laboratory's folder, with its keys as responses."""

from pathlib import Path

import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category
from cuelearn.cli import main
from cuelearn.engine.people import People

ROLES = {"dimensions": "x", "label": "kind", "response": "key", "learner": "file"}


@pytest.fixture(autouse=True)
def _raw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("raw").mkdir()
    Path("raw/s2.csv").write_text("id,block,x,kind,key\n7,0,1,C,C\n7,1,1,A,A\n7,1,2,B,107\n")
    Path("raw/s10.csv").write_text("key;kind;x;block;id\nB;A;1;1;8\nB;B;2;2;8\n")


def read(source="raw", **more):
    return category.Trials.from_frame(source, **ROLES | {"rows": {"block": [1, 2]}} | more)


def test_a_folder_is_its_table():
    frame = pd.DataFrame({"id": [7, 7, 8, 8], "x": [1, 2] * 2, "kind": [*"ABAB"], "key": [*"ABBB"]})
    trials = read(learner="id", answers={107: "B"})
    assert trials.fingerprint() == read(frame, learner="id", rows=None).fingerprint()
    assert trials.frame.index.tolist() == [0, 1, 2, 3]
    assert trials.frame["key_input"].tolist() == ["A", "107", "B", "B"]


def test_files_need_a_learner():
    with pytest.raises(cl.InputError, match="say whose trials"):
        read(learner=None, no_answer=107)
    assert read(learner=[], no_answer=107).n_learners == 1
    Path("raw/s3.csv").write_text("id,block,x,kind,key\n7,1,1,A,A\n")
    with pytest.raises(cl.InputError, match=r"id = 7 is in both raw.s2\.csv and raw.s3\.csv"):
        read(learner="id", no_answer=107)
    assert read(learner=["id", "file"], no_answer=107).n_learners == 3
    Path("raw/s11.csv").write_text("id,block,x,kind,key\n7,1,2,B,A\n")
    sessions = read(learner="id", order="file", no_answer=107)
    files = sessions.frame["file"].iloc[sessions.coded.rows[:4]]
    assert files.tolist() == ["s2.csv", "s2.csv", "s3.csv", "s11.csv"]


@pytest.mark.parametrize("as_frame", [False, True])
def test_rows_tell_of_learning_that_is_left_out(caplog, as_frame):
    source = cl.read_table("raw") if as_frame else "raw"
    for rows in {"id": 8}, {"block": [0, 1]}:  # other people, and later trials
        read(source, learner="id", rows=rows, no_answer=107)
    assert "does not learn" not in caplog.text
    read(source, learner="id", no_answer=107)
    assert "the trials with 'block=0' are left out" in caplog.text


def test_stray_responses(caplog):
    with pytest.raises(cl.InputError, match=r"^column 'key', row 3 of raw.s2\.csv, .*107 \(1\)"):
        read()
    for no_answer in 107, "107", [107.0, "late"], "other":
        assert read(learner="id", no_answer=no_answer).coded.response.tolist() == [0, -1, 1, 1]
    assert "1 of 4 responses count as no answer: 107 (1)" in caplog.text


@pytest.mark.parametrize(
    ("keys", "message"), [("Ab", "row 2, has 'b'"), ("fj", "most responses are not on offer")]
)
def test_other_does_not_drop_real_answers(keys, message):
    frame = pd.DataFrame({"x": [1, 2], "kind": [*"AB"], "key": [*keys]})
    with pytest.raises(cl.InputError, match=message):
        read(frame, learner=None, rows=None, no_answer="other")


def test_codes_for_outcomes_and_ratings():
    frame = pd.DataFrame({"c": "a", "o": "x", "key": ["f", "j", "esc"], "r": [3, -99, 5]})
    how = {"cues": "c", "outcomes": "o"}
    codes = {"answers": {"f": "yes", "j": "no"}, "no_answer": "other"}
    chosen = category.Trials.from_frame(frame, response="key", **how, **codes)
    assert chosen.coded.response.tolist() == [1, 0, -1]
    rated = category.Trials.from_frame(frame, rating="r", no_answer=-99, **how)
    assert pd.isna(rated.coded.rating).tolist() == [False, True, False]


def test_parameters_from_several_files():
    for name, d in ("s2", 1), ("s10", 9):
        Path(f"{name}.tsv").write_text(f"file\td\n{name}.csv\t{d}\n")
    people = People.read(category.Sustain(), "*.tsv")
    assert people.keys.to_dict("list") == {"file": ["s2.csv", "s10.csv"]}
    assert people.params["d"].tolist() == [1, 9]


def test_command(capsys):
    call = [
        "category",
        "run",
        "--dimensions",
        "x",
        "--label",
        "kind",
        "--response",
        "key",
        "--rows",
        "block=1:2",
    ]
    call += ["--no-answer", "107", "--learner", "file"]
    tables = []
    for source in ["raw"], ["raw/*.csv"], ["raw/s10.csv", "raw/s2.csv"]:
        assert main([*call, *source]) == 0
        tables.append(capsys.readouterr().out)
        assert main([*call, *source, "-o", "raw/s1.csv"]) == 2
    assert len(set(tables)) == 1
    assert len(tables[0].splitlines()) == 5
    assert main([*call, "raw", "--learner="]) == 0
