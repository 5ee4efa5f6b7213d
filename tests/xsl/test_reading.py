import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import xsl

TRAINING = "condition,trial,words,objects\nA,10,007 NA,NA 007\nA,9,NA 7,7 NA\nB,1,x,\n"
TEST = (
    "condition,word,alternatives,correct,accuracy,n_subj\nA,NA,NA 7,NA,0.5,20\nA,007,7 007,,,20\n"
)


@pytest.fixture
def read(tmp_path):
    def read(training, test=None, name="training.csv", **options):
        (tmp_path / name).write_text(training, "utf-8")
        if test is not None:
            (tmp_path / "test.csv").write_text(test, "utf-8")
        return xsl.read_conditions(tmp_path / name, test and tmp_path / "test.csv", **options)

    return read


def test_two_tables(read):
    a, b = read(TRAINING, TEST)
    assert (a.label, a.n_subj, a.words) == ("A", 20, (("NA", 7), ("007", "NA")))
    assert a.test == xsl.ForcedChoice(["NA", "007"], [["NA", 7], [7, "007"]], ["NA", None])
    np.testing.assert_array_equal(a.accuracy, [0.5, np.nan])
    assert (b.words, b.objects, b.test) == ((("x",),), ((),), None)


@pytest.mark.parametrize(
    "text",
    [
        'words,objects\n"a, b",1|2\nc,3\n',
        "My study\n\nWords;OBJECTS\r\na,b;1,2\r\n\r\nc;3\r\n",
        "trial\twords\tobjects\n1\ta\t1\n1\tb\t2\n2\tc\t3\n",
        "trial,words,objects\n100,c,3\n09,a b,1 2\n",
    ],
)
def test_ways_of_typing_the_same_trials(read, text):
    (condition,) = read(text)
    assert (condition.words, condition.objects) == ((("a", "b"), ("c",)), ((1, 2), (3,)))


def test_a_data_frame_may_hold_lists():
    frame = pd.DataFrame({"words": [["ice cream", "b"], ["c"]], "objects": [[1, 2], None]})
    (condition,) = xsl.read_conditions(frame)
    assert (condition.words, condition.objects) == ((("ice cream", "b"), ("c",)), ((1, 2), ()))


def test_a_space_beside_commas_needs_a_separator(read):
    text = 'words,objects\nice cream,1\n"a,b",2\n'
    with pytest.raises(cl.InputError, match=r"row 1: 'ice cream'.*separator"):
        read(text)
    assert read(text, separator=",")[0].words == (("ice cream",), ("a", "b"))


def test_single_responses_give_the_accuracy(read):
    test = "participant,word,alternatives,response\np,1,1 2,1\nq,1,2 1,2\nr,1,1 2,NA\np,2,1 2,2\n"
    conditions = read("words,objects\n1,1\n2,2\n", test)
    assert xsl.run(xsl.Cooccurrence(), conditions).to_frame()["accuracy"].tolist() == [0.5, 1]


def test_na_is_an_empty_cell_unless_an_object_has_that_label(read):
    (condition,) = read("words,objects\n1,1 2\n", "word,alternatives,correct\n1,NA,NA\n")
    assert condition.test == xsl.ForcedChoice([1], [[1, 2]])


def test_participants_may_have_trials_of_their_own(read):
    training = "participant,trial,words,objects\np,1,1,1 2\nq,1,1,2\n"
    p, q = read(training, "participant,word,alternatives,response\nq,1,1 2,2\np,1,1 2,1\n")
    assert (p.label, p.objects, q.objects, q.responses.position.tolist()) == (
        "p",
        ((1, 2),),
        ((2,),),
        [1],
    )


@pytest.mark.parametrize(
    ("training", "test", "message"),
    [
        (TRAINING.replace("A,9", "A,10"), None, "row 2: trial 10 is also in row 1"),
        (TRAINING.replace("A,9", ",9"), None, "row 2: condition is empty"),
        (TRAINING, TEST.replace("A,007", "C,007"), "row 2: the training has no condition 'C'"),
        (TRAINING, TEST.replace("0.5", "50"), "row 1: accuracy must be"),
        (TRAINING, TEST.replace("7,NA,", "7,x,"), "row 1: correct is 'x'"),
        (TRAINING, TEST.replace(",,,20", ",,,21"), "row 2: n_subj is 21"),
        (TRAINING, "condition,word,response\nA,7,7\n", "column named participant"),
        (TRAINING, "condition,word,acc\nA,7,0.5\n", "no column accuracy"),
        (TRAINING, TEST.replace("alternatives", "Alternative"), "meant to be alternatives"),
        (TRAINING.replace("A,9", "a,9"), TEST, "both 'a' and 'A'"),
        ("words,objects\na_b,a_b\n", "word,accuracy\na,1\n", "separator"),
    ],
)
def test_mistakes_name_the_row(read, training, test, message):
    with pytest.raises(cl.InputError, match=message):
        read(training, test)


def test_order_files(read, tmp_path):
    (tmp_path / "objects.txt").write_text("1 2 3 4\n4\n")
    (condition,) = read("1\t2\t3\r\n4\r\n\r\n", name="order.txt", objects=tmp_path / "objects.txt")
    assert condition.label == "order"
    assert (condition.words, condition.objects) == (((1, 2, 3), (4,)), ((1, 2, 3, 4), (4,)))
    assert read("1.0 1.8E+01 007\n", name="order.txt")[0].words == ((1, 18, "007"),)
    with pytest.raises(cl.InputError, match="text among numbers"):
        read("My order\n1 2\n3 4\n", name="order.txt")


def test_the_public_files(public, conditions):
    by_label = {condition.label: condition for condition in conditions}
    assert len(by_label) == 53
    assert (by_label["301"].shape, by_label["201"].n_subj) == ((24, 24), 25)
    assert len(by_label["211"].test.objects[16]) == 3  # its target is listed twice
    for name in ("orig_4x4", "filt3E_6L"):
        (order,) = xsl.read_conditions(public / "XSLmodels" / f"{name}.txt")
        assert order.words == by_label[name].words
