"""One game, played move by move: a state, its dice, and how it got there."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex

from trefliki.compiling.bits import wrapped
from trefliki.engine.engine import ALONE, NO_ACTION, TAPE_ROOM, Engine
from trefliki.engine.playing import taped_throw
from trefliki.engine.rows import (
    ASK_ALWAYS,
    DECIDER_BITS,
    DIE,
    OPEN_COLUMNS,
    STREAM,
    THROWS,
    position_at,
    put_position,
)
from trefliki.errors import PositionError
from trefliki.game.board import SIX, Corner, Player, Sides, turned
from trefliki.game.dice import STRIDE, Stream, draw, first_counter, lots, seed_key
from trefliki.game.options import Rules
from trefliki.game.placement import Pawns, corner_of, sides_of
from trefliki.game.rules import Position, played
from trefliki.game.state import State, checked_action, move_to, state_at
from trefliki.support.arrays import Ints
from trefliki.support.checks import whole_number
from trefliki.support.messages import shown

_ASK_EVERYONE = sum(ASK_ALWAYS << DECIDER_BITS * corner for corner in range(4))


class Throw(NamedTuple):
    """A throw that has been played. The last four fields are None if it could not be used."""

    player: Player
    die: int
    action: int | None = None
    source: int | None = None  # The pawn's progress before the move; -1 is the yard.
    target: int | None = None  # Its progress after the move.
    captured: Player | None = None  # The player who lost a pawn, if any did.


class Game:
    """A game of Trefliki. It always rests on a legal move: unusable throws are played through.

    Args:
        rules: The options. By default four players and the rule sheet.
        seed: Fixes the dice and the lot for the first throw.
        pawns: A position to start from: for each player, the progress of each pawn.
        first: The player who throws first, in place of the lot.
        dice: The first throws. The seeded die takes over after them.
    """

    _engine: Engine  # Of this one game. An environment may play on it too.
    _opening: Position
    _told: tuple[tuple[Throw, ...], Position]  # The history as last read, and where it led.

    def __init__(
        self,
        rules: Rules | None = None,
        seed: int | Stream | None = None,
        pawns: Sequence[Sequence[int]] | None = None,
        first: int | None = None,
        dice: Iterable[int] = (),
    ) -> None:
        engine = Engine(Rules() if rules is None else rules, 1, room=TAPE_ROOM)
        counter = seed.counter if isinstance(seed, Stream) else first_counter(seed_key(seed), 0)
        engine.rows[0, STREAM] = counter
        opening = set_up(engine, 0, *checked_set_up(engine.rules, pawns, first, dice))
        self._engine, self._opening, self._told = engine, opening, ((), opening)
        self._play_on(NO_ACTION)

    @property
    def rules(self) -> Rules:
        return self._engine.rules

    @property
    def state(self) -> State:
        """The position, without the history and the dice to come."""
        return state_at(self._engine.rules, position_at(self._engine.rows, 0))

    @property
    def pawns(self) -> Pawns:
        """For each player, the progress of each pawn, falling. -1 is the yard."""
        return self.state.pawns

    @property
    def player(self) -> Player:
        """Who must move; the winner once the game is over."""
        return self.state.player

    @property
    def die(self) -> int:
        """The throw that waits to be played; 0 once the game is over."""
        return self._engine.rows.item(DIE)

    @property
    def winner(self) -> Player | None:
        return None if self.die else self.state.winner

    @property
    def history(self) -> tuple[Throw, ...]:
        """Every throw played so far, the unusable ones too. The waiting one is `die`."""
        (history, position), engine, throws = self._told, self._engine, []
        for entry in engine.tapes[0, len(history) : engine.rows[0, THROWS]].tolist():
            die, landing = taped_throw(entry)
            position = position._replace(die=die)
            move = move_to(position, landing, engine.rules) if landing else ()
            throws.append(Throw(engine.rules.corners.index(position.corner), die, *move))
            position = played(position, landing, engine.packed)
        if throws:
            self._told = (*history, *throws), position
        return self._told[0]

    def legal_actions(self) -> list[int]:
        """The legal actions, rising. Empty only when the game is over."""
        return self.state.legal_actions()

    def play(self, action: SupportsIndex) -> None:
        """Move a pawn, then throw on until somebody can move or the game is over."""
        if not self.die or not self._play_on(checked_action(action)):
            self.state.play(action)  # Which says why not.

    def copy(self, seed: int | Stream | None = None) -> "Game":
        """An independent game with the same dice to come, or with a seed, other dice."""
        twin, engine = object.__new__(type(self)), self._engine.alone(0)
        twin.__dict__.update(self.__dict__, _engine=engine)
        if seed is not None:
            counter = seed.counter if isinstance(seed, Stream) else seed_key(seed, "copy")
            throws = engine.rows.item(THROWS)
            engine.tapes[0, throws:] = 0
            engine.rows[0, STREAM] = wrapped(counter - (throws + 1) * STRIDE)
        return twin

    __copy__ = copy

    def __repr__(self) -> str:
        return repr(self.state).replace("State", "Game", 1)

    def _play_on(self, action: int) -> bool:
        return self._engine.advance(self._engine.every_game, ALONE[action], _ASK_EVERYONE) < 0


# What the rest of the package needs of a game, kept off the class that users see.


def checked_set_up(
    rules: Rules, pawns: Any = None, first: Any = None, dice: Any = ()
) -> tuple[Sides, Corner | None, list[int]]:
    """The arguments of `Game`, as `set_up` takes them."""
    if not isinstance(dice, Iterable):
        raise PositionError(f"dice must be a list of throws such as [6, 3], not {shown(dice)}.")
    corner = None if first is None else corner_of("first", first, rules)
    return (
        sides_of(pawns, rules),
        corner,
        [whole_number("A die", die, 1, SIX, PositionError) for die in dice],
    )


def set_up(
    engine: Engine, game: int, sides: Sides, corner: Corner | None, script: list[int]
) -> Position:
    """Arrange a game that was just dealt. The lot decides a missing `corner`."""
    counter, corners = engine.rows.item(game, STREAM), engine.rules.corners
    corner = corners[lots(counter, len(corners))[0]] if corner is None else corner
    put_position(engine.rows, game, opening := Position(turned(sides, corner), corner, 0, 0))
    engine.rows[game, STREAM] = wrapped(counter - len(script) * STRIDE)
    while engine.tapes.shape[1] < len(script):
        engine.make_room()
    engine.tapes[game, : len(script)] = script
    return opening


def game_on(engine: Engine, opening: Position) -> Game:
    """The live view of an engine's one game, whose tape began at `opening`."""
    game = object.__new__(Game)
    game._engine, game._opening, game._told = engine, opening, ((), opening)
    return game


