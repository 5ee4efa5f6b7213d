"""ALCOVE: exemplar nodes, with weights and attention that learn from error."""

import dataclasses
import math
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.category.exemplars import Study, choose, distance, run_in_lanes, store
from cuelearn.category.model import CategoryModel
from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_number
from cuelearn.core.errors import DIVERGED, InputError
from cuelearn.core.jit import inline, kernel
from cuelearn.core.labels import plain_label
from cuelearn.core.lanes import WIDTH, as_lanes, exp, lane, maximum, minimum, sqrt
from cuelearn.core.model import Candidates, option, parameter
from cuelearn.trials.coding import by_name
from cuelearn.trials.table import Trials


@dataclasses.dataclass(frozen=True)
class Alcove(CategoryModel):
    """ALCOVE (Kruschke, 1992), as in catlearn's `slpALCOVE`.

    For stimulus x, node j, dimension i and category k:

        d[j,i]  = |h[j,i] − x[i]|
        a[j]    = exp(−c · (Σ α[i] · d[j,i]^r)^(q/r))
        out[k]  = Σ w[k,j] · a[j];     P = softmax(phi · out)
        e[k]    = max(1, out[k]) − out[k] for the true category, else min(−1, out[k]) − out[k]
        α[i]    = max(0, α[i] − la · c · Σ_j (Σ_k e[k] · w[k,j]) · a[j] · d[j,i])
        w[k,j] += lw · e[k] · a[j]

    The defaults fit the learning curves of `nosof94`.

    Args:
        c: Specificity.
        phi: Decision consistency.
        la: Learning rate of attention.
        lw: Learning rate of the weights.
        r: 1 for city-block distance, 2 for Euclidean.
        q: 1 for exponential similarity, 2 for Gaussian.
        alpha: Initial attention, as a sequence or by dimension's name. The default is 1/D each.
        h: The nodes, one per row, with a value for each dimension, in their order and as the
            table writes it. The default is the distinct stimuli on which the learner gets feedback.
    """

    c: float = parameter(above=True, fit=(1e-4, 20), default=5.8219)
    phi: float = parameter(above=True, fit=(1e-4, 20), default=1.9539)
    la: float = parameter(0, 1, fit=(1e-4, 0.99), default=0.9856)
    lw: float = parameter(0, 1, fit=(1e-4, 0.99), default=0.0754)
    r: int = option(1, 2)
    q: int = option(1, 2)
    alpha: Any = parameter(default=None, vector=True)
    h: Any = None

    _to_lower = "lw, or raise c"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.h is not None:
            rows = np.asarray(self.h, object)
            if rows.ndim != 2 or not rows.size or pd.isna(rows).any():
                raise InputError("h must be a table with one row per node and no missing value")
            if isinstance(self.h, pd.DataFrame):
                raise InputError(
                    "give h as rows in the order of the dimensions: h[dims].to_numpy()"
                )
            object.__setattr__(self, "h", tuple(tuple(map(plain_label, row)) for row in rows))

    def probabilities(self, trials: Trials, candidates: Candidates, wanted: Ints | None) -> Floats:
        names, study = trials.roles.dimensions, trials.derived(_study)
        if self.h is not None and len(trials):
            span = np.tile([0, len(self.h)], (trials.n_learners, 1))
            study = study._replace(stored=_coded_nodes(self.h, trials), span=span)
        alpha = candidates.get("alpha", np.full(len(candidates["c"]), 1 / len(names)))
        numbers = [candidates[name] for name in ("c", "phi", "la", "lw")]
        params = np.column_stack([*numbers, by_name("alpha", self.alpha, alpha, names)])
        width = trials.coding.offered.shape[1]
        return run_in_lanes(_advance, study, (self.r, self.q), params, width, wanted)


def _study(trials: Trials) -> Study:
    return store(trials, by_category=False)


def _coded_nodes(h: tuple[tuple[Any, ...], ...], trials: Trials) -> Floats:
    names = trials.roles.dimensions
    if len(h[0]) != len(names):
        raise InputError(f"each row of h must have a value for each of {', '.join(names)}")
    nodes = np.empty((len(h), len(names)))
    for i, (name, values) in enumerate(zip(names, zip(*h, strict=True), strict=True)):
        if name in trials.roles.continuous:
            low, high = trials.roles.continuous[name]
            nodes[:, i] = [(check_number(f"h's {name}", v) - low) / (high - low) for v in values]
        else:
            nodes[:, i] = codes = trials.coding.levels[i].get_indexer(values)
            if codes.min() < 0:
                raise InputError(
                    f"h has {values[codes.argmin()]!r} for {name!r}, and no trial has; "
                    "use its values, or declare it continuous"
                )
    return nodes


@inline
def _trial(study: Study, t: int, options: Any, params: Any, memory: Any, scratch: Any) -> None:
    """Leave phi · out in scratch[0], and learn."""
    (r, q), c, phi, la, lw = options, params[0], params[1], params[2], params[3]
    alpha, w = memory[0], memory[1:]
    out, e, a, slope = scratch[0], scratch[1], scratch[2], scratch[3]
    learner, n_dims = study.learner[t], len(study.nominal)
    first, n_nodes, n = study.span[learner, 0], study.span[learner, 1], study.n_categories[learner]

    for j in range(n_nodes):
        total = 0.0 * c
        for i in range(n_dims):
            d = distance(study, first + j, t, i)
            total += alpha[i] * (d if r == 1 else d * d)
        a[j] = exp(-c * (total if q == r else total * total if q == 2 else sqrt(total)))
    for k in range(n):
        total = 0.0 * c
        for j in range(n_nodes):
            total += w[j, k] * a[j]
        e[k] = (maximum(total, 1.0) if k == study.told[t] else minimum(total, -1.0)) - total
        out[k] = phi * total
    if study.told[t] < 0:
        return
    for i in range(n_dims):
        slope[i] = 0.0
    for j in range(n_nodes):
        back = 0.0 * c
        for k in range(n):
            back += e[k] * w[j, k]
            w[j, k] += lw * e[k] * a[j]
        for i in range(n_dims):
            slope[i] += back * a[j] * distance(study, first + j, t, i)
    for i in range(n_dims):
        alpha[i] = maximum(alpha[i] - la * c * slope[i], 0.0)


@kernel(allocates=False)
def _advance(
    study: Study,
    options: tuple[int, int],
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
        params, memory = as_lanes(blocks)[b], as_lanes(memories)[b]
        out = result[b * WIDTH : (b + 1) * WIDTH]
        for t in range(first, end):
            learner = study.learner[t]
            n_nodes, n = study.span[learner, 1], study.n_categories[learner]
            if t == study.starts[learner]:
                for i in range(len(study.nominal)):
                    memory[0, i] = params[4 + i]
                for j in range(n_nodes):
                    for k in range(n):
                        memory[1 + j, k] = 0.0
            _trial(study, t, options, params, memory, scratch)
            choose(scratch[0], n, t, wanted, out)
            if t + 1 == study.starts[learner + 1]:
                _flag_divergence(memory[1 : 1 + n_nodes], n, out, study.starts[learner], t + 1)


@inline
def _flag_divergence(w: Any, n: int, out: Floats, first: int, end: int) -> None:
    """Give NaN to all of a learner's trials in the lanes whose weights ended too large."""
    for c in range(len(out)):
        sound = True
        for j in range(len(w)):
            for k in range(n):
                sound &= abs(lane(w[j, k], c)) <= DIVERGED  # the targets are ±1
        for t in range(end if sound else first, end):
            for k in range(out.shape[2]):
                out[c, t, k] = math.nan
