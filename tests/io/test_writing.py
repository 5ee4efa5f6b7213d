import numpy as np
import openpyxl
import pandas as pd
import pyarrow.csv
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn.io.tables import writing
from cuelearn.io.tables.writing import check_table_path

NAMES = ["a.csv", "a.TSV", "a.csv.gz", "a.tsv.bz2", "a.csv.xz", "a.parquet", "a.xlsx"]
AWKWARD = ["=x", "-ed", "NA", "007", " a ", '"q"', "a,b", "a\tb", "a\nb", "a\rb", "坏", "1e3"]
AWKWARD += ["<r>x</r>", "_x0041_", "http://a.example", "{=1}", "\\", 'a\\"']


@pytest.mark.parametrize("name", NAMES)
def test_labels_and_numbers_come_back_exactly(tmp_path, name):
    numbers = np.random.default_rng(0).normal(size=len(AWKWARD)) * 10.0 ** np.arange(-9, 9)
    numbers[:4] = 0.1 + 0.2, np.nan, -np.inf, 5e-324
    frame = pd.DataFrame({"Cues": AWKWARD, "Outcomes": "y", "=p, q": numbers, "n": 2**60 + 1})
    frame["ok"] = numbers > 0
    cl.write_table(frame, tmp_path / name)
    table = cl.read_table(tmp_path / name, text=["Cues"])
    pd.testing.assert_frame_equal(table, frame, check_exact=True)


@given(
    labels=st.lists(st.text('a1 ",;|\t\n\r\\#', min_size=1), max_size=8),
    name=st.sampled_from(["a.csv", "a.tsv"]),
)
@example(labels=["a;b;c", "d;e;f"], name="a.csv")
def test_any_labels_come_back(tmp_path, labels, name):
    frame = pd.DataFrame({"label": labels, "x": np.arange(len(labels)) + 0.5})
    cl.write_table(frame, tmp_path / name)
    assert cl.read_table(tmp_path / name, text="label").to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize(
    "columns", [{"a": ["b|c", "d|e"]}, {"a": ["b;c"], "x": [1.5], "d;e": ["f,g"]}]
)
def test_labels_that_hold_other_delimiters(tmp_path, columns):
    cl.write_table(pd.DataFrame(columns), tmp_path / "a.csv")
    assert cl.read_table(tmp_path / "a.csv").to_dict("list") == columns


def test_in_excel_labels_are_text_cells(tmp_path):
    cl.write_table(pd.DataFrame({"=h": ["=x", "-ed", "007"], "x": 0.1 + 0.2}), tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [cell.value for cell in sheet["A"]] == ["=h", "=x", "-ed", "007"]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert sheet["B2"].value == 0.1 + 0.2


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"x": np.zeros(2**20)}),
        pd.DataFrame(np.zeros((1, 2**14 + 1))),
        pd.DataFrame({"x": ["a" * 2**15]}),
    ],
)
def test_what_excel_cannot_hold_is_refused_and_the_old_file_stays(tmp_path, frame):
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(cl.InputError, match=r"Excel holds .*write \.csv or \.parquet"):
        cl.write_table(frame, path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_standard_output_and_the_index(capsys):
    frame = pd.DataFrame({"x": [1.5, np.nan], "kind": pd.Categorical(["é", "b"]), "y": [1, "a"]})
    cl.write_table(frame[::-1])
    assert capsys.readouterr().out == "x,kind,y\n,b,a\n1.5,é,1\n"
    cl.write_table(frame.set_index("kind")[["x"]])
    assert capsys.readouterr().out == "kind,x\né,1.5\nb,\n"
    cl.write_table(pd.DataFrame({"x": [1]}, ["a"]))
    assert capsys.readouterr().out == ",x\na,1\n"
    cl.write_table(frame[:0])
    assert capsys.readouterr().out == "x,kind,y\n"


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_pieces_stay_in_order(tmp_path, monkeypatch, name):
    monkeypatch.setattr(writing, "PIECE_CELLS", 1)
    frame = pd.DataFrame({"i": np.arange(5000), "x": np.arange(5000) / 7})
    cl.write_table(frame, tmp_path / name)
    table = pyarrow.csv.read_csv(tmp_path / name).to_pandas()
    pd.testing.assert_frame_equal(table, frame, check_exact=True)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint8"])
@pytest.mark.parametrize("word", ["plain", 'a "b",\nä'])
@pytest.mark.parametrize("labelled", [True, False])
def test_a_wide_matrix_is_written_as_its_columns_would_be(
    tmp_path, monkeypatch, dtype, word, labelled
):
    values = (np.random.default_rng(0).random((5, 300)) * 200).astype(dtype)
    if dtype.startswith("float"):
        values[0, :4], values[1, -1] = [np.nan, np.inf, -0.0, 1e-30], np.nan
    frame = pd.DataFrame(values)
    if labelled:
        frame.index = pd.Index([word, "", None, "007", "x"], name="cue")
        frame.insert(0, "seen", [True, False, None, True, True])
        frame.insert(0, "day", pd.date_range("2020-01-01", periods=5))
        frame.insert(0, "kind", pd.Categorical(list("aabbc")))
    monkeypatch.setattr(writing, "PIECE_CELLS", 700)
    assert writing._start_of_matrix(frame) == 3 * labelled
    cl.write_table(frame, tmp_path / "matrix.tsv")
    monkeypatch.setattr(writing, "WIDE", 1000)
    cl.write_table(frame, tmp_path / "columns.tsv")
    assert (tmp_path / "matrix.tsv").read_bytes() == (tmp_path / "columns.tsv").read_bytes()


def test_bad_paths_are_refused(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for name, message in [
        ("a.json", "must end in"),
        ("a.xlsx.gz", "must end in"),
        ("absent/a.csv", "does not exist"),
        ("folder.csv", "is a folder"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            check_table_path(tmp_path / name)
    assert check_table_path(None) is None
