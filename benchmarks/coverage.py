"""How often the default 95% intervals cover the truth, in studies of 12 people who differ.

python -m benchmarks.coverage [POPULATION ...]

Each person's parameters are the typical ones times exp(spread · z), with z standard normal and
drawn apart for each parameter. One set of parameters is right for nobody then, so *the truth* is
what that set estimates: the result of the same fit to all the people of all the studies together.
Fits and intervals have their default settings, but for `free`.
"""

import sys
import time
from typing import NamedTuple

import numpy as np
import pandas as pd

import cuelearn as cl
from cuelearn import category, xsl

N_STUDIES, N_PEOPLE = 200, 12


class Population(NamedTuple):
    model: cl.Model
    typical: dict[str, float]
    spread: float


POPULATIONS = {
    "gcm": Population(category.Gcm(), {"sensitivity": 5, "lapse": 0.1}, 0.7),
    "gcm-alike": Population(category.Gcm(), {"sensitivity": 5, "lapse": 0.02}, 0.2),
    "sustain": Population(category.Sustain(), {"d": 8, "lapse": 0.05}, 0.5),
    "words": Population(xsl.RescorlaWagner(phi=8), {"phi": 8, "lapse": 0.1}, 0.7),
}


def simulate(population, n, rng):
    """`n` people, each with their own parameters."""
    model, typical, spread = population
    if isinstance(model, xsl.WordModel):
        trials = [np.random.default_rng(i).choice(18, 3, replace=False) for i in range(36)]
        words = list(range(18)) * 2
        test = xsl.ForcedChoice(words, [[(w + k) % 18 for k in range(4)] for w in words])
        designs = [model.prepare(xsl.Condition(trials, trials, test=test))] * n
    else:
        everyone = category.studies.shepard(n, 4, types=[2])
        designs = (everyone.select([i]) for i in range(n))
    people = []
    for design in designs:
        own = {name: value * np.exp(spread * rng.normal()) for name, value in typical.items()}
        lapse = min(own.pop("lapse"), 1)
        people.append(model.replace(own).simulate(design, int(rng.integers(2**62)), lapse))
    if not isinstance(model, xsl.WordModel):
        return everyone.with_responses(np.concatenate([p.coded.response for p in people]))
    answers = [
        (person, item, test.objects[item][position])
        for person, study in enumerate(people)
        for item, position in zip(*study.responses[1:], strict=True)
    ]
    return model.prepare(xsl.Condition(trials, trials, test=test, responses=answers))


def coverage(name):
    population, start = POPULATIONS[name], time.process_time()
    everyone = simulate(population, N_STUDIES * N_PEOPLE, np.random.default_rng(0))
    free = list(population.typical)
    truth, tables = cl.fit(population.model, everyone, free).params, []
    for i, rows in enumerate(np.arange(N_STUDIES * N_PEOPLE).reshape(N_STUDIES, -1)):
        tables.append(cl.intervals(cl.fit(population.model, everyone.select(rows), free, seed=i)))
    table = pd.concat(tables)
    true = table["parameter"].map(truth)
    covered = ((table["low"] <= true) & (true <= table["high"])).groupby(table["parameter"]).mean()
    for parameter, value in truth.items():
        row = f"{name} | {population.spread} | `{parameter}` | {value:.3g}"
        print(f"| {row} | {covered[parameter]:.1%} |", flush=True)
    print(f"{name} took {time.process_time() - start:.0f} s of CPU time", file=sys.stderr)


if __name__ == "__main__":
    print("| Population | Spread | Parameter | Truth | Covered |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or POPULATIONS:
        coverage(name)
