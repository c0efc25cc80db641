"""Self-play for the value network: positions, and what they turned out to be worth.

The target is TD(λ) with the dice averaged out. Each position is valued by the mean, over the six
faces, of the best move's value, and the later corrections are added along the game that was played.
It has the fixed point of plain TD(λ) and none of its noise from the dice.
"""

import itertools

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.engine.rows import CORNER, POSITION_COLUMNS
from trefliki.engine.tree import are_won, best_by_throw, every_throw
from trefliki.game.board import SIX
from trefliki.game.options import CHARACTERS, Rules, packed
from trefliki.support.arrays import Ints
from trefliki.train.td.values import Lesson


def opening_turns(rules: Rules, games: int, chance: np.random.Generator) -> Ints:
    turns = np.zeros((games, POSITION_COLUMNS), np.int64)
    turns[:, CORNER] = chance.choice(rules.corners, games)
    return turns


def play_lesson(
    rules: Rules,
    turns: Ints,
    network: Judge,
    throws: int,
    trace_decay: float,
    exploration: float,
    chance: np.random.Generator,
) -> Lesson:
    """Play some `throws` in each game, and leave `turns` where they have got to.

    Unusable throws are learnt from too: the targets lean on their values, and training
    oscillates if they are left out.
    """
    options, every_game = packed(rules), np.arange(len(turns))
    visited, targets, followed, carries = [], [], [], []
    for _ in range(throws):
        following, ends = every_throw(turns, options)
        chances = network.turn_chances(following, rules)
        best = best_by_throw(turns, chances, ends)
        thrown = SIX * every_game + chance.integers(SIX, size=len(turns))
        greedy, bounds = best.ravel()[thrown], np.append(0, ends)
        explores = chance.random(len(turns)) < exploration
        played = np.where(explores, chance.integers(bounds[thrown], bounds[thrown + 1]), greedy)

        visited.append(turns.copy())
        targets.append(chances.take(best.T, axis=0).mean(axis=0))
        followed.append(chances[played])
        turns[:] = following[played]
        over = are_won(turns, options)
        turns[over] = opening_turns(rules, int(over.sum()), chance)
        carries.append(np.float32(trace_decay) * ((played == greedy) & ~over))
    for step in reversed(range(throws - 1)):
        targets[step] += carries[step][:, None] * (targets[step + 1] - followed[step])
    return Lesson(rules, np.concatenate(visited), np.concatenate(targets))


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
