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

from trefliki.arrays import Doubles, Flags, Ints
from trefliki.engine.rows import ACROSS, LEFT, OWN, RIGHT, rows_of
from trefliki.game.positions import Positions
from trefliki.rules.board import CORNERS, PATH_SQUARES, TRACK_SQUARES, Side
from trefliki.rules.options import CHARACTERS, Rules
from trefliki.solver.grids import Values

# A value is the thrower's winning chances less the other player's. By the version of the format:
# its type, what a certain win counts as, and the type in which it is worked out. The sum of six
# values still fits 32 bits. Four pawns take the second, since the first would need 90 GB.
_FORMATS = {1: ("<i4", 1 << 28, np.float64), 2: ("<i2", (1 << 15) - 1, np.float32)}
MOST_PAWNS_IN_32_BITS = 3


class Block(NamedTuple):
    seat: int  # Of the thrower. From opposite corners both see the same game, and both are seat 0.
    home: int  # The thrower's pawns at home.
    other_home: int

    @property
    def name(self) -> str:
        return "-".join(map(str, self))

    @property
    def fuller(self) -> "Block":
        """Once the thrower has one more pawn home."""
        return self._replace(home=self.home + 1)

    @property
    def other_fuller(self) -> "Block":
        """Once the other player has."""
        return self._replace(other_home=self.other_home + 1)


class Layout:
    """The table that serves some rules. Of the seats, only their distance matters.

    Attributes:
        gaps: By seat, how many corners on its opponent sits.
        certain: The value of a certain win.
        sides: Every side, by its number.
        homes: Each side's pawns at home.
        levels: Each side's level: the steps that its pawns have made, entering included.
        placed: Each side's pawns that have left the yard.
        cells: How many values the table has.
    """

    def __init__(self, rules: Rules) -> None:
        gap = 2 if sit_opposite(rules) else 1
        self.rules = replace(rules, characters=(CHARACTERS[0], CHARACTERS[gap]))
        self.gaps = tuple(sorted({gap, CORNERS - gap}))
        self.version = 1 if rules.pawns <= MOST_PAWNS_IN_32_BITS else 2
        stored_type, self.certain, self.working_type = _FORMATS[self.version]
        self.dtype = np.dtype(stored_type)

        ranked = sorted(
            _rank(squares)
            for placed in range(rules.pawns + 1)
            for squares in itertools.combinations(range(PATH_SQUARES), placed)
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

    def count(self, home: int) -> int:
        """How many sides have so many pawns at home."""
        return int(self._starts[home + 1] - self._starts[home])

    def numbers(self, sides: Ints) -> Ints:
        return self._by_word[np.searchsorted(self._words, sides)]

    def shape(self, block: Block) -> tuple[int, int]:
        return self.count(block.home), self.count(block.other_home)

    def size(self, block: Block) -> int:
        rows, columns = self.shape(block)
        return rows * columns

    def offset(self, block: Block) -> int:
        return int(self._offsets[block])

    def mirror(self, block: Block) -> Block:
        return Block(len(self.gaps) - 1 - block.seat, block.other_home, block.home)

    def layers(self) -> list[tuple[Block, ...]]:
        """The layers in the order of solving, fullest first. A block may be its own mirror."""
        layers = {tuple(sorted({block, self.mirror(block)})) for block in self.blocks}
        return sorted(layers, key=lambda layer: (-layer[0].home - layer[0].other_home, layer))

    def cells_of(self, own: Ints, other: Ints, gaps: Ints) -> Ints:
        """Where unfinished positions lie, with the other player `gaps` corners on."""
        rows = self.numbers(own)
        columns = self.numbers(other)
        homes = self.homes[rows]
        other_homes = self.homes[columns]
        seats = (gaps != self.gaps[0]).astype(np.int64)

        cells: Ints = self._offsets[seats, homes, other_homes]
        cells += (rows - self._starts[homes]) * np.diff(self._starts)[other_homes]
        cells += columns - self._starts[other_homes]
        return cells

    def chances(self, values: Values) -> Doubles:
        """The winning chances that some values stand for."""
        return 0.5 + values / (2.0 * self.certain)


layout_of = functools.lru_cache(maxsize=4)(Layout)  # With four pawns, one takes half a second.


def gap_from(player: int, rules: Rules) -> int:
    """How many corners on from one of two players the other sits."""
    return (rules.corners[1 - player] - rules.corners[player]) % CORNERS


def sit_opposite(rules: Rules) -> bool:
    return gap_from(0, rules) == gap_from(1, rules)


def two_sides(positions: Positions, which: Flags) -> tuple[Ints, Ints]:
    """The sides of the player whose turn it is and of the other one, in some of the positions."""
    rows = rows_of(positions)
    other = rows[:, LEFT] | rows[:, ACROSS] | rows[:, RIGHT]  # The empty corners are 0.
    return rows[which, OWN], other[which]


def _rank(squares: tuple[int, ...]) -> tuple[int, int, Side, int]:
    """What the sides are sorted by: pawns at home, level and word. Then the pawns placed."""
    home = sum(progress >= TRACK_SQUARES for progress in squares)
    level = sum(squares) + len(squares)
    side = sum(1 << progress for progress in squares)
    return home, level, side, len(squares)
