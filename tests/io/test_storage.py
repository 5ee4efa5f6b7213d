import errno
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import cuelearn as cl
from cuelearn.io.matrices import encoding, storage
from cuelearn.ndl.weights import in_store

STORED = Path(__file__).parent / "stored"
both = pytest.mark.parametrize("name", ["m.nc", "m.zarr"])


def labelled(values, **labels):
    coords = {dim: pd.Index(given, dtype=object) for dim, given in labels.items()}
    return xr.DataArray(np.array(values, float), coords, tuple(labels), "weights")


@pytest.fixture
def weights():
    """What each file in `stored/` holds."""
    values = [[0.5, -1], [0.25, 2], [0, 1 / 3]]
    return labelled(values, cue=["007", "NA", "né"], outcome=["x y", "字"]).assign_attrs(
        add_background=True, remove_duplicates=False, betas=[0.1, 0.2], n_events=7
    )


@pytest.mark.parametrize("name", ["version1.nc", "version1.zarr"])
def test_files_of_earlier_releases_open_whole(weights, name):
    xr.testing.assert_identical(cl.load(STORED / name), weights)


@pytest.mark.parametrize("name", ["pyndl.nc", "ndl.csv", "ndl_csv2.csv", "ndl.rds", "ndl.rda"])
def test_the_peers_files_open_as_cue_by_outcome(weights, name):
    found = cl.load(STORED / name)
    xr.testing.assert_allclose(found, weights, rtol=1e-14)
    assert found.dims == ("cue", "outcome") and found.values.flags.c_contiguous


@pytest.mark.parametrize("name", ["w.csv", "w.tsv.gz", "w.parquet", "w.xlsx"])
def test_weights_written_as_a_table_come_back(weights, name, tmp_path):
    cl.write_table(weights.to_pandas(), tmp_path / name)
    xr.testing.assert_equal(cl.load(tmp_path / name), weights)


@pytest.mark.parametrize("name", ["w.csv", "w.parquet", "w.xlsx"])
@pytest.mark.parametrize(
    "matrix",
    [
        labelled([[0.5], [0], [0.5]], cue=["add", "b", "sum"], outcome=["x"]),
        labelled([[1], [2]], cue=["0.5", "1.5"], outcome=[" x"]),
        labelled([[]], cue=["a"], outcome=[]),
        labelled(np.zeros((0, 0)), cue=[], outcome=[]),
    ],
)
def test_odd_and_empty_weights_come_back_from_a_table(matrix, name, tmp_path):
    cl.write_table(matrix.to_pandas(), tmp_path / name)
    xr.testing.assert_equal(cl.load(tmp_path / name), matrix)


def test_a_csv_file_that_names_its_rows_as_outcomes(weights, tmp_path):
    weights.rename(cue="cues", outcome="outcomes").T.to_pandas().to_csv(tmp_path / "w.csv")
    xr.testing.assert_equal(cl.load(tmp_path / "w.csv"), weights)


@both
@pytest.mark.parametrize(
    "matrix",
    [
        labelled([[1, np.nan], [np.inf, 0]], word=[1, "1"], object=["", "a\0b"]).rename(None),
        labelled(np.zeros((0, 2)), cue=[], outcome=["a", "b"]).rename("a/b"),
        labelled(np.zeros((2, 0)), cue=["", "nan"], outcome=[]).rename("cue"),
        xr.DataArray(np.eye(2, dtype=int), dims=("event", "outcome")),
        xr.DataArray(
            np.ones((2, 1), np.float32),
            {"event": [0, 1], "word": ("event", ["a", "a"]), "ok": ("event", [True, False])},
            ("event", "outcome"),
            attrs={"seed": 2**63 - 1, "scale_factor": 2, "no": None, "alpha": {"é": 0.5}},
        ).assign_coords(rate=0.1, model="rw"),
    ],
)
def test_any_labelled_matrix_comes_back_as_it_was(matrix, name, tmp_path):
    cl.save(matrix, tmp_path / name)
    found = cl.load(tmp_path / name)
    xr.testing.assert_identical(found, matrix)
    assert found.dtype == matrix.dtype


