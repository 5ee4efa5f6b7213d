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
        ("Words,Objects\na,b\nWords,Objects\n", None, "row 2: the header is repeated"),
        ("words,objects\na_b,a_b\n", "word,accuracy\na,1\n", "separator"),
    ],
)
def test_mistakes_name_the_row(read, training, test, message):
    with pytest.raises(cl.InputError, match=message):
        read(training, test)


@pytest.mark.parametrize(
    ("words", "objects"),
    [
        ("['bím', \"it's\"]", "[1, 2]"),
        ('["b\\u00edm","it\'s"]', "[1,2,null]"),
        ("['bi\u0301m' \"it's\"]", "[ 1.  2. nan]"),
        ("('bím', \"it's\", None)", "[np.int64(1), np.float64(2.0)]"),
        ('c("bím", "it\'s", NA)', "c(1, 2)"),
        ("[bím, it's]", "{'1', '2'}"),
        ("bím it's NA", "1.0 2.0 NaN"),
    ],
)
def test_lists_and_padding_in_a_cell(read, words, objects):
    frame = pd.DataFrame({"words": [words, "[]"], "objects": ["[]", objects]})
    (condition,) = read(frame.to_csv(index=False))
    assert (condition.words, condition.objects) == ((("bím", "it's"), ()), ((), (1, 2)))


def test_brackets_in_a_corpus_are_not_lists(read):
    (condition,) = read("words,objects\n[laughs],a\n[oh] no [sighs],a\nhi,a\n")
    assert condition.words == (("[laughs]",), ("[oh]", "no", "[sighs]"), ("hi",))
    with pytest.raises(cl.InputError, match="list in a list"):
        read('words,objects\n"[[1, 2], [3]]",a\n')


def test_instruction_screens_are_no_trials_or_items(read):
    training = "condition,trial,words,objects,rt\n,,,,3\nA,1,a,a,1\nA,2,,,1\nA,NA,NA,NA,2\n"
    (condition,) = read(training, "participant,word,response,rt\n,,,3\np,a,a,1\np,NA,None,2\n")
    assert (condition.words, condition.test.words) == ((("a",), ()), ("a",))
    assert read("words,objects,rt\n,,3\na,a,1\n")[0].words == (("a",),)


@pytest.mark.parametrize("mark", ["", "NA", "NaN", "None", "null", "[]"])
def test_no_answer_is_left_out(read, mark):
    test = f"participant,word,alternatives,response\n1.0,1,1 2 NA,1.0\n2,1.0,2 1,{mark}\n1,2,,1\n"
    (condition,) = read("words,objects\n1,1\n2,2\n", test)
    assert condition.test == xsl.ForcedChoice([1, 2], [[1, 2], [1, 2]])
    assert [part.tolist() for part in condition.responses] == [[1, 1], [0, 1], [0, 0]]


def test_none_is_an_answer_where_it_is_on_offer(read):
    test = "participant,word,alternatives,response\np,a,a None,None\n"
    assert read("words,objects\na,a\n", test)[0].responses.position.tolist() == [1]
    with pytest.raises(cl.InputError, match=r"'None', which is not among \['a', 'none'\]"):
        read("words,objects\na,a\n", test.replace("a None", "a none"))


def test_two_unicode_forms_are_one_name(read):
    training = "condition,words,objects\né,é,é x\ne\u0301,e\u0301,e\u0301\n"
    test = "condition,participant,word,response\né,Zoë,é,e\u0301\ne\u0301,Zoe\u0308,e\u0301,é\n"
    (condition,) = read(training, test)
    assert (condition.label, condition.shape, condition.test.words) == ("é", (1, 2), ("é",))
    assert condition.responses.participant.tolist() == ["Zoë", "Zoë"]
    responses = [("Zoë", 0, "é"), ("Zoe\u0308", 0, "e\u0301")]
    listed = xsl.Condition([["é"], ["e\u0301"]], [["é"], ["é"]], responses=responses)
    assert (listed.shape, set(listed.responses.participant)) == ((1, 1), {"Zoë"})
    matrix = xsl.run(xsl.Cooccurrence(), listed).fits[0].matrix
    assert xsl.score_lexicon(matrix, {"e\u0301": "e\u0301"}).f_score == 1


@pytest.mark.parametrize(
    ("training", "test", "names"),
    [
        ("condition,words,objects\nEasy,a,a\neasy,a,a\n", None, "'Easy' and 'easy'"),
        ("participant,words,objects\nA,a,a\na,a,a\n", None, "'A' and 'a'"),
        ("words,objects\na,a\n", "participant,word,response\nAl,a,a\nal,a,a\n", "'Al' and 'al'"),
        ("words,objects\nbim,1\nBim,1\n", "word,accuracy\nbim,1\n", "'Bim' and 'bim'"),
        ("words,objects\na b,1\n", "word,accuracy\nA,1\nb,1\n", "'A' and 'a'"),
        ("words,objects\na,cup\nb,Cup\n", "word,accuracy\na,1\n", "'Cup' and 'cup'"),
        ("words,objects\na,cup\n", "word,alternatives\na,Cup pen\n", "'Cup' and 'cup'"),
    ],
)
def test_names_that_differ_in_case_are_refused(read, training, test, names):
    with pytest.raises(cl.InputError, match=f"has both {names}"):
        read(training, test)


def test_case_is_kept_where_it_is_meant_or_does_not_matter(read):
    training = "words,objects\nThe bIt,bIt\nthe bit,bit\n"
    assert read(training, "word,accuracy\nbIt,1\nbit,1\n")[0].shape == (4, 2)
    assert len(read("condition,words,objects\nA,a,a\na,a,a\n")) == 2
    with pytest.raises(cl.InputError, match="both 'Al' and 'al'"):
        xsl.Condition([[1]], [[1]], responses=[("Al", 0, 1), ("al", 0, 1)])
    apart = [xsl.Condition([[1]], [[1]], responses=[(who, 0, 1)]) for who in ("Al", "al")]
    with pytest.raises(cl.InputError, match="both 'Al' and 'al'"):
        cl.fit_each(xsl.RescorlaWagner(), apart)
    matrix = xsl.run(xsl.Cooccurrence(), read(training)).fits[0].matrix
    with pytest.raises(cl.InputError, match="both 'THE' and"):
        xsl.score_lexicon(matrix, {"THE": "bit", "bit": "bit"})
    with pytest.raises(cl.InputError, match="both 'Cup' and 'cup'"):
        xsl.run(xsl.Cooccurrence(), xsl.Condition([["a"]], [["cup"]]), lexicon={"a": "Cup"})


@pytest.mark.parametrize("objects", ["0 1 2", "1 2 3"])
def test_a_column_of_scores_is_not_the_correct_object(read, objects):
    test = "participant,word,Correct,response\np,a,1,1\np,b,0,2\np,c,1,2\n"
    with pytest.raises(cl.InputError, match="names an object, so rename"):
        read(f"words,objects\na b c,{objects}\n", test)


def test_an_accuracy_may_be_marked_as_missing(read):
    (condition,) = read("words,objects\na b,a b\n", "word,accuracy\na,0.5\nb,n/a\n")
    np.testing.assert_array_equal(condition.accuracy, [0.5, np.nan])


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
