"""The dice. Each game has its own stream, keyed by the seed and the game's number.

A stream is SplitMix64: a counter that is scrambled into one draw for each throw. No game depends on
any other, so results are the same for every batch size, thread count and worker.
"""

import hashlib
import secrets

from trefliki.compiling import inlined
from trefliki.compiling.bits import wrapped
from trefliki.errors import ArgumentError
from trefliki.inputs.checks import whole_number

_HALF_BITS = 32
_HALF = (1 << _HALF_BITS) - 1

# SplitMix64's constants, written as signed words because compiled code works in int64.
STRIDE = 0x9E3779B97F4A7C15 - (1 << 64)
_FIRST_FACTOR = 0xBF58476D1CE4E5B9 - (1 << 64)
_SECOND_FACTOR = 0x94D049BB133111EB - (1 << 64)


def checked_seed(seed: object) -> int:
    number = whole_number("seed", seed, 0)
    if number.bit_length() > 4096:  # JSON could not hold it.
        raise ArgumentError("seed must have no more than 4,096 bits.")
    return number


def seed_key(seed: int | None, purpose: str = "play") -> int:
    """The key of a seed, or a fresh one. Each purpose gets games of its own from one seed."""
    if seed is None:
        return secrets.randbits(63)
    text = f"{purpose}:{checked_seed(seed):x}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


@inlined
def draw(counter: int) -> int:
    """The counter, scrambled. Each mask undoes the sign that a shift drags in."""
    word = wrapped(counter)
    word = wrapped((word ^ ((word >> 30) & (2**34 - 1))) * _FIRST_FACTOR)
    word = wrapped((word ^ ((word >> 27) & (2**37 - 1))) * _SECOND_FACTOR)
    return word ^ ((word >> 31) & (2**33 - 1))


@inlined
def first_counter(key: int, number: int) -> int:
    """Where the stream of a seed's game `number` starts."""
    return draw(draw(key + number * STRIDE) ^ key)


@inlined
def face(drawn: int) -> int:
    """The die, from the upper half of a draw."""
    return one_of(6, drawn >> _HALF_BITS) + 1


@inlined
def random_bits(drawn: int) -> int:
    """The lower half of a draw: what a random player picks by, without using up dice."""
    return drawn & _HALF


@inlined
def one_of(choices: int, bits: int) -> int:
    """A uniform pick from `range(choices)` by the lower half of some random `bits`."""
    return ((bits & _HALF) * choices) >> _HALF_BITS


@inlined
def lots(counter: int, players: int) -> tuple[int, int]:
    """The two lots drawn before a game's first throw: who starts, and where a learner sits."""
    drawn = draw(counter - STRIDE)
    return one_of(players, drawn >> _HALF_BITS), one_of(players, drawn)
