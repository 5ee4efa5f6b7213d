import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import cuelearn as cl
from cuelearn import category

FRAME = pd.DataFrame({"x": [-2, 6, 0, 1], "y": [101, 103, None, 102], "label": list("ABAB")})


def read(continuous, frame=FRAME):
    return category.Trials.from_frame(frame, ["x", "y"], "label", continuous=continuous)


def test_a_list_gives_one_scale_for_all():
    trials = read(["x", "y"])
    assert trials.roles.continuous == {"x": (-2, 6), "y": (98, 106)}
    assert_allclose(trials.coded.values[:, :2].T * 8, [[0, 8, 2, 3], [3, 5, np.nan, 4]])
    assert read(trials.roles.continuous).fingerprint() == trials.fingerprint()


def test_stated_ranges_stay_and_one_name_needs_no_list():
    assert read({"x": None, "y": (0, 200)}).roles.continuous == {"x": (-2, 6), "y": (0, 200)}
    assert read("y").roles.continuous == {"y": (101, 103)}
    assert read(["x", "y"], FRAME.assign(x=3, y=None)).roles.continuous["x"] == (2.5, 3.5)


def test_raw_units_and_one_scale_differ_by_the_span_alone():
    raw = category.run(category.Gcm(0.5, r_metric=2), read({"x": (0, 1), "y": (0, 1)}))
    scaled = category.run(category.Gcm(0.5 * 8, r_metric=2), read(["x", "y"]))
    assert_allclose(scaled.trials["p_correct"], raw.trials["p_correct"])


@given(st.lists(st.tuples(*[st.floats(-1e6, 1e6, width=32)] * 2), min_size=2, max_size=6))
def test_values_stay_within_0_and_1_and_distances_keep_their_proportions(points):
    frame = pd.DataFrame(points, columns=["x", "y"]).assign(label="A")
    values, span = read(["x", "y"], frame).coded.values[:, :2], np.ptp(points, axis=0).max()
    assert ((values >= 0) & (values <= 1)).all()
    assert_allclose(np.diff(values, axis=0), np.diff(points, axis=0) / (span or 1), atol=1e-6)


@pytest.mark.parametrize(
    ("continuous", "message"),
    [(["x", "z"], "'z', which is not one of"), ((0, 1), "names 0"), ([("x", (0, 1))], "a list of")],
)
def test_mistakes_are_named(continuous, message):
    with pytest.raises(cl.InputError, match=message):
        read(continuous)
