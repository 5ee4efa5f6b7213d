import bz2
import csv
import gzip
import io
import lzma
import os
import threading
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn.io.tables import delimited, read_blocks, read_table

CLEAN = "word,n,rt\nhand,10,0.5\nGröße,3,812.25\nfoot,7,-2\n"
EXPECTED = {"word": ["hand", "Größe", "foot"], "n": [10, 3, 7], "rt": [0.5, 812.25, -2]}
EVENTS = {"columns": ["Cues", "Outcomes"], "optional": ["Frequency"], "text": ["Cues", "Outcomes"]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
R_ROWS = '"1","hand",10,0.5\n"2","Größe",3,812.25\n"7","foot",7,-2\n'


@pytest.fixture(params=[0, delimited.SHORT_BYTES], ids=["PyArrow", "csv"])
def saved(tmp_path, monkeypatch, request):
    monkeypatch.setattr(delimited, "SHORT_BYTES", request.param)

    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 64)
    monkeypatch.setattr(delimited, "SHORT_BYTES", 0)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    monkeypatch.setattr(delimited, "BYTES_PER_COLUMN", 1)


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", data)
    return buffer.getvalue()


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n",
    "a row of spaces": CLEAN.replace("foot", "  \nfoot"),
    "Gorilla's closing row": CLEAN + "END OF FILE\n",
    "the same, padded": CLEAN + '"END OF FILE",,\n',
    "title": "My study\n\n" + CLEAN,
    "padded title": "My study,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-05-01\nLab,North\n" + CLEAN,
    "comment": "# words, counts, times\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "title with a comma": "My study, 2024\n" + GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("812.25", '"812,25"'),
    "space after commas": CLEAN.replace(",", ", "),
    "spaces around cells": CLEAN.replace("hand,10", " hand , 10 ").replace("n,", "n ,"),
    "typographic minus": CLEAN.replace("-2", "−2"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "delimiter after each row": CLEAN.replace("\n", ",\n").replace("rt,", "rt"),
    "write.csv": '"","word","n","rt"\n' + R_ROWS,
    "write.table with commas": '"word","n","rt"\n' + R_ROWS,
    "write.table with tabs": ('"word","n","rt"\n' + R_ROWS).replace(",", "\t"),
    "write.table unquoted": ("word,n,rt\n" + R_ROWS).replace(",", "\t").replace('"', ""),
    "write.table": ('"word","n","rt"\n' + R_ROWS).replace(",", " "),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:14].encode()) + gzip.compress(CLEAN[14:].encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(CLEAN),
}


@pytest.mark.parametrize("columns", [(), ("word", "rt")])
@pytest.mark.parametrize("way", SAME)
def test_ways_of_saving_give_the_clean_result(saved, way, columns):
    path = saved(SAME[way])
    pd.testing.assert_frame_equal(read_table(path, columns=columns), pd.DataFrame(EXPECTED))
    assert pa.concat_tables(read_blocks(path, columns=columns)).to_pydict() == EXPECTED


def test_names_match_in_any_case_and_an_exact_match_wins(saved):
    table = read_table(saved("WORD,a,A,Rt\nx,1,2,3\n"), columns=["word", "A"], optional=["RT", "z"])
    assert table.to_dict("list") == {"word": ["x"], "a": [1], "A": [2], "RT": [3]}


@pytest.mark.parametrize("name", ["N subj", "n.Subj"])
def test_a_space_or_a_dot_matches_an_underscore(saved, name):
    assert read_table(saved(f"a,{name}\nq,2\n"), optional=["n_subj"])["n_subj"].tolist() == [2]


def test_text_stays_as_typed(saved):
    labels = ["NA", "007", "", " a ", "1e3", "TRUE", "null", "1,5"]
    path = saved("label;x\n" + "".join(f"{label};1\n" for label in labels))
    assert read_table(path, text=["Label"])["Label"].tolist() == labels
    assert read_table(path, text=True)["x"].tolist() == ["1"] * 8


@pytest.mark.parametrize("last", ["007", " 007", "0x7"])
def test_codes_with_leading_zeros_are_not_numbers(saved, last):
    table = read_table(saved("who,n\n" + "7,0\n" * 30 + f"{last},10\n"))
    assert table.iloc[-2:].to_dict("list") == {"who": ["7", last.strip()], "n": [0, 10]}


