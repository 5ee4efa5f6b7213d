"""Our search beside libraries' optimisers, on SUSTAIN's likelihood for one person at a time.

    python -m benchmarks.optimisers

Each is restarted until it has scored as many candidates as ours did for that person, and each gets
whole generations scored at once where it can.
CMA-ES runs if `cma` or `cmaes` is installed.
"""

import importlib.util
import itertools
import time

import numpy as np
import pandas as pd
from scipy import optimize

import cuelearn as cl
from benchmarks.fitting import participants
from cuelearn import category
from cuelearn.fitting.estimation import Fitter

CUBE, MANY = [(0, 1)] * 4, 100_000


def scipy_evolution(losses, seed):
    how = {"popsize": 16, "tol": 1e-6, "polish": False, "vectorized": True, "updating": "deferred"}
    optimize.differential_evolution(lambda x: losses(x.T), [(-0.02, 1.02)] * 4, rng=seed, **how)


def scipy_annealing(losses, seed):
    optimize.dual_annealing(lambda x: losses(x[None])[0], CUBE, maxfun=MANY, rng=seed)


def scipy_direct(losses, _):
    how = {"maxfun": MANY, "maxiter": 5000, "vol_tol": 0, "len_tol": 0}
    optimize.direct(lambda x: losses(x[None])[0], CUBE, locally_biased=False, **how)


def cma(losses, seed):
    from cma import CMAEvolutionStrategy

    how = {"bounds": [0, 1], "popsize": 32, "tolfun": 1e-4, "seed": seed + 1, "verbose": -9}
    search = CMAEvolutionStrategy(np.random.default_rng(seed).random(4), 0.3, how)
    while not search.stop():
        points = search.ask()
        search.tell(points, losses(np.array(points)).tolist())


def cmaes(losses, seed):
    from cmaes import CMA

    start = np.random.default_rng(seed).random(4)
    search, y = CMA(start, 0.3, np.array(CUBE, float), seed=seed, population_size=32), [0, 1]
    while np.ptp(y) > 1e-4 and not search.should_stop():
        points = [search.ask() for _ in range(32)]
        search.tell(list(zip(points, y := losses(np.array(points)), strict=True)))


class Spent(Exception):
    """The budget is used up."""


def least_loss(optimiser, person, budget):
    fitter, seen = Fitter.make(category.Sustain(), person, None, None, 0, lapse=0), []

    def losses(points):
        if len(seen) >= budget:
            raise Spent
        seen.extend(y := fitter.problem.losses(fitter.space.values(points.T)))
        return y

    try:
        for seed in itertools.count():
            optimiser(losses, seed)
    except Spent:
        return min(seen)


def two_clouds(n=6):
    """Exemplar learners on continuous stimuli, for whom SUSTAIN's loss has many steps."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((300 * n, 2)), columns=["x", "y"])
    table = table.assign(who=table.index // 300, kind=np.where(table.x > table.y, "A", "B"))
    design = category.Trials.from_frame(
        table, ["x", "y"], "kind", learner="who", continuous=["x", "y"]
    )
    return category.Gcm(sensitivity=5).simulate(design, 0, 0.1)


def contest(name, trials):
    people = [trials.select(np.array([i])) for i in range(trials.n_learners)]
    cl.fit(category.Sustain(), people[0], max_generations=1)
    start = time.process_time()
    ours = cl.fit_each(category.Sustain(), trials, lapse=0)
    rows = {"cuelearn": (ours["loss"].to_numpy(), time.process_time() - start)}
    installed = [f for f in (cma, cmaes) if importlib.util.find_spec(f.__name__)]
    for optimiser in (scipy_evolution, scipy_annealing, scipy_direct, *installed):
        start = time.process_time()
        found = np.array(
            [*map(least_loss, [optimiser] * len(people), people, ours["n_evaluations"])]
        )
        rows[optimiser.__name__] = found, time.process_time() - start
    best = np.min([found for found, _ in rows.values()], axis=0)
    print(f"\n{name}; ours scored {ours['n_evaluations'].mean():,.0f} candidates a person\n")
    print("| Optimiser | CPU time against ours | Summed loss above the best |\n|---|---|---|")
    for optimiser, (found, seconds) in rows.items():
        print(
            f"| {optimiser} | {seconds / rows['cuelearn'][1]:.1f}× | {(found - best).sum():.1f} |"
        )


if __name__ == "__main__":
    with cl.use_threads(1):
        contest("Shepard's problems", participants(40).select(np.arange(0, 36, 3)))
        contest("Two continuous dimensions", two_clouds())
