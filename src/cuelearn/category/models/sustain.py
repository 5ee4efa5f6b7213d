"""Love, Medin and Gureckis (2004), Psychological Review 111, 309–332, with their equation numbers.

Index j is a cluster, i a feature (a dimension or the label), and u a unit.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count
from cuelearn.core.lanes import any_lane, exp, log, maximum, minimum, where
from cuelearn.core.model import option, parameter
from cuelearn.engine import state
from cuelearn.engine.choice import softmax
from cuelearn.engine.state import learned, position, reported, working
from cuelearn.engine.trial import Trial
from cuelearn.trials.columns import refuse
from cuelearn.trials.model import CategoryModel
from cuelearn.trials.table import Trials

TIE = 1e-12  # activations this close are equal, so that rounding does not pick the winner
TINY = 1e-300
_COLUMNS = (
    "winner",
    "activation",
    "recognition",
    "endorsement",
    "n",
    "recruited",
    "error",
    "tuning",
    "attention",
)


@dataclass(frozen=True)
class Sustain(CategoryModel):
    """SUSTAIN: a network of clusters, which recruits a new one when it is surprised.

    For stimulus x, cluster j at position H, and input dimension i with tuning λ:

        μ[j,i] = ½ Σ |x − H[j]| over the units of i        (|x − H[j]| if i is continuous)
        act[j] = Σ λ[i]^r · exp(−λ[i]·μ[j,i]) / Σ λ[i]^r
        out    = act · act^beta / Σ act^beta               for the most active cluster
        units  = w[winner] · out;   P = softmax(d · units) over the queried units

    A wrong answer, or without supervision an activation below `tau`, recruits a cluster at x. Then

        λ[i]      += eta · exp(−λ[i]·μ[i]) · (1 − λ[i]·μ[i])
        H[winner] += eta · (x − H[winner])
        w[winner] += eta · (target − units) · out

    Each step is a method, which a subclass can replace. The defaults are the published values for
    Shepard's problems, and `tau` that for free sorting.

    Args:
        r: Attentional focus, at least 0. At 0 all dimensions count alike, and when it is large
            only the most sharply tuned one does.
        beta: Cluster competition, at least 0. The larger it is, the less the other clusters
            weaken the winner's output.
        d: Decision consistency, at least 0. At 0 the learner guesses, and when it is large the
            learner always gives the answer with the most output.
        eta: The learning rate of tunings, positions and weights, from 0 to 1.
        tau: The activation, from 0 to 1, below which an unsupervised trial recruits a cluster.
        ties: Which of equally active clusters wins: `"first"` (the oldest) or `"random"`.
        lambda_: The tuning before the first trial, at least 0. It is one number for all, one for
            each dimension (and perhaps then the label), or a mapping from column names, in which
            those left out have 1. A dimension with a larger tuning starts with more attention.
        maxcat: The most clusters that unsupervised trials may bring. None is no limit.
        k: The threshold of endorsement, at least 0. With recognition R = Σ out, the chance of
            calling a stimulus old is R / (R + k), as in Love and Gureckis (2007).
        recompute: Whether, after recruiting, the weights learn from the new winner's output units,
            as in Gureckis' implementation, and not from the old winner's, as in catlearn.

    References:
        Love, B. C., Medin, D. L., and Gureckis, T. M. (2004). SUSTAIN: A network model of category
        learning. *Psychological Review*, 111, 309–332.

    Examples:
        Shepard's first problem takes two clusters, and the sixth takes one for each stimulus.

        >>> from cuelearn import category
        >>> run = category.run(category.Sustain(), category.studies.shepard(1, types=[1, 6]))
        >>> run.clusters.groupby("type").size().to_dict()
        {1: 2, 6: 8}
    """

    r: float = parameter(fit=(0, 20), default=9.01245)
    beta: float = parameter(fit=(0, 20), default=1.252233)
    d: float = parameter(fit=(0, 50), default=16.924073)
    eta: float = parameter(0, 1, fit=(0, 1), default=0.092327)
    tau: float = parameter(0, 1, default=0.5)
    ties: str = option("first", "random")
    lambda_: Any = parameter(default=1.0, per="feature")
    maxcat: Any = None
    k: float = parameter(default=0.19)
    recompute: bool = option(False, True)

    compiled = "lanes"
    unsupervised = True

    class State(state.State):
        rows = "cluster"
        n_rows = reported(always=True)
        H = position("cluster", "unit")
        w = learned("cluster", "unit")
        tuning = learned("feature")  # λ

        x = working("unit")
        is_seen, is_input, is_taught = working("feature"), working("feature"), working("feature")
        is_blank = working()
        attention = reported("feature")  # λ^r / Σ λ^r
        act, log_act = working("cluster"), working("cluster")
        winner = reported(always=True)
        activation = reported(always=True)  # the winner's out
        recognition, endorsement = reported(always=True), reported(always=True)
        units, miss = working("unit"), working("unit")
        recruited, error = reported(), reported()

    def start(self, s: Any, trial: Trial) -> None:
        for i in range(len(s.tuning)):
            s.tuning[i] = self.lambda_[i]

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        self.present(s, trial)
        s.recruited = 0.0
        if any_lane(s.n_rows == 0):
            self.add_cluster(s, s.n_rows == 0)
        self.attend(s, trial)
        for j in range(len(s.H)):
            s.act[j] = where(j < s.n_rows, self.activate(s, trial, j), 0.0)
        for j in range(len(s.H)):
            s.log_act[j] = log(s.act[j])
        self.select(s, trial)
        self.compete(s, trial)
        self.output(s, trial)
        self.decide(s, trial, evidence)

    def update(self, s: Any, trial: Trial) -> None:
        surprised = self.surprised(s, trial)
        if any_lane(surprised):
            self.recruit(s, trial, surprised)
            self.compete(s, trial)
            if self.recompute:
                self.output(s, trial)
        self.tune(s, trial)
        self.move(s, trial)
        self.teach(s, trial)

    def present(self, s: Any, trial: Trial) -> None:
        """Spread the stimulus over its units, and give each feature its part in the trial."""
        for i, value in enumerate(trial.features):
            seen, queried, units = ~np.isnan(value), trial.query == i, trial.units(i)
            for level, u in enumerate(units):
                s.x[u] = (
                    where(value == level, 1, 0) if trial.nominal[i] else where(seen, value, 0.5)
                )
            s.is_seen[i], s.is_input[i] = seen, seen & ~queried
            s.is_taught[i] = where(trial.category >= 0, queried, s.is_input[i] * trial.nominal[i])

    def attend(self, s: Any, trial: Trial) -> None:
        """Share attention among the input dimensions in proportion to λ^r."""
        for i in trial.shown:
            log_tuning = maximum(log(maximum(s.tuning[i], 0.0)), -1e100)
            s.attention[i] = where(s.is_input[i] > 0, self.r * log_tuning, -1 / TINY)
        total = softmax(s.attention, trial.shown.stop, 1.0)
        for i in trial.shown:
            s.attention[i] *= s.is_input[i] / total
        s.is_blank = s.is_input.max() == 0

    def distance(self, s: Any, trial: Trial, j: Any, i: int) -> Any:
        """μ, from cluster j to the stimulus on feature i (Equation 4)."""
        mu = 0.0
        for u in trial.units(i):
            mu += abs(s.x[u] - s.H[j, u])
        return 0.5 * mu if trial.nominal[i] else mu

    def activate(self, s: Any, trial: Trial, j: Any) -> Any:
        """The activation of cluster j, which is above 0 (Equation 5)."""
        act = s.is_blank  # with nothing to see, every cluster matches
        for i in trial.shown:
            act += s.attention[i] * exp(-s.tuning[i] * self.distance(s, trial, j, i))
        return minimum(maximum(act, TINY), 1.0)

    def select(self, s: Any, trial: Trial) -> None:
        """Make the most active cluster the winner: the first of those tied, or one at random."""
        enough, skip, winner = s.act.max() * (1 - TIE), 0.0, 0.0
        if self.ties == "random":
            for act in s.act:
                skip += act >= enough
            skip = np.floor(skip * trial.uniform())
        for j in range(len(s.H)):
            winner = where((s.act[j] >= enough) & (skip == 0), j, winner)
            skip -= s.act[j] >= enough
        s.winner = winner

    def compete(self, s: Any, trial: Trial) -> None:
        """Weaken each cluster's output by the others' activations (Equation 6)."""
        top = s.log_act[int(s.winner)]
        total, recognition = 0.0, 0.0
        for j in range(len(s.H)):
            share = where(j < s.n_rows, exp(self.beta * (s.log_act[j] - top)), 0.0)
            total += share
            recognition += share * s.act[j]
        s.activation, s.recognition = s.act[int(s.winner)] / total, recognition / total
        s.endorsement = recognition / (recognition + self.k * total)

    def output(self, s: Any, trial: Trial) -> None:
        """Set the output units (Equation 7), and their errors from a humble teacher (9)."""
        j, error = int(s.winner), 0.0
        for i in trial.taught:
            for u in trial.units(i):
                x, unit = s.x[u], s.w[j, u] * s.activation
                target = where(x == 1, maximum(unit, 1.0), where(x == 0, minimum(unit, 0.0), x))
                s.units[u], s.miss[u] = unit, s.is_taught[i] * (target - unit)
                error += abs(s.miss[u])
        s.error = error

    def decide(self, s: Any, trial: Trial, evidence: Floats) -> None:
        """Give the evidence for each value of the queried feature (Equation 8)."""
        for i in trial.asked:
            for k, u in enumerate(trial.units(i)):
                if k < len(evidence):
                    evidence[k] = where(trial.query == i, self.d * s.units[u], evidence[k])

    def surprised(self, s: Any, trial: Trial) -> Any:
        """Whether to recruit: after a wrong answer (Equation 10), or an unfamiliar item (11)."""
        right, rival, blank = -math.inf, -math.inf, trial.query != len(s.tuning) - 1
        for i in trial.asked:
            for k, u in enumerate(trial.units(i)):
                offered = (trial.query == i) & (k < trial.n_options)
                right = where(offered & (s.x[u] == 1), s.units[u], right)
                rival = where(offered & (s.x[u] != 1), maximum(rival, s.units[u]), rival)
                blank &= ~offered | (s.units[u] == 0)
        # In inference, a winner that has learned nothing of the queried dimension learns instead.
        wrong = (rival >= right) & ~blank
        unfamiliar = (s.act[int(s.winner)] < self.tau * (1 - TIE)) & ~(s.n_rows >= self.maxcat)
        return ((trial.category >= 0) & wrong) | ((trial.category < 0) & unfamiliar)

    def recruit(self, s: Any, trial: Trial, surprised: Any) -> None:
        """Let the first cluster that is exactly at the stimulus win, or else a new one there."""
        found, enough = s.n_rows, s.act[int(s.winner)] * (1 - 2 * TIE)
        for j in range(len(s.H) - 1, -1, -1):
            same = surprised & (s.act[j] >= enough)
            for i in range(len(s.tuning) if any_lane(same) else 0):
                same &= (self.distance(s, trial, j, i) == 0) | (s.is_seen[i] == 0)
            found = where(same, j, found)
        s.winner, new = where(surprised, found, s.winner), surprised & (found == s.n_rows)
        if any_lane(new):
            self.add_cluster(s, new)
            j = int(s.winner)
            s.act[j] = where(new, self.activate(s, trial, j), s.act[j])
            s.log_act[j] = log(s.act[j])

    def add_cluster(self, s: Any, wanted: Any) -> None:
        """Where `wanted`, add a cluster at the stimulus, with weights of 0."""
        j = s.add_row(wanted)
        for u in range(len(s.x)):
            s.H[j, u] = where(wanted, s.x[u], s.H[j, u])
        s.recruited = maximum(s.recruited, wanted)

    def tune(self, s: Any, trial: Trial) -> None:
        """Sharpen the tuning of dimensions on which the winner matches (Equation 13)."""
        j = int(s.winner)
        for i in trial.shown:
            z = s.tuning[i] * self.distance(s, trial, j, i)
            s.tuning[i] += s.is_input[i] * self.eta * exp(-z) * (1 - z)

    def move(self, s: Any, trial: Trial) -> None:
        """Move the winner towards the stimulus (Equation 12)."""
        j = int(s.winner)
        for i in trial.shown:
            for u in trial.units(i):
                h = s.H[j, u] + s.is_input[i] * self.eta * (s.x[u] - s.H[j, u])
                s.H[j, u] = where(h < TINY, 0.0, h)  # a denormal number would be slow

    def teach(self, s: Any, trial: Trial) -> None:
        """Change the winner's weights by the delta rule (Equation 14)."""
        j = int(s.winner)
        for i in trial.taught:
            for u in trial.units(i):
                s.w[j, u] += self.eta * s.miss[u] * s.activation

    # The rest is plain Python: checks, and the columns of the results.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.maxcat is not None:
            object.__setattr__(self, "maxcat", check_count("maxcat", self.maxcat, 0) or None)

    @property
    def stochastic(self) -> bool:
        return self.ties == "random"

    def usual_options(self, data: Trials, of_means: bool) -> dict[str, Any]:
        return {}  # ties are rare, so even with random ones the loss is nearly smooth

    def check(self, trials: Trials) -> None:
        trials.derived(_check_ranges)

    def report(self, columns: dict[str, Any], trials: Trials) -> dict[str, Any]:
        columns["winner"] = columns["winner"].astype(np.int64) + 1
        if "recruited" in columns:
            *dimensions, label = trials.roles.names
            shares = np.array([columns[f"attention_{name}"] for name in trials.roles.names])
            columns["attention_entropy"] = 0.0 - (shares * np.log2(shares + (shares == 0))).sum(0)
            columns["recruited"] = columns["recruited"] > 0
            if not label or (trials.coded.query == len(dimensions)).all():  # it is never an input
                del columns[f"tuning_{label}"], columns[f"attention_{label}"]
        rank = {name: i for i, name in enumerate(_COLUMNS)}
        return dict(
            sorted(columns.items(), key=lambda c: rank.get(c[0].partition("_")[0], len(rank)))
        )


def _check_ranges(trials: Trials) -> None:
    for name, (low, high) in trials.roles.continuous.items():
        scaled = trials.coded.values[:, trials.roles.dimensions.index(name)]
        outside = trials.in_table_order((scaled < 0) | (scaled > 1))
        refuse(trials.frame[name], outside, f"a value in its stated range, {low:g} to {high:g}")
