"""Hierarchical fits: beside Stan, of SUSTAIN beside separate fits, and with ten times the people.

    python -m benchmarks.hierarchical [stan] [sustain] [people]

Stan needs cmdstanpy, and CMDSTAN set to CmdStan's folder. Its compiling is not timed. Our time is
that of a whole warm call, with warm-up, diagnostics and tables.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import ndtr, ndtri

import cuelearn as cl
from cuelearn import category, conditioning

HERE = Path(__file__).parent
WEATHER = HERE.parent / "tests/reference/hierarchical.csv.gz"
FREE = {"alpha": (0, 0.5), "phi": (0, 20)}
NAMES = ("mu", "sigma", "alpha", "phi")


def timed(function, *arguments, **options):
    """The result, the seconds on the clock, and those of the processor, children's included."""
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    result = function(*arguments, **options)
    return result, time.perf_counter() - start, sum(os.times()[:4]) - cpu


def fit_weather(frame):
    trials = category.Trials.from_frame(
        frame, cues="cues", label="category", response="response", learner="learner"
    )
    return cl.fit_hierarchical(conditioning.RescorlaWagner(), trials, FREE, lapse=0)


def row(name, draws, seconds, cpu):
    """`draws` is chains × draws × quantities."""
    ess = array_stats.ess(draws, chain_axis=0, draw_axis=1).min()
    print(f"| {name} | {seconds:.3g} s | {cpu:.3g} s | {ess:,.0f} | {ess / seconds:,.1f} |")
    return ess / seconds, ess / cpu


def stan_draws(frame):
    """The name, draws and times of each way to write the model."""
    import cmdstanpy

    def by_trial(values):
        return np.asarray(values).reshape(frame["learner"].nunique(), -1, *values.shape[1:])

    cues = by_trial(frame["cues"].str.get_dummies("_")).swapaxes(0, 1)
    data = dict(zip("TNC", cues.shape, strict=True)) | {
        "cues": cues,
        "outcome": by_trial(frame["category"] == "rain").T * 2 - 1,
        "choice": by_trial(frame["response"] == "rain").T * 1,
        "high": [high for _, high in FREE.values()],
    }
    folder = Path(tempfile.gettempdir()) / "cuelearn-stan"
    folder.mkdir(exist_ok=True)
    model = cmdstanpy.CmdStanModel(
        stan_file=shutil.copy2(HERE / "weather.stan", folder),
        stanc_options={"O1": True},
        cpp_options={"CXXFLAGS_OPTIM": "-march=native", "STAN_NO_RANGE_CHECKS": True},
    )
    for centred, name in enumerate(["Stan, non-centred", "Stan, centred"]):
        options = {"seed": 1, "chains": 4, "parallel_chains": 2, "show_progress": False}
        fit, *times = timed(model.sample, data | {"centred": centred}, inits=0.5, **options)
        draws = [fit.stan_variable(name).reshape(4, 1000, -1) for name in NAMES]
        yield name, np.concatenate(draws, axis=2), *times


def stan():
    frame = pd.read_csv(WEATHER)
    fit_weather(frame)
    print("| Sampler | Time | Processor | Least bulk ESS | Per second |\n|---|---|---|---|---|")
    posterior, *times = min((timed(fit_weather, frame) for _ in range(3)), key=lambda run: run[1])
    draws = np.concatenate([posterior.draws.posterior[name] for name in NAMES], axis=2)
    ours, rates = row("cuelearn", draws, *times), []
    if "CMDSTAN" not in os.environ:
        return print("CMDSTAN is not set, so Stan is not run.")
    for name, theirs, *times in stan_draws(frame):
        rates.append(row(name, theirs, *times))
        gap = abs(draws.mean(axis=(0, 1)) - theirs.mean(axis=(0, 1))) / theirs.std(axis=(0, 1))
    clock, cpu = ours / np.max(rates, axis=0)
    print(f"Ratio to the better: {clock:.0f}×, or {cpu:.0f}× by processor time. Target: 30×")
    print(f"The means differ by at most {gap.max():.2f} posterior SD. Target: 0.25")


def sustain(seed=0):
    """Sixty people do one of Shepard's problems each, with z spread by 0.35."""
    design, high = category.studies.shepard(10, 16), np.array([20, 20, 50, 1])
    z = ndtri([6, 2, 10, 0.15] / high) + np.random.default_rng(seed).normal(0, 0.35, (60, 4))
    true = pd.DataFrame(high * ndtr(z), columns=["r", "beta", "d", "eta"])
    model = category.Sustain()
    people = category.simulate(model, design, params=design.units().join(true), seed=seed).data
    cl.fit_hierarchical(model, people, max_evaluations=2000)
    for lapse in (0, None):
        posterior, seconds, cpu = timed(cl.fit_hierarchical, model, people, lapse=lapse)
        print(
            f"SUSTAIN, lapse={lapse}: {seconds:.3g} s ({cpu:.3g} s of processor), converged: "
            f"{posterior.converged}, {posterior.n_evaluations:,} candidates. Target: 60 s"
        )
        fits = {"together": posterior.people, "alone": cl.fit_each(model, people, lapse=lapse)}
        errors = {name: ((fit[list(true)] - true) ** 2).mean() ** 0.5 for name, fit in fits.items()}
        errors["ratio (target 0.5)"] = errors["together"] / errors["alone"]
        print(pd.DataFrame(errors).T.round(3), flush=True)


def people():
    frame = pd.read_csv(WEATHER)
    copies = [frame.assign(learner=frame["learner"] + 100 * i) for i in range(10)]
    fit_weather(frame)
    each = []
    for table in (frame, pd.concat(copies, ignore_index=True)):
        posterior, seconds, cpu = timed(fit_weather, table)
        n_draws = posterior.draws.posterior["mu"][..., 0].size
        each.append(np.array([seconds, cpu]) / n_draws)
        print(f"{len(posterior.people):,} people: {seconds:.3g} s for {n_draws:,} draws")
    clock, cpu = each[1] / each[0]
    print(f"Time per draw: {clock:.1f}×, or {cpu:.1f}× by processor time. Target: at most 12×")


if __name__ == "__main__":
    for part in (stan, sustain, people):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
