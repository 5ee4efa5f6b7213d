import numpy as np

from cuelearn.core import lanes
from cuelearn.core.jit import kernel
from cuelearn.core.lanes import any_lane, as_lanes, exp, lane, log, maximum, where, zeros


@kernel
def exp_and_log(x, by_lanes, by_floats):
    for i in range(0, len(x), lanes.WIDTH):
        lanes.store(by_lanes[0], i, exp(lanes.load(x, i)))
        lanes.store(by_lanes[1], i, log(lanes.load(x, i)))
    for i in range(len(x)):
        by_floats[0, i], by_floats[1, i] = exp(x[i]), log(x[i])


def test_exp_and_log_match_numpy_and_are_the_same_for_floats_and_lanes():
    rng = np.random.default_rng(0)
    edges = [0, 1, -1, np.inf, -np.inf, np.nan, 5e-324, 1e-310, 709.78, 709.79, 1e308, -708]
    parts = [
        rng.uniform(-708, 709, 4000),
        rng.normal(1, 0.3, 4000),
        10 ** rng.uniform(-300, 300, 4),
    ]
    x = np.concatenate([edges, *parts])
    by_lanes, by_floats = np.empty((2, 2, len(x)))
    exp_and_log(x, by_lanes, by_floats)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(by_lanes, [np.exp(x), np.log(x)], rtol=4.5e-16, atol=0)
    np.testing.assert_array_equal(by_lanes, by_floats)


@kernel
def mixed(x, out):
    values = as_lanes(x)
    scratch = zeros(values, (2, len(values)))
    total, seen = 0.0, False
    for i in range(len(values)):
        scratch[1, i] += where((values[i] > 0) & ~(values[i] >= 1), -values[i], abs(values[i]) / 2)
        total += maximum(scratch.T[i, 1], -0.5) * 3 - 1
        seen |= values[i] == 7
    for k in range(lanes.WIDTH):
        out[k] = lane(total, k)
    return any_lane(seen)


def test_lanes_behave_as_floats_do():
    x = np.random.default_rng(1).normal(size=(5, lanes.WIDTH))
    out = np.empty(lanes.WIDTH)
    assert not mixed(x, out)
    expected = np.maximum(np.where((x > 0) & (x < 1), -x, abs(x) / 2), -0.5) * 3 - 1
    np.testing.assert_allclose(out, expected.sum(axis=0), rtol=1e-14)
    x[3, 5] = 7
    assert mixed(x, out)


def test_aligned_zeros_start_on_a_cache_line():
    arrays = [lanes.aligned_zeros(n, 3) for n in range(1, 9)]
    assert [a.ctypes.data % 64 for a in arrays] == [0] * 8
    assert arrays[4].shape == (5, 3)
