"""pyndl as a peer, and event files for it and for us.

pyndl runs in a process of its own, since it hangs in one that has imported Dask. Its interpreter
is PYNDL_PYTHON, or else this one.
"""

import functools
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import corpus_words

_PRELUDE = """
import json, os, sys, time
import numpy as np
import xarray as xr
from pyndl import activation, io, ndl, preprocess, wh
args = sys.argv[1:]
n_jobs = os.cpu_count()
def timed(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result
def emit(**values):
    print("\\n" + json.dumps(values))
"""


def run_pyndl(script, *arguments):
    """What `script` passes to `emit(...)`, or None if pyndl is not installed.

    The script sees `args`, `n_jobs` and `timed(function) -> (seconds, result)`.
    """
    python = os.environ.get("PYNDL_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import pyndl"], capture_output=True).returncode:
        print(f"{python} does not have pyndl, so that peer is not run. Set PYNDL_PYTHON.")
        return None
    command = [python, "-c", _PRELUDE + script, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="cuelearn-benchmark-")


def scratch(name):
    """A path in a folder that is removed when this process ends."""
    return Path(_scratch().name) / name


def write_events(name, lines):
    """A file in pyndl's format, from lines of cues, a tab and outcomes."""
    with gzip.open(scratch(name), "wt", encoding="utf-8", compresslevel=6) as file:
        file.write("cues\toutcomes\n")
        file.write("".join(f"{line}\n" for line in lines))
    return scratch(name)


@functools.cache
def _trigram_event(word):
    padded = f"#{word}#"
    return "_".join(dict.fromkeys(padded[i : i + 3] for i in range(len(word)))) + "\t" + word


@functools.cache
def corpus_events(n=None, start=0):
    """A file of `n` words of the corpus, or all: distinct trigrams as cues, the word as outcome."""
    words = corpus_words()[start : None if n is None else start + n]
    return write_events(f"corpus-{start}-{n}.tab.gz", map(_trigram_event, words))
