"""Two single-threaded Dask workers against one, and the cost of a task.

    python -m benchmarks.cluster

The scheduler and the client share the workers' cores, and both workers write to one disk. The
first `learn` row writes 0.6 GB, and the second 4.5 GB for about as much learning.
"""

import contextlib
import operator
import shutil

import dask
import distributed
import numpy as np

import cuelearn as cl
from benchmarks.fitting import participants
from benchmarks.harness import best_time, report
from benchmarks.pyndl_peer import corpus_events, scratch
from cuelearn import category, ndl
from cuelearn.core.tasks import map_tasks


@contextlib.contextmanager
def workers(n):
    """A client on loopback. Dask's sampling profiler is off, since it has no core of its own."""
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),
        distributed.LocalCluster(
            n_workers=n,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def fit_each(client):
    model, trials = category.Sustain(), participants()
    return best_time(lambda: cl.fit_each(model, trials, None, "likelihood", executor=client), 2)


def learn(client, n_events, epochs):
    """The time, and every 61st row of the weights, which is one from each block."""
    events, stores = corpus_events(n_events), (scratch(f"{i}.zarr") for i in range(4))
    seconds, weights = best_time(
        lambda: ndl.learn(events, epochs=epochs, out=next(stores), executor=client), 3
    )
    rows = weights[::61].values
    for i in range(4):
        shutil.rmtree(scratch(f"{i}.zarr"))
    return seconds, rows


ROWS = {
    "`fit_each`, SUSTAIN, 40 participants": fit_each,
    "`learn` to Zarr, 100,000 events × 20 epochs": lambda client: learn(client, 100_000, 20),
    "`learn` to Zarr, 1,000,000 events": lambda client: learn(client, 1_000_000, 1),
}


def main():
    with workers(1) as one, workers(2) as two:
        for name, work in ROWS.items():
            (slow, expected), (fast, found) = work(one), work(two)
            assert np.array_equal(found, expected)
            report(f"{name}, two workers against one", fast, slow, 1.7)
        seconds, _ = best_time(lambda: map_tasks(operator.add, 0, range(1000), executor=two), 2)
        print(f"\nAn empty task takes {seconds:.2f} ms.")


if __name__ == "__main__":
    main()
