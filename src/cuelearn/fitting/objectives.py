"""From predictions to losses. A loss is NaN where a prediction that it needs is."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_option
from cuelearn.core.data import Data, Target
from cuelearn.core.errors import InputError
from cuelearn.core.jit import kernel

FLOOR = 1e-10
"""The smallest probability in a likelihood, so that one surprise cannot outweigh everything."""


class Objective:
    """A loss, bound to its data. Predictions are candidates × runs × items."""

    target: Target = "correct"
    n_items: int
    n_responses: float | None = None  # set where the loss is −log L
    divisor = 1.0  # where the loss is a mean, the total weight

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        raise NotImplementedError

    def expected(self, p: Floats, lapse: Floats) -> Floats:
        """All that the loss sees of the predictions, as candidates × values."""
        return _mean_run(p)


def _mean_run(p: Floats) -> Floats:
    return p[:, 0] if p.shape[1] == 1 else p.mean(axis=1)


class SquaredError(Objective):
    """Σ weight · (predicted − observed accuracy)²."""

    def __init__(self, data: Data) -> None:
        self.cell, self.observed, self.weight, self.n, self.divisor = data.accuracies()
        self.n_items = len(self.cell)
        self.sizes = np.bincount(self.cell[self.cell >= 0], minlength=len(self.observed))
        self.items_are_cells = np.array_equal(self.cell, np.arange(self.n_items))

    def expected(self, p: Floats, lapse: Floats) -> Floats:
        p = np.ascontiguousarray(_mean_run(p))
        if self.items_are_cells:
            return p
        sums = np.zeros((len(p), len(self.sizes)))
        _sum_cells(p, self.cell, sums)
        return sums / self.sizes

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        out = np.empty(len(p))
        _squared_error(self.expected(p, lapse), self.observed, self.weight, out)
        return out / self.divisor


class Binomial(SquaredError):
    """−Σ n · (a·log p + (1 − a)·log(1 − p)), with a the observed accuracy."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        if self.n is None:
            raise InputError(
                "the binomial likelihood needs the number of responses behind each accuracy "
                "(n_subj for a condition, n for curves)"
            )
        self.right, self.wrong = self.n * self.observed, self.n * (1 - self.observed)
        self.n_responses, self.divisor = float(self.n.sum()), 1.0

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        p = self.expected(p, lapse)
        log_p, log_q = np.log(np.maximum(p, FLOOR)), np.log(np.maximum(1 - p, FLOOR))
        return -(self.right * log_p + self.wrong * log_q).sum(axis=1)


class Likelihood(Objective):
    """−Σ log p(response). A lapse is a response drawn from all the options, with equal odds."""

    target = "response"

    def __init__(self, data: Data) -> None:
        n_options, self.starts = data.choices()
        self.chance = 1 / n_options
        self.n_responses = self.n_items = len(n_options)

    def expected(self, p: Floats, lapse: Floats) -> Floats:
        return (1 - lapse[:, None]) * _mean_run(p) + lapse[:, None] * self.chance

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        out, by_run = np.zeros(len(p)), np.empty(p.shape[1])
        _log_likelihood(np.ascontiguousarray(p), lapse, self.chance, self.starts, by_run, out)
        return -out


class Custom(Objective):
    """A user's `function(p)` or `function(p, items)` of one candidate's P(correct) per item."""

    def __init__(self, function: Callable[..., float], data: Data) -> None:
        items = data.items()
        if items.empty:
            raise InputError("there is nothing to score: no item has a correct answer")
        arguments = inspect.signature(function).parameters.values()
        needed = [
            a for a in arguments if a.default is a.empty and a.kind <= a.POSITIONAL_OR_KEYWORD
        ]
        self.function, self.n_items = function, len(items)
        self.extra = (items,) if len(needed) > 1 else ()

    def losses(self, p: Floats, lapse: Floats) -> Floats:
        out = np.full(len(p), np.nan)
        for i, row in enumerate(_mean_run(p)):
            if not np.isnan(row).any():  # a function that skips NaN would reward divergence
                loss = self.function(row, *self.extra)
                if np.ndim(loss) or loss is None:
                    raise InputError(f"the objective must return one number, not {type(loss)}")
                out[i] = loss
        return out


_NAMED: dict[str, Any] = {"sse": SquaredError, "binomial": Binomial, "likelihood": Likelihood}


def make_objective(objective: str | Callable[..., float], data: Data) -> Objective:
    if callable(objective):
        return Custom(objective, data)
    return _NAMED[check_option("objective", objective, _NAMED)](data)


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
            out[c] += best + math.log(mean)
