"""Where each position's value lies in a table.

The sides are numbered by how many pawns are home, then by their *level*, which every move raises.
A *block* holds the positions with given numbers of pawns at home, a row for each side of the
player who throws and a column for each side of the other. No pawn ever leaves the home, so a block
and its mirror, in which the other player throws, form a *layer* that depends only on fuller ones.
"""

import functools
import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trefliki.game.board import CORNERS, PATH_SQUARES, TRACK_SQUARES
from trefliki.game.options import CHARACTERS, Rules
from trefliki.support.arrays import Ints

# A value is the thrower's winning chances less the other player's. By the version of the format:
# its type, what a certain win counts as, and the type in which it is worked out. Six still fit
# 32 bits. Four pawns take the second, since the first would need 90 GB.
_FORMATS = {1: ("<i4", 1 << 28, np.float64), 2: ("<i2", (1 << 15) - 1, np.float32)}
MOST_PAWNS_IN_32_BITS = 3


class Block(NamedTuple):
    seat: int  # Of the thrower. From opposite corners both see the same game, and both are seat 0.
    home: int  # The thrower's pawns at home.
    other_home: int

    @property
    def name(self) -> str:
        return "-".join(map(str, self))


class Layout:
    """The table that serves some rules. Of the seats, only their distance matters."""

    def __init__(self, rules: Rules) -> None:
        opposite = rules.corners[1] - rules.corners[0] == 2
        self.rules = replace(rules, characters=(CHARACTERS[0], CHARACTERS[2 if opposite else 1]))
        self.gaps = (2,) if opposite else (1, CORNERS - 1)  # From each seat to its opponent.
        self.version = 1 if rules.pawns <= MOST_PAWNS_IN_32_BITS else 2
        stored, self.certain, self.working_type = _FORMATS[self.version]
        self.dtype = np.dtype(stored)
        ranked = sorted(
            (
                sum(p >= TRACK_SQUARES for p in side),
                sum(side) + placed,
                sum(1 << p for p in side),
                placed,
            )
            for placed in range(rules.pawns + 1)
            for side in itertools.combinations(range(PATH_SQUARES), placed)
        )
        self.homes, self.levels, self.sides, self.placed = np.array(ranked, np.int64).T.copy()
        self._by_word = np.argsort(self.sides)
        self._words = self.sides[self._by_word]
        self._starts = np.searchsorted(self.homes, np.arange(rules.pawns + 2))

        self._offsets = np.zeros((len(self.gaps), rules.pawns, rules.pawns), np.int64)
        self.blocks = [Block(*index) for index in np.ndindex(self._offsets.shape)]
        self.cells = 0
        for block in self.blocks:
            self._offsets[block] = self.cells
            self.cells += self.size(block)

    def has(self, block: Block) -> bool:
        """It has no blocks of finished games."""
        return max(block.home, block.other_home) < self.rules.pawns

    def span(self, home: int) -> slice:
        """The numbers of the sides with so many pawns at home."""
        return slice(int(self._starts[home]), int(self._starts[home + 1]))

    def numbers(self, sides: Ints) -> Ints:
        return self._by_word[np.searchsorted(self._words, sides)]

    def shape(self, block: Block) -> tuple[int, int]:
        return len(self.sides[self.span(block.home)]), len(self.sides[self.span(block.other_home)])

    def size(self, block: Block) -> int:
        rows, columns = self.shape(block)
        return rows * columns

    def offset(self, block: Block) -> int:
        return int(self._offsets[block])

    def mirror(self, block: Block) -> Block:
        return Block(len(self.gaps) - 1 - block.seat, block.other_home, block.home)

    def layers(self) -> list[tuple[Block, ...]]:
        """The layers in the order of solving. A block may be its own mirror."""
        layers = {tuple(sorted({block, self.mirror(block)})) for block in self.blocks}
        return sorted(layers, key=lambda layer: (-layer[0].home - layer[0].other_home, layer))

    def cells_of(self, own: Ints, other: Ints, gaps: Ints) -> Ints:
        """Where unfinished positions lie, with the other player `gaps` corners on."""
        rows, columns = self.numbers(own), self.numbers(other)
        homes, other_homes = self.homes[rows], self.homes[columns]
        cells: Ints = (
            self._offsets[(gaps != self.gaps[0]).astype(np.int64), homes, other_homes]
            + (rows - self._starts[homes]) * np.diff(self._starts)[other_homes]
            + (columns - self._starts[other_homes])
        )
        return cells


layout_of = functools.lru_cache(maxsize=4)(Layout)  # With four pawns, one takes half a second.
