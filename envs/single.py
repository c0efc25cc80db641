"""The Gymnasium environment: one learner against opponents, one game at a time."""

from typing import Any

import gymnasium

from trefliki.agents.agent import AgentSpec
from trefliki.engine.playing import EVENTS
from trefliki.engine.rows import LEGAL
from trefliki.envs.base import OneGame, Opposed
from trefliki.envs.conventions import warn_of_forfeit
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.envs.rewards import counts
from trefliki.envs.settings import LEARNER, Settings, action_choice
from trefliki.support.arrays import Flags
from trefliki.view.screen import RENDER_FPS, RENDER_MODES


class TreflikiEnv(Opposed, OneGame, gymnasium.Env[Any, Any]):
    """Trefliki-v0. docs/environments.md describes the options."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self, opponents: AgentSpec = "heuristic", render_mode: str | None = None, **options: Any
    ) -> None:
        self._episodes = LearnerEpisodes(Settings(options, LEARNER), None, opponents)
        self.observation_space, self.action_space = (
            self._episodes.observation_space,
            action_choice(),
        )
        self.render_mode = render_mode

    def action_masks(self) -> Flags:
        """The mask that belongs to the last observation, for `MaskablePPO`."""
        self._episodes.refuse_before_reset()
        return self._episodes.masks[0].astype(bool)  # type: ignore[no-any-return]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal a game. The options `pawns`, `first` and `dice` are those of `Game`."""
        self._deal(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        observation, info = self._observed()
        if self._episodes.settings.events:
            info["events"] = dict.fromkeys(EVENTS, 0)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episodes, forfeited = self._episodes, self._play(action)
        observation, info = self._observed()
        if len(forfeited):
            warn_of_forfeit('env.action_space.sample(info["action_mask"])')
        elif episodes.engine.rows.item(LEGAL) and not episodes.settings.events:
            return observation, 0.0, False, False, info
        rewards, terminated, _, events = episodes.outcome(forfeited)
        if events is not None:
            info["events"] = counts(events[0, 0])
        episodes.running = not terminated.item()
        return observation, rewards.item(), terminated.item(), False, info

    def _observed(self) -> tuple[Any, dict[str, Any]]:
        episodes = self._episodes
        observation = episodes.observe()[0]
        return observation, {"action_mask": episodes.masks[0].copy(), "seat": episodes.paid.item()}
