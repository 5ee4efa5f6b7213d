"""What to know before trusting a posterior, in words."""

import dataclasses

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cuelearn.core.random import derive_seed
from cuelearn.fitting.diagnosis import beats_guessing
from cuelearn.fitting.hierarchy.covariates import name_person
from cuelearn.fitting.hierarchy.diagnostics import PERSON_R_HAT, R_HAT
from cuelearn.fitting.hierarchy.sampling import Sample
from cuelearn.fitting.hierarchy.target import Target, axis_names
from cuelearn.fitting.panel import Panel


def write_notes(target: Target, sample: Sample, people: pd.DataFrame, min_ess: int) -> list[str]:
    return [
        *_convergence(target, sample, min_ess),
        *_people(target, people),
        *_population(target, sample),
        *_covariates(target),
    ]


def _convergence(target: Target, sample: Sample, min_ess: int) -> list[str]:
    if sample.converged:
        return []
    axes, failed = np.array(axis_names(target.space)), []
    for whose, (r_hat, ess), most, least in (
        ("the population's", sample.population, R_HAT, min_ess),
        ("some people's", sample.people, PERSON_R_HAT, min_ess / 4),
    ):
        if (bad := ((r_hat > most) | (ess < least)).any(axis=0)).any():
            worst = f"R-hat up to {r_hat.max():.3f}, ESS down to {ess.min():.0f}"
            failed.append(f"{whose} {', '.join(axes[bad])} ({worst})")
    return [
        f"the limit on evaluations was reached before convergence of {' and '.join(failed)}; "
        "raise it, or free fewer parameters"
    ]


def _people(target: Target, people: pd.DataFrame) -> list[str]:
    problem, by, notes = target.problem, target.panel.by, []
    if len(unscored := people.index.difference(pd.Index(target.units))):
        keys = problem.data.units(by)
        names = "; ".join(name_person(keys, row) for row in unscored[:5])
        more = f" and {len(unscored) - 5} more" * (len(unscored) > 5)
        notes.append(f"left out, with nothing to score: {names}{more}")
    scored = people.loc[target.units]
    gain = (problem.objective.guessing_loss() or 0) - scored["loss"].sum()
    # A mean rating for each person would beat the one mean that is the guess for ratings.
    if not problem.rated and not beats_guessing(gain, target.x.shape[1] * target.space.size, True):
        notes.append("no better than guessing, so the parameters mean little")
    if problem.model.stochastic:
        other = dataclasses.replace(problem, seed=derive_seed(problem.seed, 2))
        means = {name: scored[name].to_numpy() for name in target.space.ranges}
        again = Panel.of_each(other, target.units, by).losses(means, np.arange(len(scored)))
        error = np.sqrt(np.mean((again - scored["loss"].to_numpy()) ** 2) / 2)
        advice = ", so the intervals are too narrow; raise n_sim" * bool(error > 1)
        notes.append(
            f"each person's log likelihood is that of {problem.n_sim:,} fixed runs, with an "
            f"error of about {error:.2g}{advice}"
        )
    return notes


def _population(target: Target, sample: Sample) -> list[str]:
    beta, notes = sample.draws.beta, []
    sd, place = beta.std(axis=(0, 1)), ndtr(np.median(beta[:, :, 0], axis=(0, 1)))
    for j, name in enumerate(axis_names(target.space)):
        _, mu_sd, b_sd, _ = target.prior[j]
        if name not in target.space.numbers:
            continue
        # A lapse rate near 0 is far out in z, where a wide interval is a narrow one.
        if sd[0, j] > 0.6 * mu_sd and 0.01 < place[j] < 0.99:
            notes.append(f"the data say little about {name}, so its prior and bounds matter")
        elif (sd[1:, j] > 0.7 * b_sd).any():
            notes.append(f"the data say little about effects on {name}")
        (low, high), valid = target.space.numbers[name], target.problem.parameter(name)
        room = low - valid.low if place[j] < 0.03 else valid.high - high if place[j] > 0.95 else 0
        if room > (high - low) / 50:
            notes.append(f"the median person's {name} is near a bound; widen it")
    return notes


def _covariates(target: Target) -> list[str]:
    values, terms = target.predictors.values, target.predictors.terms
    return [
        f"{name} is taken as a number; if its {n} values are groups, name the one to compare with"
        for name in values
        if name in terms and (n := values[name].nunique()) <= min(6, len(values) // 3)
    ]
