from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.predictions import activations
from cuelearn.ndl.weights import label_weights
from tests.cases import reference
from tests.ndl.measures_oracle import plain_activations, random_problem


def matrix(*arguments, **options):
    return ndl.estimate_activations(*arguments, **options).activation_matrix


@pytest.mark.parametrize("case", reference("ndl_equilibrium"))
def test_reference(case):
    weights = ndl.estimate_weights(pd.DataFrame(case["events"]), case["add_background"])
    probe, expected = pd.DataFrame({"Cues": case["probe"]}), case["expected"]
    result = ndl.estimate_activations(probe, weights)
    np.testing.assert_allclose(result.activation_matrix, expected["activations"], atol=1e-7)
    assert result.new_cues == expected["new_cues"]
    assert len(matrix(probe, weights, unique=True)) == expected["unique_rows"]


@pytest.mark.parametrize("size", [(9, 4, 3), (101, 30, 1031)], ids=["in Python", "compiled"])
@pytest.mark.parametrize("attrs", [{}, {"add_background": True}, {"remove_duplicates": False}])
def test_equals_the_oracle(size, attrs):
    events, weights = random_problem(*size, **attrs)
    expected = plain_activations(events, weights)
    by_column = weights.copy(data=np.asfortranarray(weights))
    for form in weights, by_column, weights.astype("float32").assign_attrs(weights.attrs):
        np.testing.assert_array_equal(matrix(events, form), expected)
    with ThreadPoolExecutor(2) as executor:
        np.testing.assert_array_equal(matrix(events, weights, executor=executor), expected)


@pytest.mark.parametrize("size", [(0, 4, 3), (3, 4, 0), (9, 4, 3), (43, 30, 1031)])
def test_to_a_store(size, tmp_path, monkeypatch):
    monkeypatch.setattr(activations, "CHUNK_VALUES", 2000)
    monkeypatch.setattr(activations, "_CHUNKS_PER_TASK", 4)
    events, weights = random_problem(*size)
    found = matrix(events, weights, out=tmp_path / "a.zarr")
    np.testing.assert_array_equal(found, plain_activations(events, weights))
    assert found.outcome.values.tolist() == weights.outcome.values.tolist()


def test_a_failure_spares_an_earlier_store(tmp_path):
    weights, out = label_weights(np.ones((1, 1)), ["a"], ["x"]), tmp_path / "a.zarr"
    matrix(["a"], weights, out=out)
    with pytest.raises(cl.InputError, match="missing or infinite"):
        matrix(["a"], weights * np.nan, out=out)
    with pytest.raises(cl.InputError, match="unique"):
        matrix(["a"], weights, unique=True, out=out)
    assert cl.load(out).values.tolist() == [[1]]
    assert list(tmp_path.iterdir()) == [out]


def test_the_order_of_cues_changes_no_bit():
    weights = label_weights(np.array([[1e16], [1.0], [-1e16]]), [*"abc"], ["x"])
    found = matrix(["a_b_c", "c_a_b", "b_c_new_a_a"], weights).values
    assert found[0] == found[1] == found[2]


def test_new_labels_are_in_order_of_first_appearance():
    weights = label_weights(np.ones((1, 1)), ["a"], ["x"])
    result = ndl.estimate_activations([("z_a_b", "y_x"), ("c_z", "w_y")], weights)
    assert (result.new_cues, result.new_outcomes) == (["z", "b", "c"], ["y", "w"])
    assert repr(result) == "<Activations: 2 events × 1 outcomes, 3 new cues, 2 new outcomes>"


def test_unique_compares_activations_not_cues():
    weights = label_weights(np.array([[1.0, 2], [1, 2], [0, -0.0], [5, 5]]), [*"abcd"], [*"xy"])
    found = matrix(["b", "a", "new", "c", "d", "a_c"], weights, unique=True)
    assert found.event.values.tolist() == [0, 2, 4]
    assert found.values.tolist() == [[1, 2], [0, 0], [5, 5]]


def test_a_background_cue_that_is_written_out_counts_once():
    weights = label_weights(np.array([[1.0], [10]]), ["Environ", "a"], ["x"], add_background=True)
    assert matrix(["a", "a_Environ", ""], weights).values.tolist() == [[11], [11], [1]]


@pytest.mark.parametrize("unique", [False, True])
def test_empty_tables(unique):
    weights = ndl.estimate_weights([("a", "x")])
    assert matrix([], weights, unique).shape == (0, 1)
    assert matrix(["a"], weights[:, :0], unique).shape == (1, 0)
    assert matrix(["a"], weights[:0], unique).values.tolist() == [[0]]


def test_a_missing_weight_is_refused():
    with pytest.raises(cl.InputError, match="missing or infinite"):
        matrix(["a"], label_weights(np.array([[1, np.nan]]), ["a"], [*"xy"]))


def test_a_result_too_large_for_memory_is_refused(monkeypatch):
    little = psutil.virtual_memory()._replace(available=10**8)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: little)
    weights = label_weights(np.ones((1, 5000)), ["a"], [f"o{i}" for i in range(5000)])
    with pytest.raises(cl.InputError, match=r"0\.2 GB.*ndl\.measures"):
        matrix(["a"] * 5000, weights)
