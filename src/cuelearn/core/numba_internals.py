"""All that reaches below Numba's documented interface. Check this file on each new Numba.

It adds a vector type, arrays of vectors, records with methods, and a safe use of Numba's cache.
Models need none of it: `core.lanes` has the functions that they call.
"""

import functools
import operator
import shutil
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import caching, cgutils, compiler_lock, imputils
from numba.core import event as event
from numba.core.errors import NumbaError as NumbaError
from numba.core.errors import UnsupportedBytecodeError as UnsupportedBytecodeError
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_builtin, lower_cast, models, type_callable

from cuelearn.core.tasks import check_stop

WIDTH = 8
"""The number of lanes in which jobs run side by side."""

_ELEMENTS = {"b": types.bool_, "i": types.int64, "f": types.float64}  # each can hold the last


def settings(allocates: bool | None) -> dict[str, Any]:
    """Numba's options. Without `allocates` no references are counted, and None is inherited."""
    return {"no_cfunc_wrapper": True} | ({} if allocates is None else {"_nrt": allocates})


def cache_in(dispatcher: Any, folder: Callable[[], Path]) -> None:
    """Keep a kernel's machine code in a folder, and compile afresh if anything there is amiss.

    Numba neither locks its files nor survives a damaged one.
    """
    compile_ = dispatcher.compile

    @compiler_lock.global_compiler_lock
    def guarded(signature: Any) -> Any:
        from filelock import FileLock

        shared, own = numba.config.CACHE_DIR, folder()
        try:
            with FileLock(own.with_suffix(".lock")):
                numba.config.CACHE_DIR = str(own)
                dispatcher.enable_caching()
                return compile_(signature)
        except (NumbaError, UnsupportedBytecodeError):
            raise
        except Exception:
            shutil.rmtree(own, ignore_errors=True)
            dispatcher._cache = caching.NullCache()
            return compile_(signature)
        finally:
            numba.config.CACHE_DIR = shared

    dispatcher.compile = guarded


