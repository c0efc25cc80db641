"""Learning a policy with sb3-contrib's `MaskablePPO`, one rollout at a time."""

from collections.abc import Generator
from contextlib import nullcontext
from typing import Any, cast

import numpy as np
import torch
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3.common.callbacks import CallbackList
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from trefliki.agents.loading import load_judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.onnx_graph import require_onnx
from trefliki.agents.networks.policies import sees_squares
from trefliki.envs.sb3 import ShapedVecEnv, TreflikiVecEnv
from trefliki.envs.shaping import shaped
from trefliki.errors import ConfigError
from trefliki.game.dice import seed_key
from trefliki.game.engine.playing import Events
from trefliki.game.engine.rows import Ints
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config, is_due
from trefliki.train.learner import (
    all_finite,
    device_of,
    generator,
    lent_seed,
    restore_torch,
    torch_state,
    widths_in,
)
from trefliki.train.ppo.coaching import CoachedVecEnv
from trefliki.train.ppo.league import League
from trefliki.train.ppo.own_policy import OwnPolicy
from trefliki.train.ppo.policies import SamplingPolicy, ScorerPolicy
from trefliki.train.ppo.sections import Ppo


class _Rollouts(MaskableRolloutBuffer):
    """SB3's buffer, shuffled by a generator of ours instead of NumPy's global one."""

    chance: np.random.Generator

    def reset(self) -> None:
        kept = getattr(self, "observations", None)
        super().reset()
        if kept is not None:  # Fresh memory of this size is slow to touch.
            self.observations = kept

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        size = self.buffer_size * self.n_envs
        observations, masks = (
            self.observations.reshape(size, *self.obs_shape),
            self.action_masks.reshape(size, -1),
        )
        numbers = self.actions, self.values, self.log_probs, self.advantages, self.returns
        columns = [observations, *(column.reshape(size) for column in numbers), masks]
        # Equal parts: a last one of a single step could not have its advantages normalised.
        parts = max(size // (batch_size or size), 1)
        for picked in np.array_split(self.chance.permutation(size), parts):
            yield MaskableRolloutBufferSamples(
                *(
                    torch.as_tensor(column.take(picked, axis=0), device=self.device)
                    for column in columns
                )
            )


class _WithoutInfos(TreflikiVecEnv):
    """Nothing reads them in training, and a dict with a mask for each game is slow."""

    def _infos(self, games: Ints, events: Events | None) -> list[dict[str, Any]]:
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
            self._env = CoachedVecEnv(self._env, self.league.engine, coach, ppo.coach_weight)
        if ppo.shaping:
            self._env = shaped(self._env, ppo.shaping, ppo.gamma)
        self._learning_rate = config.learning_rate
        with lent_seed(config):
            # No `seed`: SB3 would reseed the global generators with it.
            self.model = MaskablePPO(
                OwnPolicy if is_own else ScorerPolicy,
                self._env,
                learning_rate=lambda _: self._learning_rate,
                n_steps=config.rollout,
                batch_size=config.batch_size,
                n_epochs=ppo.epochs,
                gamma=ppo.gamma,
                gae_lambda=config.trace_decay,
                clip_range=ppo.clip_range,
                ent_coef=ppo.entropy_weight,
                vf_coef=ppo.value_weight,
                max_grad_norm=ppo.max_grad_norm,
                rollout_buffer_class=_Rollouts,
                policy_kwargs={"config": config} if is_own else _scorer_shape(ppo, start),
                device=device_of(config),
            )
        self.model.set_logger(Logger(None, []))
        # SB3 would make a new one for each rollout, in a cycle that holds on to its observations.
        self._callback = CallbackList([])
        self._policy = cast(SamplingPolicy, self.model.policy)
        if start:
            self._policy.start_from(start)

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def improve(self) -> dict[str, float]:
        config, before = self._config, self.steps
        self._learning_rate = config.learning_rate_at(before)
        rollouts = cast(_Rollouts, self.model.rollout_buffer)
        self._policy.chance = rollouts.chance = generator(config, "ppo", before)
        if config.league.snapshots and not before:
            self.league.add_snapshot(self.agent_file())
        # Ours draws nothing from torch, so runs on several threads need not take turns.
        with lent_seed(config, f"dropout {before}") if self._policy.needs_masks else nullcontext():
            self.model.learn(
                config.games * config.rollout,
                self._callback,
                log_interval=2,  # So that SB3 does not dump, and clear, the one rollout's figures.
                reset_num_timesteps=False,
                use_masking=self._policy.needs_masks,
            )
        due = config.league.snapshots and is_due(config.league.snapshot_every, before, self.steps)
        if due and self.is_finite():
            self.league.add_snapshot(self.agent_file())
        figures = {name: float(value) for name, value in self.model.logger.name_to_value.items()}
        return figures | {"train/win_rate": self.league.close_rollout()}

    def agent_file(self) -> AgentFile:
        return self._policy.agent_file(self._config)

    def is_finite(self) -> bool:
        return all_finite(self._policy)

    def state(self) -> Saved:
        return {
            "steps": self.steps,
            "updates": self.model._n_updates,
            "league": self.league.state(),
            **torch_state(self._policy, self._policy.optimizer),
        }

    def restore(self, state: Saved) -> None:
        model = self.model
        model.num_timesteps, model._n_updates = state["steps"], state["updates"]
        restore_torch(self._policy, self._policy.optimizer, state)
        self.league.restore(state["league"])
        # With these two set, SB3 goes on without a reset. Its advantages never read the starts
        # of a rollout's first step.
        model._last_obs = self.league.observe()
        model._last_episode_starts = np.zeros(self._config.games, bool)
        if isinstance(self._env, ShapedVecEnv):
            self._env.shaping.start(model._last_obs)


def _scorer_shape(ppo: Ppo, start: AgentFile | None) -> dict[str, Any]:
    return {
        "scorer": widths_in(start, "scorer") if start else ppo.scorer,
        "sees_board": "board.0.weight" in start.weights if start else ppo.scorer_sees_board,
        "sees_squares": sees_squares(start) if start else ppo.scorer_sees_squares,
        "critic": (start and widths_in(start, "critic")) or ppo.critic,
    }
