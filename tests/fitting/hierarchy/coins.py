"""People who toss coins, whose posterior is known by quadrature."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, xlogy
from scipy.stats import norm

from cuelearn import category
from tests.fitting import known

COUNTS = [(2, 10), (5, 7), (1, 11), (9, 3), (6, 6), (12, 0)]


@dataclass(frozen=True)
class Coin(known.Coin):
    def scorer(self, data, scored, parts):
        counts = (np.bincount(data.learner, data.coded.response == k) for k in (0, 1))
        heads, tails = (np.add.reduceat(n[parts.codes], parts.starts[:-1]) for n in counts)

        def score(candidates, lapse, part):
            p = candidates["p"] * (1 - lapse) + lapse / 2
            return xlogy(heads[part], p) + xlogy(tails[part], 1 - p)

        return score


def tossed(counts, **columns):
    frame = known.answers(*counts).to_frame().drop(columns="group")
    frame = frame.join(pd.DataFrame(columns), on="who") if columns else frame
    return read(frame)


def read(frame):
    return category.Trials.from_frame(frame, "x", "label", learner="who", response="answer")


def quadrature(counts, second):
    """Grids of mu, b and sigma, their weights, and each person's likelihood and mean p there."""
    mu, b = np.arange(-40, 41)[:, None, None] / 10, np.arange(-40, 41)[:, None] / 10
    sigma, e = (np.arange(50) + 0.5) * 0.08, np.linspace(-6, 6, 161)
    p = ndtr(np.arange(-80, 81)[:, None, None] / 10 + sigma[:, None] * e)
    likelihood, mean = [], []
    for (heads, tails), x in zip(counts, second, strict=True):
        terms = p**heads * (1 - p) ** tails * norm.pdf(e) * (e[1] - e[0])
        at = np.rint(10 * (mu + x * b) + 80).astype(int)[..., 0]
        likelihood.append(terms.sum(axis=2)[at])
        mean.append(((terms * p).sum(axis=2) / (terms.sum(axis=2) + 1e-300))[at])
    weight = np.prod(likelihood, axis=0) * norm.pdf(mu) * norm.pdf(b) * norm.pdf(sigma)
    return {"mu": mu, "b": b, "sigma": sigma}, weight / weight.sum(), likelihood, mean
