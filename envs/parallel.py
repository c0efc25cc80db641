"""The PettingZoo Parallel form, for trainers that accept nothing else."""

from typing import Any

from gymnasium.spaces import Space
from pettingzoo import ParallelEnv

from trefliki.agents.adapters import Observation
from trefliki.envs.aec import env
from trefliki.envs.base import OneGame
from trefliki.envs.conventions import reset_needed
from trefliki.envs.rewards import counts
from trefliki.errors import ArgumentError
from trefliki.support.arrays import Floats

Infos = dict[str, dict[str, Any]]


class parallel_env(OneGame, ParallelEnv[str, Observation, Any]):
    """Every player submits an action, and only the mover's counts. Takes the arguments of `env`.

    A waiting player's mask allows action 0 alone, and its info has `to_move` at 0.
    """

    metadata = env.metadata | {"is_parallelizable": True}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._turns = turns = env(*arguments, **options)
        self._episodes = turns._episodes
        self.__dict__.update(render_mode=turns.render_mode, _screen=turns._screen)
        self.possible_agents, self.agents = turns.possible_agents, []
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.state_space = turns.state_space

    def _assign(self, name: str, value: Any) -> None:
        super()._assign(name, value)
        if name == "render_mode":
            self._turns.__dict__.update(render_mode=value, _screen=self._screen)

    @property
    def max_cycles(self) -> int | None:
        return self._turns.max_cycles

    @max_cycles.setter
    def max_cycles(self, cycles: int | None) -> None:  # PettingZoo's own tests assign to it.
        self._turns.max_cycles = cycles

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        self._turns.reset(seed, options)
        self.agents = self.possible_agents[:]
        return self._observed()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        turns = self._turns
        if not self.agents:
            raise reset_needed(started=bool(turns.agents))
        mover = turns.agent_selection
        if not isinstance(actions, dict) or mover not in actions:
            raise ArgumentError(f"step takes a dict of actions, with one for the mover, {mover}.")
        turns.step(actions[mover])
        if turns.terminations[mover] or turns.truncations[mover]:
            self.agents = []
        observations, infos = self._observed()
        return observations, {**turns.rewards}, {**turns.terminations}, {**turns.truncations}, infos

    def state(self) -> Floats:
        return self._turns.state()

    def _observed(self) -> tuple[dict[str, Observation], Infos]:
        observations = {agent: self._turns.observe(agent) for agent in self.possible_agents}
        infos: Infos = {}
        for player, (agent, seen) in enumerate(observations.items()):
            to_move = seen["action_mask"].any()
            infos[agent] = {"to_move": int(to_move)}
            if self._episodes.settings.events:  # Here every step is every player's.
                infos[agent]["events"] = counts(self._turns._latest_events[player])
            seen["action_mask"][0] |= not to_move
        return observations, infos
