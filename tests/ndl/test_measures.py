import threading
from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.core import tasks
from cuelearn.core.labels import Ragged
from cuelearn.ndl.predictions import matching, summing
from cuelearn.ndl.predictions.lines import MEASURES
from cuelearn.ndl.weights import label_weights
from tests.ndl.measures_oracle import (
    assert_same_table,
    plain_activations,
    plain_measures,
    random_problem,
)


@given(
    st.tuples(st.integers(1, 12), st.integers(1, 6), st.integers(1, 5), st.integers(0, 99)),
    st.booleans(),
    st.booleans(),
)
def test_small_problems_equal_the_oracle(problem, background, once):
    events, weights = random_problem(*problem, add_background=background, remove_duplicates=once)
    assume(weights.indexes["cue"].isin("_".join(events.Cues).split("_")).any())
    assert_same_table(ndl.measures(events, weights), plain_measures(events, weights))


@pytest.mark.parametrize("n_outcomes", [3, 37, 4700])
@pytest.mark.parametrize("scale", [1, 1024])
def test_many_tiles_equal_the_oracle(n_outcomes, scale):
    events, weights = random_problem(61, 20, n_outcomes)
    weights.values *= scale  # a plain softmax would overflow
    assert_same_table(ndl.measures(events, weights), plain_measures(events, weights))


def test_bit_for_bit_on_any_number_of_threads_and_with_the_activations():
    events, weights = random_problem(80, 20, 2500)
    weights.values[:] = np.random.default_rng(0).normal(size=weights.shape)
    with cl.use_threads(1):
        one = ndl.measures(events, weights)
    with cl.use_threads(3):
        pd.testing.assert_frame_equal(ndl.measures(events, weights), one, check_exact=True)
    a, known = ndl.estimate_activations(events, weights).activation_matrix, one.dropna()
    own = a.values[known.event, weights.indexes["outcome"].get_indexer(known.outcome)]
    np.testing.assert_array_equal(known.activation, own)
    np.testing.assert_array_equal(known["rank"], 1 + (own < a.values[known.event].T).sum(axis=0))


@pytest.mark.parametrize("name", MEASURES)
def test_a_measure_alone(name):
    events, weights = random_problem(30, 8, 600)
    expected = plain_measures(events, weights)[["event", "outcome", name]]
    assert_same_table(ndl.measures(events, weights, name), expected)


@pytest.mark.parametrize("most", [9_000, 50_000])
def test_a_store_is_read_in_bounded_blocks(tmp_path, monkeypatch, most):
    events, weights = random_problem(41, 15, 4500, add_background=True)
    cl.save(weights, tmp_path / "w.zarr")
    store, sizes, read = cl.load(tmp_path / "w.zarr"), [], matching.Columns.read

    def counting(*arguments):
        values = read(*arguments)
        sizes.append(values.size)
        return values

    monkeypatch.setattr(matching, "_READ_NUMBERS", most)
    monkeypatch.setattr(matching.Columns, "read", counting)
    assert_same_table(ndl.measures(events, store), plain_measures(events, weights))
    found = ndl.estimate_activations(events, store).activation_matrix
    np.testing.assert_array_equal(found, plain_activations(events, weights))
    assert max(sizes) <= most < weights.size
    assert not store.variable._in_memory


def test_more_than_four_billion_weights():
    n = 70_000
    values = np.broadcast_to(np.arange(n, dtype=float), (n, n))
    weights = label_weights(values, [f"c{i}" for i in range(n)], [f"o{i}" for i in range(n)])
    row = ndl.measures([("c69999_c69998", "o69998")], weights).iloc[0]
    found = row[["activation", "prior", "rank", "predicted"]].tolist()
    assert found == [2 * 69998, n * 69998, 2, "o69999"]


def test_cues_alone_give_diversity_and_the_prediction():
    weights = label_weights(np.array([[1.0, -3], [0, 1]]), [*"ab"], [*"xy"])
    table = ndl.measures(pd.DataFrame({"Cues": ["a_b", "b"]}), weights)
    assert table.diversity.tolist() == [3, 1]
    assert table.predicted.tolist() == ["x", "y"]
    assert table[["outcome", "activation", "rank"]].isna().all(axis=None)


