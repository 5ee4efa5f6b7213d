"""What the engine does for every model: own parameters, runs, final states and interrupts."""

import _thread
import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuelearn as cl
from cuelearn import category, xsl
from tests.category.oracles import experiment, read
from tests.own_models import Prototype

QUICK = {"restarts": 1, "population": 8, "max_generations": 3}


@pytest.mark.parametrize(
    ("model", "free"), [(category.Gcm(weights=[1, 2, 1]), None), (Prototype(), ["c"])], ids=str
)
def test_each_learner_runs_with_the_row_that_fit_each_gave(model, free, tmp_path):
    design = category.studies.shepard(3, 2, types=[1, 4])
    people = category.simulate(category.Sustain(), design).data
    fits = cl.fit_each(model, people, free, **QUICK)
    cl.write_table(fits.iloc[::-1], tmp_path / "fits.csv")
    for params in (fits, tmp_path / "fits.csv"):
        table = category.run(model, people, params=params).trials
        losses = -np.log(table["p_response"]).groupby([table["type"], table["learner"]]).sum()
        assert_allclose(losses, fits["loss"], rtol=1e-9)


def test_parameters_by_a_column_that_several_learners_share():
    trials = category.studies.shepard(5, 2, types=[2, 6])
    params = pd.DataFrame({"type": [6, 2, 1], "eta": [0.3, 0.05, 1], "k": [1, 2, 3], "note": "x"})
    table = category.run(category.Sustain(d=4), trials, params=params).trials
    for kind, eta, k in [(6, 0.3, 1), (2, 0.05, 2)]:
        alone = category.run(category.Sustain(d=4, eta=eta, k=k), trials).trials
        pd.testing.assert_frame_equal(*(t[t["type"] == kind] for t in (table, alone)))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"type": [2], "eta": [0.1]}, "no row for type 6"),
        ({"type": [2, 6, 6], "eta": [0.1] * 3}, "several rows for type 6"),
        ({"type": [2, 6], "eta": [0.1, 2]}, "eta in row 1"),
        ({"type": [2, 6], "gamma": [1, 1]}, "a column for some of r, beta"),
        ({"block": [1, 2], "eta": [0.1] * 2}, "varies in a learner"),
        ({"type": [2, 6], "lambda_[x9]": [1, 1]}, "no parameter"),
    ],
)
def test_a_bad_table_of_parameters_is_named(params, message):
    trials = category.studies.shepard(1, 2, types=[2, 6])
    with pytest.raises(cl.InputError, match=message):
        category.run(category.Sustain(), trials, params=pd.DataFrame(params))


def test_each_participant_of_a_word_study_runs_with_their_own_row():
    pairs = [[1, 2], [2, 3], [3, 1], [1, 2]]
    design = [xsl.Condition(pairs[:n], pairs[:n], n_subj=2, label=n) for n in (3, 4)]
    people = xsl.simulate(xsl.Cooccurrence(), design, seed=1).data
    params = pd.DataFrame({"participant": [4, 3, 2, 1], "C": [0.2, 0.4, 0.6, 0.8], "lapse": 0.3})
    table = xsl.run(xsl.Cooccurrence(), people, params=params).to_frame()
    assert table.groupby("participant")["condition"].first().tolist() == [3, 3, 4, 4]
    for who, C, _ in params.itertuples(index=False):
        alone = xsl.run(xsl.Cooccurrence(C), design[who > 2]).fits[0].p_correct
        assert_allclose(table.query("participant == @who")["p_correct"], 0.7 * alone + 0.1)
    guessing = pd.DataFrame({"condition": [3, 4], "lapse": [1, 0]})
    many = [condition.replace(n_subj=3000) for condition in design]
    drawn = xsl.simulate(xsl.Cooccurrence(), many, params=guessing).to_frame()
    assert_allclose(drawn["accuracy"], drawn["p_correct"], atol=0.04)
    assert_allclose(drawn["p_correct"][:3], 1 / 3)


def test_going_on_equals_one_run():
    model = category.Gcm(3, choice_bias={"A": 2, "B": 1, "C": 1})
    frame = experiment(5, inference=False)
    late = frame.groupby("who").cumcount() >= 12
    frame.loc[~late, "colour"] = frame["colour"].replace("blue", "red")  # so that codes shift
    whole, first = category.run(model, read(frame)), category.run(model, read(frame[~late]))
    rest = category.run(model, read(frame[late]), state=first.state)
    assert_allclose(rest.trials["p_A"], whole.trials["p_A"][late], atol=1e-12)
    expected = whole.clusters[whole.clusters["who"].isin(frame["who"][late])].reset_index(drop=True)
    pd.testing.assert_frame_equal(rest.clusters, expected)
    with pytest.raises(cl.InputError, match="another model"):
        category.run(category.Alcove(), read(frame), state=first.state)


def test_alcove_goes_on_with_its_nodes_and_gains_the_new_stimuli():
    frame = pd.DataFrame({"x": [10, 20, 10, 20, 30, 10], "c": list("ABABBA")})
    parts = (
        category.Trials.from_frame(f, "x", "c", continuous=["x"]) for f in (frame[:2], frame[2:])
    )
    first = category.run(category.Alcove(), next(parts))
    rest = category.run(category.Alcove(), next(parts), state=first.state, regressors=True)
    assert rest.clusters["x"].tolist() == [10, 20, 30]
    assert rest.trials["alpha_x"].iloc[0] == first.state.alpha["alpha_x"].item()
    twice = category.Trials.from_frame(frame[:3], "x", "c", continuous=["x"])
    assert rest.trials["p_A"][2] == category.run(category.Alcove(), twice).trials["p_A"][2]


