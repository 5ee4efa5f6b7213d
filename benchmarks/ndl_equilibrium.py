"""Equilibrium weights and their activations against R's ndl, and one solve past R's limit.

    python -m benchmarks.ndl_equilibrium [weights] [activations] [large]

`large` runs in a process of its own, so that its peak memory can be measured.
"""

import collections
import functools
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.linalg import lsqr

from benchmarks.harness import best_time, corpus_words, report, run_r
from benchmarks.pyndl_peer import scratch
from cuelearn import ndl

_READ = """
events <- read.csv(args[1], na.strings = "", colClasses = c("character", "character", "numeric"))
cues <- readLines(args[2])
"""
_WEIGHTS = """
seconds <- best_time(function() w <<- estimateWeights(events), repeats = 1)
writeBin(as.vector(t(w[cues, events$Outcomes])), args[3])
emit(seconds = seconds, blas = extSoftVersion()[["BLAS"]])
"""
_ACTIVATIONS = """
w <- t(matrix(readBin(args[3], "double", length(cues) * nrow(events)), nrow(events)))
dimnames(w) <- list(cues, events$Outcomes)
seconds <- best_time(function() a <<- estimateActivations(events, w)$activationMatrix, repeats = 1)
writeBin(as.vector(t(a)), args[3])
emit(seconds = seconds, blas = extSoftVersion()[["BLAS"]])
"""


@functools.cache
def lexicon(n, grams):
    """The n most frequent words, in alphabetical order."""
    words, counts = zip(*sorted(collections.Counter(corpus_words()).most_common(n)), strict=True)
    cues = ndl.ortho_coding(words, grams)
    return pd.DataFrame({"Cues": cues, "Outcomes": words, "Frequency": counts})


def against_r(work, script, seconds, ours, events, w):
    paths = scratch("lexicon.csv"), scratch("cues.txt"), scratch("matrix.bin")
    events.to_csv(paths[0], index=False)
    paths[1].write_text("\n".join(w.cue.values) + "\n")
    w.values.tofile(paths[2])
    peer = run_r("ndl", _READ + script, *paths)
    if peer:
        np.testing.assert_allclose(ours, np.fromfile(paths[2]).reshape(ours.shape), atol=1e-7)
        # R is about ten times slower with the reference BLAS than with OpenBLAS.
        work += f" (R's BLAS: {'/'.join(Path(peer['blas']).parts[-2:])})"
    report(work, seconds, peer and peer["seconds"], 20)


def weights():
    events = lexicon(5000, 3)
    seconds, w = best_time(lambda: ndl.estimate_weights(events))
    against_r("`estimate_weights`, 5,000 words", _WEIGHTS, seconds, w, events, w)


def activations():
    events = lexicon(5000, 3)
    w = ndl.estimate_weights(events)
    seconds, a = best_time(lambda: ndl.estimate_activations(events, w).activation_matrix)
    against_r("`estimate_activations`, 5,000 words", _ACTIVATIONS, seconds, a, events, w)


def _solve_large(events):
    """The time, the peak memory, the residual, and random sums of the columns of W."""
    start = time.perf_counter()
    w = ndl.estimate_weights(events)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    cells = events.Cues.str.split("_").map(set).explode()
    x = sparse.csr_array((np.ones(len(cells)), (cells.index, w.indexes["cue"].get_indexer(cells))))
    b = (x.T @ sparse.diags_array(events.Frequency.to_numpy(float))).tocsc()  # Y is the identity
    squares = 0.0
    for j in range(0, w.shape[1], 500):
        squares += np.sum((b @ (x @ w.values[:, j : j + 500]) - b[:, j : j + 500]) ** 2)
    mixed = w.values @ np.random.default_rng(0).standard_normal((w.shape[1], 4))
    return seconds, peak, np.sqrt(squares) / linalg.norm(b.data), x, mixed


def _outside_row_space(x, v):
    """The share of `v` that lies in the null space of X: what no sum of X's rows can give."""
    z = lsqr(x.T, v, atol=0, btol=1e-11, conlim=0, iter_lim=100_000)[0]
    return linalg.norm(x.T @ z - v) / linalg.norm(v)


def large():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        seconds, peak, residual, x, mixed = process.submit(_solve_large, lexicon(20000, 4)).result()
    null = max(_outside_row_space(x, v) for v in mixed.T)
    assert residual < 1e-8 and null < 1e-8, (residual, null)
    report(
        f"`estimate_weights`, {x.shape[1]:,} cues: peak {peak / 1e9:.1f} GB, "
        f"residual {residual:.0e}, share in the null space at most {null:.0e}",
        seconds,
    )


ROWS = {row.__name__: row for row in (weights, activations, large)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(ROWS):
        raise SystemExit(f"The rows are {', '.join(ROWS)}.")
    for name in sys.argv[1:] or ROWS:
        ROWS[name]()
