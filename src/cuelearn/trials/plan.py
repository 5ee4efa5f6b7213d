"""A table of trials and a model, made ready for the engine."""

import copy
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from cuelearn.core.arrays import Ints
from cuelearn.core.model import Candidates, fingerprint
from cuelearn.engine.adopting import is_ours
from cuelearn.engine.checking import check_lanes
from cuelearn.engine.contents import Contents
from cuelearn.engine.driver import Feed, Jobs, Outcome, Record, drive
from cuelearn.engine.state import lay_out_state
from cuelearn.trials.axes import (
    Axis,
    as_cues,
    cue_axes,
    find_axis,
    first_units,
    parameter_blocks,
    parameter_places,
    table_axes,
)
from cuelearn.trials.table import Trials

_ONE = np.zeros((1, 1), np.int64)


class Plan:
    """All that does not change from one candidate to the next.

    Attributes:
        labels: For each variable of the state, its entries or those of one of its rows, which are
            labelled `<name>_<label>`.
    """

    feed: Feed
    order: Ints

    def __init__(self, model: Any, axes: Mapping[Any, Axis]) -> None:
        self.axes, self.state, self.labels = dict(axes), model.State, {}
        for name, variable in self.state.variables().items():
            own = {a: find_axis(a, axes, model) for a in variable.axes if a != self.state.rows}
            self.axes |= own
            if variable.role != "working":
                each = (own[a] for a in variable.axes if a in own)
                self.labels[name] = functools.reduce(Axis.times, each, Axis([name], _ONE))
        sizes = {name: axis.own.shape[1] for name, axis in self.axes.items()}
        self.layout = lay_out_state(self.state, sizes)
        self.given = Contents.of(self.layout, {}, 1)
        self._places: dict[Any, tuple[Ints, Ints]] = {}
        shares = self.state.rows or "cue" in axes  # with the other lanes
        self._suspect = model.compiled == "lanes" and shares and not is_ours(type(model))
        self._checked: set[bytes] = set()

    def fed(self, feed: Feed) -> "Plan":
        """The plan for these trials, which have its axes."""
        plan = copy.copy(self)
        plan.feed, plan.order = feed, (feed.starts[:-1] - feed.starts[1:]).argsort(kind="stable")
        return plan

    def run(
        self,
        model: Any,
        candidates: Candidates,
        record: Record,
        runs: range,
        seed: int,
        own: Ints | None = None,
        given: Contents | None = None,
        learners: Ints | None = None,
    ) -> Outcome:
        """Run every candidate on every learner, or each learner's `own` alone.

        With `learners`, who may repeat, `own` has a candidate for each of those.
        """
        blocks = parameter_blocks(model, candidates, self.axes)
        widths, n_groups = tuple(block.shape[1] for block in blocks), len(self.feed.n_options)
        if widths not in self._places:
            self._places[widths] = parameter_places(model, widths, self.axes, n_groups)
        table = np.ascontiguousarray(np.concatenate(blocks or [np.zeros((1, 0))], axis=1))
        order = self.order if learners is None else learners
        first, n = np.zeros_like(order), len(table)
        if own is not None:
            first, n = own[order] if learners is None else own, 1
        seed = seed if model.stochastic else -1
        jobs = Jobs(order, table, *self._places[widths], first, n, runs.start, len(runs), seed)
        # A parameter at 0 can switch a faulty step off, so each such pattern is checked.
        if (
            self._suspect
            and len(first)
            and (on := table.any(axis=0).tobytes()) not in self._checked
        ):
            check_lanes(model, self.feed, self.layout, self.given, jobs)
            self._checked.add(on)
        return drive(model, self.feed, self.layout, given or self.given, jobs, record)


def plan_for(model: Any, trials: Trials) -> Plan:
    """The plan of these trials, which is made once. A fit asks for it hundreds of times."""
    options = {name: v for name, v in vars(model).items() if name not in model.parameters()}
    plans, key = trials.derived(_plans), (type(model), fingerprint(*options.values()))
    if key not in plans:
        feed = trials.derived(_cue_feed if model.reads_cues else _feed)
        feed = feed._replace(unsupervised=model.unsupervised or feed.has_outcomes)
        plan = Plan(model, axes_for(model, trials)).fed(feed)
        if given := without_parameters(model).given(trials):
            plan.given = Contents.of(plan.layout, given, trials.n_learners)
        plans[key] = plan
    return plans[key]


def axes_for(model: Any, trials: Trials) -> dict[Any, Axis]:
    """The axes that the trials give to this kind of model."""
    return trials.derived(cue_axes if model.reads_cues else table_axes)


def without_parameters(model: Any) -> Any:
    """The model for methods that serve all candidates at once, and so may read no parameter."""
    blank = copy.copy(model)
    vars(blank).update(dict.fromkeys(model.parameters()))
    return blank


def read_only(array: Any, dtype: Any) -> Any:
    """A C-ordered view that cannot be written. Kernels are compiled for this kind alone."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def _plans(trials: Trials) -> dict[Any, Plan]:
    return {}


def _feed(trials: Trials) -> Feed:
    coded, coding, roles = trials.coded, trials.coding, trials.roles
    label = len(roles.dimensions)
    n_options = np.tile(coding.n_codes, (len(coding.offered), 1))
    n_options[:, label] = (coding.offered >= 0).sum(axis=1)
    n_options[:, :label] *= np.bincount(coded.query[coded.query != label], minlength=label) > 0
    first_asked = int(coded.query.min(initial=label))
    return Feed(
        values=read_only(coded.values, np.float64),
        first_column=0,
        query=read_only(coded.query, np.int64),
        answer=read_only(coded.answer, np.int64),
        feedback=read_only(coded.feedback, bool),
        starts=read_only(trials.starts, np.int64),
        group=read_only(coding.group, np.int64),
        n_options=n_options,
        nominal=np.array([name not in roles.continuous for name in roles.names]),
        first_unit=first_units(trials).astype(np.uint32),
        n_shown=label + (first_asked < label and roles.label is not None),
        first_asked=first_asked,
        first_taught=0 if coded.answer.min(initial=0) < 0 else first_asked,
        unsupervised=False,
    )


def _cue_feed(trials: Trials) -> Feed:
    coded, feed, (_, cues) = trials.coded, trials.derived(_feed), trials.derived(as_cues)
    outcomes, query = coded.outcomes, coded.asked
    if outcomes is None:
        outcomes, query = (
            coded.answer[:, None] == np.arange(trials.coding.n_codes[-1]),
            0 * coded.query,
        )
    return feed._replace(
        values=read_only(np.hstack([cues, coded.values[:, -1:], outcomes]), np.float64),
        query=read_only(np.maximum(query, 0), np.int64),
        n_options=feed.n_options[:, -1:].repeat(outcomes.shape[1], axis=1),
        nominal=np.ones(cues.shape[1] + 1, bool),
        n_cues=cues.shape[1],
        has_outcomes=coded.outcomes is not None,
    )
