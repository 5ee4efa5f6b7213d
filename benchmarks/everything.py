"""Every public function and command, on a tiny, a usual and a tenfold input, cold and warm.

    python -m benchmarks.everything [--warm] [PART OF A NAME ...]

Cold is the tiny input in a new process with no compiled kernels. The other times are warm: a
second call in the same process or, for a command, a second process. `--warm` skips the cold runs.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from functools import partial as call
from pathlib import Path

import numpy as np
import pandas as pd

import cuelearn as cl
from benchmarks.harness import best_time
from benchmarks.inputs import COLUMNS, SIZES, Inputs
from cuelearn import category, ndl, xsl

RW, SUSTAIN, COUNTING = xsl.RescorlaWagner(), category.Sustain(), xsl.Cooccurrence()
BETAS = pd.DataFrame({"beta": np.linspace(0.01, 0.3, 256)})
GRID = pd.DataFrame(np.random.default_rng(0).random((5000, 3)), columns=["true", "estimate", "z"])


def draw(name, *arguments, **options):
    import matplotlib.pyplot as plt

    plt.switch_backend("Agg")
    getattr(cl.plot, name)(*arguments, **options).figure.canvas.draw()
    plt.close("all")


def load_whole(path):
    return cl.load(path).load()


def classify(X, y):
    return ndl.Classifier().fit(X, y).statistics(X, y)


def trial_file(i, extension="csv"):
    return i.table(f"trials.{extension}", lambda: i.frame)


def points(i):
    return GRID.sample(i.n(5000), replace=True, random_state=0, ignore_index=True)


FUNCTIONS = {
    **{
        f"read_table .{e}": lambda i, e=e: call(cl.read_table, trial_file(i, e))
        for e in ("csv", "parquet", "xlsx")
    },
    **{
        f"write_table .{e}": lambda i, e=e: call(cl.write_table, i.frame, i.file(f"out.{e}"))
        for e in ("csv", "parquet", "xlsx")
    },
    "datasets.load": lambda i: call(cl.datasets.load, "xsl_datasets"),
    "xsl.read_conditions": lambda i: call(xsl.read_conditions, *i.word_files),
    "xsl.Condition, corpus": lambda i: call(xsl.Condition, *i.utterances),
    "xsl.run": lambda i: call(xsl.run, RW, i.conditions),
    **{
        f"xsl.run, corpus, {name}": lambda i, name=name: call(
            xsl.run, getattr(xsl, name)(), i.corpus, n_sim=20
        )
        for name in (
            "RescorlaWagner",
            "UncertaintyFamiliarity",
            "Kalman",
            "ProposeButVerify",
            "Pursuit",
        )
    },
    "xsl.score_lexicon": lambda i: call(xsl.score_lexicon, i.learned, {w: w for w in range(20)}),
    "Trials.from_frame": lambda i: call(category.Trials.from_frame, i.frame, **COLUMNS),
    "category.slp_sustain": lambda i: call(category.slp_sustain, *i.slp),
    **{
        f"category.run, {name}": lambda i, name=name: call(
            category.run, getattr(category, name)(), i.trials
        )
        for name in ("Sustain", "Alcove", "Gcm")
    },
    "category.simulate": lambda i: call(category.simulate, SUSTAIN, i.trials, criterion=0.9),
    "category.design, studies": lambda i: call(category.studies.shepard, i.n(100)),
    "sweep, words": lambda i: call(cl.sweep, RW, i.conditions, BETAS, "likelihood"),
    "sweep, SUSTAIN": lambda i: call(cl.sweep, SUSTAIN, i.trials, BETAS, "likelihood"),
    "fit, words": lambda i: call(cl.fit, RW, i.conditions),
    "fit, SUSTAIN": lambda i: call(cl.fit, SUSTAIN, i.trials, "d", "likelihood"),
    "fit_each, words": lambda i: call(cl.fit_each, RW, i.conditions, by="condition"),
    "fit_each, SUSTAIN": lambda i: call(cl.fit_each, SUSTAIN, i.trials, "d", "likelihood"),
    "compare": lambda i: call(cl.compare, [RW, COUNTING], i.conditions, objective="likelihood"),
    "intervals": lambda i: call(cl.intervals, cl.fit(RW, i.conditions, None, "likelihood")),
    "recover": lambda i: call(cl.recover, RW, i.conditions, n=i.n(20)),
    "recover_models": lambda i: call(cl.recover_models, [RW, COUNTING], i.conditions, n=i.n(5)),
    "ndl.ortho_coding": lambda i: call(ndl.ortho_coding, i.tokens, 3),
    "ndl.text_to_events": lambda i: call(ndl.text_to_events, i.text),
    "ndl.write_events": lambda i: call(ndl.write_events, i.events, i.file("out.tab.gz")),
    "ndl.read_events": lambda i: call(ndl.read_events, i.event_file),
    "ndl.learn": lambda i: call(ndl.learn, i.events),
    "ndl.learn, unequal betas": lambda i: call(ndl.learn, i.events, betas=(0.1, 0.05)),
    "ndl.trace": lambda i: call(ndl.trace, i.probe),
    "ndl.widrow_hoff": lambda i: call(ndl.widrow_hoff, i.events, outcome_vectors=i.vectors),
    "ndl.estimate_weights": lambda i: call(ndl.estimate_weights, i.events),
    "ndl.estimate_activations": lambda i: call(ndl.estimate_activations, i.probe, i.weights),
    "ndl.measures": lambda i: call(ndl.measures, i.probe, i.weights),
    "ndl.strongest_cues": lambda i: call(ndl.strongest_cues, i.weights, i.tokens[0]),
    "ndl.Classifier": lambda i: call(classify, i.frame[COLUMNS["dimensions"]], i.frame["answer"]),
    **{
        f"save .{e}": lambda i, e=e: call(cl.save, i.weights, i.file(f"out.{e}"))
        for e in ("nc", "zarr")
    },
    **{f"load .{e}": lambda i, e=e: call(load_whole, i.stored(f"w.{e}")) for e in ("nc", "zarr")},
    "plot.heatmap": lambda i: call(draw, "heatmap", i.weights),
    "plot.learning_curves": lambda i: call(
        draw, "learning_curves", i.category_run.curve(["who", "block"]), by="who"
    ),
    "plot.attention": lambda i: call(draw, "attention", i.category_run),
    "plot.clusters": lambda i: call(draw, "clusters", i.category_run),
    "plot.predicted_observed": lambda i: call(
        draw, "predicted_observed", xsl.run(RW, i.conditions)
    ),
    "plot.weight_history": lambda i: call(
        draw, "weight_history", xsl.run(RW, i.conditions[0], i.n(5), trajectory=True).fits[0]
    ),
    "plot.loss_surface": lambda i: call(
        draw, "loss_surface", points(i), points(i)["z"], "true", "estimate"
    ),
    "plot.recovery": lambda i: call(draw, "recovery", points(i).assign(parameter="C")),
    "plot.confusion": lambda i: call(draw, "confusion", pd.DataFrame(np.eye(i.n(3)))),
    "plot.comparison": lambda i: call(
        draw, "comparison", pd.DataFrame({"model": range(i.n(5)), "cv_loss": range(i.n(5))})
    ),
}


def words(i):
    return [i.word_files[0], "--test", i.word_files[1]]


def trials(i):
    columns = "--dimensions a,b,c,d,e --label kind --learner who --response answer"
    return [trial_file(i), *columns.split()]


def probe(i):
    return [i.table("probe.csv", lambda: i.probe), i.stored("w.nc")]


COMMANDS = {
    "--help": lambda i: [],
    "demo": lambda i: [],
    "xsl run": words,
    "xsl fit": words,
    "xsl compare": lambda i: [*words(i), "--model=rescorla-wagner", "--model=cooccurrence"],
    "category run": trials,
    "category fit": lambda i: [*trials(i), "--free=d"],
    "category compare": lambda i: [
        *trials(i),
        "--model=sustain",
        "--model=gcm",
        "--free=sustain.d",
        "--cv=2",
    ],
    "ndl events": lambda i: [i.text, "-o", i.file("out.tab.gz")],
    "ndl learn": lambda i: [i.event_file, "-o", i.file("out.nc")],
    "ndl weights": lambda i: [i.event_file, "-o", i.file("out.nc")],
    "ndl activations": lambda i: [*probe(i), "-o", i.file("out.nc")],
    "ndl measures": probe,
}


def python(*arguments, cold=False):
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    if done.returncode:
        raise SystemExit(done.stderr.decode())


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def warm(work):
    """The second call, or the best of three more if it is quick. A slow call is its own warm-up."""
    seconds = once(work)
    return seconds if seconds > 10 else min(once(work) for _ in range(3 if seconds < 1.5 else 1))


def run_cold(work, folder):
    (folder / "call").write_bytes(pickle.dumps(work))
    code = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))()"
    python("-c", code, folder / "call", cold=True)


def main(arguments):
    cold, parts = "--warm" not in arguments, [a for a in arguments if a != "--warm"] or [""]
    imports, _ = best_time(call(python, "-c", "import numba, pandas, xarray"))
    print(f"Importing numba, pandas and xarray takes {imports:.3f} s. Times are in seconds.\n")
    print("| Call | Cold | Tiny | Usual | Tenfold |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = [Inputs(size, Path(scratch)) for size in SIZES]
        for name in [*FUNCTIONS, *(f"cuelearn {command}" for command in COMMANDS)]:
            if not any(part in name for part in parts):
                continue
            if name in FUNCTIONS:
                calls = [FUNCTIONS[name](i) for i in inputs]
                first = call(run_cold, calls[0], Path(scratch))
            else:
                given = COMMANDS[name.partition(" ")[2]]
                calls = [call(python, "-m", *name.split(), *given(i)) for i in inputs]
                first = call(calls[0], cold=True)
            times = [f"{once(first):.3g}" if cold else "", *(f"{warm(c):.3g}" for c in calls)]
            print(f"| `{name}` | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    from benchmarks import everything  # so that a cold process can import what is pickled

    everything.main(sys.argv[1:])
