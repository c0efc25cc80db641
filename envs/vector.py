"""The native Gymnasium vector environments: with one learner, or one network in all seats."""

import inspect
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from trefliki.agents.agent import AgentSpec
from trefliki.arrays import Flags, Floats, Ints, Masks
from trefliki.envs.base import ManyGames
from trefliki.envs.conventions import NO_WINNER, checked_options
from trefliki.envs.episodes import NO_GAMES, Episodes, LearnerEpisodes, Outcome
from trefliki.envs.settings import BATCHED, USUAL_OPPONENT, WITH_OPPONENTS, Settings, action_space
from trefliki.errors import ArgumentError, ResetNeededError
from trefliki.game.indexing import marked_games
from trefliki.game.seeding import Seeds
from trefliki.inputs.checks import count_of
from trefliki.rules.actions import EVENTS
from trefliki.rules.board import ACTIONS
from trefliki.view.screen import RENDER_FPS

Infos = dict[str, Any]


class _Vector(ManyGames, VectorEnv[Any, Any, Any]):
    metadata = {"render_modes": list(ManyGames._render_modes), "render_fps": RENDER_FPS}  # noqa: RUF012
    _observers_key: str  # In the infos.
    _reported_seats: int | slice  # Which of the caller's seats get rewards and events.
    _tells_winners_at_once = False  # Also of the games that are dealt again in the same step.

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
        masks = self._episodes.masks.copy()
        infos = self._infos(masks, self._no_winners(), self._episodes.no_events(), NO_GAMES)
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
        winners = outcome.winners
        if mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        elif len(ended):
            endings = self._final_infos(outcome, ended)
            winners = winners.copy() if self._tells_winners_at_once else self._no_winners()
            episodes.deal(ended)

        observations = episodes.observe()
        rewards = outcome.rewards[:, self._reported_seats].astype(np.float32)
        infos = self._infos(episodes.masks.copy(), winners, outcome.events, outcome.illegal)
        infos = _with_marks(infos, self._every_game) | endings
        return observations, rewards, outcome.terminated, outcome.truncated, infos

    def render(self) -> Any:
        """A tuple with a frame of each game, as text or as an RGB array, by `render_mode`."""
        return None if self.render_mode is None else tuple(self._frames())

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

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """As on Gymnasium's own vector environments: `call` without arguments.

        Args:
            name: That of the attribute.
        """
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """As on Gymnasium's own vector environments, with one value for all the games.

        Args:
            name: That of the attribute, such as `"opponents"`.
            values: The value, or a list that has it once for each game.
        """
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs or any(one is not each[0] and one != each[0] for one in each):
            raise ArgumentError(
                f"All {self.num_envs} games of a batch share their settings. Give one value, or "
                f"assign env.unwrapped.{name}."
            )
        setattr(self, name, each[0])

    def _no_winners(self) -> Ints:
        return np.full(self.num_envs, NO_WINNER, np.int64)

    def _infos(self, masks: Masks, winners: Ints, events: Ints | None, illegal: Ints) -> Infos:
        infos: Infos = {
            "action_mask": masks,
            self._observers_key: self._episodes.observers,
            "winner": winners,
        }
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
        info = self._infos(masks, outcome.winners, outcome.events, outcome.illegal)
        return {
            "final_obs": observations,
            "final_info": _with_marks(info, has_ended),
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


# Some libraries, such as skrl, know an environment by its direct base classes.
class TreflikiVectorEnv(_Vector, VectorEnv[Any, Any, Any]):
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


class self_play_env(_Vector, VectorEnv[Any, Any, Any]):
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
    _tells_winners_at_once = True

    def __init__(
        self, num_envs: int = 1024, render_mode: str | None = None, **options: Any
    ) -> None:
        settings = Settings(options, ("skip_forced", *BATCHED))
        settings.autoreset_mode = AutoresetMode.SAME_STEP
        super().__init__(Episodes(settings, count_of("num_envs", num_envs)), render_mode)
