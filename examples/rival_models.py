"""Ten word models on 53 conditions, and six category models on Shepard's problems.

python examples/rival_models.py [FOLDER] [--quick]

`--quick` cuts every search short. It shows that the script works, and its tables mean nothing.
"""

import argparse
import time
from pathlib import Path

import cuelearn as cl
from cuelearn import category, xsl

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, default="figures")
parser.add_argument("--quick", action="store_true")
arguments = parser.parse_args()
arguments.folder.mkdir(parents=True, exist_ok=True)

word_models = [
    xsl.RescorlaWagner(),
    xsl.Cooccurrence(),
    xsl.UncertaintyFamiliarity(),
    xsl.Fazly(),
    xsl.Kalman(),
    xsl.ProposeButVerify(),
    xsl.Pursuit(),
    xsl.BayesianDecay(),
    xsl.Tilles(),
    xsl.GuessAndTest(),
]
category_models = [
    category.Sustain(),
    category.Alcove(),
    category.Gcm(),
    category.Prototype(),
    category.Diva(),
    category.Covis(),
]
people = cl.datasets.load("nosof94")
shepard = category.studies.shepard(2 if arguments.quick else 100)
shepard = shepard.with_curves(people, by=["type", "block"], error="error")

effort = {"restarts": 2, "tol": 1e-4}
if arguments.quick:
    effort = {"restarts": 1, "population": 8, "max_generations": 1}

for name, models, data, cv, n_sim in [
    ("word_models", word_models, cl.datasets.load("xsl_datasets"), 5, 100),
    ("category_models", category_models, shepard, "type", 1),  # 100 learners each
]:
    start = time.perf_counter()
    with cl.show_progress():
        table = cl.compare(models, data, cv=cv, n_sim=1 if arguments.quick else n_sim, **effort)
    print(table.to_string(), f"\n{time.perf_counter() - start:.0f} s\n")
    cl.write_table(table, arguments.folder / f"{name}.csv")
    cl.plot.save(cl.plot.comparison(table), arguments.folder / f"{name}.png")
