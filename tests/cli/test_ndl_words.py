"""The commands that take word lists, vectors and tables to classify."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.model_selection import GroupKFold, cross_val_predict

import cuelearn as cl
from cuelearn import ndl
from cuelearn.cli import main
from cuelearn.ndl.predictions import activations

TIMES = pd.DataFrame({"Word": ["SAND", "null", "sand"], "RT": [5, 7, 4], "Frequency": [8, 3, 8]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("raw").mkdir()
    cl.write_table(TIMES[:2], "raw/1.csv")
    cl.write_table(TIMES[2:], "raw/2.csv")
    Path("t.txt").write_text("The hand and the sand.\nThe null hand\n")
    Path("lexicon.txt").write_text("hand 9\nsand 2\nnull 1\n")


def run(command):
    return main(["ndl", *command.split()])


def result(command):
    assert run(f"{command} -o out.parquet") == 0
    return cl.read_table("out.parquet")


def test_every_road_from_a_corpus_to_predictors():
    weights = ndl.learn(ndl.text_to_events("t.txt", grams=2), rate=0.05)
    expected = ndl.measures("raw", weights, words="Word")
    assert expected.columns[:4].tolist() == ["file", "Word", "RT", "Frequency"]
    assert run("events t.txt --grams 2 -o e.tab.gz") == 0
    assert run("learn e.tab.gz --rate 0.05 -o w.csv") == 0
    for given in (
        "raw w.csv",
        "raw/1.csv raw/2.csv w.csv",
        "raw --corpus t.txt --grams 2 --rate .05",
    ):
        found = result(f"measures {given} --words Word")
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    found = result("measures raw --words Word --corpus t.txt --grams 2 --rate .05 --min-count 3")
    np.testing.assert_allclose(found["activation"], expected["activation"])
    assert found["diversity"][0] < expected["diversity"][0]  # "hand" and "and" are gone
    own = ["activation", "prior", "mad"]  # for which no other word is learnt
    command = "measures raw --words Word --corpus t.txt --grams 2 --rate .05 --columns "
    np.testing.assert_allclose(result(command + ",".join(own))[own], expected[own], atol=1e-12)
    found = result("trace raw --words Word --participant file --weights w.csv --rows RT=4,5")
    np.testing.assert_allclose(found["support"], expected["support"][[0, 2]])


def test_weights_from_a_lexicon():
    lexicon = "lexicon.txt --names Word,n --words Word --frequency n --grams 1,2 --lower-case"
    events = ndl.read_events(
        "lexicon.txt", names=["w", "n"], words="w", frequency="n", grams=[1, 2], lower_case=True
    )
    assert run(f"weights {lexicon} -o w.nc") == 0
    xr.testing.assert_identical(cl.load("w.nc"), ndl.estimate_weights(events))
    np.testing.assert_allclose(
        result("activations raw w.nc --words Word")["sand"], [1, 0, 1], atol=1e-9
    )
    assert run(f"learn {lexicon} --shuffle --add-background -o w.nc") == 0
    expected = ndl.learn(events, shuffle=True, seed=0, add_background=True)
    xr.testing.assert_identical(cl.load("w.nc"), expected)
    Path("v.vec").write_text("hand 1 0\nsand 0 1\nnull 1 1\n")
    assert run(f"widrow-hoff {lexicon} --no-shuffle --outcome-vectors v.vec --eta .02 -o w.nc") == 0
    expected = ndl.widrow_hoff(events, 0.02, outcome_vectors="v.vec", shuffle=False)
    xr.testing.assert_identical(cl.load("w.nc"), expected)


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
def test_activations_are_written_block_by_block(name, monkeypatch):
    monkeypatch.setattr(activations, "CHUNK_VALUES", 2)
    monkeypatch.setattr(activations, "_CHUNKS_PER_TASK", 2)
    weights = ndl.learn(ndl.text_to_events("t.txt"), out="w.nc")
    expected = ndl.estimate_activations("raw", weights, words="Word").activation_matrix
    assert expected["word"].values.tolist() == TIMES["Word"].tolist()
    assert run(f"activations raw w.nc --words Word --float32 -o {name}") == 0
    xr.testing.assert_equal(cl.load(name), expected.astype("float32"))
    assert result("activations raw w.nc --words Word")["word"].tolist() == TIMES["Word"].tolist()


def test_filter():
    Path("keep.txt").write_bytes(b"\xef\xbb\xbfnull \r\n\r\n")
    Path("names.csv").write_text("Old,New\nthe,DET\n")
    assert run("events t.txt -o e.tab.gz") == 0
    options = "--bandsample 1 --cutoff 1 --keep-outcomes keep.txt --rename-outcomes names.csv"
    found = result(f"filter e.tab.gz {options}")
    assert found["Outcomes"].tolist() == ["DET", "", "", "DET", "", "DET", "null", ""]


def test_classify(capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.choice(["x", "None"], 60), "b": rng.integers(9, size=60)})
    y = np.where((table["a"] == "x") ^ (rng.random(60) < 0.2), "NP", "PP")
    cl.write_table(table.assign(y=y, who=np.arange(60) // 15), "d.csv")
    found = result("classify d.csv --response y --cv-by who --statistics s.csv --weights w.nc")
    held_out = cross_val_predict(
        ndl.Classifier(), table, y, groups=found["who"], cv=GroupKFold(4), method="predict_proba"
    )
    np.testing.assert_allclose(found[["p_NP", "p_PP"]], held_out)
    accuracy = (found["predicted"] == y).mean()
    assert f"accuracy (cross-validated): {accuracy:.4f}" in capsys.readouterr().err
    whole = ndl.Classifier().fit(table, y)
    assert cl.read_table("s.csv").iloc[0, 1:].to_dict() == pytest.approx(whole.statistics(table, y))
    xr.testing.assert_allclose(cl.load("w.nc"), whole.weights_)
    cl.write_table(table[:5], "new.csv")
    found = result("classify d.csv --response y --predictors b --categorical b --test new.csv")
    codes = table[["b"]].astype(str)
    np.testing.assert_allclose(found.iloc[:, 3:], whole.fit(codes, y).predict_proba(codes[:5]))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("measures raw --words Word", "WEIGHTS"),
        ("measures raw --corpus t.txt", "needs --words"),
        ("measures raw --corpus absent --words Item", "no column 'Item'"),
        ("measures raw w.nc --rate 0.1", "for --corpus"),
        ("measures raw w.nc --words Word -o raw/3.csv", "among the data"),
        ("weights raw", "--words"),
        ("weights lexicon.txt --names Word,Freq --words Word", "--no-frequency"),
        ("learn raw --words Word --rate 0.1 --alpha 0.1", "not both"),
        ("learn raw --words Word --add-background -o w.csv", "does not record"),
        ("classify raw --response Word --predictors word,RT", "is the response"),
        ("classify raw --response RT --predictors Frequency --cv 1", "at least 2"),
    ],
)
def test_a_mistake_gives_one_line(command, message, capsys):
    assert run(command) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
