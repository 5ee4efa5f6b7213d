"""Simulated people's answers, drawn from a model's predictions."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.core.model import with_lapses
from cuelearn.core.random import derive_seed
from cuelearn.trials.curves import counted_answers
from cuelearn.trials.table import Trials


def draw_responses(
    trials: Trials, probabilities: Mapping[int, Floats], seed: int, lapse: float = 0.0
) -> Trials:
    """The trials with responses that are drawn from a run, or in a share `lapse` guessed.

    `probabilities` maps each queried dimension to an array of coded trials × its codes. Curves
    that state their `n` are drawn from that many responses, however many trials the design has.
    Other curves are the means of the trials' responses.
    """
    if trials.roles.outcomes and not len(trials.coding.categories):
        raise InputError("to simulate answers about several outcomes, name the queried column")
    counted, n_options = trials.derived(counted_answers), trials.n_options
    rng = np.random.default_rng(derive_seed(seed, 0))
    chance = rng.random(len(trials))
    response, p_counted = np.full(len(trials), -1), np.zeros(counted.shape)
    for p in probabilities.values():
        if p.shape[1]:
            asked = ~np.isnan(p[:, 0])
            n = n_options[asked, None]
            mixed = with_lapses(p[asked], lapse, (np.arange(p.shape[1]) < n) / n)
            total = mixed.cumsum(axis=1)
            response[asked] = (total <= chance[asked, None] * total[:, -1:]).sum(axis=1)
            if trials.curves is not None:
                p_counted[asked] = np.take_along_axis(mixed, counted[asked] % p.shape[1], axis=1)
    drawn = trials.with_responses(response)
    if trials.curves is None or trials.curves.n is None:
        return drawn
    return dataclasses.replace(drawn, curves=trials.curves.drawn(p_counted, rng))


def as_answered(drawn: Trials, original: Trials) -> Trials:
    """Drawn trials with answers only where the original has them, if it has any."""
    given = original.coded.answered
    if given.all() or not given.any():
        return drawn
    if drawn.rated:
        return _with_ratings(drawn, np.where(given, drawn.coded.rating, np.nan))
    fewer = drawn.with_responses(np.where(given, drawn.coded.response, -1))
    return dataclasses.replace(fewer, curves=drawn.curves)  # means may be of other people


def draw_ratings(trials: Trials, columns: Mapping[str, Floats], seed: int) -> Trials:
    """The trials with normal ratings, around the means that are among a run's columns."""
    rng = np.random.default_rng(derive_seed(seed, 0))
    rating = columns["predicted_rating"] + columns["rating_sd"] * rng.normal(size=len(trials))
    return _with_ratings(trials, rating)


def _with_ratings(trials: Trials, rating: Floats) -> Trials:
    frame = trials.frame.copy()
    frame[trials.roles.rating] = trials.in_table_order(rating)
    return dataclasses.replace(trials, frame=frame, coded=trials.coded._replace(rating=rating))
