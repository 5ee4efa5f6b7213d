"""Runs an earlier version's own benchmarks on its code and on today's, call by call in turn.

    python -m benchmarks.releases OLD_CHECKOUT NAME [ARGUMENTS]

NAME is a module in the old `benchmarks` folder. Peers are left out. A ratio above 1 is a gain.
"""

import os
import resource
import runpy
import sys
import time
from multiprocessing import get_context
from pathlib import Path


def _cpu():
    return sum(sum(resource.getrusage(whose)[:2]) for whose in (0, -1))


def _serve(source, checkout, name, arguments, parent):
    """Run the benchmark, but let the parent say when, and how often, each call is made."""
    os.environ["PYTHONPATH"], sys.argv = source, [name, *arguments]
    os.chdir(checkout)
    sys.path[:0] = [source, checkout]
    for module in [module for module in sys.modules if module.startswith("benchmarks")]:
        del sys.modules[module]
    from benchmarks import harness

    def best_time(function, repeats=None):
        parent.send(None)
        while parent.recv():
            result, wall, cpu = None, time.perf_counter(), _cpu()
            result = function()
            parent.send((time.perf_counter() - wall, _cpu() - cpu))
        return 1.0, result

    harness.best_time, harness.run_r = best_time, lambda *_: None
    harness.report = lambda work, *_: parent.send(work)
    with Path(os.devnull).open("w") as sys.stdout:
        if name != "everything":
            return runpy.run_module(f"benchmarks.{name}", run_name="__main__")
        from benchmarks import everything

        everything.warm = lambda work: best_time(work)[0]
        everything.print = lambda row, **_: parent.send(row.removeprefix("| ").split(" | ")[0])
        everything.main(["--warm", *arguments])


def _take_turns(pipes):
    """Each side's least wall and CPU time. The first call is a warm-up, unless it is slow."""
    rounds = []
    while len(rounds) < 2 or (len(rounds) < 60 and sum(r[1][0] for r in rounds[1:]) < 1.5):
        rounds.append([(pipe.send(True), pipe.recv())[1] for pipe in pipes])
        if min(side[0] for side in rounds[0]) > 30:
            break
    for pipe in pipes:
        pipe.send(False)
    return [[min(r[side][i] for r in rounds) for i in (0, 1)] for side in (0, 1)]


def main(checkout, name, *arguments):
    context, pipes, cells = get_context("spawn"), [], []
    for root in (Path(checkout).resolve(), Path(__file__).parent.parent):
        ours, theirs = context.Pipe()
        setting = (str(root / "src"), str(Path(checkout).resolve()), name, arguments, theirs)
        context.Process(target=_serve, args=setting).start()
        theirs.close()
        pipes.append(ours)
    print("For each timed call: today's seconds, then the old time over it (and by CPU time).")
    try:
        while True:
            label, _ = (pipe.recv() for pipe in pipes)
            if label is None:
                old, new = _take_turns(pipes)
                cells.append(f"{new[0]:.3g} s {old[0] / new[0]:.2f}× ({old[1] / new[1]:.2f}×)")
            else:
                print(label, *cells, sep=" | ", flush=True)
                cells = []
    except EOFError:
        print(*cells, sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
