"""Nosofsky (1984), Journal of Experimental Psychology: Learning, Memory, and Cognition 10."""

import math
from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats
from cuelearn.core.lanes import any_lane, exp, log, minimum, where
from cuelearn.core.model import option, parameter
from cuelearn.engine import state
from cuelearn.engine.state import learned, position, reported, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.model import CategoryModel


@dataclass(frozen=True)
class Gcm(CategoryModel):
    """The Generalized Context Model, with a store of exemplars that grows trial by trial.

    The exemplars y are the learner's earlier trials with feedback, one per presentation:

        dist(y) = (Σ weights[i] · |y[i] − x[i]|^r_metric)^(1/r_metric)
        S[k]    = Σ exp(−sensitivity · dist(y)^p)     over the exemplars of category k
        P[k]    ∝ choice_bias[k] · S[k]^gamma

    With no exemplar yet, P is `choice_bias`. After that, a category without one has P = 0.

    Args:
        sensitivity: How fast similarity falls with distance, at least 0. At 0 all exemplars
            count alike, and when it is large only the nearest does.
        weights: The attention to each dimension, at least 0, as a sequence or as a mapping from
            the dimensions' names. They are divided by their sum, and are equal by default. A fit
            frees them if they are given, or named in `free`.
        choice_bias: The preference for each category, above 0, as a sequence for the sorted
            categories or as a mapping from their names. They are equal by default.
        gamma: Response scaling, above 0. At 1 the learner matches its choices to the summed
            similarities, and above 1 it prefers the most similar category more than that.
        r_metric: The metric: 1 for city-block distance, or 2 for Euclidean.
        p: The shape of similarity: 1 for exponential, or 2 for Gaussian.

    References:
        Nosofsky, R. M. (1984). Choice, similarity, and the context theory of classification.
        *Journal of Experimental Psychology: Learning, Memory, and Cognition*, 10, 104–114.

    Examples:
        Attending to the one dimension that matters makes Shepard's first problem easier.

        >>> from cuelearn import category
        >>> trials = category.studies.shepard(10, types=[1])
        >>> equal = category.run(category.Gcm(3), trials).trials["p_correct"]
        >>> focused = category.run(category.Gcm(3, weights=[1, 0, 0]), trials).trials["p_correct"]
        >>> print(f"{equal.mean():.2f}, {focused.mean():.2f}")
        0.72, 0.95
    """

    sensitivity: float = parameter(fit=(0.01, 20), default=1.0)
    weights: Any = parameter(fit=(0.001, 1), default=None, shares=True, per="dimension")
    choice_bias: Any = parameter(above=True, default=None, shares=True, per="category")
    gamma: float = parameter(above=True, fit=(0.1, 10), default=1.0)
    r_metric: int = option(1, 2)
    p: int = option(1, 2)

    compiled = "lanes"
    rate_name = "sensitivity"

    class State(state.State):
        rows = "exemplar"
        y = position("exemplar", "dimension")
        count = learned("exemplar", "category")  # a stimulus that recurs is stored once
        far = working("exemplar")
        log_similarity = reported("category")

    def difference(self, s: Any, trial: Trial, j: int, i: int) -> Any:
        """|y − x|, from exemplar j to the stimulus on dimension i."""
        return trial.distance(s.y[j, i], i)

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        nearest = math.inf
        for j in range(len(s.y)):
            total = 0.0
            for i in range(len(trial.x)):
                total += self.weights[i] * self.difference(s, trial, j, i) ** self.r_metric
            far = self.sensitivity * total ** (self.p / self.r_metric)
            s.far[j] = far = where(j < s.n_rows, far, math.inf)
            nearest = minimum(far, nearest)
        # Relative to the nearest exemplar, so that a distant stimulus gives no 0 / 0.
        nearest = where(s.n_rows > 0, nearest, 0.0)
        for j in range(len(s.y)):
            similarity = exp(nearest - s.far[j])
            for k in range(len(evidence)):
                evidence[k] += s.count[j, k] * similarity
        for k in range(len(evidence)):
            s.log_similarity[k] = log_s = log(evidence[k]) - nearest
            evidence[k] = log(self.choice_bias[k]) + where(s.n_rows > 0, self.gamma * log_s, 0.0)

    def update(self, s: Any, trial: Trial) -> None:
        row = s.n_rows
        for j in range(len(s.y)):
            same = s.far[j] == 0
            if any_lane(same):
                for i in range(len(trial.x)):
                    same &= s.y[j, i] == trial.x[i]
                row = where(same, j, row)
        s.add_row(row == s.n_rows)
        for i in range(len(trial.x)):
            s.y[int(row), i] = trial.x[i]
        s.count[int(row), trial.category] += 1
