"""What a step earns: the result of the game, and whatever a user pays for its events."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.engine.playing import EVENTS
from trefliki.game.options import Rules
from trefliki.game.rules import payoffs
from trefliki.support.arrays import Flags

_FORFEIT = -1.0

Events = NDArray[np.int64]


class Outcome(NamedTuple):
    """Of one step. `seats` are the caller's: one in each game, or all."""

    rewards: NDArray[np.float64]  # (games, seats)
    terminated: Flags
    truncated: Flags
    events: Events | None  # (games, seats, EVENTS)


class Pay:
    def __init__(self, rules: Rules, rewards: Mapping[str, float] | None) -> None:
        rewards = rewards or {}
        self.results = np.array([payoffs(winner, rules) for winner in range(rules.players)])
        for name, places in (("win", self.results > 0), ("loss", self.results < 0)):
            self.results[places] = rewards.get(name, self.results[places])
        self.forfeit = min(_FORFEIT, rewards.get("loss", 0))  # Giving up must not beat losing.
        self.weights = np.array([rewards.get(name, 0.0) for name in EVENTS])


def counts(events: Events) -> dict[str, int]:
    """One player's events, as `info["events"]` holds them."""
    return dict(zip(EVENTS, events.tolist(), strict=True))
