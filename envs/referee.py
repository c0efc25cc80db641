"""The bookkeeping around each step of a batch of learners, compiled: NumPy would take a third."""

import numpy as np

from trefliki.agents.lineup import CALLER
from trefliki.compiling import compiled
from trefliki.game.encoding import Masks
from trefliki.game.rows import CORNER, LEGAL, Flags, Floats, Ints


@compiled
def seating_around(seats: Ints, opponents: Ints) -> Ints:
    """(games, players): the caller in its seat, and the opponents clockwise from there."""
    players = opponents.shape[1] + 1
    seating = np.full((len(seats), players), CALLER)
    for game, seat in enumerate(seats):
        for other in range(1, players):
            seating[game, (seat + other) % players] = opponents[game, other - 1]
    return seating


@compiled
def sort_actions(rows: Ints, masks: Masks, actions: Ints, redealt: Flags) -> tuple[Ints, Ints]:
    """The games whose action is a move, and those that it forfeits."""
    moving, forfeited = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    moves = forfeits = 0
    for game in range(len(rows)):
        if redealt[game]:
            continue
        if not masks[game, actions[game]]:
            forfeited[forfeits] = game
            forfeits += 1
        elif rows[game, LEGAL]:  # One that ended before the learner had a choice has no move.
            moving[moves] = game
            moves += 1
    return moving[:moves], forfeited[:forfeits]


@compiled
def results(
    rows: Ints, seats: Ints, corners: Ints, redealt: Flags, win: float, loss: float
) -> tuple[Floats, Flags]:
    """Each learner's reward, and whether its game has ended."""
    rewards, ended = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.bool_)
    for game in range(len(rows)):
        if not rows[game, LEGAL] and not redealt[game]:
            rewards[game] = win if rows[game, CORNER] == corners[seats[game]] else loss
            ended[game] = True
    return rewards, ended
