"""The native Gymnasium vector environments: with one learner, or one network in all seats."""

import inspect
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from trefliki.agents.agent import AgentSpec
from trefliki.arrays import Flags, Floats, Ints, Masks
from trefliki.envs.base import ManyGames, WithOpponents
from trefliki.envs.conventions import checked_options
from trefliki.envs.episodes import NO_GAMES, Episodes, LearnerEpisodes, Outcome
from trefliki.envs.settings import BATCHED, USUAL_OPPONENT, WITH_OPPONENTS, Settings, action_space
from trefliki.errors import ResetNeededError
from trefliki.game.indexing import marked_games
from trefliki.game.seeding import Seeds
from trefliki.inputs.checks import count_of
from trefliki.rules.actions import EVENTS
from trefliki.rules.board import ACTIONS
from trefliki.view.screen import RENDER_FPS

Infos = dict[str, Any]


class _Vector(ManyGames, VectorEnv[Any, Any, Any]):
    metadata = {"render_modes": list(ManyGames._render_modes), "render_fps": RENDER_FPS}  # noqa: RUF012
    autoreset_mode: AutoresetMode  # Like every keyword, it is a property of `BaseEnv`.
    _observers_key: str  # In the infos.
    _reported_seats: int | slice  # Which of the caller's seats get rewards and events.

    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        self._episodes = episodes
        self.num_envs = episodes.size
        self.render_mode = render_mode
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = episodes.observation_space
        self.single_action_space = action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = NO_GAMES  # Those that have not been dealt again yet.
        self._every_game = np.ones(self.num_envs, bool)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Infos]:
        """Deal a game in every slot, and play up to the first decision in each.

        Args:
            seed: One for all slots, which gives each its own games, or a list with one for each.
            options: `pawns`, `first` and `dice`, as for `Game`, and Gymnasium's `reset_mask`.
        """
        options = checked_options(options)
        where = options.pop("reset_mask", None)
        self._episodes.reset(seed, [options], where)
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)
        self._ended = np.setdiff1d(self._ended, marked_games("reset_mask", where, self.num_envs))

        observations = self._episodes.observe()
        infos = self._infos(self._episodes.masks.copy(), self._episodes.no_events(), NO_GAMES)
        return observations, _with_marks(infos, self._every_game)

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Flags, Flags, Infos]:
        """Play one action in each game, and on to its next decision.

        Args:
            actions: (num_envs,) integers from 0 to 3.
        """
        episodes = self._episodes
        mode = self.autoreset_mode
        if mode is AutoresetMode.DISABLED and len(self._ended):
            raise ResetNeededError(
                f'Game {self._ended[0]} is over. Call reset(options={{"reset_mask": ended}}) first.'
            )
        outcome = episodes.step(actions, redealt=self._ended)
        ended = outcome.has_ended.nonzero()[0]

        endings = {}
        if mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
            endings = _winner_infos(outcome)
        elif len(ended):
            endings = self._final_infos(outcome, ended)
            episodes.deal(ended)

        observations = episodes.observe()
        rewards = outcome.rewards[:, self._reported_seats].astype(np.float32)
        infos = self._infos(episodes.masks.copy(), outcome.events, outcome.illegal)
        infos = _with_marks(infos, self._every_game) | endings
        return observations, rewards, outcome.terminated, outcome.truncated, infos

    def render(self) -> Any:
        """A tuple with a frame of each game, as text or as an RGB array, by `render_mode`."""
        return None if self._screen is None else tuple(self._frames())

    def close_extras(self, **options: Any) -> None:
        """Gymnasium's `close` calls this. Opponents with memory leave their seats.

        Args:
            **options: They are ignored.
        """
        self._episodes.close()

    def call(self, name: str, *arguments: Any, **options: Any) -> tuple[Any, ...]:
        """As on Gymnasium's own vector environments: an attribute, or what a method returns.

        Args:
            name: That of the attribute or the method, which is called once for all games.
            *arguments: For the method.
            **options: For the method.
        """
        found = getattr(self, name)
        if inspect.ismethod(found):
            found = found(*arguments, **options)
        is_by_game = name in ("action_masks", "render") and found is not None
        return tuple(found) if is_by_game else (found,) * self.num_envs

    def _infos(self, masks: Masks, events: Ints | None, illegal: Ints) -> Infos:
        infos: Infos = {"action_mask": masks, self._observers_key: self._episodes.observers}
        if events is not None:
            by_event = np.moveaxis(events[:, self._reported_seats], -1, 0).copy()
            infos["events"] = dict(zip(EVENTS, by_event, strict=True))
        if self._episodes.settings.on_illegal == "random":
            infos["illegal"] = np.zeros(self.num_envs, bool)
            infos["illegal"][illegal] = True
        return infos

    def _final_infos(self, outcome: Outcome, ended: Ints) -> Infos:
        """What Gymnasium keeps of games that are dealt again in the same step."""
        has_ended = outcome.has_ended
        last_observations, last_masks = self._episodes.observe_some(ended)
        observations = np.empty(self.num_envs, object)  # It is full of None.
        for game, observation in zip(ended.tolist(), last_observations, strict=True):
            observations[game] = observation

        masks = np.zeros((self.num_envs, ACTIONS), np.int8)
        masks[ended] = last_masks
        info = _with_marks(self._infos(masks, outcome.events, outcome.illegal), has_ended)
        return {
            "final_obs": observations,
            "final_info": info | _winner_infos(outcome),
            "_final_obs": has_ended.copy(),
            "_final_info": has_ended.copy(),
        }


