import gzip
import tracemalloc
import unicodedata

import pytest

import cuelearn as cl
from cuelearn import ldl

GLOVE = 'NA 0.5 -1 2e-1\n" 1 2 3\n. . . 7 8 9\nnö\u00a0x 4 5 6\nNA 9 9 9\n'
WORDS = ["NA", '"', ". . .", "nö\u00a0x"]
VALUES = [[0.5, -1, 0.2], [1, 2, 3], [7, 8, 9], [4, 5, 6]]


@pytest.fixture
def read(tmp_path):
    def read(content, words=None, name="v.vec", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ldl.read_vectors(tmp_path / name, words, **options)

    return read


@pytest.mark.parametrize("header", ["", "5 3\n"])
@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", " \n"),
        lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "  ").rstrip(),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_files_as_they_are_saved(read, header, save, caplog):
    found = read(save(header + GLOVE))
    assert (found.word.values.tolist(), found.values.tolist()) == (WORDS, VALUES)
    assert not caplog.text


def test_words_come_as_asked_and_the_others_are_listed(read, caplog):
    found = read(GLOVE, ["nö\u00a0x", "wug", "NA", ".", "NA", "wug"])
    assert found.values.tolist() == [VALUES[3], VALUES[0], VALUES[0]]
    assert found.attrs["missing"] == ["wug", "."] and "2 of the 4 words: 'wug', '.'" in caplog.text
    with pytest.raises(cl.InputError, match=r"2 forms and 1 meanings.*lacked 'wug'"):
        ldl.estimate(["na", "wug"], read(GLOVE, ["NA", "wug"]))
    read("9 3\n" + GLOVE)
    assert "has 5 vectors, and its first line says 9" in caplog.text


@pytest.mark.parametrize(
    "header", ["word,a,b", "\t0\t1", "word\t1\t2", "1\t2", "\t10\t20", ",0.5,1.5"]
)
def test_tables(read, header):
    rows = "\nx,1,2\ny,3,4\n".replace(",", "," if "," in header else "\t")
    found = read(header + rows, name="v.txt")
    assert found.to_pandas().T.to_dict("list") == {"x": [1, 2], "y": [3, 4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2 3\na 1 2 3\nb 1 2\n", "line 3: 'b' has 2 numbers, and the file's vectors have 3"),
        ("a 1 2\n\nb 1 2 3\n", "line 3: 'b' has 3 numbers"),
        ("a 1 2\nz 1 0,5\n", "line 2: '0,5' is not a finite number"),
        ("a 1 2\nz 1 nan\n", "line 2: 'nan' is not a finite number"),
        ("z 1 nan\na 1 2\n", "line 1: 'nan' is not a finite number"),
        ("a 1 2\nö 1 2\n".encode("cp1252"), "line 2: the text is not UTF-8"),
        (gzip.compress(GLOVE.encode())[:-12], "cut short"),
        ("a,0.5,1\nz,2,3\n", "needs a first row of column names"),
        ("a 1 2\n", "no vectors for 'z'"),
    ],
)
def test_bad_files(read, content, message):
    with pytest.raises(cl.InputError, match=message):
        read(content, ["z"])


def test_a_large_file_is_not_held(read):
    numbers = " 0.12345" * 300
    content = "".join(f"w{i}{numbers}\n" for i in range(6000)).encode()
    read(GLOVE)
    tracemalloc.start()
    found = read(content, ["w5999"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.shape == (1, 300) and peak < len(content) / 4
