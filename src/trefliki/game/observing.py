"""The observation of a single game."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.game.encoding import observe_one
from trefliki.game.game import Game, position_of
from trefliki.game.moves import ACTIONS
from trefliki.game.rules import house_of

Observation = dict[str, NDArray[Any]]


def observe(game: Game, corner: int, size: int) -> Observation:
    """Fresh arrays for the observer at a corner, in the encoding of that size."""
    observation, mask = np.zeros(size, np.float32), np.zeros(ACTIONS, np.int8)
    observe_one(observation, mask, *position_of(game), corner, house_of(game.rules)[:])
    return {"observation": observation, "action_mask": mask}
