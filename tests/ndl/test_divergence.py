"""Every way of learning draws the line of divergence in the same place."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.learning import blocks
from tests.ndl.delta_rule import random_events, split


def diverges(call, *arguments, backwards=False, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "goes_backwards", lambda x: backwards and len(set(x.betas)) == 1)
        try:
            call(*arguments, **options)
        except cl.DivergenceError:
            return True
    return False


def excess(events, alpha, betas, lambda_, once):
    """The largest weight and activation of an overshooting event, as shares of their limits."""
    X, Y = (
        np.array([[split(cell, once).count(f"{letter}{i}") for i in range(8)] for cell in cells])
        for letter, cells in (("c", events.Cues), ("o", events.Outcomes))
    )
    W = np.zeros((8, 8))
    for x, present in zip(X, Y > 0, strict=True):
        W += np.outer(alpha * x, np.where(present, *betas) * (lambda_ * present - x @ W))
    overshooting = X[max(betas) * (X**2 @ alpha) > 2]
    return max(abs(W).max() / 1000, abs(overshooting @ W).max(initial=0) / 10) / lambda_


@given(
    st.integers(0, 999),
    st.sampled_from([(0.9, 0.9), (0.7, 0.7), (1, 0.4), (0.5, 1)]),
    st.sampled_from([0.01, 1, 30]),
    st.booleans(),
)
def test_the_line_is_that_of_the_plain_rule(seed, betas, lambda_, once):
    events = random_events(20, 8, 8, seed=seed)
    alpha = np.random.default_rng(seed).uniform(0.5, 1.5, 8)
    found = excess(events, alpha, betas, lambda_, once)
    assume(abs(found - 1) > 1e-6)
    call = events, {f"c{i}": value for i, value in enumerate(alpha)}, betas, lambda_
    assert diverges(ndl.learn, *call, remove_duplicates=once) == (found > 1)
    assert diverges(ndl.learn, *call, remove_duplicates=once, backwards=True) == (found > 1)
    assert diverges(ndl.trace, *call, remove_duplicates=once) == (found > 1)


def wide(n_cues, n_events):
    return [([f"c{i}" for i in range(n_cues)], "x")] * n_events


CUE_UNITS = pd.DataFrame(np.eye(210), [f"c{i}" for i in range(210)])


@pytest.mark.parametrize(
    ("call", "options"),
    [
        (ndl.learn, {}),
        (ndl.learn, {"backwards": True}),
        (ndl.trace, {}),
        (ndl.widrow_hoff, {}),
        (ndl.widrow_hoff, {"outcome_vectors": {"x": [1.0]}}),
        (ndl.widrow_hoff, {"cue_vectors": CUE_UNITS}),
    ],
)
def test_small_weights_that_add_up_to_nonsense(call, options):
    """With 210 cues the activation after n events is 1 − (−1.1)ⁿ: −8.8, 11.8 and −13,780."""
    found = [diverges(call, wide(210, n), **options) for n in (24, 25, 100)]
    assert found == [False, True, True]
    assert not diverges(call, wide(199, 100), **options)


@pytest.mark.parametrize("backwards", [False, True])
def test_no_store_is_left(backwards, tmp_path):
    assert diverges(ndl.learn, wide(210, 100), out=tmp_path / "w.zarr", backwards=backwards)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("backwards", [False, True])
def test_only_events_that_are_learnt_and_overshoot_count(backwards):
    singles = [(f"c{i}", "x", 1) for i in range(30)]
    together = [f"c{i}" for i in range(30)]  # whose activation ends at 30
    options = {"alpha": 1, "betas": (1, 1), "backwards": backwards}
    assert not diverges(ndl.learn, [(together, "x", 0), *singles], **options)
    assert diverges(ndl.learn, [(together, "x", 1), *singles], **options)


def test_a_participant_answers_for_their_own_events():
    singles = [(f"c{i}", "x") for i in range(30)] * 10
    call = ndl.trace, wide(30, 1) + singles, [0.01, 0.1], (1, 1)
    assert not diverges(*call, participant=[1] + [2] * 300)
    assert diverges(*call, participant=[2] * 301)


def test_large_initial_weights_raise_the_limit():
    start = pd.DataFrame([[2000.0]], ["other"], ["x"])
    assert not diverges(ndl.learn, wide(210, 100), weights=start)
    assert not diverges(ndl.trace, wide(210, 100), weights=start)
