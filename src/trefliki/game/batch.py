"""Many games with every seat under the caller's control: for self-play loops and search."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trefliki.errors import ArgumentError, IllegalActionError, shown, unknown, whole_number
from trefliki.game.board import ACTIONS
from trefliki.game.engine.baselines import BASELINES
from trefliki.game.engine.engine import NO_ACTION, Engine, are_over
from trefliki.game.engine.rows import ASK_ALWAYS, POSITION_COLUMNS, THROWS, Flags, Ints
from trefliki.game.engine.seeding import Seeding
from trefliki.game.game import Game, game_at, next_counter
from trefliki.game.options import Rules
from trefliki.game.positions import Positions
from trefliki.game.state import row_of


class Batch(Positions):
    """`size` games that are stepped together. Like a `Game`, each rests on a legal move.

    A seed gives slot `i` the same games for any `size` and any `threads`. The first game of
    slot 0 is `Game(rules, seed)`.
    """

    def __init__(self, rules: Rules, size: int, seed: int | None = None, threads: int = 1) -> None:
        size = whole_number("size", size, 1)
        self._engine = Engine(rules, size, whole_number("threads", threads, 1))
        self._seeding = Seeding(size, seed)
        self.rules = rules
        self.reset()

    @classmethod
    def after(
        cls, game: Game, action: int, size: int, seed: int | None = None, threads: int = 1
    ) -> "Batch":
        """`size` futures of a game once `action` is played, each with dice of its own."""
        after = row_of(game.state.play(action))
        batch = cls(game.rules, size, seed, threads)
        engine = batch._engine
        engine.deal(engine.every_game, batch._seeding.keys, batch._seeding.numbers)
        engine.rows[:, :POSITION_COLUMNS] = after[:, :POSITION_COLUMNS]
        batch._open(engine.every_game)
        return batch

    @property
    def _rows(self) -> Ints:  # type: ignore[override]
        return self._engine.rows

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
        self._engine.play_out(every_game)
        return self.winners

    def reset(self, where: ArrayLike | None = None) -> None:
        """Deal the next game in every slot, or where a boolean array says, such as `over`."""
        games = self._engine.every_game
        if where is not None:
            marked = np.asarray(where)
            if marked.dtype != bool or marked.shape != games.shape:
                raise ArgumentError(
                    f"where must be a boolean array of shape {games.shape}, such as batch.over, "
                    f"not {marked.dtype} of shape {marked.shape}."
                )
            games = games[marked]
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


def action_array(actions: Any, size: int, ignored: Flags) -> Ints:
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
