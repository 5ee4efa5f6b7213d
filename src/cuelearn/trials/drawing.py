"""Simulated people's responses, drawn from a model's probabilities."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.random import derive_seed
from cuelearn.trials.table import Trials


def draw_responses(
    trials: Trials, probabilities: Mapping[int, Floats], seed: int, lapse: float = 0.0
) -> Trials:
    """The trials with responses that are drawn from a run, or in a share `lapse` guessed.

    `probabilities` maps each queried dimension to an array of coded trials × its codes. Curves
    that state their `n` are drawn from that many responses, however many trials the design has.
    Other curves are the means of the trials' responses.
    """
    query, answer, n_options = trials.coded.query, trials.coded.answer, trials.n_options
    rng = np.random.default_rng(derive_seed(seed, 0))
    chance = rng.random(len(query))
    response, p_correct = np.full(len(query), -1), np.zeros(len(query))
    for dimension, p in probabilities.items():
        if p.shape[1]:
            asked = query == dimension
            n = n_options[asked, None]
            mixed = (1 - lapse) * p[asked] + lapse * (np.arange(p.shape[1]) < n) / n
            total = mixed.cumsum(axis=1)
            response[asked] = (total <= chance[asked, None] * total[:, -1:]).sum(axis=1)
            p_correct[asked] = mixed[np.arange(len(mixed)), answer[asked]]
    drawn = trials.with_responses(response)
    if trials.curves is None or trials.curves.n is None:
        return drawn
    return dataclasses.replace(drawn, curves=trials.curves.drawn(p_correct, rng))
