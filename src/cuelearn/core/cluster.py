"""Tasks on a Dask cluster. Scheduling, and repeating a lost worker's tasks, are Dask's."""

import contextlib
import logging
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

import cuelearn
from cuelearn.core.errors import ClusterError

try:
    import dask
    import distributed
except ImportError as error:
    raise ClusterError("a cluster needs Dask: install cuelearn with its [dask] extra") from error

CONNECT_SECONDS = 10


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"no Dask scheduler answers at {address}; check the address and that it is running"
        ) from error
    with client:
        yield client


class _Parcel:
    """Hides a value from Dask, which would search lists and dicts for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def map_on_cluster(
    client: Any, function: Any, shared: Any, tasks: Sequence[Any], finish: Any
) -> None:
    """Call `finish(index, function(shared, task, threads))` for every task."""
    if client.status != "running":
        raise ClusterError(f"the Dask client is {client.status}; connect to the scheduler again")
    workers = _check_workers(client)
    each = math.ceil(len(tasks) / max(1, workers))
    # A task, unlike scattered data, can be computed again when its workers die.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        job = client.submit(_unwrap, _Parcel(_Parcel((function, shared))), pure=False)
    parcels = [_Parcel(task) for task in tasks]
    sent = client.map(_run, parcels, job=job, each=each, version=cuelearn.__version__, pure=False)
    index = {future.key: i for i, future in enumerate(sent)}
    try:
        for done in distributed.as_completed(sent, loop=client.loop):
            finish(index[done.key], done.result())
            done.release()
    except distributed.KilledWorker as error:
        raise ClusterError(
            "a task killed every worker that ran it; they may need more memory"
        ) from error
    except CancelledError as error:
        raise ClusterError(
            f"the scheduler dropped the work ({error}); its log says why. If the model is from a "
            "module of your own, put its folder on PYTHONPATH for the scheduler and workers"
        ) from error
    finally:
        if client.status == "running":
            client.cancel([job, *sent])


def _check_workers(client: Any) -> int:
    """Return the number of workers, if all of them have this version."""

    def installed() -> str:  # local, so that it is sent whole to a worker that lacks cuelearn
        try:
            return str(__import__("cuelearn").__version__)
        except ImportError:
            return "none"

    versions = client.run(installed, on_error="ignore")
    if not versions:
        logging.getLogger("cuelearn").info("waiting for workers")
    for worker, version in versions.items():
        _check_version(worker, version, cuelearn.__version__)
    return len(versions)


def _check_version(worker: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise ClusterError(
            f"the version of cuelearn is {theirs} on the worker {worker} and {ours} here; "
            "install the same one everywhere"
        )


def _unwrap(parcel: _Parcel) -> Any:
    return parcel.value


def _run(task: _Parcel, job: _Parcel, each: int, version: str) -> Any:
    from threadpoolctl import ThreadpoolController

    worker = distributed.get_worker()
    _check_version(worker.address, cuelearn.__version__, version)  # it may have joined late
    function, shared = job.value
    # Tasks that share a worker share its threads. Dask limits neither ours nor BLAS's.
    threads = max(1, worker.state.nthreads // each)
    pools = ThreadpoolController()
    with pools.limit(limits=min([threads, *(pool["num_threads"] for pool in pools.info())])):
        return function(shared, task.value, threads)
