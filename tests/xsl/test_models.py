import os
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import xsl
from tests.cases import reference
from tests.xsl import oracles

AMBIGUOUS = xsl.Condition([[1, 2], [3, 4]], [[2, 1], [3, 4]], accuracy=[0.5] * 4)


def condition_of(case):
    given = case["condition"]
    return xsl.Condition(**given | {"test": given["test"] and xsl.ForcedChoice(**given["test"])})


@pytest.mark.parametrize(
    "case", reference("xsl") + reference("xsl_rivals") + reference("more_rivals", "condition")
)
def test_reference_cases(case):
    name, params = ("RescorlaWagner", case["model"])
    if "params" in case:
        name, params = case["model"], case["params"]
    model, expected = getattr(xsl, name)(**params), case["expected"]
    settings = {"reps": case["reps"], "n_sim": expected.get("n_sim", 1)}
    fit = xsl.run(model, condition_of(case), **settings).fits[0]
    assert fit.matrix["word"].to_numpy().tolist() == expected["words"]
    assert fit.matrix["object"].to_numpy().tolist() == expected["objects"]
    np.testing.assert_allclose(fit.perf, expected["perf"], 0, expected.get("tolerance", 1e-9))
    if model.stochastic:
        assert fit.responses.shape == (expected["n_sim"], len(fit.perf))
        pooled = xsl.run(model, condition_of(case), pool=True, **settings).fits[0]
        np.testing.assert_allclose(pooled.perf, expected["pooled_perf"], 0, expected["tolerance"])
    else:
        np.testing.assert_allclose(fit.matrix, expected["matrix"], 0, 1e-9)
        assert fit.sse == pytest.approx(expected["sse"], abs=1e-9)


def test_the_examples_of_the_r_manual():
    run = xsl.run(xsl.RescorlaWagner(C=1, alpha=1, beta=0.1, lambda_=3), AMBIGUOUS)
    np.testing.assert_allclose(run.fits[0].matrix, np.kron(np.eye(2), np.full((2, 2), 0.9)))
    assert run.fits[0].responses.tolist() == [[0.5] * 4]
    assert run.sse == run.unweighted_sse == 0
    run = xsl.run(xsl.RescorlaWagner(0.98, 1, 0.3, 1, outcomes="all", phi=5), AMBIGUOUS)
    np.testing.assert_allclose(run.fits[0].perf, [0.4042738] * 2 + [0.4065287] * 2, atol=1e-7)
    np.testing.assert_allclose(np.diag(run.fits[0].matrix), [0.28812, 0.28812, 0.294, 0.294])
    assert run.sse == pytest.approx(0.03580079, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "sse", "unweighted"),
    [
        ({}, 0.504412445456, 0.650163484223),
        ({"outcomes": "all"}, 0.400239774659, 0.510760015258),
        ({"cues": "objects"}, 0.499435571341, 0.639068249189),
        ({"outcomes": "all", "phi": 5}, 1.176469592434, 1.511211348173),
        ({"outcomes": "all", "cues": "objects", "phi": 5}, 1.217126232886, 1.564934844280),
    ],
)
def test_known_errors_of_rescorla_wagner(conditions, options, sse, unweighted):
    run = xsl.run(xsl.RescorlaWagner(C=0.98, **options), conditions)
    assert (run.sse, run.unweighted_sse) == pytest.approx((sse, unweighted), abs=1e-11)


