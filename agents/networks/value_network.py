"""Winning chances from a value network, with expectimax look-ahead over the dice.

Chances are always by corner of the board, so they need no turning as the die goes round.
"""

import copy

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.layers import Stack, finish, sum_listed
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.networks.value_inputs import ENCODING, INPUTS, MOST_LISTED, list_inputs
from trefliki.compiling import compiled_in_place
from trefliki.errors import AgentFileError, shown
from trefliki.game.board import CORNERS, SIX
from trefliki.game.engine.rows import Floats, Ints, position_in
from trefliki.game.engine.threats import is_seated
from trefliki.game.engine.tree import best_by_throw, every_throw
from trefliki.game.options import PackedRules, Rules, packed
from trefliki.game.rules import has_won

# Small enough for the turns that follow to stay in the processor's cache.
_TURNS_AT_ONCE = 1024
DEEPEST = 3


class ValueAgent(TrainedAgent, Judge):
    """Plays the move with the best chances, looking `lookahead` throws beyond it."""

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, (ENCODING,))
        self._stack = Stack(file.layers("value", INPUTS, CORNERS))
        if len(self._stack.shapes) < 2:
            raise AgentFileError("its value network has no hidden layer")
        self.lookahead = file.settings.get("lookahead", -1)
        if type(self.lookahead) is not int or not 0 <= self.lookahead <= DEEPEST:
            raise AgentFileError(f"its lookahead {shown(self.lookahead)} is not 0 to {DEEPEST}")

    def looking_ahead(self, most: int) -> Judge:
        twin = copy.copy(self)
        twin.lookahead = min(self.lookahead, most)
        return twin

    def turn_chances(self, turns: Ints, rules: Rules) -> Floats:
        return self._chances(turns, packed(rules), self.lookahead)

    def _chances(self, turns: Ints, rules: PackedRules, depth: int) -> Floats:
        chances = np.zeros((len(turns), CORNERS), np.float32)
        if not depth:
            _estimate(turns, *self._stack.arrays(), np.empty(MOST_LISTED, np.int64), rules, chances)
            return chances
        for start in range(0, len(turns), _TURNS_AT_ONCE):
            some = turns[start : start + _TURNS_AT_ONCE]
            following, ends = every_throw(some, rules)
            after = self._chances(following, rules, depth - 1)
            best = after.take(best_by_throw(some, after, ends).T, axis=0)
            chances[start : start + _TURNS_AT_ONCE] = best.sum(axis=0) / SIX
        return chances


@compiled_in_place
def _estimate(
    turns: Ints,
    numbers: Floats,
    shapes: Ints,
    units: Floats,
    listed: Ints,
    rules: PackedRules,
    chances: Floats,
) -> None:
    """From a score for each side to chances by corner. A game that is won needs no estimate."""
    for turn in range(len(turns)):
        position = position_in(turns, turn)
        if turn and position == position_in(turns, turn - 1):  # As after each unusable face.
            for corner in range(CORNERS):
                chances[turn, corner] = chances[turn - 1, corner]
            continue
        chances[turn, position.corner] = total = np.float32(1)
        if has_won(position.sides[0], rules):
            continue
        sum_listed(numbers, shapes, listed, list_inputs(listed, position, rules), units, 0)
        scores = finish(numbers, shapes, 1, units)
        for side in range(1, CORNERS):
            if is_seated(position.corner, side, rules):
                lead = units[scores, side] - units[scores, 0]
                odds = np.exp(lead if lead < 30 else np.float32(30))
                chances[turn, (position.corner + side) % CORNERS] = odds
                total += odds
        for corner in range(CORNERS):
            chances[turn, corner] /= total
