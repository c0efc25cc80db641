"""A game that is arranged by hand: its pawns, its starter and its first throws."""

from collections.abc import Iterable
from typing import Any

from trefliki.engine.engine import Engine
from trefliki.engine.rows import STREAM, put_position
from trefliki.errors import PositionError
from trefliki.inputs.checks import whole_number
from trefliki.inputs.messages import shown
from trefliki.rules.board import SIX, turned
from trefliki.rules.dice import lots
from trefliki.rules.options import Rules
from trefliki.rules.placement import corner_of, sides_of
from trefliki.rules.rules import Position


class SetUp:
    """The arguments of `Game`, checked before any game is touched."""

    def __init__(self, rules: Rules, pawns: Any = None, first: Any = None, dice: Any = ()) -> None:
        if not isinstance(dice, Iterable):
            raise PositionError(f"dice must be a list of throws such as [6, 3], not {shown(dice)}.")
        self._corner = None if first is None else corner_of("first", first, rules)
        self._sides = sides_of(pawns, rules)
        self._dice = [whole_number("A die", die, 1, SIX, PositionError) for die in dice]

    def arrange(self, engine: Engine, game: int) -> None:
        """For a game that was just dealt. Without a `first`, its lot decides."""
        corner = self._corner
        if corner is None:
            starter, _ = lots(engine.rows.item(game, STREAM), engine.rules.players)
            corner = engine.rules.corners[starter]
        put_position(engine.rows, game, Position(turned(self._sides, corner), corner, 0, 0))
        if self._dice:
            engine.script(game, self._dice)
