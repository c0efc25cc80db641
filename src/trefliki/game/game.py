"""One game, played move by move: a state, its dice, and how it got there."""

from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from trefliki import old_pickles
from trefliki.arrays import Ints
from trefliki.engine.engine import Engine
from trefliki.engine.playing import taped_throw
from trefliki.engine.rows import (
    CORNER,
    DIE,
    GAME_ID,
    LEGAL,
    OPEN_COLUMNS,
    RANDOM_BITS,
    STREAM,
    THROWS,
    position_at,
)
from trefliki.game.history import Throw, after_throw
from trefliki.game.set_up import SetUp
from trefliki.game.state import State, checked_action, move_to, state_at
from trefliki.rules.board import Player
from trefliki.rules.deciders import ALONE, NO_ACTION
from trefliki.rules.dice import draw, seed_key
from trefliki.rules.options import Rules, rules_or_default
from trefliki.rules.placement import Pawns
from trefliki.rules.rules import Position

_PICKLED_COLUMNS = {
    "random_bits": RANDOM_BITS,
    "game_id": GAME_ID,
    "stream": STREAM,
    "throws": THROWS,
}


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
        seed: int | None = None,
        pawns: Sequence[Sequence[int]] | None = None,
        first: int | None = None,
        dice: Iterable[int] = (),
    ) -> None:
        engine = Engine(rules_or_default(rules), 1, taped=True)
        engine.deal(engine.every_game, np.array([seed_key(seed)]), np.array([0]))
        SetUp(engine.rules, pawns, first, dice).arrange(engine, 0)
        self._follow(engine, position_at(engine.rows, 0))
        self._play_on(NO_ACTION)

    @property
    def rules(self) -> Rules:
        """The options of the game."""
        return self._engine.rules

    @property
    def state(self) -> State:
        """The position, without the history and the dice to come."""
        rows = self._engine.rows
        return state_at(self._engine.rules, position_at(rows, 0), rows.item(LEGAL))

    @property
    def pawns(self) -> Pawns:
        """For each player, the progress of each pawn, falling. -1 is the yard."""
        return self.state.pawns

    @property
    def player(self) -> Player:
        """Who must move; the winner once the game is over."""
        return self._engine.rules.corners.index(self._engine.rows.item(CORNER))

    @property
    def die(self) -> int:
        """The throw that waits to be played; 0 once the game is over."""
        return self._engine.rows.item(DIE)

    @property
    def winner(self) -> Player | None:
        """The player who has won, or None while the game runs."""
        return None if self._engine.rows.item(DIE) else self.state.winner

    @property
    def history(self) -> tuple[Throw, ...]:
        """Every throw played so far, the unusable ones too. The waiting one is `die`."""
        history, position = self._told
        tape = self._engine.tapes[0, len(history) : self._engine.rows.item(THROWS)]
        if not len(tape):
            return history

        state = state_at(self.rules, position._replace(die=0))
        latest = []
        for die, landing in map(taped_throw, tape.tolist()):
            thrown = state._position._replace(die=die)
            move = move_to(thrown, landing, self.rules) if landing else ()
            latest.append(Throw(state.player, die, *move))
            state = after_throw(state, latest[-1])
        history += tuple(latest)
        self._told = history, state._position
        return history

    def legal_actions(self) -> list[int]:
        """The legal actions, rising. Empty only when the game is over."""
        return self.state.legal_actions()

    def play(self, action: SupportsIndex) -> None:
        """Move a pawn, then throw on until somebody can move or the game is over.

        Args:
            action: One of `legal_actions()`. Any other raises `IllegalActionError`, and changes
                nothing.
        """
        if not self.die or not self._play_on(checked_action(action)):
            self.state.play(action)  # Which says why not.

    def copy(self, seed: int | None = None) -> "Game":
        """An independent game with the same history.

        Args:
            seed: Gives the copy other dice to come. By default it has the same ones.
        """
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._detach()
        if seed is not None:
            twin._engine.set_next_counter(0, seed_key(seed, "copy"))
        return twin

    __copy__ = copy

    def __repr__(self) -> str:
        return repr(self.state).replace("State", "Game", 1)

    def __getstate__(self) -> dict[str, Any]:
        row = self._engine.rows[0]
        opening = self._opening._replace(die=0)
        return {
            "state": self.state,
            "opening": state_at(self.rules, opening),
            "opening_die": self._opening.die,
            "tape": np.trim_zeros(self._engine.tapes[0], "b").tolist(),
            **{name: row.item(column) for name, column in _PICKLED_COLUMNS.items()},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "tape" not in state:
            self._follow(*old_pickles.game_in(state))
            return
        engine = Engine(state["state"].rules, 1, taped=True)
        engine.script(0, state["tape"])
        engine.rows[:, :OPEN_COLUMNS] = state["state"]._rows
        for name, column in _PICKLED_COLUMNS.items():
            engine.rows[0, column] = state[name]
        self._follow(engine, state["opening"]._position._replace(die=state["opening_die"]))

    @property
    def _rows(self) -> Ints:
        return self._engine.rows[:, :OPEN_COLUMNS]

    def _follow(self, engine: Engine, opening: Position) -> None:
        self._engine = engine
        self._opening = opening
        self._told = (), opening

    def _detach(self) -> None:
        """Go on in an engine of its own."""
        self._engine = self._engine.alone(0)

    def _play_on(self, action: int) -> bool:
        return self._engine.advance(self._engine.every_game, ALONE[action], by_hand=True)


def game_on(engine: Engine, opening: Position | None = None) -> Game:
    """The live view of an engine's one game. Its tape began at `opening`, or else begins here."""
    game = object.__new__(Game)
    game._follow(engine, opening or position_at(engine.rows, 0))
    return game


def opening_of(game: Game) -> State:
    """Where the game started, before its first throw."""
    return state_at(game.rules, game._opening._replace(die=0))


def with_other_dice(game: Game) -> Game:
    """A copy that is safe to show to an agent, since it has other dice to come."""
    twin = game.copy()
    twin._engine.set_next_counter(0, draw(~game._engine.next_counter(0)))
    return twin
