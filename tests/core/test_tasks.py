import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import cuelearn as cl
from cuelearn.core.tasks import check_stop, map_tasks, n_threads


def test_results_keep_their_order_and_nested_tasks_share_the_threads():
    def outer(shared, i):
        return n_threads(), map_tasks(lambda _, j: shared * i + j, None, range(3))

    seen = []
    with cl.use_threads(4):
        results = map_tasks(outer, 10, range(2), on_result=lambda i, _: seen.append(i))
    assert results == [(2, [0, 1, 2]), (2, [10, 11, 12])]
    assert sorted(seen) == [0, 1]


def test_a_process_pool_takes_local_functions():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert map_tasks(lambda a, b: a + b, 10, range(2), executor=pool) == [10, 11]


def test_an_error_stops_the_tasks_of_a_users_thread_pool():
    finished, both = [], threading.Barrier(2, timeout=10)

    def task(_, i):
        both.wait()
        for _ in range(10_000 * i):
            check_stop()
            time.sleep(0.001)
        finished.append(i)
        raise KeyboardInterrupt

    with ThreadPoolExecutor(2) as pool, pytest.raises(KeyboardInterrupt):
        map_tasks(task, None, range(2), executor=pool)
    assert finished == [0]


@pytest.mark.parametrize("error", [cl.InputError, KeyboardInterrupt])
def test_an_error_stops_the_other_tasks_and_is_raised(error):
    started, both = [], threading.Barrier(2, timeout=10)

    def task(_, i):
        started.append(i)
        both.wait()
        if i == 1:
            raise error
        for _ in range(10_000):
            check_stop()
            time.sleep(0.001)
        started.append("never stopped")

    with cl.use_threads(2), pytest.raises(error):
        map_tasks(task, None, range(50))
    assert sorted(started) == [0, 1]


def test_the_number_of_threads_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("CUELEARN_THREADS", "7")
    assert n_threads() == 7
    monkeypatch.setenv("CUELEARN_THREADS", "many")
    with pytest.raises(cl.InputError, match="CUELEARN_THREADS"):
        n_threads()
