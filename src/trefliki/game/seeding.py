"""Which game each slot of an engine plays next."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from trefliki.engine.engine import Engine
from trefliki.errors import ArgumentError
from trefliki.game.dice import seed_key
from trefliki.support.arrays import Ints
from trefliki.support.messages import shown

# Slot `s` plays game number `s + n * _NEXT_GAME` of a seed as its n-th, whatever the batch's size.
_NEXT_GAME = 1 << 32

Seeds = int | Sequence[int | None] | None


class Seeding:
    """Without a seed it draws one at its first deal, so that earlier copies each get their own."""

    def __init__(self, size: int) -> None:
        self.keys, self.numbers = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.started = False

    def start(self, seed: Seeds, slots: Ints) -> None:
        """One seed for some slots, or a list with one for each slot there is.

        A slot with a seed of its own plays that seed's games of slot 0. None lets a slot go on.
        """
        if not self.started:
            self.keys[:], self.numbers[:] = seed_key(None), np.arange(len(self.keys)) - _NEXT_GAME
            self.started = True
        if isinstance(seed, list | tuple | range) or getattr(seed, "ndim", False):
            seeds = list(cast(Sequence[int | None], seed))
            if len(seeds) != len(self.keys):
                raise ArgumentError(
                    f"Give one seed, or a list of {len(self.keys)}, not {shown(seed)}."
                )
            seeded = [slot for slot in slots.tolist() if seeds[slot] is not None]
            self.keys[seeded] = [seed_key(seeds[slot]) for slot in seeded]
            self.numbers[seeded] = -_NEXT_GAME
        elif seed is not None:
            self.keys[slots], self.numbers[slots] = seed_key(cast(int, seed)), slots - _NEXT_GAME

    def deal(self, engine: Engine, games: Ints) -> Ints:
        """The next game in some slots. Returns what `Engine.deal` does."""
        self.numbers[games] = numbers = self.numbers[games] + _NEXT_GAME
        return engine.deal(games, self.keys[games], numbers)