@pytest.mark.parametrize(
    ("model", "pool", "sse"),
    [
        (xsl.Cooccurrence(1), False, 0.500368462),
        (xsl.Cooccurrence(0.98), False, 0.500240744),
        (xsl.UncertaintyFamiliarity(0.1, 0.98, 1), False, 0.505670592),
        (xsl.Fazly(1e-5, 8500), False, 2.671458884),
        (xsl.Kalman(0.01, 1, 1), False, 1.262897639),
        (xsl.Kalman(0.01, 1, 1, "full", "all"), False, 0.820673025),
        (xsl.ProposeButVerify(0.1, 0.5), False, 0.43),
        (xsl.ProposeButVerify(0.1, 0.5), True, 1.48),
        (xsl.Pursuit(0.2, 0.3, 0.05), False, 1.24),
        (xsl.Pursuit(0.2, 0.3, 0.05), True, 3.48),
        (xsl.BayesianDecay(), False, 3.712160816),
        (xsl.Tilles(), False, 1.418665771),
        (xsl.GuessAndTest(), False, 0.51),
        (xsl.GuessAndTest(), True, 1.32),
        (xsl.UncertaintySampling(), False, 0.40),
        (xsl.UncertaintySampling(), True, 0.39),
    ],
    ids=str,
)
def test_known_errors_of_the_rivals(conditions, model, pool, sse):
    run = xsl.run(model, conditions, pool=pool)
    assert run.sse == pytest.approx(sse, abs=0.04 if model.stochastic else 1e-9)


unit, outcomes = st.floats(0.01, 1), st.sampled_from(["present", "all"])
decays = st.sampled_from([1e-60, 0.3, 0.9, 1])
fraction = st.sampled_from([0, 0.25, 0.5, 0.875])
MODELS = {
    "BayesianDecay": st.builds(xsl.BayesianDecay, unit, st.floats(0.01, 10), st.floats(0.01, 2)),
    "Tilles": st.builds(xsl.Tilles, fraction, fraction, fraction | st.just(1)),
    "RescorlaWagner": st.builds(
        xsl.RescorlaWagner,
        decays | st.just(0),
        unit,
        st.floats(0, 0.4),
        unit,
        outcomes,
        st.sampled_from(["words", "objects"]),
    ),
    "Cooccurrence": st.builds(xsl.Cooccurrence, decays),
    "Uncertainty": st.builds(xsl.UncertaintyFamiliarity, unit, st.floats(0, 3), st.floats(0.5, 1)),
    "Fazly": st.builds(xsl.Fazly, unit, st.floats(2, 100), unit, unit),
    "Kalman": st.builds(
        xsl.Kalman, st.floats(0, 1), unit, unit, st.sampled_from(["independent", "full"]), outcomes
    ),
}
labels = st.lists(st.integers(-2, 5), max_size=4)


@pytest.mark.parametrize("name", MODELS)
@given(
    st.data(), st.lists(st.tuples(labels, labels), max_size=12), st.integers(1, 3), st.booleans()
)
def test_equal_to_a_plain_version(name, data, trials, reps, from_start):
    model = data.draw(MODELS[name])
    words, objects = [t[0] for t in trials], [t[1] for t in trials]
    condition, start = xsl.Condition(words, objects), None
    if from_start and model.takes_start_matrix:
        start = xsl.run(xsl.Cooccurrence(0.9), condition).fits[0].matrix
    fit = xsl.run(model, condition, reps, start_matrix=start).fits[0]
    expected = oracles.matrix(model, words, objects, reps, None if start is None else start.data)
    np.testing.assert_allclose(fit.matrix, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "oracle"),
    [
        (xsl.ProposeButVerify(0.6, 0.3), oracles.propose_but_verify),
        (xsl.Pursuit(0.4, 0.45, 0.05), oracles.pursuit),
        (xsl.Pursuit(0.4, 0.2, 0.05), oracles.pursuit),  # unheard words take every object
        (xsl.GuessAndTest(0.3, 0.7), oracles.guess_and_test),
        (xsl.UncertaintySampling(0.5, 1.5, 0.9, 2), oracles.uncertainty_sampling),
    ],
)
def test_stochastic_models_agree_with_plain_versions(model, oracle):
    words = [[3], [0, 1], [1, 2], [0, 2], [], [0, 1, 2], [3], [1]]
    objects = [[], [0, 1], [1, 2, 3], [0, 2], [1], [0, 3], [3], [2]]
    rng, trials = random.Random(0), list(zip(words, objects, strict=True))
    plain = np.array([oracle(model, trials, (4, 4), rng) for _ in range(1500)])
    ours = xsl.run(model, xsl.Condition(words, objects), n_sim=30_000).fits[0].matrix
    assert (abs(ours - plain.mean(axis=0)) <= 4.5 * plain.std(axis=0) / 1500**0.5 + 0.003).all()


