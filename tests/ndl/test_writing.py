import gzip

import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.events import writing

AWKWARD = [('"a_b"', "NA"), ("007", ""), ("", "ж"), ("", ""), (" x;y,z", '"')]


def test_pyndl_format(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_PIECE", 2)
    events = [(f"a_c{i}", "ж") for i in range(21)]
    ndl.write_events(events, tmp_path / "e.tab.gz")
    lines = gzip.decompress((tmp_path / "e.tab.gz").read_bytes()).decode()
    assert lines == "cues\toutcomes\n" + "".join(f"{c}\t{o}\n" for c, o in events)


def test_frequencies_are_a_third_column(tmp_path):
    ndl.write_events([("a", "x", 10**12), ("b", "y", 1)], tmp_path / "e.tab")
    expected = "cues\toutcomes\tfrequency\na\tx\t1000000000000\nb\ty\t1\n"
    assert (tmp_path / "e.tab").read_text() == expected


@pytest.mark.parametrize("name", ["e.tab.gz", "e.tab", "e.csv", "e.parquet"])
@pytest.mark.parametrize("events", [[], AWKWARD, [(*event, 1 / 3) for event in AWKWARD]])
def test_round_trip(tmp_path, name, events):
    ndl.write_events(events, tmp_path / name)
    found, expected = (ndl.read_events(source).to_frame() for source in (tmp_path / name, events))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_what_the_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(cl.InputError, match="tab or a line end"):
        ndl.write_events([("a\tb", "x")], tmp_path / "e.tab.gz")
    with pytest.raises(cl.InputError, match=r"\.tab\.gz"):
        ndl.write_events([("a", "x")], tmp_path / "e.doc")
    assert not any(tmp_path.iterdir())
