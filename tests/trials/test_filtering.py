"""The likelihood of stochastic models, against one that is known exactly."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cuelearn as cl
from cuelearn import category
from cuelearn.core.random import derive_seed
from cuelearn.fitting import each
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.problem import Problem
from cuelearn.lanes import where
from cuelearn.trials import plan
from cuelearn.trials.filtering import _resample, _weigh, follow

SURE = 0.9


@dataclasses.dataclass(frozen=True)
class Fickle(category.CategoryModel):
    """A hidden Markov chain: the learner prefers one answer, and may switch after any trial."""

    switch: float = cl.parameter(0, 1, fit=(0.01, 0.5), default=0.1)
    once: bool = cl.option(False, True)

    compiled = "lanes"
    stochastic = True

    class State(cl.State):
        side = cl.learned()
        never = cl.learned()  # infinite, which a run must not lose when it is copied

    def start(self, s, trial):
        s.side, s.never = trial.uniform() < 0.5, np.inf

    def respond(self, s, trial, evidence):
        for k in range(2):
            evidence[k] = np.log(where((s.side == k) & (s.never > 1), SURE, 1 - SURE))

    def update(self, s, trial):
        if not self.once:
            s.side = where(trial.uniform() < self.switch, 1 - s.side, s.side)


def exact(responses, switch, lapse, counts=True):
    """Each response's probability given the earlier ones that count, by the forward algorithm."""
    belief, given = np.full(2, 0.5), []
    for response, counted in zip(responses, np.broadcast_to(counts, len(responses)), strict=True):
        if response >= 0:
            p = (1 - lapse) * np.where(np.arange(2) == response, SURE, 1 - SURE) + lapse / 2
            given.append(belief @ p)
            belief = belief * p / given[-1] if counted else belief
        belief = (1 - switch) * belief + switch * belief[::-1]
    return np.array(given)


def people(*lengths, missing=0.1):
    rng, parts = np.random.default_rng(0), []
    for who, n in enumerate(lengths):
        answer = ((rng.random(n) < 0.1).cumsum() + (rng.random(n) > SURE)) % 2
        answer = np.where(rng.random(n) < missing, None, answer)
        parts.append(pd.DataFrame({"who": who, "x": 0, "y": np.arange(n) % 2, "answer": answer}))
    frame = pd.concat(parts, ignore_index=True)
    return category.Trials.from_frame(frame, ["x"], "y", learner="who", response="answer")


def each_exact(trials, switch, lapse):
    responses = np.split(trials.coded.response, trials.starts[1:-1])
    return np.concatenate([exact(own, switch, lapse) for own in responses])


@pytest.mark.parametrize("lapse", [0, 0.3])
def test_a_long_sequence_has_its_exact_likelihood(lapse):
    trials = people(400)
    best = cl.fit(Fickle(), trials, [], lapse=lapse)
    p = each_exact(trials, 0.1, lapse)
    assert best.loss == pytest.approx(-np.log(p).sum(), abs=1.5)
    assert abs(best.loss + np.log(p).sum()) < 4 * best.loss_error
    table = best.predict()
    assert table["loss"].sum() == pytest.approx(best.loss)
    assert np.sqrt(np.mean((table["p_response"] - p) ** 2)) < 0.03
    assert Problem.make(Fickle(), trials, None, 0, lapse, 4000).plain().own_loss() > best.loss + 10


def test_learners_of_any_length_and_candidates_are_followed_together():
    trials, varied = people(5, 40, 16, 17, 70, 33), {"switch": np.array([0.3, 0.1, 0.05])}
    varied["lapse"] = np.array([0.3, 0.4, 0.6])
    problems = [Problem.make(Fickle(), trials, None, seed, n_sim=170) for seed in range(40)]
    mean = np.mean(
        [problem.objective.expected(*problem.predictions(varied)) for problem in problems], 0
    )
    for p, switch, lapse in zip(mean, *varied.values(), strict=True):
        assert_allclose(p, each_exact(trials, switch, lapse), atol=0.04)
    alone = [problems[0].losses({n: x[[i]] for n, x in varied.items()})[0] for i in range(3)]
    assert problems[0].losses(varied).tolist() == alone
    with cl.use_threads(1):
        assert problems[0].losses(varied).tolist() == alone


def test_held_out_responses_do_not_guide_the_runs():
    trials, kept = people(60, missing=0), np.arange(60) % 6 < 2
    problem = Problem.make(Fickle(), trials, None, 0, n_sim=4000).only(kept)
    p = exact(trials.coded.response, 0.1, 0, kept)
    assert_allclose(problem.predictions({})[0][0, 0], p, atol=0.05)


def mixed(*learners):
    """Learners with their own lengths, categories and stimuli, and gaps in what they are told."""
    parts = []
    for who, (n, categories) in enumerate(learners):
        rng = np.random.default_rng(n)
        part = pd.DataFrame(rng.integers(3, size=(n, 2)), columns=["a", "b"])
        answer = np.where(rng.random(n) < 0.2, None, rng.choice(list(categories), n))
        told = {"y": np.resize(list(categories), n), "told": rng.random(n) > 0.2}
        parts.append(part.assign(who=who, answer=answer, **told))
    roles = {"learner": "who", "response": "answer", "feedback": "told"}
    return category.Trials.from_frame(pd.concat(parts, ignore_index=True), ["a", "b"], "y", **roles)


