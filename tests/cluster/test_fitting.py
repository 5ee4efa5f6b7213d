import os
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

import cuelearn as cl
from cuelearn import xsl
from cuelearn.cli import main
from cuelearn.core.tasks import map_tasks, n_threads

RW = xsl.RescorlaWagner()
QUICK = {"free": ["beta"], "restarts": 2}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    trials = rng.integers(6, size=(8, 15, 2))
    return [xsl.Condition(t, t, dict.fromkeys(t[0], rng.random()), n_subj=9) for t in trials]


def test_results_equal_the_local_ones(client, data):
    candidates = {"beta": np.linspace(0, 3, 100)}
    for call in (
        lambda **on: cl.sweep(RW, data, candidates, **on),
        lambda **on: cl.fit(RW, data, **QUICK, **on).restarts,
        lambda **on: cl.fit_each(RW, data, **QUICK, **on),
        lambda **on: cl.compare([RW], data, cv=2, restarts=1, **on),
        lambda **on: cl.compare([RW], data[0], cv=2, restarts=1, **on),
        lambda **on: cl.recover(RW, data, n=3, **QUICK, **on).estimates,
        lambda **on: cl.intervals(cl.fit(RW, data, **QUICK), n=3, **on),
    ):
        assert call(executor=client).equals(call())


def test_errors_arrive_as_themselves(client, data):
    with pytest.raises(cl.DivergenceError, match="every candidate"):
        cl.fit_each(RW, data, {"beta": (50, 60)}, restarts=1, executor=client)
    with pytest.raises(cl.InputError, match="must return one number"):
        cl.fit_each(RW, data, objective=lambda p: p, **QUICK, executor=client)


def test_shared_data_reaches_each_worker_once_and_threads_are_limited(client):
    def task(shared, _):
        import threadpoolctl

        time.sleep(0.02)
        shared.append(None)  # a second copy would start empty again
        return os.getpid(), len(shared), n_threads(), threadpoolctl.threadpool_info()

    pids, counts, threads, pools = zip(
        *map_tasks(task, [], range(20), executor=client), strict=True
    )
    assert counts.count(1) == len(set(pids))
    assert {*threads, *(pool["num_threads"] for found in pools for pool in found)} == {1}


def test_a_worker_killed_in_mid_run(client, data, tmp_path):
    me, marker = os.getpid(), tmp_path / "killed"

    def objective(p):
        if os.getpid() != me:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return p.sum()
            psutil.Process().kill()
        return p.sum()

    table = cl.fit_each(RW, data, objective=objective, **QUICK, executor=client)
    assert marker.exists()
    assert table.equals(cl.fit_each(RW, data, objective=objective, **QUICK))
    client.wait_for_workers(2, timeout=30)


def test_a_killed_client_goes_on_from_its_checkpoint(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, names = np.random.default_rng(0), np.arange(40)
    words = ["1 2", "1 3", "2"] * 40
    pd.DataFrame({"condition": names.repeat(3), "words": words, "objects": words}).to_csv("a.csv")
    pd.DataFrame({"condition": names, "word": 2, "accuracy": rng.random(40)}).to_csv("b.csv")
    call = ["xsl", "fit", "a.csv", "--test", "b.csv", "--each", "--restarts", "2"]
    spread = [*call, "--checkpoint", "c", "--scheduler", client.scheduler.address, "-o", "far.csv"]
    checkpoint, deadline = tmp_path / "c", time.monotonic() + 60
    with subprocess.Popen([sys.executable, "-m", "cuelearn", *spread]) as process:
        while not checkpoint.exists() or checkpoint.read_text().count("\n") < 3:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        process.kill()
    assert checkpoint.read_text().count("\n") < 41
    assert main(spread) == main([*call, "-o", "near.csv"]) == 0
    assert checkpoint.read_text().count("\n") == 41
    assert (tmp_path / "far.csv").read_text() == (tmp_path / "near.csv").read_text()


def test_another_version_on_a_worker(client, data, monkeypatch):
    monkeypatch.setattr(cl, "__version__", "0.0.1")
    with pytest.raises(cl.ClusterError, match=r"on the worker .* and 0\.0\.1 here"):
        cl.fit(RW, data, executor=client)


def test_an_unreachable_scheduler(capsys, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("cuelearn.core.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and never listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert main(["xsl", "fit", "a.csv", "--scheduler", address]) == 2
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err
