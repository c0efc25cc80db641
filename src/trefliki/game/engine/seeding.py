"""Which game each slot of an engine plays next."""

import numpy as np

from trefliki.game.dice import seed_key
from trefliki.game.engine.engine import Engine
from trefliki.game.engine.rows import Ints

# Slot `s` plays game number `s + n * _NEXT_GAME` of a seed as its n-th, whatever the batch's size.
_NEXT_GAME = 1 << 32


class Seeding:
    def __init__(self, size: int, seed: int | None = None) -> None:
        self.keys, self.numbers = np.empty(size, np.int64), np.empty(size, np.int64)
        self.start(seed)

    def start(self, seed: int | None) -> None:
        self.keys[:], self.numbers[:] = seed_key(seed), np.arange(len(self.keys)) - _NEXT_GAME

    def deal(self, engine: Engine, games: Ints) -> Ints:
        """The next game in some slots. Returns the lot for a learner's seat."""
        self.numbers[games] = numbers = self.numbers[games] + _NEXT_GAME
        return engine.deal(games, self.keys[games], numbers)
