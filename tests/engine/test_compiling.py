"""A user's compiled models: what they get, and what they are told when they go wrong."""

import dataclasses
import os
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cuelearn as cl
from cuelearn import category, xsl
from cuelearn.lanes import uniform, where
from tests.category.oracles import experiment, read

WIDE = xsl.Condition([[1, 2], [2]], [[1, 2, 3, 4, 5], [5]])


def word_model(step, compiled="lanes", **members):
    members = {"step": step, "compiled": compiled, "rate": cl.parameter(default=0.5), **members}
    members["mode"], hints = cl.option("this", "that"), {"rate": float, "mode": str}
    return dataclass(frozen=True)(
        type("Own", (xsl.WordModel,), members | {"__annotations__": hints})
    )()


def branches(self, M, words, objects, rng):
    M[0, 0] += 1
    if self.rate > 0.3:
        M[0, 1] += 1


def allocates(self, M, words, objects, rng):
    M[0, 0] = np.ones(3).sum()


def misspells(self, M, words, objects, rng):
    M[0, 0] = self.rates


def calls_super(self, M, words, objects, rng):
    super().step(M, words, objects, rng)


@pytest.mark.parametrize(
    ("step", "offset", "advice"),
    [
        (branches, 2, r"if self.rate > 0.3.*use where\("),
        (allocates, 1, "no array can be made"),
        (misspells, 1, "'rates'"),
        (calls_super, 1, r"Base\.step"),
    ],
)
def test_what_cannot_compile_gets_a_short_message_with_its_line(step, offset, advice):
    with pytest.raises(cl.InputError, match=advice) as caught:
        cl.sweep(word_model(step), WIDE.replace(accuracy={1: 1}), {"rate": [0.1, 0.9]})
    assert f"test_compiling.py, line {step.__code__.co_firstlineno + offset}" in str(caught.value)
    assert len(str(caught.value)) < 400


def add(M, i, j):
    M[i, j] += 1


def swapped(self, M, words, objects, rng):
    for w in words:
        for o in objects:
            add(M, o, w)


def test_an_index_out_of_bounds_is_refused_in_a_helper_too():
    with pytest.raises(cl.InputError, match="out of bounds"):
        xsl.run(word_model(swapped), WIDE)


@pytest.mark.parametrize("compiled", [False, True])
def test_transposed_strengths_are_refused(compiled):
    def strengths(self, M):
        return M.T

    with pytest.raises(cl.InputError, match="a row for each word"):
        xsl.run(word_model(branches, compiled, strengths=strengths), WIDE)


def test_a_compiled_model_that_draws_must_say_so():
    def step(self, M, words, objects, rng):
        M[0, 0] = (
            uniform(rng)
            * (self.mode != "that")
            * (self.mode != "other")
            * (self.mode in ("this", "that"))
        )

    with pytest.raises(cl.InputError, match="stochastic = True"):
        xsl.run(word_model(step), WIDE)
    cell = xsl.run(word_model(step, stochastic=True), WIDE, n_sim=4000).fits[0].matrix[0, 0]
    assert cell == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    "model",
    [
        category.Sustain(3, 2, 6, 0.2, 0.7, "random", {"size": 2}, maxcat=4, recompute=True),
        category.Alcove(3, 2, 0.1, 0.1, 2, 1),
        category.Gcm(4, [1, 2, 0, 4], gamma=1.7, p=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_same_lines_run_as_plain_python(model):
    trials = read(experiment(0, 3, inference=type(model) is category.Sustain, groups=True))
    plain = type("Plain", (type(model),), {"compiled": False})(**vars(model))
    a, b = (category.run(m, trials, n_sim=2, regressors=True) for m in (model, plain))
    for ours, theirs in [(a.trials, b.trials), (a.clusters, b.clusters)]:
        assert list(ours) == list(theirs)
        assert_allclose(*(t.select_dtypes("number") for t in (ours, theirs)), atol=1e-12)


@dataclass(frozen=True)
class Counting(category.CategoryModel):
    """Adds a row on each trial, and favours the first category by the number of rows."""

    c: float = cl.parameter(default=0.1)
    masked: bool = cl.option(True, False)
    compiled = "lanes"

    class State(cl.State):
        rows = "trace"
        when = cl.learned("trace")

    def respond(self, s, trial, evidence):
        for j in range(len(s.when)):
            evidence[0] += where((j < s.n_rows) | (not self.masked), self.c, 0)

    def update(self, s, trial):
        j = s.add_row(True)
        s.when[j] = s.n_rows


@dataclass(frozen=True)
class Branching(Counting):
    compiled = True

    def respond(self, s, trial, evidence):
        if s.n_rows > 0:
            evidence[0] = self.c * len(s.when)


@pytest.mark.parametrize("model", [Counting(), Branching()], ids=str)
def test_rows_grow_only_with_feedback(model, monkeypatch):
    monkeypatch.setattr("cuelearn.engine.driver._FIRST_ROOM", 1)
    frame = experiment(1, inference=False)
    run = category.run(model, read(frame))
    taught = frame["told"] & frame["kind"].notna()
    before = taught.groupby(frame["who"]).cumsum() - taught
    assert_allclose(run.trials["p_A"], np.exp(0.1 * before) / (np.exp(0.1 * before) + 2))
    assert run.clusters["when"].tolist() == run.clusters["trace"].tolist()
    assert (
        run.clusters.groupby("who").size().tolist() == taught.groupby(frame["who"]).sum().tolist()
    )


def test_a_model_that_reads_other_lanes_rows_is_refused():
    with pytest.raises(cl.InputError, match=r"j < s\.n_rows"):
        category.run(dataclasses.replace(Counting(), masked=False), category.studies.shepard(1, 1))


OWN = """
from cuelearn import xsl
from numba.core import event

STEP = {constant}

def bonus():
    return {helper}

class Own(xsl.WordModel):
    compiled = True

    def step(self, M, words, objects, rng):
        M[0, 0] += STEP + bonus() + {method}

with event.install_recorder("numba:compile") as compiled:
    cell = xsl.run(Own(), xsl.Condition([[1]], [[1]])).fits[0].matrix.item()
print(int(cell), int(bool(compiled.buffer)))
"""


def test_a_users_model_is_cached_until_it_is_edited(tmp_path):
    def run(**edits):
        code = OWN.format(**{"constant": 1, "helper": 10, "method": 100} | edits)
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", code], env=settings).decode().split()

    assert [run(), run(), run(constant=2)] == [["111", "1"], ["111", "0"], ["112", "1"]]


def test_any_edit_changes_the_name_in_the_cache():
    from cuelearn.engine.compiling import _options_class

    def name(**edits):
        scope = {"__name__": "own"}
        values = {"constant": 1, "helper": 10, "method": 100} | edits
        exec(OWN.format(**values).partition("with event")[0], scope)
        return _options_class(scope["Own"]).__name__

    assert name() == name()
    assert len({name(), name(constant=2), name(helper=20), name(method=200)}) == 4
