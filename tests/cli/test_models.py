"""`cuelearn xsl`, `cuelearn category` and `cuelearn demo`."""

import io
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow.csv
import pytest
import typer.main

import cuelearn as cl
from cuelearn import category, xsl
from cuelearn.cli import main
from cuelearn.cli.app import make_app

WORDS = "training.csv --test test.csv"
TRIALS = "trials.csv --dimensions x1,x2,x3 --label category --learner type,learner"


@pytest.fixture(scope="module")
def trials():
    return category.simulate(category.Sustain(), category.studies.shepard(2, 3, types=[1, 6])).data


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, trials):
    monkeypatch.chdir(tmp_path)
    training = "condition,words,objects\na,1 2,1 2\na,1 3,1 3\na,2,2\nb,1 2,1 2\nb,2,2\n"
    (tmp_path / "training.csv").write_text(training)
    (tmp_path / "test.csv").write_text("condition,word,accuracy,n_subj\na,1,0.6,9\nb,2,0.7,9\n")
    (tmp_path / "curves.csv").write_text("type,block,error\n1,1,0.2\n1,3,0\n6,1,0.5\n6,3,0.3\n")
    trials.to_frame().to_csv("trials.csv", index=False)

    def command(line, status=0):
        assert main(line.split()) == status, capsys.readouterr().err
        out, err = capsys.readouterr()
        return err if status else pyarrow.csv.read_csv(io.BytesIO(out.encode())).to_pandas()

    return command


def conditions():
    return xsl.read_conditions("training.csv", "test.csv")


def test_xsl_run(command, tmp_path):
    (tmp_path / "lexicon.csv").write_text("word,object\n1,2\n")
    model = "--model rescorla-wagner,outcomes=all -p lambda=2 -p C=0.9 --lexicon lexicon.csv"
    table = command(f"xsl run {WORDS} {model} --reps 2 --matrix m.csv --plot p.png")
    model = xsl.RescorlaWagner(0.9, lambda_=2, outcomes="all")
    run = xsl.run(model, conditions(), 2, lexicon={1: 2})
    assert table["perf"].tolist() == run.to_frame()["perf"].tolist()
    np.testing.assert_allclose(
        pd.read_csv("m.csv")["strength"][:9], run.fits[0].matrix.data.ravel()
    )
    assert (tmp_path / "p.png").stat().st_size > 1000


def test_xsl_fit_and_compare(command):
    row = command(
        f"xsl fit {WORDS} --free C=0.1:1 --objective binomial --interval-method profile"
    ).iloc[0]
    best = cl.fit(xsl.RescorlaWagner(), conditions(), {"C": (0.1, 1)}, "binomial")
    assert (row["C"], row["aic"]) == (best.params["C"], best.aic)
    assert row["C_low"] <= row["C"] <= row["C_high"]
    assert command(f"xsl fit {WORDS} --each --checkpoint c")["condition"].tolist() == ["a", "b"]
    models = "--model cooccurrence --model rescorla-wagner --free rescorla-wagner.beta"
    table = command(f"xsl compare {WORDS} {models} --cv condition").set_index("model")
    assert table["params"].str.split("=").str[0].to_dict() == {
        "cooccurrence": "C",
        "rescorla-wagner": "beta",
    }


def test_a_parameter_that_is_set_is_not_fitted_unless_it_was_off(command):
    row = command(f"xsl fit {WORDS} -p C=0.9 -p phi=1 --restarts 1")
    assert row.columns[:3].tolist() == ["beta", "phi", "loss"]
    table = command(f"xsl compare {WORDS} --model cooccurrence,C=0.5 --cv none")
    assert table["loss"][0] == pytest.approx(xsl.run(xsl.Cooccurrence(0.5), conditions()).sse)


def test_a_users_own_model(command):
    table = command(f"xsl run {WORDS} --model tests.own_models:Hebbian -p rate=0.5")
    assert table["perf"][0] == pytest.approx(0.75 / 1.75)


def test_category_run(command, trials, tmp_path):
    options = "-p r=3 -p lambda=1,2,3 --regressors --clusters c.csv --plot p.png"
    table = command(f"category run {TRIALS} {options}")
    run = category.run(category.Sustain(r=3, lambda_=(1, 2, 3)), trials, regressors=True)
    for column in ("p_correct", "attention_x2"):
        np.testing.assert_allclose(table[column], run.trials[column], rtol=1e-15)
    assert len(pd.read_csv("c.csv")) == len(run.clusters)
    assert (tmp_path / "p.png").stat().st_size > 1000


def test_every_task_takes_the_number_of_runs(command, trials):
    table = command(f"category run {TRIALS} --model covis --n-sim 3 --seed 2")
    run = category.run(category.Covis(), trials, n_sim=3, seed=2)
    assert table["p_correct"].tolist() == run.trials["p_correct"].tolist()
    table = command(f"xsl run {WORDS} --model pursuit --n-sim 3 --seed 2")
    run = xsl.run(xsl.Pursuit(), conditions(), n_sim=3, seed=2)
    assert table["perf"].tolist() == run.to_frame()["perf"].tolist()


def test_category_fit_and_compare(command, trials):
    table = command(f"category fit {TRIALS} --response response --free d --each --restarts 1")
    expected = cl.fit_each(category.Sustain(), trials, "d", "likelihood", restarts=1)
    assert table["loss"].tolist() == expected["loss"].tolist()
    curves = f"{TRIALS} --curves curves.csv --curve-by type,block --restarts 1"
    loss = command(f"category fit {curves} --free d --plot p.png")["loss"][0]
    table = command(
        f"category compare {curves} --model sustain --model gcm --free sustain.d --cv 2"
    )
    assert table.set_index("model")["loss"]["sustain"] == loss