@lower_builtin(check_stop)
def _call_python(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """In a kernel, `check_stop()` takes the GIL for a moment, which also lets Ctrl-C through."""
    python = context.get_python_api(builder)
    gil = python.gil_ensure()
    function = python.unserialize(python.serialize_object(check_stop))
    result = python.call_function_objargs(function, [])
    python.decref(function)
    python.decref(result)
    python.gil_release(gil)
    with builder.if_then(cgutils.is_null(builder, result), likely=False):
        context.call_conv.return_exc(builder)
    return context.get_dummy_value()


type_callable(check_stop)(lambda context: lambda: types.none)


class Vector(types.Type):
    """Several Booleans, integers or floats (`kind` b, i or f) in the processor's vector registers.

    A plain number mixes with a vector freely, and stands for itself in every lane.
    """

    def __init__(self, kind: str, width: int = WIDTH) -> None:
        self.kind, self.width = kind, width
        super().__init__(name=f"{_ELEMENTS[kind]} lanes" + ("" if width == WIDTH else f"{width}"))

    def unify(self, context: Any, other: Any) -> Any:
        kind = _kind(other)
        return kind and Vector(max(self.kind, kind, key=list(_ELEMENTS).index), self.width)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if self.unify(context, other) == self else None


def _kind(numba_type: Any) -> str | None:
    plain = {types.Boolean: "b", types.Integer: "i", types.Float: "f"}
    found = next((kind for of, kind in plain.items() if isinstance(numba_type, of)), None)
    return numba_type.kind if isinstance(numba_type, Vector) else found


@extending.register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(_ELEMENTS[vector.kind]).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


def _spread(builder: Any, value: Any, width: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    everywhere = ir.Constant(ir.VectorType(cgutils.int32_t, width), None)
    return builder.shuffle_vector(
        builder.insert_element(empty, value, cgutils.int32_t(0)), empty, everywhere
    )


@lower_cast(types.Number, Vector)
@lower_cast(types.Boolean, Vector)
@lower_cast(types.IntegerLiteral, Vector)
@lower_cast(types.BooleanLiteral, Vector)
@lower_cast(Vector, Vector)
def _to_vector(context: Any, builder: Any, source: Any, target: Vector, value: Any) -> Any:
    if not isinstance(source, Vector):
        value = context.cast(builder, value, source, _ELEMENTS[target.kind])
        return _spread(builder, value, target.width)
    convert = {"bi": builder.zext, "bf": builder.uitofp, "if": builder.sitofp}
    return convert[source.kind + target.kind](value, context.get_value_type(target))


def define(functions: Any, takes: str, gives: str, emit: Any, *, plain: bool = False) -> None:
    """Let some functions take vectors, and with `plain` take numbers too.

    `takes` has the kind of each argument and `gives` that of the result: b, i or f, and a capital
    for one that is never a vector. `emit(builder, *arguments)` writes the LLVM instructions.
    """

    def signature(*given: Any) -> Any:
        widths = [t.width for t in given if isinstance(t, Vector)]
        if not all(map(_kind, given)) or not (widths or plain):
            return None
        result, *wanted = (
            Vector(kind, widths[0]) if widths and kind.islower() else _ELEMENTS[kind.lower()]
            for kind in gives + takes
        )
        pairs = zip(given, wanted, strict=True)
        fits = all(not isinstance(t, Vector) or isinstance(w, Vector) for t, w in pairs)
        fits &= all(_kind(t) == "b" for t, kind in zip(given, takes, strict=True) if kind == "b")
        return result(*wanted) if fits else None

    # Numba reads the number of arguments from the typing function.
    typers = [lambda a: signature(a), lambda a, b: signature(a, b)]
    typer = [*typers, lambda a, b, c: signature(a, b, c)][len(takes) - 1]
    matches = [types.Any if plain or kind.isupper() else Vector for kind in takes]
    for function in functions if isinstance(functions, list) else [functions]:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *matches)(lambda context, builder, _, args: emit(builder, *args))


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """Call an LLVM maths function whose arguments and result are all floats, or all vectors."""
    kind = values[0].type
    suffix = f"v{kind.count}f64" if isinstance(kind, ir.VectorType) else "f64"
    signature = ir.FunctionType(kind, [kind] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


class LaneArray(types.Array):
    """An array whose every entry is a vector of `WIDTH` floats, or one float for a single job.

    Unlike NumPy's, its sums and products make no arrays, so a model may use them during a trial.
    """

    def __init__(self, dtype: Any, ndim: int, layout: str = "C") -> None:
        super().__init__(dtype, ndim, layout, name=f"{ndim}D {layout} of {dtype}", aligned=False)

    def copy(self, dtype: Any = None, ndim: Any = None, layout: Any = None, **_: Any) -> Any:
        return LaneArray(self.dtype, self.ndim if ndim is None else ndim, layout or self.layout)


extending.register_model(LaneArray)(models.ArrayModel)


def _entry_size(array: Any) -> Any:
    return cgutils.intp_t(8 * WIDTH if isinstance(array.dtype, Vector) else 8)


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: Any, **given: Any) -> Any:
    """An array over `data`, in C order. A `step` is the number of entries from row to row."""
    array = context.make_array(kind)(context, builder)
    strides = [size := _entry_size(kind)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    if kind.layout == "A":
        strides[0] = builder.mul(size, given["step"])
    data, strides = builder.bitcast(data, array.data.type), strides[: len(shape)]
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=given.get("meminfo")
    )
    return array._getvalue()


def lower_as(function: Any, definition: Any) -> None:
    """Compile a Python function as `definition(*types)` says: a signature and its instructions.

    This is Numba's `intrinsic`, for a function that also runs as plain Python.
    """
    typer = functools.wraps(function)(lambda *given: definition(*given)[0])
    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(
        lambda context, builder, sig, args: definition(*sig.args)[1](context, builder, sig, args)
    )


def new_zeros(like: Any, shape: Any) -> Any:
    """A new array of floats or of lanes, which starts on a cache line."""
    kind = (LaneArray if isinstance(like.dtype, Vector) else types.Array)(
        like.dtype, len(shape), "C"
    )

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lengths = cgutils.unpack_tuple(builder, args[1])
        size = _entry_size(kind)
        for length in lengths:
            size = builder.mul(size, length)
        meminfo = context.nrt.meminfo_alloc_aligned(builder, size, 8 * WIDTH)
        data = context.nrt.meminfo_data(builder, meminfo)
        cgutils.memset(builder, data, size, 0)
        return _array(context, builder, kind, data, lengths, meminfo=meminfo)

    return kind(like, types.UniTuple(types.intp, len(shape))), lower


def new_counters() -> Any:
    """An array of three integers on the stack, which the compiler can keep in registers."""
    kind = types.Array(types.int64, 1, "C")

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = cgutils.alloca_once(builder, cgutils.intp_t, size=3)
        return _array(context, builder, kind, data, [cgutils.intp_t(3)])

    return kind(), lower


def view_lanes(array: Any) -> Any:
    """View a C-ordered float array, whose last axis is `WIDTH` long, as an array of lanes.

    The view does not keep the array alive.
    """
    flat = array.ndim == 1
    kind = LaneArray(types.float64, 1) if flat else LaneArray(Vector("f"), array.ndim - 1)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(array)(context, builder, args[0])
        shape = cgutils.unpack_tuple(builder, source.shape)[: kind.ndim]
        return _array(context, builder, kind, source.data, shape)

    return kind(array) if (array.layout, array.dtype) == ("C", types.float64) else None, lower


class _Wrapped(types.Type):
    """A tuple under another type, which so can have operations and attributes of its own."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = types.Tuple([types.unliteral(value) for value in values])
        super().__init__(name=f"{type(self).__name__}{self.values}")

    def pack(self, context: Any, builder: Any, values: Sequence[Any]) -> Any:
        return cgutils.pack_struct(builder, [context.make_tuple(builder, self.values, values)])


class _WrappedModel(models.StructModel):
    def __init__(self, manager: Any, wrapped: _Wrapped) -> None:
        super().__init__(manager, wrapped, [("values", wrapped.values)])


class _LaneIndex(_Wrapped):
    """An index such as `[winner, u]`, in which each lane may name another entry."""

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe


extending.register_model(_LaneIndex)(_WrappedModel)


@lower_cast(Vector, _LaneIndex)
@lower_cast(types.BaseTuple, _LaneIndex)
def _to_index(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    alone = isinstance(source, Vector)
    return target.pack(context, builder, [value] if alone else cgutils.unpack_tuple(builder, value))


def _indexing(array: Any, index: Any) -> Any:
    """The types of the index and of the entry, if this is indexing by lanes."""
    index = index.values if isinstance(index, _LaneIndex) else index
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    if Vector("i") not in parts or getattr(array, "ndim", 0) != len(parts):
        return None
    whole = all(_kind(part) == "i" for part in parts)
    return (_LaneIndex(parts), Vector(str(_kind(array.dtype)))) if whole else None


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Each lane's entry. The bounds are always checked, since one lane's NaN is no index."""
    kind, index = signature.args[:2]
    array, parts = context.make_array(kind)(context, builder, args[0]), []
    for axis, part in enumerate(index.values):
        i = context.cast(builder, builder.extract_value(args[1], [0, axis]), part, Vector("i"))
        n = _spread(builder, builder.extract_value(array.shape, axis), WIDTH)
        parts.append(
            i := builder.select(builder.icmp_signed("<", i, i.type(None)), builder.add(i, n), i)
        )
        outside = builder.bitcast(builder.icmp_unsigned(">=", i, n), ir.IntType(WIDTH))
        with builder.if_then(cgutils.is_not_null(builder, outside), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    addresses = []
    for k in map(cgutils.int32_t, range(WIDTH)):
        own = [builder.extract_element(i, k) for i in parts]
        entry = cgutils.get_item_pointer(context, builder, kind, array, own)
        if isinstance(kind.dtype, Vector):
            entry = builder.gep(builder.bitcast(entry, ir.DoubleType().as_pointer()), [k])
        addresses.append(entry)
    return addresses


@type_callable(operator.getitem)
def _type_gather(context: Any) -> Any:
    return lambda array, index: (to := _indexing(array, index)) and to[1](array, to[0])


@lower_builtin(operator.getitem, types.Array, _LaneIndex)
def _gather(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    stored, wanted = signature.args[0].dtype, _ELEMENTS[signature.return_type.kind]
    result = context.get_value_type(signature.return_type)(None)
    for k, address in enumerate(_addresses(context, builder, signature, args)):
        value = builder.load(address)
        if not isinstance(stored, Vector):
            value = context.data_model_manager[stored].from_data(builder, value)
            value = context.cast(builder, value, stored, wanted)
        result = builder.insert_element(result, value, cgutils.int32_t(k))
    return result


@type_callable(operator.setitem)
def _type_scatter(context: Any) -> Any:
    def typer(array: Any, index: Any, value: Any) -> Any:
        to = _indexing(array, index)
        return to and array.mutable and _kind(value) and types.none(array, *to)

    return lambda array, index, value: typer(array, index, value) or None


@lower_builtin(operator.setitem, types.Array, _LaneIndex, Vector)
def _scatter(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    for k, address in enumerate(_addresses(context, builder, signature, args)):
        builder.store(builder.extract_element(args[2], cgutils.int32_t(k)), address)
    return context.get_dummy_value()


class Choice(types.Type):
    """An option that is text. It is held as its place among `choices`, and so compared quickly."""

    def __init__(self, choices: tuple[str, ...]) -> None:
        self.choices = choices
        super().__init__(name=f"option{choices}")


extending.register_model(Choice)(
    lambda manager, choice: models.PrimitiveModel(manager, choice, cgutils.intp_t)
)


@intrinsic
def place_of(typing: Any, choice: Any) -> Any:
    """An option's place among its choices."""
    return types.intp(choice), lambda context, builder, signature, args: args[0]


class Record(_Wrapped):
    """An object with named arrays, numbers and methods, such as a model or its state.

    Its arrays are views of one block of memory. Subclass it with `record`.
    """

    arrays: dict[str, int]  # the number of axes of each; one without any is read as a number
    growing: Collection[str]  # those arrays whose length is `_in_use[0]`
    others: dict[str, Any]  # the other fields, with the choices of any that is a text option
    frozen: bool  # the numbers are read once, and cannot be set

    def find(self, name: str) -> int:
        return [*self.arrays, *self.others].index(name)


def record(name: str, methods: dict[str, Any], checked: dict[str, bool], *contents: Any) -> Any:
    """A kind of `Record`, with those of its attributes in turn as `contents`.

    `checked` says of each method whether its indices are checked.
    """
    kind = type(name, (Record,), dict(zip(Record.__annotations__, contents, strict=True)))
    extending.register_model(kind)(_WrappedModel)
    for method, function in methods.items():
        options = {"forceinline": True, "boundscheck": checked[method], **settings(None)}

        def implementation(*args: Any, _function: Any = function, **kwargs: Any) -> Any:
            return _function

        implementation.__signature__ = numba.core.utils.pysignature(function)  # type: ignore
        extending.overload_method(kind, method, strict=False, jit_options=options)(implementation)
    return kind


def _keep_loops_short(builder: Any) -> None:
    """A model's loops run over a few dimensions or categories, which unrolling only slows."""
    builder.function.attributes.add("optsize")


def define_record(function: Any, kind_of: Callable[[Any], Any]) -> None:
    """Compile `function(model, memory, places, others)` as making the record `kind_of(model)`.

    `places` lists, for each array in turn, its first entry, its step from row to row and its shape.
    """

    def typer(model: Any, memory: Any, places: Any, others: Any) -> Any:
        kind = kind_of(model.instance_class)
        views = [
            LaneArray(memory.dtype, ndim, "A" if name in kind.growing else "C")
            for name, ndim in kind.arrays.items()
        ]
        return kind([*(v.dtype if kind.frozen and not v.ndim else v for v in views), *others])

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        made, values = signature.return_type, []
        _keep_loops_short(builder)
        memory = context.make_array(signature.args[1])(context, builder, args[1]).data
        places = context.make_array(signature.args[2])(context, builder, args[2]).data
        for ndim, view in zip(made.arrays.values(), made.values, strict=False):
            first, step, *shape = (
                builder.load(cgutils.gep(builder, places, i)) for i in range(2 + ndim)
            )
            places, data = cgutils.gep(builder, places, 2 + ndim), builder.gep(memory, [first])
            if isinstance(view, types.Array):
                values.append(_array(context, builder, view, data, shape, step=step))
            else:
                values.append(builder.load(data, align=8))
        whole = made.pack(context, builder, [*values, *cgutils.unpack_tuple(builder, args[3])])
        return imputils.impl_ret_borrowed(context, builder, made, whole)

    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(lower)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Record

    def generic_resolve(self, owner: Record, name: str) -> Any:
        if name not in owner.arrays and name not in owner.others:
            return None
        stored = owner.values[owner.find(name)]
        if owner.others.get(name):
            return Choice(owner.others[name])
        return stored.dtype if getattr(stored, "ndim", 1) == 0 else stored


def _field(context: Any, builder: Any, owner: Record, value: Any, name: str) -> tuple[Any, Any]:
    """A field as it is stored and, if it is an array, that array's parts."""
    kind, stored = (
        owner.values[owner.find(name)],
        builder.extract_value(value, [0, owner.find(name)]),
    )
    is_array = isinstance(kind, types.Array)
    return stored, context.make_array(kind)(context, builder, stored) if is_array else None


@extending.lower_getattr_generic(Record)
def _get(context: Any, builder: Any, owner: Record, value: Any, name: str) -> Any:
    _keep_loops_short(builder)
    stored, array = _field(context, builder, owner, value, name)
    if array is not None and owner.arrays.get(name) == 0:
        return builder.load(array.data, align=8)
    if name in owner.growing:
        length = builder.load(_field(context, builder, owner, value, "_in_use")[1].data)
        array.shape = builder.insert_value(array.shape, length, 0)
        for axis in range(1, owner.arrays[name]):
            length = builder.mul(length, builder.extract_value(array.shape, axis))
        array.nitems, stored = length, None
    stored = array._getvalue() if stored is None else stored
    return imputils.impl_ret_borrowed(context, builder, owner.values[owner.find(name)], stored)


def _copy_into(array: Any, values: Any) -> None:
    if array.shape != values.shape:
        raise IndexError
    for index in np.ndindex(array.shape):
        array[index] = values[index]


@extending.lower_setattr_generic(Record)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> Any:
    owner, given = signature.args
    if owner.frozen or name not in owner.arrays:
        raise NumbaError(f"{name} cannot be replaced; only the state's variables can")
    if owner.arrays[name]:  # as in `s.w *= 0.9`, or a copy of another array
        return context.compile_internal(
            builder,
            _copy_into,
            types.none(owner.values[owner.find(name)], given),
            [_get(context, builder, owner, args[0], name), args[1]],
        )
    value = context.cast(builder, args[1], given, owner.values[owner.find(name)].dtype)
    builder.store(value, _field(context, builder, owner, args[0], name)[1].data, align=8)


# Rows of a C-ordered float array as vectors of any width, which is the length of the tuple `like`.


def _row_address(context: Any, builder: Any, kind: Any, tile: Any, i: Any, width: int) -> Any:
    data = context.make_array(kind)(context, builder, tile).data
    start = builder.gep(data, [builder.mul(i, i.type(width))])
    return builder.bitcast(start, ir.VectorType(ir.DoubleType(), width).as_pointer())


@intrinsic
def full(typing: Any, like: Any, value: Any) -> Any:
    """`np.full(len(like), value)`, as a vector."""
    vector = Vector("f", len(like))
    return vector(like, vector), lambda context, builder, signature, args: args[1]


@intrinsic
def row(typing: Any, like: Any, tile: Any, i: Any) -> Any:
    """`tile[i]`, as a vector."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(
            _row_address(context, builder, tile, args[1], args[2], len(like)), align=8
        )

    return Vector("f", len(like))(like, tile, types.intp), lower


@intrinsic
def set_row(typing: Any, tile: Any, i: Any, vector: Any) -> Any:
    """`tile[i] = vector`."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(
            args[2], _row_address(context, builder, tile, args[0], args[1], vector.width), align=8
        )
        return context.get_dummy_value()

    return types.none(tile, types.intp, vector), lower


@intrinsic
def prefetch(typing: Any, array: Any, start: Any) -> Any:
    """Ask the processor to fetch `array.flat[start]` into its cache, for use soon."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(
            _row_address(context, builder, array, args[0], args[1], 1), cgutils.voidptr_t
        )
        i32 = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, i32, i32, i32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, i32(0), i32(3), i32(1)])  # to read, keep, data
        return context.get_dummy_value()

    return types.none(array, types.intp), lower
