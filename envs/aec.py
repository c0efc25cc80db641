"""The PettingZoo AEC environment.

Its checks live in the class: PettingZoo's stack of wrappers would cost more than the game itself.
"""

from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict, Space
from pettingzoo import AECEnv

from trefliki.agents.adapters import Observation
from trefliki.envs.conventions import action_choice, observation_box, reset_needed, warn_of_forfeit
from trefliki.envs.episodes import Episodes
from trefliki.envs.live import OneGame
from trefliki.errors import ArgumentError, IllegalActionError, shown, unknown, whole_number
from trefliki.game.board import ACTIONS
from trefliki.game.engine.rows import CORNER, LEGAL, Floats, Ints
from trefliki.game.observation.encoding import BOARD_SIZE, Masks, observed
from trefliki.game.state import checked_action
from trefliki.view.screen import RENDER_FPS, RENDER_MODES


class raw_env(OneGame, AECEnv[str, Observation, Any]):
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
        self._open(
            Episodes(1, True, observation, False, None, players=players, **rules), render_mode
        )
        self.max_cycles = None if max_cycles is None else whole_number("max_cycles", max_cycles, 1)
        self.possible_agents = [f"player_{player}" for player in range(self.rules.players)]
        self._size = self._episodes.size
        self.observation_spaces: dict[str, Space[Any]] = {
            agent: Dict(
                observation=observation_box(self._size), action_mask=Box(0, 1, (ACTIONS,), np.int8)
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: action_choice() for agent in self.possible_agents}
        self.state_space = observation_box(BOARD_SIZE)
        self.agents = []
        self._corners = dict(
            zip(self.possible_agents, self._episodes.engine.corners[:, None], strict=True)
        )
        self._agent_at = dict(zip(self.rules.corners, self.possible_agents, strict=True))
        self._running = False
        self._steps_left = 0

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game. The options `pawns`, `first` and `dice` are those of `Game`."""
        self._deal(seed, options)
        self.agents = self.possible_agents[:]
        self.agent_selection = self.agents[self.game.player]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self._running = True
        self._steps_left = self.max_cycles * len(self.agents) if self.max_cycles else -1

    def observe(self, agent: str) -> Observation:
        corner = self._corners.get(agent)
        if corner is None:
            raise ArgumentError(unknown("agent", agent, self.possible_agents))
        observations, masks = self._observed(corner, self._size)
        if not self._running:
            masks[:] = 0
        return {"observation": observations[0], "action_mask": masks[0]}

    def last(
        self, observe: bool = True
    ) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise reset_needed(self._episodes.started)
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._episodes.refuse_before_reset()
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        if not self._running:
            self._retire(action)
            return
        rows, action = self._episodes.engine.rows, checked_action(action)
        if len(forfeited := self._play(action)):
            if not self._forfeits:
                self.game.play(action)  # Which says why it is not legal.
            warn_of_forfeit('observation["action_mask"]')
        self.agent_selection = self._agent_at[rows.item(CORNER)]
        self._steps_left -= 1
        if len(forfeited) or not rows.item(LEGAL):
            self._end(self.terminations, self._episodes.outcome(forfeited).rewards[0].tolist())
        elif not self._steps_left:
            self._end(self.truncations, [0.0] * len(self.agents))

    def state(self) -> Floats:
        """The `board` encoding from Treflik's corner, whether or not Treflik plays."""
        return self._observed(np.zeros(1, np.int64), BOARD_SIZE)[0][0]  # type: ignore[no-any-return]

    def _observed(self, corner: Ints, size: int) -> tuple[Floats, Masks]:
        self._episodes.refuse_before_reset()
        return observed(self._episodes.engine.rows, corner, size, self._episodes.engine.packed)

    def _end(self, flags: dict[str, bool], rewards: list[float]) -> None:
        self._running = False
        flags.update(dict.fromkeys(self.agents, True))
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._accumulate_rewards()

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise reset_needed(self._episodes.started)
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
