"""`ppo.advantages = "gae"`: sb3-contrib's `MaskablePPO` as it comes, one rollout at a time."""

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
from trefliki.train.networks.seeding import minibatches
from trefliki.train.networks.settings import device_of
from trefliki.train.ppo.policy import ActorCritic


class GaePpo:
    def __init__(
        self,
        config: Config,
        env: VecEnv,
        policy_class: type[ActorCritic],
        policy_kwargs: dict[str, Any],
    ) -> None:
        self._config = config
        self._learning_rate = config.learning_rate
        self._updates = 0  # Epochs so far. SB3's own count starts again in a resumed run.

        # No `seed`: SB3 would reseed the global generators with it.
        self.model = MaskablePPO(
            policy_class,
            env,
            learning_rate=lambda _: self._learning_rate,
            n_steps=config.rollout,
            batch_size=config.batch_size,
            n_epochs=config.ppo.epochs,
            gamma=config.ppo.gamma,
            gae_lambda=config.trace_decay,
            clip_range=config.ppo.clip_range,
            ent_coef=config.ppo.entropy_weight,
            vf_coef=config.ppo.value_weight,
            max_grad_norm=config.ppo.max_grad_norm,
            rollout_buffer_class=_SeededRolloutBuffer,
            policy_kwargs=policy_kwargs,
            device=device_of(config),
        )
        self.model.set_logger(Logger(folder=None, output_formats=[]))
        self.policy = cast(ActorCritic, self.model.policy)
        # SB3 would make a new one for each rollout, in a cycle that holds on to its observations.
        self._callback = CallbackList([])

    def improve(self, steps: int) -> dict[str, float]:
        self._learning_rate = self._config.learning_rate_at(steps)
        cast(_SeededRolloutBuffer, self.model.rollout_buffer).rng = self.policy.rng
        self.model.learn(
            self._config.games * self._config.rollout,
            self._callback,
            log_interval=2,  # So that SB3 does not dump, and clear, the one rollout's figures.
            reset_num_timesteps=False,
            use_masking=self.policy.needs_masks,
        )
        self._updates += self._config.ppo.epochs

        figures = self.model.logger.name_to_value | {"train/n_updates": self._updates}
        return {name: float(value) for name, value in figures.items()}

    def state(self) -> Saved:
        return {"updates": self._updates}

    def restore(self, state: Saved) -> None:
        self._updates = state["updates"]


class _SeededRolloutBuffer(MaskableRolloutBuffer):
    """SB3's buffer, shuffled by a generator of ours in the place of NumPy's global one."""

    rng: np.random.Generator

    def reset(self) -> None:
        observations = getattr(self, "observations", None)
        super().reset()
        if observations is not None:  # Fresh memory of this size is slow to touch.
            self.observations = observations

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        size = self.buffer_size * self.n_envs
        columns = {
            "observations": self.observations.reshape(size, *self.obs_shape),
            "actions": self.actions.reshape(size),
            "old_values": self.values.reshape(size),
            "old_log_prob": self.log_probs.reshape(size),
            "advantages": self.advantages.reshape(size),
            "returns": self.returns.reshape(size),
            "action_masks": self.action_masks.reshape(size, -1),
        }
        for rows in minibatches(size, batch_size or size, self.rng):
            batch = {
                name: torch.as_tensor(column.take(rows, axis=0), device=self.device)
                for name, column in columns.items()
            }
            yield MaskableRolloutBufferSamples(**batch)