def test_the_number_of_draws_can_be_swept_and_must_be_whole():
    pairs = [[1, 2, 3], [2, 3, 4], [4, 1, 2]]
    condition, draws = xsl.Condition(pairs, pairs, [1] * 4), [1, 20, 3, 1000]
    losses = cl.sweep(xsl.UncertaintySampling(), condition, {"K": draws}, n_sim=5)
    alone = [xsl.run(xsl.UncertaintySampling(K=K), condition, n_sim=5).sse for K in draws]
    np.testing.assert_allclose(losses, alone, rtol=1e-12)
    assert alone[-1] == pytest.approx(xsl.run(xsl.UncertaintyFamiliarity(), condition).sse)
    with pytest.raises(cl.InputError, match="K must be a whole number"):
        cl.sweep(xsl.UncertaintySampling(), condition, {"K": [1, 2.5]})


def test_bayesian_decay_survives_evidence_that_would_underflow():
    run = xsl.run(xsl.BayesianDecay(1e-5, 10, 1e-5), xsl.Condition([[1], [2]], [[1], [2]]), 5000)
    odds = np.exp(1e-5 * 5000 * np.log(10 / 1e-10))
    np.testing.assert_allclose(run.fits[0].p_correct, odds / (1 + odds))


def test_long_decay_keeps_its_precision():
    words = np.random.default_rng(0).integers(0, 4, (3000, 2)).tolist()
    for model in (xsl.RescorlaWagner(C=0.5), xsl.UncertaintyFamiliarity(1, 1, 0.55)):
        fit = xsl.run(model, xsl.Condition(words, words)).fits[0]
        np.testing.assert_allclose(fit.matrix, oracles.matrix(model, words, words), 1e-9, 1e-200)


