import pickle

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.predictions.matching import Columns
from tests.ndl.measures_oracle import random_problem


@pytest.fixture
def problem(tmp_path):
    events, weights = random_problem(40, 30, 5000, add_background=True)
    weights.values[:] = np.random.default_rng(0).normal(size=weights.shape)
    cl.save(weights, tmp_path / "w.zarr")
    return events, weights, tmp_path / "w.zarr"


def test_results_equal_the_local_ones(client, problem):
    events, weights, path = problem
    for source in path, weights:
        found = ndl.measures(events, source, executor=client)
        pd.testing.assert_frame_equal(found, ndl.measures(events, source), check_exact=True)
        found, expected = (
            ndl.estimate_activations(events, source, executor=executor).activation_matrix
            for executor in (client, None)
        )
        np.testing.assert_array_equal(found, expected)


def test_the_client_neither_reads_nor_sends_a_store(client, problem, monkeypatch):
    events, weights, path = problem
    store = cl.load(path)
    assert len(pickle.dumps(Columns(store))) < weights.nbytes / 100
    expected = ndl.measures(events, store)
    reader = type(store.variable._data.array)
    read, sizes = reader._read, []

    def counting(self, key):
        values = read(self, key)
        sizes.append(values.size)
        return values

    monkeypatch.setattr(reader, "_read", counting)  # in this process only
    pd.testing.assert_frame_equal(ndl.measures(events, store, executor=client), expected)
    out = path.with_name("a.zarr")
    found = ndl.estimate_activations(events, store, out=out, executor=client).activation_matrix
    assert sum(sizes) < 10  # single values, which tell a store from an array
    np.testing.assert_array_equal(found, ndl.estimate_activations(events, store).activation_matrix)


def test_an_error_on_a_worker_is_the_local_one(client, problem):
    events, weights, _ = problem
    weights.values[:, -1] = np.nan
    with pytest.raises(cl.InputError, match="missing or infinite"):
        ndl.measures(events, weights, executor=client)
