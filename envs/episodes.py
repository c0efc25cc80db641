"""The core of every environment: games dealt one after another, played up to the caller's turn."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trefliki.agents.agent import AgentSpec
from trefliki.agents.lineup import CALLER, Lineup
from trefliki.agents.loading import load_opponents
from trefliki.engine.encoding import observed
from trefliki.engine.engine import NO_ACTION, TAPE_ROOM, Engine, are_over, players_in, share_of
from trefliki.engine.playing import EVENTS
from trefliki.engine.rows import CORNER, position_at
from trefliki.envs.conventions import known_options, reset_needed, warn_of_forfeit
from trefliki.envs.rewards import Outcome, Pay
from trefliki.envs.settings import Settings
from trefliki.game.batch import action_array, marked_games
from trefliki.game.board import Corner, Sides
from trefliki.game.game import checked_set_up, game_on, let_go, set_up
from trefliki.game.positions import Positions, positions_in
from trefliki.game.seeding import Seeding, Seeds
from trefliki.game.starts import Starts
from trefliki.support.arrays import Ints, Masks
from trefliki.support.checks import count_of
from trefliki.support.machine import refuse_beyond_memory

NO_GAMES = np.empty(0, np.int64)
_SET_UP = ("pawns", "first", "dice")

Options = Mapping[str, Any] | None


class Episodes:
    """Some slots in which the caller has every seat.

    Slot `i` plays the same games for a seed, however many other slots there are. Without a `size`
    there is a single one, whose game is live and has a history.
    """

    def __init__(self, settings: Settings, size: int | None = None) -> None:
        self.settings, self.rules, self._is_live = settings, settings.rules, size is None
        self.size = size = 1 if size is None else count_of("num_envs", size)
        self.observation_space = settings.observation_space()
        # Room for the observations of two steps, which is what a caller usually holds.
        refuse_beyond_memory(size, 2 * 4 * math.prod(self.observation_space.shape or ()))
        self.engine = Engine(self.rules, size, settings.threads, TAPE_ROOM * self._is_live)
        if settings.events:
            self.engine.count_events()
        self.lineup, self.seeding = Lineup(self.engine, settings.skip_forced), Seeding(size)
        self.generator: np.random.Generator | None = None  # Seeds the resets that have no seed.
        self.paid = np.tile(np.arange(self.rules.players), (size, 1))  # The caller's seats.
        self.pay = Pay(self.rules, settings.rewards)
        self._starts = None if settings.starts is None else Starts(settings.starts, self.rules)
        self._steps = np.zeros(size, np.int64)
        self.started = self.running = False

    @property
    def observers(self) -> Ints:
        """The player in each game whose action the caller gives next."""
        return players_in(self.engine.rows, self.rules)

    def reset(
        self, seed: Seeds, options: Options | list[Options] = None, where: Any = None
    ) -> None:
        """Start games, each with any options of `Game`. Bad options use up no game."""
        games = (
            self.engine.every_game
            if where is None
            else marked_games("reset_mask", where, self.size)
        )
        if len(games) < self.size and not self.running:
            raise reset_needed(self.started)
        arranged = [
            self._checked(one) for one in (options if isinstance(options, list) else [options])
        ]
        if seed is not None:
            self.generator = None
        elif self.generator is not None:
            seed = int(self.generator.integers(2**63))
        self.seeding.start(seed, games)
        if self.lineup.live:
            let_go(self.lineup.live)
        self._set_out(games)
        for game in games.tolist() if any(arranged) else ():
            if arrangement := arranged[game % len(arranged)]:
                set_up(self.engine, game, *arrangement)
        if self._is_live:
            self.lineup.live = game_on(self.engine, position_at(self.engine.rows, 0))
        self.play(games)

    def deal(self, games: Ints) -> None:
        """Start the next game in some slots, and play up to the caller's first decision."""
        if len(games):
            self._set_out(games)
            self.play(games)

    def play(self, games: Ints, actions: Ints | None = None) -> Ints:
        """Play the caller's actions and all that follows. Returns the games that they forfeit."""
        engine, forfeited = self.engine, NO_GAMES
        self.running = False  # An opponent that fails leaves no episodes to go on with.
        if engine.advance(games, actions) >= 0 and actions is not None:
            masks = observed(engine.rows, None, 0, engine.packed, idle=1)[1]
            masked = (masks[games, actions] == 0) & (actions != NO_ACTION)
            engine.advance(games, np.where(masked, NO_ACTION, actions))
            forfeited = games[masked]
        if self.lineup.asked:
            self.lineup.answer(games)
        self.running = True
        return forfeited

    def step(self, actions: ArrayLike, redealt: Ints = NO_GAMES) -> Outcome:
        """One action for each slot. Those that are `redealt` start a game and ignore theirs."""
        if not self.running:
            raise reset_needed(self.started)
        chosen = action_array(actions, self.size, ignored=redealt)
        self._steps += 1
        if len(redealt):
            self._set_out(redealt)
        if len(forfeited := self.play(self.engine.every_game, chosen)):
            warn_of_forfeit("env.unwrapped.action_masks().argmax(axis=1)")
        return self.outcome(forfeited, redealt)

    def outcome(self, forfeited: Ints, redealt: Ints = NO_GAMES) -> Outcome:
        """What has happened since the last call. A game that was `redealt` tells it next time."""
        rows, pay, limit = self.engine.rows, self.pay, self.settings.max_episode_steps
        terminated, rewards = are_over(rows), np.zeros(self.paid.shape)
        terminated[redealt] = False
        if len(ended := terminated.nonzero()[0]):
            winners = players_in(rows.take(ended, axis=0), self.rules)
            rewards[ended] = pay.results[winners[:, None], self.paid.take(ended, axis=0)]
        if len(forfeited):
            culprits = self.paid[forfeited] == self.observers[forfeited, None]
            rewards[forfeited], terminated[forfeited] = np.where(culprits, pay.forfeit, 0), True
        truncated = (self._steps == limit) & ~terminated if limit else np.zeros(self.size, bool)
        if not self.settings.events:
            return Outcome(rewards, terminated, truncated, None)
        tallies = self.engine.tallies
        events = share_of(tallies[:, None], self.engine.corners.take(self.paid)[:, :, None])
        held_back = tallies[redealt]
        tallies.fill(0)
        events[redealt], tallies[redealt] = 0, held_back
        rewards += (events.reshape(-1, len(EVENTS)) @ pay.weights).reshape(rewards.shape)
        return Outcome(rewards, terminated, truncated, events)

    def observe(self) -> NDArray[Any]:
        """Fresh observations for `observers`. Their masks are `masks` until the next call."""
        observations, self.masks = self.seen(self.engine.rows, self._observers_corners(), idle=1)
        return observations

    def last_seen(self, games: Ints) -> tuple[NDArray[Any], Masks]:
        """The same for some games, which are about to be dealt again."""
        return self.seen(self.engine.rows[games], self._observers_corners()[games], idle=1)

    def seen(self, rows: Ints, corners: Ints, idle: int) -> tuple[NDArray[Any], Masks]:
        encoding, engine = self.settings.encoding, self.engine
        if encoding.function is None:
            return observed(rows, corners, encoding.size, engine.packed, idle, engine.threads)
        running, self.running = self.running, False  # Nobody can act on a step that was not seen.
        observations = encoding.observe(positions_in(self.rules, rows, corners))
        self.running = running
        return observations, observed(rows, corners, 0, engine.packed, idle)[1]

    def positions(self) -> Positions:
        self.refuse_before_reset()
        return positions_in(self.rules, self.engine.rows, self._observers_corners())[:]

    def refuse_before_reset(self) -> None:
        if not self.started:
            raise reset_needed(started=False)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The games in progress, which a checkpoint copies. The agents are the caller's to keep."""
        arrays: dict[str, NDArray[Any]] = {
            "rows": self.engine.rows,
            "seated": self.lineup.seated,
            "paid": self.paid,
        }
        arrays |= {"keys": self.seeding.keys, "numbers": self.seeding.numbers, "steps": self._steps}
        return arrays | ({"events": self.engine.tallies} if self.settings.events else {})

    def _checked(self, options: Options) -> tuple[Sides, Corner | None, list[int]] | None:
        given = known_options(options, _SET_UP)
        return checked_set_up(self.rules, **given) if given else None

    def _set_out(self, games: Ints) -> None:
        self._steps[games], self.running = 0, False
        seats, bits = self.seeding.deal(self.engine, games)
        if self._starts:
            self.engine.place(games, self._starts.rows_for(bits))
        self._seat(games, seats)
        self.started = True

    def _seat(self, games: Ints, drawn_seats: Ints) -> None:
        self.lineup.seat(games, drawn_seats, (CALLER,) * self.rules.players)

    def _observers_corners(self) -> Ints:
        return self.engine.rows[:, CORNER].copy()


