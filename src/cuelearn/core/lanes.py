"""Functions for kernels that take floats or lanes alike, and arrays of lanes.

Each Python body says what the function does to one float. The compiled form follows it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from cuelearn.core.arrays import Floats
from cuelearn.core.lane_types import LANES, MASK, WIDTH, call_llvm
from cuelearn.core.llvm_maths import emit_exp, emit_log

_BYTES = 8 * WIDTH
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


def where(condition: Any, a: float, b: float) -> float:
    """`a` if the condition holds, else `b`. Lanes cannot branch, so this is their `if`."""
    return a if condition else b


def any_lane(condition: Any) -> bool:
    """Whether the condition holds in at least one lane."""
    return bool(condition)


def maximum(a: float, b: float) -> float:
    """The larger of the two. A NaN in `a` is kept."""
    return b if a < b else a


def minimum(a: float, b: float) -> float:
    """The smaller of the two. A NaN in `a` is kept."""
    return b if a > b else a


def exp(x: float) -> float:
    """e^x within 2 units in the last place. It is 0 below -708, so it is never a slow denormal."""
    return np.exp(x)


def log(x: float) -> float:
    """The natural logarithm, within 2 units in the last place."""
    return np.log(x)


def sqrt(x: float) -> float:
    """The square root."""
    return np.sqrt(x)


def lane(x: float, i: int) -> float:
    """The float in lane `i`."""
    return x


def zeros(like: Floats, shape: tuple[int, ...]) -> Floats:
    """A new array of floats or of lanes, whichever `like` holds."""
    return np.zeros(shape)


def _number(*given: Any) -> Any:
    return LANES if LANES in given or MASK in given else types.float64


def _compile(function: Any, typer: Callable[..., Any], emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(lambda c, b, s, args: emit(b, *args))


def _unary(x: Any) -> Any:
    return _number(x)(_number(x))


def _binary(a: Any, b: Any) -> Any:
    return _number(a, b)(*[_number(a, b)] * 2)


def _emit_any(builder: Any, mask: Any) -> Any:
    if not isinstance(mask.type, ir.VectorType):
        return mask
    bits = ir.IntType(WIDTH)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


_compile(
    where,
    lambda c, a, b: _number(c, a, b)(MASK if c == MASK else types.bool_, *[_number(c, a, b)] * 2),
    ir.IRBuilder.select,
)
_compile(any_lane, lambda c: types.bool_(MASK if c == MASK else types.bool_), _emit_any)
_compile(maximum, _binary, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), y, x))
_compile(minimum, _binary, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), y, x))
_compile(exp, _unary, emit_exp)
_compile(log, _unary, emit_log)
_compile(sqrt, _unary, lambda b, x: call_llvm(b, "sqrt", x))
_compile(
    lane,
    lambda x, i: types.float64(_number(x), types.intp),
    lambda b, x, i: b.extract_element(x, i) if isinstance(x.type, ir.VectorType) else x,
)


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: Any, meminfo: Any) -> Any:
    """A C-ordered array over `data`."""
    array = context.make_array(kind)(context, builder)
    strides = [cgutils.intp_t(_BYTES if kind.dtype == LANES else 8)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(data, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=meminfo
    )
    return array._getvalue()


@type_callable(zeros)
def _type_zeros(context: Any) -> Any:
    def typer(like: Any, shape: Any) -> Any:
        result = types.Array(like.dtype, len(shape), "C", aligned=like.dtype != LANES)
        return result(like, types.UniTuple(types.intp, len(shape)))

    return typer


@lower_builtin(zeros, types.Array, types.UniTuple)
def _lower_zeros(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    shape = cgutils.unpack_tuple(builder, args[1])
    size = cgutils.intp_t(_BYTES if signature.return_type.dtype == LANES else 8)
    for length in shape:
        size = builder.mul(size, length)
    meminfo = context.nrt.meminfo_alloc_aligned(builder, size, _BYTES)
    data = context.nrt.meminfo_data(builder, meminfo)
    cgutils.memset(builder, data, size, 0)
    return _array(context, builder, signature.return_type, data, shape, meminfo)


@intrinsic
def as_lanes(typing: Any, array: Any) -> Any:
    """View a C-ordered float array, whose last axis is `WIDTH` long, as an array of lanes."""
    if array.layout != "C" or array.dtype != types.float64:
        return None
    result = types.Array(LANES, array.ndim - 1, "C", aligned=False)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(array)(context, builder, args[0])
        shape = cgutils.unpack_tuple(builder, source.shape)[:-1]
        if context.enable_nrt:
            context.nrt.incref(builder, array, args[0])
        return _array(context, builder, result, source.data, shape, source.meminfo)

    return result(array), lower


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Read `array.flat[start : start + WIDTH]` of a C-ordered float array as lanes."""
    if array.layout != "C" or array.dtype != types.float64:
        return None
    return LANES(array, types.intp), lambda c, b, s, args: b.load(_address(c, b, s, args), align=8)


@intrinsic
def store(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """Write lanes to `array.flat[start : start + WIDTH]` of a C-ordered float array."""
    if array.layout != "C" or array.dtype != types.float64:
        return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, LANES), lower


def aligned_zeros(*shape: int) -> Floats:
    """`np.zeros` that starts on a cache line, so that no load of lanes straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + WIDTH)
    skip = -spare.ctypes.data % _BYTES // 8
    return spare[skip : skip + size].reshape(shape)
