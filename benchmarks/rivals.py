"""DIVA, COVIS and four word models beside catlearn and XSLmodels, per evaluation in a sweep.

    python -m benchmarks.rivals [--learners N] [--n-sim N]

R takes about a minute and a half in all. With `--learners` its DIVA runs that many of the 600, with
`--n-sim` its stochastic word models run that many of the 100, and the times are scaled up.
XSLmodels 0.2.0 stops with an error in `tilles`, so there its `bayesian_decay`, which does less on
each trial, stands in.
"""

import argparse

import numpy as np
import pandas as pd

import cuelearn as cl
from benchmarks.category import TABLE, read, with_labels
from benchmarks.harness import best_time, public, report, run_r
from benchmarks.xsl import random_candidates, swept
from cuelearn import category, xsl

CATLEARN = """
set.seed(0)
all <- as.matrix(read.csv(args[1]))
learner <- cumsum(all[, "ctrl"] == 1)
x <- all[, c("x1", "y1", "z1")]
t <- 2 * all[, c("t1", "t2")] - 1
errors <- function(p, i) unname(tapply(ifelse(t[i, 1] > 0, 1 - p, p), all[i, "cond"], mean))
each <- function(rows, f) unlist(lapply(split(which(rows), learner[rows]), f))

some <- learner %in% round(seq(1, 600, length.out = as.integer(args[2])))
st <- list(learning_rate = .15, beta_val = 5, phi = 2, num_feats = 3, num_hids = 3, num_cats = 2,
           continuous = FALSE, in_wts = NULL, out_wts = NULL, wts_range = 1, wts_center = 0,
           colskip = 1)
tr <- cbind(ctrl = all[, "ctrl"], 2 * x - 1, t)
diva <- best_time(function() p <<- each(some, function(i) slpDIVA(st, tr[i, ])$out[, 1]), 1)
diva <- list(time = diva / mean(some), errors = errors(p, some))

# slpCOVIS leaves the rules' signs to its user, and has the second category above the bound.
for (i in 1:3) x[, i] <- abs(x[, i] - (ave((2 * x[, i] - 1) * t[, 1], learner) > 0))
st <- list(envar = .2, decbound = .5, corcon = .0025, errcon = .02, perscon = 1, lambda = 5,
           decsto = 1, sconst = .005, invar = .0125, dbase = .2, alphaw = .65, betaw = .19,
           gammaw = 0, nmda = .0022, ampa = .001, wmax = 1, prep = 0, prer = 0, emaxval = .5,
           etrust = .99, itrust = .01, ocp = .01, oep = .04, initrules = rep(1 / 3, 3), crule = 0,
           initsy = matrix(.002, 8, 2), scups = as.matrix(expand.grid(0:1, 0:1, 0:1)),
           stimdim = 3, colskip = 1)
tr <- cbind(ctrl = all[, "ctrl"], x, t[, 1])
covis <- best_time(function() slpCOVIS(st, tr), 5)
# In one call, the scale of the procedural system's confidence passes from learner to learner.
p <- each(learner > 0, function(i) slpCOVIS(st, tr[i, ])$foutmat[, 1])
emit(Diva = diva, Covis = list(time = covis, errors = errors(p, TRUE)))
"""

XSLMODELS = """
load(args[1])
n <- as.integer(args[2])
once <- function(model, n_sim = 1) xsl_run(model, xsl_datasets, xslControl(n_sim = n_sim))
timed <- function(m) tryCatch(best_time(function() once(m), 5), error = function(e) 0)
drawn <- function(m) best_time(function() once(m, n), 1) * 100 / n
emit(BayesianDecay = timed(bayesian_decay(.5, 1, 1)), Tilles = timed(tilles(.5, .8, .85)),
     GuessAndTest = drawn(guess_and_test(.1, .5)),
     UncertaintySampling = drawn(uncfam_sampling(.1, .98, 1, 1)),
     sse = sapply(once(bayesian_decay(.5, 1, 1))$fits, function(f) f$sse))
"""


def category_models(n_learners):
    peer = run_r("catlearn", CATLEARN, public(TABLE), n_learners) or {}
    frame = with_labels(pd.read_csv(public(TABLE))).rename(columns={"cond": "type", "blk": "block"})
    trials = read(frame).with_curves(cl.datasets.load("nosof94"), ["type", "block"], error="error")
    for model, target in [(category.Diva(), 1000), (category.Covis(), 20)]:
        name, table = type(model).__name__, random_candidates(model, 64)
        seconds, _ = best_time(lambda m=model, c=table: cl.sweep(m, trials, c, n_sim=1), 3)
        if peer:  # the two draw different random numbers
            ours = category.run(model, trials, n_sim=4).curve("type")["error"]
            allowed = 0.03 * (600 / n_learners) ** 0.5 if name == "Diva" else 0.03
            np.testing.assert_allclose(ours, peer[name]["errors"], rtol=0, atol=allowed)
        work = f"{name}, 600 learners, per evaluation in a sweep"
        report(work, seconds / len(table), peer.get(name, {}).get("time"), target)


def word_models(n_sim):
    path = public("XSLmodels/xsl_datasets.rda")
    conditions, peer = xsl.read_conditions(path), run_r("XSLmodels", XSLMODELS, path, n_sim) or {}
    if peer:  # condition 211 lists a target twice, which R counts twice
        ours = [fit.sse for fit in xsl.run(xsl.BayesianDecay(), conditions).fits]
        assert np.isclose(ours, np.array(peer["sse"], float), rtol=0, atol=1e-9).sum() >= 52
    for model in (xsl.BayesianDecay(), xsl.Tilles(), xsl.GuessAndTest(), xsl.UncertaintySampling()):
        n, name = 32 if model.stochastic else 2048, type(model).__name__
        theirs = peer.get(name)
        if theirs == 0:
            name, theirs = f"{name} (peer: R's bayesian_decay)", peer["BayesianDecay"]
        work = f"per evaluation in a sweep: {name}" + ", 100 learners" * model.stochastic
        report(work, swept(model, conditions, n, n_sim=100) / n, theirs, 500)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=600)
    parser.add_argument("--n-sim", type=int, default=100)
    arguments = parser.parse_args()
    category_models(arguments.learners)
    word_models(arguments.n_sim)


if __name__ == "__main__":
    main()
