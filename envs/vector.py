"""The native Gymnasium vector environments: with one learner, or one network in all seats."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from trefliki.agents.agent import AgentSpec
from trefliki.engine.playing import EVENTS
from trefliki.envs.base import ManyGames, Opposed
from trefliki.envs.episodes import Episodes, LearnerEpisodes
from trefliki.envs.rewards import Events
from trefliki.envs.settings import BATCHED, LEARNER, Settings, action_choice
from trefliki.errors import ArgumentError, ResetNeededError
from trefliki.game.batch import marked_games
from trefliki.game.seeding import Seeds
from trefliki.support.arrays import Flags, Floats, Ints, Masks
from trefliki.support.checks import count_of
from trefliki.support.messages import shown, unknown
from trefliki.view.screen import RENDER_FPS

Infos = dict[str, Any]


class _Vector(ManyGames, VectorEnv[Any, Any, Any]):
    metadata = {"render_modes": list(ManyGames._render_modes), "render_fps": RENDER_FPS}  # noqa: RUF012
    autoreset_mode: AutoresetMode
    _observers_key: str
    _seats: int | slice  # Which of the paid seats a step reports.

    def __init__(self, episodes: Episodes, render_mode: str | None, autoreset_mode: Any) -> None:
        modes = {mode.value: mode for mode in AutoresetMode}
        if (name := getattr(autoreset_mode, "value", autoreset_mode)) not in list(modes):
            raise ArgumentError(unknown("autoreset_mode", autoreset_mode, modes))
        self.__dict__.update(autoreset_mode=modes[name])
        self.metadata = self.metadata | {"autoreset_mode": modes[name]}
        self._episodes, self.num_envs, self.render_mode = episodes, episodes.size, render_mode
        self.single_observation_space = episodes.observation_space
        self.single_action_space = action_choice()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended, self._every_game = np.empty(0, np.int64), np.ones(self.num_envs, bool)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Infos]:
        """The options are those of a single game, and Gymnasium's `reset_mask`."""
        if not isinstance(options, Mapping | None):
            raise ArgumentError(f"options must be a dict, not {shown(options)}.")
        options = dict(options or {})
        where = options.pop("reset_mask", None)
        self._episodes.reset(seed, options, where)
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)
        self._ended = np.setdiff1d(self._ended, marked_games("reset_mask", where, self.num_envs))
        return self._episodes.observe(), self._infos(self._no_events())

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Flags, Flags, Infos]:
        episodes, mode = self._episodes, self.autoreset_mode
        if mode is AutoresetMode.DISABLED and len(self._ended):
            raise ResetNeededError(
                f'Game {self._ended[0]} is over. Call reset(options={{"reset_mask": ended}}) first.'
            )
        rewards, terminated, truncated, events = episodes.step(actions, self._ended)
        ended, final = (terminated | truncated).nonzero()[0], {}
        if mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        elif len(ended):
            final = self._final(ended, events)
            episodes.deal(ended)
        observations = episodes.observe()
        paid = rewards[:, self._seats].astype(np.float32)
        return observations, paid, terminated, truncated, self._infos(events) | final

    def render(self) -> Any:
        return None if self._screen is None else tuple(self._frames())

    def call(self, name: str, *arguments: Any, **options: Any) -> tuple[Any, ...]:
        """As on Gymnasium's own vector environments: an attribute, or what a method returns."""
        found = getattr(self, name)
        found = found(*arguments, **options) if inspect.ismethod(found) else found
        return tuple(found) if name in ("action_masks", "render") else (found,) * self.num_envs

    def _no_events(self) -> Events | None:
        shape = (*self._episodes.paid.shape, len(EVENTS))
        return np.zeros(shape, np.int64) if self._episodes.settings.events else None

    def _infos(
        self, events: Events | None, games: Flags | None = None, masks: Masks | None = None
    ) -> Infos:
        games = self._every_game if games is None else games
        infos: Infos = {"action_mask": self._episodes.masks.copy() if masks is None else masks}
        infos[self._observers_key] = self._episodes.observers.copy()
        if events is not None:
            by_name = events[:, self._seats].T.astype(np.int64, order="C")
            infos["events"] = _marked(
                {name: one.T for name, one in zip(EVENTS, by_name, strict=True)}, games
            )
        return _marked(infos, games)

    def _final(self, ended: Ints, events: Events | None) -> Infos:
        """What Gymnasium keeps of games that are dealt again in the same step."""
        observations, masks = np.full(self.num_envs, None), np.zeros_like(self._episodes.masks)
        last_seen, masks[ended] = self._episodes.last_seen(ended)
        for game, observation in zip(ended.tolist(), last_seen, strict=True):
            observations[game] = observation
        games = np.zeros(self.num_envs, bool)
        games[ended] = True
        return _marked(
            {"final_obs": observations, "final_info": self._infos(events, games, masks)}, games
        )


def _marked(infos: Infos, games: Flags) -> Infos:
    """With Gymnasium's mark, beside each key, of the games that have it."""
    return infos | {f"_{name}": games.copy() for name in infos}


class TreflikiVectorEnv(Opposed, _Vector):
    """`num_envs` games of Trefliki-v0 on the batched engine."""

    metadata = _Vector.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _observers_key, _seats = "seat", 0

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        opponents: AgentSpec = "heuristic",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        settings = Settings(options, (*LEARNER, *BATCHED, "autoreset_mode"))
        episodes = LearnerEpisodes(settings, count_of("num_envs", num_envs), opponents)
        super().__init__(episodes, render_mode, autoreset_mode)


class self_play_env(_Vector):
    """Many games in which the caller has every seat, as a Gymnasium vector environment.

    Each observation is for whoever must choose, `infos["player"]`. Rewards are `(num_envs,
    players)`, and a finished game is dealt again in the same step. It takes the keywords of the
    other vector environment, but for `opponents` and `seat`.
    """

    metadata = _Vector.metadata | {"autoreset_mode": AutoresetMode.SAME_STEP}
    _observers_key, _seats = "player", slice(None)

    def __init__(
        self, num_envs: int = 1024, render_mode: str | None = None, **options: Any
    ) -> None:
        episodes = Episodes(
            Settings(options, ("skip_forced", *BATCHED)), count_of("num_envs", num_envs)
        )
        super().__init__(episodes, render_mode, AutoresetMode.SAME_STEP)
