"""Shuffled designs for simulated learners."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_count, check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed
from cuelearn.io.tables import read_table


def design(stimuli: Any, n_learners: int, n_blocks: int, *, seed: int | None = 0) -> pd.DataFrame:
    """A table of trials in which each block shows every stimulus once, in a new random order.

    Args:
        stimuli: A DataFrame or a path, with one row per stimulus. Repeat a row to show it more.
        n_learners: The number of learners. Adding more leaves the first ones as they were.
        n_blocks: The number of blocks for each.
        seed: Of the orders.

    Returns:
        `learner`, `block` and `trial` (within the learner), each from 1, and the columns of
        `stimuli`. Pass it to `Trials.from_frame`.
    """
    table = read_table(stimuli)
    shape = (check_count("n_learners", n_learners), check_count("n_blocks", n_blocks), len(table))
    if taken := {"learner", "block", "trial"} & set(table.columns):
        raise InputError(f"the design adds a column {min(taken)!r}; rename that of the stimuli")
    size = 16.0 * shape[0] * shape[1] * shape[2] * (table.shape[1] + 3)
    check_memory("the design", size, "ask for fewer learners or blocks")
    learner, block, place = np.indices(shape)
    shown = np.random.default_rng(check_seed(seed)).permuted(place, axis=2)
    counters = {"learner": learner, "block": block, "trial": block * len(table) + place}
    numbered = pd.DataFrame({name: values.ravel() + 1 for name, values in counters.items()})
    return pd.concat([numbered, table.iloc[shown.ravel()].reset_index(drop=True)], axis=1)
