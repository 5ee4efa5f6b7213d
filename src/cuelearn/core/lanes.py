"""Arithmetic on lanes: numbers that hold `WIDTH` floats at once, one for each of as many jobs.

Code that is written for floats compiles for lanes too. The operators work, and so do the usual
functions of Python, `math` and NumPy. A comparison gives a Boolean for each lane, which `&`, `|`
and `~` combine and `where` chooses by. `int(x)` gives an index that may differ from lane to lane.

Each Python body here says what the function does to one float. Its compiled form follows.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import overload, overload_method

from cuelearn.core.arrays import Floats
from cuelearn.core.jit import inline
from cuelearn.core.llvm_maths import emit_erfc, emit_exp, emit_log
from cuelearn.core.numba_internals import (
    WIDTH,
    LaneArray,
    Vector,
    call_llvm,
    define,
    lower_as,
    new_zeros,
    view_lanes,
)


def where(condition: Any, a: Any, b: Any) -> Any:
    """`a` if the condition holds, else `b`. Lanes cannot branch, so this is their `if`."""
    return np.float64(a if condition else b)


def any_lane(condition: Any) -> bool:
    """Whether the condition holds in at least one lane. It serves to skip work that none needs."""
    return bool(condition)


def maximum(a: Any, b: Any) -> Any:
    """The larger of the two. A NaN in `a` is kept."""
    return b if a < b else a


def minimum(a: Any, b: Any) -> Any:
    """The smaller of the two. A NaN in `a` is kept."""
    return b if a > b else a


def exp(x: Any) -> Any:
    """e^x within 2 units in the last place. It is 0 below -708, so it is never a slow denormal."""
    return np.exp(x)


def log(x: Any) -> Any:
    """The natural logarithm, within 2 units in the last place."""
    return np.log(x)


def sqrt(x: Any) -> Any:
    """The square root."""
    return np.sqrt(x)


@inline
def normal_cdf(z: Any) -> Any:
    """Φ, the standard normal distribution function. Far tails keep 12 significant digits."""
    return 0.5 * math.erfc(z * -math.sqrt(0.5))


@inline
def cos_of_turns(u: Any) -> Any:
    """cos 2πu for u from 0 to 1. The C library's cosine would take one lane at a time."""
    x, series = 2 * math.pi * (abs(u - 0.5) - 0.25), 1.0
    for n in range(20, 0, -2):  # the Taylor series of sin x, which is the same
        series = 1 - series * x * x * (1 / (n * (n + 1)))
    return x * series


def fma(a: Any, x: Any, y: Any) -> Any:
    """`a * x + y`, in one instruction where the processor has it."""
    return a * x + y


def lane(x: Any, k: Any) -> float:
    """The float in lane `k`."""
    return x


def with_lane(x: Any, k: Any, source: Any) -> Any:
    """`x`, except that lane `k` is that of `source`."""
    return source


def zeros(like: Floats, shape: tuple[int, ...]) -> Floats:
    """A new array of floats or of lanes, whichever `like` holds."""
    return np.zeros(shape)


def as_lanes(array: Floats) -> Floats:
    """A table with a last axis of `WIDTH` floats as an array of lanes. A flat array is as it is."""
    return array


def n_lanes(x: Any) -> int:
    """The number of lanes in a number."""
    return 1


def largest(array: Floats) -> Any:
    """The largest absolute value in a matrix, or NaN if there is one."""
    found = 0.0
    for i in range(array.shape[0]):
        in_row, poison = 0.0, 0.0
        for j in range(array.shape[1]):
            in_row, poison = maximum(in_row, abs(array[i, j])), poison + array[i, j]
        found = maximum(found + 0 * poison, in_row)
    return found


