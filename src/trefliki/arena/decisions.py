"""What `collect` returns, and its file."""

import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import PASS
from trefliki.arrays import Floats, Ints, Masks
from trefliki.errors import ResultsError
from trefliki.game.positions import Positions
from trefliki.game.rewards import Rewards
from trefliki.game.tree import with_game_ids
from trefliki.rules.board import ACTIONS, CORNERS
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike, replacing, user_path
from trefliki.storage.kinds import not_a
from trefliki.storage.versioned import from_json, header
from trefliki.system.limits import refuse_beyond_memory
from trefliki.view.tables import Summarised, Summary

VERSION = 3
_BYTES_THAT_TELL = 4096  # Which kind of file it is.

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
            are None in a file of version 1.
        probabilities: (n, 4): those of the agent that moved, and of a mixture those of the member
            that was drawn. A row is NaN for a function, an object or a text agent of yours, whose
            chance we cannot know. This and the arrays below are None in a file of version 1 or 2.
        idle_game: (m,): the game of each *idle* seat, whose player never had a choice in it.
        idle_player: (m,): that player.
        idle_observation: (m, ...): the finished game, as that player sees it.
        idle_reward: (m,): all that this player earned in it.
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
    probabilities: Floats | None = None
    idle_game: Ints | None = None
    idle_player: Ints | None = None
    idle_observation: NDArray[Any] | None = None
    idle_reward: Floats | None = None

    def __len__(self) -> int:
        return len(self.action)

    @cached_property
    def positions(self) -> Positions:
        """The position of each row, waiting for its move: for a judge, a prompt or an encoding."""
        if self.pawns is None or self.die is None or self.misses is None:
            raise ResultsError(
                "These decisions hold no positions, since version 1 of the file had none. Call "
                "collect again with the rules, agents, games and seed in their `about`."
            )
        rules = Rules(**self.about["rules"])
        positions = Positions.from_arrays(rules, self.pawns, self.player, self.die, self.misses)
        return with_game_ids(positions, self.game)

    def transitions(self) -> dict[str, NDArray[Any]]:
        """The rows as offline learners take them. Each leads to the same player's next decision.

        There is an episode for every seat of every game, by game and then by player. A player who
        never had a choice has a single step, as in `Trefliki-v0`: it shows the finished game, and
        its mask allows action 0 alone.

        Returns:
            `observation`, `mask`, `action`, `reward`, `next_observation`, `next_mask`, `terminal`,
            `game` and `player`, each with an entry for every step. `terminal` marks an episode's
            last step, whose next observation and next mask are all 0.
        """
        idle = self._idle_steps()
        rows = {
            "observation": self.observation,
            "mask": self.mask,
            "action": self.action,
            "reward": self._rewards(),
            "game": self.game,
            "player": self.player,
        }
        needed = 2 * sum(array.nbytes for array in (*rows.values(), *idle.values()))
        work = f"Making transitions of {len(self):,} decisions"
        refuse_beyond_memory(needed, work, 'Collect fewer games, or with observation="board".')

        games, players = (np.concatenate([rows[name], idle[name]]) for name in ("game", "player"))
        order = np.lexsort((players, games))
        places = np.argsort(order)  # Of each row, and then of each idle seat, among the steps.
        steps = {}
        for name, array in rows.items():
            steps[name] = np.empty((len(order), *array.shape[1:]), array.dtype)
            steps[name][places[: len(self)]] = array
            steps[name][places[len(self) :]] = idle[name]

        terminal = np.ones(len(order), bool)
        terminal[:-1] = (np.diff(steps["game"]) != 0) | (np.diff(steps["player"]) != 0)
        for name in ("observation", "mask"):
            steps[f"next_{name}"] = np.roll(steps[name], -1, axis=0)
            steps[f"next_{name}"][terminal] = 0
        return steps | {"terminal": terminal}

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
            with user_path(path).open("rb") as file:
                start = file.read(_BYTES_THAT_TELL)
                if not start.startswith(b"PK"):  # NumPy would take it for a pickle.
                    raise ResultsError(not_a("decisions", path, start))
                file.seek(0)
                with np.load(file, allow_pickle=False) as stored:
                    if "about" not in stored:
                        raise ResultsError(not_a("decisions", path, start))
                    size = sum(part.file_size for part in stored.zip.infolist())
                    refuse_beyond_memory(
                        size, f"Opening {path}", "Open it on a larger machine.", ResultsError
                    )
                    arrays = dict(stored)
            text = str(arrays.pop("about")).encode()
            about = from_json(text, str(path), "decisions", dict, ResultsError, VERSION)
            lengths = {(name.startswith("idle_"), len(array)) for name, array in arrays.items()}
            if len(lengths) > len(dict(lengths)):
                raise ValueError("its arrays differ in length")
            return cls(**arrays, about=about)
        except ResultsError:
            raise
        except (*_UNREADABLE, *_UNREADABLE_ZIP) as problem:
            raise ResultsError(
                f"Cannot read {path} as collected decisions: {problem}. Check the file."
            ) from None

    def _rewards(self) -> Floats:
        if self.reward is not None:
            return self.reward
        # In version 1, only the end of a game is paid.
        seats = self.game * CORNERS + self.player
        _, from_the_end = np.unique(seats[::-1], return_index=True)
        last = len(self) - 1 - from_the_end
        rewards = np.zeros_like(self.result)
        rewards[last] = self.result[last]
        return rewards

    def _idle_steps(self) -> dict[str, Any]:
        seen = self.idle_observation
        if seen is None:
            games, players, rewards = self._idle_seats_by_inference()
            seen = np.zeros((len(games), *self.observation.shape[1:]), self.observation.dtype)
        else:
            games, players, rewards = self.idle_game, self.idle_player, self.idle_reward
        passes = np.full(len(games), PASS)
        return {
            "observation": seen,
            "mask": np.eye(ACTIONS, dtype=np.int8)[passes],
            "action": passes,
            "reward": rewards,
            "game": games,
            "player": players,
        }

    def _idle_seats_by_inference(self) -> tuple[Any, Any, Any]:
        """For a file of version 1 or 2. Where no row won, the idle seats share the win."""
        rules = Rules(**self.about["rules"])
        pay = Rewards(rules, self.about.get("rewards"))
        is_idle = np.ones((self.about["games"], rules.players), bool)
        is_idle[self.game, self.player] = False
        is_won = np.zeros(len(is_idle), bool)
        is_won[self.game[self.result > 0]] = True

        games, players = is_idle.nonzero()
        chances = np.where(is_won[games], 0, 1 / is_idle.sum(axis=1)[games])
        return games, players, chances * pay.win + (1 - chances) * pay.loss

    def _arrays(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def _summary(self) -> Summary:
        rows = [[name, str(one.dtype), str(one.shape)] for name, one in self._arrays().items()]
        return Summary(f"{len(self):,} decisions from {self.about.get('games', 0):,} games", rows)
