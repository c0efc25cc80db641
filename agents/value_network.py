"""Winning chances from a value network, with expectimax look-ahead over the dice.

A *turn* is a position before a throw: a row of the four sides, the corner and the misses.
Chances are always by corner of the board, so they need no turning as the die goes round.
"""

import numpy as np

from trefliki.agents.layers import Layer, forward, sum_rows
from trefliki.agents.value_inputs import MOST_LISTED, list_inputs
from trefliki.compiling import compiled
from trefliki.game.moves import CORNERS, House, has_won
from trefliki.game.rows import CORNER, Floats, Ints, sides_in
from trefliki.game.threats import is_seated
from trefliki.game.turns import TURN_MISSES, best_by_throw, every_throw

# Small enough for a slice's hidden units to stay in the processor's cache.
_TURNS_AT_ONCE = 1024


class ValueNetwork:
    def __init__(self, layers: list[Layer]) -> None:
        self._first, *self._rest = layers

    def chances(self, turns: Ints, house: House, depth: int = 0) -> Floats:
        """(n, 4): each corner's winning chances, after looking `depth` throws ahead."""
        chances = np.empty((len(turns), CORNERS), np.float32)
        for start in range(0, len(turns), _TURNS_AT_ONCE):
            some = turns[start : start + _TURNS_AT_ONCE]
            if depth:
                estimate = self.chances_by_throw(some, house, depth - 1)[0].mean(axis=1)
            else:
                hidden = _first_layer(some, self._first.weight, self._first.bias, house)
                scores = forward(hidden, self._rest)
                estimate = _softmax(scores, some, house)
            chances[start : start + _TURNS_AT_ONCE] = estimate
        return chances

    def chances_by_throw(self, turns: Ints, house: House, depth: int = 0) -> tuple[Floats, Ints]:
        """For each face, the chances (n, 6, 4) after the best move, and the turn that follows."""
        following, ends = every_throw(turns, house)
        chances = self.chances(following, house, depth)
        best = best_by_throw(turns, chances, ends)
        return chances[best], following[best]


@compiled
def _first_layer(turns: Ints, weight: Floats, bias: Floats, house: House) -> Floats:
    hidden = np.empty((len(turns), len(bias)), np.float32)
    listed, ones = np.empty(MOST_LISTED, np.int64), np.ones(MOST_LISTED, np.float32)
    for turn in range(len(turns)):
        corner, misses = turns[turn, CORNER], turns[turn, TURN_MISSES]
        used = list_inputs(listed, sides_in(turns, turn), corner, misses, house)
        sum_rows(hidden, turn, weight, bias, listed, ones, used, 0.0)
    return hidden


@compiled
def _softmax(scores: Floats, turns: Ints, house: House) -> Floats:
    """From a score for each side to chances by corner. A game that is won needs no estimate."""
    chances = np.zeros((len(turns), CORNERS), np.float32)
    for turn in range(len(turns)):
        corner = turns[turn, CORNER]
        chances[turn, corner] = total = np.float32(1)
        if not has_won(sides_in(turns, turn)[0], house):
            for side in range(1, CORNERS):
                if is_seated(corner, side, house):
                    lead = scores[turn, side] - scores[turn, 0]
                    odds = np.exp(lead if lead < 30 else np.float32(30))
                    chances[turn, (corner + side) % CORNERS] = odds
                    total += odds
            for other in range(CORNERS):
                chances[turn, other] /= total
    return chances
