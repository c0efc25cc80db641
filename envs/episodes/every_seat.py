"""The core of every environment: games dealt one after another, played up to the caller's turn.

The *caller* is whoever steps the environment. The classes here know no library's conventions.
Where the caller has no move, as in a finished game, its mask allows action 0 as a *pass*.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trefliki.agents.agent import AgentSpec
from trefliki.agents.baseline import random_actions
from trefliki.agents.lineup import CALLER, Lineup
from trefliki.arrays import Doubles, Flags, Ints, Masks
from trefliki.envs.conventions import Options, known_options, reset_needed, warn_of_forfeit
from trefliki.envs.settings import Settings
from trefliki.errors import ArgumentError, IllegalActionError
from trefliki.game.game import Game
from trefliki.game.indexing import action_array, marked_games
from trefliki.game.positions import Positions
from trefliki.game.rewards import Rewards
from trefliki.game.seated_batch import SeatedBatch
from trefliki.game.seeding import Seeds
from trefliki.game.set_up import SetUp
from trefliki.game.starts import Starts
from trefliki.game.state import checked_action
from trefliki.inputs.checks import count_of
from trefliki.rules.actions import EVENTS
from trefliki.rules.board import ACTIONS
from trefliki.rules.deciders import ALONE, NO_ACTION
from trefliki.rules.dice import checked_seed
from trefliki.storage.pickles import OfThisRelease
from trefliki.system.limits import refuse_beyond_memory
from trefliki.view.screen import Screen

NO_GAMES = np.empty(0, np.int64)
# For each value of an observation: two steps' worth, and a batched space's bounds with a copy.
_BYTES_A_VALUE = 28
_BYTES_A_GAME = 1000


class Outcome(NamedTuple):
    """Of one step. `seats` are the caller's: one in each game, or all."""

    rewards: Doubles  # (games, seats)
    terminated: Flags
    truncated: Flags
    has_ended: Flags  # Either of them.
    winners: Ints  # Where a game is terminated. A forfeited one has -1.
    illegal: Ints  # The games in which the caller's action was masked.
    events: Ints | None  # (games, seats, EVENTS), if they are counted.


