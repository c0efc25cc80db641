"""The exam's positions and answers: every choice in some games between perfect players."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trefliki.agents.perfect import Perfect
from trefliki.arena.collection import choices_in
from trefliki.engine.rows import CORNER, OWN, POSITION_COLUMNS, RANDOM_BITS
from trefliki.engine.tree import thrown
from trefliki.game.board import CORNERS, SIX
from trefliki.game.dice import STRIDE, seed_key
from trefliki.game.options import Rules, packed
from trefliki.game.positions import Positions, positions_in
from trefliki.storage.files import replacing
from trefliki.support.arrays import Floats, Ints

VERSION, GAMES, RULES = 1, 1500, Rules(players=2)
PATH = Path(__file__).with_name(f"exam-{VERSION}.npz")
_MASKED = 2**16 - 1  # Chances are stored in steps of 1 / (_MASKED - 1).


class Paper(NamedTuple):
    """In an order that spreads any first part of it over all the games and their stages."""

    positions: Positions
    chances: Floats  # (n, 4): the mover's, with NaN where masked.
    games: Ints


def set_paper(path: Path) -> None:
    """It needs the four-pawn table. No training draws its dice from this key."""
    (perfect := Perfect()).prepare(RULES)
    rows, _, games, _ = choices_in([perfect] * 2, RULES, seed_key(VERSION, "exam"), range(GAMES))
    positions = positions_in(RULES, rows)
    chances = np.round(perfect.own_chances_after(positions) * (_MASKED - 1))
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(
            file,
            format_version=VERSION,
            pawns=positions.pawns.astype(np.int8),
            player=positions.players.astype(np.int8),
            die=positions.dice.astype(np.int8),
            game=games.astype(np.int16),
            chances=np.nan_to_num(chances, nan=_MASKED).astype(np.uint16),
        )


@functools.cache
def paper() -> Paper:
    with np.load(PATH, allow_pickle=False) as stored:
        spread = np.arange(len(stored["game"]), dtype=np.uint64) * np.uint64(STRIDE % 2**64)
        pawns, player, die, games, chances = (
            stored[name][np.argsort(spread)].astype(np.int64)
            for name in ("pawns", "player", "die", "game", "chances")
        )
    every, corners = np.arange(len(games)), np.array(RULES.corners)
    sides = (1 << pawns + 1 >> 1).sum(axis=2)
    turns = np.zeros((len(games), POSITION_COLUMNS), np.int64)
    turns[:, CORNER] = corners[player]
    turns[every[:, None], OWN + (corners - corners[player, None]) % CORNERS] = sides
    rows = thrown(turns, SIX * every + die - 1, packed(RULES))
    rows[:, RANDOM_BITS] = spread >> np.uint64(32)
    exact = np.where(chances == _MASKED, np.nan, chances / (_MASKED - 1))
    return Paper(positions_in(RULES, rows), exact, games)
