"""The conditioning models against catlearn, on the 56 learners of Kruschke's (1996) experiment.

    python -m benchmarks.conditioning [--no-comparison]

catlearn's slpRW, slpBM and slpMack75 take one outcome, so one evaluation calls them for each of the
four. Its time is for the model alone, and ours includes the loss.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import cuelearn as cl
from benchmarks.category import box
from benchmarks.harness import best_time, report, run_r
from cuelearn import category, conditioning

CONTEXT = {"X": 0.401}
MODELS = [
    conditioning.RescorlaWagner(),
    conditioning.BushMosteller(),
    conditioning.Mackintosh(),
    conditioning.Nncag(eta=CONTEXT),
    conditioning.Nnras(eta=CONTEXT),
    conditioning.Exit(sigma=CONTEXT),
]

PEER = """
tr <- as.matrix(read.csv(args[1])) * 1.0
x <- tr[, 2:8]; salience <- c(rep(1, 6), 0.401); w <- matrix(0, 4, 7)
alone <- lapply(9:12, function(k) cbind(tr[, 1:8], t = tr[, k]))
each <- function(f, st) function() sapply(alone, function(rows) f(st, rows)$suma)
nn <- list(phi = 4.42, outcomes = 4, w = w, eta = salience, colskip = 1)
stored <- unique(x[tr[, "ctrl"] != 2, ])
exit <- list(nFeat = 7, nCat = 4, phi = 4.42, c = 2.87, P = 2.48, l_gain = 4.42, l_weight = 0.222,
             l_ex = 1.13, sigma = salience, iterations = 10, exemplars = stored,
             w_exemplars = 0 * stored, w_in_out = w)
calls <- list(
  RescorlaWagner = each(slpRW, list(lr = 0.1, w = rep(0, 7), colskip = 1)),
  BushMosteller = each(slpBM, list(lr = 0.1, w = rep(0, 7), colskip = 1)),
  Mackintosh = each(slpMack75, list(lr = 0.2, alr = 0.1, w = rep(0, 7), alpha = rep(0.5, 7),
                                    colskip = 1)),
  Nncag = function() slpNNCAG(c(nn, P = 5, lambda = 0.1, mu = 2), tr)$p,
  Nnras = function() slpNNRAS(c(nn, P = 3, lambda = 0.2, mu = 0.01, rho = 4), tr)$p,
  Exit = function() slpEXIT(exit, tr)$p)
inner <- c(100, 100, 100, 20, 5, 1)
emit(seconds = Map(function(f, n) best_time(f, 3, n), calls, inner),
     results = lapply(calls[c(1, 2, 6)], function(f) unname(f())))
"""


def catlearn_table(trials):
    """The trials with catlearn's control codes, and a column for each cue and disease."""
    frame = trials.to_frame()
    ctrl = np.where(frame["learner"].diff() != 0, 1, np.where(frame["feedback"], 0, 2))
    cues, diseases = frame["cues"].str.get_dummies("_"), pd.get_dummies(frame["category"]) * 1
    columns = [f"x{i}" for i in range(1, 8)] + [f"t{k}" for k in range(1, 5)]
    table = pd.concat([cues, diseases], axis=1).set_axis(columns, axis=1)
    return table.assign(ctrl=ctrl)[["ctrl", *columns]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-comparison", action="store_true")
    compares = not parser.parse_args().no_comparison
    krus96 = cl.datasets.load("krus96")
    trials = conditioning.studies.base_rates().with_choices(krus96, "symptom", "disease")
    with tempfile.TemporaryDirectory() as folder:
        catlearn_table(trials).to_csv(Path(folder, "tr.csv"), index=False)
        peer = run_r("catlearn", PEER, Path(folder, "tr.csv")) or {"seconds": {}, "results": {}}

    for model in MODELS:
        name, run = type(model).__name__, conditioning.run(model, trials)
        if name in peer["results"]:  # the other three differ from catlearn's on purpose
            own = run.trials.filter(regex="^p_[CR]" if name == "Exit" else "^v_")
            np.testing.assert_allclose(own, peer["results"][name], rtol=0, atol=1e-8)
        candidates = box(model, 1024).drop(columns=list(model.unused(trials)), errors="ignore")
        candidates.iloc[0] = [getattr(model, name) for name in candidates]
        seconds, losses = best_time(lambda m=model, c=candidates: cl.sweep(m, trials, c), 3)
        shares = run.shares()
        assert abs(losses[0] - ((shares["p_choice"] - shares["share"]) ** 2).sum()) < 1e-10
        work, target = f"{name}, per evaluation in a sweep", 1000 if name == "Exit" else 10
        report(work, seconds / len(candidates), peer["seconds"].get(name), target)

    if compares:
        models = [*MODELS, conditioning.PearceHall(), category.Sustain(), category.Alcove()]
        for model in models:  # compile
            conditioning.run(model, trials)
        start = time.perf_counter()
        table = cl.compare(models, trials, cv=None)
        print(f"\nOne call compares them in {time.perf_counter() - start:.1f} s (60 s is wanted):")
        print(table[["model", "n_params", "loss", "loss_spread", "n_evaluations"]].to_string())
        assert table.set_index("model")["loss"]["Exit"] <= 0.02


if __name__ == "__main__":
    main()
