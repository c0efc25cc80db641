"""What a tournament finds."""

import os
from dataclasses import dataclass

from trefliki.arena.entrants import Entrant
from trefliki.arena.results import Evaluation
from trefliki.arena.statistics import Estimate
from trefliki.arena.tournaments.ratings import Difference, Rating
from trefliki.game.options import Rules
from trefliki.storage.files import PathLike, user_path
from trefliki.storage.versioned import as_json, read_json

RESULTS_FILE = "results.json"


@dataclass(frozen=True)
class Standings:
    """The result of a round robin. With a `judge`, the table and ratings are luck-adjusted."""

    agents: tuple[Entrant, ...]
    rules: Rules
    seed: int
    version: str  # Of trefliki.
    games: int  # In each match.
    ratings: tuple[Rating, ...]  # Best first.
    differences: tuple[Difference, ...]
    # The win rate of the row's agent against a table of the column's, in the order of `agents`.
    cross_table: tuple[tuple[Estimate | None, ...], ...]
    matches: tuple[Evaluation, ...]
    judge: Entrant | None = None

    def to_json(self) -> str:
        return as_json("tournament", self)

    @classmethod
    def load(cls, path: PathLike) -> "Standings":
        """Read a finished tournament's folder, or its JSON."""
        file = user_path(path)
        return read_json(file / RESULTS_FILE if os.path.isdir(file) else file, "tournament", cls)  # noqa: PTH112
