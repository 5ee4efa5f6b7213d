"""The one way to spread work: on local threads, on any executor, or on a Dask cluster."""

import concurrent.futures as futures
import contextlib
import functools
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import Context, ContextVar
from typing import Any, TypeVar

from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.limits import n_cores

T = TypeVar("T")
S = TypeVar("S")
R = TypeVar("R")
V = TypeVar("V")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_progress: ContextVar[bool] = ContextVar("progress", default=False)
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


@contextlib.contextmanager
def _setting(variable: ContextVar[V], value: V) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def use_threads(n: int) -> contextlib.AbstractContextManager[None]:
    """Limit the threads that cuelearn uses inside a `with` block.

    Outside such a block, the number is that in the environment variable `CUELEARN_THREADS`. If
    that is not set, it is every core that the process may use, within the limits of a SLURM job
    or a container.

    Args:
        n: The number of threads, from 1 to 1,024. Use fewer to leave cores to other programs.
            More than there are cores gains nothing.

    Examples:
        >>> import cuelearn as cl
        >>> with cl.use_threads(1):
        ...     weights = cl.ndl.learn([("a_b", "x"), ("b_c", "y")])
        >>> weights.shape
        (3, 2)
    """
    return _setting(_threads, check_count("threads", n, high=1024))


def show_progress(show: bool = True) -> contextlib.AbstractContextManager[None]:
    """Show progress bars for long calls inside a `with` block.

    A bar appears on standard error once a call has run for half a second, and goes when it ends.
    Commands show them unasked, and Python calls do not.

    Args:
        show: False hides the bars again, for a part of a larger block.

    Examples:
        >>> import cuelearn as cl
        >>> with cl.show_progress():
        ...     weights = cl.ndl.learn([("a_b", "x"), ("b_c", "y")], epochs=100)
    """
    return _setting(_progress, show)


def n_threads() -> int:
    """The number of threads that this call may use."""
    if allowed := _threads.get():
        return allowed
    if text := os.environ.get("CUELEARN_THREADS"):
        return check_count("CUELEARN_THREADS", int(text) if text.isdigit() else text, high=1024)
    return n_cores()


def n_workers(executor: Any = None) -> int:
    """How many tasks can run at once."""
    if _is_dask(executor):
        return max(1, sum(executor.nthreads().values()))
    return n_threads()


def check_stop() -> None:
    """Long tasks call this between kernel calls, to end soon after Ctrl-C or another's failure."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise futures.CancelledError


@contextlib.contextmanager
def progress(label: str | None, total: int | None) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar. Only the outermost bar is drawn."""
    if label is None or not _progress.get():
        yield lambda n: None
        return
    from tqdm import tqdm

    pause = 0.1 if sys.stderr.isatty() else 10  # a log file needs few updates
    bar = tqdm(desc=label, total=total, delay=0.5, mininterval=pause, leave=False)
    with bar, show_progress(False):
        yield bar.update


def slices(n: int, step: int) -> list[slice]:
    """The numbers below `n`, in runs of `step`."""
    return [slice(start, min(start + step, n)) for start in range(0, n, step)]


def map_tasks(
    function: Callable[[S, T], R],
    shared: S,
    tasks: Sequence[T],
    *,
    executor: Any = None,
    label: str | None = None,
    on_result: Callable[[int, R], object] | None = None,
) -> list[R]:
    """Return `[function(shared, task) for task in tasks]`, computed in parallel.

    `shared` goes to each Dask worker once. `on_result(index, result)` is called in this process,
    for one task at a time, as they finish. `label` names the progress bar. The first error ends
    the other tasks and is raised here. Tasks may map tasks of their own.
    """
    results: list[Any] = [None] * len(tasks)
    with progress(label, len(tasks)) as advance:

        def finish(index: int, result: R) -> None:
            results[index] = result
            if on_result is not None:
                on_result(index, result)
            advance(1)

        if executor is None:
            _on_threads(function, shared, tasks, finish)
        elif _is_dask(executor):
            from cuelearn.core.cluster import map_on_cluster

            map_on_cluster(executor, functools.partial(run_task, function), shared, tasks, finish)
        elif isinstance(executor, futures.Executor):
            _on_executor(executor, function, shared, tasks, finish)
        else:
            raise InputError(
                f"executor must be a Dask Client or a concurrent.futures.Executor, not {executor!r}"
            )
    return results


def run_task(function: Callable[[S, T], R], shared: S, task: T, threads: int = 1) -> R:
    """Run one task within its allowance of threads."""
    with use_threads(threads):
        return function(shared, task)


def _is_dask(executor: Any) -> bool:
    return hasattr(executor, "scheduler_info") and hasattr(executor, "submit")  # not a cluster


@functools.cache
def _pool() -> futures.ThreadPoolExecutor:
    return futures.ThreadPoolExecutor(1024, "cuelearn")  # threads start only as they are needed


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _on_threads(function: Any, shared: Any, tasks: Sequence[Any], finish: Any) -> None:
    threads = n_threads()
    n_lanes = min(threads, len(tasks))
    waiting = iter(enumerate(tasks))
    if n_lanes <= 1:
        for index, task in waiting:
            check_stop()
            finish(index, function(shared, task))
        return
    stop, lock, errors = _stop.get() or threading.Event(), threading.Lock(), []

    def work() -> None:
        _stop.set(stop)
        try:
            while True:
                check_stop()
                with lock:
                    index, task = next(waiting, (-1, None))
                if index < 0:
                    return
                result = run_task(function, shared, task, threads // n_lanes)
                with lock:
                    finish(index, result)
        except BaseException as error:
            errors.append(error)
            stop.set()

    # This thread works too, which saves waking one more. Each has a fresh context.
    helpers = [_pool().submit(Context().run, work) for _ in range(n_lanes - 1)]
    try:
        Context().run(work)
        futures.wait(helpers)
    except BaseException:
        stop.set()
        futures.wait(helpers)
        raise
    if errors:
        raise min(errors, key=lambda error: isinstance(error, futures.CancelledError))


def _on_executor(
    executor: futures.Executor, function: Any, shared: Any, tasks: Sequence[Any], finish: Any
) -> None:
    stop, call = threading.Event(), functools.partial(run_task, function, shared)
    if isinstance(executor, futures.ThreadPoolExecutor):
        call = functools.partial(_run_until, stop, call)
    else:
        import cloudpickle  # pickle cannot send a lambda, or a model defined in a notebook

        call = functools.partial(_run_pickled, cloudpickle.dumps(call))
    index = {executor.submit(call, task): i for i, task in enumerate(tasks)}
    try:
        for done in futures.as_completed(index):
            finish(index[done], done.result())
    finally:
        for future in index:
            future.cancel()
        stop.set()


def _run_until(stop: threading.Event, call: Any, task: Any) -> Any:
    with _setting(_stop, stop):
        return call(task)


def _run_pickled(call: bytes, task: Any) -> Any:
    return pickle.loads(call)(task)
