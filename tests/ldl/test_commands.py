import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import ldl
from cuelearn.cli import main
from tests.ldl.plain import FEATURES, close, language

TABLE, S = language(8)
SIMULATE = "estimate t.csv -o l.npz --features stem,Ending --dimensions 12"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cl.write_table(TABLE.assign(Key=TABLE.index), "t.csv")
    pd.DataFrame(S)[2:].to_csv("v.vec", sep=" ", header=False)


def run(command):
    return main(["ldl", *command.split()])


def result(command):
    assert run(f"{command} -o out.csv") == 0
    return cl.read_table("out.csv")


def test_held_out_forms_get_meanings_as_in_training(capsys):
    assert run(f"{SIMULATE} --held-out new.csv --test-size 6 --frequency count") == 0
    training, test = ldl.split(TABLE, FEATURES, 6)
    lexicon, own = ldl.estimate(training, S[training.index], frequency="Count"), S[test.index]
    found = result("comprehend l.npz new.csv --top 2 --features Stem --frequency Count")
    expected = lexicon.comprehend(test, own, top=2)
    close(found["correlation"], expected["correlation"])
    by_type, by_token = ldl.accuracy(expected, "Count").loc["top"]
    assert f"(top): {by_type:.4f} by type, {by_token:.4f} by token" in capsys.readouterr().err
    found = result("produce l.npz new.csv --max-weak 1")
    close(found["correlation"], lexicon.produce(own, max_weak=1)["correlation"])
    close(result("measures l.npz new.csv")["density"], lexicon.measures(test, own)["density"])


def test_vectors_pseudowords_and_a_paradigm(tmp_path):
    vectors = "--vectors v.vec --vector-words Key"
    assert run(f"estimate t.csv -o l.npz {vectors} --skip-missing") == 0
    close(ldl.load("l.npz").meanings, S[2:])
    found = result(f"measures l.npz t.csv {vectors} --columns rank")
    assert found["rank"].isna().tolist() == [True] * 2 + [False] * 38
    (tmp_path / "few.csv").write_text(f"word\n{TABLE.Word[3]}\nmalamalat\n", "utf-8")
    assert result("measures l.npz few.csv")["rank"].isna().tolist() == [False, True]
    assert result("produce l.npz --rows Stem=3 --plot p.png")["Key"].tolist() == [*range(15, 20)]
    assert (tmp_path / "p.png").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("estimate t.csv -o m.npz", "--features or by --vectors"),
        ("estimate t.csv -o m.npz --vectors v.vec --vector-words Key", "--skip-missing"),
        (f"{SIMULATE} --held-out t.csv", "another use"),
        ("comprehend l.npz t.csv -o t.csv", "another use"),
        ("comprehend t.csv", "not a lexicon"),
        ("produce l.npz --rows Stem=99", "no row"),
        ("produce l.npz --rows Stem", "COLUMN=VALUE"),
    ],
)
def test_mistakes(command, message, capsys):
    assert (run(SIMULATE), run(command)) == (0, 2)
    assert message in capsys.readouterr().err


def test_repeats_share_a_meaning_and_featureless_rows_have_none(capsys):
    cl.write_table(pd.concat([TABLE[1:], TABLE[1:]]), "t.csv")
    assert run(SIMULATE) == 0
    lexicon = ldl.load("l.npz")
    close(lexicon.meanings, [*S[1:], *S[1:]])
    cl.write_table(pd.concat([TABLE, TABLE, pd.DataFrame({"Word": ["malamalat"]})]), "trials.csv")
    found = result("measures l.npz trials.csv")
    columns = ["target_correlation", "rank", "density", "support"]
    forms = [*TABLE.Word, *TABLE.Word, "malamalat"]
    expected = lexicon.measures(forms, [*S, *S, S[0]], pseudowords=[False] * 80 + [True])
    close(found[columns], expected[columns])
    for command in "comprehend l.npz trials.csv", SIMULATE.replace("t.csv", "trials.csv"):
        assert run(command) == 2
        assert "features are empty for 'malamalat'" in capsys.readouterr().err


def test_variants_keep_their_own_meanings_in_any_order():
    table = pd.concat([TABLE, TABLE[:2].assign(Word=["lalat", "talat"])], ignore_index=True)
    meanings = ldl.simulate_meanings(table, FEATURES, 12)
    (lexicon := ldl.estimate(table[:-1], meanings[:-1])).save("l.npz")
    cl.write_table(table[::-1], "t.csv")
    expected = lexicon.measures(table, meanings)["target_correlation"]
    close(result("measures l.npz t.csv")["target_correlation"], expected[::-1])


def test_the_form_alone_is_no_feature_of_a_pseudoword(tmp_path):
    assert run("estimate t.csv -o l.npz --features Word,Ending") == 0
    (tmp_path / "p.csv").write_text("Word,Ending\nmalamalat,\nmalamalan,1\n", "utf-8")
    assert result("measures l.npz p.csv")["rank"].isna().tolist() == [True, False]


def test_folders_rows_and_names(tmp_path):
    (tmp_path / "raw").mkdir()
    table = TABLE.assign(Phase=["train", "train", "train", "test"] * 10)
    table[:20].to_csv("raw/1.csv", index=False, header=False)
    table[20:].to_csv("raw/2.csv", index=False, header=False)
    training, test = (table[table["Phase"] == phase] for phase in ("train", "test"))
    how = {"names": [*table], "rows": {"Phase": "train"}}
    meanings = ldl.simulate_meanings("raw", FEATURES, 12, **how)
    lexicon = ldl.estimate(["raw/1.csv", "raw/2.csv"], meanings, **how)
    expected = ldl.estimate(training, ldl.simulate_meanings(training, FEATURES, 12))
    close(lexicon.comprehension, expected.comprehension)
    found = lexicon.measures("raw/*.csv", names=[*table], rows={"Phase": "test"})
    close(found["density"], expected.measures(test)["density"])
    close(lexicon.measures(rows={"file": "2.csv"})["density"], expected.measures()["density"][15:])
    given = f"raw/1.csv raw/2.csv --names {','.join(table)} --rows Phase="
    assert run(f"estimate {given}train -o l.npz --features Stem,Ending --dimensions 12") == 0
    found = result(f"comprehend l.npz {given}test")
    assert found["file"].tolist() == ["1.csv"] * 5 + ["2.csv"] * 5
    assert found["Word"].tolist() == test["Word"].tolist()
