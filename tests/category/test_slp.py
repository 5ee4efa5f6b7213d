import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuelearn as cl
from cuelearn import category
from cuelearn.io.rfiles import read_r
from tests.cases import reference

ST = {"r": 9.01245, "beta": 1.252233, "d": 16.924073, "eta": 0.092327, "tau": 0}
ST |= {"lambda": [1, 1], "dims": [2, 2], "cluster": None, "w": None, "colskip": 2}
TR = np.array([[1, 7, 1, 0, 1, 0, 1, 0], [0, 7, 0, 1, 0, 1, 0, 1], [0, 7, 1, 0, 0, 1, 0, 1.0]])
NAMES = ["ctrl", "block", "x1", "x2", "y1", "y2", "t1", "t2"]


@pytest.mark.parametrize("case", reference("sustain"))
def test_reference(case):
    st, tr = copy.deepcopy(case["st"]), np.array(case["tr"], float)
    out = category.slp_sustain(st, tr, xtdo=True, ties="first")
    assert out.keys() == case["expected"].keys()
    for name, expected in case["expected"].items():
        assert_allclose(out[name], np.array(expected, float), rtol=0, atol=1e-9)
    assert_array_equal(category.slp_sustain(st, tr, ties="first")["probs"], out["xtdo"][:, :-4])
    assert st == case["st"]
    assert_array_equal(tr, case["tr"])


def test_600_learners(padded):
    st = ST | {"lambda": [1, 1, 1], "dims": [2, 2, 2], "colskip": 4}
    out = category.slp_sustain(st, padded.iloc[:, :-1], ties="first")
    assert_allclose(out["probs"][:, 0], padded["p1"], rtol=0, atol=1e-9)
    last = category.slp_sustain(st, padded.iloc[-256:, :-1], ties="first")
    for name in ("lambda", "w", "cluster"):
        assert_array_equal(out[name], last[name])
    with pytest.raises(cl.InputError, match=r"row 1: .* stray column"):
        category.slp_sustain(st, padded)
    late = padded.iloc[:, :-1].copy()
    late.loc[[20_000, 90_000], "y1"] = 2
    with pytest.raises(cl.InputError, match="row 20001, column 'y1'"):
        category.slp_sustain(st, late)


def test_catlearns_own_tests(public):
    given = read_r(public / "catlearn" / "test_slpSUSTAIN.RData")
    out = category.slp_sustain(given["st"], given["tr"], ties="first")
    assert_allclose(out["probs"][:, 0], given["corr"], atol=1e-9)
    out = category.slp_sustain(given["init.state"], given["bigtr"], ties="first")
    assert_allclose(out["cluster"][0], given["cor.medin"], atol=1e-9)


def test_tables_files_and_text_in_skipped_columns(tmp_path):
    expected = category.slp_sustain(ST, TR, ties="first")["probs"]
    frame = pd.DataFrame(TR.astype(int), ["1", "2", "3"], NAMES)
    frame.to_csv(tmp_path / "tr.csv", quoting=2)  # as R's write.csv does
    for tr in (TR.tolist(), frame, frame.assign(block="one"), tmp_path / "tr.csv", TR.astype("f")):
        assert_array_equal(category.slp_sustain(ST, tr, ties="first")["probs"], expected)


def test_a_bad_cell_is_quoted_with_its_file(tmp_path):
    pd.DataFrame(TR, columns=NAMES).assign(y1=["1", "n/a", "0"]).to_csv(tmp_path / "tr.csv")
    with pytest.raises(cl.InputError, match=r"tr\.csv, row 2, column 'y1'.* not 'n/a'"):
        category.slp_sustain(ST, tmp_path / "tr.csv")


def test_first_trial_resets_whatever_its_code():
    tr = TR.copy()
    tr[0, 0] = 0
    assert_array_equal(*(category.slp_sustain(ST, t, True, "first")["xtdo"] for t in (tr, TR)))


def test_fractions_are_their_own_targets():
    st = ST | {"lambda": [1], "dims": [2], "colskip": 1, "eta": 0.5}
    assert_allclose(category.slp_sustain(st, [[4, 0.2, 0.8]])["w"], [[0.1, 0.4]])


def test_no_learning_and_no_trials():
    assert_array_equal(category.slp_sustain(ST | {"eta": 0}, TR)["probs"], np.full((3, 2), 0.5))
    out = category.slp_sustain(ST, TR[:0], xtdo=True)
    assert (out["xtdo"].shape, out["cluster"].shape, out["lambda"].tolist()) == (
        (0, 6),
        (0, 6),
        [1, 1],
    )


def test_random_ties_are_uniform_and_repeat_on_any_number_of_threads():
    st = ST | {"lambda": [1], "dims": [4], "colskip": 1, "cluster": np.eye(4)[:3]}
    tr = np.tile([[4, 0, 0, 0, 1]], (60_000, 1))

    def winners(seed, threads):
        with cl.use_threads(threads):
            return category.slp_sustain(st, tr, xtdo=True, seed=seed)["xtdo"][:, 4].astype(int)

    assert_allclose(np.bincount(winners(1, 1))[1:] / len(tr), [1 / 3] * 3, atol=0.01)
    assert_array_equal(winners(1, 1), winners(1, 3))
    assert (winners(1, 1) != winners(2, 1)).mean() > 0.6


def test_a_random_tie_responds_with_the_winners_weights():
    st = ST | {
        "lambda": [1],
        "dims": [3],
        "colskip": 1,
        "cluster": np.eye(5)[:2],
        "w": np.eye(5)[3:],
    }
    out = category.slp_sustain(st, [[2, 0, 0, 1, 0, 0]] * 50, xtdo=True, seed=0)["xtdo"]
    assert set(out[:, 2]) == {1, 2}
    assert_array_equal(out[:, :2].argmax(axis=1) + 1, out[:, 2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"eta": 1.5}, "eta must"),
        ({"r": np.nan}, "r must"),
        ({"d": None}, "lacks 'd'"),
        ({"maxcats": 2}, "no key 'maxcats'"),
        ({"maxcat": 1.5}, "maxcat"),
        ({"lambda": [1]}, "lambda and dims"),
        ({"lambda": [1, -1]}, "lambda"),
        ({"dims": [2, 0]}, "dims"),
        ({"dims": [4, 4]}, "needs 10"),
        ({"colskip": 1}, "column 2.*colskip"),
        ({"colskip": 3}, "colskip"),
        ({"cluster": [[1, 0]]}, "each of 6 units"),
        ({"cluster": [[2, 0, 0, 0, 0, 0]]}, "from 0 to 1"),
        ({"w": np.zeros((2, 6))}, "one row per cluster"),
    ],
)
def test_bad_settings(change, message):
    with pytest.raises(cl.InputError, match=message):
        category.slp_sustain(ST | change, TR)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [(0, 6, "control code"), (0, 0.5, "control code"), (3, np.nan, "a unit"), (6, 1, "one 1")],
)
def test_bad_trials(column, value, message):
    tr = TR.copy()
    tr[1, column] = value
    with pytest.raises(cl.InputError, match=f"row 2.*{message}"):
        category.slp_sustain(ST, tr)