def test_copies_in_parts_that_do_not_divide_it(monkeypatch, tmp_path):
    monkeypatch.setattr(encoding, "_BLOCK_BYTES", 20_000)
    monkeypatch.setattr(storage, "CHUNK_VALUES", 4096)
    matrix = xr.DataArray(np.random.default_rng(0).normal(size=(5, 4100)), dims=("a", "b"))
    cl.save(matrix, tmp_path / "1.zarr")
    cl.save(cl.load(tmp_path / "1.zarr"), tmp_path / "2.nc", dtype="float32")
    xr.testing.assert_identical(cl.load(tmp_path / "2.nc"), matrix.astype(np.float32))
    lazy = pickle.loads(pickle.dumps(cl.load(tmp_path / "1.zarr")))
    for part in np.s_[[4, 0, 4], 2040:2050], np.s_[3, 4099], np.s_[::-2, [7, 4000]], np.s_[:0]:
        np.testing.assert_array_equal(lazy[part], matrix[part])


@both
def test_xarray_alone_can_read_it(weights, name, tmp_path):
    cl.save(weights, tmp_path / name)
    options = {"engine": "zarr", "consolidated": False} if name == "m.zarr" else {}
    with xr.open_dataarray(tmp_path / name, **options) as found:
        assert found.values.tolist() == weights.values.tolist()
        assert found.cue.values.tolist() == ["007", "NA", "né"]
        assert found.attrs["add_background"] == "True"


def test_pyndls_layout(weights, tmp_path):
    cl.save(weights, tmp_path / "w.nc", layout="pyndl")
    with xr.open_dataarray(tmp_path / "w.nc") as exported:
        assert exported.dims == ("outcomes", "cues")
        assert all(isinstance(value, str) for value in exported.attrs.values())
    found = cl.load(tmp_path / "w.nc")
    xr.testing.assert_equal(found, weights)
    assert (found.add_background, found.remove_duplicates, found.n_events) == (True, False, 7)


@pytest.mark.parametrize(
    ("sides", "dims"),
    [
        (["outcome_vectors"], ("outcome_vector_dimensions", "cues")),
        (["cue_vectors"], ("outcomes", "cue_vector_dimensions")),
        (
            ["cue_vectors", "outcome_vectors"],
            ("outcome_vector_dimensions", "cue_vector_dimensions"),
        ),
    ],
)
def test_pyndls_layout_of_weights_with_vectors(sides, dims, tmp_path):
    vectors = pd.DataFrame([[0.9, 0], [0.1, 1]], ["a", "b"], ["warm", "night"])
    found = cl.ndl.widrow_hoff([("a", "b"), ("b", "a")], 0.1, **dict.fromkeys(sides, vectors))
    expected = found.copy()
    for _ in range(2):  # what came from pyndl goes back to it in the same form
        cl.save(found, tmp_path / "w.nc", layout="pyndl")
        assert xr.load_dataarray(tmp_path / "w.nc").dims == dims
        xr.testing.assert_equal(found := cl.load(tmp_path / "w.nc"), expected)
    del expected.attrs["outcome_vectors"]  # as stored by the first release
    if "cue_vectors" in sides:
        with pytest.raises(cl.InputError, match="whether the outcomes had vectors"):
            cl.save(expected, tmp_path / "w.nc", layout="pyndl")
    else:
        cl.save(expected, tmp_path / "w.nc", layout="pyndl")
        assert xr.load_dataarray(tmp_path / "w.nc").dims == dims