@pytest.mark.parametrize(("model", "name"), [(category.Sustain(), "r"), (category.Alcove(), "c")])
@pytest.mark.parametrize("n_sim", [1, 200])
def test_clusters_and_exemplars_pass_whole_from_one_stretch_to_the_next(
    model, name, n_sim, monkeypatch
):
    trials = mixed((9, "AB"), (40, "CDE"), (3, "AB"), (16, "CDE"), (33, "AB"))
    candidates, drive = model.candidates({name: np.array([1.0, 3, 9])}), plan.drive
    expected = model.predict(trials, candidates, "response", 1, 0)
    monkeypatch.setattr(plan, "drive", lambda *given: drive(*given)._replace(drew=True))
    p = follow(model, trials, candidates, np.zeros(3), np.ones(expected.shape[2], bool), n_sim, 0)
    assert_allclose(p, expected, atol=1e-10)


def test_each_learner_has_their_own_chance_level_and_random_numbers():
    def last_two(categories):
        trials = mixed((30, categories), (30, "AB"), (30, "AB"))
        p = Problem.make(Fickle(), trials, None, 0, 0.5, 512).predictions({})[0]
        return p[0, 0, trials.choices().starts[1] :].reshape(2, -1)

    assert_allclose(p := last_two("AB"), last_two("CDE"), rtol=1e-12)
    assert not np.allclose(*p)


def test_the_weights_outlast_a_response_that_is_ruled_out_but_not_a_run_that_diverged():
    p = np.array([[[0, 0.2], [0, 0.6]], [[0.5, 0.2], [np.nan, 0.6]]])
    given = np.zeros(2), np.full(2, 0.5), np.ones(2, bool), np.array([0, 2]), np.ones((1, 2, 2))
    assert_allclose(_weigh(p, *given), [[1e-10, 0.4], [np.nan, np.nan]])


def test_a_subclass_that_changes_the_predictions_is_scored_by_them():
    class Unsure(Fickle):
        def predict(self, data, *_):
            return np.full((1, 1, len(data)), 0.5)

    problem = Problem.make(Unsure(), people(20, missing=0), None, 0, n_sim=4)
    assert problem.own_loss() == pytest.approx(20 * np.log(2))


def test_plain_python_gives_the_same_likelihood():
    plain = type("Plain", (Fickle,), {"compiled": False})()
    losses = [
        Problem.make(m, people(40, 20), None, 0, n_sim=12).own_loss() for m in (Fickle(), plain)
    ]
    assert losses[0] == pytest.approx(losses[1], rel=1e-9)


def test_runs_that_draw_only_at_their_start_are_all_kept():
    problem = Problem.make(Fickle(once=True), people(100), None, 0, n_sim=50)
    assert problem.own_loss() == problem.plain().own_loss()


def test_each_run_is_copied_in_proportion_to_its_weight():
    rng = np.random.default_rng(0)
    weights = np.vstack([rng.random(50) + 1, rng.random((20, 50)) ** 12])
    weights /= weights.mean(axis=1, keepdims=True)
    after = weights.copy()
    copies = np.bincount(_resample(after, 0.3), minlength=weights.size).reshape(weights.shape)
    assert (copies[0] == 1).all() and (after[0] == weights[0]).all()
    assert (abs(copies - weights)[1:] < 1).all() and (after[1:] == 1).all()


@pytest.mark.parametrize("pooled", [True, False])
def test_a_stored_fit_from_runs_that_were_not_resampled_is_scored_again(
    pooled, tmp_path, monkeypatch
):
    trials, path = people(100), tmp_path / "fits.jsonl"
    call = {"checkpoint": path, "n_sim": 16, "restarts": 1, "max_generations": 2, "lapse": 0}
    with monkeypatch.context() as earlier:
        earlier.setattr(Fickle, "follow", lambda *_: None)
        cl.fit_each(Fickle(), trials, **call)
    header, line = map(json.loads, path.read_text().splitlines())
    stored = line["fit"]
    if not pooled:  # as version 0.1.0 has it
        own = Problem.make(Fickle(stored["switch"]), trials, None, derive_seed(0, 0, 0), n_sim=16)
        stored["loss"] = np.mean(own.plain().repeated_losses())
        path.write_text(f"{json.dumps(header)}\n{json.dumps(line)}\n")
    monkeypatch.setattr(each, "_fit_units", None)
    row = cl.fit_each(Fickle(), trials, **call).iloc[0]
    assert row["switch"] == stored["switch"] and row["loss"] < stored["loss"] - 2
    assert "fit again" in row["notes"]


def test_a_stalled_search_ends_by_the_noise_of_its_own_person(monkeypatch):
    asked = []
    monkeypatch.setattr(Problem, "noise", lambda self: asked.append(len(self.data)) or 1e3)
    fitter = Fitter.make(Fickle(), people(30, 50), None, None, 0, n_sim=8, restarts=2, tol=0)
    panel = Panel.of_each(fitter.searched, np.arange(2), None)
    (ends,) = fitter.search_parts(panel, np.array([1]))
    assert all(end.converged for end in ends) and set(asked) == {50}


def test_a_lucky_best_loss_does_not_narrow_the_profile():
    trials, grid = people(60, missing=0), np.linspace(0.01, 0.5, 99)
    losses = np.array([-np.log(each_exact(trials, switch, 0)).sum() for switch in grid])
    width = np.ptp(np.log(grid[losses < losses.min() + 3.841459 / 2]))
    call = {"lapse": 0, "n_sim": 24, "restarts": 1, "max_generations": 12}
    fits = [cl.fit(Fickle(), trials, seed=seed, **call) for seed in range(4)]
    ends = np.log([cl.intervals(best)[["low", "high"]].iloc[0] for best in fits])
    assert np.ptp(ends, axis=1).min() > 0.9 * width
