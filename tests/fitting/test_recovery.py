import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category, xsl
from tests.fitting.known import Coin, answers

RW = xsl.RescorlaWagner()


def test_parameters_and_models_are_recovered_from_enough_people(designs):
    crowd = [xsl.Condition(c.words, c.objects, n_subj=1000) for c in designs[:2]]
    quick = {"restarts": 1, "lapse": 0}
    recovery = cl.recover(RW, crowd, {"C": (0.5, 1)}, n=8, truth={"C": (0.6, 0.95)}, **quick)
    assert recovery.correlations["C"] > 0.95
    assert recovery.estimates["true"].between(0.6, 0.95).all()
    models = {"present": RW, "all": xsl.RescorlaWagner(outcomes="all")}
    free = {name: {"beta": (0.2, 0.3)} for name in models}
    counts = cl.recover_models(models, crowd, free, "binomial", n=3, **quick)
    assert counts.to_numpy().tolist() == [[3, 0], [0, 3]]
    counts = cl.recover_models(models, crowd, free, "sse", n=1, **quick)
    assert counts.to_numpy().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ({}, 0, 0.2),
        ({"free": {"lapse": (0.3, 0.6)}}, 0.3, 0.6),
        ({"truth": {"lapse": (0, 1)}}, 0, 1),
    ],
)
def test_true_lapse_rates_are_plausible_and_are_simulated(options, low, high):
    call = {"free": [], "n": 20, "restarts": 1, "tol": 1e-4} | options
    found = cl.recover(Coin(p=1), answers([1000, 1000]), **call).estimates
    assert found["true"].between(low, high).all()
    assert np.ptp(found["true"]) > 0.7 * (high - low)
    np.testing.assert_allclose(found["estimate"], found["true"], atol=0.07)


def test_a_likelihood_simulates_each_person_in_turn():
    found = cl.recover(Coin(), answers([2, 2], [2000, 2000]), n=10, lapse=0, restarts=1).estimates
    np.testing.assert_allclose(
        found["estimate"][::2] * 4, (found["estimate"][::2] * 4).round(), 0, 0.01
    )
    np.testing.assert_allclose(found["estimate"][1::2], found["true"][1::2], atol=0.025)


@pytest.mark.parametrize("n_learners", [1, 20])
def test_each_mean_is_drawn_from_its_own_n(n_learners):
    means = pd.DataFrame({"block": [1, 2], "error": 0.5, "n": [10, 1000]})
    design = category.studies.shepard(n_learners, 2, types=[1])
    trials, model = design.with_curves(means, "block", error="error", n="n"), category.Gcm(5)
    p = 0.6 * category.run(model, trials).curve()["accuracy"] + 0.2
    drawn = [model.simulate(trials, seed, 0.4).accuracies() for seed in range(150)]
    assert drawn[0].n.tolist() == [10, 1000]
    z = (np.array([d.observed for d in drawn]) - p.to_numpy()) / np.sqrt(
        p * (1 - p) / means["n"]
    ).array
    np.testing.assert_allclose([z.mean(axis=0), z.std(axis=0)], [[0, 0], [1, 1]], atol=0.2)


def test_means_of_stopped_learners_count_their_own_responses():
    means = pd.DataFrame({"block": [1], "error": 0.5})
    trials = category.studies.shepard(3, 2, types=[1]).with_curves(
        means, "block", error="error", n=9
    )
    stopped = category.simulate(category.Sustain(), trials, criterion=0.5).data
    assert stopped.accuracies().n.tolist() == [48]


def test_the_criterion_decides_between_nested_models():
    # Twice the free coin's gain on a fair one is χ²(1), which passes 2 in 16% of simulations
    # and log(2,000) in 0.6%.
    models, free = {"fair": Coin(), "free": Coin()}, {"fair": []}
    call = {"n": 30, "lapse": 0, "restarts": 1, "truth": {"free": {"p": (0.6, 0.7)}}}
    wins = {}
    for criterion in (None, "aic", "loss"):
        table = cl.recover_models(models, answers([1000, 1000]), free, criterion=criterion, **call)
        assert table.loc["free"].tolist() == [0, 30]
        wins[criterion] = table.loc["fair", "free"]
    assert wins[None] == 0 < wins["aic"] < 10 < 25 < wins["loss"]


def test_models_that_tie_share_the_count():
    table = cl.recover_models(
        {"a": Coin(), "b": Coin()}, answers([5, 5]), {"a": [], "b": []}, n=3, lapse=0
    )
    assert table.to_numpy().tolist() == [[1.5, 1.5]] * 2


def test_only_what_is_free_has_a_truth():
    data = answers([5, 5])
    with pytest.raises(cl.InputError, match="only free parameters"):
        cl.recover(Coin(), data, [], truth={"p": (0, 1)})
    with pytest.raises(cl.InputError, match="there are none"):
        cl.recover(Coin(), data, [], lapse=0)
    with pytest.raises(cl.InputError, match="truth must map the names of models"):
        cl.recover_models([Coin()], data, truth={"p": (0, 1)})


def test_the_truth_follows_from_the_seed_and_the_correlation_from_both():
    call = {"n": 6, "lapse": 0, "restarts": 1}
    a, b = (cl.recover(Coin(), answers([2, 2]), seed=seed, **call) for seed in (0, 1))
    assert set(a.estimates["true"]).isdisjoint(b.estimates["true"])
    r = np.corrcoef(a.estimates["true"], a.estimates["estimate"])[0, 1]
    assert a.correlations["p"] == pytest.approx(r)
    assert r < 0.999


def test_true_values_that_diverge_are_drawn_again(designs):
    call = {"n": 6, "restarts": 1, "max_generations": 1, "reps": 9}
    assert cl.recover(RW, designs[0], {"beta": (0, 8)}, **call).estimates["true"].max() < 2
    with pytest.raises(cl.DivergenceError, match="diverges all over"):
        cl.recover(RW, designs[0], {"beta": (50, 60)}, **call)
