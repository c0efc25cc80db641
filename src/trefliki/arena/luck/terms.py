"""The terms of `regression`: how open a position is, and how far the game has to go."""

import numpy as np

from trefliki.arrays import Doubles, Ints
from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import count, index_of, lowest, without_lowest
from trefliki.engine.rows import CORNER, position_in, rows_of
from trefliki.game.positions import Positions
from trefliki.rules.board import (
    CORNERS,
    HOME,
    SIX,
    TRACK,
    TRACK_SQUARES,
    Sides,
    seen_from,
    turned,
)

# Progress on the track, pawns on it and pawns at home: each the agent's, and then the others'.
_PROGRESS, _ON_TRACK, _AT_HOME = 0, 2, 4
_STAGES = 6
_RANGES = 4  # An opponent's pawn is one or two throws ahead of the agent's, or behind it.
TERMS = 4 + 2 * _STAGES + 2 * _RANGES + _STAGES * (_STAGES + 1) // 2


def add_terms(
    totals: Doubles, games: Ints, turns: Positions, agents: Ints, chances: Doubles, weights: Doubles
) -> None:
    """Add the weighted terms of some turns to their games' totals.

    In each turn, the agent is player `agents`, and has those `chances`.
    """
    corners = np.take(turns.rules.corners, agents)
    _add_terms(totals, games, rows_of(turns), corners, chances, weights)


@compiled
def _add_terms(
    totals: Doubles, games: Ints, turns: Ints, corners: Ints, chances: Doubles, weights: Doubles
) -> None:
    stages = np.empty(_STAGES)
    ranges = np.empty(_RANGES)
    for turn in range(len(turns)):
        agents_side = (corners[turn] - turns[turn, CORNER]) & 3
        _measure(turned(position_in(turns, turn).sides, agents_side), stages, ranges)
        chance = chances[turn]
        openness = weights[turn] * chance * (1 - chance)
        edge = 2 * chance - 1
        agent_throws = agents_side == 0

        game = games[turn]
        totals[game, 0] += weights[turn] * chance
        totals[game, 1] += openness
        at = 2
        for stage in range(_STAGES):
            totals[game, at] += openness * stages[stage]
            at += 1
        totals[game, at] += openness * edge
        totals[game, at + 1] += openness * agent_throws
        at += 2
        for near in range(_RANGES):
            totals[game, at] += openness * ranges[near]
            totals[game, at + 1] += openness * ranges[near] * agent_throws
            at += 2
        for stage in range(_STAGES):
            totals[game, at] += openness * stages[stage] * edge
            at += 1
        for stage in range(_STAGES):
            for second in range(stage + 1):
                totals[game, at] += openness * stages[stage] * stages[second]
                at += 1


@inlined
def _measure(sides: Sides, stages: Doubles, ranges: Doubles) -> None:
    """`sides` start with the agent's."""
    for stage in range(_STAGES):
        stages[stage] = 0
    for near in range(_RANGES):
        ranges[near] = 0
    for corners_on in range(CORNERS):
        is_other = int(corners_on > 0)
        track = sides[corners_on] & TRACK
        stages[_ON_TRACK + is_other] += count(track)
        stages[_AT_HOME + is_other] += count(sides[corners_on] & HOME)
        while track:
            progress = index_of(lowest(track))
            track = without_lowest(track)
            stages[_PROGRESS + is_other] += (progress + 1) / TRACK_SQUARES
            agents_pawns = seen_from(sides[0], corners_on) if is_other else 0
            while agents_pawns:
                lead = (progress - index_of(lowest(agents_pawns))) % TRACK_SQUARES
                agents_pawns = without_lowest(agents_pawns)
                distance = min(lead, TRACK_SQUARES - lead)
                if distance <= 2 * SIX:
                    ranges[2 * (distance > SIX) + (distance != lead)] += 1
