"""Full disks, kills, open files and two writers: whatever happens, nothing finished is lost."""

import contextlib
import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import cuelearn as cl
from cuelearn import ndl
from cuelearn.cli import main
from cuelearn.io import atomic
from cuelearn.io.matrices.zarr_writing import Draft

EVENTS = [("a_b", "x"), ("b_c", "y"), ("a", "y"), ("c", "x")] * 3
on_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


def matrix(value):
    return xr.DataArray(np.full((3, 2), float(value)), {"cue": [*"abc"], "outcome": [*"xy"]})


def write(value, path):
    if path.suffix in (".nc", ".zarr"):
        cl.save(matrix(value), path)
    else:
        cl.write_table(matrix(value).to_pandas(), path)


def value_at(path):
    (value,) = np.unique(cl.load(path))
    return value


def python(script, *arguments, **options):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=120, **options)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(owner, name, when=lambda *_: True):
    """Stop just before a call."""
    real = getattr(owner, name)

    def stop(*arguments, **options):
        if when(*arguments):
            raise Killed
        return real(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, name, stop)
        yield


WITHOUT_ROOM = """
import gc, resource, sys
from pathlib import Path
import numpy as np, xarray as xr, cuelearn as cl
from matplotlib.figure import Figure

labels = dict.fromkeys(["cue", "outcome"], [f"w{i}" for i in range(70)])
weights = xr.DataArray(np.random.default_rng(0).random((70, 70)), labels)
figure = Figure(figsize=(3, 3))
figure.add_axes((0, 0, 1, 1)).imshow(weights)
events = cl.ndl.read_events([(f"{x}", "y") for x in weights.values.ravel()])

def write(name):
    if name.endswith((".nc", ".zarr")):
        cl.save(weights, name)
    elif name.endswith((".png", ".pdf", ".svg", ".tif")):
        cl.plot.save(figure, name)
    elif name.endswith(".tab.gz"):
        cl.ndl.write_events(events, name)
    else:
        cl.write_table(weights.to_pandas(), name)

for name in sys.argv[1:]:
    write(name)
    for limit in 10, 2000, 8000:
        before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        try:
            write(name)
        except OSError as error:
            print(error)
        gc.collect()
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert before == {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
"""


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
def test_every_writer_explains_a_lack_of_room_and_leaves_the_earlier_file(tmp_path):
    kinds = "nc", "zarr", "csv", "csv.gz", "parquet", "xlsx", "tab.gz", "png", "pdf", "svg", "tif"
    names = [f"w.{kind}" for kind in kinds]
    done = python(WITHOUT_ROOM, *names, cwd=tmp_path, text=True)
    # With the oldest Zarr, numcodecs warns of its own on import.
    complaints = [line for line in done.stderr.splitlines() if "numcodecs" not in line]
    assert (done.returncode, complaints) == (0, [])
    for name in names:
        assert done.stdout.count(f"{name} was not written; make room") == 3, name


def test_the_next_write_removes_what_a_killed_one_left(tmp_path):
    script = """
import os, sys
from cuelearn.io.atomic import replacing
with replacing(sys.argv[1]) as temporary:
    temporary.write_text("half")
    os._exit(9)
"""
    write(1, path := tmp_path / "w.csv")
    assert python(script, path).returncode == 9
    assert (names_in(tmp_path), value_at(path)) == (["w.csv", "w.csv.partial"], 1)
    write(2, path)
    assert (names_in(tmp_path), value_at(path)) == (["w.csv"], 2)


def test_only_abandoned_work_is_removed(tmp_path):
    partial = tmp_path / "w.csv.partial"
    recent, old = partial / "ffffffff-1-00000000", partial / "ffffffff-2-00000000"
    for folder in recent, old, partial / "mine":
        folder.mkdir(parents=True)
        if folder != recent:
            os.utime(folder, (10**9, 10**9))
    with atomic.replacing(tmp_path / "w.csv") as temporary:
        temporary.write_text("last")
        write(1, tmp_path / "w.csv")
    assert (tmp_path / "w.csv").read_text() == "last"
    assert names_in(partial) == [recent.name, "mine"]


