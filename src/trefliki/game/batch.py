"""Many games with every seat under the caller's control: for self-play loops and search."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trefliki.arrays import Ints
from trefliki.engine.encoding import MOVERS
from trefliki.engine.engine import Engine
from trefliki.engine.rows import THROWS
from trefliki.errors import ArgumentError, IllegalActionError
from trefliki.game.game import Game, game_on
from trefliki.game.indexing import action_array, marked_games
from trefliki.game.positions import Positions
from trefliki.game.seeding import Seeding
from trefliki.game.tree import masked
from trefliki.inputs.checks import as_list, choice, count_of
from trefliki.inputs.messages import shown
from trefliki.rules.deciders import ASK_ALWAYS, BASELINES
from trefliki.rules.options import Rules, checked_rules
from trefliki.storage.pickles import OfThisRelease
from trefliki.system.threads import MOST_THREADS


class Batch(OfThisRelease, Positions):
    """Many games that are stepped together. Like a `Game`, each has dice, and rests on a move.

    It shows all that `Positions` does, of the games as they stand. A seed gives slot `i` the same
    games for any `size` and any `threads`. The first game of slot 0 is `Game(rules, seed)`.

    Args:
        rules: The options of the game.
        size: The number of slots, in each of which one game follows another.
        seed: Fixes the dice.
        threads: How many threads share the work.
    """

    def __init__(self, rules: Rules, size: int, seed: int | None = None, threads: int = 1) -> None:
        threads = count_of("threads", threads, MOST_THREADS)
        self._run_on(Engine(checked_rules(rules), count_of("size", size), threads))
        self._seeding.start(seed, self._engine.every_game)
        self.reset()

    @classmethod
    def after(
        cls, game: Game, action: int, size: int, seed: int | None = None, threads: int = 1
    ) -> "Batch":
        """Futures of a game once an action is played, each with dice of its own.

        Args:
            game: The game, which does not change.
            action: One of its legal actions.
            size: The number of futures.
            seed: Fixes their dice.
            threads: How many threads share the work.
        """
        if not isinstance(game, Game):
            raise ArgumentError(f"Batch.after takes a Game, not {shown(game)}.")
        after = game.state.play(action)
        return cls(game.rules, size, seed, threads)._restarted_at(after._rows)

    @staticmethod
    def of(positions: Positions, seed: int | None = None) -> "Batch":  # type: ignore[override]
        """A game from each of some positions, with fresh dice after any throw that waits.

        Args:
            positions: Where the games begin, at any moment.
            seed: Fixes their dice.
        """
        given = Positions.of(positions)
        return Batch(given.rules, len(given), seed)._restarted_at(given._rows)

    @property
    def positions(self) -> Positions:
        """The games as they stand, without the dice to come."""
        return self._take(self._engine.every_game)

    @property
    def throws(self) -> Ints:
        """(size,): the throws played in each game, the unusable ones too."""
        return self._rows[:, THROWS].copy()

    def step(self, actions: ArrayLike) -> None:
        """Play one action in each game, and throw on until somebody can move.

        Args:
            actions: (size,). Games that are over ignore theirs. If any other is not legal,
                `IllegalActionError` is raised, and no game has changed.
        """
        over = self.over
        chosen = action_array(actions, len(self), ignored=over.nonzero()[0])
        if not self._engine.advance(self._engine.every_game, chosen):
            game = int((masked(self, chosen) & ~over).argmax())
            raise IllegalActionError(
                f"Action {chosen[game]} is not legal in game {game}, where the legal actions are "
                f"{self.state(game).legal_actions()}. No game has changed. "
                "Choose among action_masks()."
            )

    def play_out(self, baselines: str | Sequence[str] = "random") -> Ints:
        """Let baselines finish every game, and return `winners`.

        Args:
            baselines: The name of one for all players, or a list with one for each.
        """
        players = self.rules.players
        names = [baselines] * players if isinstance(baselines, str) else as_list(baselines)
        if len(names) != players:
            raise ArgumentError(
                f"Name one baseline, or {players}: one a player, not {shown(names)}."
            )
        lowered = [name.lower() if isinstance(name, str) else name for name in names]
        deciders = [BASELINES[choice("baseline", name, BASELINES)] for name in lowered]
        self._play_on(self._engine.every_game, deciders)
        return self.winners

    def reset(self, where: ArrayLike | None = None) -> None:
        """Deal the next game in some slots.

        Args:
            where: (size,) booleans, such as `over`. By default every slot is dealt.
        """
        games = marked_games("where", where, len(self))
        self._seeding.deal_next(self._engine, games)
        self._play_on(games, [ASK_ALWAYS] * self.rules.players)

    def game(self, index: int) -> Game:
        """One game as a `Game` without history, which goes on with the same dice.

        Args:
            index: Its slot.
        """
        return game_on(self._engine.alone(self._checked_index(index)))

    def copy(self) -> "Batch":
        """An independent batch that continues with the same dice."""
        return copy.deepcopy(self)

    # Unlike `Positions` it changes, so it is equal only to itself.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"observing_corners": self._observers}

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)
        self._rules = self._engine.rules
        self._rows = self._engine.rows
        self._observers = vars(self).pop("observing_corners")

    def _run_on(self, engine: Engine) -> None:
        self._engine = engine
        self._rules = engine.rules
        self._rows = engine.rows
        self._observers = MOVERS
        self._seeding = Seeding(len(engine.rows))

    def _restarted_at(self, rows: Ints) -> "Batch":
        """The same deals again, from other positions."""
        games = self._engine.every_game
        self._engine.deal(games, self._seeding.keys, self._seeding.numbers)
        self._engine.place(games, rows)
        self._engine.advance(games)
        return self

    def _play_on(self, games: Ints, deciders: list[int]) -> None:
        self._engine.deciders[games] = self._engine.decider_words(np.array(deciders))
        self._engine.advance(games)
