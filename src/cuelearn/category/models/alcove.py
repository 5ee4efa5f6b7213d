"""Kruschke (1992), Psychological Review 99, 22–44."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import DIVERGED
from cuelearn.core.lanes import exp, largest, maximum, minimum, where
from cuelearn.core.model import option, parameter
from cuelearn.engine import state
from cuelearn.engine.state import learned, position, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.exemplars import exemplars, frozen_rows, stated_exemplars
from cuelearn.trials.model import CategoryModel
from cuelearn.trials.table import Trials


@dataclass(frozen=True)
class Alcove(CategoryModel):
    """ALCOVE: exemplar nodes, with weights and attention that learn from error.

    For stimulus x, node j at position h, dimension i and category k:

        d[j,i]  = |h[j,i] − x[i]|
        a[j]    = exp(−c · (Σ α[i] · d[j,i]^r)^(q/r))
        out[k]  = Σ w[j,k] · a[j];     P = softmax(phi · out)
        e[k]    = max(1, out[k]) − out[k] for the true category, else min(−1, out[k]) − out[k]
        α[i]    = max(0, α[i] − la · c · Σ_j (Σ_k e[k] · w[j,k]) · a[j] · d[j,i])
        w[j,k] += lw · e[k] · a[j]

    This is catlearn's `slpALCOVE`. The defaults fit the learning curves of `nosof94`.

    Args:
        c: Specificity, above 0. The larger it is, the less a node responds to other stimuli.
        phi: Decision consistency, above 0. Near 0 the learner guesses, and when it is large the
            learner always gives the answer with the most output.
        la: The learning rate of attention, from 0 to 1. At 0 attention never shifts.
        lw: The learning rate of the weights, from 0 to 1. With a small `c`, a large one diverges.
        r: The metric: 1 for city-block distance, or 2 for Euclidean.
        q: The shape of similarity: 1 for exponential, or 2 for Gaussian.
        alpha: The attention to each dimension before the first trial, at least 0, as a sequence
            or as a mapping from the dimensions' names. By default each of D dimensions has 1/D.
        h: The nodes, one per row, with a value for each dimension, in their order and as the
            table writes it. The default is the distinct stimuli on which the learner gets feedback.

    References:
        Kruschke, J. K. (1992). ALCOVE: An exemplar-based connectionist model of category
        learning. *Psychological Review*, 99, 22–44.

    Examples:
        Only the first dimension matters in Shepard's first problem, and attention goes to it.

        >>> from cuelearn import category
        >>> run = category.run(category.Alcove(), category.studies.shepard(1, types=[1]))
        >>> run.state.alpha.filter(like="alpha").idxmax(axis=1).item()
        'alpha_x1'
    """

    c: float = parameter(above=True, fit=(1e-4, 20), default=5.8219)
    phi: float = parameter(above=True, fit=(1e-4, 20), default=1.9539)
    la: float = parameter(0, 1, fit=(1e-4, 0.99), default=0.9856)
    lw: float = parameter(0, 1, fit=(1e-4, 0.99), default=0.0754)
    r: int = option(1, 2)
    q: int = option(1, 2)
    alpha: Any = parameter(default=None, per="dimension")
    h: Any = None

    compiled = "lanes"
    rate_name = "lw, or raise c"

    class State(state.State):
        rows = "node"
        h = position("node", "dimension")
        w = learned("node", "category")
        alpha = learned("dimension")
        d = working("node", "dimension")
        a = working("node")
        out = working("category")
        e = working("category")
        blame = working("node")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "h", frozen_rows("h", self.h))

    def given(self, trials: Trials) -> Mapping[str, Any]:
        learner, h = exemplars(trials) if self.h is None else stated_exemplars("h", self.h, trials)
        return {"learner": learner, "h": h}

    def start(self, s: Any, trial: Trial) -> None:
        for i in range(len(s.alpha)):
            s.alpha[i] = where(np.isnan(self.alpha[i]), 1 / len(s.alpha), self.alpha[i])

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        for j in range(len(s.h)):
            total = 0.0
            for i in range(len(s.alpha)):
                s.d[j, i] = d = trial.distance(s.h[j, i], i)
                total += s.alpha[i] * d**self.r
            s.a[j] = where(j < s.n_rows, exp(-self.c * total ** (self.q / self.r)), 0.0)
        for k in range(len(s.out)):
            out = 0.0
            for j in range(len(s.h)):
                out += s.w[j, k] * s.a[j]
            s.out[k], evidence[k] = out, self.phi * out

    def update(self, s: Any, trial: Trial) -> None:
        for k, out in enumerate(s.out):
            teacher = where(k == trial.category, maximum(out, 1.0), minimum(out, -1.0))
            s.e[k] = where(k < trial.n_options, teacher - out, 0.0)
        for j, a in enumerate(s.a):
            back = 0.0
            for k, e in enumerate(s.e):
                back += e * s.w[j, k]
                s.w[j, k] += self.lw * e * a
            s.blame[j] = back * a
        for i in range(len(s.alpha)):
            slope = 0.0
            for j in range(len(s.h)):
                slope += s.blame[j] * s.d[j, i]
            s.alpha[i] = maximum(s.alpha[i] - self.la * self.c * slope, 0.0)

    def diverged(self, s: Any) -> Any:
        return ~(largest(s.w) <= DIVERGED)  # the teachers are ±1
