"""Networks that play inside the engine, without a way through Python for each move."""

from collections.abc import Callable
from typing import Any

from trefliki.compiling import inlined
from trefliki.compiling.bits import count
from trefliki.engine.engine import Engine
from trefliki.engine.rows import CORNER, LEGAL
from trefliki.game.options import PackedRules
from trefliki.support.arrays import Ints
from trefliki.support.threads import in_parts


def play_with(
    play: Callable[..., bool],
    network: Callable[[], tuple[Any, ...]],
    engine: Engine,
    games: Ints,
    seated: Ints,
    number: int,
) -> None:
    """`play` returns False if a tape ran out. `network` gives its arrays for the calling thread."""

    def part(some: slice) -> bool:
        arrays = engine.rows, engine.tapes, engine.tallies
        return play(*arrays, games[some], seated, number, *network(), engine.packed)

    while not all(in_parts(engine.threads, len(games), part)):
        engine.make_room()
        engine.advance(games)


@inlined
def waits_for(number: int, rows: Ints, game: int, seated: Ints, rules: PackedRules) -> bool:
    player = count(rules.seated & (1 << rows[game, CORNER]) - 1)
    return bool(rows[game, LEGAL] and seated[game, player] == number)
