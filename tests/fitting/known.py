"""A model and data whose estimates and intervals are known in closed form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import cuelearn as cl
from cuelearn import category


@dataclass(frozen=True)
class Coin(category.CategoryModel):
    """Answers A with probability `p`, whatever it sees."""

    p: float = cl.parameter(0, 1, fit=(0, 1), default=0.5)

    def learn(self, learner):
        return np.tile([self.p, 1 - self.p], (len(learner.category), 1))

    def predict(self, data, candidates, target, n_sim, seed):
        wanted = data.coded.answer if target == "correct" else data.coded.response
        p = candidates["p"][:, None, None]
        return np.where(wanted[wanted >= 0] == 0, p, 1 - p)


@dataclass(frozen=True)
class Die(category.CategoryModel):
    """Answers with each category in proportion to its entry of `odds`."""

    odds: tuple = cl.parameter(fit=(0, 1), default=(1, 1, 1), shares=True)

    def learn(self, learner):
        return np.tile(np.divide(self.odds, sum(self.odds)), (len(learner.category), 1))

    def predict(self, data, candidates, target, n_sim, seed):
        wanted = data.coded.answer if target == "correct" else data.coded.response
        odds = candidates["odds"]
        return (odds / odds.sum(axis=1, keepdims=True))[:, None, wanted[wanted >= 0]]


def answers(*counts):
    """People who each give the answers A, B, ... so many times. The right ones take turns."""
    letters = np.array(list("ABCD"))[: len(counts[0])]
    rows = [
        (who, who % 2, 0, letters[i % len(letters)], answer)
        for who, own in enumerate(counts)
        for i, answer in enumerate(letters.repeat(own))
    ]
    frame = pd.DataFrame(rows, columns=["who", "group", "x", "label", "answer"])
    return category.Trials.from_frame(frame, "x", "label", learner="who", response="answer")
