"""The Generalized Context Model, with a store of exemplars that grows trial by trial."""

import dataclasses
import math
from typing import Any

import numpy as np

from cuelearn.category.exemplars import Study, choose, distance, run_in_lanes, store
from cuelearn.category.model import CategoryModel
from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.jit import inline, kernel
from cuelearn.core.lanes import WIDTH, as_lanes, exp, log, minimum, sqrt, where
from cuelearn.core.model import Candidates, option, parameter
from cuelearn.trials.coding import by_name
from cuelearn.trials.table import Trials


@dataclasses.dataclass(frozen=True)
class Gcm(CategoryModel):
    """The Generalized Context Model (Nosofsky, 1984, 2011).

    The exemplars y are the learner's earlier trials with feedback, one per presentation:

        dist(y) = (Σ weights[i] · |y[i] − x[i]|^r_metric)^(1/r_metric)
        S[k]    = Σ exp(−sensitivity · dist(y)^p)     over the exemplars of category k
        P[k]    ∝ choice_bias[k] · S[k]^gamma

    With no exemplar yet, P is `choice_bias`. After that, a category without one has P = 0.

    Args:
        sensitivity: How fast similarity falls with distance.
        weights: Attention, as a sequence or by dimension's name. It is divided by its sum, and
            is equal by default. A fit frees it if it is given.
        choice_bias: Likewise, for the sorted categories or by their names.
        gamma: Response scaling.
        r_metric: 1 for city-block distance, 2 for Euclidean.
        p: 1 for exponential similarity, 2 for Gaussian.
    """

    sensitivity: float = parameter(fit=(0.01, 20), default=1.0)
    weights: Any = parameter(fit=(0.001, 1), default=None, shares=True)
    choice_bias: Any = parameter(above=True, default=None, shares=True)
    gamma: float = parameter(above=True, fit=(0.1, 10), default=1.0)
    r_metric: int = option(1, 2)
    p: int = option(1, 2)

    _to_lower = "sensitivity"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None and not self.candidates()["weights"].any():
            raise InputError("weights must have an entry above 0")

    def probabilities(self, trials: Trials, candidates: Candidates, wanted: Ints | None) -> Floats:
        equal, coding = np.ones(len(candidates["gamma"])), trials.coding
        weights = candidates.get("weights", equal)
        weights = by_name("weights", self.weights, weights, trials.roles.dimensions)
        with np.errstate(invalid="ignore"):  # a candidate with no weight at all loses
            weights = weights / weights.sum(axis=1, keepdims=True)
        bias = candidates.get("choice_bias", equal)
        bias = by_name("choice_bias", self.choice_bias, bias, coding.categories)
        numbers = [candidates["sensitivity"], candidates["gamma"]]
        params = np.column_stack([*numbers, weights, np.log(bias)])
        options = (self.r_metric, self.p, trials.derived(_offered))
        width = coding.offered.shape[1]
        return run_in_lanes(_advance, trials.derived(_study), options, params, width, wanted)


def _study(trials: Trials) -> Study:
    return store(trials, by_category=True)


def _offered(trials: Trials) -> Ints:
    return trials.coding.offered[trials.coding.group]


@inline
def _evidence(study: Study, t: int, options: Any, params: Any, counts: Any, scratch: Any) -> None:
    """Leave log(choice_bias · S^gamma) in scratch[0]. An exemplar seen n times is stored once."""
    (r, p, offered), sensitivity, gamma = options, params[0], params[1]
    learner, n_dims = study.learner[t], len(study.nominal)
    weights, log_bias = params[2:], params[2 + n_dims :]
    evidence, nearest, far, total = scratch[0], scratch[1], scratch[2], scratch[3]
    first, n_stored, n = study.span[learner, 0], int(counts[0, 0, 0]), study.n_categories[learner]

    for k in range(n):
        nearest[k], total[k] = math.inf, 0.0
    for j in range(n_stored):
        dist = 0.0 * gamma
        for i in range(n_dims):
            d = distance(study, first + j, t, i)
            dist += weights[i] * (d if r == 1 else d * d)
        far[j] = sensitivity * (dist if p == r else dist * dist if p == 2 else sqrt(dist))
        k = study.stored_category[first + j]
        nearest[k] = minimum(nearest[k], far[j])
    # Relative to the category's nearest exemplar, so that a distant stimulus gives no 0 / 0.
    for j in range(n_stored):
        k = study.stored_category[first + j]
        total[k] += counts[1 + j, 0, 0] * exp(nearest[k] - far[j])
    for k in range(n):
        log_s = where(n_stored > 0, log(total[k]) - nearest[k], 0.0)
        evidence[k] = log_bias[offered[learner, k]] + gamma * log_s


@kernel(allocates=False)
def _advance(
    study: Study,
    options: tuple[int, int, Ints],
    blocks: Floats,
    memories: Floats,
    spare: Floats,
    first: int,
    end: int,
    wanted: Ints,
    result: Floats,
) -> None:
    scratch = as_lanes(spare)
    for b in range(len(blocks)):
        # Lanes all count alike, so the first serves: how many exemplars, and how often each.
        params, counts = as_lanes(blocks)[b], memories[b]
        out = result[b * WIDTH : (b + 1) * WIDTH]
        for t in range(first, end):
            learner, j = study.learner[t], study.row[t]
            if t == study.starts[learner]:
                counts[0, 0, 0] = 0
            _evidence(study, t, options, params, counts, scratch)
            choose(scratch[0], study.n_categories[learner], t, wanted, out)
            if study.told[t] >= 0 and j == counts[0, 0, 0]:
                counts[0, 0, 0], counts[1 + j, 0, 0] = j + 1, 1
            elif study.told[t] >= 0:
                counts[1 + j, 0, 0] += 1
