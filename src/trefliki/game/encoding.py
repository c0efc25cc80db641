"""An encoding turns positions into observations. It is one of ours, or a user's function."""

from contextlib import suppress
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from trefliki.errors import ArgumentError
from trefliki.game.positions import Positions
from trefliki.game.samples import sample_positions
from trefliki.inputs.checks import choice, real_array
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming, name_of, named_thing, resolved
from trefliki.rules.board import CORNERS
from trefliki.rules.observation import SIZES
from trefliki.rules.options import Rules


class Encoding:
    """One of ours by name, or a function from `Positions` to an array with a row for each."""

    def __init__(self, spec: Any) -> None:
        self.name = name_of(spec)
        self.function = None  # A user's own.
        self.space = None  # The function's, if it declares one.
        self.shape: tuple[int, ...] | None = None  # Of one observation, once that is known.
        self.dtype = np.dtype(np.float32)

        found = resolved(spec, "encoding")
        if isinstance(found, str) and "." in found:
            named_thing(found, "encoding")  # Which says how an import is written.
        if callable(found):
            self.function = found
            self._declare_space(getattr(found, "space", None))
        else:
            self.label = choice("observation encoding", found, SIZES)
            self.shape = (SIZES[self.label],)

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
        culprit = f"The encoding {self.name}"
        with blaming(culprit):
            returned = self.function(positions[:])
        observations = real_array(culprit, returned, ArgumentError)

        shape = observations.shape[1:] if self.shape is None else self.shape
        expected = (len(positions), *shape)
        if observations.shape != expected or 0 in shape:
            raise ArgumentError(
                f"The encoding {self.name} must return numbers with a row for each position, here "
                f"of shape {expected}, not {observations.dtype} of shape {observations.shape}."
            )
        self.shape = shape
        return self._converted(observations)

    def _converted(self, observations: NDArray[Any]) -> NDArray[Any]:
        """A copy, which the function cannot write to again."""
        with np.errstate(over="ignore", invalid="ignore"):
            converted = observations.astype(self.dtype)
        # A cast to integers would hide a NaN, and one to smaller floats may overflow.
        if not np.isfinite(converted if self.dtype.kind == "f" else observations).all():
            raise ArgumentError(
                f"The encoding {self.name} returned NaN or infinity. It also gets finished games, "
                "whose die is 0, and observers who have no move."
            )
        if self.dtype.kind != "f" and not np.array_equal(converted, observations):
            lost = observations[converted != observations][0]
            raise ArgumentError(
                f"The encoding {self.name} returned {lost}, which the {self.dtype} of its space "
                "cannot hold. Give the space the dtype float32, or return numbers that fit."
            )
        return converted

    def _declare_space(self, space: Any) -> None:
        if space is None:
            return
        if getattr(space, "shape", None) is None or getattr(space, "dtype", None) is None:
            raise ArgumentError(
                f"The space of encoding {self.name} must be one for arrays, such as a Box, "
                f"not {shown(space)}."
            )
        self.space = space
        self.shape = tuple(space.shape)
        self.dtype = np.dtype(space.dtype)


def encoding_for(shape: tuple[int, ...] | None, given: Encoding) -> Encoding:
    """For a network that takes observations of a shape, and says no more about them.

    One `observation=` serves a whole table. So it is the user's function if that has this shape,
    and otherwise the one of ours that has it.
    """
    ours = next((Encoding(name) for name, size in SIZES.items() if shape == (size,)), None)
    if ours is None:
        return given
    for players in range(2, CORNERS + 1) if given.function else ():
        with suppress(ArgumentError):  # It need not work at every table.
            if Encoding(given.function).shape_under(Rules(players)) == shape:
                return given
    return ours
