"""Improving a policy with sb3-contrib's `MaskablePPO`, one rollout at a time."""

from collections.abc import Generator
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3.common.callbacks import CallbackList
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.learner import device_of
from trefliki.train.ppo.policies import SamplingPolicy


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


class StockPpo:
    def __init__(
        self, config: Config, env: VecEnv, policy: type[SamplingPolicy], shape: dict[str, Any]
    ) -> None:
        self._config, self._learning_rate, ppo = config, config.learning_rate, config.ppo
        # No `seed`: SB3 would reseed the global generators with it.
        self.model = MaskablePPO(
            policy,
            env,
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
            policy_kwargs=shape,
            device=device_of(config),
        )
        self.model.set_logger(Logger(None, []))
        # SB3 would make a new one for each rollout, in a cycle that holds on to its observations.
        self._callback = CallbackList([])
        self.policy = cast(SamplingPolicy, self.model.policy)

    def improve(self, steps: int) -> dict[str, float]:
        self._learning_rate = self._config.learning_rate_at(steps)
        cast(_Rollouts, self.model.rollout_buffer).chance = self.policy.chance
        self.model.learn(
            self._config.games * self._config.rollout,
            self._callback,
            log_interval=2,  # So that SB3 does not dump, and clear, the one rollout's figures.
            reset_num_timesteps=False,
            use_masking=self.policy.needs_masks,
        )
        return {name: float(value) for name, value in self.model.logger.name_to_value.items()}

    def state(self) -> Saved:
        return {"updates": self.model._n_updates}

    def restore(self, state: Saved, observations: Any) -> None:
        model = self.model
        model.num_timesteps, model._n_updates = state["steps"], state["updates"]
        # With these two set, SB3 goes on without a reset. Its advantages never read the starts
        # of a rollout's first step.
        model._last_obs = observations
        model._last_episode_starts = np.zeros(self._config.games, bool)
