"""What every model promises. A new model's file is found, and tested, with no edit here."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import cuelearn as cl
from cuelearn import category, conditioning, xsl
from cuelearn.core.discovery import find_models
from tests.own_models import Hebbian, Prototype


def variants(model):
    """The model at its defaults, and with each option changed in turn."""
    if isinstance(model, category.Guessing):  # its default has no number to vary
        model = category.Guessing([1, 2])
    yield model
    for field in dataclasses.fields(model):
        for choice in field.metadata.get("choices", ())[1:]:
            yield dataclasses.replace(model, **{field.name: choice})
    if getattr(model, "phi", 0) is None:
        yield dataclasses.replace(model, phi=2)


CLASSES = [*find_models("cuelearn.xsl.models").values(), Hebbian]
CLASSES += [*find_models("cuelearn.category.models").values(), Prototype]
CLASSES += find_models("cuelearn.conditioning.models").values()
pytestmark = pytest.mark.parametrize("model", [m for c in CLASSES for m in variants(c())], ids=str)


# These get two values and categories, and which is the first of them matters.
BINARY = (category.Covis, category.DecisionBound, category.Diva, category.Guessing)


def data_for(model, rename=lambda label: label):
    """A small design, in which every alternative or category is scored in turn."""
    rng = np.random.default_rng(0)
    if isinstance(model, xsl.WordModel):
        conditions = []
        for size in (1, 2, 3):
            trials = [[rename(x) for x in rng.choice(5, size, replace=False)] for _ in range(12)]
            objects = [[*trial, rename(rng.integers(6))] for trial in trials]
            offered = [rename(x) for x in range(4)]
            words = [word for word in offered for _ in offered]
            test = xsl.ForcedChoice(words, [offered] * 16, offered * 4)
            conditions.append(xsl.Condition([[], *trials], [[], *objects], rng.random(16), test, 9))
        return conditions
    frame = pd.DataFrame(rng.integers(3, size=(90, 4)), columns=["a", "b", "label", "answer"])
    if isinstance(model, BINARY):
        frame, rename = frame % 2, sorted(map(rename, (0, 1))).__getitem__
    frame = frame.map(rename).assign(c=rng.random(90), learner=np.arange(90) % 3)
    if isinstance(model, conditioning.ConditioningModel):
        roles = {"learner": "learner", "response": "answer"}
        return category.Trials.from_frame(frame, ["a", "b"], "label", **roles)
    return category.Trials.from_frame(
        frame,
        ["c"] if isinstance(model, category.DecisionBound) else ["a", "b", "c"],
        "label",
        learner="learner",
        response="answer",
        continuous={"c": (0, 1)},
    )


def run(model, data):
    """The squared error, P(correct), and each choice's probabilities."""
    if isinstance(model, xsl.WordModel):
        result = xsl.run(model, data, n_sim=20, seed=3)
        p = result.to_frame()["perf"].to_numpy()
        return result.sse, p, p.reshape(-1, 4)
    table = category.run(model, data, n_sim=2, seed=3).trials
    error = (table["p_correct"] - (table["answer"] == table["label"])) ** 2
    choices = table[[f"p_{label}" for label in data.categories]].to_numpy()
    return error.sum(), table["p_correct"].to_numpy(), choices


def sweep(model, data, candidates):
    n_sim = 20 if isinstance(model, xsl.WordModel) else 2
    return cl.sweep(model, data, candidates, "sse", seed=3, n_sim=n_sim).to_numpy()


def box(model, n):
    """Random candidates within the usual bounds. A third of the values lie on a bound."""
    rng = np.random.default_rng(1)
    others = ("theta", "threshold") * isinstance(model, conditioning.ConditioningModel)
    usual = {name: model.parameter(name).fit for name in model.params if name not in others}
    return pd.DataFrame(
        {
            name: np.clip(pair[0] + rng.uniform(-0.25, 1.25, n) * (pair[1] - pair[0]), *pair)
            for name, pair in usual.items()
            if pair
        }
    )


def test_sweep_equals_run_and_nothing_is_nan_within_the_usual_bounds(model):
    data, candidates = data_for(model), box(model, 19)
    losses = sweep(model, data, candidates)
    assert np.isfinite(losses).sum() >= 10
    for loss, params in zip(losses, candidates.to_dict("records"), strict=True):
        if np.isinf(loss):
            with pytest.raises(cl.DivergenceError):
                run(model.replace(params), data)
        else:
            sse, _, choices = run(model.replace(params), data)
            assert loss == pytest.approx(sse, abs=1e-10)
            assert choices.min() >= 0
            np.testing.assert_allclose(choices.sum(axis=1), 1, rtol=1e-12)


def test_the_same_on_any_number_of_threads(model):
    data, results = data_for(model), []
    candidates = box(model, 600 if model.__module__.startswith("cuelearn") else 9)
    for n in (1, 3):
        with cl.use_threads(n):
            results.append([*sweep(model, data, candidates), *run(model, data)[1]])
    assert results[0] == results[1]


def test_renaming_labels_changes_nothing(model):
    renamed = data_for(model, lambda label: "zyxwvu"[label])
    np.testing.assert_allclose(run(model, renamed)[1], run(model, data_for(model))[1], atol=1e-12)


def test_parameters_out_of_range_are_refused(model):
    for name, parameter in model.parameters().items():
        bad = [np.nan, np.inf, parameter.low - 0.5, parameter.high + 0.5, "1", []]
        for value in bad + [parameter.low] * parameter.above:
            with pytest.raises(cl.InputError, match=name):
                dataclasses.replace(model, **{name: value})


def test_it_is_a_frozen_value(model):
    assert {pickle.loads(pickle.dumps(model))} == {model}
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(model, next(iter(model.params)), 1)


def test_it_can_be_simulated_and_fitted(model):
    name = box(model, 1).columns[0]
    quick = {"n_sim": 3, "restarts": 1, "population": 8, "max_generations": 2}
    found = cl.recover(model, data_for(model), [name], n=2, lapse=0.1, **quick).estimates
    assert (
        found.query("parameter == @name")["estimate"].between(*model.parameter(name).fit).sum() == 2
    )
