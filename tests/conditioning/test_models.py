"""The conditioning models against plain, slow versions, and what a run reports."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import category, conditioning
from cuelearn.conditioning import Exit, Nncag, Nnras, RescorlaWagner, design, run

CUES, OUTCOMES = list("ABCD"), ["x", "y"]


def summed(m, X, T, taught):
    w, alpha, kind = np.zeros((2, 4)), np.full(4, m.alpha), type(m).__name__
    for x, t, teaches in zip(X, T, taught, strict=True):
        yield (v := w @ x)
        x = x * teaches
        own = t[:, None] - w
        if kind == "Mackintosh":
            better = (abs((t - v)[:, None] + w) - abs(own)).sum(axis=0)
            w, alpha = w + m.lr * alpha * x * own, np.clip(alpha + m.alr * x * better, 0.1, 1)
        elif kind == "PearceHall":
            w = w + m.lr * np.outer(t - v, alpha * x)
            moved = np.minimum(1, (1 - m.gamma) * alpha + m.gamma * abs(t - v).sum())
            alpha = np.where(x, moved, alpha)
        else:
            error = (m.lambda_ * t)[:, None] - (w if kind == "BushMosteller" else v[:, None])
            w = w + np.outer(np.where(t, *m.betas), alpha * x) * error


def gated(m, X, T, taught):
    w, eta, stored = np.zeros((2, 4)), np.ones(4), np.unique(X[taught], axis=0)
    u = np.zeros(stored.shape)
    for x, t, teaches in zip(X, T, taught, strict=True):
        i = np.flatnonzero(x)

        def lines(g, i=i, t=t):
            n = (g**m.P).sum() ** (1 / m.P)
            v = w[:, i] @ (g / n)
            return g / n, v, (t - v) @ (w[:, i] - np.outer(v, (g / n) ** (m.P - 1))) / n

        if isinstance(m, Exit):
            h = np.exp(-m.c * abs(stored - x).sum(axis=1))
        g = g0 = np.exp(h @ u)[i] if isinstance(m, Exit) else eta[i]
        yield lines(g)[1]
        if not (teaches and len(i)):
            continue
        for _ in range(0 if isinstance(m, Nncag) else 10):
            rate, least = (m.l_gain, 0) if isinstance(m, Exit) else (m.rho, 0.01)
            g = np.maximum(least, g + rate * lines(g)[2])
        a, v, s = lines(g)
        w[:, i] += m.l_weight * np.outer(t - v, a)
        if isinstance(m, Exit):
            u[:, i] += m.l_ex * np.outer(h, g0 * (g - g0)) * stored[:, i]
        else:
            eta[i] = (
                np.maximum(0.01, g + m.mu * s) if isinstance(m, Nncag) else g0 + m.mu * (g - g0)
            )


MODELS = [
    RescorlaWagner(0.3, (0.9, 0.4), 1.5),
    conditioning.BushMosteller(0.3, (0.9, 0.4), 1.5),
    conditioning.Mackintosh(0.4, 0.5, 0.6),
    conditioning.PearceHall(0.4, 0.3, 0.6),
    Exit(c=0.7, l_gain=0.5, l_ex=0.3),
    Nncag(P=1.5, l_weight=0.4),
    Nnras(mu=0.4, rho=0.5),
]


def random_frame(seed, n=150):
    """Eleven learners of unequal lengths, with empty trials and test trials."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(2, size=(n, 6)), columns=CUES + OUTCOMES)
    return frame.assign(who=rng.integers(11, size=n), told=rng.random(n) < 0.8)


def read(frame):
    roles = {"cues": CUES, "outcomes": OUTCOMES, "learner": "who", "feedback": "told"}
    return conditioning.Trials.from_frame(frame, **roles)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@settings(max_examples=3)
@given(seed=st.integers(0, 999))
def test_equals_the_plain_version(model, seed):
    table = run(model, read(random_frame(seed))).trials
    plain = gated if isinstance(model, conditioning.AttentionModel) else summed
    for _, own in table.groupby("who"):
        v = list(plain(model, *(own[names].to_numpy() for names in (CUES, OUTCOMES, "told"))))
        np.testing.assert_allclose(own[["v_x", "v_y"]], v, rtol=0, atol=1e-9)


def test_errors_weights_and_attention():
    trials = design(["A+", "AB+", "#B"])
    table = run(RescorlaWagner(0.5, lambda_=2), trials, regressors=True).trials
    np.testing.assert_allclose(table["error_US"], [2, 1, np.nan])
    assert table[["w_US_A", "w_US_B"]].to_numpy().tolist() == [[0, 0], [1, 0], [1.5, 0.5]]
    table = run(Nncag(P=2, mu=0), trials, regressors=True).trials
    np.testing.assert_allclose(table["attention_B"], [np.nan, 0.5**0.5, 1])


