"""Models that take one learner's trials all at once, in plain NumPy."""

from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.model import Candidates, count_candidates
from cuelearn.core.random import generator
from cuelearn.core.tasks import check_stop
from cuelearn.trials.plan import read_only
from cuelearn.trials.table import Trials


class Learner(NamedTuple):
    """One learner's trials, in order, as read-only arrays.

    Attributes:
        stimuli: Trial × dimension. A continuous value is scaled by its stated range, a nominal
            one is a code from 0, and a missing one is NaN.
        category: The right category of each trial, from 0, or -1 where there is none.
        feedback: Whether the learner is told the category after the trial.
        n_categories: The number of categories to choose from.
        nominal: Whether each dimension is nominal.
        rng: A NumPy generator, for a model that sets `stochastic = True`. The seed, the learner
            and the run decide its numbers, so every candidate of a fit sees the same ones.
    """

    stimuli: Floats
    category: Ints
    feedback: Bools
    n_categories: int
    nominal: Bools
    rng: Any = None

    def distances(self, a: Floats, b: Floats) -> Floats:
        """|a − b| on each dimension: 0 or 1 on a nominal one, and 0 where a value is missing."""
        apart = np.nan_to_num(np.abs(a - b))
        return np.where(self.nominal, apart > 0, apart)


def learn_each(
    model: Any, trials: Trials, candidates: Candidates, runs: range, seed: int, own: Ints | None
) -> Floats:
    """Candidates × runs × categories × trials, from `model.learn`. See `Plan.run`."""
    n = count_candidates(candidates)
    result = np.zeros(
        (n if own is None else 1, len(runs), trials.coding.offered.shape[1], len(trials))
    )
    learners = trials.derived(_learners)
    for c in range(n):
        values = [float(v) for table in candidates.values() for v in np.ravel(table[c])]
        candidate = model.replace(dict(zip(model.params, values, strict=True)))
        for i in range(len(learners)) if own is None else np.flatnonzero(own == c).tolist():
            rows = result[c if own is None else 0, :, :, trials.starts[i] : trials.starts[i + 1]]
            for row, run in zip(rows, runs, strict=True):
                check_stop()
                rng = generator(model.stochastic, seed, i, run)
                row[: learners[i].n_categories] = _checked(
                    candidate, learners[i]._replace(rng=rng)
                ).T
    return result


def _checked(model: Any, learner: Learner) -> Floats:
    with np.errstate(all="ignore"):
        p = np.asarray(model.learn(learner), float)
    shape = (len(learner.category), learner.n_categories)
    if p.shape == shape and not np.isfinite(p).all():
        return np.full(shape, np.nan)
    if p.shape != shape or p.min() < 0 or np.abs(p.sum(axis=1) - 1).max() > 1e-6:
        raise InputError(
            f"{type(model).__name__}.learn must return probabilities of shape {shape} "
            f"(trials × categories) whose rows sum to 1; it returned "
            + (f"the shape {p.shape}" if p.shape != shape else "a row that is negative or does not")
        )
    return p


def _learners(trials: Trials) -> list[Learner]:
    coded, roles = trials.coded, trials.roles
    nominal = read_only([name not in roles.continuous for name in roles.dimensions], bool)
    stimuli, category = read_only(coded.values[:, :-1], float), read_only(coded.answer, int)
    feedback = read_only(coded.teaches, bool)
    spans = map(slice, trials.starts[:-1], trials.starts[1:])
    return [
        Learner(stimuli[rows], category[rows], feedback[rows], int(n), nominal)
        for rows, n in zip(spans, trials.coding.n_categories, strict=True)
    ]
