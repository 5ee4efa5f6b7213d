"""Paskewitz and Jones (2020), Journal of Mathematical Psychology 97, model 5."""

from dataclasses import dataclass
from typing import Any

from cuelearn.conditioning.attention import AttentionModel
from cuelearn.conditioning.models.nncag import Nncag
from cuelearn.core.model import parameter
from cuelearn.engine.trial import Trial


@dataclass(frozen=True)
class Nnras(AttentionModel):
    """A network with rapid attention shifts, which each cue's salience then slowly follows.

    For each cue i that is present, with s and the change of the weights as in `AttentionModel`:

        g     = max(0.01, g + rho · s),   ten times, from η
        η[i] += mu · (g[i] − η[i])

    It is `Exit` without exemplars. The parameters of its answers are those of `ConditioningModel`.

    Args:
        P: How freely attention is given, at least 1. At 1 the cues' attention sums to 1, and when
            it is large every cue with the greatest gain gets all that it could.
        l_weight: The learning rate of the weights, from 0 to 1.
        mu: How far the saliences move to the shifted gains, from 0 to 1.
        rho: The size of a shift of attention, at least 0. At 0 attention never changes.
        eta: The salience η before the first trial, at least 0.01. It is one number, or a mapping
            from cues to their own, in which those left out have 1. Its scale trades off against
            the other parameters, so leave at least one cue's out of a fit.

    References:
        Paskewitz, S., and Jones, M. (2020). Dissecting EXIT. *Journal of Mathematical Psychology*,
        97, 102371.

    Examples:
        >>> from cuelearn import conditioning
        >>> trials = conditioning.design(["10A+", "10AB+/10CD+", "#B/#D"])
        >>> conditioning.run(conditioning.Nnras(), trials).trials["v_US"].tail(2).round(2).tolist()
        [0.03, 0.6]
    """

    P: float = parameter(1, fit=(1, 20), default=3.0)
    l_weight: float = parameter(0, 1, fit=(0.001, 1), default=0.2)
    mu: float = parameter(0, 1, fit=(0.001, 1), default=0.01)
    rho: float = parameter(fit=(0.01, 10), default=4.0)
    eta: Any = parameter(0.01, default=1.0, per="cue")

    State, start, expect = Nncag.State, Nncag.start, Nncag.expect  # the gains start at η

    def update(self, s: Any, trial: Trial) -> None:
        for _ in range(10):
            self.shift(s, trial, self.rho, 0.01)
        self.associate(s, trial)
        for i in trial.cues:
            s.eta[i] += trial.x[i] * self.mu * (s.g[i] - s.eta[i])
