"""Activations, measures and events from text, against pyndl.

python -m benchmarks.ndl_measures [activations] [measures] [text]
"""

import functools
import gzip
import sys

import numpy as np

import cuelearn as cl
from benchmarks.harness import best_time, corpus_words, report
from benchmarks.pyndl_peer import corpus_events, run_pyndl, scratch
from cuelearn import ndl

_ACTIVATIONS = """
w = xr.open_dataarray(args[1]).load()
runs = [timed(lambda: activation.activation(args[0], w, n_jobs=n)) for n in {1, n_jobs}]
np.save(args[2], runs[0][1].values.T)
emit(seconds=min(seconds for seconds, _ in runs))
"""
_TEXT = """
options = dict(allowed_symbols="a-z", context_structure="line", event_options=(1,), lower_case=True)
emit(seconds=timed(lambda: preprocess.create_event_file(*args, **options))[0])
"""


@functools.cache
def weights():
    return ndl.learn(corpus_events(100_000))


@functools.cache
def pyndl_activations():
    """pyndl's time, on one process or all, whichever is faster, and its activations."""
    cl.save(weights(), scratch("weights.nc"), layout="pyndl")
    peer = run_pyndl(_ACTIVATIONS, corpus_events(10_000), scratch("weights.nc"), scratch("a.npy"))
    return (peer["seconds"], np.load(scratch("a.npy"))) if peer else (None, None)


def activations():
    events, w = corpus_events(10_000), weights()
    seconds, ours = best_time(lambda: ndl.estimate_activations(events, w).activation_matrix.values)
    peer, theirs = pyndl_activations()
    assert peer is None or np.abs(ours - theirs).max() < 1e-9
    report(f"activations, 10,000 events × {w.shape[1]:,} outcomes", seconds, peer, 12)


def measures():
    events, w = corpus_events(10_000), weights()
    seconds, ours = best_time(lambda: ndl.measures(events, w))
    peer, theirs = pyndl_activations()
    if peer:
        for row in ours[::10].itertuples():
            a, o = theirs[row.event], w.indexes["outcome"].get_loc(row.outcome)
            column = w.values[:, o]
            expected = {
                "activation": a[o],
                "diversity": np.abs(a).sum(),
                "prior": np.abs(column).sum(),
                "mad": np.median(np.abs(column - np.median(column))),
                "support": a[o] - np.delete(a, o).max(),
                "probability": np.exp(a[o]) / np.exp(a).sum(),
            }
            assert all(abs(getattr(row, name) - x) < 1e-9 for name, x in expected.items()), row
            assert (a > a[o] + 1e-12).sum() < row.rank <= (a > a[o] - 1e-12).sum(), row
            assert a[w.indexes["outcome"].get_loc(row.predicted)] > a.max() - 1e-12, row
    report("all measures for those events, against pyndl's activations", seconds, peer, 5)


def _event_sets(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [[sorted(side.split("_")) for side in line[:-1].split("\t")] for line in file]


def text():
    words, corpus = corpus_words()[:1_000_000], scratch("corpus.txt")
    corpus.write_text("".join(" ".join(words[i : i + 10]) + "\n" for i in range(0, len(words), 10)))
    ours, theirs = scratch("ours.tab.gz"), scratch("theirs.tab.gz")
    seconds, _ = best_time(lambda: ndl.write_events(ndl.text_to_events(corpus), ours))
    peer = run_pyndl(_TEXT, corpus, theirs)
    assert peer is None or _event_sets(ours) == _event_sets(theirs)
    report("text to event file, 1,000,000 words", seconds, peer and peer["seconds"], 5)


ROWS = {row.__name__: row for row in (activations, measures, text)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(ROWS):
        raise SystemExit(f"The rows are {', '.join(ROWS)}.")
    for name in sys.argv[1:] or ROWS:
        ROWS[name]()
