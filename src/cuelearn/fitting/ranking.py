"""Which figure decides a comparison. Plots ask too, and should not have to load the fitting."""

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats


def ranking(table: pd.DataFrame) -> str:
    """The column of `compare`'s table that best guards against overfitting."""
    return next((column for column in ("cv_loss", "aic") if column in table), "loss")


def shares_of_wins(scores: Floats) -> Floats:
    """Each model's share of the win in each row, where the lowest wins and ties are shared."""
    best = np.isclose(scores, scores.min(axis=1, keepdims=True), rtol=1e-9, atol=0)
    return best / best.sum(axis=1, keepdims=True)
