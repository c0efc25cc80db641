"""The four yardstick players. Their definitions never change."""

import numpy as np

from trefliki.arrays import Ints
from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import count, index_of, lowest, lowest_after, only_if, without_lowest
from trefliki.engine.rows import LEGAL, RANDOM_BITS, position_in
from trefliki.rules.actions import action_of, reaches_home
from trefliki.rules.board import (
    CORNERS,
    PATH_SQUARES,
    SIX,
    START,
    YARD,
    Square,
    Squares,
    seen_from,
)
from trefliki.rules.deciders import GREEDY, RANDOM, RUNNER
from trefliki.rules.dice import one_of
from trefliki.rules.options import PackedRules
from trefliki.rules.rules import Position, is_seated

_BELOW_ANY_SCORE = -(2**30)
_IN_YARD = 1 << PATH_SQUARES  # Beside a side's squares.


def _threats_to(square: Square, corners_on: int) -> Squares:
    """From where an opponent hits a square of ours with one throw, on that opponent's path."""
    their_square = seen_from(square, corners_on)
    six_behind = ((their_square << SIX) - their_square) >> SIX
    return six_behind | only_if(their_square == START, _IN_YARD)


# These are looked up for speed, by the opponent and by our square, from the yard on.
_SQUARES = [0, *(1 << progress for progress in range(PATH_SQUARES))]
_THEIR_SQUARES = np.array([[seen_from(square, on) for square in _SQUARES] for on in range(CORNERS)])
_THREATS = np.array([[_threats_to(square, on) for square in _SQUARES] for on in range(CORNERS)])


@compiled
def baseline_actions(baseline: int, rows: Ints, rules: PackedRules) -> Ints:
    actions = np.zeros(len(rows), np.int64)
    for game in range(len(rows)):
        legal = rows[game, LEGAL]
        if legal:
            position = position_in(rows, game)
            landing = baseline_landing(baseline, position, legal, rows[game, RANDOM_BITS], rules)
            actions[game] = action_of(position.sides[0], landing, position.die)
    return actions


@inlined
def random_landing(legal: Squares, bits: int) -> Square:
    """A uniform pick among the legal moves, or 0 if there is none."""
    return lowest_after(legal, one_of(count(legal), bits))


@inlined
def baseline_landing(
    baseline: int, position: Position, legal: Squares, bits: int, rules: PackedRules
) -> Square:
    """The move that a baseline plays."""
    if baseline == RANDOM:
        return random_landing(legal, bits)
    best = 0
    best_score = _BELOW_ANY_SCORE
    while legal:
        landing = lowest(legal)
        legal = without_lowest(legal)
        score = 0 if baseline == RUNNER else _score(baseline, position, landing, rules)
        # Moves come rearmost pawn first, so a tie goes to the lowest action.
        best = landing if score >= best_score else best
        best_score = max(score, best_score)
    return best


@inlined
def _score(baseline: int, position: Position, landing: Square, rules: PackedRules) -> int:
    sides, _, _, die = position
    target = index_of(landing)
    source = max(target - die, YARD)
    enters = landing == START
    comes_home = reaches_home(landing, die)
    victim = 0
    for corners_on in range(1, CORNERS):
        victim |= sides[corners_on] & _THEIR_SQUARES[corners_on, target + 1]
    captures = victim != 0
    if baseline == GREEDY:
        return 1000 * captures + 500 * comes_home + 250 * enters + source

    # The heuristic's score times 60, which makes it a whole number and its ties exact.
    capture_weight = 60 if count(rules.seated) == 2 else 30
    return (
        capture_weight * captures * (index_of(victim) + 12)
        + 60 * 12 * (enters + comes_home)
        + 10 * _threat(position, source, rules) * (source + 12)
        - 10 * _threat(position, target, rules) * (target + 12)
        + 6 * source
    )


@inlined
def _threat(position: Position, progress: int, rules: PackedRules) -> int:
    """The die faces, summed over the opponents, with which they could hit a square of ours."""
    faces = 0
    for corners_on in range(1, CORNERS):
        if is_seated(position.corner, corners_on, rules):
            other = position.sides[corners_on]
            other |= only_if(count(other) < rules.pawns, _IN_YARD)
            faces += count(other & _THREATS[corners_on, progress + 1])
    return faces
