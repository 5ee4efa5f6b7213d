"""Minda and Smith (2011), in Formal Approaches in Categorization."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.category.models.gcm import Gcm
from cuelearn.core.lanes import maximum, where
from cuelearn.core.model import option, parameter
from cuelearn.engine import state
from cuelearn.engine.state import learned, position, reported, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.model import CategoryModel


@dataclass(frozen=True)
class Prototype(CategoryModel):
    """The prototype model: the GCM with one exemplar for each category, which is its mean.

    The prototype y[k] is the mean of the learner's earlier trials of category k with feedback:

        dist[k] = (Σ weights[i] · |y[k,i] − x[i]|^r_metric)^(1/r_metric)
        P[k]    ∝ choice_bias[k] · exp(−sensitivity · dist[k]^p)

    On a nominal dimension, |y − x| is the share of those trials that differ from x. Missing values
    are left out of means and shares, and with nothing to compare the difference is 0. With no
    prototype yet, P is `choice_bias`. After that, a category without one has P = 0.

    Args:
        sensitivity: How fast similarity falls with distance, at least 0. At 0 the learner
            guesses, and when it is large the learner always picks the nearest prototype. It does
            the work of the GCM's `gamma` too, so a fit lets it reach ten times as far.
        weights: The attention to each dimension, at least 0, as a sequence or as a mapping from
            the dimensions' names. They are divided by their sum, and are equal by default. A fit
            frees them if they are given, or named in `free`.
        choice_bias: The preference for each category, above 0, as a sequence for the sorted
            categories or as a mapping from their names. They are equal by default.
        r_metric: The metric: 1 for city-block distance, or 2 for Euclidean.
        p: The shape of similarity: 1 for exponential, or 2 for Gaussian.

    References:
        Minda, J. P., and Smith, J. D. (2011). Prototype models of categorization: Basic
        formulation, predictions, and limitations. In E. M. Pothos and A. J. Wills (Eds.), *Formal
        approaches in categorization*. Cambridge University Press.

    Examples:
        The categories of Shepard's second problem have the same mean, so it is never learned.

        >>> from cuelearn import category
        >>> trials = category.studies.shepard(10, types=[1, 2])
        >>> category.run(category.Prototype(10), trials).curve("type")["accuracy"].round(1).tolist()
        [1.0, 0.5]
    """

    sensitivity: float = parameter(fit=(0.01, 200), default=1.0)
    weights: Any = parameter(fit=(0.001, 1), default=None, shares=True, per="dimension")
    choice_bias: Any = parameter(above=True, default=None, shares=True, per="category")
    r_metric: int = option(1, 2)
    p: int = option(1, 2)

    compiled = "lanes"
    rate_name = "sensitivity"
    gamma = 1.0  # with one exemplar to a category, it would only multiply sensitivity

    class State(state.State):
        rows = "prototype"
        y = position("prototype", "unit")  # a mean, or the share of each nominal value
        count = learned("prototype", "category")  # 1 for its own category
        n = learned("prototype", "dimension")  # the values that were not missing
        far = working("prototype")
        log_similarity = reported("category")

    respond = Gcm.respond

    def difference(self, s: Any, trial: Trial, j: int, i: int) -> Any:
        """|y − x|, from prototype j to the stimulus on dimension i."""
        apart = 0.0
        for level, u in enumerate(trial.units(i)):
            if trial.nominal[i]:
                apart += where(np.isnan(trial.x[i]) | (trial.x[i] == level), 0.0, s.y[j, u])
            else:
                apart += trial.distance(s.y[j, u], i)
        return where(s.n[j, i] > 0, apart, 0.0)

    def update(self, s: Any, trial: Trial) -> None:
        row = s.n_rows
        for j in range(len(s.y)):
            row = where(s.count[j, trial.category] > 0, j, row)
        s.add_row(row == s.n_rows)
        own = int(row)
        s.count[own, trial.category] = 1
        for i, x in enumerate(trial.x):
            s.n[own, i] += where(np.isnan(x), 0.0, 1.0)
            for level, u in enumerate(trial.units(i)):
                value = where(x == level, 1.0, 0.0) if trial.nominal[i] else x
                change = (value - s.y[own, u]) / maximum(s.n[own, i], 1.0)
                s.y[own, u] += where(np.isnan(x), 0.0, change)
        for k, u in enumerate(trial.units(len(trial.x))):  # the label, which names the row
            s.y[own, u] = s.count[own, k]