class Episodes(OfThisRelease):
    """Some slots in which the caller has every seat.

    Slot `i` plays the same games for a seed, however many other slots there are. Without a `size`
    there is a single one, whose game is *live*: it is a `Game` too, with a history.
    """

    _steps_of_a_run: int | None = None  # What a function for the starts is first told.

    def __init__(self, settings: Settings, size: int | None = None) -> None:
        self.settings = settings
        self.rules = settings.rules
        self.size = 1 if size is None else count_of("num_envs", size)
        self.observation_space = settings.observation_space()
        values = math.prod(self.observation_space.shape or ())
        needed = self.size * (_BYTES_A_VALUE * values + _BYTES_A_GAME)
        refuse_beyond_memory(needed, f"A batch of {self.size:,} games", "Use fewer.")

        self._is_live = size is None
        self.batch = SeatedBatch(
            self.rules, self.size, settings.threads, self._is_live, settings.events
        )
        self.lineup = Lineup(self.batch, settings.skip_forced)
        self.rewards = Rewards(self.rules, settings.rewards)
        self.starts = None
        if settings.starts is not None:
            self.starts = Starts(settings.starts, self.rules, self._steps_of_a_run)
        self.opponents: AgentSpec = None
        self.screen: Screen | None = None

        self.seats = np.tile(np.arange(self.rules.players), (self.size, 1))  # The caller's.
        self.rng: np.random.Generator | None = None  # Seeds the resets that have no seed.
        self.masks: Masks = np.zeros((self.size, ACTIONS), np.int8)  # Of the last `observe`.
        self._steps = np.zeros(self.size, np.int64)
        self.started = False  # There has been a reset.
        self.running = False  # Stepping is allowed. An opponent that raises leaves it False.

    # Dealing.

    def reset(
        self, seed: Seeds, options: Sequence[Options] = (None,), where: ArrayLike | None = None
    ) -> None:
        """Start games, with one set of `Game`'s options for all, or one for each slot."""
        games = self.batch.slots if where is None else marked_games("reset_mask", where, self.size)
        if len(games) < self.size and not self.running:
            raise reset_needed(self.started)
        set_ups = [self._checked_set_up(one) for one in options]  # So that they use up no game.

        if seed is not None:
            self.rng = None
        elif self.rng is not None:
            seed = int(self.rng.integers(2**63))
        self.batch.seed(seed, games)
        self._set_out(games, set_ups)
        self.play(games)

    def reset_live(self, seed: int | None, options: Options) -> None:
        self.reset(None if seed is None else checked_seed(seed), [options])
        if self.screen is not None:
            self.screen.follow(self.game, is_new=True)

    def set_opponents(self, opponents: AgentSpec) -> None:
        raise ArgumentError(
            "This environment was made without opponents. Give them to a new one: trefliki.env, "
            'trefliki.parallel_env or "Trefliki-v0".'
        )

    def deal(self, games: Ints) -> None:
        """Start the next game in some slots, and play up to the caller's first decision."""
        if len(games):
            self._set_out(games)
            self.play(games)

    def _set_out(self, games: Ints, set_ups: Sequence[SetUp | None] = ()) -> None:
        self.running = False
        if self.settings.max_episode_steps:
            self._steps[games] = 0
        lots = self.batch.deal(games)
        if self.starts:
            self.batch.place(games, self.starts.drawn(lots.bits))
        if any(set_ups):
            for game in games.tolist():
                if set_up := set_ups[game % len(set_ups)]:
                    self.batch.arrange(game, set_up)
        if self._is_live:
            self.batch.go_live()
        self._seat(games, lots.seats)
        self.started = True

    def _seat(self, games: Ints, drawn_seats: Ints) -> None:
        self.lineup.seat(games, drawn_seats, (CALLER,) * self.rules.players)

    def _checked_set_up(self, options: Options) -> SetUp | None:
        if options is None:
            return None
        given = known_options(options, ("pawns", "first", "dice"))
        if given and self.starts and "pawns" not in given:
            raise ArgumentError(
                f"The reset option {next(iter(given))!r} cannot be combined with a start, which "
                "has a player and a die of its own. Give 'pawns' too, to take the start's place."
            )
        return SetUp(self.rules, **given) if given else None

    # Playing.

    def step(self, actions: ArrayLike, redealt: Ints = NO_GAMES) -> Outcome:
        """One action for each slot. Those that are `redealt` start a game and ignore theirs."""
        if not self.running:
            raise reset_needed(self.started)
        chosen = action_array(actions, self.size, ignored=redealt)
        if self.settings.on_illegal == "raise":  # Before anything is dealt.
            self._without_illegal(chosen)
        if self.settings.max_episode_steps:
            self._steps += 1
        if len(redealt):
            self._set_out(redealt)

        illegal = self.play(self.batch.slots, chosen)
        if len(illegal) and self.settings.on_illegal == "forfeit":
            warn_of_forfeit("env.unwrapped.action_masks().argmax(axis=1)")
        return self.outcome(illegal, redealt)

    def step_live(self, action: Any) -> Ints:
        """Returns the game's number, 0, if the action was masked, and else nothing."""
        if not self.running:
            raise reset_needed(self.started)
        illegal = self.play(self.batch.slots, ALONE[checked_action(action)])
        if self.screen is not None:
            self.screen.follow(self.game)
        return illegal

    def play(self, games: Ints, actions: Ints | None = None) -> Ints:
        """Play any actions, one for each slot, and then the opponents' moves.

        Returns the games whose action was masked.
        """
        illegal = NO_GAMES
        by_hand = self._is_live and not self.lineup.agents  # Every move is the caller's.
        were_legal = self.batch.advance(games, actions, by_hand)  # If not, nothing was played.
        if actions is not None and not were_legal:
            actions, illegal = self._without_illegal(actions)
            self.batch.advance(games, actions, by_hand)
        if self.lineup.asked:
            self.running = False
            self.lineup.answer(games)
        self.running = True
        return illegal

    def _without_illegal(self, actions: Ints) -> tuple[Ints, Ints]:
        """The actions as `on_illegal` has them played, and the games in which they were masked."""
        masks = self.batch.masks(allows_pass=True)
        is_illegal = (actions != NO_ACTION) & (masks[self.batch.slots, actions] == 0)
        illegal = is_illegal.nonzero()[0]
        if len(illegal) and self.settings.on_illegal == "raise":
            raise self._refusal(illegal.item(0), actions, masks)
        is_random = self.settings.on_illegal == "random"
        instead = random_actions(self.batch) if is_random else NO_ACTION
        return np.where(is_illegal, instead, actions), illegal

    def _refusal(self, game: int, actions: Ints, masks: Masks) -> IllegalActionError:
        state = self.batch.state(game)
        place = repr(state) if self._is_live else f"game {game}, {state!r}"
        return IllegalActionError(
            f"Action {actions[game]} is not legal in {place}. The legal actions are "
            f"{masks[game].nonzero()[0].tolist()}. No game has changed."
        )

    def outcome(self, illegal: Ints, redealt: Ints = NO_GAMES) -> Outcome:
        """What has happened since the last call. A game that was `redealt` tells it next time."""
        winners, terminated, rewards = self.batch.results(
            self.seats, self.rewards.win, self.rewards.loss, but=redealt
        )
        if len(illegal) and self.settings.on_illegal == "forfeit":
            is_culprit = self.seats[illegal] == self.observers[illegal, None]
            rewards[illegal] = np.where(is_culprit, self.rewards.forfeit, 0)
            terminated[illegal] = True
            winners[illegal] = -1

        truncated = np.zeros(self.size, bool)
        has_ended = terminated
        if self.settings.max_episode_steps:
            truncated = (self._steps == self.settings.max_episode_steps) & ~terminated
            has_ended = terminated | truncated

        events = None
        if self.settings.events:
            events = self.batch.take_events(self.seats, but=redealt)
            earned = events.reshape(-1, len(EVENTS)) @ self.rewards.event_weights
            rewards += earned.reshape(rewards.shape)
        return Outcome(rewards, terminated, truncated, has_ended, winners, illegal, events)

    # Observing.

    @property
    def observers(self) -> Ints:
        """A fresh array of the player in each game whose action the caller gives next."""
        return self.batch.players

    @property
    def game(self) -> Game:
        """The live one."""
        return self.batch.game_with_history(0)

    def observe(self) -> NDArray[Any]:
        """Fresh observations for `observers`. Their masks are `masks` until the next call."""
        encoding = self.settings.encoding
        if encoding.function is None:
            observations, self.masks = self.batch.observed(encoding.label, allows_pass=True)
            return observations
        self.masks = self.batch.masks(allows_pass=True)
        return self.encoded(self.batch)

    def observe_live(self) -> NDArray[Any]:
        """The same for the one live game."""
        encoding = self.settings.encoding
        if encoding.function is None:
            return self.batch.observed_alone(encoding.label, self.masks)
        observation: NDArray[Any] = self.observe()[0]
        return observation

    def observe_some(self, games: Ints) -> tuple[NDArray[Any], Masks]:
        """The observations and masks of some games, such as those about to be dealt again."""
        encoding = self.settings.encoding
        if encoding.function is None:
            return self.batch.observed_in(games, encoding.label)
        return self.encoded(self.batch[games]), self.batch.masks(allows_pass=True)[games]

    def encoded(self, positions: Positions) -> NDArray[Any]:
        was_running = self.running
        self.running = False  # If a user's encoding raises, nobody has seen the step to act on it.
        observations = self.settings.encoding.observe(positions)
        self.running = was_running
        return observations

    def no_events(self) -> Ints | None:
        """The events that come with a reset."""
        shape = (*self.seats.shape, len(EVENTS))
        return np.zeros(shape, np.int64) if self.settings.events else None

    def close(self) -> None:
        self.lineup.abandon_games(self.batch.slots)
        if self.screen is not None:
            self.screen.close()

    def refuse_before_reset(self) -> None:
        if not self.started:
            raise reset_needed(started=False)
