"""The named axes of a model's state and parameters, and their labels in a table of trials."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.labels import offsets
from cuelearn.core.model import Candidates, count_candidates
from cuelearn.core.spelling import spelling
from cuelearn.engine.state import lay_out
from cuelearn.trials.table import Trials


class Axis(NamedTuple):
    """An axis, or several as one. A group of learners has only its own categories along it."""

    labels: list[str]
    own: Ints  # group × place: the index of its label, or -1; one row may serve all groups

    @classmethod
    def of(cls, labels: Any) -> "Axis":
        """An axis that all learners share."""
        return cls(list(map(spelling, labels)), np.arange(len(labels))[None])

    def times(self, other: "Axis") -> "Axis":
        """Both axes, flattened in C order."""
        a, b = self.own[:, :, None], other.own[:, None]
        own = np.where((a < 0) | (b < 0), -1, a * len(other.labels) + b)
        labels = map("_".join, itertools.product(self.labels, other.labels))
        return Axis(list(labels), own.reshape(len(own), -1))

    def spread(self, values: Floats, group: Ints) -> Floats:
        """Rows of values, each in its group's places, with a column for every label."""
        if len(self.own) == 1:
            return values
        spread = np.zeros((len(values), len(self.labels) + 1))  # -1 goes to the spare column
        np.put_along_axis(spread, self.own[group], values, axis=1)
        return spread[:, :-1]


def first_units(trials: Trials) -> Ints:
    """Where each feature's units start: it has one per value, or just one if it is continuous."""
    sizes = trials.coding.n_codes
    sizes[:-1] = np.maximum(sizes[:-1], 1)
    return offsets(sizes)


def table_axes(trials: Trials) -> dict[Any, Axis]:
    """The axes that the trials decide."""
    roles, coding, units = trials.roles, trials.coding, []
    for name, levels in zip(roles.names, coding.levels, strict=True):
        units += [f"{name}={level}" for level in levels.tolist()] or [name]
    n, offered = first_units(trials)[-2], coding.offered
    own = np.hstack(
        [np.tile(np.arange(n), (len(offered), 1)), np.where(offered < 0, -1, offered + n)]
    )
    return {
        "dimension": Axis.of(roles.dimensions),
        "feature": Axis.of(roles.names),
        "category": Axis.of(coding.categories.tolist())._replace(own=offered),
        "unit": Axis(units[: n + len(coding.categories)], own),
    }


def as_cues(trials: Trials) -> tuple[list[str], Floats]:
    """The cues, and trial × cue as 1 or 0. Each value of a nominal dimension is a cue."""
    values, roles = trials.coded.values[:, :-1], trials.roles
    if roles.cues:
        return list(roles.dimensions), values
    levels = list(enumerate(trials.coding.levels[:-1]))
    labels = [f"{roles.dimensions[i]}={level}" for i, found in levels for level in found.tolist()]
    check_memory("a cue for each value", 32 * len(values) * len(labels), "use fewer values")
    return labels, np.hstack([values[:, [i]] == np.arange(len(found)) for i, found in levels]) * 1.0


def cue_axes(trials: Trials) -> dict[Any, Axis]:
    """The axes of a conditioning model. Without outcomes, the categories stand for them."""
    category = trials.derived(table_axes)["category"]
    outcome = Axis.of(trials.coding.outcomes) if trials.roles.outcomes else category
    return {"cue": Axis.of(trials.derived(as_cues)[0]), "outcome": outcome, "category": category}


def find_axis(name: str | int, axes: Mapping[Any, Axis], model: Any) -> Axis:
    """One of `axes`, or else a length: a number, or the name of a model's field that holds one."""
    if name in axes:
        return axes[name]
    length = getattr(model, name, None) if isinstance(name, str) else name
    if not isinstance(length, int):
        raise InputError(
            f"{type(model).__name__} has an axis {name!r}; an axis is {', '.join(axes)}, the "
            "state's rows, a whole number, or a field that holds one"
        )
    return Axis.of(range(1, length + 1))


def parameter_blocks(model: Any, candidates: Candidates, axes: Mapping[Any, Axis]) -> list[Floats]:
    """For each parameter, its candidates × its entries or labels. What is not set is NaN."""
    n, blocks = count_candidates(candidates), []
    for name, parameter in model.parameters().items():
        values = candidates.get(name)
        if values is None:
            values = np.full(n, 1.0 if parameter.shares or parameter.direction else np.nan)
        if parameter.per:
            values = _by_label(model, name, values, find_axis(parameter.per, axes, model).labels)
        values = values.reshape(n, -1)
        if parameter.shares or parameter.direction:
            size = np.linalg.norm(values, 1 if parameter.shares else 2, axis=1, keepdims=True)
            with np.errstate(invalid="ignore"):  # a candidate that is all zeros loses
                values = values / size
        blocks.append(values)
    return blocks


def parameter_places(
    model: Any, widths: tuple[int, ...], axes: Mapping[Any, Axis], n_groups: int
) -> tuple[Ints, Ints]:
    """The `columns` and `places` of the engine's `Jobs`, for blocks of those widths."""
    shapes, columns, first = [], [np.zeros((n_groups, 0), np.int64)], 0
    for (name, parameter), width in zip(model.parameters().items(), widths, strict=True):
        own = find_axis(parameter.per or width, axes, model).own
        columns.append(first + np.maximum(own, 0).repeat(n_groups // len(own), axis=0))
        shapes.append((name, own.shape[1:] if parameter.vector else ()))
        first += width
    return np.hstack(columns), lay_out(tuple(shapes)).places


def _by_label(model: Any, name: str, values: Floats, labels: list[str]) -> Floats:
    """A vector's candidates, with a column for each label.

    The model gives one number for all, a sequence in order, or a mapping. Where the parameter's
    default is a number, that serves for what a mapping leaves out, and for the label's entry.
    """
    if values.ndim == 1:
        return values[:, None].repeat(len(labels), axis=1)
    given, default = getattr(model, name), getattr(type(model), name, None)
    if isinstance(given, tuple) and len(given) == len(labels):
        return values
    named, optional = isinstance(given, Mapping), isinstance(default, float)
    keys = list(map(spelling, given)) if named else labels[: len(given)]
    may_lack = len(labels) if named else model.parameters()[name].per == "feature"
    complete = len(keys) >= len(labels) - may_lack * optional
    if len(keys) != len(given) or not set(keys) <= set(labels) or not complete:
        listed = ", ".join(filter(None, labels))  # without a label, its name is empty
        unknown = "".join(f"; no trial has {key!r}" for key in keys if key not in labels)
        raise InputError(f"{name} must have an entry for each of {listed}, not {given}{unknown}")
    full = np.full((len(values), len(labels)), default if optional else 0.0)
    full[:, [labels.index(key) for key in keys]] = values
    return full