@pytest.mark.parametrize("model", [Exit(), category.Sustain()], ids=["Exit", "Sustain"])
def test_a_probe_is_a_test_trial_after_every_trial(model):
    trials = design({"a": ["3A+", "2AB-"], "b": ["2B+/2AB-"]})
    found = run(model, trials, probes=["B", ["A", "B"]])
    pd.testing.assert_frame_equal(found.trials, run(model, trials).trials)
    assert len(found.probes) == 2 * len(trials)
    tested = run(model, design(["3A+", "AB-", "#B/#AB", "AB-"])).trials["p_yes"][4:6]
    probes = found.probes.query("group == 'a' and trial == 4")
    assert probes["probe"].tolist() == ["B", "A_B"]
    np.testing.assert_allclose(probes["p_yes"], tested, atol=1e-14)
    with pytest.raises(cl.InputError, match="probes has the cue 'Z'"):
        run(model, trials, probes="A_Z")


@pytest.mark.parametrize("model", MODELS[3:5], ids=["PearceHall", "Exit"])
def test_going_on_with_new_cues_and_outcomes(model):
    phases = ["3BC>(y)/3B>(y)", "3AB>(x)/3BC>(y)"]
    model = model.replace({"c": 50}) if isinstance(model, Exit) else model  # later exemplars
    first = run(model, design(phases[0]))
    second = run(model, design(phases[1]), state=first.state).trials
    whole = run(model, design(phases)).trials.tail(6)
    np.testing.assert_allclose(second[["v_x", "v_y"]], whole[["v_x", "v_y"]], atol=1e-12)


def test_probes_reach_the_checks_of_a_category_model():
    trials = category.studies.shepard(1, 1, types=[1])
    with pytest.raises(cl.InputError, match=r"'x2'.* no rule for a missing one"):
        run(category.Diva(), trials, probes="x1=0", n_sim=1)


def test_dimensions_are_cues_and_cues_are_dimensions():
    frame = category.studies.shepard(2, 2, types=[2]).to_frame()
    by_dimension = category.Trials.from_frame(frame, ["x1", "x2"], "category", learner="learner")
    frame["values"] = "a" + frame["x1"].astype(str) + "_b" + frame["x2"].astype(str)
    frame["present"] = [("a_" * a + "b" * b) for a, b in frame[["x1", "x2"]].to_numpy()]
    for model, cues in [(Exit(), "values"), (category.Sustain(), "present")]:
        by_cue = category.Trials.from_frame(frame, cues=cues, label="category", learner="learner")
        ours, theirs = (run(model, trials).trials["p_A"] for trials in (by_cue, by_dimension))
        np.testing.assert_allclose(ours, theirs, atol=1e-12)
    probed = run(RescorlaWagner(), by_dimension, probes="x1=1")
    assert probed.probes["v_A"].iloc[-1] == probed.state.w["w_A_x1=1"].iloc[-1]


def test_refusals():
    with pytest.raises(cl.InputError, match=r"alpha .* no trial has 'Z'"):
        run(RescorlaWagner({"Z": 0.2}), design("A+"))
    with pytest.raises(cl.InputError, match="iterations"):
        Exit(iterations=1.5)
    with pytest.raises(cl.DivergenceError, match="lower alpha"):
        run(RescorlaWagner(3), design("50AB>(x)(y)"))
    with pytest.raises(cl.InputError, match="several outcomes"):
        run(category.Sustain(), design("A>(x)(y)"))
    with pytest.raises(cl.InputError, match="cannot give ratings"):
        run(category.Sustain(), design("A+", rated=True))
    frame = pd.DataFrame({"size": [0.2, 0.4], "kind": ["a", "b"]})
    with pytest.raises(cl.InputError, match="'size' is continuous"):
        run(Exit(), category.Trials.from_frame(frame, "size", "kind", continuous="size"))


@dataclass(frozen=True)
class Careless(conditioning.ConditioningModel):
    compiled = "lanes"

    def update(self, s, trial):
        for i in trial.cues:
            s.w[0, i] += 0.1 * s.error[0]


def test_a_model_that_counts_other_lanes_cues_is_refused():
    with pytest.raises(cl.InputError, match=r"trial\.x\[i\]"):
        run(Careless(), design("2A+/2B-"))
