"""Teaches Numba a number that is `WIDTH` floats at once, held in vector registers.

Lanes add, multiply and compare like floats, and a float mixes with them freely. A comparison
gives a mask, which `&`, `|` and `~` combine. So a rule written for floats also compiles for lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

WIDTH = 8


class _Vector(types.Type):
    scalars: tuple[type, ...]
    element: ir.Type

    def __init__(self) -> None:
        super().__init__(name=type(self).__name__)

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, self.scalars) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, self.scalars) else None


class Lanes(_Vector):
    scalars = (types.Float, types.Integer)
    element = ir.DoubleType()


class Mask(_Vector):
    scalars = (types.Boolean,)
    element = ir.IntType(1)


LANES, MASK = Lanes(), Mask()


@register_model(Lanes)
@register_model(Mask)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _Vector) -> None:
        super().__init__(manager, numba_type, ir.VectorType(numba_type.element, WIDTH))


@lower_cast(types.Float, Lanes)
@lower_cast(types.Integer, Lanes)
@lower_cast(types.IntegerLiteral, Lanes)
@lower_cast(types.Boolean, Mask)
@lower_cast(types.BooleanLiteral, Mask)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    value = context.cast(builder, value, source, types.float64 if target == LANES else types.bool_)
    empty = ir.Constant(ir.VectorType(target.element, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, value, cgutils.int32_t(0))
    everywhere = ir.Constant(ir.VectorType(cgutils.int32_t, WIDTH), None)
    return builder.shuffle_vector(first, empty, everywhere)


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """Call an LLVM maths function whose arguments and result are all floats, or all lanes."""
    kind = values[0].type
    suffix = f"v{WIDTH}f64" if isinstance(kind, ir.VectorType) else "f64"
    signature = ir.FunctionType(kind, [kind] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _define(op: Any, arity: int, takes: _Vector, gives: _Vector, emit: Callable[..., Any]) -> None:
    def fits(*given: Any) -> Any:
        if takes in given and all(t == takes or isinstance(t, takes.scalars) for t in given):
            return gives(*[takes] * arity)
        return None

    typer = (lambda a: fits(a)) if arity == 1 else (lambda a, b: fits(a, b))
    type_callable(op)(lambda context: typer)
    lower_builtin(op, *[type(takes)] * arity)(lambda c, builder, s, args: emit(builder, *args))


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _op in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_op, 2, LANES, LANES, getattr(ir.IRBuilder, _emit))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(
        getattr(operator, _name), 2, LANES, MASK, lambda b, x, y, s=_sign: b.fcmp_ordered(s, x, y)
    )
_define(operator.ne, 2, LANES, MASK, lambda b, x, y: b.fcmp_unordered("!=", x, y))
_define(operator.neg, 1, LANES, LANES, ir.IRBuilder.fneg)
_define(abs, 1, LANES, LANES, lambda b, x: call_llvm(b, "fabs", x))
for _op in (operator.and_, operator.iand):
    _define(_op, 2, MASK, MASK, ir.IRBuilder.and_)
for _op in (operator.or_, operator.ior):
    _define(_op, 2, MASK, MASK, ir.IRBuilder.or_)
_define(operator.invert, 1, MASK, MASK, ir.IRBuilder.not_)
