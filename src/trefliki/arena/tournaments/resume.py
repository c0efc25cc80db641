"""A tournament's folder: its plan, and the parts that are played, from which it carries on."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from trefliki.arena.entrants import Entrant
from trefliki.arena.totals import Totals
from trefliki.arena.tournaments.reports import REPORT_FILES
from trefliki.arena.tournaments.standings import RESULTS_FILE
from trefliki.errors import FolderError, ResultsError
from trefliki.game.options import Rules, describe
from trefliki.storage.files import write_whole
from trefliki.storage.versioned import as_json, read_json
from trefliki.version import __version__

_PLAN_FILE = "plan.json"
_OWN_NAMES = (RESULTS_FILE, "parts", *REPORT_FILES)
# Releases whose parts may be added to ours, since they play and count the same games.
_SAME_GAMES = ("0.1.0", "0.2.0", __version__)


@dataclass(frozen=True)
class Plan:
    """Everything that decides a tournament's result."""

    agents: tuple[Entrant, ...]
    rules: Rules
    seed: int
    games: int
    observation: str
    judge: Entrant | None = None
    version: str = "0.1.0"  # Which did not say.


@dataclass(frozen=True)
class Part:
    """Some deals of the match between two of the plan's agents."""

    agent: int
    against: int
    start: int
    stop: int


@dataclass(frozen=True)
class _Played:
    agent: Entrant
    against: Entrant
    part: Part
    tally: Totals  # Named as the files name it.


class Progress:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self._folder = folder
        self._plan = plan
        if (folder / _PLAN_FILE).exists():
            self._compare(read_json(folder / _PLAN_FILE, "tournament plan", Plan))
        elif taken := [name for name in _OWN_NAMES if (folder / name).exists()]:
            raise FolderError(
                f"{folder} holds {taken[0]}, but no tournament's plan. Choose another folder."
            )
        write_whole(folder / _PLAN_FILE, as_json("tournament plan", plan))

    def recall(self, parts: list[Part]) -> dict[Part, Totals]:
        """The totals of those parts that the same agents have played."""
        recalled = {part: self._stored_totals(part) for part in parts}
        return {part: totals for part, totals in recalled.items() if totals is not None}

    def _stored_totals(self, part: Part) -> Totals | None:
        if not self._path(part).exists():
            return None
        try:
            played = read_json(self._path(part), "tournament part", _Played)
        except ResultsError:
            played = None
        if played is None or not _adds_up(played.tally, part, self._plan):
            warnings.warn(f"{self._path(part)} is damaged, and is played again.", stacklevel=2)
            return None
        return played.tally if played == self._played(part, played.tally) else None

    def keep(self, part: Part, totals: Totals) -> None:
        write_whole(self._path(part), as_json("tournament part", self._played(part, totals)))

    def _played(self, part: Part, totals: Totals) -> _Played:
        return _Played(self._plan.agents[part.agent], self._plan.agents[part.against], part, totals)

    def _path(self, part: Part) -> Path:
        return self._folder / "parts" / f"{part.agent}-{part.against}-{part.start}.json"

    def _compare(self, stored: Plan) -> None:
        then, now = _settings(stored), _settings(self._plan)
        for name in then:
            if then[name] != now[name]:
                raise FolderError(
                    f"{self._folder} holds another tournament: its {name} was {then[name]}, and "
                    f"is now {now[name]}. Repeat its settings, or choose another folder."
                )
        for old, new in zip(stored.agents, self._plan.agents, strict=True):
            if old != new and (self._folder / RESULTS_FILE).exists():
                raise FolderError(
                    f"{self._folder} holds a finished tournament, and agent {new.name!r} has "
                    "changed since. Choose another folder."
                )
            if old != new:
                warnings.warn(
                    f"Agent {new.name!r} has changed, so its matches start again.", stacklevel=2
                )


def _settings(plan: Plan) -> dict[str, object]:
    return {
        "list of agents": [agent.name for agent in plan.agents],
        "table": describe(plan.rules),
        "version of trefliki": __version__ if plan.version in _SAME_GAMES else plan.version,
        "seed": plan.seed,
        "number of games": plan.games,
        "observation": plan.observation,
        "judge of luck": plan.judge,
    }


def _adds_up(totals: Totals, part: Part, plan: Plan) -> bool:
    deals, wins = part.stop - part.start, totals.wins
    return (
        wins.deals == deals
        and totals.without_luck.deals == (deals if plan.judge else 0)
        and len(totals.wins_by_seat) == plan.rules.players
        and all(0 <= won <= deals for won in totals.wins_by_seat)
        and abs(sum(totals.wins_by_seat) - wins.total * plan.rules.players) < 0.5
        and wins.total * wins.mean - 1e-6 <= wins.squares <= wins.total + 1e-6
    )
