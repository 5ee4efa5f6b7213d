"""Pearce and Hall (1980), Psychological Review 87, 532–552, in its hybrid form."""

from dataclasses import dataclass
from typing import Any

from cuelearn.conditioning.model import ConditioningModel
from cuelearn.core.lanes import minimum
from cuelearn.core.model import parameter
from cuelearn.engine.state import learned
from cuelearn.engine.trial import Trial


@dataclass(frozen=True)
class PearceHall(ConditioningModel):
    """The hybrid Pearce-Hall model: attention goes to the cues whose outcomes were surprising.

    For each outcome k, with t[k] = 1 if it occurs and otherwise 0, and each cue i that is present:

        v[k]    = Σ w[k,i]
        w[k,i] += lr · α[i] · (t[k] − v[k])
        α[i]    = min(1, (1 − gamma) · α[i] + gamma · Σ_k |t[k] − v[k]|)

    The parameters of its answers are those of `ConditioningModel`.

    Args:
        alpha: The attention α before the first trial, from 0 to 1. It is one number, or a mapping
            from cues to their own, in which those left out have 0.5. It trades off against `lr`,
            so a fit leaves it as it is.
        lr: The learning rate of the weights, from 0 to 1.
        gamma: How far attention moves to the latest surprise, from 0 to 1. At 0 this is
            `RescorlaWagner`, and at 1 only the last trial counts.

    References:
        Pearce, J. M., and Hall, G. (1980). A model for Pavlovian learning. *Psychological Review*,
        87, 532–552.

        Li, J., Schiller, D., Schoenbaum, G., Phelps, E. A., and Daw, N. D. (2011). Differential
        roles of human striatum and amygdala in associative learning. *Nature Neuroscience*, 14,
        1250–1252.

    Examples:
        Latent inhibition: a cue that has long meant nothing is slow to be learned.

        >>> from cuelearn import conditioning
        >>> trials = conditioning.design(["10A-", "A+/B+", "#A/#B"])
        >>> run = conditioning.run(conditioning.PearceHall(), trials)
        >>> run.trials["v_US"].tail(2).round(3).tolist()
        [0.003, 0.1]
    """

    alpha: Any = parameter(0, 1, default=0.5, per="cue")
    lr: float = parameter(0, 1, fit=(0.001, 1), default=0.2)
    gamma: float = parameter(0, 1, fit=(0.001, 1), default=0.3)

    compiled = "lanes"
    rate_name = "lr"

    class State(ConditioningModel.State):
        alpha = learned("cue")

    def start(self, s: Any, trial: Trial) -> None:
        for i in range(len(s.alpha)):
            s.alpha[i] = self.alpha[i]

    def update(self, s: Any, trial: Trial) -> None:
        surprise = 0.0
        for k, error in enumerate(s.error):
            surprise += abs(error)
            for i in trial.cues:
                s.w[k, i] += trial.x[i] * self.lr * s.alpha[i] * error
        for i in trial.cues:
            s.alpha[i] = minimum(
                s.alpha[i] + trial.x[i] * self.gamma * (surprise - s.alpha[i]), 1.0
            )
