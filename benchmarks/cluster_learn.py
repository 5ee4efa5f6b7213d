"""`learn` on two single-threaded Dask workers against one, from the event file to a store.

    python -m benchmarks.cluster_learn

Both workers share this machine's disk. The first row writes 0.6 GB, and measures how learning
spreads. The second writes 4.5 GB for about as much learning, and shows what that disk costs.
The scheduler shares the workers' cores too, so Dask's sampling profiler is off for both sides.
"""

import shutil
import time

import dask
import distributed
import numpy as np

from benchmarks.harness import report
from benchmarks.pyndl_peer import corpus_events, scratch
from cuelearn import ndl


def _time(n_workers, events, epochs, repeats=3):
    """The shortest time, and every 61st row of the weights, which is one from each block."""
    out, seconds = scratch("cluster.zarr"), []
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),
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
            weights = ndl.learn(events, epochs=epochs, out=out, executor=client)
            seconds.append(time.perf_counter() - start)
    rows = weights[::61].values
    shutil.rmtree(out)
    return min(seconds), rows


def _compare(n_events, epochs, target):
    events = corpus_events(n_events)
    (one, expected), (two, found) = _time(1, events, epochs), _time(2, events, epochs)
    assert np.array_equal(found, expected)
    work = f"learn, {n_events:,} events × {epochs} to Zarr, two workers against one"
    report(work, two, one, target)


def learn_on_two_workers():
    _compare(100_000, 20, 1.7)


def learn_on_two_workers_and_one_disk():
    _compare(1_000_000, 1, None)


if __name__ == "__main__":
    learn_on_two_workers()
    learn_on_two_workers_and_one_disk()
