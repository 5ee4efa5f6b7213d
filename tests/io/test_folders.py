"""A folder, a pattern or a list of files as one table; picked rows; files with no header."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn.cli.guards import check_distinct
from cuelearn.cli.options import one_table, picked
from cuelearn.io.tables import describe_place, read_blocks, read_located


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def cells(frame):
    return {name: column.to_numpy(object, na_value=None).tolist() for name, column in frame.items()}


TWO = {
    "raw/s10.csv": "RT;phase\n0,5;study\n0,25;test\n",
    "raw/s2.csv": "phase,rt,ok\ntest,1,TRUE\n",
}
CLUTTER = [".DS_Store", "~$s2.xlsx", "._s2.csv", "README.txt", "Thumbs.db", ".~lock.s2.csv#"]


@pytest.mark.parametrize("source", ["raw", "raw/*.csv", "raw/**/s*", ["raw/s2.csv", "raw"]])
def test_files_are_one_table(source, caplog):
    save(TWO | {f"raw/{name}": b"\0\1" for name in [*CLUTTER, "plot.png"]})
    save({"raw/s3.csv": "", "raw/s4.csv": "phase\n"})
    assert cells(cl.read_table(source, columns="rt")) == {
        "file": ["s2.csv", "s10.csv", "s10.csv"],
        "phase": ["test", "study", "test"],
        "rt": [1, 0.5, 0.25],
        "ok": [True, None, None],
    }
    assert "2 of 4 files have no rows: 's3.csv', 's4.csv'" in caplog.text


def test_files_that_are_passed_over_are_named(caplog):
    save(TWO | {"raw/s2.log": "x", "raw/s3": "rt\n1\n", "raw/license_plates.csv": "rt\n1\n"})
    assert cl.read_table("raw")["file"].nunique() == 3
    assert caplog.messages == ["passing over files in raw that are not named as tables: s3"]


def test_formats_mix_and_the_same_name_in_two_folders_is_two_files():
    save({"lab [1]/a/d.csv.gz": gzip.compress(b"x\n1\n"), "lab [1]/b/d.csv": "x\n2\n"})
    for i, name in enumerate(["b/e.xlsx", "b/f.parquet"]):
        cl.write_table(pd.DataFrame({"x": [3 + i]}), f"lab [1]/{name}")
    table = cl.read_table("lab [1]/*/*")
    assert cells(table) == {
        "file": ["a/d.csv.gz", "b/d.csv", "b/e.xlsx", "b/f.parquet"],
        "x": [1, 2, 3, 4],
    }
    with pytest.raises(cl.InputError, match=r"itself holds no table.*\*\*"):
        cl.read_table("lab [1]")


def test_a_column_has_one_type():
    save({"r/a.csv": "id,key,note\n007,1.10,\n008,NA,\n", "r/b.csv": "id,key,note\n10,left,late\n"})
    table = cells(cl.read_table("r"))
    assert table["id"] == ["007", "008", "10"]
    assert table["key"] == ["1.10", None, "left"]
    assert table["note"] == [None, None, "late"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.txt", "Ann was tired.\nBob was late.\n", "notes.txt shares no column"),
        ("out.csv", "file,rt,loss\ns2.csv,1,2\n", "out.csv holds results"),
        ("out.csv", "phase,rt,p_correct\ntest,1,0.5\n", "out.csv holds results"),
        ("s2 (1).csv", TWO["raw/s2.csv"], "is a copy of"),
        ("Copy of s2.csv", TWO["raw/s2.csv"], "is a copy of"),
        ("s2_old.csv", TWO["raw/s2.csv"], "is a copy of"),
        ("s2.tsv", "rt\n1\n", "one table in two formats"),
        ("s5.csv", "phase,rt,ok\ntest,1,TRUE\ntes", "s5.csv, line 3"),
    ],
)
def test_strangers_are_refused(name, text, message):
    save(TWO | {f"raw/{name}": text})
    with pytest.raises(cl.InputError, match=message):
        cl.read_table("raw")


def test_a_needed_column_is_needed_of_each_file_that_has_rows():
    save(TWO | {"raw/s1.csv": "phase,rt\nstudy,3\n"})
    with pytest.raises(cl.InputError, match=r"s1\.csv has no column 'ok'"):
        cl.read_table("raw", columns="ok")
    assert cells(cl.read_table("raw", columns="ok", rows={"file": "s2.csv"}))["rt"] == [1]
    save({"raw/s1.csv": "stage,rt\ntest,3\n"})
    with pytest.raises(cl.InputError, match=r"s1\.csv has no column 'phase'"):
        cl.read_table("raw", rows={"phase": "test"})


def test_a_column_named_file():
    save({"r/a.csv": "file,x\ncat.png,1\n", "r/b.csv": "file,x\ndog.png,2\n", "c.csv": "x\n1\n"})
    assert cells(cl.read_table("r"))["file_input"] == ["cat.png", "dog.png"]
    with pytest.raises(cl.InputError, match="of their own"):
        cl.read_table("r", columns="file")
    assert cells(cl.read_table("r", columns="source_file"))["source_file"] == ["a.csv", "b.csv"]
    assert cells(cl.read_table("r/a.csv", columns="file"))["file"] == ["cat.png"]
    assert cells(cl.read_table("c.csv", columns="file"))["file"] == ["c.csv"]


def test_rows_remember_where_they_were():
    save(TWO)
    table = read_located("raw", rows={"phase": "test"})
    assert describe_place(table.index, 1) == f"row 2 of {Path('raw/s10.csv')}"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ({"Phase": "test"}, [2, 3]),
        ({"phase": ["test", "study"], "block": "1"}, [1, 2]),
        ({"block": range(2, 9)}, [3]),
        ({"block": None}, [4]),
        ({"ok": "true"}, [1, 3]),
    ],
)
def test_rows(suffix, rows, kept):
    phase, ok = ["study", "test ", "test", "end"], [True, False] * 2
    frame = pd.DataFrame({"n": [1, 2, 3, 4], "phase": phase, "block": [1, 1, 2, None], "ok": ok})
    cl.write_table(frame, path := f"t.{suffix}")
    for source in frame, path, [path]:
        assert cl.read_table(source, columns="phase", rows=rows)["n"].tolist() == kept
        assert pa.concat_tables(read_blocks(source, rows=rows))["n"].to_pylist() == kept


def test_rows_that_are_left_out_have_no_say_in_types():
    save({"t.csv": "phase,answer\nintro,space\ntest,4\n"})
    assert cl.read_table("t.csv", rows={"phase": "test"}).to_dict()["answer"] == {0: 4}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"phase": ["study", "tset"]}, "no row in which phase is 'tset'; its values are 'study'"),
        ({"phase": "test"}, "both 'test' and 'Test'"),
        ({"phase": "study", "age": 5}, "no row with the chosen values"),
        ({"age": range(4, 6)}, "whole numbers"),
        ("phase=test", "must map"),
    ],
)
def test_slips_in_rows_are_refused(rows, message):
    save({"t.csv": "phase,age\nstudy,4.5\ntest,5\nTest,5\n"})
    for source in "t.csv", ["t.csv"]:
        with pytest.raises(cl.InputError, match=message):
            cl.read_table(source, rows=rows)


@pytest.mark.parametrize(
    "text",
    [
        "a,0.5\nb,2\n",
        "a;0,5\r\nb;2\r\n",
        "a\t0.5\t\nb\t2\t\n",
        "\n  a  0.5\n  b  2\n",
        '"a", 0.5\n"b", 2',
    ],
)
def test_names(text):
    save({"t.txt": text})
    assert cells(cl.read_table("t.txt", names=["w", "x"])) == {"w": ["a", "b"], "x": [0.5, 2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("w,x\na,b\n", "header already"),
        ("k,v\na,1\nb,2\n", "header already"),
        ("1,2,3\n", "3 cells"),
    ],
)
def test_names_that_do_not_fit(text, message):
    save({"t.csv": text})
    with pytest.raises(cl.InputError, match=message):
        cl.read_table("t.csv", names=["w", "x"])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(*[st.sampled_from(["1", "2.5", "07", "a", "", "TRUE"])] * 2),
        min_size=2,
        max_size=5,
    )
)
def test_a_table_cut_into_files_is_the_same_table(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("cut")
    lines = [f"{i},{a},{b}\n" for i, (a, b) in enumerate(rows)]
    save({folder / "all" / "t.csv": "n,a,b\n" + "".join(lines)})
    save({folder / "cut" / f"{i}.csv": "n,a,b\n" + line for i, line in enumerate(lines)})
    whole, cut = (
        cells(cl.read_table(folder / name).drop(columns="file")) for name in ("all", "cut")
    )
    for name in "ab":  # 07 beside 2.5 is a number in one file, and stays a code across two
        if not {"07", "2.5"} <= {row["ab".index(name)] for row in rows}:
            assert cut[name] == whole[name]


@pytest.mark.parametrize(
    ("output", "inputs", "refused"),
    [
        ("raw/out.csv", ["raw"], True),
        ("raw/s2.csv", ["raw"], True),
        ("raw/out.csv", ["r*/*.csv"], True),
        ("raw/out.xlsx", ["**/*.xlsx"], True),
        ("raw/summary.csv", ["raw/s10.csv", "raw/s2.csv"], True),
        ("raw/out.csv", ["raw/s*.csv"], False),
        ("raw/out.csv", ["raw/s2.csv"], False),
        ("out.csv", ["raw"], False),
    ],
)
def test_a_result_is_not_written_among_the_data(output, inputs, refused):
    save(TWO)
    if refused:
        with pytest.raises(cl.InputError, match="cannot write"):
            check_distinct(Path(output), list(map(Path, inputs)))
    else:
        assert check_distinct(Path(output), list(map(Path, inputs))) is None


def test_options():
    assert picked(["a=x,y", "b=1:3", "a=z"]) == {"a": ["x", "y", "z"], "b": [range(1, 4)]}
    for text in "a", "a!=1", "a=1,b=2":
        with pytest.raises(cl.InputError, match="COLUMN=VALUE"):
            picked([text])
    assert one_table([Path("d10.csv"), Path("d2.csv")]) == [Path("d2.csv"), Path("d10.csv")]
    assert one_table([Path("pre.csv"), Path("post.csv")]) == [Path("pre.csv"), Path("post.csv")]


def test_identical_files_are_named(caplog):
    save(
        {"raw/s1.csv": "id,rt\n1,5\n", "raw/s10.csv": "id,rt\n1,5\n", "raw/s2.csv": "id,rt\n2,5\n"}
    )
    assert len(cl.read_table("raw")) == 3
    assert caplog.text.count("s10.csv are identical, and both") == 1


def people(lengths, seed=0):
    """Each person's trials, with columns for both category and word data."""
    rng, tables = np.random.default_rng(seed), []
    for i, n in enumerate(lengths):
        x, answer = rng.integers(0, 2, (2, n))
        table = {"id": f"0{i}", "trial": range(n), "x": x, "label": x, "answer": answer}
        tables.append(pd.DataFrame(table | {"rt": rng.random(n)}))
    return tables


