"""Operations on 64-bit words that give the same answer in Python and in compiled code."""

from typing import Any

from numba import types
from numba.extending import intrinsic, overload

from trefliki.compiling import INLINE, inlined


def count(word: int) -> int:
    """How many bits are set."""
    return word.bit_count()


def wrapped(number: int) -> int:
    """What a signed machine word keeps of a number."""
    return (number + 2**63) % 2**64 - 2**63


def only_if(condition: int, word: int) -> int:
    """`word` or 0. Compiled, it has no branch."""
    return word if condition else 0


@inlined
def lowest(word: int) -> int:
    """The lowest set bit alone."""
    return word & -word


@inlined
def without_lowest(word: int) -> int:
    return word & (word - 1)


@inlined
def lowest_after(word: int, skipped: int) -> int:
    """The lowest set bit, once up to three are skipped. It has no loop to vectorise."""
    word &= word - (skipped > 0)
    word &= word - (skipped > 1)
    word &= word - (skipped > 2)
    return lowest(word)


@inlined
def index_of(bit: int) -> int:
    """The place of a single set bit."""
    return count(bit - 1)


@intrinsic
def _population(context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


@overload(count, jit_options=INLINE)
def _compiled_count(word):  # type: ignore[no-untyped-def]  # numba compares the annotations
    return lambda word: _population(word)


@overload(only_if, jit_options=INLINE)
def _compiled_only_if(condition, word):  # type: ignore[no-untyped-def]
    return lambda condition, word: word & (0 - condition)


@overload(wrapped, jit_options=INLINE)
def _compiled_wrapped(number):  # type: ignore[no-untyped-def]
    return lambda number: number