def _with_marks(infos: Infos, games: Flags) -> Infos:
    """With Gymnasium's mark, beside each key, of the games that have it."""
    marked = {}
    for name, value in infos.items():
        marked[name] = _with_marks(value, games) if isinstance(value, dict) else value
        marked[f"_{name}"] = games.copy()
    return marked


def _winner_infos(outcome: Outcome) -> Infos:
    if not np.count_nonzero(outcome.terminated):
        return {}
    return {"winner": outcome.winners, "_winner": outcome.terminated.copy()}


class TreflikiVectorEnv(WithOpponents, _Vector):
    """`gymnasium.make_vec("Trefliki-v0")`: many games, each with one learner, in one process.

    Args:
        num_envs: How many games are played side by side.
        render_mode: `"ansi"` or `"rgb_array"`.
        opponents: One agent for every other seat, or a list, clockwise from the learner.
        autoreset_mode: `"NextStep"`, `"SameStep"` or `"Disabled"`, as in Gymnasium.
        **options: The keywords of the single environment, and those below.

    Keyword Args:
        max_episode_steps (int): Truncate an episode after so many of the caller's steps.
        threads (int): How many threads share a step. Any number gives the same games.
    """

    metadata = _Vector.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _observers_key = "seat"
    _reported_seats = 0

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        opponents: AgentSpec = USUAL_OPPONENT,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        options["autoreset_mode"] = autoreset_mode
        settings = Settings(options, (*WITH_OPPONENTS, *BATCHED, "autoreset_mode"))
        episodes = LearnerEpisodes(settings, count_of("num_envs", num_envs), opponents)
        super().__init__(episodes, render_mode)


class self_play_env(_Vector):
    """Many games in which the caller has every seat, as a Gymnasium vector environment.

    Each observation is for whoever must choose, `infos["player"]`. A finished game is dealt again
    in the same step. Rewards are `(num_envs, players)`, so Gymnasium's wrappers that expect one
    reward a game, such as `RecordEpisodeStatistics` and `NormalizeReward`, do not work on it.

    Args:
        num_envs: How many games are played side by side.
        render_mode: `"ansi"` or `"rgb_array"`.
        **options: The keywords of every environment, and `skip_forced`, `max_episode_steps` and
            `threads`.
    """

    metadata = _Vector.metadata | {"autoreset_mode": AutoresetMode.SAME_STEP}
    _observers_key = "player"
    _reported_seats = slice(None)

    def __init__(
        self, num_envs: int = 1024, render_mode: str | None = None, **options: Any
    ) -> None:
        settings = Settings(options, ("skip_forced", *BATCHED))
        settings.autoreset_mode = AutoresetMode.SAME_STEP
        super().__init__(Episodes(settings, count_of("num_envs", num_envs)), render_mode)

    def _final_infos(self, outcome: Outcome, ended: Ints) -> Infos:
        """The winner stands beside the rewards too."""
        return super()._final_infos(outcome, ended) | _winner_infos(outcome)
