"""SUSTAIN as a category model. The rule itself is in `category/sustain/rule.py`."""

import dataclasses
import math
from typing import Any

import numpy as np

from cuelearn.category.model import CategoryModel, Trace, nominal_dimensions
from cuelearn.category.sustain import engine
from cuelearn.category.sustain.kernel import N_REPORTED, Settings, Start, Stimuli
from cuelearn.category.sustain.rule import Layout
from cuelearn.category.sustain.state import State, unit_bounds
from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.model import Candidates, option, parameter
from cuelearn.trials.coding import by_name
from cuelearn.trials.reading import refuse
from cuelearn.trials.table import Trials


@dataclasses.dataclass(frozen=True)
class Sustain(CategoryModel):
    """SUSTAIN (Love, Medin and Gureckis, 2004): clusters that are recruited by surprise.

    For stimulus x, cluster j at position H, and input dimension i:

        μ[j,i] = ½ Σ |x − H[j]| over the units of i        (|x − H[j]| if i is continuous)
        act[j] = Σ λ[i]^r · exp(−λ[i]·μ[j,i]) / Σ λ[i]^r
        out    = act · act^beta / Σ act^beta               for the most active cluster
        units  = w[winner] · out;   P = softmax(d · units) over the queried units

    A wrong answer, or without supervision an activation below `tau`, recruits a cluster at x. Then

        H[winner] += eta · (x − H[winner])
        λ[i]      += eta · exp(−λ[i]·μ[i]) · (1 − λ[i]·μ[i])
        w[winner] += eta · (target − units) · out

    The defaults are the published values for Shepard's problems, and `tau` that for free sorting.

    Args:
        r: Attentional focus.
        beta: Cluster competition.
        d: Decision consistency.
        eta: Learning rate.
        tau: The activation below which an unsupervised trial recruits.
        ties: Which of equally active clusters wins: `"first"` (the oldest) or `"random"`.
        lambda_: Initial tuning: a number, one for each dimension (and perhaps then the label),
            or a mapping from column names, in which those left out have 1.
        maxcat: Unsupervised trials recruit no more than this many clusters. None is no limit.
        k: The threshold of endorsement, R / (R + k), where recognition R = Σ out.
        recompute: After recruiting, learn from the new winner's units, not the old winner's.
    """

    r: float = parameter(fit=(0, 20), default=9.01245)
    beta: float = parameter(fit=(0, 20), default=1.252233)
    d: float = parameter(fit=(0, 50), default=16.924073)
    eta: float = parameter(0, 1, fit=(0, 1), default=0.092327)
    tau: float = parameter(0, 1, default=0.5)
    ties: str = option("first", "random")
    lambda_: Any = parameter(default=1.0, vector=True)
    maxcat: int | None = None
    k: float = parameter(default=0.19)
    recompute: bool = option(False, True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.maxcat is not None:
            object.__setattr__(self, "maxcat", check_count("maxcat", self.maxcat, 0) or None)

    @property
    def stochastic(self) -> bool:
        return self.ties == "random"

    def check(self, trials: Trials) -> None:
        trials.derived(_inputs)

    def settings(self, candidates: Candidates, n_runs: int, seed: int) -> Settings:
        """The parameters as the kernel takes them."""
        params = np.empty((len(candidates["r"]), 5))
        for i, name in enumerate(["r", "beta", "d", "eta", "tau"]):
            params[:, i] = candidates[name]
        limit = float(self.maxcat or math.inf)
        return Settings(params, n_runs, limit, self.recompute, self.stochastic, seed)

    def endorsement(self, recognition: Floats) -> Floats:
        """The probability of calling the stimulus old (Love and Gureckis, 2007)."""
        return recognition / (recognition + self.k)

    def chosen(
        self, trials: Trials, candidates: Candidates, wanted: Ints, n_sim: int, seed: int
    ) -> Floats:
        stimuli, layout = trials.derived(_inputs)
        settings = self.settings(candidates, n_sim if self.stochastic else 1, seed)
        start = self._start(trials, candidates, layout)
        units = trials.derived(_first_queried_unit) + wanted
        return engine.run_many(stimuli, layout, start, settings, units)

    def trace(
        self, trials: Trials, seed: int, *, regressors: bool = False, state: Any = None
    ) -> Trace:
        candidates = self.candidates()
        if state is None:
            start = self._start(trials, candidates, trials.derived(_inputs)[1])
        elif isinstance(state, State):
            trials, start = state.resume(trials)
        else:
            raise InputError(f"state must be the .state of a run of Sustain, not {state!r}")
        stimuli, layout = trials.derived(_inputs)
        n_dims = len(layout.continuous)
        bounds = layout.bounds.astype(np.int64) - layout.bounds[layout.first_asked]
        n_measures = N_REPORTED + (1 + n_dims + layout.n_inputs if regressors else 0)
        settings = self.settings(candidates, 1, seed)
        outcome = engine.run_once(stimuli, layout, start, settings, n_measures)

        probabilities = {}
        for i in trials.derived(_queried):
            probabilities[i] = outcome.probs[bounds[i] : bounds[i + 1]].T
        if len(trials.coding.offered) > 1:  # a smaller group's spare units are never asked for
            np.nan_to_num(probabilities[n_dims - 1], copy=False)
        winner, activation, recognition, n_clusters = outcome.report[:N_REPORTED]
        columns = {
            "winner": winner.astype(np.int64),
            "activation": activation,
            "recognition": recognition,
            "endorsement": self.endorsement(recognition),
            "n_clusters": n_clusters.astype(np.int64),
        }
        if regressors:
            before = np.roll(n_clusters, 1)
            before[trials.starts[:-1]] = 0 if state is None else start.span[:, 1]
            columns["recruited"] = n_clusters > before
            columns |= _regressors(trials, outcome.report[N_REPORTED:], layout)
        final = State(trials.roles, trials.coding, outcome.last_start)
        return Trace(trials, probabilities, columns, final)

    def _start(self, trials: Trials, candidates: Candidates, layout: Layout) -> Start:
        tuning, names = candidates["lambda_"], trials.roles.names
        if isinstance(self.lambda_, tuple) and len(self.lambda_) == len(names) - 1:
            tuning = np.column_stack([tuning, np.ones(len(tuning))])
        tuning = by_name("lambda_", self.lambda_, tuning, names, default=1.0)
        return engine.fresh_start(tuning, layout.bounds[-1])


def _regressors(trials: Trials, report: Floats, layout: Layout) -> dict[str, Floats]:
    names = trials.roles.names[: layout.n_inputs]
    tuning, attention = report[1:][: len(names)], report[-len(names) :]
    total = attention.sum(axis=0)
    share = attention / np.where(total > 0, total, 1)
    return {
        "error": report[0],
        **{f"tuning_{name}": tuning[i] for i, name in enumerate(names)},
        **{f"attention_{name}": share[i] for i, name in enumerate(names)},
        "attention_entropy": 0.0 - (share * np.log2(np.where(share > 0, share, 1))).sum(axis=0),
    }


def _queried(trials: Trials) -> list[int]:
    """The label, and the dimensions that some trial asks for."""
    label, query = len(trials.roles.dimensions), trials.coded.query
    return [label, *np.unique(query[query != label]).tolist()]


def _first_queried_unit(trials: Trials) -> Ints:
    return trials.derived(_inputs)[1].bounds.astype(np.int64)[trials.coded.query]


def _inputs(trials: Trials) -> tuple[Stimuli, Layout]:
    """The trials as the kernel takes them."""
    coded, roles, label = trials.coded, trials.roles, len(trials.roles.dimensions)
    for name, (low, high) in roles.continuous.items():
        scaled = coded.values[:, roles.dimensions.index(name)]
        outside = trials.in_table_order((scaled < 0) | (scaled > 1))
        refuse(trials.frame[name], outside, f"a value in its stated range, {low:g} to {high:g}")
    continuous = np.append(~nominal_dimensions(trials), False)
    bounds = unit_bounds(roles, trials.coding)
    column = np.arange(label + 1).repeat(np.diff(bounds))
    level = np.where(continuous[column], -1, np.arange(len(column)) - bounds[column])
    unsupervised = coded.answer < 0
    ctrl = 3 * unsupervised.view(np.int8) + 2 * (~coded.feedback).view(np.int8)
    first_asked = min(trials.derived(_queried))
    n_inputs = label + (first_asked < label and roles.label is not None)
    layout = Layout(
        bounds.astype(np.uint32),
        continuous,
        n_inputs,
        first_asked,
        0 if unsupervised.any() else first_asked,
    )
    stimuli = Stimuli(
        table=engine.read_only(coded.values),
        column=column.astype(np.uint32),
        level=level,
        ctrl=ctrl,
        query=coded.query.astype(np.int32),
        starts=trials.starts.copy(),
        n_categories=trials.coding.n_categories,
        order=engine.longest_first(trials.starts),
        ask_all=False,
    )
    return stimuli, layout
