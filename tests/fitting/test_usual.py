"""What a fit frees and counts by default: directions, signs, and vectors that the data decide."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import cuelearn as cl
from cuelearn import category, xsl
from cuelearn.cli import main
from cuelearn.fitting.estimation import Fitter


def read(frame, **more):
    scale = {"x": (0, 1), "y": (0, 1)}
    roles = {"learner": "who", "response": "said", "continuous": scale}
    return category.Trials.from_frame(frame, ["x", "y"], "kind", **roles | more)


@pytest.fixture(scope="module")
def frame():
    """One person has a slanted bound, and the other says B below 0.4 on y."""
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 400))
    who = np.arange(400) // 200
    z = np.where(who, 0.4 - y, -0.8 * x + 0.6 * y + 0.1) + rng.normal(0, 0.15, 400)
    kind, said = np.where([y > x, z > 0], "B", "A")
    return pd.DataFrame({"who": who, "x": x, "y": y, "kind": kind, "said": said})


def probit(rows, columns):
    """The loss and slopes of a probit regression, which is the same model in other terms."""
    X, sign = rows[columns].assign(one=1).to_numpy(), np.where(rows["said"] == "B", 1, -1)
    found = optimize.minimize(lambda b: -stats.norm.logcdf(sign * (X @ b)).sum(), X[0] * 0)
    return found.fun, found.x[:-1]


def test_a_bound_is_a_probit_regression_and_counts_as_many_parameters(frame):
    rows = frame.query("who == 0")
    best = cl.fit(category.DecisionBound(), read(rows), lapse=0, restarts=1)
    loss, slopes = probit(rows, ["x", "y"])
    assert (best.n_params, best.notes) == (3, [])
    assert best.bic == pytest.approx(3 * np.log(200) + 2 * loss, abs=1e-3)
    weights = [best.params["weights[x]"], best.params["weights[y]"]]
    np.testing.assert_allclose(weights, slopes / np.linalg.norm(slopes), atol=2e-3)
    assert np.linalg.norm(weights) == pytest.approx(1)


def test_a_rule_is_tried_on_both_sides(frame):
    rows = frame.query("who == 1")
    best = cl.fit(category.DecisionBound(dimension="y"), read(rows), lapse=0, restarts=1)
    assert (best.params["side"], best.n_params, best.notes) == (-1, 2, [])
    assert best.loss == pytest.approx(probit(rows, ["y"])[0], abs=1e-3)


def test_guessing_counts_its_bias_and_no_lapse(frame):
    said = np.resize(list("AAABBC"), 120)
    best = cl.fit(category.Guessing(), read(frame[:120].assign(said=said, kind=said[::-1])))
    assert list(best.params.values()) == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=2e-3)
    assert best.bic == pytest.approx(2 * np.log(120) + 240 * stats.entropy([3, 2, 1]), abs=1e-3)
    assert cl.fit(category.Guessing(), read(frame), []).bic == pytest.approx(800 * np.log(2))
    own_labels = {name: frame[name] + frame["who"].astype(str) for name in ("kind", "said")}
    with pytest.raises(cl.InputError, match="the same categories"):
        cl.fit(category.Guessing(), read(frame.assign(**own_labels)))


@pytest.mark.parametrize("options", [{}, {"dimension": "y"}])
def test_each_persons_fit_can_be_resumed_and_run(frame, options, tmp_path):
    model, trials = category.DecisionBound(**options), read(frame)
    quick = {"restarts": 1, "max_generations": 3, "checkpoint": tmp_path / "fits.jsonl"}
    fits = cl.fit_each(model, trials, **quick)
    pd.testing.assert_frame_equal(cl.fit_each(model, trials, **quick), fits)
    p = category.run(model, trials, params=fits).trials["p_response"]
    np.testing.assert_allclose(-np.log(p).groupby(frame["who"]).sum(), fits["loss"])


def test_the_command_frees_the_same(frame, tmp_path):
    frame.query("who == 1").to_csv(tmp_path / "in.csv", index=False)
    models = ["decision-bound", "decision-bound,dimension=y", "guessing"]
    words = "--dimensions x,y --continuous x,y --label kind --response said --restarts 1 --cv none"
    words = [*words.split(), *(f"--model={model}" for model in models)]
    out = tmp_path / "out.csv"
    assert main(["category", "compare", str(tmp_path / "in.csv"), *words, "-o", str(out)]) == 0
    assert pd.read_csv(out, index_col="model")["n_params"][models].tolist() == [4, 3, 1]


@pytest.mark.parametrize(("extra", "n_params"), [([], 2), ([[1]], 3)])
def test_bayesian_decay_frees_delta_only_where_words_differ_in_frequency(extra, n_params):
    orders = [[[1, 2], [3, 4], [1, 3], [2, 4]], [[1, 2], [2, 3], [3, 1], *extra]]
    data = [xsl.Condition(order, order, {1: 0.8, 2: 0.6}) for order in orders]
    assert Fitter.make(xsl.BayesianDecay(), data, None, None, 0).space.n_params == n_params
    losses = cl.sweep(xsl.BayesianDecay(), data, {"alpha": [0.5, 1], "delta": [1, 4]})
    assert np.isclose(*losses) == (n_params == 2)


def test_a_noisy_likelihood_is_noted():
    people = category.simulate(category.Diva(), category.studies.shepard(8, 2, types=[2])).data
    few, many = (cl.fit(category.Diva(), people, [], lapse=0.3, n_sim=n) for n in (1, 300))
    assert ["raise n_sim" in repr(best) for best in (few, many)] == [True, False]


def test_a_stochastic_fit_to_curves_counts_learners_as_runs():
    people = category.simulate(category.Gcm(), category.studies.shepard(60, 1, types=[1, 2]))
    curves = people.curve(["type", "block"])
    both = people.data.with_curves(curves, ["type", "block"], error="observed_error")

    def settings(**options):
        task = Fitter.make(
            category.Diva(), both, None, options.pop("objective", None), 0, **options
        )
        return task.problem.n_sim, task.effort.tol

    assert settings() == (9, 1e-3)
    assert settings(objective="likelihood") == (500, 1e-3)
    assert settings(n_sim=40, tol=1e-5) == (40, 1e-5)
