"""What the models share in which a trial's cues compete for attention."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cuelearn.conditioning.model import ConditioningModel
from cuelearn.core.lanes import exp, log, maximum, where
from cuelearn.engine.state import reported, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.axes import as_cues
from cuelearn.trials.table import Trials


@dataclass(frozen=True)
class AttentionModel(ConditioningModel):
    """The base of `Exit`, `Nncag` and `Nnras`. A subclass has the parameters `P` and `l_weight`.

    Each cue i that is present has a gain g[i]. For each outcome k, with t[k] = 1 if it occurs:

        n       = (Σ g[i]^P)^(1/P);    a[i] = g[i] / n
        v[k]    = Σ w[k,i] · a[i];     e[k] = t[k] − v[k]
        s[i]    = Σ_k e[k] · (w[k,i] − a[i]^(P−1) · v[k]) / n
        w[k,i] += l_weight · e[k] · a[i]

    s is the direction in which the gains lower the squared error. A subclass's `expect` sets `s.g`
    and calls `attend`, and its `update` may `shift` the gains before it calls `associate`. With
    `regressors=True`, `attention_<cue>` is a after any shifts, and is empty for an absent cue.

    Examples:
        Two cues of equal gain share their attention.

        >>> from cuelearn import conditioning
        >>> trials = conditioning.design("AB+")
        >>> run = conditioning.run(conditioning.Nncag(P=1), trials, regressors=True)
        >>> run.trials["attention_A"].tolist()
        [0.5]
    """

    if TYPE_CHECKING:  # each model has its own defaults
        P: float = 1
        l_weight: float = 0

    compiled = "lanes"
    rate_name = "l_weight, or the rates of attention"

    class State(ConditioningModel.State):
        g = working("cue")  # 0 for a cue that is absent
        attention = reported("cue")  # a
        power = working("cue")  # (g / the largest)^(P−1)
        downhill = working("cue")  # s
        out, e = working("outcome"), working("outcome")  # v and e, at the latest gains

    def report(self, columns: dict[str, Any], trials: Trials) -> dict[str, Any]:
        cues, present = trials.derived(as_cues)
        for cue, x in zip(cues, present.T, strict=True):
            if (name := f"attention_{cue}") in columns:
                columns[name] = np.where(x > 0, columns[name], np.nan)
        return super().report(columns, trials)

    def attend(self, s: Any, trial: Trial) -> None:
        """Set the expectations `s.v` from the trial's first gains."""
        self.compete(s, trial)
        for k, out in enumerate(s.out):
            s.v[k] = out

    def compete(self, s: Any, trial: Trial) -> None:
        """Work out a, v, e and s from the gains."""
        # Gains are taken relative to the largest, so that their powers cannot overflow.
        top, log_top, total = 0.0, -1e300, 0.0
        for i in trial.cues:
            s.power[i] = log_g = maximum(log(s.g[i]), -1e300)  # finite, so that 0⁰ is 1
            top, log_top = maximum(s.g[i], top), maximum(log_g, log_top)
        top = where(top == 0, 1.0, top)
        for i in trial.cues:
            s.attention[i] = g = s.g[i] / top
            s.power[i] = power = exp((self.P - 1) * (s.power[i] - log_top))
            total += g * power
        for k in range(len(s.out)):
            out = 0.0
            for i in trial.cues:
                out += s.w[k, i] * s.attention[i]
            s.out[k] = out
        total = maximum(total, 1.0)
        scale = exp(log(total) * (-1 / self.P))  # top / n
        ev = 0.0
        for k in range(len(s.out)):
            s.out[k] = v = s.out[k] * scale
            s.e[k] = e = trial.outcomes[k] - v
            ev += e * v
        ev, over_n = ev * (1 / (total * scale)), scale * (1 / top)
        for i in trial.cues:
            ew = 0.0
            for k in range(len(s.e)):
                ew += s.e[k] * s.w[k, i]
            s.downhill[i] = trial.x[i] * over_n * (ew - s.power[i] * ev)
            s.attention[i] *= scale

    def shift(self, s: Any, trial: Trial, rate: Any, least: float) -> None:
        """Move all the gains downhill at once, and share attention out again."""
        for i in trial.cues:
            s.g[i] = maximum(s.g[i] + rate * s.downhill[i], least * trial.x[i])
        self.compete(s, trial)

    def associate(self, s: Any, trial: Trial) -> None:
        """Change the weights, by the latest errors and attention."""
        for k, e in enumerate(s.e):
            for i in trial.cues:
                s.w[k, i] += self.l_weight * e * s.attention[i]
