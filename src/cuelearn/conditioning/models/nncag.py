"""Paskewitz and Jones (2020), Journal of Mathematical Psychology 97, model 4."""

from dataclasses import dataclass
from typing import Any

from cuelearn.conditioning.attention import AttentionModel
from cuelearn.core.lanes import maximum
from cuelearn.core.model import parameter
from cuelearn.engine.state import learned
from cuelearn.engine.trial import Trial


@dataclass(frozen=True)
class Nncag(AttentionModel):
    """A network with competitive attentional gating: each cue's salience slowly learns from error.

    For each cue i that is present, with s and the change of the weights as in `AttentionModel`:

        g[i] = η[i]
        η[i] = max(0.01, η[i] + mu · s[i])

    It is `Exit` without exemplars or quick shifts. The parameters of its answers are those of
    `ConditioningModel`.

    Args:
        P: How freely attention is given, at least 1. At 1 the cues' attention sums to 1, and when
            it is large every cue with the greatest gain gets all that it could.
        l_weight: The learning rate of the weights, from 0 to 1.
        mu: The learning rate of the saliences, at least 0. At 0 they never change.
        eta: The salience η before the first trial, at least 0.01. It is one number, or a mapping
            from cues to their own, in which those left out have 1. Its scale trades off against
            the other parameters, so leave at least one cue's out of a fit.

    References:
        Paskewitz, S., and Jones, M. (2020). Dissecting EXIT. *Journal of Mathematical Psychology*,
        97, 102371.

    Examples:
        >>> from cuelearn import conditioning
        >>> trials = conditioning.design(["10A+", "10AB+/10CD+", "#B/#D"])
        >>> conditioning.run(conditioning.Nncag(), trials).trials["v_US"].tail(2).round(2).tolist()
        [0.13, 0.46]
    """

    P: float = parameter(1, fit=(1, 20), default=5.0)
    l_weight: float = parameter(0, 1, fit=(0.001, 1), default=0.1)
    mu: float = parameter(fit=(0.001, 10), default=2.0)
    eta: Any = parameter(0.01, default=1.0, per="cue")

    class State(AttentionModel.State):
        eta = learned("cue")

    def start(self, s: Any, trial: Trial) -> None:
        for i in range(len(s.eta)):
            s.eta[i] = self.eta[i]

    def expect(self, s: Any, trial: Trial) -> None:
        for i in trial.cues:
            s.g[i] = trial.x[i] * s.eta[i]
        self.attend(s, trial)

    def update(self, s: Any, trial: Trial) -> None:
        self.associate(s, trial)
        for i in trial.cues:
            s.eta[i] = maximum(s.eta[i] + self.mu * s.downhill[i], 0.01)
