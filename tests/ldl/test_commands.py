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
    assert result("produce l.npz --only Stem=3 --plot p.png")["Key"].tolist() == [*range(15, 20)]
    assert (tmp_path / "p.png").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("estimate t.csv -o m.npz", "--features or by --vectors"),
        ("estimate t.csv -o m.npz --vectors v.vec --vector-words Key", "--skip-missing"),
        (f"{SIMULATE} --held-out t.csv", "another use"),
        ("comprehend l.npz t.csv -o t.csv", "another use"),
        ("comprehend t.csv", "not a lexicon"),
        ("produce l.npz --only Stem=99", "no row"),
        ("produce l.npz --only Stem", "COLUMN=VALUE"),
    ],
)
def test_mistakes(command, message, capsys):
    assert (run(SIMULATE), run(command)) == (0, 2)
    assert message in capsys.readouterr().err
