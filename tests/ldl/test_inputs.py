"""Forms, meanings, splits and saved lexicons."""

import json
import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import ldl, ndl
from tests.ldl.plain import FEATURES, close, language

FORMS, S = ["cat", "cats", "dög"], np.array([[4.0, 0, 0], [4, 0, 2], [0, 4, 0]])
TABLE = pd.DataFrame({"Word": FORMS})


def test_simulated_meanings_have_the_stated_spread():
    table = pd.DataFrame({"a": [*range(300), 0, None, ""], "b": [None] * 300 + [0, 0, " 0"]})
    found = ldl.simulate_meanings(table, ["a", "b"], 2000).to_numpy()
    assert found[:300].var(axis=1).mean() == pytest.approx(4**2 + 1, rel=0.01)
    assert found[:300].mean(axis=1).var() == pytest.approx(1, abs=0.25)
    assert (found[300] - found[0] - found[301]).var() == pytest.approx(3, rel=0.1)
    assert (found[301] - found[302]).var() == pytest.approx(2, rel=0.1)
    assert abs(np.corrcoef(found[0], found[301])[0, 1]) < 0.1  # 0 in a is not 0 in b


def test_a_meaning_depends_on_its_features_and_the_seed_alone():
    table, meanings = language(4, seed=3)
    part = ldl.simulate_meanings(table[::-3].astype(str), FEATURES[::-1], 12, seed=3)
    close(part, meanings[::-3], 1e-12)
    assert not np.allclose(ldl.simulate_meanings(table, FEATURES, 12, seed=4), meanings)


def test_a_slip_in_a_feature_is_refused_and_capitalised_lexemes_are_not():
    with pytest.raises(cl.InputError, match="Number has both 'Sg' and 'sg'"):
        ldl.simulate_meanings(pd.DataFrame({"Number": ["sg", "pl", "Sg"]}), "Number")
    lexemes = pd.DataFrame({"Lexeme": ["Essen", "essen", *(f"w{i}" for i in range(20))]})
    meanings = ldl.simulate_meanings(lexemes, "Lexeme")
    assert abs(np.corrcoef(meanings[:2])[0, 1]) < 0.2


def test_every_form_of_forms_and_meanings(tmp_path):
    expected, labelled = ldl.estimate(FORMS, S), pd.DataFrame(S, FORMS)
    labelled[::-1].to_csv(tmp_path / "v.txt", sep=" ", header=False)
    TABLE.rename(columns=str.lower).to_csv(tmp_path / "t.csv")
    typed = [" cat", "cats ", unicodedata.normalize("NFD", "dög")]
    for forms in typed, np.array(FORMS), TABLE.Word.astype("category"), tmp_path / "t.csv":
        assert ldl.estimate(forms, S).comprehension.equals(expected.comprehension)
    lemmas = pd.DataFrame(S, ["cat", "cat", "dög"])
    by_label = labelled[::-1], labelled.iloc[[2, 0, 1, 0]], dict(zip(FORMS, S, strict=True))
    files = tmp_path / "v.txt", ldl.read_vectors(tmp_path / "v.txt")
    for meanings in S.tolist(), S.astype(int), lemmas, expected.meanings.T, *by_label, *files:
        assert ldl.estimate(FORMS, meanings).comprehension.equals(expected.comprehension)
        assert set(expected.produce(meanings)["produced"]) == set(FORMS)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"meanings": S[:2]}, "3 forms and 2 meanings"),
        ({"meanings": S * [[1], [np.nan], [1]]}, "NaN .* for 'cats'"),
        ({"meanings": [S[0], S[1], [0.1] * 3]}, "'dög' is the same on every dimension"),
        ({"meanings": [S[0], S[1], [1, 2]]}, "equally long"),
        ({"meanings": None}, "a row for each form"),
        ({"meanings": pd.DataFrame(S, ["cats", "cat", "dog"])}, "no vector for 'dög'"),
        (
            {"forms": TABLE[::-1], "meanings": ldl.simulate_meanings(TABLE, "Word")},
            "different orders",
        ),
        ({"forms": ["cat", "c#t", "dog"]}, "form 2, 'c#t', holds '#'"),
        ({"forms": ["cat", None, "dog"]}, "form 2 .* missing"),
        ({"forms": ["cat", " ", "dog"]}, "form 2 .* missing"),
        ({"forms": ["cat", "a" * 1001, "dog"]}, "longer than 1,000"),
        ({"forms": []}, "no forms"),
        ({"forms": TABLE, "words": "Form"}, "Form"),
        ({"frequency": [1, -1, 1]}, "frequency 2 is -1"),
        ({"frequency": [0, 0, 0]}, "every frequency is 0"),
        ({"frequency": [1, 2]}, "each of the 3 forms"),
        ({"grams": [2, 3]}, "grams"),
        ({"ridge": -1}, "ridge"),
        ({"ridge": 1e-30}, "lost in rounding"),
        ({"tokenized": True, "sep_token": ""}, "sep_token"),
    ],
)
def test_bad_input(changed, message):
    with pytest.raises(cl.InputError, match=message):
        ldl.estimate(**{"forms": FORMS, "meanings": S} | changed)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("comprehend", {"forms": ["cat"], "meanings": [[1, 2]]}, "2 dimensions, and the lexicon 3"),
        ("comprehend", {"meanings": S}, "give the forms"),
        ("comprehend", {"features": "Case"}, "Case"),
        ("produce", {"meanings": [[1, 2]]}, "2 dimensions"),
        ("produce", {"forms": ["wug", "wugs", "dax"]}, "no vector for 'wug'"),
        ("produce", {"tolerance": 0.5}, "tolerance"),
        ("measures", {"columns": ["size"]}, "one of"),
        ("measures", {"forms": FORMS, "meanings": S, "pseudowords": ["no"] * 3}, "True or False"),
        ("trace", {"forms": FORMS, "participant": [1, None, 1]}, "trial 2 has no participant"),
    ],
)
def test_bad_questions(method, arguments, message):
    with pytest.raises(cl.InputError, match=message):
        getattr(ldl.estimate(FORMS, S), method)(**arguments)


