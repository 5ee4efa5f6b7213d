import errno
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import xarray as xr

import cuelearn as cl
from cuelearn import ndl
from tests.ndl.delta_rule import random_events

# Thirteen blocks, each of which takes long enough to be caught in the middle.
LONG = {"betas": (0.1, 0.05), "epochs": 600}


@pytest.fixture(scope="module")
def events():
    return random_events(1000, 100, 800)


@pytest.fixture(scope="module")
def expected(events):
    return ndl.learn(events, **LONG)


def chunks(folder):
    found = folder.glob("w.zarr*/**/weights/c/*/*")
    return {path.name: path.stat().st_mtime_ns for path in found if path.name.isdigit()}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def has_begun(folder):
    try:
        return bool(chunks(folder))
    except FileNotFoundError:
        return False


@pytest.mark.parametrize("betas", [(0.1, 0.1), (0.1, 0.05)])
def test_equals_the_local_result(client, events, betas, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which is not the workers' folder
    first = ndl.learn(events, betas=betas)
    xr.testing.assert_identical(ndl.learn(events, betas=betas, executor=client), first)
    stored = ndl.learn(events, betas=betas, out="w.zarr", executor=client)
    second = ndl.learn(events, betas=betas, weights=stored, out="next.zarr", executor=client)
    xr.testing.assert_identical(stored, first)
    xr.testing.assert_identical(second, ndl.learn(events, betas=betas, weights=first))


def test_divergence_is_the_same_error(client, events, tmp_path):
    with pytest.raises(cl.DivergenceError, match="lower alpha"):
        ndl.learn(events, 5, (1, 1), out=tmp_path / "w.zarr", executor=client)


def test_a_full_disk_is_explained_and_the_call_can_be_repeated(client, events, tmp_path):
    def fill_disk(full):
        from cuelearn.io.matrices import zarr_writing

        def fail(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        if full:
            zarr_writing.real_write = zarr_writing._write_chunk
        zarr_writing._write_chunk = fail if full else zarr_writing.real_write

    client.run(fill_disk, True)
    try:
        with pytest.raises(OSError, match=r"disk is full.*repeat the call"):
            ndl.learn(events, out=tmp_path / "w.zarr", executor=client)
    finally:
        client.run(fill_disk, False)
    found = ndl.learn(events, out=tmp_path / "w.zarr", executor=client)
    xr.testing.assert_identical(found, ndl.learn(events))


def test_the_client_is_killed_and_the_call_repeated(client, events, expected, tmp_path):
    source, out = tmp_path / "events.parquet", tmp_path / "w.zarr"
    events.to_parquet(source)
    script = (
        "import sys, distributed; from cuelearn import ndl; "
        "client = distributed.Client(sys.argv[3]); "
        f"ndl.learn(sys.argv[1], out=sys.argv[2], executor=client, **{LONG})"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, source, out, client.scheduler.address]
    ) as p:
        try:
            wait_for(lambda: has_begun(tmp_path) or p.poll() is not None)
        finally:
            p.kill()
    wait_for(lambda: not any(client.run(lambda dask_worker: len(dask_worker.state.tasks)).values()))
    before = chunks(tmp_path)
    assert 0 < len(before) < 13
    with pytest.raises(cl.InputError, match=r"incomplete.*repeat the call"):
        cl.load(out)
    xr.testing.assert_identical(ndl.learn(source, out=out, executor=client, **LONG), expected)
    assert before.items() < chunks(tmp_path).items()  # those were not written again


def test_a_worker_is_killed_in_mid_run(client, events, expected, tmp_path):
    victim = psutil.Process(min(client.run(os.getpid).values()))
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(ndl.learn, events, out=tmp_path / "w.zarr", executor=client, **LONG)
        wait_for(lambda: has_begun(tmp_path) or call.done())
        victim.kill()
        assert not call.done()
        xr.testing.assert_identical(call.result(), expected)
    client.wait_for_workers(2, timeout=60)
