import math

import numpy as np
import pytest
from scipy.special import ndtr

from cuelearn.core import lanes
from cuelearn.core.jit import kernel
from cuelearn.core.lanes import WIDTH, any_lane, as_lanes, exp, lane, log, maximum, where, zeros


@kernel
def exp_and_log(x, by_lanes, by_floats):
    values, out = as_lanes(x), as_lanes(by_lanes)
    for i in range(len(x)):
        out[0, i], out[1, i] = exp(values[i]), log(values[i])
        for k in range(WIDTH):
            by_floats[0, i, k], by_floats[1, i, k] = exp(x[i, k]), log(x[i, k])


def test_exp_and_log_match_numpy_and_are_the_same_for_floats_and_lanes():
    rng = np.random.default_rng(0)
    edges = [0, 1, -1, np.inf, -np.inf, np.nan, 5e-324, 1e-310, 709.78, 709.79, 1e308, -708]
    parts = [
        rng.uniform(-708, 709, 4000),
        rng.normal(1, 0.3, 4000),
        10 ** rng.uniform(-300, 300, 4),
    ]
    x = np.concatenate([edges, *parts]).reshape(-1, WIDTH)
    by_lanes, by_floats = np.empty((2, 2, *x.shape))
    exp_and_log(x, by_lanes, by_floats)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(by_lanes, [np.exp(x), np.log(x)], rtol=4.5e-16, atol=0)
    np.testing.assert_array_equal(by_lanes, by_floats)


@kernel
def normal_cdfs(z):
    values = as_lanes(z)
    for i in range(len(z)):
        values[i] = lanes.normal_cdf(values[i])


def test_the_normal_distribution_is_right_far_into_its_tails():
    z = np.append(np.linspace(-37, 9, 3992), [0, 1e-300, 40, -40, -1e300, np.inf, -np.inf, np.nan])
    expected = ndtr(z)
    normal_cdfs(z.reshape(-1, WIDTH))
    np.testing.assert_allclose(z, expected, rtol=1e-12, atol=0)


def test_the_cosine_that_normal_draws_use():
    u = np.linspace(0, 1, 1001)
    np.testing.assert_allclose(lanes.cos_of_turns(u), np.cos(2 * np.pi * u), rtol=0, atol=1e-15)


@kernel
def mixed(x, out):
    values = as_lanes(x)
    scratch = zeros(values, (2, len(values)))
    total, seen = 0.0, False
    for i in range(len(values)):
        scratch[1, i] += where((values[i] > 0) & ~(values[i] >= 1), -values[i], abs(values[i]) / 2)
        total += maximum(scratch.T[i, 1], -0.5) * 3 - 1
        seen |= values[i] == 7
    for k in range(WIDTH):
        out[k] = lane(total, k)
    return any_lane(seen)


def test_lanes_behave_as_floats_do():
    x = np.random.default_rng(1).normal(size=(5, WIDTH))
    out = np.empty(WIDTH)
    assert not mixed(x, out)
    expected = np.maximum(np.where((x > 0) & (x < 1), -x, abs(x) / 2), -0.5) * 3 - 1
    np.testing.assert_allclose(out, expected.sum(axis=0), rtol=1e-14)
    x[3, 5] = 7
    assert mixed(x, out)


def researchers(given, results):
    """What people write. Run as plain Python, it says what the lanes must give."""
    v, out = as_lanes(given), as_lanes(results)
    x, y = v[0], v[1]
    out[:] = 0
    out[0], out[1], out[2], out[3] = x**2, x**3, abs(x) ** 0.5, abs(x) ** y
    out[4], out[5], out[6], out[7] = 2**y, x ** np.floor(y), pow(abs(x), 0.0), np.square(x)
    out[8], out[9], out[10] = max(x, y), min(x, 0), np.clip(x, -0.5, y * y)
    out[11], out[12], out[13] = np.exp(x), math.log(y * y), np.sqrt(np.abs(x))
    out[14], out[15], out[16] = np.tanh(x), math.erf(x), np.where(x > y, 1, y)
    out[17], out[18], out[19] = (x > 0) * y, float(x > 0) + (not y > 0), np.sign(x)
    out[20], out[21], out[22], out[23] = v.sum(), np.max(v), v[1:].min(), np.mean(v)
    out[24], out[25], out[26], out[27] = v @ v, sum(v), x // 0.3, x % 0.3
    out[28], out[29] = v[int(x > 0)], math.isnan(x * np.nan)
    out[int(30 + (y > 0))] += x
    out[32] = v[int(x - x - 1)]
    out[33] = np.isnan(np.maximum(0.1, x * np.nan)) & np.isnan(np.minimum(0.1, x * np.nan))


def test_what_a_researcher_would_write():
    given = np.random.default_rng(2).normal(0, 2, (3, WIDTH))
    results, expected = np.ones((34, WIDTH)), np.ones((WIDTH, 34))
    kernel(allocates=False)(researchers)(given, results)
    for k in range(WIDTH):
        researchers(given[:, k], expected[k])
    np.testing.assert_allclose(results, expected.T, rtol=1e-13)


@pytest.mark.parametrize("index", [3, -4, np.nan, np.inf])
def test_each_lanes_index_is_checked(index):
    table = np.zeros((3, WIDTH))
    table[0, 5] = index
    with pytest.raises(IndexError):
        write_at_own_index(table)


@kernel
def write_at_own_index(table):
    values = as_lanes(table)
    values[int(values[0])] = 1.0


def test_aligned_zeros_start_on_a_cache_line():
    arrays = [lanes.aligned_zeros(n, 3) for n in range(1, 9)]
    assert [a.ctypes.data % 64 for a in arrays] == [0] * 8
    assert arrays[4].shape == (5, 3)