def test_a_second_writer_of_a_store_is_refused_and_does_no_harm(tmp_path):
    write(1, path := tmp_path / "w.zarr")
    with Draft.writing(path, matrix(2), float, (3, 2)) as draft:
        draft.write(0, 0, matrix(2).values)
        with pytest.raises(cl.InputError, match="another call is writing"):
            write(3, path)
        script = "import sys, pathlib, cuelearn.io.matrices.zarr_folders as folders; "
        other = python(script + "folders.check_target(pathlib.Path(sys.argv[1]))", path)
        assert b"another call is writing" in other.stderr
        assert value_at(path) == 1
    assert (names_in(tmp_path), value_at(path)) == (["w.zarr"], 2)


def test_racing_writers_leave_the_store_of_one_that_succeeded(tmp_path):
    def attempt(value):
        with contextlib.suppress(cl.InputError):
            write(value, path)
            return value

    write(0, path := tmp_path / "w.zarr")
    with ThreadPoolExecutor(3) as pool:
        for i in range(1, 30, 3):
            earlier = value_at(path)
            written = set(pool.map(attempt, range(i, i + 3))) - {None}
            assert value_at(path) in (written or {earlier})  # on Windows, all may be refused
    assert value_at(path) > 0
    write(0, path)  # on Windows, a race can leave the lock's file for the next write
    assert names_in(tmp_path) == ["w.zarr"]


@pytest.mark.parametrize("betas", [(0.1, 0.1), (0.1, 0.2)])
@pytest.mark.parametrize(
    ("moment", "n_passes"),
    [
        ((Path, "rename", lambda _, new: new.name == "replaced"), 1),
        ((Path, "rename", lambda _, new: new.name == "w.zarr"), 1),
        ((Path, "rename", lambda old, _: old.name == "replaced"), 2),
        ((shutil, "rmtree", lambda old: len(old.name) == 32), 2),
    ],
    ids=["before the renames", "between them", "after them", "while deleting"],
)
def test_a_repeated_call_learns_its_events_once(tmp_path, moment, n_passes, betas):
    def learn(**options):
        return ndl.learn(EVENTS, betas=betas, **options)

    learn(out=(path := tmp_path / "w.zarr"))
    with killed_at(*moment):
        learn(weights=path, out=path)
    xr.testing.assert_allclose(cl.load(path), learn(epochs=n_passes))
    xr.testing.assert_allclose(learn(weights=path, out=path), learn(epochs=2))
    assert names_in(tmp_path) == ["w.zarr"]
    xr.testing.assert_allclose(learn(weights=path, out=path), learn(epochs=3))


def test_after_a_late_kill_another_order_is_refused_and_other_weights_are_not(tmp_path):
    first = ndl.learn(EVENTS, out=(path := tmp_path / "w.zarr")).load()
    with killed_at(shutil, "rmtree", lambda old: len(old.name) == 32):
        ndl.learn(EVENTS, weights=path, out=path)
    with pytest.raises(cl.InputError, match="must not be repeated"):
        ndl.learn(EVENTS, weights=path, out=path, shuffle=True, seed=1)
    found = ndl.learn(EVENTS, weights=-first, out=path)
    xr.testing.assert_allclose(found, ndl.learn(EVENTS, weights=-first))


@pytest.fixture
def held_open(monkeypatch):
    """Paths that behave as on Windows when another program has them open."""
    held = set()

    def guarded(real):
        def move(old, new):
            if {old, new} & held:
                raise PermissionError(errno.EACCES, "Access is denied")
            return real(old, new)

        return move

    monkeypatch.setattr(Path, "rename", guarded(Path.rename))
    monkeypatch.setattr(Path, "replace", guarded(Path.replace))
    return held


@pytest.mark.parametrize("name", ["w.csv", "w.xlsx", "w.nc", "w.zarr"])
def test_a_result_that_cannot_take_its_place_is_kept(tmp_path, held_open, monkeypatch, name):
    monkeypatch.setattr(atomic, "WINDOWS", False)  # as if it were opened after the check
    write(1, path := tmp_path / name)
    held_open.add(path)
    with pytest.raises(OSError, match="the result is in") as caught:
        write(2, path)
    kept = Path(str(caught.value).partition("the result is in ")[2])
    assert (value_at(path), value_at(kept)) == (1, 2)
    assert names_in(tmp_path) == [kept.name, name]


