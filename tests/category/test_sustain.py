import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import cuelearn as cl
from cuelearn import category
from tests.category import oracles
from tests.category.oracles import DIMENSIONS, experiment, read

MODEL = category.Sustain(r=3, beta=2, d=6, eta=0.2, tau=0.7, lambda_={"kind": 2.5, "size": 1.5})


def same(a, b, columns, atol=1e-9):
    for name in columns:
        assert_allclose(a[name].astype(float), b[name].astype(float), 0, atol, err_msg=name)


@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    r=st.floats(0, 12),
    beta=st.floats(0, 20),
    eta=st.floats(0.01, 0.6),
    maxcat=st.sampled_from([None, 4]),
    recompute=st.booleans(),
    groups=st.booleans(),
)
def test_equals_the_oracle_with_every_extension(seed, groups, **params):
    frame, model = experiment(seed, groups=groups), dataclasses.replace(MODEL, **params)
    run = category.run(model, read(frame), regressors=True)
    expected, final = oracles.sustain(model, frame)
    own = expected.columns.intersection(["p_A", "p_B", "p_C", "p_Y", "p_Z"])
    expected.loc[frame["ask"] == "kind", own] = expected[own].fillna(0)
    same(run.trials, expected, expected.columns)
    clusters = [cluster for positions in final.values() for cluster in positions]
    assert_allclose(run.clusters.filter(regex="^colour="), [c["colour"] for c in clusters])
    assert_allclose(run.clusters["size"], [2 + 10 * c["size"][0] for c in clusters])


@pytest.mark.parametrize(
    "large", [{"r": 400}, {"beta": 2000}, {"d": 5000}, {"r": 150, "beta": 150}]
)
def test_large_parameters(large):
    frame, model = experiment(0, 3), dataclasses.replace(MODEL, **large)
    same(category.run(model, read(frame)).trials, oracles.sustain(model, frame)[0], ["p_correct"])


def test_corners_of_the_fitting_box_are_finite():
    corners = np.meshgrid([0, 20, 1e4], [0, 20, 1e4], [0, 50, 1e4], [0, 1], [0, 1, 1e4])
    varied = dict(zip(["r", "beta", "d", "eta", "lambda_"], map(np.ravel, corners), strict=True))
    model = category.Sustain()
    for trials in (read(experiment(1, 2)), category.studies.shepard(1, 100, types=[6])):
        p = model.predict(trials, model.candidates(varied), "correct", 1, 0)
        assert ((p >= 0) & (p <= 1)).all()


def test_known_values(shepard_600):
    run = category.run(category.Sustain(), shepard_600)
    assert_allclose(run.trials["p_A"], run.trials["p1"], rtol=0, atol=1e-9)
    errors = [0.016771, 0.06677, 0.105067, 0.109583, 0.117247, 0.191072]
    assert_allclose(run.curve("type")["error"], errors, atol=1e-6)
    final = run.trials.groupby(["type", "learner"])["n_clusters"].last()
    assert final.groupby("type").agg(lambda n: n.mode()[0]).tolist() == [2, 4, 6, 6, 6, 8]
    assert len(run.clusters) == final.sum()
    loss = cl.sweep(category.Sustain(), shepard_600, {"r": [9.01245]})
    assert loss[0] == pytest.approx(0.06269287, abs=1e-8)


def test_equals_slp_sustain_on_mixed_trials():
    frame = experiment(2, inference=False).dropna(subset=DIMENSIONS).sort_values("who")
    first = ~frame["who"].duplicated()
    frame.loc[first, "told"] = True
    ctrl = 3 * frame["kind"].isna() + 2 * ~frame["told"] + first
    names = list(oracles.NOMINAL)
    tr = np.column_stack([ctrl, *(pd.get_dummies(frame[name]) for name in [*names, "kind"])])
    settings = {"r": 3, "beta": 2, "d": 6, "eta": 0.2, "tau": 0.7}
    layout = {"lambda": [1, 2, 3], "dims": [3, 2, 3], "colskip": 1}
    out = category.slp_sustain(settings | layout, tr, xtdo=True, ties="first")["xtdo"]
    model = category.Sustain(**settings, lambda_=[1, 2, 3])
    result = category.run(model, read(frame, names, continuous=None)).trials
    assert_array_equal(result[["winner", "activation", "recognition", "endorsement"]], out[:, -4:])
    p = out[:, -7:-4]
    assert_allclose(result[["p_A", "p_B", "p_C"]], p / p.sum(axis=1, keepdims=True))


