"""Self-play for the value network: positions, and what they turned out to be worth.

The target is TD(λ) with the dice averaged out. Each position is valued by the mean, over the six
faces, of the best move's value, and the later corrections are added along the game that was played.
It has the fixed point of plain TD(λ) and none of its noise from the dice.
"""

import itertools
from typing import NamedTuple

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.agents.networks.value_inputs import MOST_LISTED, list_inputs
from trefliki.compiling import compiled
from trefliki.game.board import CORNERS, SIX
from trefliki.game.engine.rows import CORNER, POSITION_COLUMNS, Floats, Ints, position_in
from trefliki.game.engine.threats import is_seated
from trefliki.game.engine.tree import are_won, best_by_throw, every_throw
from trefliki.game.options import CHARACTERS, PackedRules, Rules, packed
from trefliki.train.config import Config


class Lesson(NamedTuple):
    """Positions to learn from. Sides count clockwise from the player who throws."""

    inputs: Ints  # Every position's list of inputs, end to end.
    lengths: Ints  # (n,): the length of each list.
    seated: Floats  # (n, 4): 1 for a side that plays.
    chances: Floats  # (n, 4): the target.


def opening_turns(rules: Rules, games: int, chance: np.random.Generator) -> Ints:
    turns = np.zeros((games, POSITION_COLUMNS), np.int64)
    turns[:, CORNER] = chance.choice(rules.corners, games)
    return turns


def play_lesson(
    rules: Rules, turns: Ints, network: Judge, config: Config, chance: np.random.Generator
) -> Lesson:
    """Play `rollout` throws in each game, and leave `turns` where they have got to.

    Unusable throws are learnt from too: the targets lean on their values, and training
    oscillates if they are left out.
    """
    options, every_game = packed(rules), np.arange(len(turns))
    visited, targets, followed, carries = [], [], [], []
    for _ in range(config.rollout):
        following, ends = every_throw(turns, options)
        chances = network.turn_chances(following, rules)
        best = best_by_throw(turns, chances, ends)
        thrown = SIX * every_game + chance.integers(SIX, size=len(turns))
        greedy, bounds = best.ravel()[thrown], np.append(0, ends)
        explores = chance.random(len(turns)) < config.td.exploration
        played = np.where(explores, chance.integers(bounds[thrown], bounds[thrown + 1]), greedy)

        visited.append(turns.copy())
        targets.append(chances[best].mean(axis=1))
        followed.append(chances[played])
        turns[:] = following[played]
        over = are_won(turns, options)
        turns[over] = opening_turns(rules, int(over.sum()), chance)
        carries.append(np.float32(config.trace_decay) * ((played == greedy) & ~over))
    for step in reversed(range(config.rollout - 1)):
        targets[step] += carries[step][:, None] * (targets[step + 1] - followed[step])
    return Lesson(*_by_side(np.concatenate(visited), np.concatenate(targets), options))


def other_rules(rules: Rules) -> list[Rules]:
    """A spread of the other rule options for a table of this size."""
    seatings = itertools.cycle(itertools.combinations(CHARACTERS, rules.players))
    pawns = itertools.cycle((4, 3, 2, 4, 1))
    switches = itertools.product((False, True), (1, 3), (False, True), (False, True))
    return [
        Rules(None, next(pawns), rules.characters if usual else next(seatings), *options)
        for options in switches
        for usual in (True, False)
    ]


@compiled
def _by_side(
    turns: Ints, targets: Floats, options: PackedRules
) -> tuple[Ints, Ints, Floats, Floats]:
    inputs, lengths = np.empty(len(turns) * MOST_LISTED, np.int64), np.empty(len(turns), np.int64)
    seated, chances = np.empty_like(targets), np.empty_like(targets)
    at = 0
    for turn in range(len(turns)):
        corner = turns[turn, CORNER]
        lengths[turn] = list_inputs(inputs[at:], position_in(turns, turn), options)
        at += lengths[turn]
        for side in range(CORNERS):
            seated[turn, side] = is_seated(corner, side, options)
            chances[turn, side] = targets[turn, (corner + side) % CORNERS]
    return inputs[:at], lengths, seated, chances
