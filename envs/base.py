"""What the adapters share: their settings, their opponents and their pictures."""

import itertools
from collections.abc import Mapping
from typing import Any, cast

import gymnasium

from trefliki.agents.agent import AgentSpec
from trefliki.engine.engine import ALONE
from trefliki.envs.conventions import reset_needed
from trefliki.envs.episodes import Episodes, LearnerEpisodes, Options
from trefliki.errors import ArgumentError
from trefliki.game.dice import checked_seed
from trefliki.game.game import Game
from trefliki.game.options import OPTIONS, Rules
from trefliki.game.positions import Positions
from trefliki.game.records.record import Record
from trefliki.game.state import checked_action
from trefliki.support.arrays import Flags, Ints
from trefliki.support.messages import shown, unknown
from trefliki.view.screen import RENDER_MODES, Screen

_FIXED = {*OPTIONS, "preset", "rules", "observation", "rewards", "events", "starts"}
_FIXED |= {"seat", "skip_forced", "max_episode_steps", "threads", "autoreset_mode", "opponents"}


class Form:
    """Assigning to a setting takes effect or is refused. It is never just remembered."""

    rules: Rules
    render_mode: str | None
    _episodes: Episodes
    _screen: Screen | None
    _assignable: tuple[str, ...] = ()
    _render_modes: tuple[str, ...] = RENDER_MODES

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _WATCHED:
            self._assign(name, value)
        object.__setattr__(self, name, value)

    def _assign(self, name: str, value: Any) -> None:
        if name == "render_mode":
            if value is not None and value not in self._render_modes:
                raise ArgumentError(unknown("render_mode", value, self._render_modes))
            if getattr(self, "_screen", None) and self._screen:
                self._screen.close()
            self._screen = None if value is None else Screen(value)
        elif name == "np_random":
            self._episodes.generator = value
        elif name not in self._assignable:
            raise ArgumentError(f"{name} cannot change here. Give it to a new environment.")


class _Setting:
    """Gymnasium's `set_wrapper_attr` only reaches an attribute that can be read.

    A `__getattr__` would do, but slows down every other attribute.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, form: Form | None, kind: type) -> Any:
        if form is not None:
            for holder in (form._episodes.settings, form._episodes.rules):
                if hasattr(holder, self._name):
                    return getattr(holder, self._name)
        raise AttributeError(f"{kind.__name__!r} object has no attribute {self._name!r}")


_WATCHED = frozenset({*_FIXED, "render_mode", "np_random"})
for _name in _FIXED:
    setattr(Form, _name, _Setting(_name))


class Opposed(Form):
    """One learner in each game."""

    _episodes: LearnerEpisodes
    _assignable = ("opponents",)

    @property
    def opponents(self) -> AgentSpec:
        return self._episodes.opponents

    @opponents.setter
    def opponents(self, opponents: AgentSpec) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents from each slot's next game on."""
        self._episodes.set_opponents(opponents)


class OneGame(Form):
    """A seed starts a series of games: those that slot 0 of a batch plays with that seed."""

    @property
    def game(self) -> Game:
        """The live game."""
        self._episodes.refuse_before_reset()
        return cast(Game, self._episodes.lineup.live)

    def render(self) -> Any:
        if self._screen is None:
            gymnasium.logger.warn("render() needs a render_mode, such as render_mode='ansi'.")
            return None
        return self._screen.render(self.game)

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()

    def _deal(self, seed: int | None, options: Options) -> None:
        if not isinstance(options, Mapping | None):
            raise ArgumentError(f"options must be a dict, not {shown(options)}.")
        self._episodes.reset(None if seed is None else checked_seed(seed), options)
        self._frames_shown = 0
        if self.render_mode == "human":
            self._catch_up()

    def _play(self, action: Any) -> Ints:
        """Returns the game's number if the action forfeits it."""
        episodes = self._episodes
        if not episodes.running:
            raise reset_needed(episodes.started)
        forfeited = episodes.play(episodes.engine.every_game, ALONE[checked_action(action)])
        if self.render_mode == "human":
            self._catch_up()
        return forfeited

    def _catch_up(self) -> None:
        """Show a frame for each new move, the opponents' too."""
        for game in itertools.islice(Record.of(self.game).replay(), self._frames_shown, None):
            cast(Screen, self._screen).render(game)
            self._frames_shown += 1


class ManyGames(Form):
    _render_modes = ("ansi", "rgb_array")

    @property
    def positions(self) -> Positions:
        """The games that the last observations show."""
        return self._episodes.positions()

    def action_masks(self) -> Flags:
        """(num_envs, 4): the masks that belong to the last observations."""
        self._episodes.refuse_before_reset()
        return self._episodes.masks.astype(bool)

    def _frames(self) -> list[Any]:
        positions, screen = self.positions, self._screen
        return [screen and screen.render(positions.game(at)) for at in range(len(positions))]
