"""Natural slips in a user's model give the right result, or a message, and never a wrong one."""

import enum
import sys
from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cuelearn as cl
from cuelearn import category, conditioning, xsl
from cuelearn.engine.compiling import _options_class
from cuelearn.lanes import uniform, where
from tests.category.oracles import experiment, read

ONE = xsl.Condition([[1, 2]], [[1, 2]])
GAIN, TABLE = 1.0, np.array([10.0])


class Level(enum.IntEnum):
    LOW = 1


@numba.njit
def compiled_gain():
    return 100 * GAIN


@dataclass(frozen=True)
class Habits(category.CategoryModel):
    rate: float = cl.parameter(default=0.3)
    quiet: bool = cl.option(False, True)

    class State(cl.State):
        rows = "trace"
        memory, spare = cl.learned("category"), cl.working("category")
        age = cl.learned("trace")

    def respond(self, s, trial, evidence):
        s.memory *= 0.95  # also on trials without feedback
        s.spare = s.memory
        s.spare *= s.memory.max() + s.memory @ s.memory
        evidence += s.spare

    def update(self, s, trial):
        s.memory *= 0.9
        for k in range(len(s.memory)):
            s.memory[k] += where(~(k == trial.category) & ~self.quiet, 0, self.rate)
        s.age += 1  # also the rows that only other lanes have
        s.add_row(trial.category == 0)


def test_the_three_modes_agree():
    trials = read(experiment(0, 4, inference=False))
    modes = [type("Mode", (Habits,), {"compiled": mode})() for mode in (False, True, "lanes")]
    plain, *others = (category.run(model, trials) for model in modes)
    first = trials.to_frame().query("who == 0 and told and kind.notna()")["kind"].to_numpy()
    ages = len(first) - 1 - np.flatnonzero(first == "A")
    assert plain.clusters.query("who == 0")["age"].tolist() == ages.tolist()
    assert plain.trials["p_A"].std() > 0.1
    for run in others:
        assert_allclose(run.trials["p_A"], plain.trials["p_A"], atol=1e-12)
        assert_allclose(run.clusters, plain.clusters)
        assert_allclose(run.state.memory, plain.state.memory, atol=1e-12)


@dataclass(frozen=True)
class Averaging(Habits):
    """It takes a mean over all the rows, with a weight that can hide that."""

    in_choice: float = cl.parameter(default=0.0)
    in_column: float = cl.parameter(default=0.0)
    in_rows: float = cl.parameter(default=0.0)
    compiled = "lanes"

    class State(Habits.State):
        seen = cl.reported()

    def respond(self, s, trial, evidence):
        mean = s.age.sum() / max(len(s.age), 1)
        evidence[0], s.seen = self.in_choice * mean, self.in_column * mean
        s.age += self.in_rows * mean / 100


@pytest.mark.parametrize("name", ["in_choice", "in_column", "in_rows"])
def test_reading_other_lanes_rows_is_refused_wherever_it_shows(name):
    trials = category.studies.shepard(1, 1)
    category.run(Averaging(), trials)
    with pytest.raises(cl.InputError, match="other lanes"):
        category.run(Averaging(**{name: 1}), trials)


def test_a_candidate_that_overflows_is_not_taken_for_reading_other_lanes():
    class Own(conditioning.RescorlaWagner):
        compiled = "lanes"

    trials = conditioning.design(["5B+", "30A+"])
    with pytest.raises(cl.DivergenceError):
        conditioning.run(Own(alpha=1e100), trials)


def replaces(self, s, trial, evidence):
    evidence = s.memory  # noqa: F841


def returns(self, s, trial, evidence):
    return s.memory


def misspells(self, s, trial, evidence):
    s.memroy = 1


def draws(self, s, trial, evidence):
    evidence[0] = np.random.random()  # noqa: NPY002


def asks_for_none(self, s, trial, evidence):
    evidence[0] = self.rate is not None


