"""The memory and cores that this process may use, which can be far less than the machine's.

SLURM, containers and systemd set limits through Linux's control groups, of version 1 or 2. A limit
on a group holds for all the groups below it. `ulimit` sets others, on the process itself.
"""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version: the limit, the use, and the prefix of the counts that include groups below.
_MEMORY_FILES = [
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
]


def free_memory() -> int:
    """The bytes that this process can still take without being refused or killed."""
    import psutil

    free = [psutil.virtual_memory().available, *_free_in_groups()]
    if hasattr(psutil, "RLIMIT_AS"):  # on the systems that enforce it
        process = psutil.Process()
        held = process.memory_info()
        for kind, used in (psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                free.append(limit - used)
    return max(0, min(free))


def n_cores() -> int:
    """The cores that this process may run on, or fewer if its share of their time is smaller."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_cpu_quotas()])


def _free_in_groups() -> Iterator[int]:
    for group in _groups("memory"):
        for limit, use, prefix in _MEMORY_FILES:
            with contextlib.suppress(OSError, ValueError):  # the other version, or "max"
                free = int((group / limit).read_text()) - int((group / use).read_text())
                counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                # Files that were read or written count as used, but give way when room is needed.
                cached = (counts.get(f"{prefix}{kind}_file", 0) for kind in ("active", "inactive"))
                yield free + sum(map(int, cached))


@functools.cache
def _cpu_quotas() -> tuple[int, ...]:
    quotas = []
    for group in _groups("cpu"):
        for files in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            with contextlib.suppress(OSError, ValueError):  # the other version, or "max"
                quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return tuple(quotas)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and those above it. A container sees only the top one."""
    with contextlib.suppress(OSError):  # not Linux
        for line in _MEMBERSHIP.read_text(errors="surrogateescape").splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):  # version 2 lists none
                own = Path(name.lstrip("/"))
                yield from (_GROUPS / controllers / group for group in (own, *own.parents))
