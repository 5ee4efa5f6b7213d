"""Simulated people's responses, drawn from a model's probabilities."""

from collections.abc import Mapping

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.random import derive_seed
from cuelearn.trials.table import Trials


def draw_responses(
    trials: Trials, probabilities: Mapping[int, Floats], seed: int, lapse: float = 0.0
) -> Trials:
    """The trials with responses that are drawn from a run, or in a share `lapse` guessed.

    `probabilities` maps each queried dimension to an array of coded trials × its codes.
    """
    query, n_options = trials.coded.query, trials.n_options
    chance = np.random.default_rng(derive_seed(seed, 0)).random(len(query))
    response = np.full(len(query), -1)
    for dimension, p in probabilities.items():
        if p.shape[1]:
            asked = query == dimension
            n = n_options[asked, None]
            total = ((1 - lapse) * p[asked] + lapse * (np.arange(p.shape[1]) < n) / n).cumsum(
                axis=1
            )
            response[asked] = (total <= chance[asked, None] * total[:, -1:]).sum(axis=1)
    return trials.with_responses(response)
