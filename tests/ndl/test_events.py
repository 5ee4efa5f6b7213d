import gzip
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.events import blocks
from tests.ndl.delta_rule import split

cells = st.lists(st.sampled_from(["", "a", "b", "NA", "007", "é", "字", " x", '"q']), max_size=4)
pairs = st.lists(st.tuples(cells.map("_".join), cells.map("_".join)), max_size=12)


def per_event(side):
    return side.rows.take(side.index)


def rows(ragged, labels):
    return [labels[ragged.row(i)].tolist() for i in range(ragged.n_rows)]


@given(pairs, st.integers(1, 5))
def test_labels_are_kept_as_written_whatever_the_blocks(pairs, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_ITEMS_PER_BLOCK", block)
        events = ndl.read_events(iter(pairs))
    cues, outcomes = ([split(pair[i], once=False) for pair in pairs] for i in (0, 1))
    assert rows(per_event(events.cue_side), events.cue_labels) == cues
    assert rows(per_event(events.outcome_side), events.outcome_labels) == outcomes
    assert events.cue_labels.tolist() == sorted({cue for row in cues for cue in row})
    assert events.to_frame().Cues.tolist() == ["_".join(row) for row in cues]
    for once in (True, False):
        side = events.cue_side.distinct(once)
        sets = [sorted(set(row) if once else row) for row in cues]
        assert rows(per_event(side), side.labels) == sets
        assert side.rows.n_rows == len(set(map(tuple, sets)))


def test_every_kind_of_source_gives_the_same_events(tmp_path):
    frame = pd.DataFrame({"Cues": ["NA_ü", "007"], "Outcomes": ["null", ""], "Frequency": [2, 1]})
    lists = frame.assign(Cues=[["NA", "ü"], ["007"]], Outcomes=[["null"], []])
    text = "cues\toutcomes\tfrequency\nNA_ü\tnull\t2\n007\t\t1\n"
    (tmp_path / "e.tab.gz").write_bytes(gzip.compress(text.encode()))
    lists.to_parquet(tmp_path / "e.parquet")
    sources = [
        frame,
        frame.rename(columns=str.lower).assign(other=[object(), 1]),
        frame.astype({"Cues": "category"}),
        frame.to_dict("list"),
        lists,
        lists.itertuples(index=False),
        lists.itertuples(),
        tmp_path / "e.tab.gz",
        str(tmp_path / "e.parquet"),
        pickle.loads(pickle.dumps(ndl.read_events(frame))),
    ]
    for source in sources:
        assert ndl.read_events(source).to_frame().to_dict("list") == frame.to_dict("list")
    assert lists.Cues[0] == ["NA", "ü"]
    assert repr(sources[-1]) == "<Events: 2 events (total frequency 3), 3 cues, 1 outcomes>"


def test_many_blocks_on_threads():
    numbers = np.arange(150_000)
    frame = pd.DataFrame({"Cues": (numbers % 1001).astype(str), "Outcomes": numbers % 7})
    events = ndl.read_events(frame)
    assert events.to_frame().Cues.tolist() == frame.Cues.tolist()
    assert events.outcome_labels.tolist() == list("0123456")
    frame.loc[140_000, "Cues"] = None
    with pytest.raises(cl.InputError, match="row 140001: Cues is missing"):
        ndl.read_events(frame)


def test_a_generator_may_reuse_its_lists():
    def generate():
        cues = []
        for cue in "ab":
            cues[:] = [cue]
            yield cues, "x"

    assert ndl.read_events(generate()).to_frame().Cues.tolist() == ["a", "b"]


def test_outcomes_are_optional_on_request():
    for source in pd.DataFrame({"Cues": ["a_b"]}), ["a_b"], [("a_b", None)]:
        events = ndl.read_events(source, require_outcomes=False)
        assert (len(events), len(events.cue_labels), len(events.outcome_labels)) == (1, 2, 0)
        with pytest.raises(cl.InputError, match=r"[Oo]utcomes"):
            ndl.read_events(source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([("a", "x"), (None, "x")], "row 2: Cues is missing"),
        ([("a", "x", -1)], "row 1: Frequency is -1"),
        ([("a", "x", "often")], "row 1: Frequency must be a number"),
        ({"Cues": ["a"], "Outcomes": ["x"], "Frequency": [np.nan]}, "Frequency is missing"),
        ({"Cues": ["a"], "Outcomes": ["x"], "Frequency": ["many"]}, "Frequency is 'many'"),
        ([(["New_York"], "x")], "cannot hold '_'"),
        ([(["a", None], "x")], "must be text"),
        ([(b"ab", "x")], "must be text"),
        (["ab"], r"expected \(cues, outcomes\)"),
        (3, "must be a DataFrame"),
    ],
)
def test_bad_events_are_named(source, message):
    with pytest.raises(cl.InputError, match=message):
        ndl.read_events(source)