def test_a_store_is_read_without_dask():
    script = """
import sys, cuelearn as cl
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "dask" else find(name, *rest)
total = cl.load(sys.argv[1]).sel(cue="NA").values.sum()
assert "dask" not in sys.modules
print(total)
"""
    command = [sys.executable, "-c", script, STORED / "version1.zarr"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "2.25\n"


def test_values_are_in_a_store_until_they_are_loaded(weights):
    opened = cl.load(STORED / "version1.zarr")
    assert in_store(opened.variable) and in_store(opened.T[:, 1:].variable)
    assert not in_store(opened.load().variable) and not in_store(weights.T.variable)


def test_a_store_is_lazy_and_never_read_under_anothers_labels(weights, tmp_path):
    cl.save(weights, tmp_path / "w.zarr")
    opened = cl.load(tmp_path / "w.zarr")
    cl.save(opened[::-1], tmp_path / "w.zarr")
    xr.testing.assert_identical(cl.load(tmp_path / "w.zarr"), weights[::-1])
    with pytest.raises(cl.InputError, match="was replaced"):
        opened.to_numpy()


@pytest.mark.parametrize(
    ("name", "failing"),
    [
        ("m.nc", "h5py.Dataset.__setitem__"),
        ("m.zarr", "zarr.Array.__setitem__"),
        ("m.zarr", "cuelearn.io.matrices.zarr_writing._write_chunk"),
    ],
)
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failed_save_leaves_the_earlier_one(weights, name, failing, error, monkeypatch, tmp_path):
    def fail(*_):
        raise error

    cl.save(weights, tmp_path / name)
    with monkeypatch.context() as patch:
        patch.setattr(failing, fail)
        message = "disk is full" if isinstance(error, OSError) else None
        with pytest.raises(type(error), match=message):
            cl.save(weights * 2, tmp_path / name)
    xr.testing.assert_identical(cl.load(tmp_path / name), weights)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_other_files_are_never_replaced_by_a_store(weights, tmp_path):
    (tmp_path / "w.zarr").mkdir()
    (tmp_path / "w.zarr/notes.txt").write_text("mine")
    with pytest.raises(cl.InputError, match="not a store that cuelearn wrote"):
        cl.save(weights, tmp_path / "w.zarr")
    assert (tmp_path / "w.zarr/notes.txt").read_text() == "mine"


def test_damaged_and_newer_files_are_refused(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    (folder / "version1.zarr/weights/c/0/0").write_bytes(b"short")
    (folder / "cut.nc").write_bytes((folder / "version1.nc").read_bytes()[:999])
    with h5netcdf.File(folder / "version1.nc", "a") as file:
        file.attrs["cuelearn_format"] = 2
    newer = shutil.copytree(STORED / "version1.zarr", folder / "newer.zarr") / "zarr.json"
    group = json.loads(newer.read_text())
    newer.write_text(json.dumps(group | {"attributes": {"cuelearn_format": 2}}))
    (shutil.copytree(STORED / "version1.zarr", folder / "bare.zarr") / "cue/c/0").unlink()
    (folder / "text.csv").write_text(",x\na,high\n")
    (folder / "blank.csv").write_text("")
    (folder / "hole.csv").write_text(",x,y\na,1,NA\nb,1,2\n")
    (folder / "twice.csv").write_text(",x\na,1\na,2\n")
    (folder / "unnamed.csv").write_text('"x","y"\n0.5,1\n-1,2\n')
    (folder / "total.csv").write_text(",x\na,1\nb,2\nTotal,3\n")
    for name, message in {
        "total.csv": "row of totals",
        "unnamed.csv": "no cue labels: its first column, 'x'",
        "version1.zarr": "1 of 1 chunks are missing",
        "cut.nc": "not a whole netCDF file",
        "version1.nc": "format version 2",
        "newer.zarr": "format version 2",
        "bare.zarr": "lost its cue labels",
        "text.csv": "real numbers",
        "blank.csv": "is empty",
        "hole.csv": "no weight for the cue 'a' and the outcome 'y'",
        "twice.csv": "'a' twice",
        "none.zarr": "does not exist",
        "none.nc": "does not exist",
    }.items():
        with pytest.raises(cl.InputError, match=message):
            cl.load(folder / name)


def test_what_cannot_be_saved(weights, tmp_path):
    for matrix, name, options, message in [
        (weights.values, "w.nc", {}, "takes a DataArray"),
        (weights[0], "w.nc", {}, "two dimensions"),
        (weights, "w.csv", {}, r"\.nc or \.zarr"),
        (weights, "no/w.nc", {}, "does not exist"),
        (weights, "w.zarr", {"layout": "pyndl"}, r"for \.nc files"),
        (weights.rename(cue="word"), "w.nc", {"layout": "pyndl"}, "cue × outcome"),
        (weights.assign_attrs(model=object()), "w.zarr", {}, "attributes"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            cl.save(matrix, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
