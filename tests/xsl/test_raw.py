"""Word data as a laboratory records it: its own columns, one table, a file for each person."""

from pathlib import Path

import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import xsl
from cuelearn.cli import main

HEADER = "id,age,phase,n,left,right,first,second,sound,pick,Correct\n"
FILES = {
    "p1.csv": "p1,5,practice,1,sun,car,a,b,,,\n"
    "p1,5,study,2,cup,big dog,tol,bim,,,\n"
    "p1,5,study,1,cup,pen,bim,NA,,,\n"
    "p1,5,test,1,big dog,cup,,,bim,cup,1\n"
    "p1,5,test,2,big dog,cup,,,tol,NA,0\n",
    "p2.csv": "p2,NA,study,1,big dog,cup,tol,bim,,,\np2,NA,test,1,cup,big dog,,,tol,cup,0\n",
}
COLUMNS = {
    **{"participant": "id", "trial": "n", "words": ["first", "second"], "word": "sound"},
    **{"objects": ["left", "right"], "alternatives": ["left", "right"], "response": "pick"},
    "correct": None,
}
PHASES = {"training_rows": {"phase": "study"}, "test_rows": {"phase": "test"}}
EXPECTED = [
    xsl.Condition(
        [["bim"], ["tol", "bim"]],
        [["cup", "pen"], ["cup", "big dog"]],
        test=xsl.ForcedChoice(["bim", "tol"], [["big dog", "cup"]] * 2),
        responses=[("p1", 0, "cup")],
        label="p1",
    ),
    xsl.Condition(
        [["tol", "bim"]],
        [["big dog", "cup"]],
        test=xsl.ForcedChoice(["tol"], [["cup", "big dog"]]),
        responses=[("p2", 0, "cup")],
        label="p2",
    ),
]


@pytest.fixture(autouse=True)
def _raw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("raw").mkdir()
    for name, text in FILES.items():
        Path("raw", name).write_text(HEADER + text)
    Path("all.csv").write_text(HEADER + "".join(FILES.values()))


def read(source="raw", columns=None, **more):
    return xsl.read_conditions(source, columns=COLUMNS | (columns or {}), **PHASES | more)


def edit(old, new, name="p2.csv"):
    Path("raw", name).write_text(HEADER + FILES[name].replace(old, new))


def test_one_raw_table():
    frame = pd.read_csv("all.csv").set_axis([7] * 7)
    for source in "raw", "raw/*.csv", ["raw/p1.csv", "raw/p2.csv"], "all.csv", frame:
        assert read(source) == EXPECTED
        assert [c.groups["age"] for c in read(source)] == [5, None]
    assert read(rows={"age": 5}) == EXPECTED[:1]
    assert read(test="all.csv") == EXPECTED
    assert [c.label for c in read(columns={"participant": "file"})] == list(FILES)
    assert read("raw/p2.csv", {"participant": "file"})[0].label == "p2.csv"


def test_files_with_no_header():
    Path("bare.csv").write_text("".join(FILES.values()))
    assert read("bare.csv", names=HEADER.strip().split(",")) == EXPECTED


def test_several_columns_number_the_trials_or_name_the_condition():
    table = pd.DataFrame({"a": "x", "b": [1, 1, 1, 2], "block": [2, 1, 1, 1], "t": [1, 10, 9, 1]})
    table = table.assign(words=[3, 2, 1, 4], objects=1, condition="old")
    found = xsl.read_conditions(table, columns={"condition": ["a", "b"], "trial": ["block", "t"]})
    assert {c.label: c.words for c in found} == {"x/1": ((1,), (2,), (3,)), "x/2": ((4,),)}
    assert found[0].groups["condition_input"] == "old"


def test_responses_that_are_not_on_offer(caplog):
    edit("tol,cup,0", "tol,-1,0")
    with pytest.raises(cl.InputError, match=r"row 2 of raw.p2\.csv: response is -1.*-1 \(1\)"):
        read()
    assert read(answers={"-1": "cup"}) == EXPECTED
    for no_answer in -1, ["-1"], "other":
        assert [len(c.responses.item) for c in read(no_answer=no_answer)] == [1, 0]
    assert "1 of 2 responses count as no answer" in caplog.text
    assert "no answer from 'p2'" in caplog.text
    edit("tol,cup,0", "tol,Cup,0")
    with pytest.raises(cl.InputError, match="response is 'Cup'"):
        read(no_answer="other")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"columns": {"wrods": "x"}}, "meant to be words"),
        ({"columns": {"word": ["a", "b"]}}, "one column"),
        ({"columns": {"condition": "cond"}}, "no column 'cond'"),
        ({"training_rows": None}, "needs training_rows"),
        ({"test_rows": None}, "no test to read"),
        ({"rows": {"phase": "test"}}, "cannot pick by 'phase'"),
        ({"training_rows": {"phase": ["study", "test"]}, "columns": {"trial": None}}, "both as"),
    ],
)
def test_slips(call, message):
    with pytest.raises(cl.InputError, match=message):
        read(**call)


