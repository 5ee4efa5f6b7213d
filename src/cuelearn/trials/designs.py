"""Shuffled designs for simulated learners."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_count, check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed
from cuelearn.io.tables import read_table


def design(stimuli: Any, n_learners: int, n_blocks: int, *, seed: int | None = 0) -> pd.DataFrame:
    """Make a table of trials for simulated learners, in blocks that are each shuffled afresh.

    Args:
        stimuli: A DataFrame, or the path of a table, with a row for each stimulus and columns for
            its dimensions and category. Each block shows every row once, so repeat a row to show
            that stimulus more often. No column may be named `learner`, `block` or `trial`.
        n_learners: The number of learners, at least 1, who each get their own orders. Adding
            more leaves the orders of the first ones as they were.
        n_blocks: The number of blocks that each learner gets, at least 1.
        seed: A whole number from 0 that fixes the orders. None draws new ones on each call.

    Returns:
        A table for `Trials.from_frame`. It has the columns `learner`, `block` and `trial` (within
        the learner), each counted from 1, and then those of `stimuli`.

    Examples:
        >>> import pandas as pd
        >>> from cuelearn import category
        >>> stimuli = pd.DataFrame({"size": ["big", "small"], "category": ["A", "B"]})
        >>> table = category.design(stimuli, n_learners=3, n_blocks=4)
        >>> list(table.columns)
        ['learner', 'block', 'trial', 'size', 'category']
        >>> category.Trials.from_frame(table, "size", "category", learner="learner")
        Trials(24 trials, 3 learners, dimensions ['size'], 2 categories)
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