def test_compare_each(command, trials):
    line = f"category compare {TRIALS} --response response --model sustain --model gcm --each"
    line += " --free sustain.d --free gcm.sensitivity --restarts 1"
    table = command(f"{line} --score later --fits f.csv --plot p.png")
    models = {"sustain": category.Sustain(), "gcm": category.Gcm()}
    free = {"sustain": ["d"], "gcm": ["sensitivity"]}
    both = cl.compare_each(models, trials, free, score="later", restarts=1)
    pd.testing.assert_frame_equal(table, both.summary, check_dtype=False)
    assert pd.read_csv("f.csv")["cv_loss"].tolist() == pytest.approx(both.fits["cv_loss"].tolist())


def test_by_takes_several_columns(command, trials):
    line = f"category fit {TRIALS} --response response --free d --each --restarts 1"
    expected = cl.fit_each(category.Sustain(), trials, "d", by=["type", "learner"], restarts=1)
    table = command(f"{line} --by type,learner")
    assert table[["type", "learner", "d"]].to_numpy() == pytest.approx(expected.iloc[:, :3].values)


def test_a_fits_lapse_is_estimated_and_reaches_its_table_and_figure(command, monkeypatch):
    drawn = []
    monkeypatch.setattr(cl.plot, "save", lambda ax, _: drawn.append(ax) or plt.close(ax.figure))
    line = f"category fit {TRIALS} --response response --free d --restarts 1"
    assert command(line).columns[:3].tolist() == ["d", "lapse", "loss"]
    row = command(f"{line} --lapse 0.5 --predictions p.csv --plot p.png").iloc[0]
    table = pd.read_csv("p.csv")
    assert "lapse" not in row
    assert -np.log(table["p_response"]).sum() == pytest.approx(row["loss"])
    curve = 1 - table["p_correct"].to_numpy().reshape(4, -1).mean(axis=0)
    np.testing.assert_allclose(drawn[0].lines[0].get_ydata(), curve)
    assert curve.min() >= 0.25

    Path("answers.csv").write_text("condition,word,participant,response\nb,2,p,2\nb,2,q,1\n")
    command("xsl fit training.csv --test answers.csv --free C --lapse 1 --plot p.png")
    assert drawn[1].collections[0].get_offsets().tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize(
    ("option", "continuous"),
    [("x,y", ["x", "y"]), ("x --continuous y=0:9", {"x": None, "y": (0, 9)})],
)
def test_continuous_dimensions(command, option, continuous):
    Path("xy.csv").write_text("x,y,c\n0,1,A\n4,2,B\n1,1.5,A\n")
    table = command(
        f"category run xy.csv --dimensions x,y --label c --model gcm --continuous {option}"
    )
    trials = category.Trials.from_frame("xy.csv", ["x", "y"], "c", continuous=continuous)
    expected = category.run(category.Gcm(), trials).trials
    np.testing.assert_allclose(table["p_correct"], expected["p_correct"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("xsl run missing.csv", "missing.csv"),
        ("xsl run training.csv --model nope", "cooccurrence, fazly"),
        ("xsl run training.csv --model nope:Model", "cannot import"),
        ("xsl run training.csv --model cuelearn.xsl:WordModel", "has no method step"),
        ("xsl run training.csv -p gamma=1", "has C, alpha"),
        ("xsl run training.csv -p beta=fast", "beta must be"),
        ("xsl run training.csv -p beta=90 --reps 9", "lower beta"),
        ("xsl run training.csv --reps many", "--reps"),
        ("xsl run training.csv -o training.csv", "cannot write"),
        ("xsl run training.csv -o out.doc", "out.doc"),
        ("xsl fit training.csv", "nothing to score"),
        (f"xsl fit {WORDS} --free C=1", "NAME=LOW:HIGH"),
        (f"xsl fit {WORDS} --free fazly.beta", "not being fitted"),
        (f"xsl fit {WORDS} --checkpoint c", "--each"),
        (f"xsl fit {WORDS} --intervals", "at least 5 people or conditions"),
        (f"xsl fit {WORDS} --lapse 2", "lapse must be"),
        ("category run trials.csv", "--dimensions"),
        ("category run trials.csv --dimensions size", "size"),
        (f"category fit {TRIALS}", "no responses"),
        ("demo -o training.csv", "training.csv"),
    ],
)
def test_a_mistake_gives_one_line_and_status_2(command, line, message):
    (error,) = command(line, 2).splitlines()
    assert message in error


def test_every_command_has_an_example():
    def leaves(group):
        inner = getattr(group, "commands", None)
        return [leaf for each in inner.values() for leaf in leaves(each)] if inner else [group]

    commands = leaves(typer.main.get_command(make_app()))
    assert len(commands) == 23
    assert all("Example:\n" in command.help for command in commands)


def test_help_imports_nothing_heavy():
    code = "from cuelearn.cli import main; import sys; main(['--help']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "Usage:" in done.stdout
    assert not {"numpy", "numba", "pandas"} & set(done.stdout.split())


def test_a_command_imports_only_what_it_needs(command):
    line = f"xsl fit {WORDS} --restarts 1 -o fit.csv".split()
    code = f"import sys, cuelearn.cli as cli; assert not cli.main({line}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())
    assert "cuelearn.cli.xsl" in loaded
    assert not {"cuelearn.cli.ndl", "xarray", "matplotlib", "pyarrow.parquet"} & loaded


def test_the_demo(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path / "new")]) == 0
    printed = capsys.readouterr().out
    assert all(title in printed for title in ("Rescorla-Wagner", "SUSTAIN", "PLURAL"))
    assert len(list((tmp_path / "new").glob("*.png"))) == 3
