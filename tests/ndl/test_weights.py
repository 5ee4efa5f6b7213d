import numpy as np
import pandas as pd
import pytest
import xarray as xr

import cuelearn as cl
from cuelearn.ndl.weights import check_weights, label_weights

VALUES = np.array([[1.0, 2.0], [3.0, 4.0]])


def weights(cues=("a", "NA"), **attrs):
    return label_weights(VALUES, list(cues), ["x", "y"], **attrs)


@pytest.mark.parametrize(
    "given",
    [
        weights(),
        weights().T,
        weights().T.rename(cue="cues", outcome="outcomes"),
        weights().to_pandas(),
        weights().to_pandas().T,
        pd.DataFrame(VALUES, ["a", "NA"], ["x", "y"]),
    ],
)
def test_a_square_matrix_is_never_transposed(given):
    xr.testing.assert_equal(check_weights(given), weights())


def test_the_input_is_neither_copied_nor_changed():
    given = xr.DataArray(VALUES, {"cue": [7, 8], "outcome": ["x", "y"]})
    checked = check_weights(given)
    assert checked.cue.values.tolist() == ["7", "8"]
    assert np.shares_memory(checked.values, VALUES)
    assert given.cue.values.tolist() == [7, 8]
    assert given.attrs == {}


@pytest.mark.parametrize("name", ["w.nc", "w.zarr"])
def test_the_coding_survives_a_file(tmp_path, name):
    cl.save(weights(add_background=True, remove_duplicates=False), tmp_path / name)
    checked = check_weights(tmp_path / name)
    assert checked.attrs["add_background"] is True
    assert checked.attrs["remove_duplicates"] is False
    assert checked.variable._in_memory == (name == "w.nc")


def test_a_table_has_lost_the_background(caplog):
    given = weights(["a", "Environ"], add_background=True)
    assert check_weights(given).add_background and not caplog.text
    assert not check_weights(pd.DataFrame(VALUES, ["a", "Environ"], ["x", "y"])).add_background
    assert "do not record add_background" in caplog.text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (VALUES, "labelled"),
        (pd.DataFrame(VALUES, columns=["x", "y"]), "no cue labels"),
        (pd.DataFrame({"x": ["p"]}, ["a"]), "real numbers"),
        (xr.DataArray(VALUES), "dimensions"),
        (weights().drop_vars("outcome"), "no outcome labels"),
        (weights(["a", "a"]), "'a' twice"),
        (weights([1, "1"]), "'1' twice"),
        (weights(["a", None]), "cue 2"),
    ],
)
def test_bad_weights(given, message):
    with pytest.raises(cl.InputError, match=message):
        check_weights(given)