def test_training_that_goes_on_after_a_test():
    edit("tol,cup,0\n", "tol,cup,0\np2,NA,study,2,pen,cup,tol,bim,,,\n")
    with pytest.raises(cl.InputError, match=r"row 2 of raw.p2\.csv: p2 is trained again"):
        read()


def test_several_files_are_not_silently_one_training():
    for name in "ab":
        Path(f"{name}.tsv").write_text("words\tobjects\n1 2\t1 2\n")
    test = pd.DataFrame({"word": [1], "accuracy": 0.5})
    with pytest.raises(cl.InputError, match="one long training"):
        xsl.read_conditions("*.tsv", test)
    assert len(xsl.read_conditions("*.tsv", test, columns={"condition": None})[0].words) == 2


def test_several_order_files():
    Path("massed.txt").write_text("1 2\n1 2\n")
    Path("spaced.txt").write_text("1 2\n3 4\n")
    test = pd.DataFrame({"List": ["spaced"], "Item": 3, "accuracy": 0.5})
    found = xsl.read_conditions("*.txt", test, columns={"condition": "list", "word": "item"})
    assert {c.label: c.test_words for c in found} == {"massed": (1, 2), "spaced": (3,)}
    Path("notes.txt").write_text("made by hand\n")
    with pytest.raises(cl.InputError, match=r"notes\.txt holds text"):
        xsl.read_conditions("*.txt")


def test_order_files_that_are_named_by_numbers():
    Path("201.txt").write_text("1 2\n1 2\n")
    Path("202.txt").write_text("1 2\n3 4\n")
    test = pd.DataFrame({"condition": [202, 201], "word": [3, 1], "accuracy": 0.5})
    found = xsl.read_conditions("*.txt", test)
    assert {c.label: c.test_words for c in found} == {"201": (1,), "202": (3,)}


def test_older_orders():
    first, second = xsl.read_conditions(Path(__file__).parent / "old_orders.RData")
    test = xsl.ForcedChoice([2, 1], [[1, 2], [3, 1]])
    words, objects = [[1, 2], [2, 3], [1]], [[1, 2], [2, 3], [1, 3]]
    assert first == xsl.Condition(words, objects, [0.5, 0.75], test, 12, "201")
    assert second == xsl.Condition([["a"], ["b"], ["a"]], objects, label="frames")


def test_command(capsys):
    roles = [
        f"--column={r}={c if isinstance(c, str) else ','.join(c or ())}" for r, c in COLUMNS.items()
    ]
    call = ["xsl", "run", "--training-rows", "phase=study", "--test-rows", "phase=test", *roles]
    assert main([*call, "raw/p1.csv", "raw/p2.csv", "-o", "out.csv"]) == 0
    assert cl.read_table("out.csv")["condition"].tolist() == ["p1", "p1", "p2"]
    assert main([*call, "raw", "-o", "raw/out.csv"]) == 2
    assert main([*call, "all.csv", "--test", "raw/p1.csv", "raw/p2.csv"]) == 2
    assert "put its pattern in quotes" in capsys.readouterr().err


def test_numbers_that_start_afresh_in_each_export_are_refused(tmp_path):
    training = pd.DataFrame({"words": ["a b", "a"], "objects": ["a b", "a"]})
    for name, chosen in ("lab1.csv", "a"), ("lab2.csv", "b"):
        (tmp_path / name).write_text(f"id,word,response\n1,a,{chosen}\n")
    exports = tmp_path / "lab*.csv"
    with pytest.raises(cl.InputError, match=r"participant 1 is asked 'a' in both .*lab1"):
        xsl.read_conditions(training, exports, columns={"participant": "id"})
    (condition,) = xsl.read_conditions(training, exports, columns={"participant": ["id", "file"]})
    assert list(condition.responses.participant) == ["1/lab1.csv", "1/lab2.csv"]
