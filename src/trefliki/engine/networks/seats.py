"""Letting a network play its seats in compiled code, without a way through Python for each move."""

from collections.abc import Callable
from typing import Any

from trefliki.arrays import Ints
from trefliki.compiling import inlined
from trefliki.engine.engine import Engine
from trefliki.engine.rows import CORNER, LEGAL
from trefliki.rules.options import PackedRules
from trefliki.rules.rules import player_at
from trefliki.system.threads import in_parts


def play_seats(
    play: Callable[..., bool],
    network: Callable[[], tuple[Any, ...]],
    engine: Engine,
    games: Ints,
    seated: Ints,
    number: int,
) -> None:
    """Play some games on, while each waits for a player who is `seated` as `number`.

    `play` returns False if a tape ran out. `network` gives its arrays for the calling thread.
    """

    def play_part(some: slice) -> bool:
        arrays = engine.rows, engine.tapes, engine.tallies, engine.deciders
        return play(*arrays, games[some], seated, number, *network(), engine.bare)

    while not all(in_parts(engine.threads, len(games), play_part)):
        engine.lengthen_tapes()
        engine.advance(games)


@inlined
def waits_for(number: int, rows: Ints, game: int, seated: Ints, rules: PackedRules) -> bool:
    player = player_at(rows[game, CORNER], rules)
    return bool(rows[game, LEGAL] and seated[game, player] == number)
