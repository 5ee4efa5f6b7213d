"""From predictions to losses. A loss is NaN where a prediction that it needs is."""

import copy
import itertools
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.data import Data, Target
from cuelearn.core.errors import InputError
from cuelearn.core.jit import kernel
from cuelearn.core.labels import offsets
from cuelearn.core.model import FLOOR, with_lapses

LIKELIHOODS = ("likelihood", "binomial")
"""The objectives that are −log L, and so have AIC, BIC and by default a lapse rate."""

Loss = str | Callable[..., float]


class Objective:
    """A loss, bound to its data. Predictions are candidates × runs × items.

    A lapse is a guess, in which all the options are equally likely. Each candidate has a rate.
    For ratings, it has an intercept, a slope and a deviation in place of that.
    """

    target: Target = "correct"
    n_items: int
    n_responses: float | None = None  # set where the loss is −log L
    divisor = 1.0  # where the loss is a mean, the total weight

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        raise NotImplementedError

    def expected(self, p: Floats, lapse: Floats) -> Floats:
        """All that the loss sees of the predictions, as candidates × values."""
        return mean_run(p)

    def columns(self, p: Floats, lapse: Floats) -> dict[str, Floats]:
        """What the loss of a single candidate is made of, with a value for each thing scored."""
        raise NotImplementedError

    def label(self, data: Data, columns: dict[str, Floats]) -> pd.DataFrame:
        """The `columns` as a table."""
        raise NotImplementedError

    def only(self, kept: Bools) -> Self:
        """The objective whose `losses` leave out the other rows of its `columns`."""
        raise NotImplementedError

    def _with(self, **changes: Any) -> Self:
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def guessing_loss(self) -> float | None:
        """The loss of a learner who always guesses."""
        return float(self.losses(np.zeros((1, 1, self.n_items)), np.ones(1))[0])

    def n_floored(self, columns: dict[str, Floats]) -> int:
        """How many responses the `columns` make less likely than the floor."""
        return 0


def mean_run(p: Floats) -> Floats:
    return p[:, 0] if p.shape[1] == 1 else p.mean(axis=1)


class SquaredError(Objective):
    """Σ weight · (predicted − observed accuracy or share)²."""

    def __init__(self, data: Data) -> None:
        self.means = means = data.accuracies()
        self.cell, n_options, self.observed, self.weight, self.n, self.divisor = means[:6]
        self.n_items, self.names = len(self.cell), ("p_correct", "accuracy")
        if means.shares_of is not None:
            self.target, self.names = "shares", ("p_choice", "share")
        self.sizes = np.bincount(self.cell[self.cell >= 0], minlength=len(self.observed))
        self.items_are_cells = np.array_equal(self.cell, np.arange(self.n_items))
        self.chance = self._cell_means(1 / n_options[None])

    def _cell_means(self, p: Floats) -> Floats:
        if self.items_are_cells:
            return p
        sums = np.zeros((len(p), len(self.sizes)))
        _sum_cells(p, self.cell, sums)
        return sums / self.sizes

    def expected(self, p: Floats, lapse: Floats) -> Floats:
        p = self._cell_means(np.ascontiguousarray(mean_run(p)))
        return with_lapses(p, lapse[:, None], self.chance) if lapse.any() else p

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        out = np.empty(len(p))
        _squared_error(self.expected(p, lapse), self.observed, self.weight, out)
        return out / self.divisor

    def columns(self, p: Floats, lapse: Floats) -> dict[str, Floats]:
        p, weight = self.expected(p, lapse)[0], self.weight / self.divisor
        loss = weight * (p - self.observed) ** 2
        return {self.names[0]: p, self.names[1]: self.observed, "weight": weight, "loss": loss}

    def label(self, data: Data, columns: dict[str, Floats]) -> pd.DataFrame:
        return data.label_cells(columns)

    def only(self, kept: Bools) -> Self:
        return self._with(weight=self.weight * kept)


class Binomial(SquaredError):
    """−Σ n · (a·log p + (1 − a)·log(1 − p)), with a the observed accuracy.

    For shares of choices it is the multinomial, in which the choices that are not listed are one.
    """

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        if self.n is None:
            raise InputError(
                "the binomial likelihood needs the number of responses behind each accuracy "
                "(n_subj for a condition, n for curves or shares)"
            )
        self.right, self.wrong = self.n * self.observed, self.n * (1 - self.observed)
        self.n_responses, self.divisor = float(self.n.sum()), 1.0
        if (of := self.means.shares_of) is not None:
            n_listed, total = np.bincount(of)[of], np.bincount(of, self.observed)[of]
            complete = n_listed * self.chance[0] > 1 - 1e-9  # the rest is then only rounding
            self.right = self.right / np.where(complete, total, np.maximum(total, 1))
            self.wrong = self.n * np.maximum(1 - total, 0) * ~complete / n_listed
            self.n_responses = float((self.n / n_listed).sum())

    def only(self, kept: Bools) -> Self:
        right, wrong = self.right * kept, self.wrong * kept
        return self._with(right=right, wrong=wrong, n_responses=float((right + wrong).sum()))

    def _rest(self, p: Floats) -> Floats:
        """The probability of all the answers that have no cell."""
        if (of := self.means.shares_of) is None:
            return 1 - p
        return 1 - np.add.reduceat(p, np.flatnonzero(np.diff(of, prepend=-1)), axis=-1)[..., of]

    def _terms(self, p: Floats) -> Floats:
        log_p, log_q = np.log(np.maximum(p, FLOOR)), np.log(np.maximum(self._rest(p), FLOOR))
        return -(self.right * log_p + self.wrong * log_q)

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        return self._terms(self.expected(p, lapse)).sum(axis=1)

    def columns(self, p: Floats, lapse: Floats) -> dict[str, Floats]:
        p = self.expected(p, lapse)[0]
        shown = dict(zip(self.names, (np.clip(p, FLOOR, 1 - FLOOR), self.observed), strict=True))
        return {**shown, "n": np.asarray(self.n), "loss": self._terms(p)}

    def n_floored(self, columns: dict[str, Floats]) -> int:
        p = columns[self.names[0]]
        count = self.right[p <= FLOOR].sum() + self.wrong[self._rest(p) <= FLOOR * 1.001].sum()
        return math.ceil(round(count, 6))


