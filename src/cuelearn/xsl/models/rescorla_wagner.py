"""Rescorla and Wagner's (1972) error-driven learning."""

import math
from dataclasses import dataclass
from typing import Any

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import DIVERGED, OVERSHOT, STABLE_GAIN
from cuelearn.core.jit import inline
from cuelearn.core.labels import Ragged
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
        C: The share of each association that survives a trial, from 0 to 1. At 1 nothing
            is forgotten, and the smaller it is, the more the latest trials count.
        alpha: The salience of cues, at least 0. It enters only as `alpha * beta`, so fits leave it
            fixed.
        beta: The learning rate, at least 0, as a proportion of `lambda_`. At 0 nothing is learned.
            The weights can diverge if `alpha * beta * lambda_` times a trial's cues exceeds 2.
        lambda_: The largest association, at least 0, which the cues of a trial share. It trades
            off with `beta` and `phi`, so fits leave it fixed too.
        outcomes: `"present"` updates the trial's outcomes. `"all"` updates the absent ones as well,
            so that a cue unlearns what fails to appear, and associations can be negative.
        cues: `"words"` predict objects, or `"objects"` predict words. Rows are words either way.
        phi: Decision consistency, at least 0, for softmax choice: at 0 the learner guesses, and
            when it is large the learner picks the strongest object. None is Luce's rule.

    References:
        Rescorla, R. A., and Wagner, A. R. (1972). A theory of Pavlovian conditioning: Variations
        in the effectiveness of reinforcement and nonreinforcement. In A. H. Black and W. F.
        Prokasy (Eds.), *Classical conditioning II: Current research and theory*, 64–99.

    Examples:
        Blocking: "bim" already predicts the cup, so "tol" gains little from being heard with it.

        >>> from cuelearn import xsl
        >>> condition = xsl.Condition([["bim"]] * 5 + [["bim", "tol"]] * 5, [["cup"]] * 10)
        >>> M = xsl.run(xsl.RescorlaWagner(beta=0.3), condition).fits[0].matrix
        >>> M.sel(object="cup").values.round(2).tolist()
        [0.92, 0.08]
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

    def diverged_on(self, state: Any, words: Ragged, objects: Ragged) -> Any:
        M, _, size = state
        rate = self.alpha * self.beta * self.lambda_
        worst = _overshot(M, words, rate) if self.cues == "words" else _overshot(M.T, objects, rate)
        return worst > OVERSHOT * size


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
def _overshot(W: Floats, trials: Ragged, rate: float) -> float:
    """The largest prediction on any trial that has so many cues that its error grows."""
    (starts, cues), most, worst = trials, 0, 0.0
    for t in range(1, len(starts)):
        most = max(most, starts[t] - starts[t - 1])
    for t in range(1, len(starts) if any_lane(rate * most > STABLE_GAIN) else 0):
        overshoots = rate * (starts[t] - starts[t - 1]) > STABLE_GAIN
        for o in range(W.shape[1] if any_lane(overshoots) else 0):
            prediction = _prediction(W, cues[starts[t - 1] : starts[t]], o)
            worst = where(overshoots, maximum(worst, abs(prediction)), worst)
    return worst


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
