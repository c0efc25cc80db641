"""Which game each slot of a batch plays next."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from trefliki.arrays import Ints
from trefliki.engine.engine import Engine, Lots
from trefliki.errors import ArgumentError
from trefliki.inputs.checks import is_listing
from trefliki.inputs.messages import shown
from trefliki.rules.dice import seed_key

# Slot `s` plays game number `s + n * _NEXT_GAME` of a seed as its n-th, whatever the batch's size.
_NEXT_GAME = 1 << 32

Seeds = int | Sequence[int | None] | None


class Seeding:
    """Without a seed it draws one at its first deal, so that earlier copies each get their own."""

    def __init__(self, size: int) -> None:
        self.keys = np.zeros(size, np.int64)
        self.numbers = np.zeros(size, np.int64)  # Of the game that each slot has now.
        self.started = False

    def start(self, seed: Seeds, slots: Ints) -> None:
        """One seed for some slots, or a list with one for each slot there is.

        A slot with a seed of its own plays that seed's games of slot 0. None lets a slot go on.
        """
        if not self.started:
            self.keys[:] = seed_key(None)
            self.numbers[:] = np.arange(len(self.keys)) - _NEXT_GAME
            self.started = True
        if seed is None:
            return
        if is_listing(seed) or getattr(seed, "ndim", False):
            self._start_each(list(cast(Any, seed)), slots)
        else:
            self.keys[slots] = seed_key(cast(int, seed))
            self.numbers[slots] = slots - _NEXT_GAME

    def deal_next(self, engine: Engine, slots: Ints) -> Lots:
        return engine.deal(slots, self.keys, self.numbers, _NEXT_GAME)

    def _start_each(self, seeds: list[int | None], slots: Ints) -> None:
        if len(seeds) != len(self.keys):
            size = len(self.keys)
            raise ArgumentError(f"Give one seed, or a list of {size}, not {shown(seeds)}.")
        seeded = [slot for slot in slots.tolist() if seeds[slot] is not None]
        self.keys[seeded] = [seed_key(seeds[slot]) for slot in seeded]
        self.numbers[seeded] = -_NEXT_GAME
