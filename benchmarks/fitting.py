"""Whole fits of SUSTAIN, beside catlearn; recovery; and a sweep's memory.

python -m benchmarks.fitting
"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import cuelearn as cl
from benchmarks.category import TABLE, read, with_labels
from benchmarks.harness import best_time, public, report, run_r
from benchmarks.xsl import random_candidates
from cuelearn import category, xsl

PEER = """
tr <- as.matrix(read.csv(args[1]))
st <- c(as.list(read.csv(args[2])), list(
  tau = 0, lambda = c(1, 1, 1), dims = c(2, 2, 2), cluster = NA, w = NA, colskip = 1))
once <- function() slpSUSTAIN(st, tr, ties = "first")$probs[, 1]
emit(seconds = best_time(once, 5, 3), p = once())
"""


def participants(n=40):
    """Simulated people on Shepard's problems, with 256 trials each."""
    design = category.studies.shepard(-(-n // 6)).select(np.arange(n))
    return category.simulate(category.Sustain(), design).data


def catlearn_seconds(trials):
    """One evaluation of the first participant, which is checked against ours."""
    model, one = category.Sustain(), trials.select(np.array([0]))
    table = one.to_frame()
    tr = pd.get_dummies(table[["x1", "x2", "x3", "category"]].astype(str)).astype(int)
    tr.insert(0, "ctrl", np.arange(len(tr)) == 0)
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "tr.csv"), Path(folder, "st.csv")
        tr.astype(int).to_csv(files[0], index=False)
        pd.DataFrame([model.params])[["r", "beta", "d", "eta"]].to_csv(files[1], index=False)
        peer = run_r("catlearn", PEER, *files)
    if peer:
        ours = category.run(model, one).trials[f"p_{one.categories[0]}"]
        np.testing.assert_allclose(ours, peer["p"], atol=1e-9)
    return peer and peer["seconds"]


def whole_fit():
    trials, model = participants(), category.Sustain()
    each = catlearn_seconds(trials)
    seconds, table = best_time(lambda: cl.fit_each(model, trials, objective="likelihood"), 1)
    n = table["n_evaluations"].sum()
    report(f"`fit_each`, SUSTAIN, 40 participants ({n:,} runs)", seconds, each and each * n, 1500)
    seconds, best = best_time(lambda: cl.fit(model, trials, objective="likelihood"), 1)
    n = 40 * best.n_evaluations
    report(f"`fit`, one set of parameters for them ({n:,} runs)", seconds, each and each * n, 1500)


def learning_curves():
    """The published parameters' loss of 0.0627 is for catlearn's trial orders."""
    table = with_labels(cl.read_table(public(TABLE))).rename(
        columns={"cond": "type", "blk": "block"}
    )
    trials = read(table).with_curves(cl.datasets.load("nosof94"), ["type", "block"], error="error")
    start = time.perf_counter()
    best = cl.fit(category.Sustain(), trials)
    print(f"\nnosof94, 600 learners, in {time.perf_counter() - start:.0f} s: {best}")
    assert best.loss <= cl.fit(category.Sustain(), trials, free=[]).loss


def recovery():
    start = time.perf_counter()
    found = cl.recover(category.Sustain(), category.studies.shepard(17), n=100)
    print(f"\n{found} in {time.perf_counter() - start:.1f} s")


def sweep_memory():
    conditions, model = (
        xsl.read_conditions(public("XSLmodels/xsl_datasets.rda")),
        xsl.RescorlaWagner(),
    )
    for n in (100, 10_100, 101_000, 1_010_000):
        candidates = random_candidates(model, n)
        tracemalloc.start()
        cl.sweep(model, conditions, candidates)
        if n > 100:  # the first loads the kernels
            print(f"sweep of {n:,}: peak {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    whole_fit()
    learning_curves()
    recovery()
    sweep_memory()
