"""SIMD vectors for Numba, by its low-level extension API. LLVM maps them to whatever the processor has.

A `Vector` holds one float for each of `WIDTH` items, and has a float's arithmetic. So the kernel reads like code
for a single item. A Python number takes the type of the vector beside it, and float32 with float64 gives float64.
The functions here can be called only from compiled code.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 8
_INDEX = ir.IntType(32)
# Callers pass no typing context, though it is the first parameter of each of these functions.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class Vector(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.llvm = ir.VectorType(ir.FloatType() if bits == 32 else ir.DoubleType(), WIDTH)
        super().__init__(f"Vector{bits}")


class Table(types.Type):
    """A place in an array of floats. `table[k]` is the kth vector from there, and `table + n` is n floats on."""

    def __init__(self, bits: int) -> None:
        self.bits, self.vector = bits, Vector(bits)
        self.llvm = self.vector.llvm.element.as_pointer()
        super().__init__(f"Table{bits}")


for _kind in (Vector, Table):
    register_model(_kind)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _broadcast(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), None)
    return _shuffle(builder, builder.insert_element(empty, value, _INDEX(0)), empty, [0] * WIDTH)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, WIDTH), lanes))


def _convert(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if not isinstance(given, Vector):
        scalar = types.float32 if wanted.bits == 32 else types.float64
        return _broadcast(builder, context.cast(builder, value, given, scalar))
    if given == wanted:
        return value
    return (builder.fpext if given.bits < wanted.bits else builder.fptrunc)(value, wanted.llvm)


def _widest(*kinds: Any) -> Any:
    """The type of the most precise vector among these, or None if there is none."""
    bits = [kind.bits for kind in kinds if isinstance(kind, Vector)]
    return Vector(max(bits)) if bits else None


def _converted(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    wanted = _widest(*signature.args)
    return [_convert(context, builder, *each, wanted) for each in zip(values, signature.args, strict=True)]


def _define(function: Callable[..., Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(
            *_converted(context, builder, signature, values), flags=["contract"]
        )

    type_callable(function)(lambda _: lambda first, second: _widest(first, second))
    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _address(builder: Any, table: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(table, ir.VectorType(table.type.pointee, WIDTH).as_pointer()), [index])


type_callable(operator.getitem)(lambda _: lambda table, k: table.vector if isinstance(table, Table) else None)
type_callable(operator.setitem)(
    lambda _: lambda table, k, value: types.none if isinstance(table, Table) else None
)
type_callable(operator.add)(lambda _: lambda table, n: table if isinstance(table, Table) else None)


@lower_builtin(operator.getitem, Table, types.Integer)
def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(builder, *values), align=4)


@lower_builtin(operator.setitem, Table, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = _convert(context, builder, values[2], signature.args[2], signature.args[0].vector)
    builder.store(vector, _address(builder, *values[:2]), align=4)
    return context.get_dummy_value()


@lower_builtin(operator.add, Table, types.Integer)
def _offset(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(values[0], [values[1]])


@intrinsic
def table_of(_: Any, array: Any) -> Any:
    """The start of an array, which the caller must keep alive."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.create_struct_proxy(array)(context, builder, value=values[0]).data

    return Table(array.dtype.bitwidth)(array), lower


@intrinsic
def wide(_: Any, value: Any) -> Any:
    """A vector or a number, as a vector of float64."""
    return Vector(64)(value), lambda context, builder, _, values: _convert(
        context, builder, values[0], value, Vector(64)
    )


@intrinsic
def like(_: Any, value: Any, model: Any) -> Any:
    """A vector or a number, as a vector in the precision of `model`, which is a vector or a table."""
    wanted = Vector(model.bits)
    return wanted(value, model), lambda context, builder, _, values: _convert(
        context, builder, values[0], value, wanted
    )


@intrinsic
def by_precision(_: Any, model: Any, single: Any, double: Any) -> Any:
    """One of two numbers of one type, as `model` holds float32 or float64."""
    chosen = 1 if model.bits == 32 else 2
    return types.unliteral(single)(model, single, double), lambda context, builder, _, values: values[chosen]


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if a < b, and `otherwise` if not, or if either is NaN."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second, *choices = _converted(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", first, second), *choices)

    return _widest(a, b, then, otherwise)(a, b, then, otherwise), lower


