"""`WIDTH` numbers as one value in compiled code. numba alone would not keep them in registers.

Vectors of one type add, subtract, multiply and divide. A place in an array is an index or a tuple
of them, and `WIDTH` elements must follow it. Results are the same on every processor.

It is written as numba's guide to low-level extensions describes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 32
SHORT = 8  # The width of what `load_short` gives.
SQUARE = 8  # The side of what `transpose` turns.

Vector = Any


class _Vector(types.Type):
    def __init__(self, dtype: Any, width: int = WIDTH) -> None:
        self.dtype = dtype
        self.width = width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


class _Call:
    """Writes the instructions of one call. Its arguments go by their numbers."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context = context
        self.builder = builder
        self.types = signature.args
        self.values = values
        vectors = [given for given in self.types if isinstance(given, _Vector)]
        self.width = vectors[0].width if vectors else WIDTH

    def pointer(self, argument: int, width: int, rows_on: int = 0) -> Any:
        """To the elements of an array argument, at the place that the next argument gives."""
        context = self.context
        builder = self.builder
        array_type = self.types[argument]
        array = context.make_array(array_type)(context, builder, self.values[argument])
        first = self._indices(argument + 1)
        first[0] = builder.add(first[0], first[0].type(rows_on))
        if context.enable_boundscheck:
            last = [*first[:-1], builder.add(first[-1], first[-1].type(width - 1))]
            cgutils.get_item_pointer(context, builder, array_type, array, last, boundscheck=True)

        pointer = cgutils.get_item_pointer(context, builder, array_type, array, first)
        vector_type = ir.VectorType(context.get_value_type(array_type.dtype), width)
        return builder.bitcast(pointer, vector_type.as_pointer())

    def vector(self, argument: int, dtype: Any) -> Any:
        """A vector or a number as a vector of some type."""
        given = self.types[argument]
        value = self.values[argument]
        wanted = ir.VectorType(self.context.get_value_type(dtype), self.width)
        if isinstance(given, _Vector):
            return self._converted(value, given.dtype, dtype, wanted)
        number = self.context.cast(self.builder, value, given, dtype)
        in_first_place = self.builder.insert_element(wanted(None), number, ir.IntType(32)(0))
        return self.shuffled(in_first_place, in_first_place, [0] * self.width)

    def compared(self, sign: str, one: Any, other: Any) -> Any:
        if isinstance(one.type.element, ir.IntType):
            return self.builder.icmp_signed(sign, one, other)
        return self.builder.fcmp_ordered(sign, one, other)

    def shuffled(self, one: Any, other: Any, order: list[int]) -> Any:
        mask = ir.VectorType(ir.IntType(32), len(order))(order)
        return self.builder.shuffle_vector(one, other, mask)

    def _indices(self, argument: int) -> list[Any]:
        index_types = [self.types[argument]]
        indices = [self.values[argument]]
        if isinstance(index_types[0], types.BaseTuple):
            index_types = list(index_types[0])
            indices = cgutils.unpack_tuple(self.builder, indices[0])
        return [
            self.context.cast(self.builder, index, its_type, types.intp)
            for index, its_type in zip(indices, index_types, strict=True)
        ]

    def _converted(self, vector: Any, source: Any, target: Any, wanted: Any) -> Any:
        """Fractions round to the nearest whole number."""
        builder = self.builder
        if source == target:
            return vector
        grows = target.bitwidth > source.bitwidth
        if source in types.real_domain and target in types.real_domain:
            return builder.fpext(vector, wanted) if grows else builder.fptrunc(vector, wanted)
        if target in types.real_domain:
            return builder.sitofp(vector, wanted)
        if source in types.real_domain:
            name = f"llvm.rint.v{self.width}f{source.bitwidth}"
            signature = ir.FunctionType(vector.type, [vector.type])
            rint = cgutils.get_or_insert_function(builder.module, signature, name)
            return builder.fptosi(builder.call(rint, [vector]), wanted)
        return builder.sext(vector, wanted) if grows else builder.trunc(vector, wanted)


