"""Timing, peers and reports, for every benchmark."""

import functools
import gzip
import itertools
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

_R_PRELUDE = """
suppressMessages(library({package}))
args <- commandArgs(TRUE)
best_time <- function(f, repeats = 3, inner = 1) {{
  min(replicate(repeats, system.time(for (i in seq_len(inner)) f())[["elapsed"]])) / inner
}}
emit <- function(...) cat("\\n", jsonlite::toJSON(list(...), digits = NA, auto_unbox = TRUE), "\\n")
"""


def public(name):
    """A file of public data."""
    if "CUELEARN_DATA" not in os.environ:
        raise SystemExit("Set CUELEARN_DATA to the folder of public data.")
    return Path(os.environ["CUELEARN_DATA"]) / name


@functools.cache
def corpus_words():
    """The words of Debian's dict-gcide, or of the gzipped text in CUELEARN_CORPUS."""
    path = Path(os.environ.get("CUELEARN_CORPUS", "/usr/share/dictd/gcide.dict.dz"))
    if not path.exists():
        raise SystemExit("Install dict-gcide, or set CUELEARN_CORPUS to a gzipped text.")
    return re.findall("[a-z]+", gzip.decompress(path.read_bytes()).decode("latin-1").lower())


def best_time(function, repeats=5):
    """The shortest of `repeats` warm calls, in seconds, and the last result."""
    result, best = function(), float("inf")
    for _ in range(repeats):
        del result  # so that two large results are never held at once
        start = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - start)
    return best, result


def run_r(package, script, *arguments):
    """What `script` passes to `emit(...)`, or None if R lacks the package or jsonlite."""
    probe = ["Rscript", "-e", f"library({package}); library(jsonlite)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        print(f"Rscript does not have {package} and jsonlite, so that peer is not run.")
        return None
    done = subprocess.run(
        ["Rscript", "-", *map(str, arguments)],
        input=_R_PRELUDE.format(package=package) + script,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


_rows = itertools.count()


def report(work, ours, peer=None, target=None):
    """Print one row of a Markdown table. Times are in seconds."""
    if not next(_rows):
        print("| Work | cuelearn | Peer | Ratio | Target |\n|---|---|---|---|---|")
    measured = f"{peer:.3g} s | {peer / ours:,.1f}×" if peer else "not run | "
    print(
        f"| {work} | {ours:.3g} s | {measured} | {f'{target:,}×' if target else ''} |", flush=True
    )
