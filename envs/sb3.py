"""The native Stable-Baselines3 `VecEnv`, and its reward shaping."""

import copy
from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from trefliki.arrays import Ints
from trefliki.envs.base import ManyGames
from trefliki.envs.conventions import GYMNASIUM_ID, NO_WINNER
from trefliki.envs.episodes import NO_GAMES, LearnerEpisodes
from trefliki.envs.settings import action_space
from trefliki.envs.shaping import Shaping
from trefliki.errors import ArgumentError
from trefliki.game.seeding import Seeding, Seeds
from trefliki.rules.actions import EVENTS
from trefliki.rules.dice import seed_key
from trefliki.view.screen import RENDER_FPS


class TreflikiVecEnv(ManyGames, VecEnv):
    """Games of Trefliki-v0 on the batched engine. It resets in the same step, as SB3 expects."""

    def __init__(
        self, episodes: LearnerEpisodes, seed: Seeds = None, render_mode: str | None = None
    ) -> None:
        self._episodes = episodes
        self.render_mode = render_mode
        super().__init__(episodes.size, episodes.observation_space, action_space())
        cast(Any, self.metadata)["render_fps"] = RENDER_FPS
        spec = copy.deepcopy(gymnasium.spec(GYMNASIUM_ID))
        spec.max_episode_steps = episodes.settings.max_episode_steps
        self.spec = spec
        self._next_seed: Seeds = None
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: Seeds = None) -> Sequence[int | None]:
        """Takes effect at the next `reset`. One seed serves all slots, each with its own games."""
        Seeding(self.num_envs).start(seed, self._episodes.batch.slots)  # Refuses a wrong one now.
        if seed is None:
            seed = seed_key(None)
        self._next_seed = seed
        return [seed] * self.num_envs if isinstance(seed, int | np.integer) else seed

    def reset(self) -> Any:
        episodes = self._episodes
        episodes.reset(self._next_seed, self._options)
        self._reset_options()
        self._next_seed = None
        observations = episodes.observe()
        self.reset_infos = self._infos(episodes.batch.slots, episodes.no_events(), NO_GAMES)
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        episodes = self._episodes
        outcome = episodes.step(self._actions)
        dones = outcome.has_ended
        ended = dones.nonzero()[0]
        if len(ended):
            last_observations, _ = episodes.observe_some(ended)
            episodes.deal(ended)

        observations = episodes.observe()
        infos = self._infos(episodes.batch.slots, outcome.events, outcome.illegal)
        reset_infos = self._infos(ended, episodes.no_events(), NO_GAMES)
        for at, game in enumerate(ended.tolist()):
            self.reset_infos[game] = reset_infos[at]
            infos[game]["terminal_observation"] = last_observations[at]
            infos[game]["TimeLimit.truncated"] = outcome.truncated.item(game)
            if outcome.terminated[game]:
                infos[game]["winner"] = outcome.winners.item(game)
        return observations, outcome.rewards[:, 0].astype(np.float32), dones, infos

    def get_images(self) -> Sequence[Any]:
        return self._frames()

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode == "ansi":
            return "\n\n".join(self.get_images())
        return super().render(mode)

    def close(self) -> None:
        self._episodes.close()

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

    def _infos(self, games: Ints, events: Ints | None, illegal: Ints) -> list[dict[str, Any]]:
        """A dict for each of some games."""
        episodes = self._episodes
        pairs = zip(episodes.masks[games], episodes.observers[games].tolist(), strict=True)
        infos = [{"action_mask": mask, "seat": seat, "winner": NO_WINNER} for mask, seat in pairs]
        if events is not None:
            for info, counts in zip(infos, events[games, 0].tolist(), strict=True):
                info["events"] = dict(zip(EVENTS, counts, strict=False))
        if episodes.settings.on_illegal == "random":
            for info, was_illegal in zip(infos, np.isin(games, illegal).tolist(), strict=True):
                info["illegal"] = was_illegal
        return infos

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
        terminated = dones.copy()
        last_observations = {}
        for game in np.flatnonzero(dones):
            last_observations[game] = infos[game]["terminal_observation"]
            terminated[game] = not infos[game].get("TimeLimit.truncated")
        bonus = self.shaping.bonus_across_resets(observations, last_observations, terminated)
        return observations, rewards + bonus, dones, infos
