"""Fitting a judge's chances to the players at hand.

A judge expects good play from everyone. Real players go on to make mistakes, more of them while the
game is open and has far to go. So luck is also measured in a few dozen *terms* that say how open
and how long the game is, and least squares finds what each is worth. A deal's weights come from the
other deals alone, so they know nothing of its dice, and the estimate stays unbiased.
"""

import numpy as np
from numpy.typing import NDArray

from trefliki.arena.statistics import Scores
from trefliki.compiling import compiled
from trefliki.compiling.bits import count, index_of, lowest, without_lowest
from trefliki.engine.rows import CORNER, OWN
from trefliki.game.board import CORNERS, HOME, SIX, TRACK, TRACK_SQUARES, seen_from
from trefliki.support.arrays import Ints

Terms = NDArray[np.float64]

_STAGES = 6  # Progress on the track, pawns on it and pawns at home: the agent's and the others'.
_RANGES = 4  # An opponent's pawn is one or two throws ahead of the agent's, or behind it.
TERMS = 4 + 2 * _STAGES + 2 * _RANGES + _STAGES * (_STAGES + 1) // 2
_DEALS_FOR_A_TERM = 12


@compiled
def add_terms(
    totals: Terms, games: Ints, turns: Ints, corners: Ints, chances: Terms, weights: Terms
) -> None:
    """Add the weighted terms of some turns to their games' totals, the most telling first."""
    stages, ranges = np.empty(_STAGES), np.empty(_RANGES)
    for turn in range(len(turns)):
        place = (corners[turn] - turns[turn, CORNER]) % CORNERS
        stages[:], ranges[:] = 0, 0
        for corners_on in range(CORNERS):
            side = turns[turn, OWN + (place + corners_on) % CORNERS]
            other = int(corners_on > 0)
            stages[2 + other] += count(side & TRACK)
            stages[4 + other] += count(side & HOME)
            track = side & TRACK
            while track:
                progress, track = index_of(lowest(track)), without_lowest(track)
                stages[other] += (progress + 1) / TRACK_SQUARES
                ours = seen_from(turns[turn, OWN + place], corners_on) if other else 0
                while ours:
                    lead = (progress - index_of(lowest(ours))) % TRACK_SQUARES
                    ours, distance = without_lowest(ours), min(lead, TRACK_SQUARES - lead)
                    if distance <= 2 * SIX:
                        ranges[2 * (distance > SIX) + (distance != lead)] += 1
        game, chance, throws = games[turn], chances[turn], place == 0
        openness, edge = weights[turn] * chance * (1 - chance), 2 * chance - 1
        totals[game, 0] += weights[turn] * chance
        totals[game, 1] += openness
        for stage in range(_STAGES):
            totals[game, 2 + stage] += openness * stages[stage]
        at = 2 + _STAGES
        totals[game, at] += openness * edge
        totals[game, at + 1] += openness * throws
        at += 2
        for near in range(_RANGES):
            totals[game, at] += openness * ranges[near]
            totals[game, at + 1] += openness * ranges[near] * throws
            at += 2
        for stage in range(_STAGES):
            totals[game, at] += openness * stages[stage] * edge
            at += 1
        for stage in range(_STAGES):
            for second in range(stage + 1):
                totals[game, at] += openness * stages[stage] * stages[second]
                at += 1


def corrected(scores: Scores, terms: Terms) -> Scores:
    """Scores less what the luck in their terms, (deals, seats, TERMS), explains of them."""
    terms = terms[:, :, : len(scores) // _DEALS_FOR_A_TERM]
    if not terms.shape[2]:
        return scores
    inputs = np.column_stack([terms.mean(axis=1), np.ones(len(scores))])
    targets = scores.mean(axis=1)
    # `einsum` gives the same bits with any number of threads. The ridge is for idle terms.
    ridge = np.diag([1e-3] * terms.shape[2] + [0])
    inverse = np.linalg.inv(np.einsum("di,dj->ij", inputs, inputs) + ridge)
    pulls = np.einsum("ij,dj->di", inverse, inputs)
    weights = np.einsum("di,d->i", pulls, targets)
    # The fit without each deal follows from the fit with all of them (Sherman and Morrison).
    errors = targets - np.einsum("di,i->d", inputs, weights)
    own_share = np.einsum("di,di->d", pulls, inputs)
    by_deal = weights - pulls * (errors / (1 - own_share))[:, None]
    return np.asarray(scores - np.einsum("dsi,di->ds", terms, by_deal[:, :-1]))
