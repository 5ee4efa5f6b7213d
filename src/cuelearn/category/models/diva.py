"""Kurtz (2007), Psychonomic Bulletin & Review 14, 560–576.

Index i is a dimension, j a hidden unit and k a category.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.category.needs import need_numbers
from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count
from cuelearn.core.errors import DIVERGED, InputError
from cuelearn.core.lanes import exp, largest, maximum, minimum, where
from cuelearn.core.model import option, parameter
from cuelearn.engine import state
from cuelearn.engine.choice import softmax
from cuelearn.engine.state import learned, reported, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.model import CategoryModel
from cuelearn.trials.table import Trials

LEAST_ERROR, MOST_DIVERSITY = 1e-7, math.log(1e7)


@dataclass(frozen=True)
class Diva(CategoryModel):
    """DIVA, the divergent autoencoder: it picks the category that best reconstructs the stimulus.

    All categories share the hidden units h, and each has a channel of outputs y[k]. With σ the
    logistic function:

        u    = [1, 2x − 1];   h = σ(u V);   g = [1, h]
        y[k] = σ(g U[k]) and t = x;     if continuous, y[k] = g U[k] and t = 2x − 1
        f[i] ∝ min(1e7, exp(beta_val · mean |y[k,i] − y[l,i]|))     over pairs k < l;  Σ f = 1
        E[k] = Σ f[i] · max(1e-7, (y[k,i] − t[i])²);     P = softmax(phi / E)

    Then the true category's channel k learns, with U′ as U[k] without its first row:

        e     = 2 · learning_rate · (t − y[k])
        V    += outer(u, (U′ e) · h · (1 − h))
        U[k] += outer(g, e)

    This is catlearn's `slpDIVA`. The first weights are random, so it is run `n_sim` times. A
    dimension must be continuous or have two values, which in sorted order are 0 and 1.

    Args:
        learning_rate: The learning rate of all weights, at least 0. With `continuous`, a rate
            above 1 can diverge.
        beta_val: Focusing, at least 0. At 0 all dimensions count alike, and when it is large only
            those count on which the channels differ most.
        phi: Decision consistency, at least 0. At 0 the learner guesses, and when it is large the
            learner always picks the channel with the least error.
        num_hids: The number of hidden units, from 1 to 1,000. More can learn harder categories.
        wts_range: The first weights are uniform from −`wts_range` to `wts_range`, at least 0.
        continuous: Whether the outputs are linear, which suits continuous dimensions, and not
            logistic, which suits binary ones.
        in_wts: The first V, in place of random weights: (1 + dimensions) × hidden units, with the
            biases in the first row. With `out_wts`, it makes the model deterministic.
        out_wts: The first U: categories × (1 + hidden units) × dimensions, likewise.

    References:
        Kurtz, K. J. (2007). The divergent autoencoder (DIVA) model of category learning.
        *Psychonomic Bulletin & Review*, 14, 560–576.

    Examples:
        Shepard's first problem is easy, and the sixth is very hard.

        >>> from cuelearn import category
        >>> run = category.run(category.Diva(), category.studies.shepard(5, types=[1, 6]), n_sim=20)
        >>> run.curve("type")["error"].round(1).tolist()
        [0.0, 0.6]
    """

    learning_rate: float = parameter(fit=(0.01, 1), default=0.15)
    beta_val: float = parameter(fit=(0, 20), default=5.0)
    phi: float = parameter(fit=(0.01, 10), default=2.0)
    num_hids: int = 3
    wts_range: float = parameter(default=1.0)
    continuous: bool = option(False, True)
    in_wts: Any = None
    out_wts: Any = None

    compiled = "lanes"
    stochastic = True
    rate_name = "learning_rate"

    class State(state.State):
        V0, V = learned("num_hids"), learned("dimension", "num_hids")  # V0 and U0 are first rows
        U0, U = learned("category", "dimension"), learned("category", "num_hids", "dimension")
        h, y = working("num_hids"), working("category", "dimension")
        t, e = working("dimension"), working("category", "dimension")
        f, E = reported("dimension"), reported("category")

    def start(self, s: Any, trial: Trial) -> None:
        if self.stochastic:
            for j in range(self.num_hids):
                s.V0[j] = self.random_weight(trial)
                for i in range(len(trial.x)):
                    s.V[i, j] = self.random_weight(trial)
            for k in range(len(s.U)):
                for i in range(len(trial.x)):
                    s.U0[k, i] = self.random_weight(trial)
                    for j in range(self.num_hids):
                        s.U[k, j, i] = self.random_weight(trial)

    def random_weight(self, trial: Trial) -> Any:
        return self.wts_range * (2 * trial.uniform() - 1)

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        self.reconstruct(s, trial)
        self.focus(s, trial)
        for k in range(len(s.y)):
            E = 0.0
            for i, t in enumerate(s.t):
                E += s.f[i] * maximum((s.y[k, i] - t) ** 2, LEAST_ERROR)
            s.E[k], evidence[k] = E, self.phi / E

    def reconstruct(self, s: Any, trial: Trial) -> None:
        """Set the hidden units h, every channel's outputs y, and their targets t."""
        for j in range(len(s.h)):
            net = s.V0[j]
            for i, x in enumerate(trial.x):
                net += (2 * x - 1) * s.V[i, j]
            s.h[j] = _logistic(net)
        for i, x in enumerate(trial.x):
            s.t[i] = 2 * x - 1 if self.continuous else x
            for k in range(len(s.y)):
                net = s.U0[k, i]
                for j, h in enumerate(s.h):
                    net += h * s.U[k, j, i]
                s.y[k, i] = net if self.continuous else _logistic(net)

    def focus(self, s: Any, trial: Trial) -> None:
        """Share f among the dimensions, by how much the channels differ on each."""
        n_pairs = maximum(trial.n_options * (trial.n_options - 1) / 2, 1.0)
        for i in range(len(s.f)):
            apart = 0.0
            for later in range(len(s.y)):
                for k in range(later):
                    apart += where(later < trial.n_options, abs(s.y[k, i] - s.y[later, i]), 0.0)
            s.f[i] = minimum(self.beta_val / n_pairs * apart, MOST_DIVERSITY)
        per_unit = 1 / softmax(s.f, len(s.f), 1.0)
        for i in range(len(s.f)):
            s.f[i] *= per_unit

    def update(self, s: Any, trial: Trial) -> None:
        for k in range(len(s.y)):
            rate = where(k == trial.category, 2 * self.learning_rate, 0.0)
            for i, t in enumerate(s.t):
                s.e[k, i] = rate * (t - s.y[k, i])
                s.U0[k, i] += s.e[k, i]
        for j, h in enumerate(s.h):
            back = 0.0
            for k in range(len(s.y)):
                for i in range(len(s.t)):
                    back += s.U[k, j, i] * s.e[k, i]
                    s.U[k, j, i] += h * s.e[k, i]
            back *= h * (1 - h)
            s.V0[j] += back
            for i, x in enumerate(trial.x):
                s.V[i, j] += (2 * x - 1) * back

    def diverged(self, s: Any) -> Any:
        return ~(largest(s.y) <= DIVERGED * (1 + self.wts_range))  # the targets are within ±1

    # The rest is plain Python.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "num_hids", check_count("num_hids", self.num_hids, high=1000))
        if self.in_wts is not None or self.out_wts is not None:
            for name in ("in_wts", "out_wts"):
                object.__setattr__(self, name, _frozen(name, getattr(self, name)))
            object.__setattr__(self, "stochastic", False)

    def check(self, trials: Trials) -> None:
        super().check(trials)
        need_numbers(self, trials, trials.roles.dimensions, binary=True)

    def given(self, trials: Trials) -> Mapping[str, Any]:
        if self.stochastic:
            return {}
        n_dimensions, n_categories = len(trials.roles.dimensions), trials.coding.offered.shape[1]
        V, U = np.array(self.in_wts), np.array(self.out_wts)
        for name, weights, shape in [
            ("in_wts", V, (1 + n_dimensions, self.num_hids)),
            ("out_wts", U, (n_categories, 1 + self.num_hids, n_dimensions)),
        ]:
            if weights.shape != shape:
                raise InputError(
                    f"{name} must have the shape {shape}, not {weights.shape}, for {n_dimensions} "
                    f"dimensions, {n_categories} categories and num_hids={self.num_hids}"
                )
        first = {"V0": V[0], "V": V[1:], "U0": U[:, 0], "U": U[:, 1:]}
        return {name: np.tile(w.ravel(), trials.n_learners) for name, w in first.items()}


def _logistic(net: Any) -> Any:
    return 1 / (1 + exp(-net))


def _frozen(name: str, weights: Any) -> Any:
    """An array of weights as nested tuples, which a frozen model can hold."""
    try:
        array = np.array(weights, float)
    except (TypeError, ValueError):
        array = np.array(math.nan)
    if not array.ndim or not np.isfinite(array).all():
        raise InputError(f"{name} must be an array of finite numbers; give in_wts and out_wts both")
    return tuple(array.tolist() if array.ndim == 1 else (_frozen(name, row) for row in array))
