"""Warm commands on files of a few rows, each in turn with the imports that any would need.

python -m benchmarks.startup
"""

import contextlib
import tempfile
from pathlib import Path

from benchmarks.usage import CUELEARN, best, of_python

IMPORTS = "import numba, pandas, xarray"
FILES = {
    "text.txt": "the cat sat\n",
    "events.csv": "Cues,Outcomes\na_b,x\nb_c,y\n",
    "training.csv": "condition,words,objects\na,1 2,1 2\na,1,1\nb,1 2,1 2\nb,2,2\n",
    "test.csv": "condition,word,accuracy\na,1,0.7\nb,2,0.6\n",
    "trials.csv": "x,kind,answer\n1,A,A\n2,B,A\n1,A,A\n2,B,B\n",
}
WORDS = "training.csv --test test.csv"
TRIALS = "trials.csv --dimensions x --label kind --response answer"
COMMANDS = {
    "--help": "",
    "ndl events": "text.txt",
    "ndl weights": "events.csv -o w.nc",
    "ndl learn": "events.csv -o w.nc",
    "ndl activations": "events.csv w.nc",
    "ndl measures": "events.csv w.nc",
    "xsl run": WORDS,
    "xsl fit": WORDS,
    "xsl compare": f"{WORDS} --model rescorla-wagner --model cooccurrence --cv 2",
    "category run": TRIALS,
    "category fit": TRIALS,
    "category compare": f"{TRIALS} --model sustain --model alcove --cv none",
}


def main():
    print("| Command | Time | CPU time | Against the imports |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in FILES.items():
            Path(name).write_text(text)
        for name, arguments in COMMANDS.items():
            line = CUELEARN, *name.split(), *arguments.split()
            pairs = [(of_python(*line), of_python(IMPORTS)) for _ in range(5)]
            ours, theirs = map(best, zip(*pairs, strict=True))
            times = f"{ours.wall:.2f} s | {ours.cpu:.2f} s | {ours.wall / theirs.wall:.2f}×"
            print(f"| `cuelearn {name}` | {times} |", flush=True)


if __name__ == "__main__":
    main()
