"""What the environments of one game share: the live `Game`, its set-up, and its picture."""

from collections.abc import Mapping
from typing import Any

import gymnasium

from trefliki.envs.conventions import known_options, reset_needed
from trefliki.envs.episodes import Episodes
from trefliki.game.engine.engine import ALONE, NO_ACTION
from trefliki.game.engine.rows import Ints, position_at
from trefliki.game.game import Game, catching_up, checked_set_up, game_on, let_go, set_up
from trefliki.view.screen import Screen

_RESET_OPTIONS = ("pawns", "first", "dice")


class OneGame:
    """A seed starts a series of games: those that slot 0 of a batch plays with that seed."""

    render_mode: str | None

    def _open(self, episodes: Episodes, render_mode: str | None) -> None:
        self._episodes, self.rules, self.render_mode = episodes, episodes.rules, render_mode
        self._screen = None if render_mode is None else Screen(render_mode)

    @property
    def game(self) -> Game:
        """The live game."""
        if (game := self._episodes.lineup.live) is None:
            raise reset_needed(started=False)
        return game

    def render(self) -> Any:
        if self._screen is None:
            gymnasium.logger.warn("render() needs a render_mode, such as render_mode='ansi'.")
            return None
        return self._screen.render(self.game)

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        """Bad options use up no game."""
        episodes, engine = self._episodes, self._episodes.engine
        given = known_options(options, _RESET_OPTIONS)
        arranged = given and checked_set_up(self.rules, **given)
        if seed is not None:
            episodes.seeding.start(seed)
        if episodes.lineup.live:
            let_go(episodes.lineup.live)
        episodes.set_out(engine.every_game)
        opening = set_up(engine, *arranged) if arranged else position_at(engine.rows, 0)
        episodes.lineup.live = game_on(engine, opening)
        self._play(NO_ACTION)

    def _play(self, action: int) -> Ints:
        """Returns the game's number if the action forfeits it."""
        watched = self.game.copy() if self.render_mode == "human" else None
        forfeited = self._episodes.play(self._episodes.engine.every_game, ALONE[action])
        if watched and self._screen:  # A frame for each move, the opponents' too.
            for game in catching_up(watched, self.game):
                self._screen.render(game)
        return forfeited
