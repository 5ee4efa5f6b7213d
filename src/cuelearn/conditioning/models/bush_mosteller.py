"""Bush and Mosteller (1951), Psychological Review 58, 313–323."""

from dataclasses import dataclass
from typing import Any

from cuelearn.conditioning.models.rescorla_wagner import RescorlaWagner
from cuelearn.core.lanes import where
from cuelearn.engine.trial import Trial


@dataclass(frozen=True)
class BushMosteller(RescorlaWagner):
    """The linear operator: each cue learns from its own error, as if it were alone.

    For each outcome k, with t[k] = 1 if it occurs and otherwise 0, and each cue i that is present:

        v[k]    = Σ w[k,i]
        w[k,i] += alpha[i] · β · (lambda_ · t[k] − w[k,i])

    Cues do not compete, so it is the baseline for effects such as blocking. The parameters of its
    answers are those of `ConditioningModel`.

    Args:
        alpha: The salience of the cues, at least 0. A more salient cue is learned faster. It is
            one number, or a mapping from cues to their own, in which those left out have 0.1.
        betas: The rate β for an outcome that occurs, and that for one that does not, each at
            least 0. Only their products with `alpha` matter, so a fit leaves them as they are.
        lambda_: The weight that an outcome supports at most, at least 0.

    References:
        Bush, R. R., and Mosteller, F. (1951). A mathematical model for simple learning.
        *Psychological Review*, 58, 313–323.

    Examples:
        There is no blocking: B gains as much as D.

        >>> from cuelearn import conditioning
        >>> trials = conditioning.design(["10A+", "10AB+/10CD+", "#B/#D"])
        >>> run = conditioning.run(conditioning.BushMosteller(), trials)
        >>> run.trials["v_US"].tail(2).round(2).tolist()
        [0.65, 0.65]
    """

    def update(self, s: Any, trial: Trial) -> None:
        for k, t in enumerate(trial.outcomes):
            s.error[k] = self.lambda_ * t - s.v[k]
            beta = where(t > 0, self.betas[0], self.betas[1])
            for i in trial.cues:
                s.w[k, i] += trial.x[i] * self.alpha[i] * beta * (self.lambda_ * t - s.w[k, i])
