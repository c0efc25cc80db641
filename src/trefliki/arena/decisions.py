"""What `collect` returns, and its file."""

import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Flags, Floats, Ints, Masks
from trefliki.errors import ResultsError
from trefliki.game.positions import Positions
from trefliki.game.tree import with_game_ids
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike, replacing, user_path
from trefliki.storage.versioned import from_json, header
from trefliki.system.limits import machine_memory
from trefliki.view.tables import Summarised, Summary

VERSION = 2  # Version 1 has no `reward`, `pawns`, `die` or `misses`.

# What `numpy.load` raises for a file that is missing, foreign or damaged.
_UNREADABLE = OSError, ValueError, KeyError, TypeError, EOFError, MemoryError
_UNREADABLE_ZIP = zipfile.BadZipFile, zlib.error


@dataclass(frozen=True, eq=False)
class Decisions(Summarised):
    """What `collect` returns: a row for each real choice, game by game and in the order of play.

    Attributes:
        observation: (n, ...): what the mover saw, in the encoding that `collect` was given.
        mask: (n, 4): 1 for each legal action.
        action: (n,): the action that was played.
        player: (n,): the mover.
        game: (n,): the number of the game, from 0.
        result: (n,): what the rules paid the mover at the end of that game, whatever `rewards` was.
        about: The rules, the agents, the seed, the encoding, and any judge and rewards.
        move_chances: (n, 4): the mover's winning chances after each action, by the judge, with NaN
            where it is masked. None without a judge.
        reward: (n,): what the mover earned until their next decision, or the end of the game.
        pawns: (n, players, pawns): each pawn's progress, as in `Positions`.
        die: (n,): the throw that waited to be played.
        misses: (n,): with `tries=3`, the tries that were used up. This and the three arrays above
            are None in a file of trefliki 0.2.
    """

    observation: NDArray[Any]
    mask: Masks
    action: Ints
    player: Ints
    game: Ints
    result: Floats
    about: dict[str, Any]
    move_chances: Floats | None = None
    reward: Floats | None = None
    pawns: NDArray[np.int8] | None = None
    die: NDArray[np.int8] | None = None
    misses: NDArray[np.int8] | None = None

    def __len__(self) -> int:
        return len(self.action)

    @cached_property
    def positions(self) -> Positions:
        """The position of each row, waiting for its move: for a judge, a prompt or an encoding."""
        if self.pawns is None or self.die is None or self.misses is None:
            raise ResultsError(
                "These decisions hold no positions, since trefliki 0.2 did not store them. Call "
                "collect again with the rules, agents, games and seed in their `about`."
            )
        rules = Rules(**self.about["rules"])
        positions = Positions.from_arrays(rules, self.pawns, self.player, self.die, self.misses)
        return with_game_ids(positions, self.game)

    def transitions(self) -> dict[str, NDArray[Any]]:
        """The rows as offline learners take them. Each leads to the same player's next decision.

        An episode is one player's part in one game. Unlike the rows, the transitions come episode
        by episode, in the order of `np.lexsort((decisions.player, decisions.game))`.

        Returns:
            `observation`, `mask`, `action`, `reward`, `next_observation`, `next_mask` and
            `terminal`, each with n entries. `terminal` marks an episode's last decision, whose
            next observation and next mask are all 0.
        """
        order = np.lexsort((self.player, self.game))
        terminal = np.ones(len(self), bool)
        terminal[:-1] = (np.diff(self.game[order]) != 0) | (np.diff(self.player[order]) != 0)

        observation = self.observation[order]
        mask = self.mask[order]
        if self.reward is None:  # An old file, in which only the end of a game is paid.
            reward = np.where(terminal, self.result[order], 0)
        else:
            reward = self.reward[order]
        return {
            "observation": observation,
            "mask": mask,
            "action": self.action[order],
            "reward": reward,
            "next_observation": _following(observation, terminal),
            "next_mask": _following(mask, terminal),
            "terminal": terminal,
        }

    def save(self, path: PathLike) -> None:
        """Write the arrays, with `about` as JSON text. `numpy.load` opens them without pickle.

        Args:
            path: The `.npz` file to write.
        """
        about = np.array(json.dumps(header("decisions", VERSION) | self.about))
        with replacing(user_path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, about=about, **self._arrays())

    @classmethod
    def load(cls, path: PathLike) -> "Decisions":
        """Read what `save` wrote, in this release or an earlier one, if it fits in memory.

        Args:
            path: The `.npz` file.
        """
        try:
            with np.load(user_path(path), allow_pickle=False) as stored:
                if sum(part.file_size for part in stored.zip.infolist()) > machine_memory():
                    raise ValueError("it is larger than this machine's memory")
                arrays = dict(stored)
            text = str(arrays.pop("about")).encode()
            about = from_json(text, str(path), "decisions", dict, ResultsError, VERSION)
            if len({len(array) for array in arrays.values()}) > 1:
                raise ValueError("its arrays differ in length")
            return cls(**arrays, about=about)
        except ResultsError:
            raise
        except (*_UNREADABLE, *_UNREADABLE_ZIP) as problem:
            raise ResultsError(
                f"Cannot read {path} as collected decisions: {problem}. Check the file."
            ) from None

    def _arrays(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def _summary(self) -> Summary:
        rows = [[name, str(one.dtype), str(one.shape)] for name, one in self._arrays().items()]
        return Summary(f"{len(self):,} decisions from {self.about.get('games', 0):,} games", rows)


def _following(rows: NDArray[Any], terminal: Flags) -> NDArray[Any]:
    following = np.roll(rows, -1, axis=0)
    following[terminal] = 0
    return following
