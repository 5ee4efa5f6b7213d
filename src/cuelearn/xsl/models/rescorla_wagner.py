"""Rescorla and Wagner's (1972) error-driven learning."""

import math
from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import DIVERGED, OVERSHOT, STABLE_GAIN
from cuelearn.core.jit import inline
from cuelearn.core.lanes import any_lane, largest, maximum, where
from cuelearn.core.model import option, parameter
from cuelearn.xsl.decay import decay, new_scale, settle
from cuelearn.xsl.model import WordModel, softmax_parameter


@dataclass(frozen=True)
class RescorlaWagner(WordModel):
    """Cues compete to predict outcomes. On each trial, for each outcome o that is updated:

        prediction = Σ M[c, o]                                        over the trial's cues c
        M[c, o]   += alpha · beta · lambda_ · (target − prediction)   for each of them

    The target is `lambda_` if o is present and 0 if not. Then all of M is multiplied by `C`.

    Args:
        C: Decay: the share of each association that survives a trial.
        alpha: Salience. It enters only as `alpha * beta`, so fix it when fitting.
        beta: The learning rate, as a proportion of `lambda_`.
        lambda_: The largest association. It trades off with `beta` and `phi`, so fix it too.
        outcomes: `"present"` updates the trial's outcomes, and `"all"` the absent ones as well.
        cues: `"words"` predict objects, or `"objects"` predict words. Rows are words either way.
        phi: The inverse temperature of softmax choice, or None for Luce choice.
    """

    C: float = parameter(0, 1, fit=(0.8, 1), default=1.0)
    alpha: float = parameter(default=1.0)
    beta: float = parameter(fit=(0.01, 0.3), default=0.1)
    lambda_: float = parameter(default=1.0)
    outcomes: str = option("present", "all")
    cues: str = option("words", "objects")
    phi: float | None = softmax_parameter()

    compiled = "lanes"
    takes_start_matrix = True
    rate_name = "beta"

    def start(self, M: Floats) -> Any:
        return M, new_scale(M), maximum(largest(M), self.lambda_)

    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        M, scale, _ = state
        rate, target = self.alpha * self.beta * self.lambda_, self.lambda_ / scale[0]
        if self.cues == "words":
            _delta_rule(M, words, objects, rate, target, self.outcomes == "all")
        else:
            _delta_rule(M.T, objects, words, rate, target, self.outcomes == "all")
        decay(M, scale, self.C)

    def strengths(self, state: Any) -> Floats:
        M, scale, size = state
        diverged = ~(largest(M) * scale[0] <= DIVERGED * size)
        if any_lane(diverged):
            scale[0] = where(diverged, math.nan, scale[0])
        return settle(M, scale)

    def diverged_on(self, state: Any, words: Ints, objects: Ints) -> Any:
        M, _, size = state
        cues = words if self.cues == "words" else objects
        overshoots = self.alpha * self.beta * self.lambda_ * len(cues) > STABLE_GAIN
        worst = 0.0
        for o in range(M.shape[1 if self.cues == "words" else 0] if any_lane(overshoots) else 0):
            total = _prediction(M, cues, o) if self.cues == "words" else _prediction(M.T, cues, o)
            worst = maximum(worst, abs(total))
        return overshoots & (worst > OVERSHOT * size)


@inline
def _delta_rule(
    W: Floats, cues: Ints, present: Ints, rate: float, target: float, absent_too: bool
) -> None:
    if absent_too:
        # The error is target − prediction. Every outcome gets the second term, and then those
        # that are present get the first.
        for o in range(W.shape[1]):
            _add(W, cues, o, -rate * _prediction(W, cues, o))
        for i in range(len(present)):
            _add(W, cues, present[i], rate * target)
    else:
        for i in range(len(present)):
            _add(W, cues, present[i], rate * (target - _prediction(W, cues, present[i])))


@inline
def _prediction(W: Floats, cues: Ints, o: Any) -> float:
    total = 0.0
    for i in range(len(cues)):
        total += W[cues[i], o]
    return total


@inline
def _add(W: Floats, cues: Ints, o: Any, change: float) -> None:
    for i in range(len(cues)):
        W[cues[i], o] += change
