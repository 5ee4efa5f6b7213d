"""A model's named state, and where each variable lies in a job's memory.

The memory is one flat array: first the variables of a fixed size, and then a row for each cluster
or exemplar. So what is in use is always the start of it, however many rows a learner adds.
"""

import functools
import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.lanes import any_lane, where

Axis = str | int


class Variable:
    """One variable of a state. In plain Python it reads and writes the state's memory."""

    def __init__(self, role: str, axes: tuple[Axis, ...]) -> None:
        self.role, self.axes = role, axes

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, state: Any, owner: type) -> Any:
        if state is None:
            return self
        view = state._views[self.name]
        if not self.axes:
            return view[()]
        return view[: state._in_use[0]] if self.axes[0] == state.rows else view


def learned(*axes: Axis) -> Any:
    """Declare a variable that a learner keeps from trial to trial, such as its weights.

    It starts at 0, and is part of a run's final state. With `regressors=True`, its value before
    each trial is a column of the results, unless it has a row for each cluster or exemplar.

    Args:
        *axes: Its shape, which is empty for one number. An axis is `"dimension"`, `"category"`,
            `"feature"` (the dimensions and then the label), `"unit"` (the values of all features),
            a whole number, or the name of a field of the model that holds one. A conditioning model
            also has `"cue"` and `"outcome"`. The state's own `rows` may be the first axis.

    Examples:
        >>> import cuelearn as cl
        >>> class Network(cl.State):
        ...     w = cl.learned("dimension", "category")
        ...     trust = cl.learned()
    """
    return Variable("learned", axes)


def position(*axes: Axis) -> Any:
    """Declare a learned variable that holds stimuli, such as exemplars or clusters' positions.

    It is like `learned`, but the final state gives it in the units and labels of the user's table.

    Examples:
        >>> import cuelearn as cl
        >>> class Memory(cl.State):
        ...     rows = "exemplar"
        ...     stored = cl.position("exemplar", "dimension")
    """
    return Variable("position", axes)


def working(*axes: Axis) -> Any:
    """Declare a variable that is worked out anew on each trial, such as an activation.

    The axes are as for `learned`. What `respond` leaves there, `update` can use.

    Examples:
        >>> import cuelearn as cl
        >>> class Network(cl.State):
        ...     output = cl.working("category")
    """
    return Variable("working", axes)


def reported(*axes: Axis, always: bool = False) -> Any:
    """Declare a working variable whose value after each trial is a column of the results.

    Args:
        *axes: As for `learned`, without the state's `rows`.
        always: Whether it is reported on every run, and not only with `regressors=True`.

    Examples:
        >>> import cuelearn as cl
        >>> class Network(cl.State):
        ...     surprise = cl.reported(always=True)
    """
    return Variable("column" if always else "regressor", axes)


class OutOfRoom(Exception):
    """A learner has more rows than its memory holds. The driver repeats its job with more."""


class State:
    """The base of a model's state, whose class attributes declare its variables.

    Attributes:
        rows: The name of the axis that grows, such as `"cluster"`, if there is one.
        n_rows: The number of rows that the learner has. In lanes an array may be longer, since it
            serves other learners too, so row `j` must count only where `j < n_rows`.
    """

    rows: ClassVar[str | None] = None
    n_rows = reported()

    _views: dict[str, Floats]
    _memory: Floats
    _in_use: Ints  # the rows that any lane has, the entries of the memory in use, and a row's size

    def __init__(self, views: dict[str, Floats], memory: Floats, in_use: Ints) -> None:
        vars(self).update(_views=views, _memory=memory, _in_use=in_use)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._views:
            raise InputError(f"the state has no variable {name!r}; declare it in the class State")
        (getattr(self, name) if self._views[name].ndim else self._views[name])[...] = value

    def add_row(self, wanted: Any) -> Any:
        """Add a row of zeros where `wanted` is true, and return the index of the last row."""
        in_use, memory = self._in_use, self._memory
        self.n_rows += where(wanted, 1, 0)
        used = wanted & (self.n_rows <= in_use[0])  # by another lane, so it may have been written
        first = where(used, in_use[1] - (in_use[0] + 1 - self.n_rows) * in_use[2], 0)
        for i in range(in_use[2] if any_lane(used) else 0):
            memory[int(first + i)] = where(used, 0.0, memory[int(first + i)])
        if any_lane(self.n_rows > in_use[0]):
            if in_use[1] + in_use[2] > len(memory):
                raise OutOfRoom
            for i in range(in_use[1], in_use[1] + in_use[2]):
                memory[i] = 0.0
            in_use[0] += 1
            in_use[1] += in_use[2]
        return int(self.n_rows - 1)

    @classmethod
    @functools.cache
    def variables(cls) -> dict[str, Variable]:
        """The variables by name, a base class's first."""
        members = {name: v for base in reversed(cls.__mro__) for name, v in vars(base).items()}
        return {name: v for name, v in members.items() if isinstance(v, Variable)}


class Layout(NamedTuple):
    """Where some arrays lie in a flat memory."""

    places: Ints  # for each in turn: its first entry, its step from row to row, and its shape
    slots: dict[str, Ints]  # each one's entries, counted within a row if it has rows
    growing: frozenset[str]
    n_fixed: int
    row_size: int


@functools.lru_cache(256)
def lay_out(shapes: tuple[tuple[str, tuple[int | None, ...]], ...]) -> Layout:
    """Place arrays, given by name and shape. A first axis of None is the one that grows."""
    sizes = {name: math.prod(n for n in shape if n is not None) for name, shape in shapes}
    row_size = sum(sizes[name] for name, shape in shapes if None in shape)
    n_fixed, places, taken = sum(sizes.values()) - row_size, [], [0, 0]
    slots: dict[str, Ints] = {}
    for name, shape in shapes:
        grows = None in shape
        places += [taken[grows] + n_fixed * grows, row_size * grows, *(n or 0 for n in shape)]
        slots[name] = np.arange(taken[grows], taken[grows] + sizes[name])
        taken[grows] += sizes[name]
    growing = frozenset(name for name, shape in shapes if None in shape)
    return Layout(np.array(places, np.int64), slots, growing, n_fixed, row_size)


def lay_out_state(state: type[State], sizes: Mapping[Axis, int]) -> Layout:
    """Place a state's variables, given the length of each axis."""
    shapes = []
    for name, variable in state.variables().items():
        shape = tuple(None if axis == state.rows else sizes[axis] for axis in variable.axes)
        if None in shape[variable.role not in ("column", "regressor") :]:
            raise InputError(
                f"{state.rows!r} can only be the first axis of {name}, and cannot be reported"
            )
        shapes.append((name, shape))
    return lay_out(tuple(shapes))


def views(n_axes: Mapping[str, int], memory: Floats, places: Ints) -> dict[str, Floats]:
    """The arrays at `places`, as plain Python sees them."""
    found, numbers = {}, iter(places.tolist())
    for name, ndim in n_axes.items():
        first, step, *shape = (next(numbers) for _ in range(2 + ndim))
        size = math.prod(shape[bool(step) :])
        if step:
            n = max(len(memory) - first - size + step, 0) // step
            rows = np.lib.stride_tricks.as_strided(memory[first:], (n, size), (8 * step, 8))
            found[name] = rows.reshape(n, *shape[1:])
        else:
            found[name] = memory[first : first + size].reshape(shape)
    return found
