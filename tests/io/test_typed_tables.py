"""DataFrames, workbooks, Parquet and R files: the sources whose cells have types."""

import gzip
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

import cuelearn as cl
from cuelearn.io.rfiles import read_r
from cuelearn.io.tables import read_blocks, read_table

R_FILES = Path(__file__).parent / "r"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_frame_is_neither_copied_nor_changed():
    frame = pd.DataFrame({"WORD": [7.0, np.nan, 1.5], "x": [1.0, 2.0, 3.0]}, index=[5, 5, 3])
    before = frame.copy()
    table = read_table(frame, columns=["word", "X"], text=["word"])
    assert table["word"].fillna("missing").tolist() == ["7", "missing", "1.5"]
    assert np.shares_memory(table["X"].to_numpy(), frame["x"].to_numpy())
    table = read_table(frame)
    table["new"] = 1
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "values",
    [
        [1, "a", None],
        pd.Categorical(["1", "a", None]),
        pd.array(["1", "a", None], "string"),
        pd.array(["1", "a", None], pd.ArrowDtype(pa.string())),
    ],
)
def test_any_column_becomes_text_and_missing_stays_missing(values):
    frame = pd.DataFrame({"label": values, "other": [object(), 1, None]})
    assert read_table(frame, text=["label"])["label"].fillna("-").tolist() == ["1", "a", "-"]
    (block,) = read_blocks(frame, text=["label"])
    assert block["label"].to_pylist() == ["1", "a", None]


def test_a_workbook_with_notes_a_title_and_a_margin(tmp_path):
    data = [
        [None, "My study"],
        [],
        [None, "Word", "N", "ok"],
        [None, "007", 1.234, True],
        [],
        [None, 12, 0.1 + 0.25, False],
        [None, "NA", "3", True],
    ]
    path = workbook(tmp_path / "a.XLSX", notes=[["Collected in May"]], data=data)
    expected = {"word": ["007", "12", "NA"], "N": [1.234, 0.35, 3], "ok": [True, False, True]}
    for options in ({}, {"columns": "word"}, {"sheet": "Data"}, {"sheet": 1}):
        assert read_table(path, text="word", **options).to_dict("list") == expected
    with pytest.raises(cl.InputError, match="no sheet 'x'; its sheets are 'notes', 'data'"):
        read_table(path, sheet="x")
    with pytest.raises(cl.InputError, match="sheet 'data' has no column 'rt'"):
        read_table(path, columns=["word", "rt"])


def test_a_cell_merged_downwards_belongs_to_each_row(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["who", "x"], ["s1", 1], [None, 2], ["s2", 3]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert read_table(path)["who"].tolist() == ["s1", "s1", "s2"]


def with_xlsxwriter(path, data):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("data")
        for i, row in enumerate(data):
            sheet.write_row(i, 0, row)
    return path


def edited(path, *changes):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            for old, new in changes:
                text = re.sub(old, new, text)
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("write", [workbook, with_xlsxwriter])
def test_a_formula_that_was_never_computed_is_refused_where_it_matters(tmp_path, write):
    path = write(tmp_path / "a.xlsx", data=[[None, "who", "x"], [None, "s1", 3], [None, 2, "=1+1"]])
    for options in {}, {"columns": "x"}, {"columns": "who", "optional": "x"}:
        with pytest.raises(cl.InputError, match=r"row 3, column 'x': .*never been computed"):
            read_table(path, **options)
    assert read_table(path, columns="who")["x"].isna().tolist() == [False, True]
    path = write(tmp_path / "a.xlsx", data=[["Cues", "Outcomes"], ["a", "b"], ["=A2", "=B2"]])
    with pytest.raises(cl.InputError, match="row 3, column 'Cues'"):
        cl.ndl.read_events(path)


def test_formulas_as_other_programs_store_them(tmp_path):
    def read(cell, *changes):
        path = with_xlsxwriter(tmp_path / "a.xlsx", [["who", "x"], ["s1", "=1-1"]])
        edited(path, ('<c r="B2">.*?</c>', f'<c r="B2"{cell}</c>'), *changes)
        return read_table(path, text=True)["x"].tolist()

    assert read("><f>1-1</f><v>0</v>", (' fullCalcOnLoad="1"', "")) == ["0"]
    assert read("><f>1+1</f><v>2</v>") == ["2"]
    assert read(' t="str"><f>""</f><v></v>') == [""]
    for cell in ' t="str"><f>A2</f>', '><f t="shared" si="0"/><v/>':
        with pytest.raises(cl.InputError, match="never been computed"):
            read(cell)
    prefixed = ("<(/?)(worksheet|sheetData|row|c|f|v)\\b", r"<\1x:\2")
    with pytest.raises(cl.InputError, match="never been computed"):
        read("><f>A2</f>", prefixed, ("<x:worksheet ", '<x:worksheet xmlns:x="main" '))


def test_gorillas_closing_row_in_a_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["Event Index", "x"], [1, 5], ["END OF FILE"]])
    assert read_table(path).to_dict("list") == {"Event Index": [1], "x": [5]}


