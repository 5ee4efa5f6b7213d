"""Models as a user writes them, in plain NumPy."""

from dataclasses import dataclass

import numpy as np

import cuelearn as cl
from cuelearn import category, xsl


@dataclass(frozen=True)
class Hebbian(xsl.WordModel):
    rate: float = cl.parameter(0, 1, fit=(0.01, 1), default=0.3)

    def step(self, M, words, objects, rng):
        cells = np.ix_(words, objects)
        M[cells] += self.rate * (1 - M[cells])


@dataclass(frozen=True)
class Prototype(category.CategoryModel):
    c: float = cl.parameter(fit=(0, 10), default=2.0)

    def learn(self, learner):
        sums = np.zeros((learner.n_categories, learner.stimuli.shape[1]))
        counts, rows = np.zeros((learner.n_categories, 1)), []
        for x, label, told in zip(learner.stimuli, learner.category, learner.feedback, strict=True):
            mean = sums[:, ~learner.nominal] / np.maximum(counts, 1)
            similarity = np.exp(-self.c * abs(mean - x[~learner.nominal]).sum(axis=1))
            rows.append(similarity / similarity.sum())
            if told:
                sums[label] += x
                counts[label] += 1
        return np.array(rows)
