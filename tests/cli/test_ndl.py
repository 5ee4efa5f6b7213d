import io
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import ndl
from cuelearn.cli import main

EVENTS = "Cues,Outcomes,Frequency\na_b,NA,3\nb_007_b,cue,1\na,event_NA,2\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("e.csv").write_text(EVENTS)
    Path("t.txt").write_text("The cat's hat.\nThe end\n")


def run(command):
    return main(["ndl", *command.split()])


def printed(capsys):
    return pd.read_csv(io.StringIO(capsys.readouterr().out), keep_default_na=False)


COMMANDS = "events filter learn weights widrow-hoff activations measures trace classify"


@pytest.mark.parametrize("command", COMMANDS.split())
def test_help_has_an_example(command, capsys):
    assert run(f"{command} --help") == 0
    assert f"  cuelearn ndl {command} " in capsys.readouterr().out.split("Example:")[1]


def test_events(capsys):
    assert run("events t.txt --cues words --window 1,0 --keep ' --keep-case") == 0
    assert printed(capsys).Outcomes.tolist() == ["cat's", "hat", "end"]
    assert run("events t.txt -o e.tab.gz --grams 1,2 --min-count 2") == 0
    assert ndl.read_events("e.tab.gz").to_frame().Cues.tolist() == ["#t_e_e#_h_he_t_th"] * 2


@pytest.mark.parametrize("name", ["w.nc", "w.zarr", "w.csv", "w.xlsx"])
def test_weights_then_activations_and_measures(name, capsys):
    weights = ndl.estimate_weights("e.csv")
    assert run(f"weights e.csv -o {name}") == 0
    assert run(f"activations e.csv {name}") == 0
    table = printed(capsys)
    assert table.columns.tolist() == ["event_", "NA", "cue", "event"]
    expected = ndl.estimate_activations("e.csv", weights).activation_matrix
    np.testing.assert_allclose(table.iloc[:, 1:], expected, atol=1e-14)
    assert run(f"measures e.csv {name} --columns prior,activation") == 0
    expected = ndl.measures("e.csv", weights, ["prior", "activation"])
    pd.testing.assert_frame_equal(printed(capsys), expected, check_dtype=False)


@pytest.mark.parametrize("name", ["w.nc", "w.zarr"])
def test_learn(name):
    Path("alphas.csv").write_text("cue,alpha\n007,0.3\na,0.2\nb,0.1\n")
    first = "--alphas alphas.csv --betas 0.2 0.1 --lambda 2 --shuffle --seed 4 --epochs 2"
    assert run(f"learn e.csv -o {name} {first}") == 0
    assert run(f"learn e.csv -o {name} --weights {name} --no-shuffle --alpha 0.5") == 0
    alphas = {"007": 0.3, "a": 0.2, "b": 0.1}
    expected = ndl.learn("e.csv", alphas, (0.2, 0.1), 2, shuffle=True, seed=4, epochs=2)
    expected = ndl.learn("e.csv", 0.5, weights=expected, shuffle=False)
    np.testing.assert_allclose(cl.load(name), expected, atol=1e-15)


def test_going_on_keeps_duplicates_if_the_weights_did():
    assert run("learn e.csv --no-shuffle --keep-duplicates -o w.nc") == 0
    assert run("learn e.csv --no-shuffle --weights w.nc") == 2
    assert run("learn e.csv --no-shuffle --weights w.nc -o w.nc") == 0
    assert not cl.load("w.nc").remove_duplicates


def test_options_are_recorded_and_plots_are_drawn(capsys):
    assert run("weights e.csv -o w.nc --add-background --keep-duplicates --float32") == 0
    weights = cl.load("w.nc")
    assert weights.dtype == np.float32
    assert weights.attrs["add_background"]
    assert not weights.attrs["remove_duplicates"]
    assert run("learn e.csv --no-shuffle --weights w.nc -o w.csv") == 2
    assert "does not record" in capsys.readouterr().err
    Path("new.csv").write_bytes("Cues\na_é\na\n".encode("cp1252"))
    assert run("activations new.csv w.nc -o a.nc --unique --encoding cp1252 --plot a.png") == 0
    assert cl.load("a.nc").shape == (1, 3)
    assert run("activations e.csv w.nc -o a.zarr") == 0
    expected = ndl.estimate_activations("e.csv", weights).activation_matrix
    np.testing.assert_array_equal(cl.load("a.zarr"), expected)
    assert "lacks 1 of the 2 cues: é" in capsys.readouterr().err
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        # The input is absent, so these messages show that the output is checked first.
        ("events absent -o e.doc", ".tab.gz"),
        ("weights absent -o w.doc", ".zarr"),
        ("weights absent -o nowhere/w.nc", "does not exist"),
        ("weights absent --plot w.doc", ".png"),
        ("weights absent --add-background -o w.csv", "does not record"),
        ("weights absent --keep-duplicates", "standard output: a table does not record"),
        ("learn absent --keep-duplicates", "standard output: a table does not record"),
        ("learn absent -o nowhere/w.zarr", "does not exist"),
        ("activations absent absent -o a.doc", ".csv"),
        ("measures absent absent -o m.nc", ".csv"),
        ("measures absent absent --columns size", "diversity"),
        ("weights e.csv -o e.csv", "another use"),
        ("events t.txt -o t.txt", "another use"),
        ("events t.txt --grams two", "--grams"),
        ("weights absent", "no such file"),
        ("learn e.csv", "shuffle"),
        ("learn e.csv --alpha 1 --alphas e.csv", "not both"),
        ("learn e.csv --shuffle --alpha 90 --epochs 9", "alpha"),
    ],
)
def test_a_mistake_gives_one_line(command, message, capsys):
    assert run(command) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert Path("e.csv").read_text() == EVENTS


# Each says when it has begun. The first is one call to LAPACK that takes far longer than a second.
IN_LAPACK = """
import numpy as np
from scipy.linalg import lapack
def slow(*arguments, **options):
    a = np.random.default_rng(0).random((2500, 2500)).T
    print("begun", flush=True)
    lapack.dgeev(a, overwrite_a=True)
lapack.dpstrf = slow
"""
IN_WRITING = """
import time
from cuelearn.io.tables import writing
def slow(*arguments):
    yield b"half a file"
    print("begun", flush=True)
    time.sleep(20)
writing._text = slow
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("delay", [IN_LAPACK, IN_WRITING], ids=["in LAPACK", "in writing"])
def test_ctrl_c_ends_a_command_at_once_and_spares_earlier_output(delay):
    Path("w.csv").write_text("earlier")
    before = set(Path().iterdir())
    script = f"""{delay}
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
from cuelearn.cli import main
raise SystemExit(main("ndl weights e.csv -o w.csv".split()))
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "begun\n"
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=2)  # a second, and room for a busy machine
        finally:
            process.kill()
    assert process.returncode in (130, -signal.SIGINT)
    assert "Traceback" not in errors
    assert Path("w.csv").read_text() == "earlier"
    assert set(Path().iterdir()) == before
