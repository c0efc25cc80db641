"""An exam's choices as a file. Exam 1 ships as one, and the cache keeps the others."""

import functools
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from trefliki.agents.shipped import Perfect
from trefliki.arena.exams.choices import VERSION, Choices, play_games
from trefliki.game.positions import Positions
from trefliki.game.tree import with_random_bits
from trefliki.rules.dice import STRIDE
from trefliki.rules.options import Rules
from trefliki.storage.files import replacing

FILE_NAME = f"exam-{VERSION}.npz"
SHIPPED_RULES = Rules(players=2)
_MASKED = 2**16 - 1
_CERTAIN = _MASKED - 1  # The shipped file holds chances as so many parts of this.

Columns = Mapping[str, Any]  # The arrays of a file, with a row for each choice, game by game.


def columns_of(choices: Choices) -> Columns:
    return {
        "pawns": choices.positions.pawns.astype(np.int8),
        "player": choices.positions.players.astype(np.int8),
        "die": choices.positions.dice.astype(np.int8),
        "game": choices.games.astype(np.int16),
        "chances": choices.move_chances,
    }


def in_asking_order(columns: Columns, rules: Rules) -> Choices:
    """Any first part of this order spreads over all the games and their stages."""
    # Multiples of the golden ratio spread evenly, however few of the smallest are taken.
    spread = np.arange(len(columns["game"]), dtype=np.uint64) * np.uint64(STRIDE % 2**64)
    order = np.argsort(spread)

    def ordered(name: str) -> Any:
        return columns[name].take(order, axis=0)

    positions = Positions.from_arrays(rules, ordered("pawns"), ordered("player"), ordered("die"))
    bits = (spread >> np.uint64(32)).astype(np.int64)  # Unsorted, or `random` would not be.
    return Choices(
        positions=with_random_bits(positions, bits),
        move_chances=ordered("chances").astype(np.float64),
        games=ordered("game").astype(np.int64),
    )


def write_columns(path: Path, columns: Columns, judge: str) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, format_version=VERSION, judge=judge, **columns)


def write_shipped(path: Path) -> None:
    """It needs the four-pawn table."""
    perfect = Perfect()
    perfect.prepare(SHIPPED_RULES)
    choices = play_games(perfect, SHIPPED_RULES, threads=1, progress=False)
    parts = np.nan_to_num(np.round(choices.move_chances * _CERTAIN), nan=_MASKED)
    in_parts = choices._replace(move_chances=parts.astype(np.uint16))
    write_columns(path, columns_of(in_parts), perfect.name)


@functools.cache
def read_shipped(rules: Rules) -> Choices:
    """Exam 1 in its asking order. The rules may differ from its own by a turn of the board."""
    with (files(__package__) / FILE_NAME).open("rb") as file:
        choices = in_asking_order(np.load(file, allow_pickle=False), rules)
    parts = choices.move_chances
    return choices._replace(move_chances=np.where(parts == _MASKED, np.nan, parts / _CERTAIN))
