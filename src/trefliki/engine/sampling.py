"""The table's draws for agents that play by chance. They use up no dice.

A move is drawn by its position's random bits, and a mixture's member by the game's stream.
"""

import numpy as np

from trefliki.arrays import Doubles, Ints
from trefliki.compiling import compiled, inlined
from trefliki.engine.baselines import random_landing
from trefliki.engine.rows import DIE, LEGAL, OWN, RANDOM_BITS, STREAM
from trefliki.rules.actions import action_of
from trefliki.rules.board import ACTIONS
from trefliki.rules.deciders import NO_ACTION
from trefliki.rules.dice import STRIDE, draw, random_bits

_DRAWS_BEFORE_THE_SEATS = 3  # The lots and a start lie just before a stream's first throw.


@compiled
def seat_lots(rows: Ints, games: Ints, players: int) -> Doubles:
    lots = np.empty((len(games), players))
    for at, game in enumerate(games):
        for player in range(players):
            counter = rows[game, STREAM] - (_DRAWS_BEFORE_THE_SEATS + player) * STRIDE
            lots[at, player] = _share(draw(counter))
    return lots


@compiled
def drawn_actions(rows: Ints, probabilities: Doubles) -> Ints:
    actions = np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        actions[at] = drawn_action(probabilities[at], rows[at, RANDOM_BITS])
    return actions


@compiled
def exploring_actions(rows: Ints, epsilon: float) -> Ints:
    actions = np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        actions[at] = exploring_action(rows, at, epsilon)
    return actions


@inlined
def drawn_action(weights: Doubles, bits: int) -> int:
    """An action in proportion to the first four weights. One that weighs nothing never comes."""
    total = 0.0
    for action in range(ACTIONS):
        total += weights[action]
    left = _share(bits) * total
    drawn = 0
    for action in range(ACTIONS):
        if weights[action] > 0 and left >= 0:
            drawn = action
            left -= weights[action]
    return drawn


@inlined
def exploring_action(rows: Ints, at: int, epsilon: float) -> int:
    """A uniform legal action with the chance `epsilon`, and otherwise NO_ACTION."""
    drawn = draw(rows[at, RANDOM_BITS] - STRIDE)  # The agent itself may draw by the bits.
    if not rows[at, LEGAL] or _share(drawn >> 32) >= epsilon:
        return NO_ACTION
    return action_of(rows[at, OWN], random_landing(rows[at, LEGAL], drawn), rows[at, DIE])


@inlined
def _share(drawn: int) -> float:
    """From 0 to just under 1, by the lower half of a draw."""
    return random_bits(drawn) / 2**32