def test_running_entropies_stay_exact_while_the_vocabulary_grows_and_is_rescaled():
    rng = np.random.default_rng(1)
    words, objects = (
        [sorted({*rng.integers(2 + t // step, size=rng.integers(4)).tolist()}) for t in range(900)]
        for step in (30, 50)
    )
    condition = xsl.Condition(words, objects, dict.fromkeys(range(10), 0.5))
    decays, alone = [1, 0.5, 0.97, 0.6], []  # 0.5 and 0.6 are rescaled, on different trials
    for C in decays:
        model = xsl.UncertaintyFamiliarity(1, 2, C)
        expected = oracles.matrix(model, words, objects)
        for trajectory in (True, False):
            run = xsl.run(model, condition, trajectory=trajectory)
            np.testing.assert_allclose(run.fits[0].matrix, expected, 1e-9, 1e-200)
        alone.append(run.sse)
    np.testing.assert_allclose(cl.sweep(model, condition, {"C": decays}), alone, rtol=1e-10)


@pytest.mark.parametrize("threshold", [0.62, 0.75])
def test_pursuit_is_exact_where_nothing_is_left_to_chance(threshold):
    """With one object in view and two in all, the strongest changes often and is never tied."""
    rng = np.random.default_rng(2)
    words, objects = rng.integers(40, size=(400, 1)).tolist(), rng.integers(2, size=(400, 1))
    model = xsl.Pursuit(0.3, threshold, 0.3 if threshold < 0.7 else 0.15)
    trials = list(zip(words, objects.tolist(), strict=True))
    expected = oracles.pursuit(model, trials, (40, 2), random.Random(0))
    assert 0.2 < expected.mean() < 0.95
    ours = xsl.run(model, xsl.Condition(words, objects), n_sim=2).fits[0].matrix
    np.testing.assert_array_equal(ours, expected)


def test_one_object_trials_and_a_rate_of_zero():
    condition = xsl.Condition([[1, 2], [1]], [[1], [2]])
    matrix = xsl.run(xsl.RescorlaWagner(beta=0.5), condition).fits[0].matrix
    assert matrix.to_numpy().tolist() == [[0.5, 0.5], [0.5, 0]]
    assert xsl.run(xsl.RescorlaWagner(beta=0), condition).fits[0].perf.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("reps", [10, 2000])
def test_divergence_names_the_rate_and_loses_in_a_sweep(reps):
    with pytest.raises(cl.DivergenceError, match="lower beta"):
        xsl.run(xsl.RescorlaWagner(beta=3), AMBIGUOUS, reps)
    losses = cl.sweep(xsl.RescorlaWagner(), AMBIGUOUS, pd.DataFrame({"beta": [3, 0.1]}), reps=reps)
    assert losses.tolist() == [np.inf, 0]


def test_large_starting_weights_are_not_divergence():
    start = pd.DataFrame([[5000.0]], [1], [3])
    fit = xsl.run(xsl.RescorlaWagner(), AMBIGUOUS, start_matrix=start).fits[0]
    assert fit.matrix.sel(word=1, object=3) == 5000


@pytest.mark.parametrize(
    "bad", [{"C": 1.1}, {"beta": -1}, {"alpha": np.nan}, {"phi": "5"}, {"outcomes": "some"}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(cl.InputError, match=f"^{next(iter(bad))} must"):
        xsl.RescorlaWagner(**bad)


def test_options_hold_when_numba_was_used_before_the_models_were_imported(tmp_path):
    code = """
import numba
numba.njit(lambda: 1)()
from cuelearn import xsl
one = xsl.Condition([[1], [1]], [[1], [2]])
models = [xsl.RescorlaWagner(outcomes=o) for o in ("present", "all")]
cells = [xsl.run(model, one).fits[0].matrix[0, 0] for model in models]
assert [round(float(cell), 9) for cell in cells] == [0.1, 0.09]
"""
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], check=True, env=settings)


@pytest.mark.parametrize("kind", [xsl.Cooccurrence, xsl.RescorlaWagner, xsl.UncertaintyFamiliarity])
@pytest.mark.parametrize("trajectory", [False, True])
def test_decay_keeps_the_ratios_of_a_word_that_is_not_heard_again(kind, trajectory):
    def learned(n_other):
        words, objects = [[1]] * 3 + [[3]] * n_other, [[1, 2], [1], [1]] + [[3]] * n_other
        return xsl.Condition(words, objects, [1], xsl.ForcedChoice([1], [[1, 2]]))

    early = xsl.run(kind(C=0.8), learned(1)).fits[0].p_correct[0]
    assert early > 0.7
    late = xsl.run(kind(C=0.8), learned(20_000), trajectory=trajectory)
    assert late.fits[0].p_correct[0] == pytest.approx(early, rel=1e-9)
    assert late.fits[0].matrix[0].max() < 1e-200
    losses = cl.sweep(kind(), learned(20_000), {"C": [1, 0.8, 0.99]})
    assert losses[1] == pytest.approx((1 - early) ** 2, rel=1e-9)


def test_total_decay_forgets_everything():
    condition = xsl.Condition([[1], [2]], [[1], [2]])
    assert xsl.run(xsl.RescorlaWagner(C=0), condition).fits[0].p_correct.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("cues", ["words", "objects"])
def test_a_trial_that_overshoots_and_ends_far_too_active_has_diverged(cues):
    def condition(n_trials):
        sides = [[list(range(21))] * n_trials, [[0]] * n_trials]
        return xsl.Condition(*sides[:: 1 if cues == "words" else -1], {0: 1})

    # The error is multiplied by -1.1 on each trial: by 1.1^23 = 8.95, and by 1.1^25 = 10.83.
    model = xsl.RescorlaWagner(beta=0.1, cues=cues)
    assert xsl.run(model, condition(23)).fits[0].matrix.sum() == pytest.approx(1 + 1.1**23)
    with pytest.raises(cl.DivergenceError, match="lower beta"):
        xsl.run(model, condition(25))
    assert np.isinf(cl.sweep(model, condition(25), {"beta": [0.1, 0.09]})).tolist() == [True, False]