class LearnerEpisodes(Episodes):
    """The caller has one seat in each game, and opponents have the others."""

    def __init__(self, settings: Settings, size: int | None, opponents: AgentSpec) -> None:
        super().__init__(settings, size)
        self.paid, self._corners = np.zeros((self.size, 1), np.int64), np.zeros(self.size, np.int64)
        self.set_opponents(opponents)

    @property
    def observers(self) -> Ints:
        return self.paid[:, 0]

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents in every game that is dealt from now on."""
        self._agents = load_opponents(opponents, self.rules, self.settings.encoding)
        numbers = self.lineup.add_each(self._agents)
        self._clockwise, self.opponents = (CALLER, *numbers), opponents
        self.lineup.keep_only(set(numbers))

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds agents as they were seated. A live model would drag its training along."""
        given = self.opponents if isinstance(self.opponents, list | tuple) else [self.opponents]
        are_names = all(isinstance(one, str | os.PathLike) for one in given)
        return self.__dict__ | ({} if are_names else {"opponents": self._agents})

    def seat_opponents(self, games: Ints, seats: Ints) -> None:
        self.lineup.seat(games, seats, self._clockwise)

    def _seat(self, games: Ints, drawn_seats: Ints) -> None:
        if self.settings.seat is not None:
            drawn_seats[:] = self.settings.seat
        self.paid[games, 0], self._corners[games] = drawn_seats, self.engine.corners[drawn_seats]
        self.seat_opponents(games, drawn_seats)

    def _observers_corners(self) -> Ints:
        return self._corners

    def restore(self, arrays: Mapping[str, Any]) -> None:
        for name, array in self.arrays().items():
            array[:] = arrays[name]
        self._corners[:] = self.engine.corners[self.observers]
        self.started = self.running = self.seeding.started = True
