"""The time and memory that a call or a command takes. Memory is read from Linux's /proc."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

_STATUS = Path("/proc/self/status")
# A child's ru_maxrss starts from its parent's, so the child reports its own peak.
_REPORT = f"import atexit, os; atexit.register(lambda: os.write(2, open('{_STATUS}', 'rb').read()))"
CUELEARN = "import runpy; runpy.run_module('cuelearn', run_name='__main__')"


class Usage(NamedTuple):
    """Seconds by the clock, seconds of CPU time on all threads, and megabytes at the peak."""

    wall: float
    cpu: float
    memory: float


def _megabytes(status, field):
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[-1]) / 1024


def _clocks(who):
    used = resource.getrusage(who)
    return time.perf_counter(), used.ru_utime + used.ru_stime


def of_call(work):
    """Memory is the rise above what the process held before, some of which it may use again."""
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    held, (wall, cpu) = _megabytes(_STATUS.read_text(), "VmRSS"), _clocks(resource.RUSAGE_SELF)
    work()
    now = _clocks(resource.RUSAGE_SELF)
    return Usage(now[0] - wall, now[1] - cpu, _megabytes(_STATUS.read_text(), "VmHWM") - held)


def of_python(code, *arguments, cold=False):
    """A new process, which has no compiled kernels if `cold`."""
    line = [sys.executable, "-c", f"{_REPORT}\n{code}", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        wall, cpu = _clocks(resource.RUSAGE_CHILDREN)
        done = subprocess.run(line, env=environment, capture_output=True, text=True)
        now = _clocks(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise RuntimeError(done.stderr.rpartition("Name:\t")[0].strip())
    return Usage(now[0] - wall, now[1] - cpu, _megabytes(done.stderr, "VmHWM"))


def best(usages):
    """The shortest times, and the largest peak."""
    wall, cpu, memory = zip(*usages, strict=True)
    return Usage(min(wall), min(cpu), max(memory))
