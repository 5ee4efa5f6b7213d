"""Rescorla and Wagner (1972), in Classical Conditioning II, 64–99."""

from dataclasses import dataclass
from typing import Any

from cuelearn.conditioning.model import ConditioningModel
from cuelearn.core.errors import DIVERGED
from cuelearn.core.lanes import largest, maximum, where
from cuelearn.core.model import parameter
from cuelearn.engine.trial import Trial


@dataclass(frozen=True)
class RescorlaWagner(ConditioningModel):
    """The Rescorla-Wagner model: the cues that are present share one error of prediction.

    For each outcome k, with t[k] = 1 if it occurs and otherwise 0, and each cue i that is present:

        v[k]    = Σ w[k,i]
        w[k,i] += alpha[i] · β · (lambda_ · t[k] − v[k])

    With categories for outcomes, it is the network of Gluck and Bower (1988). The parameters of
    its answers are those of `ConditioningModel`.

    Args:
        alpha: The salience of the cues, at least 0. A more salient cue is learned faster. It is
            one number, or a mapping from cues to their own, in which those left out have 0.1.
            Learning diverges if alpha · β sums to more than 2 over a trial's cues.
        betas: The rate β for an outcome that occurs, and that for one that does not, each at
            least 0. Only their products with `alpha` matter, so a fit leaves them as they are.
        lambda_: The expectation that an outcome supports at most, at least 0.

    References:
        Rescorla, R. A., and Wagner, A. R. (1972). A theory of Pavlovian conditioning. In
        *Classical conditioning II* (pp. 64–99). Appleton-Century-Crofts.

        Gluck, M. A., and Bower, G. H. (1988). From conditioning to category learning. *Journal of
        Experimental Psychology: General*, 117, 227–247.

    Examples:
        A cue that already predicts the outcome blocks learning about B, compared with D.

        >>> from cuelearn import conditioning
        >>> trials = conditioning.design(["10A+", "10AB+/10CD+", "#B/#D"])
        >>> run = conditioning.run(conditioning.RescorlaWagner(), trials)
        >>> run.trials["v_US"].tail(2).round(2).tolist()
        [0.16, 0.45]
    """

    alpha: Any = parameter(fit=(0.001, 1), default=0.1, per="cue")
    betas: Any = parameter(default=(1.0, 1.0), per=2)
    lambda_: float = parameter(default=1.0)

    compiled = "lanes"
    rate_name = "alpha"

    def update(self, s: Any, trial: Trial) -> None:
        for k, t in enumerate(trial.outcomes):
            s.error[k] = error = self.lambda_ * t - s.v[k]
            change = where(t > 0, self.betas[0], self.betas[1]) * error
            for i in trial.cues:
                s.w[k, i] += trial.x[i] * self.alpha[i] * change

    def diverged(self, s: Any) -> Any:
        return ~(largest(s.w) <= DIVERGED * maximum(self.lambda_, 1.0))
