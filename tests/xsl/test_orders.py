"""Order files and corpora as people save them."""

import pytest

import cuelearn as cl
from cuelearn import xsl


@pytest.fixture
def read(tmp_path):
    def read(words, objects=None, name="words.txt", **options):
        (tmp_path / name).write_bytes(words.encode())
        if objects is not None:
            (tmp_path / "objects.txt").write_bytes(objects.encode())
            options["objects"] = tmp_path / "objects.txt"
        return xsl.read_conditions(tmp_path / name, **options)[0]

    return read


@pytest.mark.parametrize("name", ["order.txt", "order.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "1\t2\t3\r\n4\t5\r\n\r\n",
        "\ufeff1  2 3 \r\r\n\r\r\n4 5",
        "1\t2 3\r4 5\r",
        '"1", "2", "3"\n4,5,\n',
        "1;2;3\n4;5;\n;;\n",
        "1 2 3\n4 5 NA\n",
        "1,2,3\nNaN,4,5\n",
        "1.0 2.0 3.0\n4.0 5.0 nan\n",
        "  1.0000000e+00  2.0000000e+00  3.0000000e+00\n  4.0000000e+00  5.0000000e+00  NaN\n",
    ],
)
def test_ways_of_saving_numbers(read, text, name):
    assert read(text, name=name).words == ((1, 2, 3), (4, 5))


@pytest.mark.parametrize(
    "text",
    [
        "the red word\na hat\n",
        "the red word\t\t\na hat \t\n",
        "\tthe red word\na hat\n",
        "the red word,,\na hat,,\n",
        "the\tred\tword\na\that\tNA\n",
        '"the" "red" "word"\n"a" "hat" NA\n',
        "['the', 'red', 'word']\n['a', 'hat']\n",
    ],
)
def test_ways_of_saving_words(read, text):
    assert read(text, "X\nY\n").words == (("the", "red", "word"), ("a", "hat"))


def test_a_label_may_hold_a_space_or_a_quote(read):
    assert read("ice cream\tdog\nit's\n").words == (("ice cream", "dog"), ("it's",))
    assert read('"ice cream" dog\n').words == (("ice cream", "dog"),)
    assert read('"a\tb\nc\td\n').words == (('"a', "b"), ("c", "d"))
    assert read("a b|c\nd\n", separator="|").words == (("a b", "c"), ("d",))


@pytest.mark.parametrize("mark", "\t,;")
def test_one_stray_delimiter_does_not_make_utterances_words(read, mark):
    text = f"oh{mark} a dog\nthe big dog\n"
    with pytest.raises(cl.InputError, match=r"words\.txt: 'a dog' may be one label.*separator"):
        read(text)
    assert read(text, separator=" ").words[1] == ("the", "big", "dog")
    assert read(text, separator=mark).words == (("oh", "a dog"), ("the big dog",))
    with pytest.raises(cl.InputError, match="'a b' may be one label"):
        read(f"a{mark}b\nc{mark}d\na b\n")


def test_line_n_goes_with_line_n(read):
    condition = read("a b\n\n\nc\nd\n\n\n", "A\r\r\nB\r\r\n\r\r\nNaN\r\r\n\r\r\n")
    assert condition.words == (("a", "b"), (), ("c",), ("d",))
    assert condition.objects == (("A",), ("B",), (), ())
    with pytest.raises(cl.InputError, match=r"has 3 lines, and .*objects\.txt has 2"):
        read("a\n\nb\n", "A\nB\n")


def test_na_among_names(read):
    assert read("a\nb\n", "cup\nNA\n").objects == (("cup",), ())
    assert read("BA NA\nNA DA\n").words == (("BA", "NA"), ("NA", "DA"))
    assert read("my nan\nnull None\n").words == (("my", "nan"), ("null", "None"))
    with pytest.raises(cl.InputError, match=r"objects of .*NA may be R's padding"):
        read("a\nb\n", "CUP\nNA\n")


def test_a_corpus_keeps_its_case_and_merges_unicode_forms(read):
    words = read("The cafe\u0301\nthe caf\u00e9\n").words
    assert words == (("The", "caf\u00e9"), ("the", "caf\u00e9"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("My order\n1 2\n3 4\n", "line 1, 'My order', is text among numbers"),
        ("1 2 -\n3 1 -\n2 3 4\n", "line 1, '1 2 -', is text among numbers"),
        ("1 2 0\n3 0 0\n2 3 4\n", "0 only ever ends a trial"),
        ("0,1\n" + "1,2\n3,2\n" * 4, "may be a header"),
        ("".join(f"{i} {i % 2 + 1} 3\n" for i in range(1, 10)), "may be row numbers"),
        ("\n\t\n", "is empty"),
    ],
)
def test_what_is_no_label_is_refused(read, text, message):
    with pytest.raises(cl.InputError, match=message):
        read(text)


def test_a_header_is_no_trial(read):
    with pytest.raises(cl.InputError, match="line 1, 'words', is a header"):
        read("words\na b\n", "objects\nA\n")


def test_labels_may_count_from_0_or_form_a_chain(read):
    assert read("1 0\n0 2\n2 0\n").shape == (3, 3)
    assert read("".join(f"{i} {i + 1}\n" for i in range(1, 10))).shape == (10, 10)