@intrinsic
def any_less(_: Any, a: Any, b: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        less = builder.fcmp_ordered("<", *_converted(context, builder, signature, values))
        return builder.icmp_unsigned("!=", builder.bitcast(less, ir.IntType(WIDTH)), ir.IntType(WIDTH)(0))

    return types.boolean(a, b), lower


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, kind = f"llvm.sqrt.v{WIDTH}f{x.bits}", ir.FunctionType(x.llvm, [x.llvm])
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), values)

    return x(x), lower


def _bits(x: Vector) -> tuple[Any, Any, Any, Any]:
    """The integer vector of that size, and in it the mantissa's length, and the bits of 1 and of √½."""
    integers, real = ir.VectorType(ir.IntType(x.bits), WIDTH), np.dtype(f"f{x.bits // 8}")
    numbers = np.finfo(real).nmant, *np.array([1, math.sqrt(0.5)], real).view(f"i{real.itemsize}")
    length, one, root = (ir.Constant(integers, [int(number)] * WIDTH) for number in numbers)
    return integers, length, one, root


@intrinsic
def exponent(_: Any, x: Any) -> Any:
    """The integer e with √½ ≤ x / 2ᵉ < √2, and 2⁻ᵉ."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers, length, one, root = _bits(x)
        e = builder.ashr(builder.sub(builder.bitcast(values[0], integers), root), length)
        scale = builder.bitcast(builder.sub(one, builder.shl(e, length)), x.llvm)
        short = builder.trunc(e, ir.VectorType(_INDEX, WIDTH))  # AVX2 converts no 64-bit integers
        return context.make_tuple(builder, signature.return_type, [builder.sitofp(short, x.llvm), scale])

    return types.UniTuple(x, 2)(x), lower


@intrinsic
def power_of_two(_: Any, x: Any) -> Any:
    """2ᵉ, for the integer e in the lowest bits of x's mantissa."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers, length, one, _ = _bits(x)
        return builder.bitcast(
            builder.add(one, builder.shl(builder.bitcast(values[0], integers), length)), x.llvm
        )

    return x(x), lower


@intrinsic
def gather(_: Any, source: Any, stride: Any, last: Any) -> Any:
    """The floats that lie `stride` apart, as a vector. Lanes past `last` repeat it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, step, end = values
        vector = ir.Constant(source.vector.llvm, None)
        for lane in range(WIDTH):
            place = builder.select(builder.icmp_signed("<", end, end.type(lane)), end, end.type(lane))
            value = builder.load(builder.gep(start, [builder.mul(place, step)]))
            vector = builder.insert_element(vector, value, _INDEX(lane))
        return vector

    return source.vector(source, types.intp, types.intp), lower


@intrinsic
def transpose(_: Any, source: Any, stride: Any, out: Any, out_stride: Any) -> Any:
    """Writes the columns of a square as the rows of another. Each square's rows start its stride apart."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, step, target, target_step = values
        starts = [builder.gep(start, [builder.mul(step, step.type(lane))]) for lane in range(WIDTH)]
        rows = [builder.load(_address(builder, each, _INDEX(0)), align=4) for each in starts]
        for size in (4, 2, 1):  # swap the blocks of this size that lie off the diagonal
            low = [WIDTH + j - size if j & size else j for j in range(WIDTH)]
            for i in (i for i in range(WIDTH) if not i & size):
                pair = rows[i], rows[i + size]
                rows[i], rows[i + size] = (
                    _shuffle(builder, *pair, [j + by for j in low]) for by in (0, size)
                )
        for k, column in enumerate(rows):
            converted = _convert(context, builder, column, source.vector, out.vector)
            place = builder.gep(target, [builder.mul(target_step, step.type(k))])
            builder.store(converted, _address(builder, place, _INDEX(0)), align=4)
        return context.get_dummy_value()

    return types.none(source, types.intp, out, types.intp), lower


@intrinsic
def prefetch(_: Any, place: Any) -> Any:
    """Asks for this place to be brought into the second-level cache. It may lie outside any array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(values[0], ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = builder.module.declare_intrinsic("llvm.prefetch", fnty=kind)
        builder.call(function, [address, _INDEX(0), _INDEX(2), _INDEX(1)])
        return context.get_dummy_value()

    return types.none(place), lower
