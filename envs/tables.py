"""Many games, each with one learner against opponents. Both vector environments adapt this."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trefliki.agents.agent import AgentSpec
from trefliki.agents.lineup import Lineup
from trefliki.envs.conventions import (
    FORFEIT_REWARD,
    WIN_REWARD,
    loss_reward,
    reset_needed,
    warn_of_forfeit,
)
from trefliki.envs.learner_seat import LearnerSeat
from trefliki.envs.referee import results, seating_around, sort_actions
from trefliki.errors import whole_number
from trefliki.game.batch import action_array
from trefliki.game.dice import NEXT_GAME, seed_key
from trefliki.game.encoding import Masks, masks_of
from trefliki.game.engine import Engine, refuse_beyond_memory
from trefliki.game.positions import Positions, observe_from
from trefliki.game.rows import LEGAL, Flags, Floats, Ints


class Outcome(NamedTuple):
    rewards: Floats
    terminated: Flags
    truncated: Flags


class Tables:
    """Slot `i` plays the same games for a seed, however many other slots there are."""

    def __init__(
        self,
        size: int,
        opponents: AgentSpec = "heuristic",
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        size = whole_number("num_envs", size, 1)
        self.options = LearnerSeat.of(**options)
        self.rules = self.options.rules
        # Room for the observations of two steps, which is what a caller usually holds.
        refuse_beyond_memory(size, 2 * 4 * self.options.size)
        self._step_limit = max_episode_steps
        if max_episode_steps is not None:
            self._step_limit = whole_number("max_episode_steps", max_episode_steps, 1)
        self.engine = Engine(self.rules, size)
        self.lineup = Lineup(self.engine, skip_forced=self.options.skip_forced)
        self.set_opponents(opponents)
        self.seats = np.zeros(size, np.int64)
        self.masks: Masks = masks_of(self.engine.rows)
        self._key, self._numbers = seed_key(None), self.engine.every_game - NEXT_GAME
        self._steps = np.zeros(size, np.int64)
        self._running = False

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents in every game that is dealt from now on."""
        agents = self.options.opponents(opponents)
        distinct = {id(agent): agent for agent in agents}  # A user's agent need not be hashable.
        numbers = {key: self.lineup.add(agent) for key, agent in distinct.items()}
        self._seating = np.array([numbers[id(agent)] for agent in agents])
        self.opponents = opponents
        self.lineup.keep_only(set(numbers.values()))

    def reset(self, seed: int | None) -> None:
        if seed is not None:
            self._key, self._numbers = seed_key(seed), self.engine.every_game - NEXT_GAME
        self.deal(self.engine.every_game)

    def deal(self, games: Ints) -> None:
        """Start the next game in some slots, and play up to the learner's first decision."""
        self._seat_new_games(games)
        self._play(games)

    def step(self, actions: ArrayLike, redealt: Flags | None = None) -> Outcome:
        """Play the learner's actions. Slots that are `redealt` start a game and ignore theirs."""
        if not self._running:
            self.refuse_before_reset()
            raise reset_needed(started=True)
        engine, size = self.engine, len(self.seats)
        redealt = np.zeros(size, bool) if redealt is None else redealt
        chosen = action_array(actions, size, ignored=redealt)
        moving, forfeited = sort_actions(engine.rows, self.masks, chosen, redealt)
        if len(forfeited):
            warn_of_forfeit('info["action_mask"]')
        engine.choose(moving, chosen[moving])
        self._steps += 1
        if len(fresh := redealt.nonzero()[0]):
            self._seat_new_games(fresh)
        self._play(np.concatenate((moving, fresh)))

        loss = loss_reward(self.rules.players)
        rewards, ended = results(engine.rows, self.seats, engine.corners, redealt, WIN_REWARD, loss)
        rewards[forfeited], ended[forfeited] = FORFEIT_REWARD, True
        truncated = ~ended & (self._steps == self._step_limit if self._step_limit else False)
        return Outcome(rewards, ended, truncated)

    def refuse_before_reset(self) -> None:
        if self._numbers[0] < 0:
            raise reset_needed(started=False)

    def action_masks(self) -> Flags:
        self.refuse_before_reset()
        return self.masks.astype(bool)

    def observe(self, games: Ints | slice = slice(None)) -> Floats:
        """Fresh observations from each learner's corner."""
        positions = Positions(self.rules, self.engine.rows[games])
        return observe_from(positions, self.engine.corners[self.seats[games]], self.options.size)

    def state(self) -> dict[str, Any]:
        """The games in progress, for a checkpoint. The lineup's agents are the caller's to keep."""
        return {
            "key": self._key,
            "rows": self.engine.rows,
            "seated": self.lineup.seated,
            "seats": self.seats,
            "numbers": self._numbers,
            "steps": self._steps,
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name, array in Tables.state(self).items():
            if name != "key":
                array[:] = state[name]
        self._key = state["key"]
        self._play(self.engine.every_game[:0])

    def opponents_for(self, games: Ints) -> Ints:
        """Lineup numbers for new games, clockwise from the learner: (games, players - 1)."""
        return self._seating[None].repeat(len(games), axis=0)

    def _seat_new_games(self, games: Ints) -> None:
        self._numbers[games] += NEXT_GAME
        self._steps[games] = 0
        drawn = self.engine.deal(games, self._key, self._numbers[games])
        self.seats[games] = drawn if self.options.seat is None else self.options.seat
        self.lineup.seat(games, seating_around(self.seats[games], self.opponents_for(games)))

    def _play(self, games: Ints) -> None:
        self._running = False  # An opponent that fails leaves no episodes to go on with.
        self.lineup.play(games)
        self.masks = masks_of(self.engine.rows)
        self.masks[:, 0] |= self.engine.rows[:, LEGAL] == 0  # A mask can always be sampled.
        self._running = True
