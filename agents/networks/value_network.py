"""Winning chances from a value network, with expectimax look-ahead over the dice.

Chances are always by corner of the board, so they need no turning as the die goes round.
"""

import copy

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.layers import forward, sum_rows
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.networks.value_inputs import ENCODING, INPUTS, MOST_LISTED, list_inputs
from trefliki.compiling import compiled
from trefliki.errors import AgentFileError, shown
from trefliki.game.board import CORNERS
from trefliki.game.engine.rows import CORNER, OWN, Floats, Ints, position_in
from trefliki.game.engine.threats import is_seated
from trefliki.game.engine.tree import best_by_throw, every_throw
from trefliki.game.options import PackedRules, Rules, packed
from trefliki.game.rules import has_won

# Small enough for a slice's hidden units to stay in the processor's cache.
_TURNS_AT_ONCE = 1024


DEEPEST = 3


class ValueAgent(TrainedAgent, Judge):
    """Plays the move with the best chances, looking `lookahead` throws beyond it."""

    def __init__(self, file: AgentFile, name: str) -> None:
        super().__init__(file, name, (ENCODING,))
        self._first, *self._rest = file.layers("value", INPUTS, CORNERS)
        if not self._rest:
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
        chances = np.empty((len(turns), CORNERS), np.float32)
        for start in range(0, len(turns), _TURNS_AT_ONCE):
            some = turns[start : start + _TURNS_AT_ONCE]
            if depth:
                following, ends = every_throw(some, rules)
                after = self._chances(following, rules, depth - 1)
                estimate = after[best_by_throw(some, after, ends)].mean(axis=1)
            else:
                hidden = _first_layer(some, self._first.weight, self._first.bias, rules)
                estimate = _softmax(forward(hidden, self._rest), some, rules)
            chances[start : start + _TURNS_AT_ONCE] = estimate
        return chances


@compiled
def _first_layer(turns: Ints, weight: Floats, bias: Floats, rules: PackedRules) -> Floats:
    hidden = np.empty((len(turns), len(bias)), np.float32)
    listed, ones = np.empty(MOST_LISTED, np.int64), np.ones(MOST_LISTED, np.float32)
    for turn in range(len(turns)):
        used = list_inputs(listed, position_in(turns, turn), rules)
        sum_rows(hidden, turn, weight, bias, listed, ones, used, 0.0)
    return hidden


@compiled
def _softmax(scores: Floats, turns: Ints, rules: PackedRules) -> Floats:
    """From a score for each side to chances by corner. A game that is won needs no estimate."""
    chances = np.zeros((len(turns), CORNERS), np.float32)
    for turn in range(len(turns)):
        corner = turns[turn, CORNER]
        chances[turn, corner] = total = np.float32(1)
        if not has_won(turns[turn, OWN], rules):
            for side in range(1, CORNERS):
                if is_seated(corner, side, rules):
                    lead = scores[turn, side] - scores[turn, 0]
                    odds = np.exp(lead if lead < 30 else np.float32(30))
                    chances[turn, (corner + side) % CORNERS] = odds
                    total += odds
            for other in range(CORNERS):
                chances[turn, other] /= total
    return chances
