"""What all conditioning models share: their weights, and the rules from expectation to answer."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.data import RATING_RULE, Target
from cuelearn.core.errors import DIVERGED, InputError
from cuelearn.core.lanes import largest, where
from cuelearn.core.model import Candidates, parameter
from cuelearn.engine import state
from cuelearn.engine.driver import Record
from cuelearn.engine.state import learned, reported
from cuelearn.engine.trial import Trial
from cuelearn.trials.drawing import as_answered, draw_ratings
from cuelearn.trials.model import CategoryModel
from cuelearn.trials.plan import plan_for
from cuelearn.trials.table import Trials
from cuelearn.trials.tracing import trace

_CHOICE, _YES_OR_NO, _RATING = {"phi"}, {"theta", "threshold"}, set(RATING_RULE)


@dataclass(frozen=True, kw_only=True)
class ConditioningModel(CategoryModel):
    """The base of conditioning models, which learn a weight `w` from each cue to each outcome.

    A model's expectation of outcome k is v[k]. One of three rules turns it into an answer. The
    trials decide which, and a fit frees and counts the parameters of that rule alone:

        a choice of category:   P = softmax(phi · v)
        yes or no:              P(yes) = 1 / (1 + exp(−theta · (v − threshold)))
        a rating:               normal, with mean intercept + slope · v, and deviation sd

    A run has the columns `v_<outcome>` and `error_<outcome>`, and with `regressors=True` also
    `w_<outcome>_<cue>`, all from before the trial's learning.

    To write one, subclass this as a frozen dataclass and write `update`. Replace `expect` if v is
    not the sum of the weights, and subclass `ConditioningModel.State` to hold more.

    Args:
        phi: The consistency of choices, at least 0. At 0 the learner guesses, and when it is large
            the learner always chooses the category that it expects most.
        theta: The same for yes or no, at least 0.
        threshold: The expectation at which yes and no are equally likely.
        intercept: The mean rating when nothing is expected. Where this or the next two are None,
            a fit or sweep finds them by least squares, and a run takes 0, 1 and 1.
        slope: How much the rating rises when the expectation rises by 1. Least squares keeps it at
            or above 0, so for a reversed scale give it bounds in `free`.
        sd: The standard deviation of ratings around their mean, above 0.

    Examples:
        >>> from dataclasses import dataclass
        >>> import cuelearn as cl
        >>> @dataclass(frozen=True)
        ... class Hebb(cl.conditioning.ConditioningModel):
        ...     rate: float = cl.parameter(0, 1, fit=(0, 1), default=0.1)
        ...
        ...     def update(self, s, trial):
        ...         for k, t in enumerate(trial.outcomes):
        ...             s.w[k] += self.rate * t * trial.x
        >>> cl.conditioning.run(Hebb(), cl.conditioning.design("3AB+")).trials["v_US"].tolist()
        [0.0, 0.2, 0.4]
    """

    phi: float = parameter(fit=(0.1, 20), default=4.42)
    theta: float = parameter(fit=(0.1, 20), default=5.0)
    threshold: float = parameter(-math.inf, fit=(-1, 2), default=0.5)
    intercept: Any = parameter(-math.inf, default=None)
    slope: Any = parameter(-math.inf, default=None)
    sd: Any = parameter(above=True, default=None)

    reads_cues = True

    class State(state.State):
        w = learned("outcome", "cue")
        v = reported("outcome", always=True)
        error = reported("outcome", always=True)  # t − v
        predicted_rating, rating_sd = reported(always=True), reported(always=True)

    def expect(self, s: Any, trial: Trial) -> None:
        """Set `s.v[k]`, the expectation of each outcome k, without learning anything."""
        for k in range(len(s.v)):
            v = 0.0
            for i in trial.cues:
                v += s.w[k, i] * trial.x[i]
            s.v[k] = v

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        self.expect(s, trial)
        asked = 0.0
        for k, v in enumerate(s.v):
            s.error[k] = trial.outcomes[k] - v
            if trial.has_outcomes:
                asked = where(trial.query == k, v, asked)
            else:
                evidence[k] = self.phi * v
        if trial.has_outcomes and len(evidence):
            evidence[1] = self.theta * (asked - self.threshold)
        elif trial.has_outcomes:
            s.predicted_rating = _or(self.intercept, 0.0) + _or(self.slope, 1.0) * asked
            s.rating_sd = _or(self.sd, 1.0)

    def diverged(self, s: Any) -> Any:
        return ~(largest(s.w) <= DIVERGED)

    def check(self, trials: Trials) -> None:
        name, roles = type(self).__name__, trials.roles
        if roles.continuous:
            raise InputError(
                f"{name} learns from cues that are present or absent, and "
                f"{min(roles.continuous)!r} is continuous; cut it into named levels, or use a "
                "category model"
            )
        if not roles.outcomes:
            super().check(trials)

    def unused(self, data: Trials) -> Collection[str]:
        rule = _RATING if data.rated else _YES_OR_NO if data.roles.outcomes else _CHOICE
        return (_CHOICE | _YES_OR_NO | _RATING) - rule

    def usual_free(self, data: Trials) -> list[str]:
        free = [*super().usual_free(data), *RATING_RULE]
        return [name for name in free if name not in self.unused(data)]

    def report(self, columns: dict[str, Any], trials: Trials) -> dict[str, Any]:
        for name in ("predicted_rating", "rating_sd"):
            values = columns.pop(name)
            if trials.rated:
                columns[name] = np.where(trials.coded.asked < 0, np.nan, values)
        teaches = trials.coded.teaches
        errors = {name: e for name, e in columns.items() if name.startswith("error_")}
        return columns | {name: np.where(teaches, e, np.nan) for name, e in errors.items()}

    def predict(
        self, data: Trials, candidates: Candidates, target: Target, n_sim: int, seed: int
    ) -> Floats:
        if target != "rating":
            return super().predict(data, candidates, target, n_sim, seed)
        plan, runs = plan_for(self, data), range(n_sim if self.stochastic else 1)
        record = Record(after=plan.layout.slots["predicted_rating"]).only(data.coded.answered)
        unscaled = {name: values for name, values in candidates.items() if name not in _RATING}
        return plan.run(self, unscaled, record, runs, seed).values[:, :, 0]

    def simulate(self, data: Trials, seed: int, lapse: float = 0.0) -> Trials:
        if not data.rated:
            return super().simulate(data, seed, lapse)
        columns = trace(self, data, None, 1, seed, False, None).columns
        return as_answered(draw_ratings(data, columns, seed), data)


def _or(value: Any, default: float) -> Any:
    return where(np.isnan(value), default, value)
