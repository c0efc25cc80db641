"""What `collect` returns, and its file."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.errors import ResultsError
from trefliki.storage.files import PathLike, replacing, user_path
from trefliki.storage.versioned import from_json, header
from trefliki.support.arrays import Floats, Ints, Masks
from trefliki.support.machine import machine_memory
from trefliki.view.tables import Summarised, Summary

# What `numpy.load` raises for a file that is missing, foreign or damaged.
_UNREADABLE = OSError, ValueError, KeyError, TypeError, EOFError, MemoryError
_UNREADABLE_ZIP = zipfile.BadZipFile, zlib.error


@dataclass(frozen=True, eq=False)
class Decisions(Summarised):
    """A row for each real choice, game by game and in the order of play."""

    observation: NDArray[Any]  # For the player who chose.
    mask: Masks
    action: Ints
    player: Ints
    game: Ints
    result: Floats  # That player's reward at the end of that game.
    about: dict[str, Any]  # The rules, the agents, the seed, the encoding and any judge.
    move_chances: Floats | None = None  # (n, 4): the chooser's, with NaN where masked.

    def __len__(self) -> int:
        return len(self.action)

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file, which `numpy.load` opens without pickle. `about` is JSON text."""
        arrays = {name: one for name, one in vars(self).items() if one is not None}
        arrays["about"] = np.array(json.dumps(header("decisions") | self.about))
        with replacing(user_path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Decisions":
        """Read what `save` wrote, if it fits in memory."""
        try:
            with np.load(user_path(path), allow_pickle=False) as stored:
                if sum(part.file_size for part in stored.zip.infolist()) > machine_memory():
                    raise ValueError("it is larger than this machine's memory")
                arrays = dict(stored)
            text = str(arrays.pop("about")).encode()
            return cls(**arrays, about=from_json(text, str(path), "decisions", dict, ResultsError))
        except ResultsError:
            raise
        except (*_UNREADABLE, *_UNREADABLE_ZIP) as problem:
            raise ResultsError(
                f"Cannot read {path} as collected decisions: {problem}. Check the file."
            ) from None

    def _summary(self) -> Summary:
        arrays = {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}
        rows = [[name, str(one.dtype), str(one.shape)] for name, one in arrays.items()]
        return Summary(f"{len(self):,} decisions from {self.about.get('games', 0):,} games", rows)