def test_errors_and_grouped_text_in_a_workbook_do_not_pass_for_numbers(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["who", "x"], ["s1", "#DIV/0!"], ["s2", 3]])
    assert read_table(path)["x"].tolist() == ["#DIV/0!", "3"]
    path = workbook(tmp_path / "a.xlsx", data=[["who", "x"], ["s1", "24.000"], ["s2", 3]])
    with pytest.raises(cl.InputError, match="sheet 'data', row 2, column 'x': in '24"):
        read_table(path)


def test_parquet(tmp_path):
    frame = pd.DataFrame({"CUES": [7.0, None], "n": [1, 2]}, pd.Index(["a", "b"], name="who"))
    frame.to_parquet(path := tmp_path / "a.parquet")
    table = read_table(path, columns=["Cues", "who"], text=["Cues"])
    assert table.fillna("-").to_dict("list") == {"who": ["a", "b"], "Cues": ["7", "-"], "n": [1, 2]}
    (block,) = read_blocks(path, columns=["Cues"], text=["Cues"])
    assert block["Cues"].to_pylist() == ["7", None]
    frame[:0].to_parquet(path)
    assert [len(block) for block in read_blocks(path)] == [0]


@pytest.mark.parametrize("name", ["tibble.rds", "workspace.RData"])
def test_r_files(name):
    """The files are made by make.R, beside them."""
    table = read_table(R_FILES / name, columns=["word"], text=["word"])
    assert table["word"].fillna("-").tolist() == ["é", "NA", "-"]
    np.testing.assert_array_equal(table[["n", "z"]], [[1, -1], [np.nan, 0], [3, 1]])
    assert table["kind"].cat.codes.tolist() == [1, -1, 0]
    assert table["ok"].tolist() == [True, pd.NA, False]
    assert table["day"][0] == pd.Timestamp("2020-01-02")
    assert table["cues"].tolist() == [["a", "b"], ["c"], []]


def test_choosing_among_r_objects():
    assert list(read_r(R_FILES / "tibble.rds")) == ["tibble"]
    assert isinstance(read_r(R_FILES / "workspace.RData", raw=True)["d"], dict)
    matrix = read_table(R_FILES / "workspace.RData", sheet="m")
    assert matrix.to_dict() == {"A": {"a": 1, "b": 2}, "B": {"a": 3, "b": 4}}
    with pytest.raises(cl.InputError, match=r"several tables \('d', 'm'\)"):
        read_table(R_FILES / "workspace.RData")


def test_numbers_that_r_made_text_are_as_r_shows_them():
    expected = read_table(R_FILES / "as_character.csv", text=True).replace("NA", None)
    found = read_table(R_FILES / "as_character.rds")
    assert found.isna().sum().tolist() == [1, 1, 1]
    assert found.fillna("-").to_dict("list") == expected.fillna("-").to_dict("list")


@pytest.mark.parametrize("name", ["session.RData", "session_v2.RData"])
def test_other_objects_in_a_workspace_do_no_harm(name):
    table = read_table(R_FILES / name, columns=["x", "y"])
    assert table.to_dict("list") == {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}
    assert read_table(R_FILES / name, sheet="last")["z"].tolist() == ["a", "b"]
    for options in {"sheet": "twice"}, {"columns": "a"}:
        with pytest.raises(cl.InputError, match=r"the table 'twice' .*the same name"):
            read_table(R_FILES / name, **options)


def test_a_workspace_that_is_cut_short_is_refused(tmp_path):
    data = gzip.decompress((R_FILES / "session.RData").read_bytes())
    for size in 30, len(data) // 2, len(data) - 4:
        (tmp_path / "a.rda").write_bytes(data[:size])
        with pytest.raises(cl.InputError, match="cut short"):
            read_table(tmp_path / "a.rda", columns=["x", "y"])


def test_an_r_matrix_is_a_table(public):
    tr = read_table(public / "catlearn" / "test_slpSUSTAIN.RData", sheet="tr")
    assert (tr.columns[0], tr.iloc[0, 0]) == ("ctrl", 1)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".rds", ".rda"])
@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix, content):
    (path := tmp_path / f"a{suffix}").write_bytes(content)
    with pytest.raises(cl.InputError, match=f"cannot read .*a{suffix} as"):
        read_table(path)
