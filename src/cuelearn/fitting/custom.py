"""A user's own loss."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.data import Data, beside
from cuelearn.core.errors import InputError
from cuelearn.fitting.objectives import Objective, mean_run


class Custom(Objective):
    """A user's `function(p)`, `function(p, items)` or `function(p, items, choices)`.

    `p` is one candidate's P(correct) per item. With `choices`, which has the probability of every
    category, the items are all the trials but those that ask about none of several outcomes.
    """

    def __init__(self, function: Callable[..., float], data: Any) -> None:
        arguments = inspect.signature(function).parameters.values()
        needed = [
            a for a in arguments if a.default is a.empty and a.kind <= a.POSITIONAL_OR_KEYWORD
        ]
        self.function, self.n_arguments = function, max(len(needed), 1)
        if self.n_arguments < 3:
            self.items = data.items()
            self.n_items = len(self.items)
        elif hasattr(data, "alternatives"):
            self.items, self.categories, self.right = data.alternatives()
            self.target, self.n_items = "all", len(self.items) * len(self.categories)
        else:
            raise InputError("an objective takes p and items; only trials have choices too")
        if self.items.empty:
            raise InputError(
                "there is nothing to score: no item has a correct answer. An objective "
                "f(p, items, choices) gets the probability of every category on every trial"
            )

    def by_item(self, p: Floats) -> Floats:
        """From one candidate's predictions, a row for each item: P(correct), then any choices."""
        if self.target == "correct":
            return p[:, None]
        p = p.reshape(len(self.items), -1)
        correct = np.where(self.right < 0, np.nan, p[np.arange(len(p)), self.right])
        return np.column_stack([correct, p])

    def score(self, p: Floats, items: pd.DataFrame) -> float:
        if np.isnan(p[:, -1]).any():  # a function that skips NaN would reward divergence
            return math.nan
        arguments = [p[:, 0], items][: self.n_arguments]
        if self.target == "all":
            arguments.append(pd.DataFrame(p[:, 1:], columns=self.categories))
        loss = self.function(*arguments)
        if np.ndim(loss) or loss is None:
            raise InputError(f"the objective must return one number, not {type(loss)}")
        return float(loss)

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        return np.array([self.score(self.by_item(row), self.items) for row in mean_run(p)])

    def columns(self, p: Floats, lapse: Floats) -> dict[str, Floats]:
        names = ["correct", *(self.categories if self.target == "all" else ())]
        return {f"p_{n}": p for n, p in zip(names, self.by_item(mean_run(p)[0]).T, strict=True)}

    def label(self, data: Data, columns: dict[str, Floats]) -> pd.DataFrame:
        return beside(self.items, columns)

    def guessing_loss(self) -> None:
        return None