def game_at(rules: Rules, row: Ints, next_counter: int) -> Game:
    """A game without history that rests where a row does, with dice from a counter on."""
    engine = Engine(rules, 1, room=TAPE_ROOM)
    engine.rows[0, :OPEN_COLUMNS] = row[:OPEN_COLUMNS]
    engine.rows[0, STREAM] = wrapped(next_counter - STRIDE)
    return game_on(engine, position_at(engine.rows, 0))


def let_go(game: Game) -> None:
    """Part a live game from its engine, which is about to deal another."""
    game._engine = game._engine.alone(0)


def engine_of(game: Game) -> Engine:
    return game._engine


def opening_of(game: Game) -> State:
    """Where the game started, before its first throw."""
    return state_at(game.rules, game._opening._replace(die=0))


def next_counter(row: Ints) -> int:
    """The counter of the throw after the waiting one."""
    return row.item(STREAM) + (row.item(THROWS) + 1) * STRIDE


def with_other_dice(game: Game) -> Game:
    """A copy that is safe to show to an agent, since it has other dice to come."""
    return game.copy(Stream(draw(~next_counter(game._engine.rows[0]))))


def last_move(game: Game) -> Throw | None:
    """The latest throw in the game's history that moved a pawn."""
    return next((throw for throw in reversed(game.history) if throw.action is not None), None)


def legal_moves(game: Game) -> dict[int, Throw]:
    """What each legal action would add to the history."""
    return {move.action: Throw(game.player, game.die, *move) for move in game.state.moves()}
