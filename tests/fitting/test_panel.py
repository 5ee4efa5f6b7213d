"""One call for many people's candidates gives what a call for each would."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category, conditioning, xsl
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.panel import Panel


def uneven_trials():
    """Learners of different lengths, with gaps in their responses, two to a person."""
    design = category.studies.shepard(n_learners=3, n_blocks=4, types=[1, 4])
    made = category.simulate(category.Sustain(d=5), design, seed=1).data
    frame, rng = made.to_frame(), np.random.default_rng(0)
    frame["response"] = frame["response"].where(rng.random(len(frame)) < 0.8)
    frame = frame[frame["block"] <= 1 + frame["learner"]]
    roles = made.roles
    return category.Trials.from_frame(
        frame, roles.dimensions, roles.label, learner=roles.learner, response="response"
    )


def crossed_words():
    """People who sit one condition or two, which they share with others."""
    rng, conditions = np.random.default_rng(0), []
    for n, people in ((4, "abc"), (6, "cd"), (5, "e")):
        pairs = [rng.choice(n, 2, replace=False).tolist() for _ in range(5 * n)]
        answers = [(who, i, int(rng.integers(n))) for who in people for i in range(n)]
        conditions.append(xsl.Condition(pairs, pairs, responses=answers))
    return conditions


@pytest.mark.parametrize(
    ("model", "data", "by", "options", "is_one_call"),
    [
        (category.Sustain(), uneven_trials, None, {}, True),
        (category.Sustain(), uneven_trials, "learner", {"lapse": 0}, True),
        (category.Gcm(weights=[1, 1, 1]), uneven_trials, "type", {}, True),
        (conditioning.RescorlaWagner(), uneven_trials, None, {}, True),
        (category.Sustain(), uneven_trials, None, {"objective": "sse"}, False),
        (xsl.RescorlaWagner(phi=1), crossed_words, None, {}, True),
        (xsl.RescorlaWagner(), crossed_words, "condition", {}, False),
        (xsl.Pursuit(), crossed_words, None, {"n_sim": 5}, False),
    ],
)
def test_parts_together_score_as_they_do_alone(model, data, by, options, is_one_call):
    options = dict(options)
    fitter = Fitter.make(model, data(), None, options.pop("objective", None), 0, **options)
    problem, space = fitter.problem, fitter.space
    n, rng = len(problem.data.units(by)), np.random.default_rng(1)
    for panel in (
        Panel.of_each(problem, np.arange(n)[::-1], by),
        Panel(problem, [None, np.array([1]), np.array([0, 1, 1])], by),
    ):
        part = rng.integers(len(panel), size=12).repeat(rng.integers(1, 11, 12))
        varied = space.values(rng.random((space.size, len(part))))
        alone = [
            panel.problem(p).losses({name: x[[i]] for name, x in varied.items()})[0]
            for i, p in enumerate(part)
        ]
        assert (panel._engine is not None) == is_one_call
        assert np.isfinite(alone).any()
        np.testing.assert_allclose(panel.losses(varied, part), alone, rtol=1e-9)


def test_a_long_run_of_impossible_responses_does_not_underflow():
    frame = pd.DataFrame({"cues": "A", "category": ["x"] * 300 + ["y"], "said": "y"})
    trials = category.Trials.from_frame(frame, cues="cues", label="category", response="said")
    model = conditioning.RescorlaWagner(alpha=1, betas=(1, 1), phi=100)
    panel = Panel(Fitter.make(model, trials, [], None, 0, lapse=0).problem, [None])
    assert panel.losses({}, np.zeros(1, int)) == pytest.approx([np.log(2) + 300 * np.log(1e10)])


def test_nor_does_one_of_words():
    answers = [("a", item, 1) for item in range(60)]
    words, test = [[w] for w in range(60)], xsl.ForcedChoice(range(60), [[0, 1]] * 60)
    condition = xsl.Condition([*words, []], [[0]] * 60 + [[1]], test=test, responses=answers)
    panel = Panel(
        Fitter.make(xsl.RescorlaWagner(), condition, [], None, 0, lapse=0).problem, [None]
    )
    assert panel._engine is not None
    assert panel.losses({}, np.zeros(1, int)) == pytest.approx([60 * np.log(1e10)])


def test_a_model_that_replaces_answer_is_fitted_by_its_own_answers(people):
    @dataclass(frozen=True)
    class Hedging(category.Guessing):
        def answer(self, *arguments, **named):
            return 0.25 + super().answer(*arguments, **named) / 2

    halved = cl.fit(category.Guessing([9, 1]), people, [], lapse=0.5).loss
    assert cl.fit(Hedging([9, 1]), people, [], lapse=0).loss == pytest.approx(halved)


def test_a_learner_with_no_responses_adds_nothing_even_by_diverging():
    frame = pd.DataFrame({"who": [1] * 2 + [2] * 2000, "cues": ["A"] * 2 + ["A_B_C"] * 2000})
    frame = frame.assign(kind=["x", "y"] * 1001, said=["x", "y"] + [None] * 2000)
    roles = {"cues": "cues", "label": "kind", "response": "said", "learner": "who"}
    model = conditioning.RescorlaWagner(alpha=1, betas=(1, 1), phi=1)
    with pytest.raises(cl.DivergenceError):
        category.run(model, trials := category.Trials.from_frame(frame, **roles))
    assert cl.fit(model, trials, [], lapse=0).loss == pytest.approx(np.log(2 * (1 + np.e)))


def test_a_search_of_short_calls_stops_when_another_task_fails(people):
    panel, started = Panel(Fitter.make(category.Sustain(), people, [], None, 0).problem, [None]), []

    def task(_, number):
        while number and not started:
            time.sleep(0.001)
        if number:
            raise KeyboardInterrupt
        for call in range(20_000):
            panel.losses({}, np.zeros(1, int))
            started.append(call)

    with cl.use_threads(2), pytest.raises(KeyboardInterrupt):
        map_tasks(task, None, [0, 1])
    assert len(started) < 20_000


def test_a_persons_random_numbers_do_not_depend_on_who_else_is_in_the_panel():
    problem = Fitter.make(xsl.Pursuit(), crossed_words(), [], None, 0, n_sim=5).problem
    everyone = Panel.of_each(problem, np.arange(5), None).losses({}, np.arange(5))
    assert Panel.of_each(problem, np.array([3]), None).losses({}, np.zeros(1, int)) == everyone[3]
