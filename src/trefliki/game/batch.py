"""Many games with every seat under the caller's control: for self-play loops and search."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trefliki.engine.baselines import BASELINES
from trefliki.engine.engine import NO_ACTION, Engine, are_over
from trefliki.engine.rows import ASK_ALWAYS, THROWS
from trefliki.errors import ArgumentError, IllegalActionError
from trefliki.game.board import ACTIONS
from trefliki.game.game import Game, game_at, next_counter
from trefliki.game.options import Rules
from trefliki.game.positions import Positions, rows_of
from trefliki.game.seeding import Seeding
from trefliki.game.state import row_of
from trefliki.support.arrays import Flags, Ints
from trefliki.support.checks import count_of, whole_number
from trefliki.support.messages import shown, unknown


class Batch(Positions):
    """`size` games that are stepped together. Like a `Game`, each rests on a legal move.

    A seed gives slot `i` the same games for any `size` and any `threads`. The first game of
    slot 0 is `Game(rules, seed)`.
    """

    def __init__(self, rules: Rules, size: int, seed: int | None = None, threads: int = 1) -> None:
        size = count_of("size", size)
        self._engine = Engine(rules, size, count_of("threads", threads, 1024))
        self._seeding = Seeding(size)
        self._seeding.start(seed, self._engine.every_game)
        self.rules = rules
        self.reset()

    @classmethod
    def after(
        cls, game: Game, action: int, size: int, seed: int | None = None, threads: int = 1
    ) -> "Batch":
        """`size` futures of a game once `action` is played, each with dice of its own."""
        if not isinstance(game, Game):
            raise ArgumentError(f"Batch.after takes a Game, not {shown(game)}.")
        after = row_of(game.state.play(action))
        return cls(game.rules, size, seed, threads)._starting_at(after)

    @staticmethod
    def of(positions: Positions, seed: int | None = None) -> "Batch":  # type: ignore[override]
        """A game from each of some positions, with fresh dice after the waiting throw."""
        given = positions if isinstance(positions, Positions) else Positions.of(positions)
        return Batch(given.rules, len(given), seed)._starting_at(rows_of(given))

    def _starting_at(self, rows: Ints) -> "Batch":
        engine = self._engine
        engine.deal(engine.every_game, self._seeding.keys, self._seeding.numbers)
        engine.place(engine.every_game, rows)
        self._open(engine.every_game)
        return self

    @property
    def _rows(self) -> Ints:  # type: ignore[override]
        return self._engine.rows

    @property
    def positions(self) -> Positions:
        """The games as they stand, without the dice to come."""
        return self[:]

    @property
    def over(self) -> Flags:
        """(size,): which games have ended."""
        return are_over(self._rows)

    @property
    def winners(self) -> Ints:
        """(size,): the winner of each game, or -1 while it runs."""
        return np.where(self.over, self.players, -1)

    @property
    def throws(self) -> Ints:
        """(size,): the throws played in each game, the unusable ones too."""
        return self._rows[:, THROWS].copy()

    def step(self, actions: ArrayLike) -> None:
        """Play one action in each game. Games that are over ignore theirs.

        Raises `IllegalActionError` if any action is not legal, and then no game has changed.
        """
        chosen = action_array(actions, len(self), ignored=self.over)
        if (game := self._engine.advance(self._engine.every_game, chosen)) >= 0:
            raise IllegalActionError(
                f"Action {chosen[game]} is not legal in game {game}, where the legal actions are "
                f"{self.game(game).legal_actions()}. No game has changed. "
                "Choose among action_masks()."
            )

    def play_out(self, baselines: str | Sequence[str] = "random") -> Ints:
        """Let a baseline, or one for each player, finish every game. Returns `winners`."""
        names = [baselines] * self.rules.players if isinstance(baselines, str) else baselines
        if not isinstance(names, Sequence) or len(names) != self.rules.players:
            raise ArgumentError(
                f"Name one baseline, or {self.rules.players}: one a player, not {shown(names)}."
            )
        for name in names:
            if not isinstance(name, str) or name.lower() not in BASELINES:
                raise ArgumentError(unknown("baseline", name, BASELINES))
        every_game = self._engine.every_game
        self._engine.seat(every_game, np.array([BASELINES[name.lower()] for name in names]))
        self._engine.advance(every_game)
        return self.winners

    def reset(self, where: ArrayLike | None = None) -> None:
        """Deal the next game in every slot, or where a boolean array says, such as `over`."""
        games = marked_games("where", where, len(self))
        self._seeding.deal(self._engine, games)
        self._open(games)

    def game(self, index: int) -> Game:
        """One game as a `Game` without history, which goes on with the same dice."""
        row = self._rows[whole_number("index", index, -len(self), len(self) - 1)]
        return game_at(self.rules, row, next_counter(row))

    def copy(self) -> "Batch":
        """An independent batch that continues with the same dice."""
        return copy.deepcopy(self)

    def _open(self, games: Ints) -> None:
        self._engine.seat(games, np.full(self.rules.players, ASK_ALWAYS))
        self._engine.advance(games)


def marked_games(name: str, where: ArrayLike | None, size: int) -> Ints:
    """The games that a boolean array marks, or without one, all."""
    marked = np.ones(size, bool) if where is None else np.asarray(where)
    if marked.dtype != bool or marked.shape != (size,):
        raise ArgumentError(
            f"{name} must be a boolean array of shape ({size},), with True for each game to deal, "
            f"not {marked.dtype} of shape {marked.shape}."
        )
    return marked.nonzero()[0]


def action_array(actions: Any, size: int, ignored: Flags | Ints) -> Ints:
    """One action for each of `size` games: inside the action space, or NO_ACTION if `ignored`."""
    try:
        array = np.asarray(actions)
    except ValueError:  # A ragged list.
        array = np.empty(0, object)
    if array.shape != (size,) or array.dtype.kind not in "iu":
        raise ArgumentError(
            f"Expected an integer array of shape ({size},), with one action for each game, "
            f"not {array.dtype} of shape {array.shape}. No game has changed."
        )
    chosen = array.astype(np.int64)
    chosen[ignored] = 0
    if chosen.view(np.uint64).max() >= ACTIONS:
        game = chosen.view(np.uint64).argmax()
        raise IllegalActionError(
            f"Action {array[game]} for game {game} is outside the action space, which is 0 to "
            f"{ACTIONS - 1}. No game has changed."
        )
    chosen[ignored] = NO_ACTION
    return chosen
