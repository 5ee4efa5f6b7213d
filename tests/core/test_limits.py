import os
import subprocess
import sys

import pytest

import cuelearn as cl
from cuelearn.core import limits
from cuelearn.core.checks import check_memory
from cuelearn.core.tasks import n_threads

MB = 10**6
UNLIMITED = 9223372036854771712


def version_2(limit, use, cpu):
    stat = f"anon 5\nfile {90 * MB}\nactive_file {10 * MB}\ninactive_file {20 * MB}\n"
    return {"memory.max": limit, "memory.current": use, "memory.stat": stat, "cpu.max": cpu}


def memory_1(limit, use):
    stat = f"inactive_file 7\ntotal_active_file {10 * MB}\ntotal_inactive_file {20 * MB}\n"
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": use, "memory.stat": stat}


def cpu_1(quota):
    return {"cpu.cfs_quota_us": quota, "cpu.cfs_period_us": 100_000}


SYSTEMS = {
    "version 2, with the limit on the job above": (
        "0::/slurm/job_7/step_0\n",
        {
            "slurm/job_7/step_0": version_2("max", 50 * MB, "max 100000"),
            "slurm/job_7": version_2(200 * MB, 100 * MB, "250000 100000"),
            "slurm": version_2(900 * MB, 100 * MB, "800000 100000"),
        },
    ),
    "version 2 in a container": ("0::/\n", {"": version_2(200 * MB, 100 * MB, "150000 50000")}),
    "version 1": (
        "5:cpuset:/other\n4:memory:/job_7/step_0\n3:cpu,cpuacct:/job_7\n0::/\n",
        {
            "memory/job_7/step_0": memory_1(UNLIMITED, 50 * MB),
            "memory/job_7": memory_1(200 * MB, 100 * MB),
            "memory/other": memory_1(MB, 0),
            "cpu,cpuacct/job_7": cpu_1(300_000),
            "cpu,cpuacct": cpu_1(-1),
        },
    ),
    "version 1 in a container": (
        "4:memory:/docker/a:b\n3:cpu:/docker/a:b\n",
        {"memory": memory_1(200 * MB, 100 * MB), "cpu": cpu_1(300_000)},
    ),
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A machine of 64 cores, whose control groups are in this folder."""
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("CUELEARN_THREADS", raising=False)
    limits._cpu_quotas.cache_clear()
    yield tmp_path
    limits._cpu_quotas.cache_clear()


@pytest.mark.parametrize("system", SYSTEMS)
def test_control_groups_limit_memory_and_cores(root, system):
    membership, groups = SYSTEMS[system]
    (root / "membership").write_text(membership)
    for group, files in groups.items():
        (root / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (root / group / name).write_text(f"{content}".rstrip() + "\n")
    assert (limits.free_memory(), n_threads()) == (130 * MB, 3)
    with pytest.raises(cl.InputError, match=r"0\.2 GB of memory, and 0\.1 GB is free"):
        check_memory("the job", 200 * MB, "give up")


def test_without_control_groups_the_machine_is_the_limit(root):
    assert limits.free_memory() > 130 * MB and n_threads() == 64


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these")
@pytest.mark.parametrize(("limit", "use"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_ulimit_limits_memory(limit, use):
    script = f"""
import resource, psutil
from cuelearn.core.limits import free_memory
used = psutil.Process().memory_info().{use}
resource.setrlimit(resource.{limit}, (used + 150 * 10**6, resource.RLIM_INFINITY))
print(free := free_memory())
bytes(free - 10**7)
"""
    free = int(subprocess.check_output([sys.executable, "-c", script]))
    assert 140 * MB < free <= 150 * MB
