"""The Gymnasium environment: one learner against opponents, one game at a time."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import AgentSpec
from trefliki.agents.lineup import ask
from trefliki.envs.conventions import (
    FORFEIT_REWARD,
    WIN_REWARD,
    action_choice,
    in_action_space,
    loss_reward,
    observation_box,
    reset_needed,
    warn_of_forfeit,
)
from trefliki.envs.dealer import Dealer
from trefliki.envs.learner_seat import LearnerSeat
from trefliki.game.game import Game
from trefliki.game.observing import observe
from trefliki.game.rows import Floats
from trefliki.view.screen import RENDER_FPS, RENDER_MODES, Screen


class TreflikiEnv(gymnasium.Env[Floats, Any]):
    """Trefliki-v0. docs/environments.md describes the options."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self, opponents: AgentSpec = "heuristic", render_mode: str | None = None, **options: Any
    ) -> None:
        self._options = LearnerSeat.of(**options)
        self.rules, self.render_mode = self._options.rules, render_mode
        self.observation_space = observation_box(self._options.size)
        self.action_space = action_choice()
        self.set_opponents(opponents)
        self._screen = None if render_mode is None else Screen(render_mode)
        self._dealer = Dealer(self.rules)
        self._game: Game | None = None
        self._running = False

    @property
    def game(self) -> Game:
        """The live game."""
        if self._game is None:
            raise reset_needed(started=False)
        return self._game

    @property
    def opponents(self) -> AgentSpec:
        return self._opponent_specs

    @opponents.setter
    def opponents(self, opponents: AgentSpec) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents from the next game on."""
        self._next_opponents = self._options.opponents(opponents)
        self._opponent_specs = opponents

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask that belongs to the last observation, for `MaskablePPO`."""
        if self._game is None:
            raise reset_needed(started=False)
        return self._mask.astype(bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Deal a game. The options `pawns`, `first` and `dice` are those of `Game`."""
        self._game, drawn_seat = self._dealer.deal(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self._seat = drawn_seat if self._options.seat is None else self._options.seat
        self._opponents = self._next_opponents
        self._play_until_asked()
        return self._observed()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise reset_needed(started=self._game is not None)
        game, action = self.game, in_action_space(action)
        if not self._mask[action]:
            warn_of_forfeit('info["action_mask"]')
            self._running, reward = False, FORFEIT_REWARD
        else:
            if game.winner is None:  # It can have ended before the learner had a choice.
                game.play(action)
                self._play_until_asked()
            self._running, reward = game.winner is None, 0.0
            if not self._running:
                reward = (
                    WIN_REWARD if game.winner == self._seat else loss_reward(self.rules.players)
                )
        observation, info = self._observed()
        return observation, reward, not self._running, False, info

    def render(self) -> Any:
        if self._screen is None:
            gymnasium.logger.warn("render() needs a render_mode, such as render_mode='ansi'.")
            return None
        return self._screen.render(self.game)

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()

    def _play_until_asked(self) -> None:
        game = self.game
        self._running = False  # An opponent that fails leaves no episode to go on with.
        while True:
            if self.render_mode == "human":
                self.render()
            if game.winner is not None:
                break
            if seats_on := (game.player - self._seat) % self.rules.players:
                game.play(ask(self._opponents[seats_on - 1], game))
            elif self._options.skip_forced and len(legal := game.legal_actions()) == 1:
                game.play(legal[0])
            else:
                break
        self._running = True

    def _observed(self) -> tuple[Floats, dict[str, Any]]:
        seen = observe(self.game, self.rules.corners[self._seat], self._options.size)
        self._mask = seen["action_mask"]
        self._mask[0] |= self.game.winner is not None  # A mask can always be sampled.
        return seen["observation"], {"action_mask": self._mask.copy(), "seat": self._seat}
