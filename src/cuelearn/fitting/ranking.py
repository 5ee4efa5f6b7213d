"""Which figure decides a comparison. Plots ask too, and should not have to load the fitting."""

import pandas as pd


def ranking(table: pd.DataFrame) -> str:
    """The column of `compare`'s table that best guards against overfitting."""
    return next((column for column in ("cv_loss", "aic") if column in table), "loss")