def _emitting(result: Any, argument_types: Any, emit: Callable[[_Call], Any]) -> Any:
    """What an intrinsic returns: its signature, and the function that writes its code."""

    def generate(context: Any, *call: Any) -> Any:
        value = emit(_Call(context, *call))
        return context.get_dummy_value() if result is types.void else value

    return result(*argument_types), generate


def _loader(width: int) -> Any:
    def load(_: Any, array: Any, at: Any) -> Vector:
        def emit(call: _Call) -> Any:
            return call.builder.load(call.pointer(0, width), align=1)

        return _emitting(_Vector(array.dtype, width), (array, at), emit)

    return intrinsic(load)


load = _loader(WIDTH)
load_short = _loader(SHORT)


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Vector) -> Any:
    """Converts to the array's type."""

    def emit(call: _Call) -> None:
        call.builder.store(call.vector(2, array.dtype), call.pointer(0, call.width), align=1)

    return _emitting(types.void, (array, at, vector), emit)


@intrinsic
def like(_: Any, array: Any, value: Any) -> Vector:
    """A vector, or one number many times, in the type of an array's elements."""
    result = _Vector(array.dtype, value.width if isinstance(value, _Vector) else WIDTH)
    return _emitting(result, (array, value), lambda call: call.vector(1, array.dtype))


def _picker(sign: str) -> Any:
    def pick(_: Any, one: Vector, other: Vector) -> Vector:
        def emit(call: _Call) -> Any:
            first = call.values[0]
            second = call.vector(1, one.dtype)
            return call.builder.select(call.compared(sign, first, second), first, second)

        return _emitting(one, (one, other), emit)

    return intrinsic(pick)


larger = _picker(">")
smaller = _picker("<")


@intrinsic
def where_above(_: Any, vector: Vector, bound: Any, then: Vector, otherwise: Vector) -> Vector:
    """In the type of `otherwise`."""

    def emit(call: _Call) -> Any:
        above = call.compared(">", call.values[0], call.vector(1, vector.dtype))
        return call.builder.select(above, call.vector(2, otherwise.dtype), call.values[3])

    return _emitting(otherwise, (vector, bound, then, otherwise), emit)


@intrinsic
def nonzero(_: Any, vector: Vector) -> Any:
    """A word with a bit for each fraction that is not 0."""

    def emit(call: _Call) -> Any:
        zeros = call.values[0].type(None)
        flags = call.builder.fcmp_unordered("!=", call.values[0], zeros)
        return call.builder.zext(
            call.builder.bitcast(flags, ir.IntType(call.width)), ir.IntType(64)
        )

    return _emitting(types.int64, (vector,), emit)


@intrinsic
def transpose(_: Any, source: Any, source_at: Any, target: Any, target_at: Any) -> Any:
    """Copy a `SQUARE` of one matrix into another, with its rows as columns."""

    def emit(call: _Call) -> None:
        rows = [call.builder.load(call.pointer(0, SQUARE, row), align=1) for row in range(SQUARE)]
        # Interleaving the upper rows with the lower ones, log2(SQUARE) times, turns the square.
        half = SQUARE // 2
        interleaved = [at + side for at in range(SQUARE) for side in (0, SQUARE)]
        orders = interleaved[:SQUARE], interleaved[SQUARE:]
        for _ in range(SQUARE.bit_length() - 1):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [
                call.shuffled(upper, lower, order) for upper, lower in pairs for order in orders
            ]
        for row in range(SQUARE):
            call.builder.store(rows[row], call.pointer(2, SQUARE, row), align=1)

    return _emitting(types.void, (source, source_at, target, target_at), emit)


def _define_operator(function: Any, for_integers: str, for_fractions: str) -> None:
    @type_callable(function)
    def typed(_: Any) -> Any:
        def result(one, other):  # type: ignore[no-untyped-def]  # numba reads the annotations.
            return one if isinstance(one, _Vector) and one == other else None

        return result

    @lower_builtin(function, _Vector, _Vector)
    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_fractional = signature.return_type.dtype in types.real_domain
        return getattr(builder, for_fractions if is_fractional else for_integers)(*values)


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.iadd, "add", "fadd")
_define_operator(operator.sub, "sub", "fsub")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.truediv, "sdiv", "fdiv")
