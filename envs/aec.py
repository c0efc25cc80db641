"""The PettingZoo AEC environment.

Its checks live in the class: PettingZoo's stack of wrappers would cost more than the game itself.
"""

import copy
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict, Space
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from trefliki.agents.adapters import Observation
from trefliki.engine.encoding import BOARD_SIZE, observed
from trefliki.engine.playing import EVENTS
from trefliki.engine.rows import CORNER, LEGAL
from trefliki.envs.base import OneGame
from trefliki.envs.conventions import reset_needed, warn_of_forfeit
from trefliki.envs.episodes import Episodes
from trefliki.envs.rewards import Events, Outcome, counts
from trefliki.envs.settings import Settings, action_choice, unit_box
from trefliki.errors import ArgumentError, IllegalActionError
from trefliki.game.board import ACTIONS
from trefliki.support.arrays import Floats
from trefliki.support.checks import count_of
from trefliki.support.messages import shown, unknown
from trefliki.view.screen import RENDER_FPS, RENDER_MODES


class raw_env(OneGame, AECEnv[str, Observation, Any]):
    """Trefliki for PettingZoo. A masked action raises `IllegalActionError` and changes nothing.

    Args:
        players: 2 to 4. By default 4, or as many as there are `characters`.
        observation: `"features"`, `"board"`, or a function of your own.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.
        max_cycles: Truncate after `max_cycles * players` steps.
        **rules: Any other field of `Rules`, or `preset`; and `rewards`, `events` and `starts`.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "name": "trefliki_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }
    _forfeits = False
    _assignable = ("rewards",)  # PettingZoo's name for what the last step paid.

    def __init__(
        self,
        players: int | None = None,
        observation: Any = "features",
        render_mode: str | None = None,
        max_cycles: int | None = None,
        **rules: Any,
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        settings = Settings(
            {"players": players, "observation": observation, **rules}, ("max_cycles",)
        )
        self._episodes, self.render_mode, self.max_cycles = (
            Episodes(settings),
            render_mode,
            max_cycles,
        )
        self.possible_agents = [f"player_{player}" for player in range(self.rules.players)]
        space, mask = self._episodes.observation_space, Box(0, 1, (ACTIONS,), np.int8)
        self.observation_spaces: dict[str, Space[Any]] = {
            agent: copy.deepcopy(Dict(observation=space, action_mask=mask))
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: action_choice() for agent in self.possible_agents}
        self.state_space = unit_box(BOARD_SIZE)
        self.agents = []
        self._corners = dict(
            zip(self.possible_agents, self._episodes.engine.corners[:, None], strict=True)
        )
        self._agent_at = dict(zip(self.rules.corners, self.possible_agents, strict=True))
        self._running = False

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "max_cycles" and value is not None:
            value = count_of(name, value)
        elif name == "rewards" and not set(value) <= set(self.possible_agents):
            raise ArgumentError("Rewards for events cannot change. Give them to a new environment.")
        super().__setattr__(name, value)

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
        self._running, self._steps = True, 0
        if self._episodes.settings.events:
            self._counted = np.zeros((len(self.agents), len(EVENTS)), np.int64)
            self._tell_events(self._counted)

    def observe(self, agent: str) -> Observation:
        corner = self._corners.get(agent)
        if corner is None:
            raise ArgumentError(unknown("agent", agent, self.possible_agents))
        episodes = self._episodes
        if not self._running:
            episodes.refuse_before_reset()
        observations, masks = episodes.seen(episodes.engine.rows, corner, 0)
        if not self._running:
            masks[:] = 0
        return {"observation": observations[0], "action_mask": masks[0]}

    def last(
        self, observe: bool = True
    ) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise reset_needed(self._episodes.started)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._episodes.refuse_before_reset()
        return _Turns(self, max_iter)  # type: ignore[no-untyped-call]

    def step(self, action: Any) -> None:
        if not self.agents:
            raise reset_needed(self._episodes.started)
        mover, episodes = self.agent_selection, self._episodes
        # A wrapper may have ended the episode by these flags.
        if self.terminations[mover] or self.truncations[mover]:
            self._retire(action)
            return
        if (forfeited := self._play(action)).size:
            if not self._forfeits:
                self.game.play(action)  # Which says why it is not legal.
            warn_of_forfeit('env.action_space(agent).sample(observation["action_mask"])')
        rows, cycles = episodes.engine.rows, self.max_cycles
        # Straight into the dict, since this is the inner loop.
        own = self.__dict__
        own["agent_selection"], own["_steps"] = self._agent_at[rows.item(CORNER)], self._steps + 1
        is_over = forfeited.size or not rows.item(LEGAL)
        if is_over or episodes.settings.events:
            self._pay(mover, episodes.outcome(forfeited))
        if is_over or (cycles and self._steps >= cycles * len(self.possible_agents)):
            (self.terminations if is_over else self.truncations).update(
                dict.fromkeys(self.agents, True)
            )
            self._running = False

    def state(self) -> Floats:
        """The `board` encoding from Treflik's corner, whether or not Treflik plays."""
        self._episodes.refuse_before_reset()
        engine = self._episodes.engine
        return observed(engine.rows, np.zeros(1, np.int64), BOARD_SIZE, engine.packed)[0][0]  # type: ignore[no-any-return]

    def _pay(self, mover: str, outcome: Outcome) -> None:
        self.rewards.update(zip(self.possible_agents, outcome.rewards[0].tolist(), strict=True))
        self._cumulative_rewards[mover] = 0.0
        self._accumulate_rewards()
        if outcome.events is not None:
            self._counted[self.possible_agents.index(mover)] = 0
            self._tell_events(outcome.events[0])

    def _tell_events(self, latest: Events) -> None:
        self._latest_events = latest.copy()
        self._counted += latest
        self.infos = {
            agent: {"events": counts(own)}
            for agent, own in zip(self.possible_agents, self._counted, strict=True)
        }

    def _retire(self, action: Any) -> None:
        if action is not None:
            raise IllegalActionError(
                f"The episode is over for {self.agent_selection}, so its action must be None, "
                f"not {shown(action)}. Once every agent has left, call reset()."
            )
        self._running = False
        for agent in self.agents:  # The game cannot go on without one of its players.
            self.truncations[agent] |= not self.terminations[agent]
        self._was_dead_step(None)


class _Turns(AECIterable[str, Observation, Any]):
    """PettingZoo's own order of agents, from a generator, which is quicker."""

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        left, game = self.max_iter, self.env
        while game.agents and left > 0:
            left -= 1
            yield game.agent_selection


class env(raw_env):
    """Trefliki for PettingZoo. A masked action forfeits, as in PettingZoo's classic games.

    It takes the arguments of `raw_env`.
    """

    _forfeits = True
