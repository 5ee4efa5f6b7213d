import collections
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.events import text


def pairs(events):
    return list(events.to_frame()[["Cues", "Outcomes"]].itertuples(index=False, name=None))


def words(line, **options):
    return [outcome for _, outcome in pairs(ndl.text_to_events([line], **options))]


def plain_events(lines, cues, window):
    for line in filter(None, lines):
        if window == "line":
            groups = [line]
        elif cues == "letters":
            n = min(window, len(line))
            groups = [line[max(0, end - n) : end] for end in range(1, len(line) + n)]
        else:
            for i, word in enumerate(line):
                if near := line[max(0, i - window[0]) : i] + line[i + 1 : i + 1 + window[1]]:
                    yield near, [word]
            continue
        for group in groups:
            padded = f"#{'#'.join(group)}#"
            trigrams = [padded[i : i + 3] for i in range(len(padded) - 2)]
            yield trigrams if cues == "letters" else group, group


@pytest.mark.parametrize(
    ("cues", "window"),
    [
        ("letters", 1),
        ("letters", 3),
        ("letters", "line"),
        ("words", (2, 1)),
        ("words", (0, 1)),
        ("words", "line"),
    ],
)
@given(
    lines=st.lists(st.lists(st.sampled_from(["a", "bb", "aaaa", "жук", "na"]), max_size=6)),
    min_count=st.integers(1, 3),
    once=st.booleans(),
)
def test_equals_the_oracle(cues, window, lines, min_count, once):
    found = ndl.text_to_events(
        [", ".join(line).title() + "!" for line in lines],
        cues=cues,
        window=window,
        min_count=min_count,
        remove_duplicates=once,
    )
    counts = collections.Counter(word for line in lines for word in line)
    lines = [[word for word in line if counts[word] >= min_count] for line in lines]
    expected = list(plain_events(lines, cues, window))
    assert pairs(found) == [
        tuple("_".join(sorted(set(side)) if once else side) for side in event) for event in expected
    ]
    assert found.cue_labels.tolist() == sorted({cue for cues, _ in expected for cue in cues})
    assert found.outcome_labels.tolist() == sorted({o for _, own in expected for o in own})


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("שָׁלוֹם, ไม้", ["שָׁלוֹם", "ไม้"]),
        ("Straße ΟΔΟΣ", ["straße", "οδος"]),
        ("CAFE\u0301 café", ["café", "café"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        ("co\u00adoperate", ["cooperate"]),
        ("a_b#c\td\u00a0e 42 ❤\ufe0f\u200d🔥", [*"abcde"]),
        ("中文，日本語", ["中文", "日本語"]),
    ],
)
def test_letters_of_every_script_survive(line, expected):
    assert words(line) == expected


def test_options():
    assert words("Don't re-use B2", keep="'-]2", lower_case=False) == ["Don't", "re-use", "B2"]
    assert words("'Tis - so'", keep="'-") == ["'tis", "so'"]
    assert words("c b b a c c d", max_words=3) == [*"cbbacc"]
    assert pairs(ndl.text_to_events(["ab"], grams=[1, 2])) == [("#a_a_ab_b_b#", "ab")]
    found = ndl.text_to_events(["a b c"], cues="words", window=1)
    assert pairs(found) == [("b", "a"), ("a_c", "b"), ("b", "c")]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_in_blocks(tmp_path, monkeypatch, end, encoding):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 16)
    lines = ["Él come pan", "", "niño y él", "y"] * 3
    (tmp_path / "t.gz").write_bytes(gzip.compress(end.join(lines).encode(encoding)))
    found = ndl.text_to_events(tmp_path / "t.gz", cues="words", encoding=encoding)
    assert [cues for cues, _ in pairs(found)] == ["come_pan_él", "niño_y_él", "y"] * 3


def test_text_in_another_encoding_is_refused(tmp_path):
    (tmp_path / "t.txt").write_bytes("a\nniño".encode("cp1252"))
    with pytest.raises(cl.InputError, match="line 2: the text is not UTF-8"):
        ndl.text_to_events(tmp_path / "t.txt")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": ["a", None]}, "line 2"),
        ({"text": "two\nlines"}, "splitlines"),
        ({"text": "absent.txt"}, "no such file"),
        ({"cues": "phones"}, "cues"),
        ({"window": 0}, "window"),
        ({"window": (1, 1)}, "words as cues"),
        ({"cues": "words", "window": (0, 0)}, "at least one word"),
        ({"keep": "_"}, "keep"),
        ({"max_words": 0}, "max_words"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(cl.InputError, match=message):
        ndl.text_to_events(**{"text": ["a"], **options})


@pytest.mark.parametrize("marker", ["---END.OF.DOCUMENT---", "---end.of.document---"])
@pytest.mark.parametrize("around", ["\n\n", " ", ""])
def test_pyndls_marker_ends_a_document_and_is_not_text(marker, around, tmp_path):
    content = around.join(["green tea", marker, "black coffee", marker])
    (tmp_path / "corpus.txt").write_text(content)
    for source in tmp_path / "corpus.txt", content.splitlines():
        events = ndl.text_to_events(source, window="line", keep="-.", lower_case=False)
        assert events.to_frame().Outcomes.tolist() == ["green_tea", "black_coffee"]


def test_counts_of_words_are_not_taken_for_lines():
    with pytest.raises(cl.InputError, match="not dict"):
        ndl.text_to_events({"tea": 30, "coffee": 1})
