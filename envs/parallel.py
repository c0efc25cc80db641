"""The PettingZoo Parallel form, for trainers that accept nothing else."""

from collections.abc import Mapping
from typing import Any

from gymnasium.spaces import Space
from pettingzoo import ParallelEnv

from trefliki.agents.own import Observation
from trefliki.arrays import Floats
from trefliki.envs.aec import env
from trefliki.envs.base import OneGame
from trefliki.envs.conventions import reset_needed
from trefliki.errors import ArgumentError
from trefliki.game.rewards import named_events

Infos = dict[str, dict[str, Any]]


class parallel_env(OneGame, ParallelEnv[str, Observation, Any]):
    """Every player submits an action, and only the mover's counts.

    A waiting player's mask allows action 0 alone, and its info has `to_move` at 0.

    Args:
        *arguments: Those of `env`.
        **options: Those of `env`.
    """

    metadata = env.metadata | {"is_parallelizable": True}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._turns = env(*arguments, **options)
        self._episodes = self._turns._episodes
        self.possible_agents = self._turns.possible_agents
        self.agents = []
        self.observation_spaces = self._turns.observation_spaces
        self.action_spaces = self._turns.action_spaces
        self.state_space = self._turns.state_space

    @property
    def max_cycles(self) -> int | None:
        """The episode is truncated after `max_cycles * num_agents` steps. It can be assigned."""
        return self._turns.max_cycles

    @max_cycles.setter
    def max_cycles(self, cycles: int | None) -> None:
        self._turns.max_cycles = cycles

    def observation_space(self, agent: str) -> Space[Any]:
        """A `Dict` of the `observation` and the `action_mask`.

        Args:
            agent: One of `possible_agents`, such as `"player_0"`.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        """`Discrete(4)`: action `k` moves the agent's `k`-th most advanced pawn.

        Args:
            agent: One of `possible_agents`.
        """
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Deal a game, and return every agent's observation and info.

        Args:
            seed: Fixes this game and all that follow.
            options: `pawns`, `first` and `dice`, as for `Game`. They last one episode.
        """
        self._turns.reset(seed, options)
        self.agents = self.possible_agents[:]
        return self._observed(mover=None)

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play the mover's action, and throw until somebody can move.

        Args:
            actions: By agent. All but the mover's are ignored, and may be left out.
        """
        turns = self._turns
        if not self.agents:
            raise reset_needed(self._episodes.started)
        mover = turns.agent_selection
        if not isinstance(actions, Mapping) or mover not in actions:
            raise ArgumentError(f"step takes a dict of actions, with one for the mover, {mover}.")
        turns.step(actions[mover])
        if turns.terminations[mover] or turns.truncations[mover]:
            self.agents = []
        observations, infos = self._observed(mover)
        return observations, {**turns.rewards}, {**turns.terminations}, {**turns.truncations}, infos

    def state(self) -> Floats:
        """(190,): the `board` encoding from Treflik's corner, whether or not Treflik plays."""
        return self._turns.state()

    def _observed(self, mover: str | None) -> tuple[dict[str, Observation], Infos]:
        """An AEC info reaches back to the agent's own last step. Here it tells of this one."""
        observations = {}
        infos: Infos = {}
        for place, agent in enumerate(self.possible_agents):
            observation = self._turns.observe(agent)
            is_to_move = observation["action_mask"].any()
            observation["action_mask"][0] |= not is_to_move
            observations[agent] = observation

            info = {"to_move": int(is_to_move)} | self._turns.infos[agent]
            if "events" in info:
                info["events"] = named_events(self._turns._latest_events[place])
            if "illegal" in info and agent != mover:
                info["illegal"] = False
            infos[agent] = info
        return observations, infos
