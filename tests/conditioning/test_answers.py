"""Which answers count, on what scale, and whose cues."""

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category
from cuelearn.conditioning import RescorlaWagner, Trials, design, run, simulate

PHASES = ["!8A+/8E-", "!6AB+/6CD+", "2#A/2#B/2#D"]
QUICK = {"restarts": 1, "tol": 1e-4}
PEOPLE = RescorlaWagner(0.3, intercept=10, slope=80, sd=5)


def read(frame, **roles):
    keys = {"cues": "cues", "outcomes": "outcomes", "learner": "learner", "feedback": "feedback"}
    return Trials.from_frame(frame, **keys, **roles)


@pytest.fixture(scope="module")
def rated():
    return simulate(PEOPLE, design(PHASES, 3, rated=True)).data


def test_recovery_takes_an_unset_rule_from_the_ratings(rated):
    best = cl.fit(RescorlaWagner(), rated, **QUICK).model
    found, stated = (cl.recover(m, rated, n=4, **QUICK) for m in (RescorlaWagner(), best))
    pd.testing.assert_frame_equal(found.estimates, stated.estimates)
    np.testing.assert_allclose(found.estimates["estimate"], found.estimates["true"], atol=0.1)
    unrated = design(PHASES, rated=True)
    with pytest.raises(cl.InputError, match="no ratings from which to take intercept, slope,"):
        cl.recover_models([RescorlaWagner(sd=3)], unrated, n=1, **QUICK)
    assert len(cl.recover(PEOPLE, unrated, n=2, **QUICK).estimates) == 2


@pytest.mark.parametrize("answer", ["rating", "response"])
def test_recovery_answers_only_where_people_did(answer, monkeypatch):
    frame = simulate(PEOPLE, design(PHASES, 3, rated=answer == "rating")).data.to_frame()
    given = ~frame["feedback"] & (frame["learner"] != 2)
    data = read(frame.assign(**{answer: frame[answer].where(given)}), **{answer: answer})
    assert simulate(PEOPLE, data).data.frame[answer].notna().all()
    drawn, draw = [], RescorlaWagner.simulate
    monkeypatch.setattr(RescorlaWagner, "simulate", lambda *a: drawn.append(draw(*a)) or drawn[-1])
    cl.recover(PEOPLE, data, ["alpha"], n=2, **QUICK)
    both = pd.concat([trials.frame for trials in drawn])
    assert sorted(both.index[both[answer].notna()]) == frame.index[given].tolist()
    assert [len(trials.choices().n_options) for trials in drawn] == [6, 6]


def test_a_slope_below_zero_must_be_asked_for(rated):
    frame = rated.to_frame()
    flipped = read(frame.assign(rating=100 - frame["rating"]), rating="rating")
    best = cl.fit(RescorlaWagner(0.3), flipped, [], **QUICK)
    assert (best.params["slope"], best.loss) == (0, pytest.approx(best.guessing_loss))
    assert any(note.startswith("slope is 0") for note in best.notes)
    best = cl.fit(RescorlaWagner(0.3), flipped, {"slope": (-200, 0)}, **QUICK)
    assert (best.params["slope"], best.notes) == (pytest.approx(-80, rel=0.1), [])
    with pytest.raises(cl.InputError, match="reversed scale"):
        cl.recover(best.model, flipped, n=2)
    with pytest.raises(cl.InputError, match="do not rise"):
        cl.recover(RescorlaWagner(0.3), flipped, {"alpha": (0.2, 0.4)}, n=2, **QUICK)
    constant = cl.fit(RescorlaWagner(), read(frame.assign(rating=50.0), rating="rating"), [])
    assert any(note.startswith("sd is at its floor") for note in constant.notes)


def test_a_trial_that_asks_about_no_outcome_is_not_scored():
    frame = design("6A>x/6B>y").to_frame()
    asks = (frame["cues"] == "B") & (frame["block"] % 2 == 0)
    trials = read(frame.assign(q=np.where(asks, "y", None)), queried="q")
    p = run(RescorlaWagner(), trials).trials["p_yes"][asks]
    shares = pd.DataFrame({"cues": ["B"], "category": "yes", "prop": 0.7})
    best = cl.fit(RescorlaWagner(), trials.with_choices(shares, "cues"), [])
    assert best.loss == pytest.approx((p.mean() - 0.7) ** 2)
    best = cl.fit(RescorlaWagner(), trials, [], lambda p, items, choices: choices["yes"].sum())
    assert best.loss == pytest.approx(p.sum())
    np.testing.assert_allclose(best.predict()["p_yes"], p)
    with pytest.raises(cl.InputError, match="cues = A"):
        trials.with_choices(shares.assign(cues="A"), "cues")


def test_other_learners_cues_change_nothing_or_are_refused():
    groups = {"a": ["2AB+/2C-"], "b": ["2AB+/2D-"]}
    both = design(groups)
    for model in (category.Sustain(), category.Alcove(), category.Gcm()):
        for trials in (both, both.select(np.array([0]))):
            with pytest.raises(cl.InputError, match=r"meet 'C'.*run the groups apart"):
                run(model, trials)
    for model in (RescorlaWagner(), category.Guessing()):
        alone = run(model, design({"a": groups["a"]})).trials["p_yes"]
        np.testing.assert_allclose(run(model, both).trials["p_yes"][:4], alone)


@pytest.mark.parametrize("model", [category.Diva(), category.Covis()], ids=["Diva", "Covis"])
def test_joined_cues_are_dimensions(model):
    frame = pd.DataFrame({"cues": ["A", "B"] * 3, "A": [1, 0] * 3, "B": [0, 1] * 3})
    frame["kind"] = ["x", "y"] * 3
    joined = Trials.from_frame(frame, cues="cues", label="kind")
    apart = Trials.from_frame(frame, ["A", "B"], "kind")
    np.testing.assert_allclose(*(run(model, t, n_sim=2).trials["p_x"] for t in (joined, apart)))


@pytest.mark.parametrize("cell", ["-", "--", "\N{EM DASH}", ".", "none", "NONE", "blank", "no_B"])
def test_a_word_for_nothing_is_no_cue(cell):
    frame = pd.DataFrame({"first": "A", "second": ["B", cell], "us": "food"})
    for cues in (["first", "second"], "second"):
        with pytest.raises(cl.InputError, match=r"'second', row 2.*an empty cell if none"):
            Trials.from_frame(frame, cues=cues, outcomes="us")