def save_people(tables):
    Path("raw").mkdir()
    for i, table in enumerate(tables):
        table.to_csv(f"raw/s{i}.csv", index=False)


MERGES = {
    "as it is": lambda table: table,
    "an added column": lambda table: table.assign(group="a"),
    "fewer columns": lambda table: table[["x", "label", "answer"]],
    "some people": lambda table: table[table["id"] > "01"],
    "sorted": lambda table: table.sort_values("rt"),
    "cleaned": lambda table: table[table["rt"] > 0.1],
    "saved by R": lambda table: table.assign(id=table["id"].astype(int), rt=table["rt"].round(15)),
    "whole numbers as floats": lambda table: table.astype({"answer": float}),
}


@pytest.mark.parametrize("way", MERGES)
def test_a_merged_copy_is_refused(way):
    save_people(tables := people([20, 24, 20, 30]))
    MERGES[way](pd.concat(tables)).to_csv("raw/all.csv", index=False)
    message = rf"all\.csv holds the rows of {2 if way == 'some people' else 4} other files"
    with pytest.raises(cl.InputError, match=message):
        cl.category.Trials.from_frame("raw", ["x"], "label", response="answer", learner="file")
    assert len(cl.read_table("raw/s*.csv")) == 94


@pytest.mark.parametrize("participant", ["file", "id"])
def test_a_merged_copy_of_word_data_is_refused(participant):
    training = pd.DataFrame({"words": ["a b", "b c", "a c"], "objects": ["A B", "B C", "A C"]})
    save_people(tables := [training.assign(id=i) for i in range(3)])
    cl.write_table(pd.concat(tables), "raw/all.xlsx")
    with pytest.raises(cl.InputError, match=r"all\.xlsx holds the rows of 3 other files"):
        cl.xsl.read_conditions("raw", columns={"participant": participant})


