"""The values that a fit may try: numbers within bounds, shares that sum to 1, and directions."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.fitting.problem import Problem

Bounds = dict[str, tuple[float, float]]
Free = Mapping[str, tuple[float, float] | None] | Iterable[str] | None

_ROUNDING = 1e-12
_USUAL_SHARE = (0.001, 1.0)


class Part(NamedTuple):
    """A free entry of a vector of shares, or all the other entries, which keep their ratios."""

    fractions: dict[str, float]  # of the part, by entry
    low: float
    high: float

    @property
    def moves(self) -> bool:
        return self.high - self.low > _ROUNDING


@dataclass(frozen=True)
class Space:
    """A map from the unit cube, with an axis for each way to move, to parameters."""

    bounds: Bounds  # of the free parameters, as they were asked for
    numbers: Bounds  # of those that stand alone
    vectors: dict[str, tuple[Part, ...]]
    directions: dict[str, Bounds]  # of their entries, before those are scaled to length 1

    @classmethod
    def make(cls, problem: Problem, bounds: Bounds) -> "Space":
        shares = [name for name in bounds if problem.parameter(name).shares]
        vectors = {name: _parts(problem, name, bounds) for name in map(_vector_of, shares)}
        held = {_vector_of(name) for name in problem.model.params if name not in bounds}
        numbers: Bounds = {}
        directions: dict[str, Bounds] = {}
        for name, pair in bounds.items():
            if problem.parameter(name).direction and _vector_of(name) not in held:
                directions.setdefault(_vector_of(name), {})[name] = pair
            elif name not in shares:
                numbers[name] = pair
        return cls(bounds, numbers, vectors, directions)

    @functools.cached_property
    def size(self) -> int:
        """The axes of the cube. A vector of shares has one fewer than it has parts that move."""
        moving = [sum(part.moves for part in parts) for parts in self.vectors.values()]
        alone = sum(map(len, (self.numbers, *self.directions.values())))
        return alone + sum(max(n - 1, 0) for n in moving)

    @property
    def n_params(self) -> int:
        """The degrees of freedom, which the length of a direction is not among."""
        return self.size - len(self.directions)

    @functools.cached_property
    def ranges(self) -> Bounds:
        """What each value of a candidate can reach. A vector with a free entry has all of its."""
        ranges = {}
        for name in self.bounds:
            if name in self.numbers:
                ranges[name] = self.numbers[name]
            elif _vector_of(name) in self.directions:
                low, high = self.bounds[name]
                ranges[name] = (-1.0 if low < 0 else 0.0, 1.0 if high > 0 else 0.0)
            for fractions, low, high in self.vectors.get(_vector_of(name), ()):
                ranges |= {entry: (f * low, f * high) for entry, f in fractions.items()}
        return ranges

    def together(self, name: str) -> list[str]:
        """The values that change when this one does: itself, and the rest of its vector."""
        if name in self.numbers:
            return [name]
        if _vector_of(name) in self.directions:
            return list(self.directions[_vector_of(name)])
        return [entry for part in self.vectors[_vector_of(name)] for entry in part.fractions]

    def values(self, unit: Floats) -> dict[str, Floats]:
        """The candidates at points that are given as axes × points, and clipped to the cube."""
        axes, n = iter(np.clip(unit, 0, 1)), unit.shape[1]
        values = _within(self.numbers, axes)
        for entries in self.directions.values():
            values |= _of_length_one(_within(entries, axes))
        for parts in self.vectors.values():
            for part, share in _divide(parts, axes, n):
                values |= {entry: f * share for entry, f in part.fractions.items()}
        return {name: values[name] for name in self.ranges}

    def at(self, point: Iterable[float]) -> dict[str, float]:
        """The candidate at one point."""
        values = self.values(np.array(list(point), float)[:, None])
        return {name: float(value[0]) for name, value in values.items()}


def named_bounds(free: Any) -> dict[str, Any]:
    """What a user has freed, as names with their bounds or None."""
    if hasattr(free, "items"):  # a DataFrame or a Series of bounds has them too
        return dict(free.items())
    several = isinstance(free, Iterable) and not isinstance(free, str)
    return dict.fromkeys(free if several else [str(free)])


def check_bounds(problem: Problem, free: Free) -> Bounds:
    """The bounds of each free parameter: those given, or else its usual ones."""
    model, bounds = problem.model, {}
    for named, given in named_bounds(free).items():
        for name in [entry for entry in model.params if _vector_of(entry) == named] or [named]:
            bounds[name] = _checked_pair(problem, name, given)
    return bounds


def _checked_pair(problem: Problem, name: str, given: Any) -> tuple[float, float]:
    parameter = problem.parameter(name)
    if parameter.shares:
        parameter = parameter._replace(high=1.0, fit=parameter.fit or _USUAL_SHARE)
    if parameter.direction:
        parameter = parameter._replace(fit=parameter.fit or (-1.0, 1.0))
    pair: Any = parameter.fit if given is None else given
    if np.shape(pair) != (2,):
        raise InputError(f"{name} needs its bounds as (low, high), not {pair!r}")
    what = f"a bound of {name}" + ", which is a share of 1," * parameter.shares
    low, high = (parameter.check(what, value) for value in pair)
    if low >= high:
        raise InputError(
            f"the bounds of {name} are ({low:g}, {high:g}); give (low, high) with low below "
            f"high, both from {parameter.low:g} to {parameter.high:g}"
        )
    return low, high


def _vector_of(name: str) -> str:
    return name.partition("[")[0]


def _within(bounds: Bounds, axes: Iterator[Floats]) -> dict[str, Floats]:
    values = {}
    for name, (low, high) in bounds.items():
        u = next(axes)
        values[name] = np.where(u < 1, np.minimum(low + u * (high - low), high), high)
    return values


def _of_length_one(values: dict[str, Floats]) -> dict[str, Floats]:
    """Zeros point nowhere, so they count as equal entries."""
    x = np.array([*values.values()])
    x[:, ~x.any(axis=0)] = 1.0
    return dict(zip(values, x / np.linalg.norm(x, axis=0), strict=True))


def _parts(problem: Problem, vector: str, bounds: Bounds) -> tuple[Part, ...]:
    entries = {name: x for name, x in problem.model.params.items() if _vector_of(name) == vector}
    parts = [Part({name: 1.0}, *bounds[name]) for name in entries if name in bounds]
    if rest := {name: value for name, value in entries.items() if name not in bounds}:
        total = sum(rest.values())
        least = 1e-9 if problem.parameter(next(iter(rest))).above else 0.0
        fractions = {name: value / (total or 1) for name, value in rest.items()}
        parts.append(Part(fractions, least, 1.0 if total else 0.0))
    least, most = sum(part.low for part in parts), sum(part.high for part in parts)
    if least > 1 + _ROUNDING or most < 1 - _ROUNDING:
        raise InputError(
            f"the entries of {vector} are shares that sum to 1, but within their bounds "
            f"they sum to between {least:g} and {most:g}"
        )
    return _tight(parts)


def _tight(parts: list[Part]) -> tuple[Part, ...]:
    """The parts, each with the bounds that the others' bounds leave to it."""
    least, most = sum(part.low for part in parts), sum(part.high for part in parts)
    tight = []
    for fractions, low, high in parts:
        ends = np.clip([1 - (most - high), 1 - (least - low)], low, high)
        tight.append(Part(fractions, *ends.tolist()))
    return tuple(tight)


def _divide(
    parts: tuple[Part, ...], axes: Iterator[Floats], n: int
) -> Iterator[tuple[Part, Floats]]:
    """Each part in turn takes some of what is left, and leaves enough for those after it."""
    left = np.ones(n)
    waiting = sorted(parts, key=lambda part: part.moves)
    while waiting:
        part = waiting.pop(0)
        low = np.maximum(part.low, left - sum(later.high for later in waiting))
        high = np.minimum(part.high, left - sum(later.low for later in waiting))
        # This quantile of Beta(1, parts waiting) makes an even spread in the cube favour no part.
        u = 1 - (1 - next(axes)) ** (1 / len(waiting)) if part.moves and waiting else 0.0
        share = np.clip(low + u * (high - low), part.low, part.high)
        left = left - share
        yield part, share
