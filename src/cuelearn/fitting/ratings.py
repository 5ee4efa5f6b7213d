"""The likelihood of ratings."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats
from cuelearn.core.data import Data
from cuelearn.core.model import FLOOR
from cuelearn.fitting.objectives import Objective, mean_run


class Ratings(Objective):
    """−Σ log of the normal density of each rating, whose mean is intercept + slope · strength.

    What a candidate's rule leaves as NaN is found by least squares. The slope is then at least 0,
    or a model that predicts the opposite of an effect would fit it.
    """

    target = "rating"

    def __init__(self, data: Data) -> None:
        self.choices = data.choices()
        self.ratings = np.asarray(self.choices.ratings)
        self.n_responses = self.n_items = len(self.ratings)
        self.scored: Any = slice(None)

    def only(self, kept: Bools) -> Self:
        return self._with(scored=kept, ratings=self.ratings[kept], n_responses=int(kept.sum()))

    def solve(self, p: Floats, rule: Floats) -> tuple[Floats, Floats]:
        """The whole rule of each candidate, and its mean for each rating."""
        v, y, (intercept, slope, sd) = mean_run(p)[:, self.scored], self.ratings, rule.T[:, :, None]
        free = np.isnan(intercept)
        x0, y0 = free * v.mean(axis=1, keepdims=True), np.where(free, y.mean(), intercept)
        with np.errstate(all="ignore"):  # a candidate that diverged loses
            spread = ((v - x0) ** 2).sum(axis=1, keepdims=True)
            best = ((v - x0) * (y - y0)).sum(axis=1, keepdims=True) / spread
            best = np.where(spread < 1e-20, 0, np.maximum(best, 0))
            slope = np.where(np.isnan(slope), best, slope)
            mean = y0 + slope * (v - x0)
            residual = np.sqrt(((y - mean) ** 2).mean(axis=1, keepdims=True))
        sd = np.where(np.isnan(sd), np.maximum(residual, FLOOR), sd)
        return np.hstack([y0 - slope * x0, slope, sd]), mean

    def notes(self, solved: dict[str, float]) -> list[str]:
        """What to know of the values that least squares found."""
        notes = []
        if solved.get("slope") == 0:
            notes.append(
                "slope is 0, since the ratings do not rise with the model's expectation; "
                "if the scale is reversed, give slope bounds below 0"
            )
        if solved.get("sd", math.inf) <= max(FLOOR, 1e-6 * self.ratings.std()):
            notes.append("sd is at its floor: the ratings are fitted exactly, so ignore the loss")
        return notes

    def _terms(self, p: Floats, rule: Floats) -> tuple[Floats, Floats]:
        rule, mean = self.solve(p, rule)
        sd = rule[:, 2:]
        return mean, ((self.ratings - mean) / sd) ** 2 / 2 + np.log(sd * math.sqrt(2 * math.pi))

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        return self._terms(p, lapse)[1].sum(axis=1)

    def expected(self, p: Floats, lapse: Floats) -> Floats:
        rule, mean = self.solve(p, lapse)
        return np.hstack([mean, rule[:, 2:]]) / (abs(self.ratings).max() or 1)

    def columns(self, p: Floats, lapse: Floats) -> dict[str, Floats]:
        mean, loss = self._terms(p, lapse)
        return {"predicted_rating": mean[0], "loss": loss[0]}

    def label(self, data: Data, columns: dict[str, Floats]) -> pd.DataFrame:
        return data.label_responses(columns)

    def guessing_loss(self) -> float:
        return float(self.losses(np.zeros((1, 1, self.n_items)), np.full((1, 3), np.nan))[0])
