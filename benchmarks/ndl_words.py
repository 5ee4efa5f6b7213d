"""Word lists, filters, trial-by-trial measures and their commands, at three sizes.

python -m benchmarks.ndl_words
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import best_time
from benchmarks.inputs import SIZES, Inputs
from cuelearn import ndl


def calls(i):
    """At the usual size, a list has 2,000 trials of 10 people, and a text 100,000 words."""
    words = i.tokens[: i.n(2000)]
    times = pd.DataFrame({"Word": words, "Who": np.arange(len(words)) // 200})
    running, sample = pd.DataFrame({"Word": i.tokens}), ndl.bandsample(i.events, 100, cutoff=1)
    traced = {"words": "Word", "participant": "Who", "weights": i.weights, "measures": True}
    listed, stored = [i.table("times.csv", lambda: times), "--words=Word"], i.stored("w.nc")
    vectors = i.table("vectors.csv", lambda: i.vectors)
    table, matrix = (["-o", i.file(name)] for name in ("out.csv", "out.nc"))

    def command(*arguments):
        line = [sys.executable, "-m", "cuelearn", "ndl", *arguments]
        return lambda: subprocess.run(line, check=True, capture_output=True)

    return {
        "ndl.read_events(words=)": lambda: ndl.read_events(running, words="Word"),
        "ndl.measures(words=)": lambda: ndl.measures(times, i.weights, words="Word"),
        "ndl.trace(measures=True)": lambda: ndl.trace(times, **traced),
        "ndl.bandsample": lambda: ndl.bandsample(i.events, 100, cutoff=1),
        "ndl.filter_events": lambda: ndl.filter_events(i.events, keep_outcomes=sample),
        "cuelearn ndl weights --words": command("weights", *listed, *matrix),
        "cuelearn ndl activations --words": command("activations", *listed, stored, *matrix),
        "cuelearn ndl measures --words": command("measures", *listed, stored, *table),
        "cuelearn ndl measures --corpus": command("measures", *listed, "--corpus", i.text, *table),
        "cuelearn ndl trace": command(
            "trace", *listed, "--participant=Who", "--weights", stored, *table
        ),
        "cuelearn ndl filter": command("filter", i.event_file, "--bandsample=100", *table),
        "cuelearn ndl widrow-hoff": command(
            "widrow-hoff", i.event_file, "--outcome-vectors", vectors, *matrix
        ),
        "cuelearn ndl classify": command(
            "classify", i.table("rows.csv", lambda: i.frame), "--response=answer", *table
        ),
    }


def main(measure=lambda call: best_time(call, 2)[0]):
    print("| Call | Tiny | Usual | Tenfold |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        by_size = [calls(Inputs(size, Path(scratch))) for size in SIZES]
        for name in by_size[0]:
            times = " | ".join(f"{measure(sized[name]):.3g} s" for sized in by_size)
            print(f"| `{name}` | {times} |", flush=True)


if __name__ == "__main__":
    main()
