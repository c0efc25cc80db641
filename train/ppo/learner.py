"""A policy that learns in the league, by one of two forms of PPO."""

from contextlib import nullcontext
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from trefliki.agents.loading import load_judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.onnx_graph import require_onnx
from trefliki.agents.networks.scorer import sees_squares
from trefliki.envs.sb3 import ShapedVecEnv, TreflikiVecEnv
from trefliki.envs.shaping import shaped
from trefliki.errors import ConfigError
from trefliki.game.dice import seed_key
from trefliki.support.arrays import Ints
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config, is_due
from trefliki.train.learner import (
    all_finite,
    generator,
    lent_seed,
    restore_torch,
    torch_state,
    widths_in,
)
from trefliki.train.ppo.by_moves import PpoByMoves
from trefliki.train.ppo.coaching import CoachedVecEnv
from trefliki.train.ppo.league import League
from trefliki.train.ppo.own_policy import OwnPolicy
from trefliki.train.ppo.policies import ScorerPolicy
from trefliki.train.ppo.sections import Ppo
from trefliki.train.ppo.stock import StockPpo


class _WithoutInfos(TreflikiVecEnv):
    """Nothing reads them in training, and a dict with a mask for each game is slow."""

    def _infos(self, games: Ints, events: Ints | None, illegal: Ints) -> list[dict[str, Any]]:
        return [{} for _ in range(len(games))]


class PpoLearner:
    @staticmethod
    def kind(config: Config) -> str:
        """Of the agent file that it makes."""
        return (
            "onnx"
            if config.ppo.network or config.ppo.observation not in (None, "features")
            else "scorer"
        )

    def __init__(self, config: Config, start: AgentFile | None) -> None:
        self._config, self.league, ppo = config, League(config), config.ppo
        self._env: VecEnv = _WithoutInfos(self.league, seed=seed_key(config.seed, "training"))
        is_own = self.kind(config) == "onnx"
        if is_own:  # Of any other space, SB3 would make an image or a one-hot vector.
            require_onnx("A network or an encoding of your own")
            self._env.observation_space = Box(-np.inf, np.inf, self._env.observation_space.shape)
        if ppo.shaping and config.encoding().function:
            raise ConfigError("ppo.shaping reads our own encodings. With yours, use ppo.rewards.")
        if ppo.coach is not None:
            coach = load_judge(ppo.coach, config.rules).looking_ahead(1)  # Further is too slow.
            coach.prepare(config.rules)
            self._env = CoachedVecEnv(self._env, self.league.batch, coach, ppo.coach_weight)
        if ppo.shaping:
            self._env = shaped(self._env, ppo.shaping, ppo.gamma)
        policy, shape = (
            (OwnPolicy, {"config": config}) if is_own else (ScorerPolicy, _scorer_shape(ppo, start))
        )
        self.method: StockPpo | PpoByMoves
        with lent_seed(config):
            if ppo.advantages == "moves":
                self.method = PpoByMoves(config, self._env, self.league, policy, shape)
            else:
                self.method = StockPpo(config, self._env, policy, shape)
        self._policy, self.steps = self.method.policy, 0
        if start:
            self._policy.start_from(start)

    def improve(self) -> dict[str, float]:
        config, before = self._config, self.steps
        self._policy.chance = generator(config, "ppo", before)
        if config.league.snapshots and not before:
            self.league.add_snapshot(self.agent_file())
        # Ours draws nothing from torch, so runs on several threads need not take turns.
        with lent_seed(config, f"dropout {before}") if self._policy.needs_masks else nullcontext():
            figures = self.method.improve(before)
        self.steps += config.games * config.rollout
        due = config.league.snapshots and is_due(config.league.snapshot_every, before, self.steps)
        if due and self.is_finite():
            self.league.add_snapshot(self.agent_file())
        return figures | {"train/win_rate": self.league.close_rollout()}

    def agent_file(self) -> AgentFile:
        return self._policy.agent_file(self._config)

    def is_finite(self) -> bool:
        return all_finite(self._policy)

    def state(self) -> Saved:
        return {
            "steps": self.steps,
            **self.method.state(),
            "league": self.league.state(),
            **torch_state(self._policy, self._policy.optimizer),
        }

    def restore(self, state: Saved) -> None:
        self.steps = state["steps"]
        restore_torch(self._policy, self._policy.optimizer, state)
        self.league.restore(state["league"])
        self.method.restore(state, observations := self.league.observe())
        if isinstance(self._env, ShapedVecEnv):
            self._env.shaping.start(observations)


def _scorer_shape(ppo: Ppo, start: AgentFile | None) -> dict[str, Any]:
    return {
        "scorer": widths_in(start, "scorer") if start else ppo.scorer,
        "sees_board": "board.0.weight" in start.weights if start else ppo.scorer_sees_board,
        "sees_squares": sees_squares(start) if start else ppo.scorer_sees_squares,
        "critic": (start and widths_in(start, "critic")) or ppo.critic,
    }
