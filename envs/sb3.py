"""The native Stable-Baselines3 `VecEnv`, and its reward shaping."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from trefliki.envs.conventions import action_choice, known_options, observation_box
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.envs.opposed import Opposed
from trefliki.envs.shaping import Shaping
from trefliki.envs.vector import batch_screen, frames
from trefliki.errors import ArgumentError
from trefliki.game.dice import seed_key
from trefliki.game.engine.rows import Floats


class TreflikiVecEnv(Opposed, VecEnv):
    """Games of Trefliki-v0 on the batched engine. It resets in the same step, as SB3 expects."""

    def __init__(
        self, episodes: LearnerEpisodes, seed: int | None = None, render_mode: str | None = None
    ) -> None:
        self._episodes, self._screen = episodes, batch_screen(render_mode)
        self.rules, self.render_mode = episodes.rules, render_mode
        super().__init__(len(episodes.paid), observation_box(episodes.size), action_choice())
        self._next_seed: int | None = None
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Takes effect at the next `reset`. One seed serves all slots, each with its own games."""
        seed_key(seed)  # Refuses a wrong seed now, not at the reset.
        self._next_seed = seed_key(None) if seed is None else seed
        return [self._next_seed] * self.num_envs

    def reset(self) -> Floats:
        known_options(next((options for options in self._options if options), None), ())
        self._reset_options()
        self._episodes.reset(self._next_seed)
        self._next_seed = None
        observations, self.reset_infos = self._episodes.observe(), self._infos()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        episodes = self._episodes
        rewards, terminated, truncated = episodes.step(self._actions)
        ended = np.flatnonzero(terminated | truncated)
        last_seen = episodes.seen(ended)[0]
        episodes.deal(ended)
        observations, infos = episodes.observe(), self._infos()
        for game, observation in zip(ended.tolist(), last_seen, strict=True):
            self.reset_infos[game] = infos[game].copy()
            infos[game]["terminal_observation"] = observation
            infos[game]["TimeLimit.truncated"] = bool(truncated[game])
        return observations, rewards[:, 0].astype(np.float32), terminated | truncated, infos

    def get_images(self) -> Sequence[Any]:
        return frames(self._episodes, self._screen) if self._screen else [None] * self.num_envs

    def render(self, mode: str | None = None) -> Any:
        return (
            "\n\n".join(self.get_images()) if self.render_mode == "ansi" else super().render(mode)
        )

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._refuse_some(indices)
        setattr(self, attr_name, value)

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        self._refuse_some(indices)
        return [getattr(self, method_name)(*method_args, **method_kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _infos(self) -> list[dict[str, Any]]:
        games = zip(self._episodes.masks.copy(), self._episodes.observers.tolist(), strict=True)
        return [{"action_mask": mask, "seat": seat} for mask, seat in games]

    def _refuse_some(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ArgumentError("All games of a batch share their settings. Leave out `indices`.")


class ShapedVecEnv(VecEnvWrapper):
    def __init__(self, venv: VecEnv, shaping: Shaping) -> None:
        super().__init__(venv)
        self.shaping = shaping

    def reset(self) -> Any:
        observations = self.venv.reset()
        self.shaping.start(observations)
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        reached, terminated = np.array(observations), dones.copy()
        for game in np.flatnonzero(dones):
            reached[game] = infos[game]["terminal_observation"]
            terminated[game] = not infos[game].get("TimeLimit.truncated", False)
        rewards = rewards + self.shaping.bonus(reached, terminated)
        self.shaping.start(observations)
        return observations, rewards, dones, infos
