"""`WIDTH` numbers as one value in compiled code. numba alone would not keep them in registers.

Vectors of one type add, subtract, multiply and divide. A place in an array is an index or a tuple
of them, and `WIDTH` elements must follow it. Results are the same on every processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 32
SQUARE = 8  # The side of what `transpose` turns.

Vector = Any


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


class _Code:
    """Writes the instructions of one call."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder = context, builder
        self.kinds, self.values = signature.args, values

    def pointer(self, argument: int, width: int = WIDTH, rows_on: int = 0) -> Any:
        """To the elements of an array argument, at the place that the next argument gives."""
        context, builder = self.context, self.builder
        (kind, place), (value, at) = self.kinds[argument:][:2], self.values[argument:][:2]
        is_tuple = isinstance(place, types.BaseTuple)
        indices = (
            zip(cgutils.unpack_tuple(builder, at), place, strict=True)
            if is_tuple
            else [(at, place)]
        )
        first = [context.cast(builder, index, its_kind, types.intp) for index, its_kind in indices]
        first[0] = builder.add(first[0], first[0].type(rows_on))
        array = context.make_array(kind)(context, builder, value)
        if context.enable_boundscheck:
            last = [*first[:-1], builder.add(first[-1], first[-1].type(width - 1))]
            cgutils.get_item_pointer(context, builder, kind, array, last, boundscheck=True)
        pointer = cgutils.get_item_pointer(context, builder, kind, array, first)
        vector = ir.VectorType(context.get_value_type(kind.dtype), width)
        return builder.bitcast(pointer, vector.as_pointer())

    def vector(self, argument: int, dtype: Any) -> Any:
        """A vector or a number as a vector of some type. Fractions round to the nearest."""
        builder, kind, value = self.builder, self.kinds[argument], self.values[argument]
        wanted = ir.VectorType(self.context.get_value_type(dtype), WIDTH)
        if not isinstance(kind, _Vector):
            number = self.context.cast(builder, value, kind, dtype)
            return self.shuffled(
                builder.insert_element(wanted(None), number, ir.IntType(32)(0)), None, [0] * WIDTH
            )
        if kind.dtype == dtype:
            return value
        grows, to_float = dtype.bitwidth > kind.dtype.bitwidth, dtype in types.real_domain
        if kind.dtype not in types.real_domain:
            return (builder.sitofp if to_float else builder.sext if grows else builder.trunc)(
                value, wanted
            )
        if to_float:
            return (builder.fpext if grows else builder.fptrunc)(value, wanted)
        rounded = self.call(f"llvm.rint.v{WIDTH}f{kind.dtype.bitwidth}", value)
        return builder.fptosi(rounded, wanted)

    def compared(self, sign: str, one: Any, other: Any) -> Any:
        is_whole = isinstance(one.type.element, ir.IntType)
        return (self.builder.icmp_signed if is_whole else self.builder.fcmp_ordered)(
            sign, one, other
        )

    def shuffled(self, one: Any, other: Any, order: list[int]) -> Any:
        mask = ir.VectorType(ir.IntType(32), len(order))(order)
        return self.builder.shuffle_vector(one, other or one, mask)

    def call(self, name: str, *values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [value.type for value in values])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, kind, name), values
        )


def _emitting(result: Any, kinds: Any, emit: Callable[[_Code], Any]) -> Any:
    def generate(context: Any, *call: Any) -> Any:
        value = emit(_Code(context, *call))
        return context.get_dummy_value() if result is types.void else value

    return result(*kinds), generate


@intrinsic
def load(_: Any, array: Any, at: Any) -> Vector:
    return _emitting(
        _Vector(array.dtype), (array, at), lambda code: code.builder.load(code.pointer(0), align=1)
    )


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Vector) -> Any:
    """Converts to the array's type."""

    def emit(code: _Code) -> None:
        code.builder.store(code.vector(2, array.dtype), code.pointer(0), align=1)

    return _emitting(types.void, (array, at, vector), emit)


@intrinsic
def like(_: Any, array: Any, value: Any) -> Vector:
    """A vector, or one number many times, in the type of an array's elements."""
    return _emitting(_Vector(array.dtype), (array, value), lambda code: code.vector(1, array.dtype))


def _picker(sign: str) -> Any:
    def pick(_: Any, one: Vector, other: Vector) -> Vector:
        def emit(code: _Code) -> Any:
            first, second = code.values[0], code.vector(1, one.dtype)
            return code.builder.select(code.compared(sign, first, second), first, second)

        return _emitting(one, (one, other), emit)

    return intrinsic(pick)


larger, smaller = _picker(">"), _picker("<")


@intrinsic
def where_above(_: Any, vector: Vector, bound: Any, then: Vector, otherwise: Vector) -> Vector:
    """In the type of `otherwise`."""

    def emit(code: _Code) -> Any:
        above = code.compared(">", code.values[0], code.vector(1, vector.dtype))
        return code.builder.select(above, code.vector(2, otherwise.dtype), code.values[3])

    return _emitting(otherwise, (vector, bound, then, otherwise), emit)


@intrinsic
def nonzero(_: Any, vector: Vector) -> Any:
    """A word with a bit for each fraction that is not 0."""

    def emit(code: _Code) -> Any:
        flags = code.builder.fcmp_unordered("!=", code.values[0], code.values[0].type(None))
        return code.builder.zext(code.builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))

    return _emitting(types.int64, (vector,), emit)


@intrinsic
def transpose(_: Any, source: Any, source_at: Any, target: Any, target_at: Any) -> Any:
    """Copy a `SQUARE` of one matrix into another, with its rows as columns."""

    def emit(code: _Code) -> None:
        rows = [code.builder.load(code.pointer(0, SQUARE, row), align=1) for row in range(SQUARE)]
        half = SQUARE // 2
        zips = [
            [at + side for at in range(start, start + half) for side in (0, SQUARE)]
            for start in (0, half)
        ]
        for _ in range(SQUARE.bit_length() - 1):
            rows = [
                code.shuffled(rows[at], rows[at + half], order)
                for at in range(half)
                for order in zips
            ]
        for row in range(SQUARE):
            code.builder.store(rows[row], code.pointer(2, SQUARE, row), align=1)

    return _emitting(types.void, (source, source_at, target, target_at), emit)


def _arithmetic(function: Any, whole: str, fractional: str) -> None:
    @type_callable(function)
    def typed(_: Any) -> Any:
        def result(one, other):  # type: ignore[no-untyped-def]  # numba reads the annotations.
            return one if isinstance(one, _Vector) and one == other else None

        return result

    @lower_builtin(function, _Vector, _Vector)
    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_fractional = signature.return_type.dtype in types.real_domain
        return getattr(builder, fractional if is_fractional else whole)(*values)


for _function in (operator.add, operator.iadd):
    _arithmetic(_function, "add", "fadd")
_arithmetic(operator.sub, "sub", "fsub")
_arithmetic(operator.mul, "mul", "fmul")
_arithmetic(operator.truediv, "sdiv", "fdiv")
