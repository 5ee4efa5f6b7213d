from fractions import Fraction

import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from tests.ndl.delta_rule import random_events, split


def plain_bandsample(counts, size):
    """The counts that are chosen."""
    step, passed, chosen, summed = Fraction(sum(counts), size), [], [], 0
    for count in sorted(counts):
        passed.append(count)
        summed += count
        while summed >= step and passed:
            chosen.append(passed.pop())
            summed -= step
    return sorted(chosen, reverse=True)


@given(st.lists(st.integers(1, 9) | st.integers(1, 500), max_size=60), st.integers(1, 50))
def test_bandsample_equals_the_plain_rule(counts, size):
    by_word = {f"w{i}": count for i, count in enumerate([*counts, 3])}
    sample = ndl.bandsample(by_word, size, cutoff=3)
    common = [count for count in by_word.values() if count >= 3]
    assert sample.tolist() == plain_bandsample(common, size)
    assert len(sample) == min(size, len(common))
    assert sample.to_dict().items() <= by_word.items()


def test_a_sample_depends_on_the_seed_and_not_on_the_order():
    counts = pd.Series(5, [f"w{i}" for i in range(99)])
    chosen = ndl.bandsample(counts, 9).index.tolist()
    assert chosen == ndl.bandsample(counts[::-1], 9).index.tolist()
    assert chosen != ndl.bandsample(counts, 9, seed=1).index.tolist()


@given(st.integers(0, 99))
def test_filters_equal_the_plain_rule(seed):
    events = random_events(20, 5, 4, seed).assign(Frequency=range(20))
    keep, rename = {"c0", "c1", "c3", "other"}, {"o1": "o0", "o2": 7}
    expected = []
    for cues, outcomes, n in events.values:
        if cues := [c for c in split(cues, False) if c in keep - {"c3"}]:
            outcomes = [str(rename.get(o, o)) for o in split(outcomes, False) if o != "o3"]
            expected.append(["_".join(cues), "_".join(outcomes), n])
    found = ndl.filter_events(
        events, keep_cues=keep, remove_cues="c3", remove_outcomes=["o3"], rename_outcomes=rename
    )
    assert found.to_frame().values.tolist() == expected
    counts = {}
    for _, outcomes, n in expected:
        counts |= {o: counts.get(o, 0) + n for o in split(outcomes)}
    assert found.outcome_counts().to_dict() == counts
    assert found.cue_labels.tolist() == ["c0", "c1"]


def test_fewer_outcomes_leave_the_others_weights_and_the_coding():
    events = ndl.text_to_events(["the hand and the hands in the sand and the hand"])
    counts = events.outcome_counts()
    for keep in ndl.bandsample(events, cutoff=2), counts >= 2, pd.Series(["and", "hand", "the"]):
        found = ndl.learn(ndl.filter_events(events, keep_outcomes=keep))
        xr.testing.assert_allclose(found, ndl.learn(events).sel(outcome=["and", "hand", "the"]))
        assert found.attrs["grams"] == [3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ndl.filter_events([("a", "x")], keep_outcomes=["X"]), "none of the outcomes"),
        (lambda: ndl.filter_events([("a", "x")], rename_cues={"a": "b_c"}), "without '_'"),
        (lambda: ndl.filter_events([("a", "x")], keep_cues=3), "list of labels"),
        (lambda: ndl.bandsample({"a": 1}), "cutoff"),
        (lambda: ndl.bandsample({"a": "many"}), "count of 'a'"),
        (lambda: ndl.bandsample(pd.Series([9, 8])), "no word labels"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cl.InputError, match=message):
        call()
