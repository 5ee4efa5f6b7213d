"""Ashby, Paul and Maddox (2011), in Formal Approaches in Categorization.

Index i is a dimension and its rule, j a sensory unit, and k a category and its striatal unit.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.category.needs import need_numbers, need_two_categories
from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_number
from cuelearn.core.lanes import any_lane, exp, log, maximum, normal_cdf, where
from cuelearn.core.model import parameter
from cuelearn.engine import state
from cuelearn.engine.state import learned, position, reported, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.exemplars import exemplars, frozen_rows, stated_exemplars
from cuelearn.trials.model import CategoryModel
from cuelearn.trials.table import Trials

COVERED = 0.2  # a stimulus that activates some unit this much needs none of its own


@dataclass(frozen=True)
class Covis(CategoryModel):
    """COVIS: a system that tests verbal rules competes with one that learns slowly from reward.

    Each dimension is a rule with salience Z, and r is the one in use. Its sign is −1 if "the second
    category lies above `decbound`" is more often wrong than right on the learner's trials with
    feedback, and otherwise 1. T is the trust in rules, and Φ the normal distribution function.

        h    = sign[r] · (x[r] − decbound)
        I[j] = exp(−‖scups[j] − x‖² / sconst);     A = I w
        c    = T · |h| / max(decbound, 1 − decbound)
        L    = ∞ if c > 1 − T, else m · c / (1 − T)
        F(z) = Φ((z − (A[2] − A[1])) / (√2 · sigma_p))
        P[2] = (F(L) − F(−L)) · Φ(h / sigma_e) + 1 − F(L)

    So the rule answers if the noisy striatal units S differ by less than L. Each system learns
    from its own answer, as `test_rule` and `reinforce` say. This is catlearn's `slpCOVIS`.

    It is run `n_sim` times. It takes two categories, and dimensions that are continuous or have
    two values, which in sorted order are 0 and 1. A fit frees the first three parameters.

    Args:
        sigma_e: The standard deviation of the rule's noise, above 0. When it is large, even the
            right rule makes errors.
        alphaw: The rate at which reward strengthens the procedural weights, at least 0.
        oep: The share of trust that a wrong rule loses, from 0 to 1. The larger it is, the sooner
            the procedural system takes over.
        decbound: Where every rule divides its dimension, from 0 to 1 on the scale of x. It decides
            the signs, so it cannot be fitted.
        corcon: What a right answer adds to the rule's salience, at least 0.
        errcon: What a wrong answer takes from it, at least 0.
        perscon: Perseveration, above 0. The larger it is, the likelier a failed rule is kept.
        lambda_: Selection, from 0 to 700. The larger it is, the likelier a random rule is tried.
        sigma_p: The standard deviation of the noise in each striatal unit, above 0.
        betaw: The rate at which a lack of reward weakens the procedural weights, at least 0.
        nmda: The activation, at least 0, that a striatal unit must exceed to learn.
        sconst: The width of the sensory units, above 0. The larger it is, the more the procedural
            system generalises. It decides the default units, so it cannot be fitted.
        scups: The sensory units, one per row, with a value for each dimension as the table writes
            it. By default, each of the learner's stimuli with feedback gets one, in order, unless
            an earlier unit has I of 0.2 or more there.
        etrust: The trust in rules before the first trial, from 0 to 1.
        ocp: The share of the missing trust that a right rule gains, from 0 to 1.

    References:
        Ashby, F. G., Paul, E. J., and Maddox, W. T. (2011). COVIS. In E. M. Pothos and A. J. Wills
        (Eds.), *Formal approaches in categorization*. Cambridge University Press.

    Examples:
        A rule solves Shepard's first problem, and keeps its trust. None solves the sixth.

        >>> from cuelearn import category
        >>> run = category.run(category.Covis(), category.studies.shepard(1, types=[1, 6]), n_sim=1)
        >>> (run.state.T["T"] > 0.5).tolist()
        [True, False]
    """

    sigma_e: float = parameter(above=True, fit=(0.01, 1), default=0.2)
    alphaw: float = parameter(fit=(0.01, 2), default=0.65)
    oep: float = parameter(0, 1, fit=(0.001, 0.5), default=0.04)
    decbound: float = 0.5
    corcon: float = parameter(default=0.0025)
    errcon: float = parameter(default=0.02)
    perscon: float = parameter(above=True, default=1.0)
    lambda_: float = parameter(0, 700, default=5.0)
    sigma_p: float = parameter(above=True, default=0.0125)
    betaw: float = parameter(default=0.19)
    nmda: float = parameter(default=0.0022)
    sconst: float = 0.005
    scups: Any = None
    etrust: float = parameter(0, 1, default=0.99)
    ocp: float = parameter(0, 1, default=0.01)

    compiled = "lanes"
    stochastic = True

    class State(state.State):
        rows = "sensor"
        centre = position("sensor", "dimension")  # scups
        w = learned("sensor", "category")
        sign, Z = learned("dimension"), learned("dimension")
        r = learned()  # the rule's dimension, from 0
        T, V, m = learned(), learned(), learned()  # trust, expected reward, the largest S[2] − S[1]
        I, A = working("sensor"), reported("category")  # noqa: E741
        rule_second, rule_answers = reported(), reported()  # both are probabilities

    def start(self, s: Any, trial: Trial) -> None:
        s.Z[:] = 1 / len(s.Z)
        s.T, s.r = self.etrust, np.floor(trial.uniform() * len(s.Z))
        for j in range(len(s.w)):  # these draws come last, so other lanes' rows shift none
            for k in range(2):
                s.w[j, k] = 0.001 + 0.0025 * trial.uniform()

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        h = 0.0
        for i, x in enumerate(trial.x):
            h = where(s.r == i, s.sign[i] * (x - self.decbound), h)
        s.rule_second = normal_cdf(h / self.sigma_e)

        A1, A2 = 0.0, 0.0
        for j in range(len(s.centre)):
            squares = 0.0
            for i, x in enumerate(trial.x):
                squares += (s.centre[j, i] - x) ** 2
            s.I[j] = where(j < s.n_rows, exp(squares * (-1 / self.sconst)), 0.0)
            A1, A2 = A1 + s.I[j] * s.w[j, 0], A2 + s.I[j] * s.w[j, 1]
        s.A[0], s.A[1] = A1, A2

        c = s.T * abs(h) / max(self.decbound, 1 - self.decbound)
        L = where(c > 1 - s.T, math.inf, where(c == 0, 0.0, s.m * c / (1 - s.T)))
        spread = math.sqrt(2) * self.sigma_p
        first = normal_cdf((A1 - A2 - L) / spread)  # F(−L)
        second = normal_cdf((A2 - A1 - L) / spread)  # 1 − F(L)
        s.rule_answers = maximum(1 - first - second, 0.0)
        evidence[0] = log(s.rule_answers * (1 - s.rule_second) + first)
        evidence[1] = log(s.rule_answers * s.rule_second + second)

    def update(self, s: Any, trial: Trial) -> None:
        self.test_rule(s, trial)
        self.reinforce(s, trial)

    def test_rule(self, s: Any, trial: Trial) -> None:
        """Let the rule answer. If right it gains salience and trust, and if wrong it loses them.

        After an error the next rule is drawn in proportion to Z, plus `perscon` for the rule in
        use, plus a Poisson(`lambda_`) number for one rule at random.
        """
        right = where(trial.uniform() < s.rule_second, 1.0, 0.0) == trial.category
        s.T = where(right, s.T + self.ocp * (1 - s.T), s.T * (1 - self.oep))
        for i, Z in enumerate(s.Z):
            changed = where(right, Z + self.corcon, maximum(Z - self.errcon, 0.0))
            s.Z[i] = where(s.r == i, changed, Z)

        lucky = np.floor(trial.uniform() * len(s.Z))
        boost = _poisson(self.lambda_, where(right, 0.0, trial.uniform()))
        left, chosen = trial.uniform() * (s.Z.sum() + self.perscon + boost), s.r
        for i, Z in enumerate(s.Z):
            chosen = where(left >= 0, i, chosen)
            left -= Z + where(s.r == i, self.perscon, 0.0) + where(lucky == i, boost, 0.0)
        s.r = where(right, s.r, chosen)

    def reinforce(self, s: Any, trial: Trial) -> None:
        """Reward the procedural system's answer with R = ±1, and change w by the dopamine d.

        d       = clip(0.8 · (R − V), −0.2, 0.8);     V += 0.025 · (R − V)
        change  = alphaw · d · (1 − w[j,k]) if d > 0, else betaw · d · w[j,k]
        w[j,k]  = clip(w[j,k] + I[j] · max(0, S[k] − nmda) · change, 0, 1)
        """
        S1 = s.A[0] + self.sigma_p * trial.normal()
        S2 = s.A[1] + self.sigma_p * trial.normal()
        s.m = maximum(s.m, abs(S2 - S1))
        R = where(where(S2 > S1, 1.0, 0.0) == trial.category, 1.0, -1.0)
        d = np.clip(0.8 * (R - s.V), -0.2, 0.8)
        s.V += 0.025 * (R - s.V)
        for k, S in enumerate((S1, S2)):
            active = maximum(S - self.nmda, 0.0)
            for j in range(len(s.w)):
                w = s.w[j, k]
                change = where(d > 0, self.alphaw * d * (1 - w), self.betaw * d * w)
                s.w[j, k] = np.clip(w + s.I[j] * active * change, 0.0, 1.0)

    # The rest is plain Python.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "decbound", check_number("decbound", self.decbound, 0, 1))
        object.__setattr__(self, "sconst", check_number("sconst", self.sconst, 0, above=True))
        object.__setattr__(self, "scups", frozen_rows("scups", self.scups))

    def check(self, trials: Trials) -> None:
        super().check(trials)
        need_two_categories(self, trials)
        need_numbers(self, trials, trials.roles.dimensions, binary=True)

    def given(self, trials: Trials) -> Mapping[str, Any]:
        coded = trials.coded
        if self.scups is None:
            learner, scups = exemplars(trials)
            own = _far_apart(learner, scups, -self.sconst * math.log(COVERED))
            learner, scups = learner[own], scups[own]
        else:
            learner, scups = stated_exemplars("scups", self.scups, trials)
        second = (coded.feedback & (coded.answer >= 0)) * (2 * coded.answer - 1)
        agrees = np.sign(coded.values[:, :-1] - self.decbound) * second[:, None]
        score = np.zeros((trials.n_learners, agrees.shape[1]))
        np.add.at(score, trials.learner, agrees)
        return {"learner": learner, "centre": scups, "sign": np.where(score < 0, -1, 1)}


def _poisson(mean: Any, u: Any) -> Any:
    """The quantile u of the Poisson distribution."""
    p, count, n = exp(-mean), 0.0, 0
    while any_lane((u > p) & (p > 0)):
        count += where((u > p) & (p > 0), 1.0, 0.0)
        u -= p
        n += 1
        p *= mean * (1 / n)
    return count


def _far_apart(learner: Any, stimuli: Floats, squares: float) -> list[int]:
    """The stimuli whose squared distance from each that their learner kept before exceeds this."""
    kept = []
    for left in np.split(np.arange(len(learner)), np.flatnonzero(np.diff(learner)) + 1):
        while len(left):
            kept.append(left[0])
            left = left[((stimuli[left] - stimuli[left[0]]) ** 2).sum(axis=1) > squares]
    return kept
