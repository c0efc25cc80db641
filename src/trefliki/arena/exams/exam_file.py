"""An exam's choices as a file. Exam 1 ships as one, and the cache keeps the others."""

import functools
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from trefliki.agents.perfect import Perfect
from trefliki.arena.exams.choices import VERSION, Choices, play_games
from trefliki.game.options import Rules
from trefliki.game.positions import Positions
from trefliki.storage.files import replacing

FILE_NAME = f"exam-{VERSION}.npz"
SHIPPED_RULES = Rules(players=2)
_MASKED = 2**16 - 1
_CERTAIN = _MASKED - 1  # The shipped file holds chances as so many parts of this.


def write_choices(path: Path, choices: Choices, judge: str) -> None:
    positions = choices.positions
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(
            file,
            format_version=VERSION,
            judge=judge,
            pawns=positions.pawns.astype(np.int8),
            player=positions.players.astype(np.int8),
            die=positions.dice.astype(np.int8),
            game=choices.games.astype(np.int16),
            chances=choices.move_chances,
        )


def read_choices(stored: Mapping[str, Any], rules: Rules) -> Choices:
    positions = Positions.from_arrays(rules, stored["pawns"], stored["player"], stored["die"])
    return Choices(positions, stored["chances"].astype(np.float64), stored["game"].astype(np.int64))


def write_shipped(path: Path) -> None:
    """It needs the four-pawn table."""
    perfect = Perfect()
    perfect.prepare(SHIPPED_RULES)
    choices = play_games(perfect, SHIPPED_RULES, threads=1, progress=False)
    parts = np.nan_to_num(np.round(choices.move_chances * _CERTAIN), nan=_MASKED)
    write_choices(path, choices._replace(move_chances=parts.astype(np.uint16)), perfect.name)


@functools.cache
def read_shipped(rules: Rules) -> Choices:
    """Exam 1 in its asking order. The rules may differ from its own by a turn of the board."""
    with (files(__package__) / FILE_NAME).open("rb") as file:
        choices = read_choices(np.load(file, allow_pickle=False), rules)
    parts = choices.move_chances
    move_chances = np.where(parts == _MASKED, np.nan, parts / _CERTAIN)
    return choices._replace(move_chances=move_chances).in_asking_order()