@pytest.mark.parametrize(
    ("respond", "compiled", "message"),
    [
        (replaces, False, "must fill in the evidence"),
        (returns, "lanes", "must fill in the evidence"),
        (misspells, False, "no variable 'memroy'"),
        (draws, True, r"trial\.uniform"),
        (asks_for_none, True, "np.isnan"),
    ],
)
def test_slips_are_named_also_in_a_fit(respond, compiled, message):
    model = type("Slip", (Habits,), {"respond": respond, "compiled": compiled})()
    people = category.simulate(category.Gcm(), category.studies.shepard(1, 1, types=[1])).data
    with pytest.raises(cl.InputError, match=message):
        cl.fit(model, people, {"rate": (0, 1)})


def test_a_subclass_may_change_a_default():
    @dataclass(frozen=True)
    class Calm(category.Sustain):
        d = 5
        eta: float = 0.2
        ties = "random"

    assert vars(Calm()) == vars(category.Sustain(d=5, eta=0.2, ties="random"))
    assert Calm.parameters() == category.Sustain.parameters()


def test_what_a_model_reads_may_change_between_runs(monkeypatch):
    class Reader(xsl.WordModel):
        compiled = True

        def step(self, M, words, objects, rng):
            M[0, 0] = GAIN + TABLE[0] + compiled_gain() + abs(words[0] - objects[1]) / 2

    def cell():
        return xsl.run(Reader(), ONE).fits[0].matrix[0, 0]

    assert (compiled_gain(), cell()) == (100, 111.5)
    monkeypatch.setattr(sys.modules[__name__], "GAIN", 2.0)
    assert cell() == 212.5
    before = _options_class(Reader)
    TABLE[0] += 1
    assert _options_class(Reader) is not before


def test_a_model_that_reads_what_cannot_be_hashed_is_not_cached():
    class Reader(xsl.WordModel):
        def step(self, M, words, objects, rng):
            M[0, 0] = Level.LOW

    assert not _options_class(Reader).code.can_be_cached
    assert _options_class(Habits).code.can_be_cached


def test_a_plain_word_model_may_draw_as_a_compiled_one_does():
    class Drawing(xsl.WordModel):
        stochastic = True

        def step(self, M, words, objects, rng):
            M[0, 0] = uniform(rng)

    assert xsl.run(Drawing(), ONE).fits[0].matrix[0, 0] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("keys", [[True, False], pd.to_datetime(["2020-01-01", "2020-01-02"])])
def test_a_fixed_lapse_and_any_kind_of_key_survive_a_file(keys, tmp_path):
    frame = category.simulate(category.Gcm(3), category.studies.shepard(2, 1, types=[1])).trials
    frame["group"] = np.asarray(keys)[frame["learner"] - 1]
    roles = {"learner": "learner", "response": "response"}
    people = category.Trials.from_frame(frame, ["x1", "x2", "x3"], "category", **roles)
    fits = cl.fit_each(category.Gcm(), people, ["gamma"], by="group", lapse=0.2, restarts=1)
    cl.write_table(fits, tmp_path / "fits.csv")
    table = category.run(category.Gcm(), people, params=tmp_path / "fits.csv").trials
    assert -np.log(table["p_response"]).sum() == pytest.approx(fits["loss"].sum())


@pytest.mark.parametrize("column", ["r_metric", "sensitivty", "Gamma"])
def test_a_column_of_params_that_would_be_ignored_is_refused(column):
    params = pd.DataFrame({"type": [1], "gamma": [2], column: [2]})
    with pytest.raises(cl.InputError, match=f"{column!r}, which would be ignored"):
        category.run(category.Gcm(), category.studies.shepard(1, 1, types=[1]), params=params)


def test_sustains_columns_keep_their_order():
    trials = category.studies.shepard(1, 1)
    columns = list(category.run(category.Sustain(), trials, regressors=True).trials)
    assert " ".join(columns[columns.index("winner") :]) == (
        "winner activation recognition endorsement n_clusters recruited error tuning_x1 tuning_x2 "
        "tuning_x3 attention_x1 attention_x2 attention_x3 attention_entropy"
    )
