"""The exam that ships with the package: every choice in some games between perfect players."""

import functools
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trefliki.agents.perfect import Perfect
from trefliki.arena.collection import choices_in
from trefliki.game.dice import STRIDE, seed_key
from trefliki.game.options import Rules
from trefliki.game.positions import Positions
from trefliki.game.tree import with_random_bits
from trefliki.storage.files import replacing
from trefliki.support.arrays import Doubles, Ints

VERSION = 1
GAMES = 1500
RULES = Rules(players=2)
FILE_NAME = f"exam-{VERSION}.npz"
_MASKED = 2**16 - 1
_CERTAIN = _MASKED - 1  # Chances are stored as so many parts of this.


class ExamPositions(NamedTuple):
    """In an order that spreads any first part of it over all the games and their stages."""

    positions: Positions
    move_chances: Doubles  # (n, 4): the mover's, with NaN where masked.
    games: Ints


def write_exam(path: Path) -> None:
    """It needs the four-pawn table. No training draws its dice from this key."""
    perfect = Perfect()
    perfect.prepare(RULES)
    choices = choices_in([perfect, perfect], RULES, seed_key(VERSION, "exam"), range(GAMES))
    positions = choices.positions
    chances = np.round(perfect.own_chances_after(positions) * _CERTAIN)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(
            file,
            format_version=VERSION,
            pawns=positions.pawns.astype(np.int8),
            player=positions.players.astype(np.int8),
            die=positions.dice.astype(np.int8),
            game=choices.games.astype(np.int16),
            chances=np.nan_to_num(chances, nan=_MASKED).astype(np.uint16),
        )


@functools.cache
def read_exam() -> ExamPositions:
    with (files(__package__) / FILE_NAME).open("rb") as file:
        stored = dict(np.load(file, allow_pickle=False))
    # Multiples of the golden ratio spread evenly, however few of the smallest are taken.
    spread = np.arange(len(stored["game"]), dtype=np.uint64) * np.uint64(STRIDE % 2**64)
    order = np.argsort(spread)
    pawns, players, dice, games, chances = (
        stored[name][order] for name in ("pawns", "player", "die", "game", "chances")
    )
    positions = Positions.from_arrays(RULES, pawns, players, dice)
    positions = with_random_bits(positions, (spread >> np.uint64(32)).astype(np.int64))
    move_chances = np.where(chances == _MASKED, np.nan, chances / _CERTAIN)
    return ExamPositions(positions, move_chances, games.astype(np.int64))
