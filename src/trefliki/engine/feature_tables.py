"""The values of the `features` encoding that are looked up, since computing them is slow.

A pawn or a square is given by its *steps*: its progress plus one, which is 0 for the yard.
docs/environments.md says what each value means.
"""

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Floats
from trefliki.compiling.vectors import SHORT
from trefliki.rules import observation as layout
from trefliki.rules.actions import reaches_home
from trefliki.rules.board import (
    CORNER_GAP,
    CORNERS,
    HOME_SQUARES,
    PATH_SQUARES,
    SIX,
    TRACK_SQUARES,
    YARD,
)

# Each of a square's first values is a sum, cut off at a limit and divided by its fullest.
_DANGER, _DANGER_BY_STEPS, _SECOND_THROW, _FARTHER, _PREY, _FARTHER_PREY, _IS_START = range(7)
FULLEST_SUMS = np.array([4, 4 * TRACK_SQUARES, 4, 4, 100, 100, 1, 1], np.float32)

_PROGRESS = np.arange(YARD, PATH_SQUARES)  # By steps.
_IS_ON_TRACK = (_PROGRESS >= 0) & (_PROGRESS < TRACK_SQUARES)


def _moves() -> Floats:
    """By die and landing: the values of a block that depend on no other pawn."""
    table = np.zeros((SIX + 1, PATH_SQUARES, SHORT), np.float32)
    for die in range(1, SIX + 1):
        table[die, :, layout.REACHES_HOME] = [
            reaches_home(1 << target, die) for target in range(PATH_SQUARES)
        ]
        table[die, die:, layout.SOURCE] = np.arange(1, PATH_SQUARES + 1 - die) / PATH_SQUARES
    table[:, :, layout.IS_LEGAL] = 1
    table[:, 0, layout.ENTERS] = 1
    table[:, TRACK_SQUARES:, layout.HOME_SQUARE] = np.arange(1, HOME_SQUARES + 1) / HOME_SQUARES
    table[:, :, layout.TARGET] = np.arange(1, PATH_SQUARES + 1) / PATH_SQUARES
    return table


def _empty_squares() -> NDArray[np.int16]:
    """By a square's steps, and whether an opponent could enter on it: its sums without pawns."""
    table = np.zeros((len(_PROGRESS), 2, SHORT), np.int16)
    table[:, 1, _DANGER] = 1
    table[:, 1, _DANGER_BY_STEPS] = _PROGRESS + 1
    table[_PROGRESS == 0, :, _IS_START] = 1
    return table


def _opposing_pawns(corners_on: int) -> NDArray[np.int8]:
    """By the steps of our square, and of one opponent's pawn: what the pawn adds to the sums."""
    square = _PROGRESS[:, None]
    pawn = _PROGRESS[None, :]
    # Each counts on its own path, so a pawn that turns home before it meets the other is no match.
    behind = (square - CORNER_GAP * corners_on) % TRACK_SQUARES - pawn
    ahead = (pawn + CORNER_GAP * corners_on) % TRACK_SQUARES - square
    stake = pawn + 12

    table = np.zeros((len(_PROGRESS), len(_PROGRESS), SHORT), np.int8)
    table[..., _DANGER] = _is_within(behind, 1, SIX)
    table[..., _DANGER_BY_STEPS] = _is_within(behind, 1, SIX) * (square + 1)
    table[..., _SECOND_THROW] = _is_within(behind, SIX + 1, 2 * SIX)
    table[..., _FARTHER] = behind > 2 * SIX
    table[..., _PREY] = _is_within(ahead, 1, SIX) * stake
    table[..., _FARTHER_PREY] = _is_within(ahead, SIX + 1, 2 * SIX) * stake
    table[~_IS_ON_TRACK, :] = 0
    table[:, ~_IS_ON_TRACK] = 0
    return table


def _limits() -> Floats:
    """By a square's steps. Danger stops growing at four threats, also where it is weighted."""
    table = np.tile(FULLEST_SUMS, (len(_PROGRESS), 1))
    table[:, _DANGER_BY_STEPS] = FULLEST_SUMS[_DANGER] * (_PROGRESS + 1)
    return table


def _is_within(distances: NDArray[np.int64], nearest: int, farthest: int) -> NDArray[np.bool_]:
    return (nearest <= distances) & (distances <= farthest)


MOVES = _moves()
EMPTY_SQUARES = _empty_squares()
OPPOSING_PAWNS = np.stack([_opposing_pawns(corners_on) for corners_on in range(1, CORNERS)])
LIMITS = _limits()
