import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuelearn as cl
from cuelearn import category
from cuelearn.engine import driver
from tests.cases import reference
from tests.category import oracles
from tests.category.oracles import experiment, read


@pytest.mark.parametrize("case", reference("category_rivals") + reference("more_rivals", "trials"))
def test_reference(case):
    frame = pd.DataFrame(case["trials"])
    names, expected = list(frame.filter(regex="^x")), case["expected"]
    ranges = dict.fromkeys(frame[names].select_dtypes("number"), (0, 1))
    trials = category.Trials.from_frame(
        frame, names, "category", learner="learner", feedback="feedback", continuous=ranges
    )
    model = getattr(category, case["model"])(**case["params"])
    result = category.run(model, trials, n_sim=expected.get("n_sim", 1)).trials
    assert trials.categories == expected["categories"]
    columns = [f"p_{label}" for label in trials.categories]
    assert_allclose(result[columns], expected["probabilities"], 0, expected.get("tolerance", 1e-9))


@pytest.mark.parametrize(("r", "q"), [(1, 1), (1, 2), (2, 1), (2, 2)])
def test_equal_the_oracles(r, q):
    frame = experiment(r + 2 * q, 4, inference=False, groups=r == q)
    for oracle, model in [
        (oracles.alcove, category.Alcove(3, 2, 0.1, 0.1, r, q)),
        (oracles.gcm, category.Gcm(4, [1, 2, 0, 4], gamma=1.7, r_metric=r, p=q)),
    ]:
        expected = oracles.exemplar_model(oracle, model, frame)
        assert_allclose(
            category.run(model, read(frame)).trials[expected.columns], expected, 0, 1e-9
        )


def test_alcoves_known_values(shepard_600):
    run = category.run(category.Alcove(), shepard_600)
    errors = [0.0347, 0.0577, 0.1210, 0.1218, 0.1225, 0.1248]
    assert_allclose(run.curve("type")["error"], errors, atol=5e-5)
    loss = cl.sweep(category.Alcove(), shepard_600, {"c": [5.8219]})
    assert loss[0] == pytest.approx(0.1405262318, abs=1e-9)


@pytest.mark.parametrize(("model", "name"), [(category.Alcove(), "c"), (category.Gcm(), "gamma")])
@pytest.mark.parametrize("work", [100, 10**9])
def test_predict_equals_run_however_the_work_is_cut(model, name, work, monkeypatch):
    trials, values = read(experiment(0, 3, inference=False, groups=True)), np.linspace(1, 5, 19)
    expected = [category.run(model.replace({name: v}), trials).trials for v in values[::9]]
    monkeypatch.setattr("cuelearn.engine.packs._WORK_PER_TASK", work)
    monkeypatch.setattr(driver, "_FIRST_ROOM", min(work, 2**15))
    p = model.predict(trials, model.candidates({name: values}), "correct", 1, 0)
    for row, table in zip(p[::9, 0], expected, strict=True):
        assert_array_equal(row, table.sort_values("who", kind="stable")["p_correct"].dropna())


def test_divergence():
    frame = pd.DataFrame({"x": np.linspace(0, 1, 300), "c": np.arange(300) % 2})
    trials = category.Trials.from_frame(frame, "x", "c", continuous={"x": (0, 1)})
    model = category.Alcove(c=0.01, la=0, lw=0.9)
    with pytest.raises(cl.DivergenceError, match="lower lw"):
        category.run(model, trials)
    p = model.predict(trials, model.candidates({"lw": np.array([0.9, 0.001])}), "correct", 1, 0)
    assert np.isnan(p[0]).all()
    assert np.isfinite(p[1]).all()


def test_parameters_by_name_and_nodes_in_the_tables_units():
    frame = pd.DataFrame({"x": [10, 20, 10, 20], "y": list("abab"), "c": list("BABA")})
    trials = category.Trials.from_frame(frame, ["x", "y"], "c", continuous={"x": (10, 30)})

    def p(model):
        return category.run(model, trials).trials["p_A"]

    assert_array_equal(p(category.Alcove(h=[[10, "a"], [20, "b"]])), p(category.Alcove()))
    assert_array_equal(p(category.Alcove(alpha={"y": 2, "x": 1})), p(category.Alcove(alpha=[1, 2])))
    assert p(category.Gcm(choice_bias={"B": 1, "A": 3}))[0] == pytest.approx(0.75)
    for model, message in [
        (category.Alcove(h=[[10, "z"]]), "'z' for 'y'"),
        (category.Alcove(h=[[10]]), "each of x, y"),
        (category.Gcm(weights={"x": 1}), "each of x, y"),
        (category.Gcm(choice_bias=[1, 2, 3]), "each of A, B"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            p(model)


def test_refusals():
    with pytest.raises(cl.InputError, match="category only"):
        category.run(category.Gcm(), read(experiment(0, 2)))
    with pytest.raises(cl.InputError, match="needs categories"):
        category.run(category.Alcove(), category.studies.free_sorting(1))
    with pytest.raises(cl.InputError, match="above 0"):
        category.Gcm(weights=[0, 0])


@dataclasses.dataclass(frozen=True)
class OwnGcm(category.CategoryModel):
    sensitivity: float = cl.parameter(fit=(0.01, 20), default=1.0)

    def learn(self, learner):
        x = learner.stimuli
        similarity = np.exp(-self.sensitivity * learner.distances(x[:, None], x).mean(axis=2))
        told = np.eye(learner.n_categories)[learner.category] * learner.feedback[:, None]
        s = np.tril(similarity, -1) @ told
        s[s.sum(axis=1) == 0] = 1
        return s / s.sum(axis=1, keepdims=True)


def test_a_users_own_model_runs_fits_and_compares():
    trials = read(experiment(1, 4, inference=False, groups=True))
    own, built_in = (category.run(m(3), trials).trials for m in (OwnGcm, category.Gcm))
    pd.testing.assert_frame_equal(own, built_in, atol=1e-12)
    people = OwnGcm(8).simulate(category.studies.shepard(4, 2, types=[1]), 0)
    free = {"sensitivity": (0.1, 20)}
    fits = [cl.fit(m(), people, free=free, objective="likelihood") for m in (OwnGcm, category.Gcm)]
    assert fits[0].loss == pytest.approx(fits[1].loss, abs=1e-4)
    assert len(cl.compare([OwnGcm(), category.Gcm()], people, objective="likelihood", cv=2)) == 2


def test_a_users_mistake_is_named():
    class Unscaled(category.CategoryModel):
        def learn(self, learner):
            return np.ones((len(learner.category), learner.n_categories))

    with pytest.raises(cl.InputError, match=r"Unscaled\.learn must return probabilities"):
        category.run(Unscaled(), category.studies.shepard(1, 1))
