"""A strip is one row of a tile of weights, held in vector registers.

Numba does not keep a short row in registers by itself, so these functions for kernels spell out
the vector instructions. A strip's width is part of its type: it is the length of the tuple `like`.
Tiles are C-ordered float arrays of that width.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


class _Strip(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Strip{width}")


def _vector(width: int) -> ir.VectorType:
    return ir.VectorType(ir.DoubleType(), width)


@register_model(_Strip)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, strip: _Strip) -> None:
        super().__init__(manager, strip, _vector(strip.width))


def _spread(builder: Any, value: Any, width: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    first = builder.insert_element(empty, value, cgutils.int32_t(0))
    everywhere = ir.Constant(ir.VectorType(cgutils.int32_t, width), None)
    return builder.shuffle_vector(first, empty, everywhere)


def _address(context: Any, builder: Any, kind: Any, tile: Any, i: Any, width: int) -> Any:
    data = context.make_array(kind)(context, builder, tile).data
    start = builder.gep(data, [builder.mul(i, i.type(width))])
    return builder.bitcast(start, _vector(width).as_pointer())


@intrinsic
def full(typing: Any, like: Any, value: Any) -> Any:
    """`np.full(len(like), value)`."""
    signature = _Strip(len(like))(like, types.float64)
    return signature, lambda context, builder, _, args: _spread(builder, args[1], len(like))


@intrinsic
def row(typing: Any, like: Any, tile: Any, i: Any) -> Any:
    """`tile[i]`."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, tile, args[1], args[2], len(like)), align=8)

    return _Strip(len(like))(like, tile, types.intp), lower


@intrinsic
def set_row(typing: Any, tile: Any, i: Any, strip: Any) -> Any:
    """`tile[i] = strip`."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, tile, args[0], args[1], strip.width)
        builder.store(args[2], address, align=8)
        return context.get_dummy_value()

    return types.none(tile, types.intp, strip), lower


@intrinsic
def axpy(typing: Any, a: Any, x: Any, y: Any) -> Any:
    """`a * x + y`, for a number `a` and two strips."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_vector(x.width), [_vector(x.width)] * 3)
        fma = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{x.width}f64")
        return builder.call(fma, [_spread(builder, args[0], x.width), *args[1:]])

    return x(types.float64, x, y), lower


@intrinsic
def with_column(typing: Any, strip: Any, j: Any, source: Any) -> Any:
    """A copy of `strip` whose column `j` is that of `source`."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        columns = ir.Constant(ir.VectorType(cgutils.int32_t, strip.width), list(range(strip.width)))
        chosen = builder.icmp_unsigned("==", columns, _spread(builder, args[1], strip.width))
        return builder.select(chosen, args[2], args[0])

    return strip(strip, types.uint32, source), lower


@intrinsic
def prefetch(typing: Any, array: Any, start: Any) -> Any:
    """Ask the processor to fetch `array.flat[start]` into its cache, for use soon."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        i32 = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, i32, i32, i32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, i32(0), i32(3), i32(1)])  # to read, keep, data
        return context.get_dummy_value()

    return types.none(array, types.intp), lower