def test_renaming_and_reordering_change_nothing():
    frame = experiment(3)
    renamed = frame.assign(
        who=-frame["who"],
        kind=frame["kind"].map({"A": 3, "B": 1, "C": 2}),
        colour=frame["colour"].map({"red": "a", "blue": "z", "green": "m"}),
    ).sort_values("who", kind="stable")
    a = category.run(MODEL, read(frame)).trials
    b = category.run(MODEL, read(renamed, DIMENSIONS[::-1])).trials.loc[frame.index]
    same(a, b, ["p_correct", "winner", "recognition"], 1e-12)


def test_predict_equals_run_for_every_candidate():
    trials = MODEL.simulate(read(experiment(4, groups=True)), 0)
    varied = {"eta": np.linspace(0, 1, 11), "lambda_[kind]": np.linspace(1, 4, 11)}
    for target in ("correct", "response"):
        p = MODEL.predict(trials, MODEL.candidates(varied), target, 5, 0)
        for c in (0, 4, 10):
            model = MODEL.replace({name: values[c] for name, values in varied.items()})
            rows = category.run(model, trials).trials.sort_values("who", kind="stable")
            assert_array_equal(p[c], [rows[f"p_{target}"].dropna()])


def test_candidates_share_random_ties_and_runs_do_not():
    model, trials = category.Sustain(ties="random"), category.studies.shepard(2, 4, types=[6])
    p = model.predict(trials, model.candidates({"r": np.full(3, model.r)}), "correct", 4, 7)
    assert p.shape == (3, 4, len(trials))
    assert_array_equal(p[0], p[2])
    assert not np.array_equal(p[0, 0], p[0, 1])
    assert_array_equal(p[0, 0], category.run(model, trials, n_sim=1, seed=7).trials["p_correct"])
    assert_allclose(p[0].mean(0), category.run(model, trials, n_sim=4, seed=7).trials["p_correct"])


@pytest.mark.parametrize("groups", [False, True])
def test_going_on_equals_one_run(groups):
    frame = experiment(5, groups=groups)
    # Each part lacks a value, and the second has fewer learners and categories.
    late = (frame.groupby("who").cumcount() >= 12) & (frame["who"] > 1)
    frame.loc[late, "kind"] = frame["kind"].replace("C", "A")
    frame.loc[late, "colour"] = frame["colour"].replace("blue", "red")
    frame.loc[~late, "shape"] = frame["shape"].replace("circle", "square")
    whole = category.run(MODEL, read(frame), regressors=True)
    state = pickle.loads(pickle.dumps(category.run(MODEL, read(frame[~late])).state))
    rest = category.run(MODEL, read(frame[late]), state=state, regressors=True)
    same(rest.trials, whole.trials[late], whole.trials.columns.difference(frame.columns))
    later = sorted(set(frame["who"][late]))
    same(rest.clusters, whole.clusters.query("who in @later"), whole.clusters.columns)
    same(rest.state.tuning, whole.state.tuning.loc[later], whole.state.tuning.columns)
    with pytest.raises(cl.InputError, match="no learner with who = 0"):
        category.run(MODEL, read(frame), state=rest.state)
    with pytest.raises(cl.InputError, match="must have the dimensions"):
        category.run(MODEL, read(frame, DIMENSIONS[::-1]), state=state)


def test_a_test_phase_without_labels_can_follow():
    frame = experiment(6, 2, inference=False)
    probe = frame.drop_duplicates("who").assign(kind=None, told=False)
    state = category.run(MODEL, read(frame)).state
    whole = category.run(MODEL, read(pd.concat([frame, probe]))).trials.tail(2)
    same(category.run(MODEL, read(probe), state=state).trials, whole, ["p_A", "p_B", "p_C"])


def test_hundreds_of_units_and_over_a_thousand_clusters():
    n = 1100
    frame = pd.DataFrame({"a": np.arange(n) % 100, "b": np.arange(n) // 11, "c": np.arange(n) % 7})
    trials = category.Trials.from_frame(pd.concat([frame, frame]), ["a", "b", "c"])
    run = category.run(category.Sustain(tau=1, eta=0.001), trials)
    assert_array_equal(run.trials["winner"], np.tile(np.arange(n) + 1, 2))
    assert run.clusters.shape == (n, 2 + 2 * 207)


def test_refusals():
    frame = experiment(7, 2)
    frame.loc[5, "size"] = 13
    with pytest.raises(cl.InputError, match=r"'size', row 6, has 13.*2 to 12"):
        category.run(MODEL, read(frame))
    for tuning in ({"color": 2}, [1, 2]):
        with pytest.raises(cl.InputError, match="lambda_ must have an entry for each of colour"):
            category.run(category.Sustain(lambda_=tuning), read(experiment(7, 2)))
    for bad in ({"eta": 2}, {"ties": "last"}, {"maxcat": -1}, {"lambda_": [-1]}):
        with pytest.raises(cl.InputError, match=next(iter(bad))):
            category.Sustain(**bad)
