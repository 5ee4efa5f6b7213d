import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category, xsl
from cuelearn.fitting.problem import Problem

RW = xsl.RescorlaWagner()
ONE = {"beta": [0.1]}


def test_the_binomial_loss(exact):
    table = xsl.run(RW, exact).to_frame()
    a, p, n = table["accuracy"], table["perf"], table["condition"].str[1].astype(int) + 10
    expected = -(n * (a * np.log(p) + (1 - a) * np.log(1 - p))).sum()
    assert cl.sweep(RW, exact, ONE, "binomial")[0] == pytest.approx(expected, rel=1e-12)


def test_the_likelihood_of_choices_with_a_lapse_and_a_floor():
    responses = [("p", 0, 1), ("q", 0, 2), ("p", 1, 1), ("q", 0, 3), ("q", 1, None)]
    test = xsl.ForcedChoice([1, 2], [[1, 2, 3], [1, 2]])
    condition = xsl.Condition([[1], [1, 2]], [[1], [1, 2]], test=test, responses=responses)
    p, chance = np.array([2 / 3, 1 / 3, 1 / 2, 0]), np.array([1 / 3, 1 / 3, 1 / 2, 1 / 3])
    losses = cl.sweep(xsl.Cooccurrence(), condition, {"lapse": [0, 0.3]}, "likelihood")
    expected = [-np.log(np.maximum(p, 1e-10)).sum(), -np.log(0.7 * p + 0.3 * chance).sum()]
    np.testing.assert_allclose(losses, expected, rtol=1e-12)


def test_a_stochastic_likelihood_averages_whole_sequences():
    model = category.Sustain(ties="random")
    trials = category.simulate(model, category.studies.shepard(2, 40, types=[6])).data
    p = model.predict(trials, model.candidates(), "response", 7, 0)[0].reshape(7, 2, -1)
    assert np.ptp(p, axis=0).max() > 0
    logs = np.log(np.maximum(p, 1e-10)).sum(axis=2)
    expected = -(np.logaddexp.reduce(logs, axis=0) - np.log(7)).sum()
    loss = Problem.make(model, trials, "likelihood", 0, n_sim=7).plain().own_loss()
    assert loss == pytest.approx(expected, rel=1e-12)


def test_a_users_own_objective(exact):
    table = xsl.run(RW, exact).to_frame()
    absolute = cl.sweep(RW, exact, ONE, lambda p, items: abs(p - items["accuracy"]).sum())
    assert absolute[0] == pytest.approx(abs(table["perf"] - table["accuracy"]).sum())
    losses = cl.sweep(RW, exact, {"beta": [0.1, 50]}, np.nansum)
    assert losses.tolist() == [pytest.approx(table["perf"].sum()), np.inf]


def test_the_index_is_kept_and_an_optional_parameter_is_turned_on(exact):
    losses = cl.sweep(RW, exact, pd.DataFrame({"phi": [1, 4]}, ["a", "b"]))
    assert losses["b"] == pytest.approx(xsl.run(xsl.RescorlaWagner(phi=4), exact).sse, abs=1e-12)
    assert cl.sweep(RW, exact, {"C": []}).empty


def test_every_candidate_sees_the_same_random_numbers(exact):
    losses = cl.sweep(xsl.ProposeButVerify(), exact, {"alpha": [0.5] * 20}, n_sim=5)
    assert losses.nunique() == 1
    assert (
        cl.sweep(xsl.ProposeButVerify(), exact, {"alpha": [0.5]}, n_sim=5, seed=1)[0] != losses[0]
    )


def test_an_executor_gives_the_same_losses(exact):
    candidates = {"beta": np.linspace(0, 0.5, 73)}
    with ThreadPoolExecutor(3) as executor:
        assert cl.sweep(RW, exact, candidates, executor=executor).equals(
            cl.sweep(RW, exact, candidates)
        )


def test_memory_does_not_grow_with_the_candidates_beyond_the_result(exact):
    peaks = []
    for n in (16, 10_000, 100_000):
        candidates = pd.DataFrame({"beta": np.linspace(0, 0.3, n)})
        tracemalloc.start()
        cl.sweep(RW, exact, candidates)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 90_000 * 8 * 3  # the predictions would be 48 floats for each


@pytest.mark.parametrize(
    ("candidates", "options", "message"),
    [
        ({"gamma": [1]}, {}, "no parameter 'gamma'; it has C, alpha, beta, lambda_, phi"),
        ({"C": [1, 2]}, {}, "C in row 1"),
        ({"C": [1, np.nan, 0]}, {}, "C in row 1"),
        ({"C": ["1"]}, {}, "must be numbers"),
        ({"lapse": [0.1]}, {"objective": sum}, "gets no lapse rate"),
        (ONE, {"objective": "rmse"}, "'sse', 'binomial', 'likelihood'"),
        (ONE, {"objective": "likelihood"}, "nothing to score"),
        (ONE, {"objective": lambda p: p}, "one number"),
        (ONE, {"rep": 2}, "unknown option 'rep'"),
        (ONE, {"executor": 4}, "executor"),
    ],
)
def test_bad_input_is_named(exact, candidates, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.sweep(RW, exact, candidates, **options)
