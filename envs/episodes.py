"""The core of every environment: games dealt one after another, played up to the caller's turn."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trefliki.agents.agent import AgentSpec
from trefliki.agents.lineup import CALLER, Lineup
from trefliki.agents.loading import load_opponents
from trefliki.envs.conventions import reset_needed, warn_of_forfeit
from trefliki.errors import ArgumentError, shown, whole_number
from trefliki.game.batch import action_array
from trefliki.game.engine.engine import NO_ACTION, Engine, are_over, players_in
from trefliki.game.engine.rows import Flags, Floats, Ints
from trefliki.game.engine.seeding import Seeding
from trefliki.game.game import TAPE_ROOM
from trefliki.game.observation.encoding import Masks, observation_size, observed
from trefliki.game.options import rules_from
from trefliki.game.rules import payoffs
from trefliki.machine import refuse_beyond_memory

FORFEIT_REWARD = -1.0
_NO_GAMES = np.empty(0, np.int64)


class Outcome(NamedTuple):
    rewards: NDArray[np.float64]  # (games, seats of the caller)
    terminated: Flags
    truncated: Flags


class Episodes:
    """Some slots in which the caller has every seat.

    Slot `i` plays the same games for a seed, however many other slots there are. A `live` one is
    a single game with its history.
    """

    def __init__(
        self,
        size: int,
        live: bool,
        /,
        observation: str = "features",
        skip_forced: bool = True,
        max_episode_steps: int | None = None,
        **rule_options: Any,
    ) -> None:
        size = whole_number("num_envs", size, 1)
        self.rules, self.observation = rules_from(rule_options, _OWN_OPTIONS), observation
        self.size = observation_size(observation)
        # Room for the observations of two steps, which is what a caller usually holds.
        refuse_beyond_memory(size, 2 * 4 * self.size)
        if skip_forced not in (False, True):
            raise ArgumentError(f"skip_forced must be True or False, not {shown(skip_forced)}.")
        limit = max_episode_steps
        self._step_limit = None if limit is None else whole_number("max_episode_steps", limit, 1)
        self.engine = Engine(self.rules, size, room=TAPE_ROOM if live else 0)
        self.lineup, self.seeding = Lineup(self.engine, skip_forced), Seeding(size)
        self.paid = np.tile(np.arange(self.rules.players), (size, 1))  # The caller's seats.
        self._payoffs = np.array([payoffs(player, self.rules) for player in self.paid[0]])
        self._steps = np.zeros(size, np.int64)
        self.started = self.running = False

    @property
    def observers(self) -> Ints:
        """The player in each game whose action the caller gives next."""
        return players_in(self.engine.rows, self.rules)

    def reset(self, seed: int | None) -> None:
        if seed is not None:
            self.seeding.start(seed)
        self.deal(self.engine.every_game)

    def deal(self, games: Ints) -> None:
        """Start the next game in some slots, and play up to the caller's first decision."""
        self.set_out(games)
        self.play(games)

    def set_out(self, games: Ints) -> None:
        """Put the next game on the board in some slots, with its players seated."""
        self._steps[games], self.started = 0, True
        self._seat(games, self.seeding.deal(self.engine, games))

    def play(self, games: Ints, actions: Ints | None = None) -> Ints:
        """Play the caller's actions and all that follows. Returns the games that they forfeit."""
        engine, forfeited = self.engine, _NO_GAMES
        self.running = False  # An opponent that fails leaves no episodes to go on with.
        if engine.advance(games, actions) >= 0 and actions is not None:
            masks = sampleable(observed(engine.rows, None, 0, engine.packed)[1])
            masked = (masks[games, actions] == 0) & (actions != NO_ACTION)
            engine.advance(games, np.where(masked, NO_ACTION, actions))
            forfeited = games[masked]
        self.lineup.answer(games)
        self.running = True
        return forfeited

    def step(self, actions: ArrayLike, redealt: Flags | None = None) -> Outcome:
        """One action for each slot. Those that are `redealt` start a game and ignore theirs."""
        if not self.running:
            raise reset_needed(self.started)
        every_game = self.engine.every_game
        redealt = np.zeros(len(every_game), bool) if redealt is None else redealt
        chosen = action_array(actions, len(every_game), ignored=redealt)
        self._steps += 1
        if len(fresh := redealt.nonzero()[0]):
            self.set_out(fresh)
        if len(forfeited := self.play(every_game, chosen)):
            warn_of_forfeit('info["action_mask"]')
        return self.outcome(forfeited, ~redealt)

    def outcome(self, forfeited: Ints, stepped: Flags | bool = True) -> Outcome:
        terminated, rewards = are_over(self.engine.rows) & stepped, np.zeros(self.paid.shape)
        ended = terminated.nonzero()[0]
        winners = players_in(self.engine.rows[ended], self.rules)
        rewards[ended] = self._payoffs[winners[:, None], self.paid[ended]]
        if len(forfeited):
            culprits = self.paid[forfeited] == self.observers[forfeited, None]
            rewards[forfeited], terminated[forfeited] = np.where(culprits, FORFEIT_REWARD, 0), True
        return Outcome(rewards, terminated, ~terminated & (self._steps == (self._step_limit or -1)))

    def observe(self) -> Floats:
        """Fresh observations for `observers`. Their masks are `masks` until the next call."""
        observations, masks = self.seen(slice(None))
        self.masks = sampleable(masks)
        return observations

    def seen(self, games: Ints | slice) -> tuple[Floats, Masks]:
        corners = self.engine.corners[self.observers[games]]
        return observed(self.engine.rows[games], corners, self.size, self.engine.packed)

    def refuse_before_reset(self) -> None:
        if not self.started:
            raise reset_needed(started=False)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The games in progress, which a checkpoint copies. The agents are the caller's to keep."""
        return {
            "rows": self.engine.rows,
            "seated": self.lineup.seated,
            "paid": self.paid,
            "keys": self.seeding.keys,
            "numbers": self.seeding.numbers,
            "steps": self._steps,
        }

    def _seat(self, games: Ints, drawn_seats: Ints) -> None:
        self.lineup.seat(games, drawn_seats, np.array(CALLER))


class LearnerEpisodes(Episodes):
    """The caller has one seat in each game, and opponents have the others."""

    def __init__(
        self,
        size: int,
        live: bool,
        /,
        opponents: AgentSpec = "heuristic",
        seat: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(size, live, **options)
        self._fixed_seat = (
            seat if seat is None else whole_number("seat", seat, 0, self.rules.players - 1)
        )
        self.paid = self.paid[:, :1].copy()
        self.set_opponents(opponents)

    @property
    def observers(self) -> Ints:
        return self.paid[:, 0]

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents in every game that is dealt from now on."""
        numbers = self.lineup.add_each(load_opponents(opponents, self.rules, self.observation))
        self._clockwise, self.opponents = np.append(CALLER, numbers), opponents
        self.lineup.keep_only(set(numbers.tolist()))

    def clockwise(self, games: Ints) -> Ints:
        """The lineup's numbers for new games, from the learner on: (players,) or a row each."""
        return self._clockwise

    def _seat(self, games: Ints, drawn_seats: Ints) -> None:
        self.paid[games, 0] = drawn_seats if self._fixed_seat is None else self._fixed_seat
        self.lineup.seat(games, self.paid[games, 0], self.clockwise(games))


def sampleable(masks: Masks) -> Masks:
    """The masks, with action 0 legal where nothing else is."""
    masks[:, 0] |= masks.view(np.int32)[:, 0] == 0
    return masks


_OWN_OPTIONS = ("opponents", "observation", "seat", "skip_forced", "render_mode", "max_cycles")
