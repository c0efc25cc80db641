"""Users' own positions for games to begin from."""

import hashlib
import inspect
from typing import Any

import numpy as np

from trefliki.arrays import Ints
from trefliki.errors import ArgumentError, PositionError
from trefliki.game.positions import Positions
from trefliki.game.tree import stored_form
from trefliki.inputs.user_code import blaming, name_of, named_thing, source_digest
from trefliki.rules.dice import one_of
from trefliki.rules.options import Rules, describe

_GAMES_THAT_SEED = 64


class Starts:
    """`Positions` to draw from, or a function `(count, numpy_generator) -> Positions`.

    Attributes:
        source: The positions, or the function.
        steps: What a run has learnt from so far, for a function that has a parameter `steps`.
            Outside a run it is None, and that parameter keeps its default.
    """

    def __init__(self, spec: Any, rules: Rules, steps: int | None = None) -> None:
        self._rules = rules
        self.source = named_thing(spec, "starts")
        self.name = name_of(spec) if isinstance(spec, str) or callable(spec) else "positions"
        self.steps = steps
        if callable(self.source):
            self._takes_steps = "steps" in inspect.signature(self.source).parameters
            self.drawn(np.arange(2))  # So that its faults show at once.
        else:
            self.source = self._checked(self.source)

    @property
    def is_users_code(self) -> bool:
        return callable(self.source)

    def drawn(self, random_bits: Ints) -> Positions:
        """A start for each game, by bits that its seed has drawn."""
        if isinstance(self.source, Positions):
            return self.source._take(one_of(len(self.source), random_bits))  # type: ignore[arg-type]

        rng = np.random.default_rng(random_bits[:_GAMES_THAT_SEED])
        with blaming(f"The starts function {self.name}"):
            steps = {"steps": self.steps} if self._takes_steps and self.steps is not None else {}
            made = self.source(len(random_bits), rng, **steps)
        positions = self._checked(made)
        if len(positions) != len(random_bits):
            raise ArgumentError(
                f"The starts function {self.name} was asked for {len(random_bits)} positions, and "
                f"returned {len(positions)}."
            )
        return positions

    def sha256(self) -> str | None:
        if callable(self.source):
            return source_digest(self.name)
        return hashlib.sha256(stored_form(self.source).tobytes()).hexdigest()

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
