"""SUSTAIN and ALCOVE against catlearn, on the 600 learners of Shepard's six problems.

    python -m benchmarks.category [--learners N]

catlearn's SUSTAIN takes over half a minute for all 600. With `--learners`, it runs that many,
spread over the problems, and its time is scaled up.
"""

import argparse
import tracemalloc

import numpy as np
import pandas as pd

import cuelearn as cl
from benchmarks.harness import best_time, public, report, run_r
from cuelearn import category

TABLE = "catlearn/shj_600_learners.csv.gz"
ST = {"r": 9.01245, "beta": 1.252233, "d": 16.924073, "eta": 0.092327, "tau": 0}
ST |= {"lambda": [1, 1, 1], "dims": [2, 2, 2], "cluster": None, "w": None, "colskip": 4}

PEER = """
all <- as.matrix(read.csv(args[1]))[, 1:12]
learners <- lapply(split(seq_len(nrow(all)), cumsum(all[, "ctrl"] == 1)), function(i) all[i, ])
some <- round(seq(1, 600, length.out = as.integer(args[2])))
st <- list(r = 9.01245, beta = 1.252233, d = 16.924073, eta = 0.092327, tau = 0,
           lambda = c(1, 1, 1), dims = c(2, 2, 2), cluster = NA, w = NA, colskip = 4)
sustain <- function(tr) slpSUSTAIN(st, tr, ties = "first")$probs[, 1]
one <- best_time(function() sustain(learners[[600]]), 5)
many <- system.time(p <- lapply(learners[some], sustain))[["elapsed"]] * 600 / length(some)

nodes <- t(as.matrix(expand.grid(0:1, 0:1, 0:1)))
at <- list(colskip = 1, c = 5.8219, phi = 1.9539, la = 0.9856, lw = 0.0754, r = 1, q = 1,
           h = nodes, alpha = rep(1 / 3, 3), w = matrix(0, 2, 8))
rows <- cbind(all[, c("ctrl", "x1", "y1", "z1")], 2 * all[, c("t1", "t2")] - 1, 0, 0, 0)
alcove <- best_time(function() chosen <<- slpALCOVE(at, rows)$prob[, 1], 2)
emit(one = one, many = many, some = some, p = unname(p), alcove = alcove, q = chosen)
"""


def read(frame):
    return category.Trials.from_frame(frame, ["x1", "y1", "z1"], "category", learner="learner")


def with_labels(table):
    """The padded table as an experiment's software would write it."""
    labels = {"learner": (table["ctrl"] == 1).cumsum(), "category": np.where(table["t1"], "A", "B")}
    return table.assign(**labels)


def peak_memory(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def box(model, n):
    """Candidates from all over the bounds that a fit searches."""
    rng = np.random.default_rng(0)
    bounds = {name: p.fit for name, p in model.parameters().items() if p.fit}
    return pd.DataFrame({name: rng.uniform(*ends, n) for name, ends in bounds.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=600)
    peer = run_r("catlearn", PEER, public(TABLE), parser.parse_args().learners) or {}
    table = pd.read_csv(public(TABLE))
    published, tr, frame = table.pop("p1").to_numpy(), table, with_labels(table)

    def check(p):
        np.testing.assert_allclose(p, published, rtol=0, atol=1e-9)
        if peer:
            ours = np.reshape(p, (600, 256))[np.array(peer["some"]) - 1]
            np.testing.assert_allclose(ours, peer["p"], rtol=0, atol=1e-9)

    def slp(rows):
        return category.slp_sustain(ST, rows, ties="first")["probs"][:, 0]

    def labelled(rows):
        return category.run(category.Sustain(), read(rows)).trials["p_A"].to_numpy()

    matrix = np.ascontiguousarray(tr, float)
    for work, function, rows, target in [
        ("`slp_sustain`, 600 learners, array", slp, matrix, 2500),
        ("`slp_sustain`, 600 learners, DataFrame", slp, tr, 2500),
        ("`from_frame` and `run`, 600 learners", labelled, frame, 1000),
    ]:
        seconds, p = best_time(lambda f=function, r=rows: f(r), 20)
        check(p)
        report(work, seconds, peer.get("many"), target)
    seconds, p = best_time(lambda: slp(matrix[-256:]), 200)
    np.testing.assert_allclose(p, published[-256:], rtol=0, atol=1e-9)
    report("`slp_sustain`, one learner of 256 trials", seconds, peer.get("one"), 200)

    trials = read(frame.rename(columns={"cond": "type", "blk": "block"}))
    trials = trials.with_curves(cl.datasets.load("nosof94"), ["type", "block"], error="error")
    for model, theirs, target in [
        (category.Sustain(), peer.get("many"), None),
        (category.Alcove(), peer.get("alcove"), 10),
    ]:
        candidates = box(model, 64)
        candidates.iloc[0] = [getattr(model, name) for name in candidates]
        seconds, losses = best_time(lambda m=model, c=candidates: cl.sweep(m, trials, c), 3)
        run = category.run(model, trials)
        curve = run.curve()
        assert abs(losses[0] - ((curve["error"] - curve["observed_error"]) ** 2).sum()) < 1e-10
        if peer and isinstance(model, category.Alcove):
            np.testing.assert_allclose(run.trials["p_A"], peer["q"], rtol=0, atol=1e-9)
        work = f"{type(model).__name__}, 600 learners, per evaluation in a sweep"
        report(work, seconds / len(candidates), theirs, target)

    print("\nTen times the learners (at most 11× is wanted):")
    tenfold = pd.concat([tr] * 10, ignore_index=True)
    for work, function, small, large in [
        ("slp_sustain", slp, matrix, np.tile(matrix, (10, 1))),
        ("from_frame and run", labelled, frame, with_labels(tenfold)),
    ]:
        calls = [lambda f=function, r=rows: f(r) for rows in (small, large)]
        times, peaks = [best_time(call, 10)[0] for call in calls], list(map(peak_memory, calls))
        print(
            f"  {work}: {times[1] / times[0]:.1f}× the time, {peaks[1] / peaks[0]:.1f}× the memory"
        )


if __name__ == "__main__":
    main()
