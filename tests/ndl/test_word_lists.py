"""A word list is coded as the weights were, and keeps its columns."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.events.coding import WordCoding
from tests.ndl.measures_oracle import assert_same_table

WORDS = ["hand", "hands", "sand", "a", "null", "café"]
LEXICON = pd.DataFrame({"Word": WORDS, "Frequency": [10, 20, 8, 90, 2, 3]})
TIMES = pd.DataFrame(
    {"Who": ["007", "007", "8", "8"], "Word": ["sand", "band", "null", "sand"], "RT": [5, 7, 6, 4]}
).assign(Frequency=[8, 3, 2, 8])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def coded(words, *coding, **more):
    return pd.DataFrame({"Cues": ndl.ortho_coding(words, *coding), "Outcomes": [*words], **more})


def assert_measured(found, table, weights, events):
    pd.testing.assert_frame_equal(found.iloc[:, : table.shape[1]], table, check_dtype=False)
    assert_same_table(found.iloc[:, table.shape[1] :], ndl.measures(events, weights))


@pytest.mark.parametrize("grams", [1, 2, 4, [2, 3]])
@pytest.mark.parametrize("make", [ndl.estimate_weights, ndl.learn, ndl.widrow_hoff])
def test_weights_from_words_are_those_from_their_cues(make, grams):
    order = {} if make is ndl.estimate_weights else {"shuffle": False}
    weights = make(LEXICON, words="word", frequency="frequency", grams=grams, **order)
    xr.testing.assert_equal(
        weights, make(coded(WORDS, grams, Frequency=LEXICON.Frequency), **order)
    )
    found = ndl.measures(TIMES, weights, words="Word")
    assert_measured(found, TIMES, weights, coded(TIMES.Word, grams))


@pytest.mark.parametrize("name", ["w.nc", "w.zarr", "pyndl.nc"])
def test_the_coding_survives_saving_and_more_learning(name):
    first, more = ["Sh|I|p", "sh|i|p|s"], ["SH|ee|p", "p|i"]
    weights = ndl.learn(first, words="Word", grams=[1, 2], sep_token="|", lower_case=True)
    cl.save(weights, name, layout="pyndl" if "pyndl" in name else "cuelearn")
    later = ndl.learn(more, words="Word", weights=name)
    assert WordCoding.recorded(later.attrs) == WordCoding((1, 2), "|", True)
    events = coded([word.lower() for word in first + more], [1, 2], True, "|")
    xr.testing.assert_allclose(later, ndl.learn(events), atol=1e-15)
    assert ndl.learn(events, weights=later).attrs["sep_token"] == "|"


def test_a_corpus_gives_its_coding_to_a_list_as_people_type_it():
    weights = ndl.learn(ndl.text_to_events(["Hands in the SAND, at a café"] * 9, grams=2))
    typed = pd.DataFrame({"Word": ["SAND", " hands ", "Cafe\u0301"]})
    found = ndl.measures(typed, weights, words="Word")
    assert_measured(found, typed, weights, coded(["sand", "hands", "café"], 2))
    assert (found["activation"] > 0.2).all()
    context = ndl.learn(ndl.text_to_events(["green tea"], cues="words", window=1))
    assert ndl.measures(["Green"], context, words="Word")["predicted"].tolist() == ["tea"]


@given(st.lists(st.text("abC", min_size=1, max_size=7), max_size=6), st.sets(st.integers(1, 5)))
def test_cues_show_their_sizes(words, sizes):
    sizes = sorted({*sizes, 2})
    cues = ndl.read_events(coded([*words, "abcabca"], sizes)).cue_labels
    assert WordCoding.shown_by(cues) == WordCoding(tuple(sizes), "", "C" not in "".join(words))


def test_weights_that_record_nothing_are_read_by_their_cues():
    weights = ndl.estimate_weights(coded(WORDS, 3), add_background=True)
    assert "grams" not in weights.attrs
    shouted = TIMES.assign(Word=TIMES.Word.str.upper())
    found = ndl.measures(shouted, weights, words="Word")
    assert_measured(found, shouted, weights, coded(TIMES.Word, 3))
    assert ndl.learn(TIMES, words="Word", weights=weights).attrs["grams"] == [3]


@pytest.mark.parametrize(
    ("words", "coding"),
    [(["sh.i.p", "p.i.n"], (2, True)), (["S.i.p", "p.i.n"], (2, True)), (["ship", "pin"], (1,))],
)
def test_cues_that_do_not_show_their_coding_need_to_be_told(words, coding):
    weights = ndl.estimate_weights(coded(words, *coding))
    with pytest.raises(cl.InputError, match=r"do not record.*--grams"):
        ndl.measures(words, weights, words="Word")
    found = ndl.measures(words, weights, words="Word", grams=coding[0], tokenized=len(coding) > 1)
    np.testing.assert_allclose(found["activation"], 1)


def test_capitals_that_the_weights_never_saw_must_be_explained():
    weights = ndl.estimate_weights(WORDS, words="Word")
    with pytest.raises(cl.InputError, match="has 'Hand', and the weights only 'hand'"):
        ndl.measures(["Hand"], weights, words="Word")
    with pytest.raises(cl.InputError, match="--lower-case"):
        ndl.trace(["Hand"], weights=weights, words="Word")
    found = ndl.measures(["Hand"], weights, words="Word", outcomes="word", lower_case=True)
    np.testing.assert_allclose(found["activation"], 1)
    assert ndl.measures(["Hand"], weights, words="Word", lower_case=False)["unknown_cues"][0] == 2


def test_two_codings_are_not_mixed_in_silence(caplog):
    weights = ndl.learn(WORDS, words="Word", grams=[2, 3])
    with pytest.raises(cl.InputError, match="are 3-grams of letters, and those of the weights"):
        ndl.measures(TIMES, weights, words="Word", grams=3)
    for events in ndl.text_to_events(WORDS, grams=4), coded(WORDS, 4):
        caplog.clear()
        assert "grams" not in ndl.learn(events, weights=weights).attrs
        assert "does not record" in caplog.text


def test_a_lexical_frequency_never_means_repeats(caplog):
    assert ndl.learn(TIMES, words="Word").attrs["n_events"] == 4
    assert "'Frequency' plays no part" in caplog.text
    own = coded(TIMES.Word, 3, RT=TIMES.RT, Frequency=TIMES.Frequency)
    assert ndl.read_events(own).frequency.tolist() == [8, 3, 2, 8]
    for roles in {"cues": "Cues"}, {"outcomes": "Outcomes"}, {"frequency": False}:
        assert ndl.read_events(own, **roles).frequency.tolist() == [1] * 4
    assert ndl.read_events(own, frequency="rt").frequency.tolist() == [5, 7, 6, 4]
    assert ndl.learn(ndl.read_events(own), frequency=False).attrs["n_events"] == 4


def test_a_lexicon_must_say_whether_its_counts_count():
    with pytest.raises(cl.InputError, match=r"frequency='Frequency'.*frequency=False"):
        ndl.estimate_weights(LEXICON, words="Word")
    assert ndl.estimate_weights(LEXICON, words="Word", frequency=False).attrs["n_events"] == 6


def test_own_outcomes_and_columns_in_the_way(caplog):
    table = pd.DataFrame({"Form": ["hand", "hands"], "Outcomes": ["hand", "hand_PL"], "rank": 7})
    weights = ndl.estimate_weights(table, words="Form")
    found = ndl.measures(table.set_axis(["x", "y"]), weights, "rank", words="Form")
    assert found[["Form", "rank_input", "outcome"]].values.tolist() == [
        ["hand", 7, "hand"],
        ["hands", 7, "PL"],
        ["hands", 7, "hand"],
    ]
    assert "2 rows give 3" in caplog.text
    found = ndl.measures(table.set_axis(["x", "y"]), weights, words="Form", outcomes="Form")
    assert found["activation"].isna().to_dict() == {"x": False, "y": True}
    assert "lack 1 of the 2 outcomes" in caplog.text


def test_files_rows_and_names(caplog):
    caplog.set_level(logging.ERROR)
    Path("raw").mkdir()
    Path("raw/s1.csv").write_text("Phase,Item,RT\npractice,hand,9\ntest,null,5\n")
    Path("raw/s2.csv").write_text("rt;item;phase\n6;sand;test\n")
    weights, events = ndl.learn(WORDS, words="Word"), coded(["null", "sand"], 3)
    for source in "raw", "raw/*.csv", ["raw/s1.csv", "raw/s2.csv"]:
        found = ndl.measures(source, weights, words="Item", rows={"Phase": "test"})
        assert found[["file", "RT"]].values.tolist() == [["s1.csv", 5], ["s2.csv", 6]]
        assert_same_table(found.iloc[:, 4:], ndl.measures(events, weights))
        read = ndl.read_events(source, cues="Phase", outcomes="Item", frequency="RT")
        assert read.to_frame().values.tolist()[1:] == [["test", "null", 5], ["test", "sand", 6]]
    Path("raw/s2.csv").write_text("rt;item;phase\n6;sand;test\n-1;;test\n")
    with pytest.raises(cl.InputError, match=r"row 2 of raw.s2\.csv: Item is missing"):
        ndl.measures("raw", weights, words="Item")
    with pytest.raises(cl.InputError, match=r"s2\.csv, row 2: RT is -1"):
        ndl.read_events("raw", cues="Phase", outcomes="Item", frequency="RT")
    Path("bare.txt").write_text("hand\t3\nsand\t2\n")
    read = ndl.read_events("bare.txt", names=["Word", "n"], words="Word", frequency="n")
    assert read.outcome_counts().to_dict() == {"hand": 3, "sand": 2}


def test_words_that_look_like_files_are_words():
    Path("hand").mkdir()
    for words in ["hand", "sand"], ["kan.di.dat", "zand"]:
        assert ndl.read_events(words, words="Word").outcome_labels.tolist() == words


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (["a", "ice_cream"], {"words": "Word"}, "row 2: Word 'ice_cream' holds '_'"),
        (["a", None], {"words": "Word"}, "row 2: Word is missing"),
        (TIMES, {"words": "Item"}, "no column 'Item'"),
        (TIMES, {"words": "Word", "outcomes": "Lemma"}, "no column 'Lemma'"),
        (TIMES, {"words": "Word", "frequency": "Count"}, "no column 'Count'"),
        (TIMES, {"words": "Word", "cues": "Who"}, "not both"),
        (TIMES, {"words": ["a"]}, "name of a column"),
        (TIMES, {"grams": 2}, "--words"),
        (TIMES, {"words": "Word", "grams": 0}, "grams must be"),
        ([("a", "x")], {"frequency": "n"}, "no columns"),
    ],
)
def test_bad_input_is_named(source, options, message):
    with pytest.raises(cl.InputError, match=message):
        ndl.read_events(source, **options)


def test_one_rate_and_a_background():
    events = coded(WORDS, 2)
    with_cue = events.assign(Cues=events.Cues + "_Environ")
    found = ndl.learn(events, rate=0.06, add_background=True)
    xr.testing.assert_allclose(found, ndl.learn(with_cue, 0.2, (0.3, 0.3)), atol=1e-15)
    assert ndl.learn(events, weights=found).attrs["add_background"]
    traced = ndl.trace(events, rate=[0.06, 0], add_background=True).activation
    np.testing.assert_allclose(traced[0], ndl.trace(with_cue, 0.2, (0.3, 0.3)).activation)
    with pytest.raises(cl.InputError, match="not both"):
        ndl.learn(events, 0.1, rate=0.1)
    with pytest.raises(cl.InputError, match="already have a cue 'Environ'"):
        ndl.learn(with_cue, add_background=True)
