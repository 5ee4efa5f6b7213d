"""The prototype, decision bound, DIVA, COVIS and guessing. Their reference cases are next door."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuelearn as cl
from cuelearn import category
from tests.category import oracles, plain_rivals

NAMES = ["a", "b", "c"]


def numeric(n_categories=2, n=90):
    """Three interleaved learners. The first dimension is nominal, with two values."""
    rng = np.random.default_rng(n_categories)
    frame = pd.DataFrame({"a": rng.integers(2, size=n), "b": rng.random(n), "c": rng.random(n)})
    kind = ((1 - frame["b"] + 0.3 * frame["a"]) / 1.3 * n_categories).astype(int)
    return frame.assign(kind=kind, who=rng.integers(3, size=n), told=rng.random(n) < 0.85)


def read(frame, continuous="bc", **more):
    roles = {"learner": "who", "feedback": "told", "continuous": dict.fromkeys(continuous, (0, 1))}
    return category.Trials.from_frame(frame, NAMES, "kind", **roles | more)


def learners(frame):
    for _, rows in frame.groupby("who"):
        told = [k if given else None for k, given in zip(rows["kind"], rows["told"], strict=True)]
        yield rows.index, rows[NAMES].to_numpy(float), told


def given_diva(n_categories, **params):
    rng = np.random.default_rng(0)
    V, U = rng.uniform(-1, 1, (4, 2)), rng.uniform(-1, 1, (n_categories, 3, 3))
    return category.Diva(num_hids=2, in_wts=V, out_wts=U, **params)


@pytest.mark.parametrize(("r", "p"), [(1, 1), (1, 2), (2, 1), (2, 2)])
def test_prototype_equals_its_plain_version(r, p):
    frame = oracles.experiment(r + 2 * p, 4, inference=False, groups=r == p)
    model = category.Prototype(4, [1, 2, 0.5, 4], r_metric=r, p=p)
    expected = oracles.exemplar_model(plain_rivals.prototype, model, frame)
    ours = category.run(model, oracles.read(frame)).trials
    assert_allclose(ours[expected.columns], expected, 0, 1e-9)


def test_prototypes_are_reported_in_the_tables_units():
    frame = pd.DataFrame({"size": [10, 30, 20, 40], "hue": list("rrgg"), "kind": list("BABB")})
    trials = category.Trials.from_frame(frame, ["size", "hue"], "kind", continuous=["size"])
    found = category.run(category.Prototype(), trials).clusters
    assert_allclose(found[["kind=B", "size", "hue=g"]], [[1, 70 / 3, 2 / 3], [0, 30, 0]])


@pytest.mark.parametrize(
    ("model", "plain", "n"),
    [
        (category.DecisionBound([1, -3, 0.5], -0.2, 0.3, side=-1), plain_rivals.decision_bound, 2),
        (category.Guessing([1, 5, 2]), plain_rivals.guessing, 3),
        (given_diva(2, phi=0.1), plain_rivals.diva, 2),
        (given_diva(5, phi=0.3, beta_val=40, continuous=True), plain_rivals.diva, 5),
    ],
    ids=["bound", "guessing", "logistic diva", "linear diva with focus at its cap"],
)
def test_equal_their_plain_versions(model, plain, n):
    frame = numeric(n)
    ours = category.run(model, read(frame, "abc")).trials[[f"p_{k}" for k in range(n)]]
    for index, stimuli, told in learners(frame):
        assert_allclose(ours.loc[index], list(plain(model, stimuli, told, n)), 0, 1e-9)


@pytest.mark.parametrize("lambda_", [0.7, 60])
def test_covis_agrees_with_its_plain_version(lambda_):
    frame, rng, n = numeric(), np.random.default_rng(0), 6000
    rules = {"decbound": 0.45, "corcon": 0.3, "errcon": 0.2, "perscon": 2, "lambda_": lambda_}
    procedural = {"sigma_p": 0.05, "betaw": 9, "nmda": 0.02, "sconst": 0.1}
    model = category.Covis(0.15, 1.8, 0.2, **rules, **procedural, etrust=0.8, ocp=0.05)
    ours = category.run(model, read(frame), n_sim=n).trials["p_1"]
    for index, stimuli, told in learners(frame):
        plain = np.mean(list(plain_rivals.covis(model, stimuli, told, rng, n)), axis=1)
        assert_allclose(ours[index], plain, 0, 4 * np.sqrt(0.5 / n))


@pytest.mark.parametrize(
    ("model", "errors", "sse"),
    [
        (category.Diva(), [0.012, 0.091, 0.083, 0.124, 0.137, 0.592], 2.83),
        (category.Covis(), [0.025, 0.280, 0.262, 0.250, 0.274, 0.280], 2.62),
        (category.Covis(oep=0.3), [0.027, 0.125, 0.114, 0.110, 0.119, 0.124], 0.35),
        (category.Prototype(10), [0.0448, 0.5220, 0.2837, 0.1365, 0.3451, 0.5230], 7.355242),
        (
            category.DecisionBound(noise=0.25, dimension="x1"),
            [0.0228, 0.5, 0.2614, 0.2614, 0.2614, 0.5],
            7.025098,
        ),
    ],
    ids=["diva", "covis", "covis with less trust", "prototype", "bound"],
)
def test_known_values(shepard_600, model, errors, sse):
    trials = shepard_600
    if isinstance(model, category.DecisionBound):
        trials = category.Trials.from_frame(
            trials.frame, ["x1", "y1", "z1"], "label", learner="learner", continuous=["x1"]
        ).with_curves(cl.datasets.load("nosof94"), ["type", "block"], error="error")
    run = category.run(model, trials, n_sim=4)
    assert_allclose(run.curve("type")["error"], errors, 0, 0.015 if model.stochastic else 5e-5)
    loss = cl.sweep(model, trials, pd.DataFrame(index=[0]), n_sim=4)[0]
    assert loss == pytest.approx(sse, abs=0.15 if model.stochastic else 1e-6)


@pytest.mark.parametrize("model", [category.Diva(), category.Covis(oep=0.3, sconst=0.05)], ids=str)
def test_a_learners_draws_do_not_depend_on_the_other_lanes(model):
    frame = numeric()
    among = category.run(model, read(frame), n_sim=3).trials.query("who == 0")
    alone = category.run(model, read(frame.query("who == 0")), n_sim=3).trials
    assert_array_equal(among["p_1"], alone["p_1"])


@pytest.mark.parametrize("model", [category.Diva(), category.Covis(), category.DecisionBound()])
def test_data_that_a_model_cannot_take_is_refused_with_the_reason(model):
    frame, name = numeric(), type(model).__name__
    gap = frame.assign(b=frame["b"].mask(frame.index == 4))
    refused = [
        (read(gap, "abc"), f"'b', row 5, is missing; .* {name} has no rule"),
        (read(frame.assign(a=frame["who"])), f"{name} needs .* 'a' is nominal, with 3 values"),
        (read(frame.assign(ask="a"), queried="ask"), "category only"),
    ]
    if name != "Diva":
        refused.append((read(numeric(3), "abc"), "exactly two categories.* has 3: 0, 1, 2"))
        refused.append((read(frame.assign(kind="A"), "abc"), "exactly two categories.* has 1"))
    if name == "DecisionBound":
        refused.append((read(frame), "are continuous, and 'a' is nominal"))
        assert category.run(category.DecisionBound(dimension="c"), read(gap)).trials["p_1"].all()
    for trials, message in refused:
        with pytest.raises(cl.InputError, match=message):
            category.run(model, trials)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("DecisionBound", {"weights": [0, 0, 0]}, "weights must have an entry other than 0"),
        ("DecisionBound", {"side": 0.5}, "side must be one of 1, -1"),
        ("DecisionBound", {"dimension": "z"}, "dimension must be one of 'a', 'b', 'c'"),
        ("DecisionBound", {"dimension": "a", "weights": [1, 1, 1]}, "not both"),
        ("Diva", {"num_hids": 2.5}, "num_hids must be a whole number"),
        ("Diva", {"in_wts": np.ones((4, 3))}, "give in_wts and out_wts both"),
        ("Diva", {"in_wts": [[1], [1, 2]], "out_wts": [1]}, "in_wts must be an array"),
        ("Diva", {"in_wts": np.ones((4, 3)), "out_wts": np.ones((4, 3, 2))}, r"shape \(2, 4, 3\)"),
        ("Covis", {"decbound": 1.5}, "decbound must be"),
        ("Covis", {"sconst": 0}, "sconst must be"),
        ("Covis", {"scups": [[0, 1]]}, "each row of scups"),
    ],
)
def test_bad_settings_are_named(name, params, message):
    with pytest.raises(cl.InputError, match=message):
        category.run(getattr(category, name)(**params), read(numeric(), "abc"))


def test_a_linear_diva_can_diverge():
    with pytest.raises(cl.DivergenceError, match="lower learning_rate"):
        category.run(category.Diva(3, continuous=True), read(numeric()), n_sim=1)
