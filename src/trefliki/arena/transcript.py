"""Every throw of some games, read back from their tapes."""

from typing import NamedTuple

import numpy as np

from trefliki.agents.agent import NO_ANSWER
from trefliki.compiling import compiled_in_place
from trefliki.compiling.bits import without_lowest
from trefliki.engine.engine import Engine, are_over
from trefliki.engine.playing import Tapes, taped_throw
from trefliki.engine.rows import DIE, LEGAL, OPEN_COLUMNS, THROWS, position_in, put_position
from trefliki.game.actions import action_of
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position, landings, played
from trefliki.support.arrays import Flags, Ints

NO_CHOICE = -1


class Transcript(NamedTuple):
    """One entry for each throw, game by game."""

    games: Ints
    rows: Ints  # The position once the die has fallen, as `Positions` holds it.
    actions: Ints  # NO_CHOICE where the move was forced, or there was none.

    @classmethod
    def of(cls, engine: Engine, openings: Ints) -> "Transcript":
        """A game that was forfeited ends with its waiting throw, and NO_ANSWER."""
        forfeited, made = np.flatnonzero(~are_over(engine.rows)), engine.rows[:, THROWS]
        engine.tapes[forfeited, made[forfeited]] = engine.rows[forfeited, DIE]
        throws = made + ~are_over(engine.rows)
        games = np.repeat(engine.every_game, throws)
        rows, actions = np.zeros((len(games), OPEN_COLUMNS), np.int64), np.empty_like(games)
        _replay(openings, engine.tapes, games, rows, actions, engine.packed)
        actions[np.cumsum(throws)[forfeited] - 1] = NO_ANSWER
        return cls(games, rows, actions)

    def part(self, throws: Flags) -> "Transcript":
        return Transcript(*(column[throws] for column in self))


@compiled_in_place
def _replay(
    openings: Ints, tapes: Tapes, games: Ints, rows: Ints, actions: Ints, rules: PackedRules
) -> None:
    position, throw = position_in(openings, 0), 0
    for at, game in enumerate(games):
        if at and game != games[at - 1]:
            position, throw = position_in(openings, game), 0
        die, landing = taped_throw(tapes[game, throw])
        position, own = (
            Position(position.sides, position.corner, position.misses, die),
            position.sides[0],
        )
        put_position(rows, at, position)
        rows[at, LEGAL] = legal = landings(own, die, rules)
        actions[at] = action_of(own, landing, die) if without_lowest(legal) else NO_CHOICE
        position, throw = played(position, landing, rules), throw + 1
