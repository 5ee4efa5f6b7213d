"""Whether the 90% intervals of hierarchical fits hold the truth nine times in ten.

    python -m benchmarks.calibration [rescorla-wagner] [sustain] [MAX_EVALUATIONS]

Each of 100 studies has two groups of six people, whose population is drawn from the default priors.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr
from tqdm import tqdm

import cuelearn as cl
from benchmarks.hierarchical import WEATHER
from cuelearn import category, conditioning

N_STUDIES, N_PEOPLE = 100, 12


def weather():
    """The first 60 trials of a weather-prediction task."""
    frame = pd.read_csv(WEATHER).query("learner <= @N_PEOPLE and trial <= 60")
    return (
        conditioning.RescorlaWagner(),
        frame,
        {"cues": "cues"},
        {"alpha": (0, 0.5), "phi": (0, 20)},
    )


def shepard():
    """Four blocks of Shepard's second problem."""
    frame = category.studies.shepard(N_PEOPLE, 4, types=[2]).to_frame()
    free = {"r": (0, 20), "beta": (0, 20), "d": (0, 50), "eta": (0, 1)}
    return category.Sustain(), frame, {"dimensions": ["x1", "x2", "x3"]}, free


def study(task, limit, seed):
    """A row for each parameter: whether each interval covers, and whether the fit converged."""
    (model, frame, roles, free), rng = task(), np.random.default_rng(seed)
    frame = frame.assign(group=np.where(frame["learner"] % 2, "a", "b"))
    design = category.Trials.from_frame(frame, label="category", learner="learner", **roles)
    true = dict(zip(("mu", "b", "sigma"), rng.normal(size=(3, len(free))), strict=True))
    true["sigma"], params = abs(true["sigma"]), design.units()
    second = (params[["learner"]].to_numpy() + 1) % 2
    z = rng.normal(true["mu"] + second * true["b"], true["sigma"])
    low, high = np.transpose(list(free.values()))
    params[list(free)] = low + (high - low) * ndtr(z)
    people = category.simulate(model, design, params=params, seed=seed).data
    with cl.use_threads(1):
        options = {"seed": seed, "lapse": 0, "max_evaluations": limit}
        posterior = cl.fit_hierarchical(model, people, free, covariates="group", **options)
    found = {"parameter": list(free), "converged": posterior.converged}
    for name, value in true.items():
        draws = posterior.draws.posterior[name].to_numpy().reshape(-1, len(free))
        low, high = np.quantile(draws, [0.05, 0.95], axis=0)
        found[name] = (low < value) & (value < high)
    return pd.DataFrame(found)


if __name__ == "__main__":
    tasks = {"rescorla-wagner": weather, "sustain": shepard}
    limit = next((int(word) for word in sys.argv if word.isdigit()), None)
    for name in [name for name in tasks if name in sys.argv] or tasks:
        with ProcessPoolExecutor() as pool:
            done = pool.map(partial(study, tasks[name], limit), range(N_STUDIES))
            found = pd.concat(tqdm(done, name, N_STUDIES, leave=False))
        print(f"{name}: the share of {N_STUDIES} studies. Target for mu and b: 0.83 to 0.97")
        print(found.groupby("parameter", sort=False).mean().round(2), flush=True)