@pytest.mark.parametrize("background", [False, True])
def test_a_word_with_no_known_cue_has_no_rank_or_prediction(background):
    events = [("a_b", "x", 3), ("b", "y", 1), ("c", "y", 1)]
    weights = ndl.estimate_weights(events, background)
    table = ndl.measures([("a_b", "x"), ("p_q_q", "x"), ("a_b_p", "x")], weights)
    assert table.unknown_cues.tolist() == [0, 2, 1]
    assert table["rank"].fillna(0).tolist() == [1, 0, 1]
    assert table.predicted.fillna("").tolist() == ["x", "", "x"]


def test_a_cue_that_was_never_learnt_predicts_nothing():
    weights = ndl.estimate_weights([("a", "x", 1), ("b", "y", 0)])
    assert ndl.measures([("b", "y")], weights)[["rank", "predicted"]].isna().all(axis=None)


def test_bigrams_are_refused_by_weights_of_trigrams():
    weights = ndl.learn(ndl.text_to_events(["the hand"]))
    with pytest.raises(cl.InputError, match=r"share no cue.*'#h'.*'#ha'.*grams"):
        ndl.measures(ndl.ortho_coding(["hand"]), weights)


def test_the_dimensions_of_vectors_are_not_taken_for_outcomes(tmp_path):
    weights = ndl.widrow_hoff([("a", "x")], 0.5, outcome_vectors={"x": [1.0, -3.0]})
    cl.save(weights, tmp_path / "w.nc")
    for source in weights, tmp_path / "w.nc":
        with pytest.raises(cl.InputError, match="predict vectors"):
            ndl.measures([("a", "x")], source)
        assert ndl.measures([("a", "x")], source, "diversity").diversity.tolist() == [2]


def test_frequencies_play_no_part():
    table = pd.DataFrame({"Cues": "a", "Freq": ["high", "low"], "count": -1})
    assert ndl.measures(table, ndl.estimate_weights([("a", "x")])).diversity.tolist() == [1, 1]


def test_the_softmax_of_a_wide_range_of_activations():
    """Run this with NUMBA_CPU_NAME=generic too: without FMA, reordered sums would break `exp`."""
    a = np.random.default_rng(0).uniform(-8, 8, (1, 700))
    weights = label_weights(a, ["a"], [f"o{i:03}" for i in range(700)])
    found = ndl.measures([("a", weights.outcome.values.tolist())], weights).probability
    np.testing.assert_allclose(found, np.exp(a[0]) / np.exp(a).sum(), rtol=1e-13)


def test_a_long_tile_can_be_stopped():
    stop, n = threading.Event(), 20_000
    stop.set()
    rows, out = Ragged(np.arange(n + 1), np.zeros(n, np.uint32)), np.zeros((1, 1))
    with tasks._setting(tasks._stop, stop), pytest.raises(CancelledError):
        summing.activate(np.empty(1), np.ones((1, 1)), 0, rows, rows, out)


def test_empty_tables():
    weights = ndl.estimate_weights([("a", "x")])
    assert ndl.measures([], weights).shape == (0, 11)
    assert ndl.measures([("a", "x")], weights[:, :0]).predicted.isna().tolist() == [True]
    assert ndl.measures([("", "x")], weights[:0]).probability.tolist() == [1]


def test_bad_input():
    weights = label_weights(np.array([[1, np.inf]]), ["a"], [*"xy"])
    with pytest.raises(cl.InputError, match=r"'diversity'.*not 'entropy'"):
        ndl.measures([("a", "x")], weights, ["entropy"])
    with pytest.raises(cl.InputError, match="missing or infinite"):
        ndl.measures([("a", "x")], weights)


def test_strongest_cues(tmp_path):
    weights = label_weights(np.array([[1.0, 0], [-5, 0], [2, 0]]), [*"abc"], ["7", "y"])
    cl.save(weights, tmp_path / "w.zarr")
    for source in weights, tmp_path / "w.zarr":
        assert [*ndl.strongest_cues(source, 7, 2).items()] == [("c", 2), ("a", 1)]
    with pytest.raises(cl.InputError, match="no outcome 'z'"):
        ndl.strongest_cues(weights, "z")
