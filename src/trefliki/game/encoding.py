"""What users bring of their own: an encoding, and positions to start from."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from trefliki.engine.encoding import observation_size
from trefliki.errors import ArgumentError
from trefliki.game.options import Rules
from trefliki.game.positions import Positions
from trefliki.game.samples import sample_positions
from trefliki.support.messages import shown
from trefliki.support.user_code import blaming, name_of, resolved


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
