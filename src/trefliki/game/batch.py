"""Many games with every seat under the caller's control: for self-play loops and search."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trefliki.errors import ArgumentError, IllegalActionError, shown, unknown, whole_number
from trefliki.game.actions import landing_of
from trefliki.game.baselines import BASELINES
from trefliki.game.dice import NEXT_GAME, seed_key
from trefliki.game.engine import Engine
from trefliki.game.game import Game, position_of
from trefliki.game.moves import ACTIONS, play_throw
from trefliki.game.positions import Positions
from trefliki.game.rows import ASK_ALWAYS, CORNER, LEGAL, MISSES, OWN, Flags, Ints
from trefliki.game.rules import Rules


class Batch(Positions):
    """`size` games that are stepped together. Like a `Game`, each rests on a legal move.

    A seed gives slot `i` the same games for any `size` and any `threads`. The first game of
    slot 0 is `Game(rules, seed)`.
    """

    def __init__(self, rules: Rules, size: int, seed: int | None = None, threads: int = 1) -> None:
        size = whole_number("size", size, 1)
        self._key = seed_key(seed)
        self._engine = Engine(rules, size, whole_number("threads", threads, 1))
        self._numbers = self._engine.every_game - NEXT_GAME
        self.rules = rules
        self.reset()

    @classmethod
    def after(
        cls, game: Game, action: int, size: int, seed: int | None = None, threads: int = 1
    ) -> "Batch":
        """`size` futures of a game once `action` is played, each with dice of its own."""
        game.copy().play(action)
        batch = cls(game.rules, size, seed, threads)
        engine, (sides, corner, die, legal) = batch._engine, position_of(game)
        landing = landing_of(sides[0], legal, die, int(action))
        sides, corner, misses = play_throw(sides, corner, 0, die, landing, engine.house)
        engine.deal(engine.every_game, batch._key, batch._numbers)
        engine.rows[:, OWN : CORNER + 1], engine.rows[:, MISSES] = (*sides, corner), misses
        batch._open(engine.every_game)
        return batch

    @property
    def _rows(self) -> Ints:  # type: ignore[override]
        return self._engine.rows

    @property
    def over(self) -> Flags:
        """(size,): which games have ended."""
        ended: Flags = self._rows[:, LEGAL] == 0
        return ended

    @property
    def winners(self) -> Ints:
        """(size,): the winner of each game, or -1 while it runs."""
        return np.where(self.over, self.players, -1)

    @property
    def throws(self) -> Ints:
        """(size,): the throws played in each game, the unusable ones too."""
        return self._engine.throws()

    def step(self, actions: ArrayLike) -> None:
        """Play one action in each game. Games that are over ignore theirs.

        Raises `IllegalActionError` if any action is not legal, and then no game has changed.
        """
        over = self.over
        running = np.flatnonzero(~over)
        chosen = action_array(actions, len(self), ignored=over)[running]
        if (place := self._engine.choose(running, chosen)) >= 0:
            raise IllegalActionError(
                f"Action {chosen[place]} is not legal in game {running[place]}, where the legal "
                f"actions are {self.game(running[place]).legal_actions()}. No game has changed. "
                "Choose among action_masks()."
            )
        self._engine.advance(running)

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
        games = self._engine.every_game
        if where is not None:
            marked = np.asarray(where)
            if marked.dtype != bool or marked.shape != games.shape:
                raise ArgumentError(
                    f"where must be a boolean array of shape {games.shape}, such as batch.over, "
                    f"not {marked.dtype} of shape {marked.shape}."
                )
            games = games[marked]
        self._numbers[games] = numbers = self._numbers[games] + NEXT_GAME
        self._engine.deal(games, self._key, numbers)
        self._open(games)

    def game(self, index: int) -> Game:
        """One game as a `Game` without history, which goes on with the same dice."""
        return self._engine.game(whole_number("index", index, -len(self), len(self) - 1))

    def copy(self) -> "Batch":
        """An independent batch that continues with the same dice."""
        return copy.deepcopy(self)

    def _open(self, games: Ints) -> None:
        self._engine.seat(games, np.full(self.rules.players, ASK_ALWAYS))
        self._engine.advance(games)


def action_array(actions: Any, size: int, ignored: Flags) -> Ints:
    """One action for each of `size` games, inside the action space unless it is `ignored`."""
    try:
        array = np.asarray(actions)
    except ValueError:  # A ragged list.
        array = np.empty(0, object)
    if array.shape != (size,) or array.dtype.kind not in "iu":
        raise ArgumentError(
            f"Expected an integer array of shape ({size},), with one action for each game, "
            f"not {array.dtype} of shape {array.shape}. No game has changed."
        )
    outside = (((array < 0) | (array >= ACTIONS)) & ~ignored).nonzero()[0]
    if len(outside):
        game = outside[0]
        raise IllegalActionError(
            f"Action {array[game]} for game {game} is outside the action space, which is 0 to "
            f"{ACTIONS - 1}. No game has changed."
        )
    return np.ascontiguousarray(array, np.int64)
