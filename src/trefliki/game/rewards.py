"""What a step earns: the result of the game, and whatever a user pays for its events."""

from collections.abc import Mapping

import numpy as np

from trefliki.arrays import Ints
from trefliki.errors import ArgumentError
from trefliki.inputs.checks import choice, real_number
from trefliki.inputs.messages import shown
from trefliki.rules.actions import EVENTS
from trefliki.rules.options import Rules
from trefliki.rules.rules import WIN, loss

_FORFEIT = -1.0
_LARGEST = 1e30


class Rewards:
    """The user's `rewards=`, with the rules' own where it names none."""

    def __init__(self, rules: Rules, given: Mapping[str, float] | None) -> None:
        given = given or {}
        self.win = given.get("win", WIN)
        self.loss = given.get("loss", loss(rules))
        self.forfeit = min(_FORFEIT, self.loss)  # Giving up must not beat losing.
        self.event_weights = np.array([given.get(name, 0.0) for name in EVENTS])


def checked_rewards(rewards: object) -> dict[str, float] | None:
    if rewards is None:
        return None
    if not isinstance(rewards, Mapping):
        raise ArgumentError(
            f'rewards must be a dict such as {{"capture": 0.1}}, not {shown(rewards)}.'
        )
    checked = {}
    for name, weight in rewards.items():
        choice("event", name, (*EVENTS, "win", "loss"))
        checked[name] = real_number(f"The reward for {name!r}", weight, -_LARGEST, _LARGEST)
    return checked


def named_events(counts: Ints) -> dict[str, int]:
    """One player's events, as `info["events"]` holds them."""
    return dict(zip(EVENTS, counts.tolist(), strict=True))
