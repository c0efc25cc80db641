"""Dealing the games of an environment that plays one at a time."""

import warnings
from collections.abc import Mapping
from typing import Any

from trefliki.errors import ArgumentError, shown, unknown
from trefliki.game.dice import NEXT_GAME, Stream, first_counter, lots, seed_key
from trefliki.game.game import Game
from trefliki.game.rules import Rules

_RESET_OPTIONS = ("pawns", "first", "dice")


class Dealer:
    """A seed starts a series of games: those that slot 0 of a batch plays with that seed."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._key, self._number = seed_key(None), 0

    def deal(self, seed: int | None, options: Mapping[str, Any] | None) -> tuple[Game, int]:
        """The next game, and the lot for a learner's seat. Bad options use up no game."""
        key, number = (self._key, self._number) if seed is None else (seed_key(seed), 0)
        counter = first_counter(key, number)
        game = Game(self._rules, Stream(counter), **known_options(options, _RESET_OPTIONS))
        self._key, self._number = key, number + NEXT_GAME
        return game, lots(counter, self._rules.players)[1]


def known_options(options: Mapping[str, Any] | None, known: tuple[str, ...]) -> dict[str, Any]:
    """The reset options that are known, with a warning for each of the others."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise ArgumentError(f"options must be a dict, not {shown(options)}.")
    for name in options:
        if name not in known:
            reason = unknown("reset option", name, known or ("none in a batch",))
            warnings.warn(f"{reason} It is ignored.", stacklevel=4)
    return {name: options[name] for name in known if options.get(name) is not None}