def aligned_empty(*shape: int) -> Floats:
    """`np.empty` that starts on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape)
    spare = np.empty(size + WIDTH)
    skip = -spare.ctypes.data % (8 * WIDTH) // 8
    return spare[skip : skip + size].reshape(shape)


def aligned_zeros(*shape: int) -> Floats:
    """`np.zeros` that starts on a cache line."""
    array = aligned_empty(*shape)
    array.fill(0)
    return array


def _is_vector(value: Any) -> bool:
    return isinstance(value.type, ir.VectorType)


def _emit_any(b: Any, mask: Any) -> Any:
    bits = ir.IntType(mask.type.count if _is_vector(mask) else 1)
    return b.icmp_unsigned("!=", b.bitcast(mask, bits), bits(0))


def _emit_int(b: Any, x: Any) -> Any:
    """What is too large for an integer, NaN included, becomes a number that no array allows."""
    limit = x.type([2.0**62] * x.type.count)
    x = b.select(b.fcmp_ordered("<", call_llvm(b, "fabs", x), limit), x, limit)
    return b.fptosi(x, ir.VectorType(ir.IntType(64), x.type.count))


def _emit_with_lane(b: Any, x: Any, k: Any, source: Any) -> Any:
    if not _is_vector(x):
        return source
    return b.select(b.icmp_unsigned("==", k, k.type(list(range(k.type.count)))), source, x)


def _llvm(name: str) -> Any:
    return lambda b, *values: call_llvm(b, name, *values)


def _floor_divide(b: Any, x: Any, y: Any) -> Any:
    return call_llvm(b, "floor", b.fdiv(x, y))


def _larger(b: Any, x: Any, y: Any) -> Any:
    return b.select(b.fcmp_ordered("<", x, y), y, x)


def _smaller(b: Any, x: Any, y: Any) -> Any:
    return b.select(b.fcmp_ordered(">", x, y), y, x)


for _name, _kind, _emit in [
    ("add", "f", ir.IRBuilder.fadd),
    ("sub", "f", ir.IRBuilder.fsub),
    ("mul", "f", ir.IRBuilder.fmul),
    ("truediv", "f", ir.IRBuilder.fdiv),
    ("floordiv", "f", _floor_divide),
    ("mod", "f", lambda b, x, y: b.fsub(x, b.fmul(y, _floor_divide(b, x, y)))),
    ("and", "b", ir.IRBuilder.and_),
    ("or", "b", ir.IRBuilder.or_),
    ("xor", "b", ir.IRBuilder.xor),
]:
    define([getattr(operator, f"__{i}{_name}__") for i in ("", "i")], _kind * 2, _kind, _emit)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    define(getattr(operator, _name), "ff", "b", lambda b, x, y, s=_sign: b.fcmp_ordered(s, x, y))
define(operator.ne, "ff", "b", lambda b, x, y: b.fcmp_unordered("!=", x, y))
define([operator.invert, operator.not_], "b", "b", ir.IRBuilder.not_)
define(operator.neg, "f", "f", ir.IRBuilder.fneg)
define([float, operator.pos], "f", "f", lambda b, x: x)
define(int, "f", "i", _emit_int)
define([abs, math.fabs, np.abs], "f", "f", _llvm("fabs"))
define([math.floor, np.floor], "f", "f", _llvm("floor"))
define([math.ceil, np.ceil], "f", "f", _llvm("ceil"))
define(math.erfc, "f", "f", emit_erfc)
define([math.isnan, np.isnan], "f", "b", lambda b, x: b.fcmp_unordered("uno", x, x))
for _own, _others, _takes, _emit in [
    (where, [np.where], "bff", ir.IRBuilder.select),
    (maximum, [max], "ff", _larger),
    (minimum, [min], "ff", _smaller),
    (exp, [math.exp, np.exp], "f", emit_exp),
    (log, [math.log, np.log], "f", emit_log),
    (sqrt, [math.sqrt, np.sqrt], "f", _llvm("sqrt")),
    (fma, [], "fff", _llvm("fmuladd")),
    (with_lane, [], "fif", _emit_with_lane),
]:
    define(_own, _takes, "f", _emit, plain=True)
    define(_others, _takes, "f", _emit)
define(n_lanes, "f", "I", lambda b, x: ir.IntType(64)(getattr(x.type, "count", 1)), plain=True)
define(any_lane, "b", "B", _emit_any, plain=True)
define(lane, "fI", "F", lambda b, x, k: b.extract_element(x, k) if _is_vector(x) else x, plain=True)


def _compile(functions: Any, choose: Any) -> None:
    """Compile some functions as what `choose` returns for the types of their arguments."""
    for function in functions if isinstance(functions, list) else [functions]:
        # For the CPU, so that it is tried before Numba's own, which are for any target.
        overload(function, strict=False, target="cpu", jit_options={"forceinline": True})(choose)


def _for_lanes(functions: Any, body: Any) -> None:
    """Compile some functions as `body` wherever an argument is lanes."""
    _compile(
        functions,
        lambda *of: (
            body
            if any(isinstance(t, Vector) for t in of)
            and not any(isinstance(t, LaneArray) for t in of)
            else None
        ),
    )


def _power(x: Any, y: Any) -> Any:
    if not any_lane(y != 2):
        return x * x
    if not any_lane(y != 1):
        return 1.0 * x
    if not any_lane(y != 0.5):
        return sqrt(x)
    sign = where(x < 0, where(y % 2 == 0, 1.0, where(y % 2 == 1, -1.0, np.nan)), 1.0)
    general = where(y == 0, 1.0, sign * exp(y * log(abs(x))))
    # As above, so that no lane's result depends on its neighbours' exponents.
    return where(y == 2, x * x, where(y == 1, x, where(y == 0.5, sqrt(x), general)))


def _lane_by_lane(function: Any) -> Any:
    def body(x: Any) -> Any:
        for k in range(WIDTH):
            x = with_lane(x, k, function(lane(x, k)))
        return x

    return body


def _folded(combine: Any, first: float) -> Any:
    def body(array: Floats) -> Any:
        result = first
        for index in np.ndindex(array.shape):
            result = combine(result, array[index])
        return result

    return body


def _in_place(combine: Any) -> Any:
    """`a *= b` and its like, where `b` is one number, or an array of the same shape."""

    def by_number(a: Floats, b: Any) -> Floats:
        for index in np.ndindex(a.shape):
            a[index] = combine(a[index], b)
        return a

    def by_array(a: Floats, b: Floats) -> Floats:
        if a.shape != b.shape:
            raise IndexError
        for index in np.ndindex(a.shape):
            a[index] = combine(a[index], b[index])
        return a

    return lambda a, b: (
        (by_array if hasattr(b, "ndim") else by_number) if isinstance(a, LaneArray) else None
    )


def _dot(a: Floats, b: Floats) -> Any:
    if a.shape != b.shape:
        raise IndexError
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


lower_as(zeros, new_zeros)
lower_as(as_lanes, view_lanes)
_compile(largest, lambda array: largest)
_for_lanes([operator.pow, operator.ipow, pow, math.pow, np.power], _power)
_for_lanes(np.square, lambda x: x * x)
_for_lanes(np.sign, lambda x: where(x > 0, 1.0, where(x < 0, -1.0, x)))
_for_lanes(np.clip, lambda x, low, high: minimum(maximum(x, low), high))
_compile([np.dot, operator.matmul], lambda a, b: _dot if LaneArray in (type(a), type(b)) else None)
for _name in ("add", "sub", "mul", "truediv", "pow"):
    _compile(getattr(operator, f"i{_name}"), _in_place(getattr(operator, _name)))
_for_lanes(np.maximum, lambda a, b: where(b != b, b, maximum(a, b)))
_for_lanes(np.minimum, lambda a, b: where(b != b, b, minimum(a, b)))
for _name in ("tanh", "sin", "cos", "log1p", "expm1", "log2", "log10", "erf", "lgamma"):
    _spellings = [getattr(module, _name) for module in (math, np) if hasattr(module, _name)]
    _for_lanes(_spellings, _lane_by_lane(_spellings[0]))
for _name, _also, _body in [
    ("sum", (sum,), _folded(operator.add, 0.0)),
    ("max", (max,), _folded(maximum, -math.inf)),
    ("min", (min,), _folded(minimum, math.inf)),
    ("mean", (), lambda array: array.sum() / array.size),
]:
    _choose = (lambda body: lambda a: body if isinstance(a, LaneArray) else None)(_body)
    _compile([getattr(np, _name), *_also], _choose)
    overload_method(LaneArray, _name, strict=False)(_choose)
