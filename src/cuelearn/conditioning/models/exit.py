"""Kruschke (2001), Journal of Mathematical Psychology 45, 812–863."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cuelearn.conditioning.attention import AttentionModel
from cuelearn.core.checks import check_count
from cuelearn.core.lanes import exp, where
from cuelearn.core.model import parameter
from cuelearn.engine.state import learned, position, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.exemplars import exemplars
from cuelearn.trials.table import Trials


@dataclass(frozen=True)
class Exit(AttentionModel):
    """EXIT: attention shifts quickly away from cues that mislead, and exemplars remember the shift.

    The exemplars x are the sets of cues on which the learner gets feedback. For each cue i that is
    present, with s and the change of the weights as in `AttentionModel`:

        h[x]    = exp(−c · Σ sigma of the cues that are in x or in the trial, but not in both)
        g0[i]   = sigma[i] · exp(Σ_x h[x] · u[x,i])
        g       = max(0, g + l_gain · s),   `iterations` times, from g0
        u[x,i] += l_ex · h[x] · g0[i] · (g[i] − g0[i]),   if x has cue i

    The defaults fit the inverse base-rate effect of `krus96`. Large shifts magnify rounding errors,
    so two programs may then disagree. The parameters of its answers are those of
    `ConditioningModel`.

    Args:
        c: Specificity, at least 0. The larger it is, the less an exemplar's attention carries over
            to other sets of cues.
        P: How freely attention is given, at least 1. At 1 the cues' attention sums to 1, and when
            it is large every cue with the greatest gain gets all that it could.
        l_gain: The size of a shift of attention, at least 0. At 0 attention never changes.
        l_weight: The learning rate of the weights, from 0 to 1.
        l_ex: The rate at which exemplars learn the shifted attention, at least 0.
        sigma: The salience of the cues, above 0. It is one number, or a mapping from cues to their
            own, in which those left out have 1. Its scale trades off against the other
            parameters, so leave at least one cue's out of a fit.
        iterations: The number of shifts on each trial, a whole number from 0.

    References:
        Kruschke, J. K. (2001). Toward a unified model of attention in associative learning.
        *Journal of Mathematical Psychology*, 45, 812–863.

    Examples:
        Given a cue of the common disease and one of the rare disease, it picks the rare one.

        >>> from cuelearn import conditioning
        >>> model = conditioning.Exit(sigma={"X": 0.401})
        >>> table = conditioning.run(model, conditioning.studies.base_rates()).trials
        >>> table.query("cues == 'PC1_PR1_X'")[["p_C1", "p_R1"]].mean().round(1).tolist()
        [0.3, 0.6]
    """

    c: float = parameter(fit=(0.01, 10), default=2.87)
    P: float = parameter(1, fit=(1, 20), default=2.48)
    l_gain: float = parameter(fit=(0.01, 10), default=4.42)
    l_weight: float = parameter(0, 1, fit=(0.001, 1), default=0.222)
    l_ex: float = parameter(fit=(0.001, 2), default=1.13)
    sigma: Any = parameter(above=True, default=1.0, per="cue")
    iterations: int = 10

    class State(AttentionModel.State):
        rows = "exemplar"
        x = position("exemplar", "cue")
        u = learned("exemplar", "cue")
        h = working("exemplar")
        g0 = working("cue")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "iterations", check_count("iterations", self.iterations, 0, 1000))

    def given(self, trials: Trials) -> Mapping[str, Any]:
        learner, x = exemplars(trials, cues=True)
        return {"learner": learner, "x": x}

    def expect(self, s: Any, trial: Trial) -> None:
        for j in range(len(s.h)):
            distance = 0.0
            for i, x in enumerate(trial.x):
                distance += self.sigma[i] * abs(s.x[j, i] - x)
            s.h[j] = where(j < s.n_rows, exp(-self.c * distance), 0.0)
        for i in trial.cues:
            s.g[i] = s.g0[i] = where(trial.x[i] > 0, self.sigma[i] * exp(s.h @ s.u[:, i]), 0.0)
        self.attend(s, trial)

    def update(self, s: Any, trial: Trial) -> None:
        for _ in range(self.iterations):
            self.shift(s, trial, self.l_gain, 0.0)
        self.associate(s, trial)
        for i in trial.cues:
            change = self.l_ex * s.g0[i] * (s.g[i] - s.g0[i])
            for j, h in enumerate(s.h):
                s.u[j, i] += s.x[j, i] * h * change
