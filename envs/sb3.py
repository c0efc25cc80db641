"""The native Stable-Baselines3 `VecEnv`, and its reward shaping."""

import copy
from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from trefliki.engine.playing import EVENTS
from trefliki.envs.base import ManyGames, Opposed
from trefliki.envs.conventions import GYMNASIUM_ID
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.envs.rewards import Events
from trefliki.envs.settings import action_choice
from trefliki.envs.shaping import Shaping
from trefliki.errors import ArgumentError
from trefliki.game.dice import seed_key
from trefliki.game.seeding import Seeding, Seeds
from trefliki.support.arrays import Ints
from trefliki.view.screen import RENDER_FPS


class TreflikiVecEnv(Opposed, ManyGames, VecEnv):
    """Games of Trefliki-v0 on the batched engine. It resets in the same step, as SB3 expects."""

    def __init__(
        self, episodes: LearnerEpisodes, seed: Seeds = None, render_mode: str | None = None
    ) -> None:
        self._episodes, self.render_mode = episodes, render_mode
        super().__init__(episodes.size, episodes.observation_space, action_choice())
        cast(Any, self.metadata)["render_fps"] = RENDER_FPS
        self.spec = copy.deepcopy(gymnasium.spec(GYMNASIUM_ID))
        self._next_seed: Seeds = None
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: Seeds = None) -> Sequence[int | None]:
        """Takes effect at the next `reset`. One seed serves all slots, each with its own games."""
        # A wrong seed is refused now, not at the reset.
        Seeding(self.num_envs).start(seed, self._episodes.engine.every_game)
        self._next_seed = seed = seed_key(None) if seed is None else seed
        return [seed] * self.num_envs if isinstance(seed, int | np.integer) else seed

    def reset(self) -> Any:
        self._episodes.reset(self._next_seed, list(self._options))
        self._reset_options()
        self._next_seed = None
        observations = self._episodes.observe()
        self.reset_infos = self._fresh_infos(self._episodes.engine.every_game)
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        episodes = self._episodes
        rewards, terminated, truncated, events = episodes.step(self._actions)
        ended = np.flatnonzero(terminated | truncated)
        last_seen = episodes.last_seen(ended)[0] if len(ended) else ended
        episodes.deal(ended)
        observations, infos = episodes.observe(), self._infos(episodes.engine.every_game, events)
        for game, observation, info in zip(
            ended.tolist(), last_seen, self._fresh_infos(ended), strict=True
        ):
            self.reset_infos[game] = info
            infos[game]["terminal_observation"] = observation
            infos[game]["TimeLimit.truncated"] = bool(truncated[game])
        return observations, rewards[:, 0].astype(np.float32), terminated | truncated, infos

    def get_images(self) -> Sequence[Any]:
        return self._frames()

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

    def _infos(self, games: Ints, events: Events | None) -> list[dict[str, Any]]:
        episodes = self._episodes
        pairs = zip(episodes.masks[games], episodes.observers[games].tolist(), strict=True)
        infos = [{"action_mask": mask, "seat": seat} for mask, seat in pairs]
        if events is not None:
            for info, own in zip(infos, events[:, 0].tolist(), strict=True):
                info["events"] = dict(zip(EVENTS, own, strict=False))
        return infos

    def _fresh_infos(self, games: Ints) -> list[dict[str, Any]]:
        none = np.zeros((len(games), 1, len(EVENTS)), np.int64)
        return self._infos(games, none if self._episodes.settings.events else None)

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
        last = {game: infos[game]["terminal_observation"] for game in np.flatnonzero(dones)}
        terminated = dones.copy()
        terminated[[game for game in last if infos[game].get("TimeLimit.truncated")]] = False
        bonus = self.shaping.bonus_across_resets(observations, last, terminated)
        return observations, rewards + bonus, dones, infos
