"""`learn` on two single-threaded Dask workers against one, from the event file to a store.

    python -m benchmarks.cluster_learn

It writes 4.5 GB at a time to the temporary folder.
"""

import shutil
import time

import distributed
import numpy as np

from benchmarks.harness import report
from benchmarks.pyndl_peer import corpus_events, scratch
from cuelearn import ndl


def _time(n_workers, events, repeats=2):
    """The shortest time, and every 61st row of the weights, which is one from each block."""
    out, seconds = scratch("cluster.zarr"), []
    with (
        distributed.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        ndl.learn(corpus_events(30_000), out=out, executor=client)  # the workers load the kernels
        for _ in range(repeats):
            shutil.rmtree(out)
            start = time.perf_counter()
            weights = ndl.learn(events, out=out, executor=client)
            seconds.append(time.perf_counter() - start)
    rows = weights[::61].values
    shutil.rmtree(out)
    return min(seconds), rows


def learn_on_two_workers():
    events = corpus_events(1_000_000)
    (one, expected), (two, found) = _time(1, events), _time(2, events)
    assert np.array_equal(found, expected)
    report("learn, 1,000,000 events to Zarr, two workers against one", two, one, 1.7)


if __name__ == "__main__":
    learn_on_two_workers()