def test_no_column_is_lost_and_nothing_is_shared():
    table, meanings = TABLE.assign(correct=[0, 1, 0]), S.copy()
    lexicon = ldl.estimate(table, meanings)
    table["Word"], meanings[:] = "x", 0
    found = pickle.loads(pickle.dumps(lexicon)).comprehend()
    assert found[["Word", "correct_input"]].values.tolist() == [["cat", 0], ["cats", 1], ["dög", 0]]
    assert found["correct"].all()
    with pytest.raises(ValueError, match="read-only"):
        lexicon.comprehension.values[0] = 0


@pytest.mark.parametrize("seed", range(3))
def test_held_out_rows_have_nothing_new(seed):
    table, _ = language(12, seed)
    training, test = ldl.split(table, FEATURES, 0.4, seed=seed)
    assert len(test) == 24 and pd.concat([training, test]).sort_index().equals(table)
    cues = [set("_".join(ndl.ortho_coding(part.Word, 3)).split("_")) for part in (training, test)]
    assert cues[1] <= cues[0] and all(set(test[f]) <= set(training[f]) for f in FEATURES)
    assert test.equals(ldl.split(table, FEATURES, 24, seed=seed)[1])
    with pytest.raises(cl.InputError, match="only 0 of the 60"):
        ldl.split(table.assign(Own=range(60)), "Own")


def stored():
    """The lexicon in version1.npz."""
    table = pd.DataFrame({"Form": ["k.a.t", "k.a.ts", "d.ö.g"], "N": [3, 1, 2]}, ["x", "y", "z"])
    table["Number"] = ["sg", "pl", None]
    return ldl.estimate(table, S, 2, "N", 0.1, words="Form", tokenized=True)


def test_saved_and_stored_lexicons_are_whole(tmp_path):
    lexicon = stored()
    lexicon.save(tmp_path / "a.npz")
    for loaded in map(ldl.load, [tmp_path / "a.npz", Path(__file__).parent / "version1.npz"]):
        close(loaded.production, lexicon.production, 1e-12)
        for method in "measures", "produce", "comprehend":
            pd.testing.assert_frame_equal(getattr(loaded, method)(), getattr(lexicon, method)())


def test_files_that_are_no_lexicon(tmp_path):
    stored().save(path := tmp_path / "a.npz")
    whole = path.read_bytes()
    with np.load(path) as archive:
        parts = dict(archive)
    header = json.loads(parts["header"].tobytes()) | {"cuelearn_lexicon_format": 2}
    for changed, message in [
        ({"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}, "upgrade cuelearn"),
        ({"F": parts["F"][1:]}, "damaged"),
        ({"F": parts["F"].astype(object)}, "damaged"),  # which would have to be unpickled
    ]:
        np.savez(path, **parts | changed)
        with pytest.raises(cl.InputError, match=message):
            ldl.load(path)
    for content in b"", b"Word\ncat\n", whole[:-200]:
        path.write_bytes(content)
        with pytest.raises(cl.InputError, match="not a lexicon"):
            ldl.load(path)
    with pytest.raises(cl.InputError, match=r"end in \.npz"):
        stored().save(tmp_path / "a.csv")
