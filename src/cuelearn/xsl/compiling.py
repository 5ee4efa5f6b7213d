"""Lets kernels call a word model's methods.

In a kernel, `self` is a named tuple with the model's fields. Its parameters are floats, or lanes
that hold several candidates, and its options compare with text as they do in Python. Each function
here has a Python body, which plain models use, and a compiled form.
"""

import collections
import dataclasses
import functools
import operator
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import models, overload, register_model, typeof_impl
from numba.np.unsafe.ndarray import to_fixed_tuple

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.core.jit import inline
from cuelearn.core.lanes import WIDTH, Vector, as_lanes
from cuelearn.core.random import start_stream
from cuelearn.core.tasks import check_stop


def _compiled(function: Any, **options: Any) -> Callable[[Any], Any]:
    return overload(function, strict=False, jit_options={"forceinline": True}, **options)


class Option(NamedTuple):
    """An option's text, as a checksum, which takes one instruction to compare.

    It knows `self.option == "text"` and nothing else, so users' models get the text itself.
    """

    code: int


class _OptionType(types.NamedUniTuple):
    """A type of our own. Numba finds each of its own types unequal to any text, without a word."""


register_model(_OptionType)(models.UniTupleModel)
typeof_impl.register(Option)(lambda value, context: _OptionType(types.int64, 1, Option))


@_compiled(operator.eq, prefer_literal=True)
def _option_is(option: Any, text: Any) -> Any:
    if isinstance(option, _OptionType) and isinstance(text, types.StringLiteral):
        code = zlib.crc32(text.literal_value.encode())
        return lambda option, text: option.code == code
    return None


@functools.cache
def _tuple_class(model: Any) -> Any:
    parameters = list(model.parameters())
    options = [field.name for field in dataclasses.fields(model) if field.name not in parameters]
    # Numba tells tuple classes apart by name, and a notebook may define a model twice.
    suffix = "" if model.__module__.startswith("cuelearn.") else id(model)
    make: Any = collections.namedtuple
    fields = make(f"{model.__name__}{suffix}", parameters + options)
    # Found as `model.Fields`, so that the cache can store it by name.
    fields.__module__, fields.__qualname__ = model.__module__, f"{model.__qualname__}.Fields"
    fields.model, model.Fields = model, fields
    return fields


def as_tuple(model: Any) -> Any:
    """The model as a kernel takes it. `candidate` fills in the parameters."""
    fields, n = _tuple_class(model.__class__), len(model.parameters())
    options = [getattr(model, name) for name in fields._fields[n:]]
    if model.__module__.startswith("cuelearn."):
        options = [Option(zlib.crc32(v.encode())) if isinstance(v, str) else v for v in options]
    return fields(*[0.0] * n, *options)


def candidate(model: Any, values: Floats) -> Any:
    """The model with these values for its parameters. NaN stands for None."""
    named = zip(model.parameters(), values, strict=False)
    return model.replace({name: value for name, value in named if not np.isnan(value)})


@_compiled(candidate)
def _candidate(model: Any, values: Any) -> Any:
    fields = model.instance_class
    n = len(fields.model.parameters())
    if n == 0:
        return lambda model, values: model
    return lambda model, values: fields(*(to_fixed_tuple(values, n) + model[n:]))


def start(model: Any, M: Floats) -> Any:
    return model.start(M)


def step(model: Any, state: Any, words: Any, objects: Any, rng: Any) -> None:
    check_stop()
    # Copies, which the model may shuffle, and signed, so that it may subtract.
    result = model.step(state, words.astype(int), objects.astype(int), rng)
    if result is not None and result is not state:
        raise InputError(
            f"{type(model).__name__}.step returned a value, which would be lost; "
            "change the state in place, as in M[:] = ..., and return nothing"
        )


def strengths(model: Any, state: Any) -> Floats:
    matrix = model.strengths(state)
    if not isinstance(matrix, np.ndarray) or matrix.ndim != 2:
        raise InputError(
            f"{type(model).__name__} needs a method strengths(self, state) that returns "
            "the word × object matrix"
        )
    return matrix


_compiled(start)(lambda model, M: model.instance_class.model.start)
_compiled(step)(lambda model, state, words, objects, rng: model.instance_class.model.step)
_compiled(strengths)(lambda model, state: model.instance_class.model.strengths)


class _NoDraws:
    """The `rng` of a model that is run only once."""

    def __getattr__(self, name: str) -> Any:
        raise InputError("a model that draws from rng must set stochastic = True")


def learner_rng(model: Any, spare: Any, seed: int, condition: int, run: int) -> Any:
    """The random numbers of one simulated learner."""
    return np.random.default_rng([seed, condition, run]) if model.stochastic else _NoDraws()


@inline
def _restarted(model: Any, spare: Any, seed: int, condition: int, run: int) -> Any:
    start_stream(spare, seed, condition, run)
    return spare


_compiled(learner_rng)(lambda model, spare, seed, condition, run: _restarted)


def by_block(table: Floats) -> Floats:
    """A table of candidates as blocks × parameters. A third axis holds lanes."""
    return table


_compiled(by_block)(lambda table: (lambda t: as_lanes(t)) if table.ndim == 3 else lambda t: t)


def block_size(values: Floats) -> int:
    """The number of candidates that each entry of `values` holds."""
    return 1


@_compiled(block_size)
def _block_size(values: Any) -> Any:
    size = WIDTH if isinstance(values.dtype, Vector) else 1
    return lambda values: size
