"""Word models beside R's XSLmodels, on its 53 conditions: `python -m benchmarks.xsl`.

XSLmodels 0.2.0 lacks some of the models and options, and has faults in others. So equal results
are checked where its code follows the equations, and the last column names what was timed.
"""

import numpy as np
import pandas as pd

import cuelearn as cl
from benchmarks.harness import best_time, public, report, run_r
from cuelearn import xsl

PEER = """
load(args[1])
once <- function(model, n_sim = 1) xsl_run(model, xsl_datasets, xslControl(n_sim = n_sim))
models <- list(
  RescorlaWagner = rescorla_wagner(C = .98, alpha = 1, beta = .1, lambda = 1),
  Cooccurrence = decay(.98), UncertaintyFamiliarity = uncfam(X = .1, B = .98, C = 1),
  Fazly = fazly(lambda = 1e-5, beta = 8500))
drawn <- list(
  ProposeButVerify = propose_but_verify(.1, .5), Pursuit = pursuit(.2, .3, .05))
times <- c(lapply(models, function(m) best_time(function() once(m), 5, 4)),
           lapply(drawn, function(m) best_time(function() once(m, 100), 1)))
emit(times = times, sse = lapply(models, function(m) sapply(once(m)$fits, function(f) f$sse)))
"""


def random_candidates(model, n):
    rng, usual = (
        np.random.default_rng(0),
        {name: model.parameter(name).fit for name in model.params},
    )
    return pd.DataFrame({name: rng.uniform(*pair, n) for name, pair in usual.items() if pair})


def swept(model, conditions, n, **options):
    """Seconds for a sweep, which is checked against `xsl.run`."""
    table = random_candidates(model, n)
    seconds, losses = best_time(lambda: cl.sweep(model, conditions, table, **options))
    row = int(losses.argmin())
    alone = xsl.run(model.replace(table.iloc[row].to_dict()), conditions, **options).sse
    assert abs(losses[row] - alone) < 1e-10
    return seconds


def compare_results(peer, conditions):
    """Condition 211 lists a target twice, which R counts twice."""
    shapes = [
        {(len(w), len(o)) for w, o in zip(c.words, c.objects, strict=True)} for c in conditions
    ]
    sound = np.array([c.label != "211" for c in conditions])
    # R recycles a trial's errors along the wrong axis unless there is one word, and its 0.01s go
    # astray in most conditions.
    one_word = sound & [all(w == 1 for w, _ in sizes) for sizes in shapes]
    for model, where, least in [
        (xsl.RescorlaWagner(C=0.98), one_word, one_word.sum()),
        (xsl.Cooccurrence(0.98), sound, 52),
        (xsl.Fazly(), sound, 52),
        (xsl.UncertaintyFamiliarity(), sound, 1),
    ]:
        name, ours = type(model).__name__, [fit.sse for fit in xsl.run(model, conditions).fits]
        equal = np.isclose(ours, np.array(peer["sse"][name], float), rtol=0, atol=1e-9)
        print(f"{name} equals R in {equal.sum()} of {len(equal)} conditions")
        assert equal[where].sum() >= least


def main():
    path = public("XSLmodels/xsl_datasets.rda")
    conditions, peer = xsl.read_conditions(path), run_r("XSLmodels", PEER, path)
    times = peer["times"] if peer else {}
    if peer:
        compare_results(peer, conditions)
    plain = times.get("RescorlaWagner")
    seconds, _ = best_time(lambda: xsl.run(xsl.RescorlaWagner(C=0.98), conditions), 50)
    report("`xsl.run`, 53 conditions", seconds, plain, 10)
    for name, options, target in [
        ("default options", {}, 5000),
        ("all outcomes and softmax", {"outcomes": "all", "phi": 5}, 1000),
    ]:
        seconds = swept(xsl.RescorlaWagner(**options), conditions, 10_100)
        report(f"`sweep`, 10,100 candidates, {name}", seconds, plain and plain * 10_100, target)
    for model, like in [
        (xsl.Cooccurrence(), "Cooccurrence"),
        (xsl.UncertaintyFamiliarity(), "UncertaintyFamiliarity"),
        (xsl.Fazly(), "Fazly"),
        (xsl.Kalman(), "Cooccurrence"),
        (xsl.Kalman(covariance="full", outcomes="all"), "Cooccurrence"),
        (xsl.ProposeButVerify(), "ProposeButVerify"),
        (xsl.Pursuit(), "Pursuit"),
    ]:
        n, name = 128 if model.stochastic else 2048, type(model).__name__
        name += f", {model.covariance} (peer: R's decay model)" if name != like else ""
        name += ", 100 learners" if model.stochastic else ""
        seconds = swept(model, conditions, n, n_sim=100) / n
        target = 1000 if model.stochastic else 200
        report(f"per evaluation in a sweep: {name}", seconds, times.get(like), target)


if __name__ == "__main__":
    main()