def test_other_columns_are_typed(saved):
    table = read_table(
        saved(
            "n,x,flag,name,id,none,hex\n1,NA,TRUE,NA,12345678901234567890123,,0x1A\n"
            ",Inf,,a,12345678901234567890124,,0x1B\n3,1e-3,false,b,1,,0x1C\n"
        )
    )
    np.testing.assert_array_equal(table[["n", "x"]], [[1, np.nan], [np.nan, np.inf], [3, 0.001]])
    assert table["flag"].tolist() == [True, pd.NA, False]
    assert table["name"].isna().tolist() == [True, False, False]
    assert table["id"].nunique() == 3
    assert table["none"].isna().all()
    assert table["hex"][0] == "0x1A"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;x\nq;1,234\nr;2,500\n", [1.234, 2.5]),
        ("a,x\nq,1.234\nr,2.500\n", [1.234, 2.5]),
        ("a;x\n0.5;1.234\n1;2\n", [1.234, 2]),
        ("a;x\nq;1.234,5\nr;2\n", [1234.5, 2]),
        ("a;x\nq;1\u00a0234,5\nr;2\n", [1234.5, 2]),
        ('a,x\nq,"1,234.5"\nr,"1,234,567"\n', [1234.5, 1234567]),
        ("a,x\n" + "q,1\n" * 40 + "r,0.5\n", [1] * 40 + [0.5]),
        ("a;x\n" + "q;1\n" * 40 + "r;0,5\n", [1] * 40 + [0.5]),
    ],
)
def test_decimal_and_thousands_marks(saved, content, expected):
    assert read_table(saved(content))["x"].tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;x\nq;12\n\nr;1.234\n", r"line 4, column 'x': in '1.234'.*\(1234\).*\(1,234\)"),
        ('a,x\nq,"1,234"\nr,12\n', "line 2, column 'x': in '1,234'"),
        ("a\tx\nq\t10\nr\t24.000\n", "line 3, column 'x': in '24.000'"),
        ("a\tx\n0,5\t1.234\n", "line 2, column 'x': in '1.234'"),
        ("a,x\nq,1\nr,2,5\n", r"line 3: expected 2 cells.*found 3 \('r', '2', '5'\)"),
        ("a,x\nq,1,5\nr,2,5\n", "line 2: expected 2 cells"),
        ("a,x,y\nq,1,2\nr,2\n", "line 3: expected 3 cells"),
        ('x,a\n1,"open\n2,b\n', "line 2: .*opens with a quote"),
        ('x,a\n1,b\n2,"say" this\n', "line 3: .*opens with a quote"),
        ("a,x\nq,1\nr,2\nTotal,3\n", "line 4: 'Total' is a row of totals"),
        ("x,a,x\n1,2,3\n", "2 columns named 'x'"),
        ("a,b\n1,2\n", "no column 'x'; its columns are 'a', 'b'"),
        ("letter,n\nw,5\nx,3\ny,1\n", "no column 'x'; its columns are 'letter', 'n'"),
        ("x axis,n\n1,5\n", "no column 'x'; its columns are 'x axis', 'n'"),
        ("", "no column 'x'; it has no header"),
        (CLEAN.encode("cp1252"), "line 3: the text is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: the text is not UTF-8"),
        ("x\n1\n".encode("utf-16-le"), "NUL.*encoding"),
        (gzip.compress(b"x\n" + b"1\n" * 99)[:-12], "damaged or cut short"),
    ],
    ids=lambda value: None if isinstance(value, str) else "bytes",
)
def test_bad_or_ambiguous_files_get_a_message(saved, content, message):
    with pytest.raises(cl.InputError, match=f"table.csv.*{message}"):
        read_table(saved(content), columns=["x"])


def test_a_word_that_is_total_is_data(saved):
    assert len(read_table(saved("cue,outcome,n\na,b,1\nc,d,2\ntotal,e,3\n"))) == 3


def test_the_words_of_a_closing_row_can_be_data(saved):
    assert len(read_table(saved("text,n\na,1\nEND OF FILE,2\n"))) == 2
    assert len(read_table(saved("text\na\nEND OF FILE\n"))) == 2


def test_numbers_are_not_taken_for_a_header(saved):
    with pytest.raises(cl.InputError, match="line 1: expected a header"):
        read_table(saved("1,0,1\n0,1,1\n"))


def test_a_header_with_gaps_is_not_taken_for_a_title(saved):
    table = read_table(saved("a,,c\nq,2,3\nr,5,6\n"))
    assert table.to_dict("list") == {"a": ["q", "r"], "V2": [2, 5], "c": [3, 6]}


@pytest.mark.parametrize("name", ["words.csv", "words.txt"])
def test_one_column_keeps_its_spaces_and_semicolons(saved, name):
    words = ["ice cream", "a;b", "x", "y"]
    assert read_table(saved("\n".join(["word", *words]), name))["word"].tolist() == words


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(saved, encoding):
    assert read_table(saved(CLEAN.encode(encoding)), encoding=encoding).to_dict("list") == EXPECTED


