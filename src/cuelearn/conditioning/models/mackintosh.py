"""Mackintosh (1975), Psychological Review 82, 276–298."""

from dataclasses import dataclass
from typing import Any

from cuelearn.conditioning.model import ConditioningModel
from cuelearn.core.lanes import maximum, minimum
from cuelearn.core.model import parameter
from cuelearn.engine.state import learned
from cuelearn.engine.trial import Trial


@dataclass(frozen=True)
class Mackintosh(ConditioningModel):
    """Mackintosh's model: attention goes to the cues that predict better than the others do.

    For each outcome k, with t[k] = 1 if it occurs and otherwise 0, and each cue i that is present:

        v[k]    = Σ w[k,i]
        w[k,i] += lr · α[i] · (t[k] − w[k,i])
        α[i]   += alr · Σ_k (|t[k] − v[k] + w[k,i]| − |t[k] − w[k,i]|),   kept from 0.1 to 1

    This is the form of Le Pelley and colleagues (2016), with attention shared by all outcomes.
    The parameters of its answers are those of `ConditioningModel`.

    Args:
        alpha: The attention α before the first trial, from 0.1 to 1. It is one number, or a
            mapping from cues to their own, in which those left out have 0.5. It trades off against
            `lr`, so a fit leaves it as it is.
        lr: The learning rate of the weights, from 0 to 1.
        alr: The learning rate of attention, at least 0. At 0 this is `BushMosteller`.

    References:
        Mackintosh, N. J. (1975). A theory of attention: Variations in the associability of stimuli
        with reinforcement. *Psychological Review*, 82, 276–298.

        Le Pelley, M. E., Mitchell, C. J., Beesley, T., George, D. N., and Wills, A. J. (2016).
        Attention and associative learning in humans. *Psychological Bulletin*, 142, 1111–1140.

    Examples:
        The cues that tell the trials apart gain attention, and the one that they share loses it.

        >>> from cuelearn import conditioning
        >>> run = conditioning.run(conditioning.Mackintosh(), conditioning.design("20AX+/20BX-"))
        >>> alpha = run.state.alpha.iloc[0]
        >>> bool(alpha["alpha_A"] > 0.5 > alpha["alpha_X"])
        True
    """

    alpha: Any = parameter(0.1, 1, default=0.5, per="cue")
    lr: float = parameter(0, 1, fit=(0.001, 1), default=0.2)
    alr: float = parameter(fit=(0.001, 1), default=0.1)

    compiled = "lanes"

    class State(ConditioningModel.State):
        alpha = learned("cue")

    def start(self, s: Any, trial: Trial) -> None:
        for i in range(len(s.alpha)):
            s.alpha[i] = self.alpha[i]

    def update(self, s: Any, trial: Trial) -> None:
        for i in trial.cues:
            rate, better = trial.x[i] * self.lr * s.alpha[i], 0.0
            for k, t in enumerate(trial.outcomes):
                w = s.w[k, i]
                better += abs(s.error[k] + w) - abs(t - w)
                s.w[k, i] = w + rate * (t - w)
            s.alpha[i] = minimum(maximum(s.alpha[i] + trial.x[i] * self.alr * better, 0.1), 1.0)
