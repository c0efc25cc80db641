"""The native Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from trefliki.envs.conventions import action_choice, known_options, observation_box
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.envs.opposed import Opposed
from trefliki.errors import ArgumentError
from trefliki.game.engine.rows import Flags, Floats
from trefliki.game.game import game_at
from trefliki.view.screen import RENDER_FPS, Screen

BATCH_RENDER_MODES = ("ansi", "rgb_array")


class TreflikiVectorEnv(Opposed, VectorEnv[Floats, Any, Any]):
    """`num_envs` games of Trefliki-v0 on the batched engine. It resets in the next step."""

    metadata = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": list(BATCH_RENDER_MODES),
        "render_fps": RENDER_FPS,
    }

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **options: Any) -> None:
        self._episodes = LearnerEpisodes(num_envs, False, **options)
        self._screen = batch_screen(render_mode)
        self.num_envs, self.rules = len(self._episodes.paid), self._episodes.rules
        self.render_mode = render_mode
        self.single_observation_space = observation_box(self._episodes.size)
        self.single_action_space = action_choice()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        known_options(options, ())
        self._episodes.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        self._ended[:] = False
        return self._episodes.observe(), self._infos()

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        rewards, terminated, truncated = self._episodes.step(actions, redealt=self._ended)
        self._ended = terminated | truncated
        return (
            self._episodes.observe(),
            rewards[:, 0].astype(np.float32),
            terminated,
            truncated,
            self._infos(),
        )

    def render(self) -> Any:
        return None if self._screen is None else tuple(frames(self._episodes, self._screen))

    def _infos(self) -> dict[str, Any]:
        return {
            "action_mask": self._episodes.masks.copy(),
            "_action_mask": np.ones(self.num_envs, bool),
            "seat": self._episodes.observers.copy(),
            "_seat": np.ones(self.num_envs, bool),
        }


def batch_screen(render_mode: str | None) -> Screen | None:
    if render_mode == "human":
        raise ArgumentError(
            "A batch renders as 'ansi' or 'rgb_array'. Watch a single game instead."
        )
    return None if render_mode is None else Screen(render_mode)


def frames(episodes: LearnerEpisodes, screen: Screen) -> list[Any]:
    episodes.refuse_before_reset()
    return [screen.render(game_at(episodes.rules, row, 0)) for row in episodes.engine.rows]
