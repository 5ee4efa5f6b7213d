import numpy as np
import pandas as pd
import pytest
import xarray as xr

import cuelearn as cl
from cuelearn import ndl
from tests.ndl.delta_rule import assert_close, random_events, split


def vectors(letter, n, length):
    """With one label too many, in no order."""
    rng = np.random.default_rng(length)
    labels = [f"{letter}{i}" for i in rng.permutation(n + 1)]
    columns = [f"d{k}" for k in range(length)]
    return pd.DataFrame(rng.normal(size=(n + 1, length)) / length**0.5, labels, columns)


def units(letter, n):
    labels = sorted(f"{letter}{i}" for i in range(n))
    return pd.DataFrame(np.eye(n), labels, labels)


def plain(events, eta, X, Y, once, outcomes_once):
    W = np.zeros((X.shape[1], Y.shape[1]))
    X_rows, Y_rows = (dict(zip(V.index, V.to_numpy(), strict=True)) for V in (X, Y))
    for cues, outcomes in zip(events.Cues, events.Outcomes, strict=True):
        x = sum((X_rows[cue] for cue in split(cues, once)), np.zeros(len(W)))
        y = sum((Y_rows[outcome] for outcome in split(outcomes, outcomes_once)), 0 * W[0])
        W += eta * np.outer(x, y - W.T @ x)
    return pd.DataFrame(W, X.columns, Y.columns)


@pytest.mark.parametrize("once", [True, False])
@pytest.mark.parametrize(
    ("n_in", "n_out"), [(0, 0), (0, 70), (5, 0), (40, 0), (5, 70), (40, 3), (1, 1)]
)
def test_equals_the_plain_rule_in_one_part_or_two(n_in, n_out, once, tmp_path):
    events = random_events(250, 20, 30)
    X = vectors("c", 20, n_in) if n_in else None
    Y = vectors("o", 30, n_out) if n_out else None
    sides = X if n_in else units("c", 20), Y if n_out else units("o", 30)
    expected = plain(events, 0.02, *sides, once, once or not n_out)
    options = {"cue_vectors": X, "outcome_vectors": Y, "remove_duplicates": once}
    found = ndl.widrow_hoff(events, 0.02, **options)
    assert found.dims == ("cue_dimension" if n_in else "cue", "outcome")
    assert_close(found, expected)
    cl.save(ndl.widrow_hoff(events[:9], 0.02, **options), tmp_path / "w.nc")
    assert_close(ndl.widrow_hoff(events[9:], 0.02, weights=tmp_path / "w.nc", **options), expected)


def test_every_form_of_vectors(tmp_path):
    events, Y = random_events(30, 4, 5), vectors("o", 5, 40)
    expected = ndl.widrow_hoff(events, outcome_vectors=Y)
    as_in_pyndl = xr.DataArray(Y, dims=("outcomes", "outcome_vector_dimensions"))
    Y.to_csv(tmp_path / "y.csv")
    cl.save(as_in_pyndl, tmp_path / "y.nc")
    mapping = dict(zip(Y.index, Y.to_numpy(), strict=True))
    Y.to_csv(tmp_path / "glove.txt", sep=" ", header=False)
    (tmp_path / "y.vec").write_text("6 40\n" + (tmp_path / "glove.txt").read_text())
    files = [tmp_path / name for name in ("y.csv", "y.nc", "glove.txt", "y.vec")]
    for form in as_in_pyndl, as_in_pyndl.T, mapping, *files:
        np.testing.assert_array_equal(ndl.widrow_hoff(events, outcome_vectors=form), expected)


def test_no_events():
    found = ndl.widrow_hoff([], cue_vectors=vectors("c", 2, 3), outcome_vectors=vectors("o", 2, 2))
    assert found.values.tolist() == [[0, 0]] * 3


@pytest.mark.parametrize("side", ["cue_vectors", "outcome_vectors", None])
def test_divergence(side):
    table = pd.DataFrame(np.ones((2, 40)), ["a", "x"])
    with pytest.raises(cl.DivergenceError, match="lower eta"):
        ndl.widrow_hoff([("a", "x")] * 2000, 3, **({side: table} if side else {}))


def test_small_cue_vectors_may_have_large_weights():
    found = ndl.widrow_hoff([("a", "x")] * 99, 5e9, cue_vectors={"a": [1e-5]})
    assert found.item() == pytest.approx(1e5)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1.0]}, "no vector for 'y'"),
        ({"x": [1.0], "y": [np.nan]}, "NaN .* for 'y'"),
        ({"x": [1.0], "y": [1.0, 2.0]}, "equally long"),
        (np.ones((2, 2)), "labelled row"),
        (pd.DataFrame(np.ones((2, 2))), "no outcome labels"),
        (pd.DataFrame(np.eye(3), ["x", "y", "x"]), "'x' twice"),
        (pd.DataFrame([["one"], ["two"]], ["x", "y"]), "only numbers"),
    ],
)
def test_bad_vectors(table, message):
    with pytest.raises(cl.InputError, match=message):
        ndl.widrow_hoff([("a", "x_y")], outcome_vectors=table)


def test_earlier_weights_must_be_of_the_same_kind():
    events = [("a", "x")]
    with pytest.raises(cl.InputError, match="not learnt with outcome vectors"):
        ndl.widrow_hoff(events, outcome_vectors={"x": [1.0]}, weights=ndl.learn(events))


@pytest.mark.parametrize(
    ("call", "cues"),
    [
        (ndl.learn, {}),
        (ndl.trace, {}),
        (ndl.widrow_hoff, {}),
        (ndl.widrow_hoff, {"cue_vectors": {"a": [1.0]}}),
    ],
)
def test_dimensions_are_never_taken_for_outcomes(call, cues):
    events = [("a", "x")]
    start = ndl.widrow_hoff(events, outcome_vectors={"x": [1.0, 2.0]}, **cues)
    with pytest.raises(cl.InputError, match=r"predict vectors.*outcome_vectors"):
        call(events, weights=start, **cues)