def test_a_store_is_kept_if_another_folder_has_taken_its_name(tmp_path):
    path = tmp_path / "w.zarr"
    with (
        pytest.raises(OSError, match="the result is in"),
        Draft.writing(path, matrix(2), float, (3, 2)) as draft,
    ):
        draft.write(0, 0, matrix(2).values)
        (path / "mine").mkdir(parents=True)
    assert (names_in(path), value_at(*tmp_path.glob("new-*"))) == (["mine"], 2)


TASKS = "run", "fit", "compare --model a --model b"
TRIALS = "absent.csv --dimensions x --label kind --response answer"


@pytest.mark.parametrize(
    "command",
    [
        "demo -o . # lexicon.png",
        "ndl events absent.txt -o open.tab.gz",
        *(f"ndl learn absent.csv -o open.{kind}" for kind in ("nc", "zarr", "csv")),
        "ndl learn absent.csv --plot open.png",
        "ndl weights absent.csv -o open.nc",
        "ndl activations absent.csv absent.nc -o open.xlsx",
        "ndl measures absent.csv absent.nc -o open.xlsx",
        *(f"xsl {name} absent.csv -o open.xlsx" for name in TASKS),
        "xsl run absent.csv --matrix open.csv",
        "xsl fit absent.csv --plot open.pdf",
        *(f"category {name} {TRIALS} -o open.csv" for name in TASKS),
        f"category run {TRIALS} --clusters open.csv",
    ],
)
def test_commands_find_an_open_output_first(tmp_path, held_open, monkeypatch, capsys, command):
    monkeypatch.setattr(atomic, "WINDOWS", True)
    monkeypatch.chdir(tmp_path)
    held_open.add(tmp_path / command.split()[-1])
    assert main(command.partition("#")[0].split()) == 2
    out, error = capsys.readouterr()
    assert not out and "another program has it open" in error


def test_calls_find_an_open_output_first(tmp_path, held_open, monkeypatch):
    monkeypatch.setattr(atomic, "WINDOWS", True)
    held_open.update(tmp_path / name for name in ("w.nc", "w.zarr", "e.tab"))
    for call in (
        lambda: ndl.learn("absent.csv", out=tmp_path / "w.nc"),
        lambda: ndl.learn("absent.csv", out=tmp_path / "w.zarr"),
        lambda: ndl.estimate_activations("absent.csv", "absent.nc", out=tmp_path / "w.zarr"),
        lambda: ndl.write_events("absent.csv", tmp_path / "e.tab"),
    ):
        with pytest.raises(cl.InputError, match="another program has it open"):
            call()


def test_a_folder_that_denies_writing_is_found_by_trying(tmp_path, monkeypatch):
    def deny(*_, **__):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(atomic, "WINDOWS", True)
    monkeypatch.setattr(os, "mkdir", deny)
    with pytest.raises(cl.InputError, match="Access is denied"):
        cl.write_table(pd.DataFrame({"x": [1]}), tmp_path / "a.csv")


@pytest.mark.skipif(os.name == "nt", reason="needs modes")
def test_output_is_built_in_a_folder_with_the_usual_permissions(tmp_path):
    (tmp_path / "usual").mkdir()
    with atomic.replacing(tmp_path / "a.csv") as temporary:
        temporary.touch()
        assert temporary.parent.stat().st_mode == (tmp_path / "usual").stat().st_mode


@on_windows
@pytest.mark.parametrize("name", ["w.csv", "w.xlsx", "w.nc"])
def test_windows_refuses_an_open_output(tmp_path, name):
    write(1, path := tmp_path / name)
    with path.open("rb"), pytest.raises(cl.InputError, match="another program has it open"):
        write(2, path)
    write(3, path)
    assert (names_in(tmp_path), value_at(path)) == ([name], 3)


@on_windows
def test_windows_keeps_a_result_whose_output_was_opened_meanwhile(tmp_path):
    write(1, path := tmp_path / "w.csv")
    with path.open(), pytest.raises(OSError, match="result is in"), atomic.replacing(path) as new:
        new.write_text("finished")
    assert [kept.read_text() for kept in tmp_path.glob("new-*")] == ["finished"]


def test_redirected_output_is_utf8(tmp_path):
    script = "from cuelearn.cli import main; main(['字']); print('字')"
    done = python(script, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "字" in done.stdout.decode() and "字" in done.stderr.decode()
