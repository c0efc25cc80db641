"""Positions that games begin from."""

import hashlib
from typing import Any

import numpy as np

from trefliki.engine.rows import POSITION_COLUMNS
from trefliki.errors import ArgumentError, PositionError
from trefliki.game.dice import one_of
from trefliki.game.options import Rules, describe
from trefliki.game.positions import Positions, rows_of
from trefliki.support.arrays import Ints
from trefliki.support.user_code import blaming, name_of, resolved, source_digest

_GAMES_THAT_SEED = 64


class Starts:
    """`Positions` to draw from, or a function `(count, numpy_generator) -> Positions`."""

    def __init__(self, spec: Any, rules: Rules) -> None:
        self._rules, self._source = rules, resolved(spec, "starts")
        self.name = name_of(spec) if isinstance(spec, str) or callable(spec) else "positions"
        if callable(self._source):
            self.rows_for(np.arange(2))
        else:
            self._source = self._rows(self._source)

    def rows_for(self, random_bits: Ints) -> Ints:
        """A start for each game, by bits that its seed has drawn."""
        if not callable(self._source):
            return self._source[one_of(len(self._source), random_bits)]  # type: ignore[arg-type, no-any-return]
        with blaming(f"The starts function {self.name}"):
            made = self._source(
                len(random_bits), np.random.default_rng(random_bits[:_GAMES_THAT_SEED])
            )
        if len(rows := self._rows(made)) != len(random_bits):
            raise ArgumentError(
                f"The starts function {self.name} was asked for {len(random_bits)} positions, and "
                f"returned {len(rows)}."
            )
        return rows

    def fingerprint(self) -> str | None:
        if callable(self._source):
            return source_digest(self.name)
        return hashlib.sha256(self._source[:, :POSITION_COLUMNS].tobytes()).hexdigest()

    def _rows(self, given: Any) -> Ints:
        try:
            positions = Positions.of(given)
        except PositionError as problem:
            raise PositionError(f"Cannot start from {self.name}. {problem}") from None
        if positions.rules != self._rules or not len(positions):
            raise PositionError(
                f"Cannot start from {self.name}: games with {describe(self._rules)} need at least "
                f"one start under the same rules, not {positions!r}."
            )
        return rows_of(positions)