def test_a_subclass_that_defines_learn_is_run_as_written():
    @dataclass(frozen=True)
    class Variant(category.Alcove):
        def learn(self, learner):
            return np.tile([self.lw, 1 - self.lw], (len(learner.category), 1))

    trials = category.simulate(category.Gcm(), category.studies.shepard(2, 1)).data
    assert (category.run(Variant(lw=0.3), trials).trials["p_A"] == 0.3).all()
    n_first = (trials.to_frame()["response"] == "A").sum()
    loss = -n_first * np.log(0.2) - (len(trials) - n_first) * np.log(0.8)
    assert cl.sweep(Variant(), trials, {"lw": [0.2]}, "likelihood")[0] == pytest.approx(loss)


def test_a_model_may_take_all_candidates_at_once():
    class Together(Prototype):
        def probabilities(self, trials, candidates, wanted):
            first = np.outer(candidates["c"] / 10, np.ones(len(trials)))
            return np.stack([first, 1 - first], axis=2)

    params = pd.DataFrame({"learner": [1, 2], "c": [1, 4]})
    run = category.run(Together(), category.studies.shepard(2, 1, types=[1]), params=params)
    assert_allclose(run.trials["p_A"], np.repeat([0.1, 0.4], 16))


@dataclass(frozen=True)
class Biased(category.CategoryModel):
    """Each learner draws a lasting P(A), and a normal number on each trial."""

    scale: float = cl.parameter(0, 1, default=1.0)
    compiled = "lanes"
    stochastic = True

    class State(cl.State):
        bias, noise = cl.learned(), cl.reported()

    def start(self, s, trial):
        s.bias = self.scale * trial.uniform()

    def respond(self, s, trial, evidence):
        s.noise = trial.normal()
        evidence[0], evidence[1] = np.log(s.bias), np.log(1 - s.bias)


@dataclass(frozen=True)
class PlainBiased(Biased):
    def learn(self, learner):
        bias = self.scale * learner.rng.random()
        return np.tile([bias, 1 - bias], (len(learner.category), 1))


@pytest.mark.parametrize("model", [Biased(), PlainBiased()], ids=str)
def test_a_stochastic_model_gets_runs_and_a_seed(model):
    frame = pd.DataFrame({"x": 0, "c": list("ABAB"), "said": "A", "who": [1, 1, 2, 2]})
    trials = category.Trials.from_frame(frame, "x", "c", learner="who", response="said")

    def p(**options):
        return category.run(model, trials, **options).trials["p_A"].to_numpy()

    assert_array_equal(p(n_sim=1), p(n_sim=1))
    assert len({*p(n_sim=1), *p(n_sim=1, seed=1)}) == 4
    assert_allclose(p(n_sim=2000), 0.5, atol=0.02)
    # Each learner's two answers have the probability E[bias²] = scale² / 3.
    losses = cl.sweep(model, trials, {"scale": [1, 0.5]}, "likelihood", n_sim=2000)
    assert losses[0] == pytest.approx(2 * np.log(3), abs=0.1)
    assert losses[1] - losses[0] == pytest.approx(2 * np.log(4), abs=1e-9)
    unflagged = type("Unflagged", (type(model),), {"stochastic": False, "compiled": False})()
    with pytest.raises(cl.InputError, match="stochastic = True"):
        category.run(unflagged, trials)


def test_normal_draws():
    noise = category.run(Biased(), category.studies.shepard(30), n_sim=1, regressors=True).trials[
        "noise"
    ]
    assert_allclose(noise.quantile([0.025, 0.5, 0.8413]), [-1.96, 0, 1], atol=0.04)
    assert abs(noise.autocorr()) < 0.02


def long_word_run(scale):
    words = np.random.default_rng(0).integers(300, size=(3000, 4))
    xsl.run(xsl.UncertaintyFamiliarity(), xsl.Condition(words, words), reps=scale)


def long_category_run(scale):
    x = np.random.default_rng(0).random(3 * scale)
    frame = pd.DataFrame({"x": x, "c": x > 0.5})
    category.run(category.Gcm(), category.Trials.from_frame(frame, "x", "c", continuous=["x"]))


@pytest.mark.parametrize("work", [long_word_run, long_category_run])
def test_ctrl_c_stops_one_learner_that_would_take_hours(work):
    work(1)
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        work(1_000_000)
    timer.join()


def test_alcove_takes_thousands_of_stated_nodes():
    frame = pd.DataFrame({"x": [0.0, 1.0, 0.0], "c": list("ABA")})
    trials = category.Trials.from_frame(frame, "x", "c", continuous=["x"])
    many = category.Alcove(h=[[0], [1]] * 1000, lw=0.0001)
    expected = category.run(category.Alcove(lw=0.1), trials).trials["p_A"]
    assert_allclose(category.run(many, trials).trials["p_A"], expected)
