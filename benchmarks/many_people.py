"""Fits of many people and of folds, beside an earlier version of cuelearn.

python -m benchmarks.many_people [SOURCE FOLDER OF THAT VERSION]
"""

import json
import os
import subprocess
import sys
import time

import numpy as np

import cuelearn as cl
from benchmarks.harness import report
from cuelearn import category

SEEDS = range(4)


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def measure():
    model, exactly = category.Sustain(), {"objective": "likelihood", "lapse": 0}
    people = category.simulate(model, category.studies.shepard(7).select(np.arange(40))).data
    cl.fit_each(model, people, max_generations=1, **exactly)
    each = [timed(lambda s=s: cl.fit_each(model, people, seed=s, **exactly)) for s in SEEDS]
    models, observed = [model, category.Alcove()], cl.datasets.load("nosof94")
    curves = category.studies.shepard(100).with_curves(observed, ["type", "block"], error="error")
    cl.compare(models, curves, cv=None, restarts=1, max_generations=1)
    table, seconds = timed(lambda: cl.compare(models, curves, cv="type", restarts=2, tol=1e-4))
    return {
        "losses": [fits["loss"].tolist() for fits, _ in each],
        "each": np.mean([seconds for _, seconds in each]),
        "compare": seconds,
        "table": table[["model", "cv_loss", "loss", "params"]].to_string(),
    }


def main(folder=None):
    versions = {"now": measure()}
    if folder:
        code = "import json, benchmarks.many_people as b; print(json.dumps(b.measure()))"
        done = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": folder}
        )
        versions["earlier"] = json.loads(done)
    now, earlier = versions["now"], versions.get("earlier", {})
    report("`fit_each`, SUSTAIN, 40 people", now["each"], earlier.get("each"), 2.5)
    report("`compare`, SUSTAIN and ALCOVE", now["compare"], earlier.get("compare"), 3)
    for name, found in versions.items():
        losses = np.array(found["losses"])
        agree = min((abs(a - b) < 0.5).mean() for a in losses for b in losses)
        print(f"\n{name}: losses {losses.sum(axis=1).round(2)}; two seeds agree for {agree:.0%}")
        print(found["table"])


if __name__ == "__main__":
    main(*sys.argv[1:])
