"""What the adapters share: their settings, their opponents and their pictures."""

import itertools
from operator import attrgetter
from typing import Any, ClassVar

import gymnasium
import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.arrays import Flags, Ints
from trefliki.envs.conventions import Options, reset_needed
from trefliki.envs.episodes import Episodes, LearnerEpisodes
from trefliki.envs.settings import BATCHED, EVERY_FORM, WITH_OPPONENTS
from trefliki.errors import ArgumentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.game.record import Record
from trefliki.game.state import checked_action
from trefliki.inputs.checks import choice
from trefliki.rules.deciders import ALONE
from trefliki.rules.dice import checked_seed
from trefliki.rules.options import OPTIONS, Rules
from trefliki.view.screen import RENDER_MODES, Screen


class BaseEnv:
    """Every keyword can be read as an attribute. Assigning to one takes effect, or is refused."""

    rules: Rules
    _episodes: Episodes
    _render_modes: ClassVar[tuple[str, ...]] = RENDER_MODES
    _screen: Screen | None = None
    # Gymnasium's names, which its `reset` sets and its checker reads.
    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None

    @property
    def render_mode(self) -> str | None:
        """What `render` gives: `"ansi"` text, an `"rgb_array"`, or a `"human"` window."""
        return None if self._screen is None else self._screen.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        screen = None if mode is None else Screen(choice("render_mode", mode, self._render_modes))
        if self._screen is not None:
            self._screen.close()
        self._screen = screen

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


def _read_only(name: str, path: str) -> property:
    def refuse(env: BaseEnv, value: Any) -> None:
        raise ArgumentError(f"{name} cannot change here. Give it to a new environment.")

    return property(attrgetter(path), refuse)


# Each keyword becomes a property that reads the rules or the settings.
for _name in OPTIONS:
    setattr(BaseEnv, _name, _read_only(_name, f"_episodes.rules.{_name}"))
for _name in (*EVERY_FORM, *WITH_OPPONENTS, *BATCHED, "autoreset_mode", "preset"):
    setattr(BaseEnv, _name, _read_only(_name, f"_episodes.settings.{_name}"))


class WithOpponents(BaseEnv):
    """One learner in each game."""

    _episodes: LearnerEpisodes

    @property
    def opponents(self) -> AgentSpec:
        """The opponents as they were given. Assigning calls `set_opponents`."""
        return self._episodes.opponents

    @opponents.setter
    def opponents(self, opponents: AgentSpec) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents from each slot's next game on.

        Args:
            opponents: One agent for every other seat, or a list, clockwise from the learner.
        """
        self._episodes.set_opponents(opponents)


class OneGame(BaseEnv):
    """A seed starts a series of games: those that slot 0 of a batch plays with that seed."""

    @property
    def game(self) -> Game:
        """The live game, with its history."""
        self._episodes.refuse_before_reset()
        return self._episodes.game

    def render(self) -> Any:
        """The board as text or as an RGB array, or None for a window, by `render_mode`."""
        if self._screen is None:
            gymnasium.logger.warn("render() needs a render_mode, such as render_mode='ansi'.")
            return None
        return self._screen.render(self.game)

    def close(self) -> None:
        """Close any window, and let opponents with memory leave their seats."""
        self._episodes.close()
        if self._screen is not None:
            self._screen.close()

    def _deal(self, seed: int | None, options: Options) -> None:
        seed = None if seed is None else checked_seed(seed)
        self._episodes.reset(seed, [options])
        self._frames_shown = 0
        if self._screen is not None:
            self._show_new_moves(self._screen)

    def _play(self, action: Any) -> Ints:
        """Returns the game's number, 0, if the action was masked, and else nothing."""
        episodes = self._episodes
        if not episodes.running:
            raise reset_needed(episodes.started)
        illegal = episodes.play(episodes.batch.slots, ALONE[checked_action(action)])
        if self._screen is not None:
            self._show_new_moves(self._screen)
        return illegal

    def _show_new_moves(self, screen: Screen) -> None:
        """A window gets a frame for each move, the opponents' too."""
        if screen.render_mode == "human":
            for game in itertools.islice(Record.of(self.game).replay(), self._frames_shown, None):
                screen.render(game)
                self._frames_shown += 1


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
        if self._screen is None:
            return [None] * len(positions)
        return [self._screen.render(positions.game(at)) for at in range(len(positions))]