class Likelihood(Objective):
    """−Σ log p(response)."""

    target = "response"

    def __init__(self, data: Data) -> None:
        self.choices = data.choices()
        self.chance, self.starts = 1 / self.choices.n_options, self.choices.starts
        self.n_responses = self.n_items = len(self.chance)
        self.scored = np.ones(self.n_items, bool)

    def expected(self, p: Floats, lapse: Floats) -> Floats:
        return with_lapses(mean_run(p), lapse[:, None], self.chance)

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        return self.people_losses(p, lapse).sum(axis=1)

    def people_losses(self, p: Floats, lapse: Floats) -> Floats:
        """Candidates × people."""
        out, by_run = np.empty((len(p), len(self.starts) - 1)), np.empty(p.shape[1])
        chance = self.chance
        if self.n_responses != self.n_items:
            p, chance = p.compress(self.scored, axis=2), chance[self.scored]
        _log_likelihood(np.ascontiguousarray(p), lapse, chance, self.starts, by_run, out)
        return -out

    def only(self, kept: Bools) -> Self:
        starts = offsets(kept)[self.choices.starts]
        return self._with(scored=kept, starts=starts, n_responses=int(kept.sum()))

    def columns(self, p: Floats, lapse: Floats) -> dict[str, Floats]:
        runs = np.maximum(with_lapses(p[0], lapse[0], self.chance), FLOOR)
        given = runs[0].copy()
        for first, end in itertools.pairwise(self.choices.starts) if len(runs) > 1 else ():
            given[first:end] = _given_earlier(runs[:, first:end])
        return {"correct": self.choices.correct, "p_response": given, "loss": -np.log(given)}

    def label(self, data: Data, columns: dict[str, Floats]) -> pd.DataFrame:
        return data.label_responses(columns)

    def n_floored(self, columns: dict[str, Floats]) -> int:
        return int((columns["p_response"][self.scored] <= FLOOR * (1 + 1e-9)).sum())


def _given_earlier(p: Floats) -> Floats:
    """From runs × one person's responses, the probability of each given those before it.

    A run weighs as much as it made the earlier responses likely. So the product of the results is
    the mean over the runs of the probability of the whole sequence.
    """
    earlier = np.log(p).cumsum(axis=1) - np.log(p)
    return np.average(p, axis=0, weights=np.exp(earlier - earlier.max(axis=0)))


@kernel(allocates=False)
def _sum_cells(p: Floats, cell: Ints, sums: Floats) -> None:
    for c in range(len(p)):
        for i in range(len(cell)):
            if cell[i] >= 0:
                sums[c, cell[i]] += p[c, i]


@kernel(allocates=False, reorder=True)
def _squared_error(p: Floats, observed: Floats, weight: Floats, out: Floats) -> None:
    for c in range(len(p)):
        total = 0.0
        for i in range(len(observed)):
            error = p[c, i] - observed[i]
            total += weight[i] * error * error
        out[c] = total


@kernel(allocates=False)
def _log_likelihood(
    p: Floats, lapse: Floats, chance: Floats, starts: Ints, by_run: Floats, out: Floats
) -> None:
    for c in range(len(p)):
        for person in range(len(starts) - 1):
            best = -math.inf
            for run in range(len(by_run)):
                total, product = 0.0, 1.0  # one logarithm serves many responses
                for i in range(starts[person], starts[person + 1]):
                    q = (1 - lapse[c]) * p[c, run, i] + lapse[c] * chance[i]
                    product *= FLOOR if q < FLOOR else q  # NaN stays NaN
                    if product < 1e-280:
                        total, product = total + math.log(product), 1.0
                by_run[run] = total + math.log(product)
                best = by_run[run] if by_run[run] > best else best
            # The mean over the runs of the probability of the person's whole sequence.
            mean = 0.0
            for run in range(len(by_run)):
                mean += math.exp(by_run[run] - best) / len(by_run)
            out[c, person] = best + math.log(mean)