@pytest.mark.parametrize("lengths", [(16, 32, 48), (24, 24, 32), (24, 28, 40), (16, 16, 400)])
@pytest.mark.parametrize("kind", ["responses", "numbered design", "repeating design"])
def test_a_slow_learner_is_no_merged_copy(lengths, kind):
    """Every row of the others is in the longest file, since there are so few different rows."""
    tables = [table[["x", "label", "answer"]] for table in people(lengths)]
    if kind != "responses":
        design = pd.DataFrame({"x": np.arange(400) % (4 if kind == "repeating design" else 400)})
        tables = [design[:n] for n in lengths]
    save_people(tables)
    assert len(cl.read_table("raw")) == sum(lengths)


def test_a_row_or_two_may_agree_by_chance():
    save({"raw/a.csv": "key\nf\n", "raw/b.csv": "key\nj\nj\n", "raw/c.csv": "key\nj\nj\nf\nj\n"})
    assert len(cl.read_table("raw")) == 7


def test_zeros_that_one_file_lost_are_refused():
    save({"raw/a.csv": "id,rt\n007,5\n", "raw/b.csv": "id,rt\n7,6\n"})
    with pytest.raises(cl.InputError, match=r"007 in raw.a\.csv and 7 in raw.b\.csv"):
        cl.read_table("raw", columns="id")
    save({"raw/a.csv": "id,rt\n007,5\n7,4\n"})  # so they are two
    assert cl.read_table("raw", columns="id")["id"].tolist() == ["007", "7", "7"]


def test_a_traced_folder_needs_its_participants(caplog):
    save({"raw/a.csv": "id,Word,RT\n1,ab,5\n", "raw/b.csv": "id,Word,RT\n1,ab,6\n"})

    def traced(who):
        table = cl.ndl.trace("raw", rate=0.1, words="Word", participant=who, measures="activation")
        return table["activation"].tolist()

    with pytest.raises(cl.InputError, match=r"a\.csv and b\.csv would be one person's"):
        traced(None)
    assert traced("file") == [0, 0]
    assert traced("") == pytest.approx([0, 0.2])
    assert "have the same" not in caplog.text
    assert traced("id") == pytest.approx([0, 0.2])
    assert "a.csv and b.csv have the same id" in caplog.text
    lexicon = cl.ldl.estimate(["ab", "cd"], [[1.0, 0, 2], [0, 1, 3]])
    with pytest.raises(cl.InputError, match="would be one person's"):
        lexicon.trace("raw", words="Word")
    assert len(lexicon.trace("raw", words="Word", participant="")) == 2