def test_bad_arguments(saved, tmp_path):
    for source, options, message in [
        (tmp_path / "absent.csv", {}, "no such file"),
        (tmp_path / "*.tsv", {}, "no file matches"),
        ([1, 2], {}, "DataFrame, a path or a list of paths"),
        (saved(CLEAN), {"encoding": "klingon"}, "encoding must name"),
        (saved(CLEAN), {"encoding": "ascii"}, "not ASCII"),
        (saved(CLEAN), {"sheet": "one"}, "sheet is for workbooks"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            read_table(source, **options)


def test_empty_tables_are_valid(saved):
    assert read_table(saved("cues\toutcomes\n"), **EVENTS).shape == (0, 2)
    assert [block.shape for block in read_blocks(saved("cues\toutcomes"), **EVENTS)] == [(0, 2)]
    assert read_table(saved("\n")).shape == (0, 0)
    assert read_table(saved('"","A","B"\n'), row_names=True).columns.tolist() == ["A", "B"]


def test_row_names(saved):
    table = read_table(saved('"","A","007"\n"NA",1,2\n"01",3,4\n'))
    assert (table.index.tolist(), table.columns.tolist()) == (["NA", "01"], ["A", "007"])
    table = read_table(saved("cue,7,8\n1,0.5,2\n02,3,4\n"), row_names=True)
    assert (table.index.name, table.index.tolist()) == ("cue", ["1", "02"])


@pytest.mark.parametrize("name", ["events.tab.gz", "events.tab", "events.csv", "events"])
def test_quotes_are_ordinary_in_event_files(saved, name):
    rows = [['"a_b', 'say"'], ['"c"', '""'], ["NA", ""], ["a,b;c", '\\"']]
    text = "cues\toutcomes\n" + "".join("\t".join(row) + "\n" for row in rows)
    table = read_table(saved(gzip.compress(text.encode()), name), **EVENTS)
    assert table.to_numpy().tolist() == rows


@pytest.mark.parametrize(
    "content",
    [
        '"Cues"\t"Outcomes"\n"1"\t"a_\\"b\\""\t"c\\d"\n',  # write.table
        '"Cues" "Outcomes"\n"1" "a_\\"b\\"" "c\\d"\n',
        '"","Cues","Outcomes"\n"1","a_""b""","c\\d"\n',  # write.csv
        'Cues\tOutcomes\n"a_""b"""\tc\\d\n',  # pandas and Excel
    ],
)
def test_quoted_event_files(saved, content):
    assert read_table(saved(content), **EVENTS).to_numpy().tolist() == [['a_"b"', "c\\d"]]


@pytest.mark.parametrize("delimiter", " \t")
def test_write_table_with_one_column_or_a_quote_before_a_delimiter(saved, delimiter):
    content = '"word"\n"1"~"a \\"b\\" c"\n"2"~"d"\n'.replace("~", delimiter)
    assert read_table(saved(content, "a.txt")).to_dict("list") == {"word": ['a "b" c', "d"]}


def test_an_unnamed_third_cell_in_an_event_file(saved):
    table = read_table(saved("cues\toutcomes\na\tx\t2\nb\ty\t1\n"), **EVENTS)
    assert table["Frequency"].tolist() == [2, 1]
    table = read_table(saved("cues\toutcomes\n1\ta\t5\n2\tb\t6\n"), **EVENTS)
    assert table.to_dict("list") == {"Cues": ["a", "b"], "Outcomes": ["5", "6"]}
    with pytest.raises(cl.InputError, match="a cue or a row name"):
        read_table(saved("cues\toutcomes\n4\t7\t5\n9\t8\t6\n"), **EVENTS)


def test_rows_longer_than_a_block(saved):
    long = "_".join(["cue"] * (delimited.BLOCK_BYTES // 3))
    cues = [long, "a", long]
    path = saved("cues\toutcomes\n" + "".join(f"{cue}\tx\n" for cue in cues))
    assert read_table(path, **EVENTS)["Cues"].tolist() == cues


def test_blocks_are_bounded_and_know_their_lines(saved, small_blocks):
    text = "a,x\r\n" + "q,1\r\n\r\n" * 200 + '"two\r\nlines",1\r\n' * 100
    sizes = [len(block) for block in read_blocks(saved(text))]
    assert sum(sizes) == 300
    assert max(sizes) < 30
    with pytest.raises(cl.InputError, match="line 602: expected 2"):
        read_table(saved(text + "r\r\n"))
    with pytest.raises(cl.InputError, match="line 602: the text is not UTF-8"):
        read_table(saved(text.encode() + b"\xe9,1\r\n"))


@given(
    rows=st.lists(st.tuples(*[st.text('a1é ",;\t\n\\', max_size=5)] * 2), max_size=60),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    threads=st.integers(1, 3),
)
def test_whatever_python_writes_reads_back(
    tmp_path, small_blocks, rows, delimiter, quoting, threads
):
    rows = [[str(i), *row] for i, row in enumerate(rows)]
    with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([["i", "p", "q"], *rows])
    with cl.use_threads(threads):
        table = read_table(tmp_path / "t.csv", columns=["p", "q"], text=True)
    assert table.to_numpy().tolist() == rows


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=path.write_bytes, args=[SAME["gzip"]], daemon=True).start()
    assert read_table(path).to_dict("list") == EXPECTED
