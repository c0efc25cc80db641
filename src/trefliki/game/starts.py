"""Users' own positions for games to begin from."""

import hashlib
from typing import Any

import numpy as np

from trefliki.arrays import Ints
from trefliki.errors import ArgumentError, PositionError
from trefliki.game.positions import Positions
from trefliki.game.tree import stored_form
from trefliki.inputs.user_code import blaming, name_of, resolved, source_digest
from trefliki.rules.dice import one_of
from trefliki.rules.options import Rules, describe

_GAMES_THAT_SEED = 64


class Starts:
    """`Positions` to draw from, or a function `(count, numpy_generator) -> Positions`."""

    def __init__(self, spec: Any, rules: Rules) -> None:
        self._rules = rules
        self._source = resolved(spec, "starts")
        self.name = name_of(spec) if isinstance(spec, str) or callable(spec) else "positions"
        if callable(self._source):
            self.drawn(np.arange(2))  # So that its faults show at once.
        else:
            self._source = self._checked(self._source)

    @property
    def is_users_code(self) -> bool:
        return callable(self._source)

    def drawn(self, random_bits: Ints) -> Positions:
        """A start for each game, by bits that its seed has drawn."""
        if isinstance(self._source, Positions):
            return self._source._take(one_of(len(self._source), random_bits))  # type: ignore[arg-type]

        rng = np.random.default_rng(random_bits[:_GAMES_THAT_SEED])
        with blaming(f"The starts function {self.name}"):
            made = self._source(len(random_bits), rng)
        positions = self._checked(made)
        if len(positions) != len(random_bits):
            raise ArgumentError(
                f"The starts function {self.name} was asked for {len(random_bits)} positions, and "
                f"returned {len(positions)}."
            )
        return positions

    def fingerprint(self) -> str | None:
        if callable(self._source):
            return source_digest(self.name)
        return hashlib.sha256(stored_form(self._source).tobytes()).hexdigest()

    def _checked(self, given: Any) -> Positions:
        try:
            positions = Positions.of(given)
        except PositionError as problem:
            raise PositionError(f"Cannot start from {self.name}. {problem}") from None
        if positions.rules != self._rules or not len(positions):
            raise PositionError(
                f"Cannot start from {self.name}: games with {describe(self._rules)} need at least "
                f"one start under the same rules, not {positions!r}."
            )
        if not positions.dice.all():
            index = int(positions.dice.argmin())
            raise PositionError(
                f"Cannot start from {self.name}: index {index}, {positions.state(index)!r}, does "
                "not wait for a move. Leave out finished games, and throw until there is a die."
            )
        return positions
