"""Ashby and Gott (1988), Journal of Experimental Psychology: Learning, Memory, and Cognition 14."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.category.needs import need_numbers, need_two_categories
from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_option
from cuelearn.core.errors import InputError
from cuelearn.core.lanes import log, normal_cdf, where
from cuelearn.core.model import parameter
from cuelearn.engine import state
from cuelearn.engine.state import reported, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.model import CategoryModel
from cuelearn.trials.table import Trials


@dataclass(frozen=True)
class DecisionBound(CategoryModel):
    """A straight boundary between two categories, which is seen through noise and never moves.

    With Φ the normal distribution function, the second of the sorted categories has

        P[2] = Φ(side · (a · x − criterion) / noise)

    `a` is `weights` scaled to length 1, which makes this the general linear classifier. With a
    `dimension`, a · x is that dimension's value, which makes it a one-dimensional rule. The
    dimensions must be continuous, and x is scaled by their ranges, so that it runs from 0 to 1.

    A fit frees `criterion`, `noise` and the direction of `weights`, which for D dimensions is
    D + 1 parameters. With a `dimension` it tries both sides, and counts 2.

    Args:
        weights: The direction across the boundary, towards the second category, as a sequence or
            as a mapping from the dimensions' names. They may be negative, and are equal by default.
        criterion: Where the boundary lies along that direction, on the scale of x.
        noise: The standard deviation of perceptual and criterial noise together, above 0, on the
            scale of x. Near 0 the learner is deterministic, and when it is large it guesses.
        dimension: The name of the only dimension that counts, in place of `weights`.
        side: 1 if the second category lies above the criterion, or -1 if it lies below.

    References:
        Ashby, F. G., and Gott, R. E. (1988). Decision rules in the perception and categorization
        of multidimensional stimuli. *Journal of Experimental Psychology: Learning, Memory, and
        Cognition*, 14, 33–53.

    Examples:
        Lines that are longer than 60 mm, of a possible 100, are called B.

        >>> import pandas as pd
        >>> from cuelearn import category
        >>> table = pd.DataFrame({"length": [50, 60, 80], "kind": ["A", "A", "B"]})
        >>> scale = {"length": (0, 100)}
        >>> trials = category.Trials.from_frame(table, ["length"], "kind", continuous=scale)
        >>> rule = category.DecisionBound(dimension="length", criterion=0.6, noise=0.1)
        >>> category.run(rule, trials).trials["p_B"].round(2).tolist()
        [0.16, 0.5, 0.98]
    """

    weights: Any = parameter(-math.inf, default=None, direction=True, per="dimension")
    criterion: float = parameter(-math.inf, fit=(-2, 2), default=0.5)
    noise: float = parameter(above=True, fit=(0.001, 1), default=0.1)
    dimension: str | None = None
    side: float = parameter(-1, 1, default=1.0, direction=True)

    compiled = "lanes"

    class State(state.State):
        is_named = working("dimension")
        distance = reported()  # from the boundary, towards the second category

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        position, is_rule = 0.0, s.is_named.max() > 0
        for i, x in enumerate(trial.x):
            a = where(is_rule, s.is_named[i], self.weights[i])
            position += where(a == 0, 0.0, a * x)
        s.distance = self.side * (position - self.criterion)
        evidence[0] = log(normal_cdf(-s.distance / self.noise))
        evidence[1] = log(normal_cdf(s.distance / self.noise))

    # The rest is plain Python.

    def __post_init__(self) -> None:
        super().__post_init__()
        check_option("side", self.side, (1, -1))
        if self.dimension is not None and self.weights is not None:
            raise InputError("give a DecisionBound either weights or a dimension, not both")

    def usual_free(self, data: Trials) -> list[str]:
        # Weights can point either way, so they leave nothing for `side` to do.
        return ["weights" if self.dimension is None else "side", *super().usual_free(data)]

    def check(self, trials: Trials) -> None:
        super().check(trials)
        need_two_categories(self, trials)
        used = trials.roles.dimensions
        if self.dimension is not None:
            used = (check_option("dimension", self.dimension, used),)
        need_numbers(self, trials, used, binary=False)

    def given(self, trials: Trials) -> Mapping[str, Any]:
        is_named = [name == self.dimension for name in trials.roles.dimensions]
        return {"is_named": np.tile(is_named, (trials.n_learners, 1))}
