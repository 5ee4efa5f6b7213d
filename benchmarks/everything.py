"""Every public function and command, on a tiny, a usual and a tenfold input, cold and warm.

    python -m benchmarks.everything [--warm] [--limit SECONDS] [PART OF A NAME ...]

Cold is the tiny input in a new process with no compiled kernels. The other times are warm. They
are CPU time, which other work on the machine changes little, except where the clock is named.
Growth is from the usual input to the tenfold one. The script first lists the public names that it
lacks: add those to `calls.py` or `commands.py`.
"""

import argparse
import inspect
import logging
import pickle
import tempfile
from functools import partial
from pathlib import Path

import typer

import cuelearn as cl
from benchmarks import usage
from benchmarks.calls import CALLS, UNTIMED
from benchmarks.commands import COMMANDS
from benchmarks.inputs import SIZES, Inputs
from cuelearn.cli.app import make_app


def public_names(module=cl, prefix=""):
    """Each public function and class, with all the names that it has."""
    own = [name for name, x in vars(module).items() if inspect.getmodule(x) is module]
    for name in getattr(module, "__all__", [name for name in own if name[0] != "_"]):
        thing = getattr(module, name)
        if inspect.ismodule(thing) and thing is not cl.lanes:  # those are parts of kernels
            yield from public_names(thing, f"{prefix}{name}.")
        elif callable(thing):
            yield thing, prefix + name


def command_names(command, name="cuelearn"):
    if not hasattr(command, "commands"):
        return [name]
    return [n for word, c in command.commands.items() for n in command_names(c, f"{name} {word}")]


def lacking():
    """The public names with which no row begins."""
    rows = {name.partition(",")[0] for name in [*CALLS, *COMMANDS, *UNTIMED]}
    names = list(public_names())
    timed = {thing for thing, name in names if name in rows}
    commands = command_names(typer.main.get_command(make_app()))
    return [n for thing, n in names if thing not in timed] + [n for n in commands if n not in rows]


def measurer(name, inputs, cold=False):
    """A function that does a row's work once, and returns its usage."""
    if name in COMMANDS:
        words = name.partition(",")[0].split()[1:]
        return partial(usage.of_python, usage.CUELEARN, *words, *COMMANDS[name](inputs), cold=cold)
    if not cold:
        return partial(usage.of_call, CALLS[name](inputs))
    inputs.file("call").write_bytes(pickle.dumps(CALLS[name](inputs)))
    code = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))()"
    return partial(usage.of_python, code, inputs.file("call"), cold=True)


def warm(measure):
    """One measurement, or the best of three if it is quick."""
    first = measure()
    return usage.best([first, *(measure() for _ in range(2 if first.cpu < 0.1 else 0))])


def row(name, tiny, usual, tenfold, cold, limit):
    cells = [f"{measurer(name, tiny, cold=True)().cpu:.2g}" if cold else ""]
    measurer(name, tiny)()  # compiles and imports
    small, middle = (warm(measurer(name, inputs)) for inputs in (tiny, usual))
    cells += [f"{small.cpu:.2g}", f"{middle.cpu:.2g}"]
    if middle.cpu > limit:
        return [*cells, "not run", "", "", ""]
    wall, cpu, memory = warm(measurer(name, tenfold))
    return [*cells, f"{cpu:.3g}", f"{cpu / middle.cpu:.1f}×", f"{wall:.3g}", f"{memory:,.0f}"]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=[""], help="run the rows with these in a name")
    parser.add_argument("--warm", action="store_true", help="skip the cold runs")
    parser.add_argument("--limit", type=float, default=10, help="no tenfold run after a slower one")
    asked = parser.parse_args()
    logging.getLogger("cuelearn").setLevel(logging.ERROR)
    print(f"Public names that are not timed: {', '.join(lacking()) or 'none'}.\n")
    print("| Call | Cold (s) | Tiny | Usual | Tenfold | Growth | By the clock | Peak (MB) |")
    print("|---" * 8 + "|")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        inputs = [Inputs(size, Path(scratch)) for size in SIZES]
        for name in [*CALLS, *COMMANDS]:
            if any(part in name for part in asked.parts):
                try:
                    cells = row(name, *inputs, not asked.warm, asked.limit)
                except Exception as error:  # one row should not cost the hour's other results
                    failed.append(name)
                    cells = [f"failed: {error!r}"]
                print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    if failed:
        raise SystemExit(f"Failed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
