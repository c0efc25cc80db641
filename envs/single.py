"""The Gymnasium environment: one learner against opponents, one game at a time."""

from typing import Any

import gymnasium

from trefliki.agents.agent import AgentSpec
from trefliki.arrays import Flags
from trefliki.envs.base import OneGame
from trefliki.envs.conventions import NO_WINNER, warn_of_forfeit
from trefliki.envs.episodes import LearnerEpisodes
from trefliki.envs.settings import USUAL_OPPONENT, WITH_OPPONENTS, Settings, action_space
from trefliki.game.rewards import named_events
from trefliki.rules.actions import EVENTS
from trefliki.view.screen import RENDER_FPS, RENDER_MODES


class TreflikiEnv(OneGame, gymnasium.Env[Any, Any]):
    """`gymnasium.make("Trefliki-v0")`: one learner, whose opponents play inside the environment.

    Args:
        opponents: One agent for every other seat, or a list, clockwise from the learner.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.
        **options: The keywords that `raw_env` lists for every form, and those below.

    Keyword Args:
        seat (int): The learner's player number. By default it is drawn for each game.
        skip_forced (bool): Play the learner's only legal move for it. True by default.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self, opponents: AgentSpec = USUAL_OPPONENT, render_mode: str | None = None, **options: Any
    ) -> None:
        self._episodes = LearnerEpisodes(Settings(options, WITH_OPPONENTS), None, opponents)
        self.observation_space = self._episodes.observation_space
        self.action_space = action_space()
        self.render_mode = render_mode

    def action_masks(self) -> Flags:
        """(4,) booleans: the mask that belongs to the last observation, for `MaskablePPO`."""
        self._episodes.refuse_before_reset()
        mask: Flags = self._episodes.masks[0].astype(bool)
        return mask

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal a game, and play up to the learner's first decision.

        Args:
            seed: Fixes this game and all that follow.
            options: `pawns`, `first` and `dice`, as for `Game`. They last one episode.
        """
        self._episodes.reset_live(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        observation, info = self._observed(was_illegal=False)
        if self._episodes.settings.events:
            info["events"] = dict.fromkeys(EVENTS, 0)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's move, and then the opponents' up to its next decision.

        Args:
            action: From 0 to 3: which pawn moves, counted from the most advanced.
        """
        episodes = self._episodes
        illegal = episodes.step_live(action)
        was_illegal = len(illegal) > 0
        observation, info = self._observed(was_illegal)
        if not (episodes.batch.is_live_game_over() or was_illegal or episodes.settings.events):
            return observation, 0.0, False, False, info  # Most steps have nothing more to tell.

        if was_illegal and episodes.settings.on_illegal == "forfeit":
            warn_of_forfeit('env.action_space.sample(info["action_mask"])')
        outcome = episodes.outcome(illegal)
        terminated = outcome.terminated.item()
        if terminated:
            info["winner"] = outcome.winners.item()
            episodes.running = False
        if outcome.events is not None:
            info["events"] = named_events(outcome.events[0, 0])
        return observation, outcome.rewards.item(), terminated, False, info

    def _observed(self, was_illegal: bool) -> tuple[Any, dict[str, Any]]:
        episodes = self._episodes
        observation = episodes.observe_live()
        info = {
            "action_mask": episodes.masks.flatten(),
            "seat": episodes.seats.item(),
            "winner": NO_WINNER,
        }
        if episodes.settings.on_illegal == "random":
            info["illegal"] = was_illegal
        return observation, info
