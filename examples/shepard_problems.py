"""SUSTAIN on Shepard, Hovland and Jenkins' six problems, against people's learning curves.

python examples/shepard_problems.py [FOLDER]
"""

import sys
from pathlib import Path

import cuelearn as cl
from cuelearn import category

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "figures")
folder.mkdir(parents=True, exist_ok=True)

people = cl.datasets.load("nosof94")  # Nosofsky, Gluck, Palmeri, McKinley and Glauthier (1994)
trials = category.studies.shepard().with_curves(people, by=["type", "block"], error="error")
run = category.run(category.Sustain(), trials)

curves = run.curve()
print(run.curve("type")[["type", "error", "observed_error"]].round(3).to_string(index=False))
print(f"SSE of the block means: {((curves['error'] - curves['observed_error']) ** 2).sum():.4f}")
cl.plot.save(cl.plot.learning_curves(run, by="type"), folder / "shepard_problems.png")