def test_a_column_of_arrow_lists():
    cues = pd.Series([["a", "b"], []], dtype=pd.ArrowDtype(pa.list_(pa.string())))
    events = ndl.read_events(pd.DataFrame({"Cues": cues, "Outcomes": "x"}))
    assert events.to_frame().Cues.tolist() == ["a_b", ""]


def test_true_in_a_workbook_is_as_excel_shows_it(tmp_path):
    cl.write_table(pd.DataFrame({"Cues": "a", "Outcomes": [True, False]}), tmp_path / "e.xlsx")
    assert ndl.read_events(tmp_path / "e.xlsx").to_frame().Outcomes.tolist() == ["TRUE", "FALSE"]


def test_a_word_among_decimal_commas_is_what_is_blamed(tmp_path):
    (tmp_path / "e.csv").write_text("Cues;Outcomes;Frequency\na;x;1,5\nb;y;many\n")
    with pytest.raises(cl.InputError, match="row 2: Frequency is 'many'"):
        ndl.read_events(tmp_path / "e.csv")


@pytest.mark.parametrize("name", ["Freq", "freq", "FREQ", "Frequencies"])
def test_other_names_of_the_frequency(name, tmp_path):
    table = pd.DataFrame({"Cues": [*"ab"], "Outcomes": "x", name: [3, 5]})
    table.to_csv(tmp_path / "events.csv", index=False)
    for source in table, tmp_path / "events.csv":
        assert ndl.read_events(source).frequency.tolist() == [3, 5]
    assert ndl.read_events(table.assign(Frequency=2)).frequency.tolist() == [2, 2]
    with pytest.raises(cl.InputError, match=r"row 1: Freq\w* is 'high'"):
        ndl.read_events(table.assign(**{name: "high"}))


@pytest.mark.parametrize("name", ["n", "Count", "counts", "WordFreq", "frequency_per_million"])
def test_a_column_that_may_be_the_frequency_is_not_ignored(name, tmp_path):
    table = pd.DataFrame({"Cues": [*"ab"], "Outcomes": "x", name: [3, 5]})
    table.to_csv(tmp_path / "events.csv", index=False)
    for source in table, tmp_path / "events.csv":
        with pytest.raises(cl.InputError, match=f"no column Frequency; give frequency='{name}'"):
            ndl.read_events(source)
    assert ndl.read_events(table.assign(Frequency=1)).frequency.tolist() == [1, 1]


def test_columns_that_cannot_be_the_frequency_are_ignored():
    others = {"LogFreq": [3.5], "FreqBand": ["high"], "country": [44], "neighbours": [2]}
    assert ndl.read_events({"Cues": ["a"], "Outcomes": ["x"], **others}).frequency.tolist() == [1]


@pytest.mark.parametrize("values", [{"a": 1, "b": 0}, pd.Series({"a": 1, "b": 0}), [True, False]])
def test_values_of_cues_are_not_taken_for_labels(values):
    cells = pd.Series(["a", values], dtype=object)
    for events in zip(cells, "xy", strict=True), pd.DataFrame({"Cues": "a", "Outcomes": cells}):
        with pytest.raises(cl.InputError, match=r"row 2: .*labels"):
            ndl.read_events(events)
