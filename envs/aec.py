"""The PettingZoo AEC environment.

Its checks live in the class: PettingZoo's stack of wrappers would cost more than the game itself.
"""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Space
from pettingzoo import AECEnv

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
from trefliki.errors import ArgumentError, IllegalActionError, shown, unknown, whole_number
from trefliki.game.encoding import BOARD_SIZE, observation_size
from trefliki.game.game import Game
from trefliki.game.moves import ACTIONS
from trefliki.game.observing import Observation, observe
from trefliki.game.rows import Floats
from trefliki.game.rules import rules_from
from trefliki.view.screen import RENDER_FPS, RENDER_MODES, Screen

_OWN_OPTIONS = ("observation", "render_mode", "max_cycles")


class raw_env(AECEnv[str, Observation, Any]):
    """Trefliki for PettingZoo. A masked action raises `IllegalActionError` and changes nothing.

    Args:
        players: 2 to 4. By default 4, or as many as there are `characters`.
        observation: `"features"` or `"board"`.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.
        max_cycles: Truncate after `max_cycles * players` steps.
        **rules: Any other field of `Rules`, or `preset`.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "name": "trefliki_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }
    _forfeits = False

    def __init__(
        self,
        players: int | None = None,
        observation: str = "features",
        render_mode: str | None = None,
        max_cycles: int | None = None,
        **rules: Any,
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.rules = rules_from({"players": players, **rules}, _OWN_OPTIONS)
        self.render_mode = render_mode
        self.max_cycles = None if max_cycles is None else whole_number("max_cycles", max_cycles, 1)
        self.possible_agents = [f"player_{player}" for player in range(self.rules.players)]
        self._size = observation_size(observation)
        self.observation_spaces: dict[str, Space[Any]] = {
            agent: Dict(
                observation=observation_box(self._size), action_mask=Box(0, 1, (ACTIONS,), np.int8)
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: action_choice() for agent in self.possible_agents}
        self.state_space = observation_box(BOARD_SIZE)
        self.agents = []
        self._corners = dict(zip(self.possible_agents, self.rules.corners, strict=True))
        self._screen = None if render_mode is None else Screen(render_mode)
        self._dealer = Dealer(self.rules)
        self._game: Game | None = None
        self._running = False
        self._steps_left = 0

    @property
    def game(self) -> Game:
        """The live game."""
        if self._game is None:
            raise reset_needed(started=False)
        return self._game

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game. The options `pawns`, `first` and `dice` are those of `Game`."""
        self._game, _ = self._dealer.deal(seed, options)
        self.agents = self.possible_agents[:]
        self.agent_selection = self.agents[self._game.player]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self._running = True
        self._steps_left = self.max_cycles * len(self.agents) if self.max_cycles else -1
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        corner = self._corners.get(agent)
        if corner is None:
            raise ArgumentError(unknown("agent", agent, self.possible_agents))
        seen = observe(self.game, corner, self._size)
        if not self._running:
            seen["action_mask"][:] = 0
        return seen

    def last(
        self, observe: bool = True
    ) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise reset_needed(started=self._game is not None)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        if self._game is None:
            raise reset_needed(started=False)
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        if not self._running:
            self._retire(action)
            return
        game = self.game
        try:
            game.play(action)
        except IllegalActionError:
            in_action_space(action)
            if not self._forfeits:
                raise
            warn_of_forfeit('observation["action_mask"]')
            self._end(self.terminations, FORFEIT_REWARD, others=0.0)
            return
        self.agent_selection = self.possible_agents[game.player]
        self._steps_left -= 1
        if not game.die:
            self._end(self.terminations, WIN_REWARD, others=loss_reward(self.rules.players))
        elif not self._steps_left:
            self._end(self.truncations, 0.0, others=0.0)
        if self.render_mode == "human":
            self.render()

    def state(self) -> Floats:
        """The `board` encoding from Treflik's corner, whether or not Treflik plays."""
        return observe(self.game, 0, BOARD_SIZE)["observation"]

    def render(self) -> Any:
        if self._screen is None:
            gymnasium.logger.warn("render() needs a render_mode, such as env(render_mode='ansi').")
            return None
        return self._screen.render(self.game)

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()

    def _end(self, flags: dict[str, bool], selected: float, others: float) -> None:
        """End the episode for everyone, with one reward for the selected agent."""
        self._running = False
        for agent in self.agents:
            flags[agent] = True
            self.rewards[agent] = selected if agent == self.agent_selection else others
        self._accumulate_rewards()

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise reset_needed(started=self._game is not None)
        if action is not None:
            raise IllegalActionError(
                f"The episode is over for {self.agent_selection}, so its action must be None, "
                f"not {shown(action)}. Once every agent has left, call reset()."
            )
        self._was_dead_step(None)


class env(raw_env):
    """Trefliki for PettingZoo. A masked action forfeits, as in PettingZoo's classic games.

    It takes the arguments of `raw_env`.
    """

    _forfeits = True
