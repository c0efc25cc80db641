"""The Gymnasium environment: one learner against opponents, one game at a time."""

from typing import Any

import gymnasium

from trefliki.agents.agent import AgentSpec
from trefliki.envs.conventions import action_choice, observation_box, reset_needed, warn_of_forfeit
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.envs.live import OneGame
from trefliki.envs.opposed import Opposed
from trefliki.game.engine.rows import Flags, Floats
from trefliki.game.state import checked_action
from trefliki.view.screen import RENDER_FPS, RENDER_MODES


class TreflikiEnv(Opposed, OneGame, gymnasium.Env[Floats, Any]):
    """Trefliki-v0. docs/environments.md describes the options."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012
    _episodes: LearnerEpisodes

    def __init__(
        self, opponents: AgentSpec = "heuristic", render_mode: str | None = None, **options: Any
    ) -> None:
        self._open(LearnerEpisodes(1, True, opponents, **options), render_mode)
        self.observation_space = observation_box(self._episodes.size)
        self.action_space = action_choice()

    def action_masks(self) -> Flags:
        return super().action_masks()[0]  # type: ignore[no-any-return]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Deal a game. The options `pawns`, `first` and `dice` are those of `Game`."""
        self._deal(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._observed()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        episodes, reward = self._episodes, 0.0
        if not episodes.running:
            raise reset_needed(episodes.started)
        if len(forfeited := self._play(checked_action(action))):
            warn_of_forfeit('info["action_mask"]')
        if len(forfeited) or not self.game.die:
            reward, episodes.running = episodes.outcome(forfeited).rewards.item(), False
        observation, info = self._observed()
        return observation, reward, not episodes.running, False, info

    def _observed(self) -> tuple[Floats, dict[str, Any]]:
        episodes = self._episodes
        observation = episodes.observe()[0]
        return observation, {"action_mask": episodes.masks[0].copy(), "seat": episodes.paid.item()}
