"""Incremental learning, from the event file to labelled weights, against pyndl on every core.

    python -m benchmarks.ndl_learn [--no-peer] [ROW ...]

The default is every row. pyndl needs several minutes for `million`, and `corpus` writes 18 GB
to the temporary folder. `memory` and `corpus` read the peak from /proc, so they need Linux.
"""

import argparse
import collections
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import xarray as xr

import cuelearn as cl
from benchmarks.harness import best_time, corpus_words, report
from benchmarks.pyndl_peer import corpus_events, run_pyndl, scratch, write_events
from cuelearn import ndl

_PYNDL = """
options = dict(n_jobs=n_jobs, remove_duplicates=True)
{setup}
seconds, weights = timed(lambda: {call})
weights.to_netcdf(args[0])
emit(seconds=seconds)
"""


def compare(work, target, ours, peer, call, *arguments, setup=""):
    """Time both, and check that every weight is equal."""
    path = scratch("pyndl.nc")
    found = peer and run_pyndl(_PYNDL.format(setup=setup, call=call), path, *arguments)
    seconds, weights = best_time(ours, repeats=3)
    if found:
        theirs = cl.load(path)
        path.unlink()
        assert theirs.shape == weights.shape
        columns = theirs.indexes["outcome"].astype(str).get_indexer(weights.indexes["outcome"])
        rows = theirs.indexes["cue"].get_indexer(weights.indexes["cue"])
        assert min(rows.min(), columns.min()) >= 0
        for own, row in zip(weights.values, rows, strict=True):
            assert np.abs(own - theirs.values[row, columns]).max() <= 1e-9
    size = "{:,} × {:,}".format(*weights.shape)
    report(f"{work} ({size})", seconds, found["seconds"] if found else None, target)


def _learn(work, target, peer, events, betas=(0.1, 0.1)):
    call = f"ndl.ndl(args[1], 0.1, {betas}, **options)"
    compare(work, target, lambda: ndl.learn(events, 0.1, betas), peer, call, events)


def plain(peer):
    _learn("learn, 100,000 events", 25, peer, corpus_events(100_000))


def million(peer):
    _learn("learn, 1,000,000 events", 100, peer, corpus_events(1_000_000))


def unequal(peer):
    _learn("learn, 100,000 events, unequal betas", 10, peer, corpus_events(100_000), (0.1, 0.05))


def continued(peer):
    first, second = corpus_events(100_000), corpus_events(100_000, start=100_000)
    earlier = ndl.learn(first)
    cl.save(earlier, scratch("earlier.nc"), layout="pyndl")
    compare(
        "learn, 100,000 events on top of earlier weights",
        10,
        lambda: ndl.learn(second, weights=earlier),
        peer,
        "ndl.ndl(args[1], 0.1, (0.1, 0.1), weights=earlier, **options)",
        second,
        scratch("earlier.nc"),
        setup="earlier = xr.load_dataarray(args[2])",
    )


def narrow(peer):
    """Ten of the 40,000 most frequent words in a row predict the length of the next."""
    common = dict(collections.Counter(corpus_words()).most_common(40_000))
    words = [word for word in corpus_words() if word in common]
    starts = np.linspace(0, len(words) - 11, 650_000).astype(int).tolist()
    lines = (f"{'_'.join(words[i : i + 10])}\t{min(len(words[i + 10]), 12)}" for i in starts)
    _learn("learn, 650,000 events", 20, peer, write_events("narrow.tab.gz", lines))


def widrow_hoff(peer):
    events = corpus_events(100_000)
    words = ndl.read_events(events).outcome_labels.tolist()
    vectors = xr.DataArray(
        np.random.default_rng(0).normal(size=(len(words), 300)),
        {"outcomes": pd.Index(words, dtype=object), "outcome_vector_dimensions": range(300)},
    )
    cl.save(vectors, scratch("vectors.nc"))
    compare(
        "Widrow-Hoff, 100,000 events",
        5,
        lambda: ndl.widrow_hoff(events, 0.01, outcome_vectors=vectors),
        peer,
        "wh.wh(args[1], 0.01, outcome_vectors=vectors, **options)",
        events,
        scratch("vectors.nc"),
        setup="vectors = xr.load_dataarray(args[2])",
    )


# getrusage would count the memory of the parent too.
_ALONE = """
import json, pathlib, re, sys, time
from cuelearn import ndl
start = time.perf_counter()
weights = ndl.learn(sys.argv[1], out=sys.argv[2] or None)
seconds = time.perf_counter() - start
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(json.dumps([seconds, 1024 * int(peak), weights.shape]))
"""


def _alone(events, out=""):
    """The seconds, peak bytes and shape of one call in a fresh process."""
    ndl.learn(corpus_events(10_000))  # so that it has nothing to compile
    return json.loads(subprocess.check_output([sys.executable, "-c", _ALONE, events, out]))


def memory(peer):
    seconds, peak, shape = _alone(corpus_events(1_000_000))
    limit = 1.25 * 8 * shape[0] * shape[1] + 0.5e9
    work = f"learn, 1,000,000 events, new process: peak {peak / 1e9:.2f} of {limit / 1e9:.2f} GB"
    report(work, seconds)
    assert peak <= limit


def corpus(peer):
    events, out = ndl.read_events(corpus_events()), scratch("corpus.zarr")
    seconds, peak, shape = _alone(corpus_events(), out)
    # No peer can hold these weights. Columns are independent, so check one by the other pass.
    has_the = events.outcome_side.text().to_numpy() == "the"
    one_outcome = events.to_frame().assign(Outcomes=np.where(has_the, "the", ""))
    expected = ndl.learn(one_outcome).values[:, 0]
    assert np.abs(cl.load(out).sel(outcome="the").values - expected).max() <= 1e-9
    shutil.rmtree(out)
    size = f"{len(events):,} events to Zarr ({shape[0]:,} × {shape[1]:,})"
    report(f"learn, {size}: peak {peak / 1e9:.2f} of 4 GB", seconds)
    assert peak <= 4e9


ROWS = [plain, million, unequal, continued, narrow, widrow_hoff, memory, corpus]


def main(arguments=None):
    rows = {row.__name__: row for row in ROWS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--no-peer", action="store_true", help="do not run pyndl")
    options = parser.parse_args(arguments)
    if unknown := set(options.rows) - set(rows):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    for name in options.rows or rows:
        rows[name](not options.no_peer)


if __name__ == "__main__":
    main()
