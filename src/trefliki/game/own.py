"""What users bring of their own: an encoding, and positions to start from."""

import hashlib
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from trefliki.errors import ArgumentError, PositionError, blaming, shown
from trefliki.game.board import ACTIONS
from trefliki.game.dice import one_of
from trefliki.game.engine.engine import Engine, are_over
from trefliki.game.engine.rows import ASK_ALWAYS, OPEN_COLUMNS, POSITION_COLUMNS, Ints
from trefliki.game.observation.encoding import observation_size
from trefliki.game.options import Rules, describe
from trefliki.game.positions import Positions, positions_in, rows_of
from trefliki.naming import name_of, resolved, source_digest

_GAMES_THAT_SEED = 64


class Encoding:
    """One of ours by name, or a function from `Positions` to an array with a row for each."""

    def __init__(self, spec: Any) -> None:
        self.name = name_of(spec)
        self.function = resolved(spec, "encoding")
        if not callable(self.function):
            self.label, self.size = self.function, observation_size(self.function)
            self.function = None
        self.space = getattr(self.function, "space", None)
        self.shape: tuple[int, ...] | None = None if self.function else (self.size,)
        self.dtype = np.dtype(np.float32)
        if self.space is not None:
            if (
                getattr(self.space, "shape", None) is None
                or getattr(self.space, "dtype", None) is None
            ):
                raise ArgumentError(
                    f"The space of encoding {self.name} must be one for arrays, such as a Box, "
                    f"not {shown(self.space)}."
                )
            self.shape, self.dtype = tuple(self.space.shape), np.dtype(self.space.dtype)

    @classmethod
    def of(cls, spec: Any) -> "Encoding":
        return spec if isinstance(spec, Encoding) else cls(spec)

    def shape_under(self, rules: Rules) -> tuple[int, ...]:
        """Of one observation. A function is tried out for it, so that its faults show at once."""
        if self.function is not None:
            self.observe(sample_positions(rules, 3))
        return cast(tuple[int, ...], self.shape)

    def observe(self, positions: Positions) -> NDArray[Any]:
        if self.function is None:
            return positions.observe(self.label)
        with blaming(f"The encoding {self.name}"):
            seen = np.asarray(self.function(positions[:]))
            if seen.dtype.kind in "biuf":
                finite = seen.dtype.kind != "f" or np.isfinite(seen).all()
                seen = seen.astype(self.dtype) if finite else seen  # A copy, which it cannot reuse.
        shape = seen.shape[1:] if self.shape is None else self.shape
        if seen.dtype.kind not in "biuf" or seen.shape != (len(positions), *shape) or 0 in shape:
            raise ArgumentError(
                f"The encoding {self.name} must return numbers with a row for each position, here "
                f"of shape {(len(positions), *shape)}, not {seen.dtype} of shape {seen.shape}."
            )
        if not np.isfinite(seen).all():
            raise ArgumentError(
                f"The encoding {self.name} returned NaN or infinity. It also gets finished games, "
                "whose die is 0, and observers who have no move."
            )
        self.shape = shape
        return seen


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


def sample_positions(rules: Rules, count: int) -> Positions:
    """Positions from all through some games, to try a user's code on. They never change."""
    engine = Engine(rules, 8)
    games, found = engine.every_game, list[Ints]()
    while len(found) * len(games) < 8 * count + 256:
        if len(over := games[are_over(engine.rows)]):
            engine.deal(over, np.zeros_like(over), over + 8 * len(found))
            engine.seat(over, np.full(rules.players, ASK_ALWAYS))
            engine.advance(over)
        found.append(engine.rows[:, :OPEN_COLUMNS].copy())
        masks = positions_in(rules, found[-1]).action_masks()
        engine.advance(games, ACTIONS - 1 - masks[:, ::-1].argmax(axis=1))
    rows = np.concatenate(found)
    return positions_in(rules, rows[np.linspace(0, len(rows) - 1, count).astype(int)])
