"""What the adapters share: their keywords as attributes, their opponents and their pictures."""

import os
from collections.abc import Mapping
from enum import Enum
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from trefliki.agents.agent import AgentSpec
from trefliki.arrays import Flags
from trefliki.envs.episodes import Episodes
from trefliki.errors import ArgumentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.inputs.checks import choice, is_listing
from trefliki.rules.options import OPTIONS, Rules
from trefliki.storage.pickles import OfThisRelease
from trefliki.view.screen import RENDER_MODES, Screen


class Keyword:
    """A keyword of an environment, which can be read back and not assigned."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: "BaseEnv | None", owner: type) -> Any:
        if env is None:
            return self
        settings = env._episodes.settings
        return getattr(settings.rules if self._name in OPTIONS else settings, self._name)

    def __set__(self, env: "BaseEnv", value: Any) -> None:
        raise ArgumentError(f"{self._name} cannot change here. Give it to a new environment.")


class BaseEnv(OfThisRelease):
    """Every keyword can be read as an attribute. Assigning to one takes effect, or is refused."""

    players = Keyword()
    pawns = Keyword()
    characters = Keyword()
    move_in_home = Keyword()
    tries = Keyword()
    forced_entry = Keyword()
    forced_clearing = Keyword()
    preset = Keyword()
    rules: Rules = Keyword()  # type: ignore[assignment]
    observation = Keyword()
    rewards: Any = Keyword()
    events = Keyword()
    starts = Keyword()
    on_illegal = Keyword()
    seat = Keyword()
    skip_forced = Keyword()
    max_episode_steps = Keyword()
    threads = Keyword()
    autoreset_mode = Keyword()

    _episodes: Episodes
    _render_modes: ClassVar[tuple[str, ...]] = RENDER_MODES
    _spec: EnvSpec | None = None
    # Gymnasium's names, which its `reset` sets and its checker reads.
    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None

    @property
    def has_own_encoding(self) -> bool:
        """Whether `observation` is a function of yours, and not one of our encodings."""
        return self._episodes.settings.encoding.function is not None

    @property
    def opponents(self) -> AgentSpec:
        """The opponents as they were given. Assigning calls `set_opponents`."""
        return self._episodes.opponents

    @opponents.setter
    def opponents(self, opponents: AgentSpec) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents in the same seats, from each slot's next game on.

        Args:
            opponents: As the environment took them when it was made.
        """
        self._episodes.set_opponents(opponents)

    @property
    def render_mode(self) -> str | None:
        """What `render` gives: `"ansi"` text, an `"rgb_array"`, or a `"human"` window."""
        screen = self._episodes.screen
        return None if screen is None else screen.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        screen = None if mode is None else Screen(choice("render_mode", mode, self._render_modes))
        if self._episodes.screen is not None:
            self._episodes.screen.close()
        self._episodes.screen = screen

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. One that you assign seeds every reset that is given no seed."""
        if self._np_random is None:
            self._np_random, self._np_random_seed = gymnasium.utils.seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        self._np_random = rng
        self._np_random_seed = -1
        self._episodes.rng = rng

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium's record of the keywords, with paths, lists and numbers as JSON has them."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec.kwargs = _plain(spec.kwargs)
        self._spec = spec


class OneGame(BaseEnv):
    """A seed starts a series of games: those that slot 0 of a batch plays with that seed."""

    @property
    def game(self) -> Game:
        """The live game, with its history."""
        self._episodes.refuse_before_reset()
        return self._episodes.game

    def render(self) -> Any:
        """The board as text or as an RGB array, or None for a window, by `render_mode`."""
        if self._episodes.screen is None:
            gymnasium.logger.warn("render() needs a render_mode, such as render_mode='ansi'.")
            return None
        return self._episodes.screen.render(self.game)

    def close(self) -> None:
        """Close any window, and let opponents with memory leave their seats."""
        self._episodes.close()


class ManyGames(BaseEnv):
    _render_modes = ("ansi", "rgb_array")

    @property
    def positions(self) -> Positions:
        """The games that the last observations show."""
        self._episodes.refuse_before_reset()
        return self._episodes.batch.positions

    def action_masks(self) -> Flags:
        """(num_envs, 4) booleans: the masks that belong to the last observations."""
        self._episodes.refuse_before_reset()
        return self._episodes.masks.astype(bool)

    def _frames(self) -> list[Any]:
        positions = self.positions
        screen = self._episodes.screen
        if screen is None:
            return [None] * len(positions)
        return [screen.render(positions.game(at)) for at in range(len(positions))]


def _plain(value: Any) -> Any:
    """A value that makes the same environment."""
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)  # noqa: PTH100  # As a bare word, it might name an agent.
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if is_listing(value) else value
