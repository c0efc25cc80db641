"""A tournament's folder: its plan, and the parts that are played, from which it carries on."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from trefliki.arena.entrants import Entrant
from trefliki.arena.totals import Totals
from trefliki.arena.tournaments.fingerprints import Fingerprints, has_any_changed
from trefliki.arena.tournaments.plan import Part, Plan, under_names
from trefliki.arena.tournaments.reports import REPORT_FILES
from trefliki.arena.tournaments.standings import RESULTS_FILE
from trefliki.errors import FolderError, ResultsError
from trefliki.rules.options import describe
from trefliki.storage.files import write_whole
from trefliki.storage.versioned import as_json, read_json
from trefliki.version import __version__

_PLAN_FILE = "plan.json"
_PARTS = "parts"
# Releases whose parts may be added to ours, since they play and count the same games.
_SAME_GAMES = ("0.1.0", "0.2.0", "0.3.0", __version__)


@dataclass(frozen=True)
class _StoredPart:
    agent: Entrant
    against: Entrant
    part: Part
    tally: Totals
    others: tuple[Entrant, ...] | None = None


class TournamentFolder:
    """Opening one refuses other work, and reads back the parts that can be used again.

    Attributes:
        plan: The one given, with the agents under the names that the folder knows them by.
        played: The totals of the parts that were found.
    """

    def __init__(self, folder: Path, plan: Plan, former_names: Sequence[str]) -> None:
        """`former_names` are what 0.2 called the agents."""
        self._folder = folder
        self.plan = plan
        self.played: dict[Part, Totals] = {}

        if (folder / _PLAN_FILE).exists():
            stored = read_json(folder / _PLAN_FILE, "tournament plan", Plan)
            if [agent.name for agent in stored.agents] == list(former_names):
                self.plan = replace(plan, agents=under_names(plan.agents, former_names))
            self._refuse_other_settings(stored)
            self._check_agent_files(stored)
            self._recall_parts()
            self._check_users_code(stored)
        elif taken := [name for name in (*REPORT_FILES, _PARTS) if (folder / name).exists()]:
            raise FolderError(
                f"{folder} holds {taken[0]}, but no tournament's plan. Choose another folder."
            )
        self._write_plan(self.plan)

    def keep(self, part: Part, totals: Totals) -> None:
        write_whole(self._path(part), as_json("tournament part", self._stored(part, totals)))

    def note_changes_in_play(self, now: Fingerprints) -> None:
        """What changes as an agent plays, such as a count of its moves, will not be compared."""
        if before := self.plan.fingerprints:
            self._write_plan(replace(self.plan, fingerprints=before.without_changes_until(now)))

    def _write_plan(self, plan: Plan) -> None:
        write_whole(self._folder / _PLAN_FILE, as_json("tournament plan", plan))

    def _refuse_other_settings(self, stored: Plan) -> None:
        if stored.on_illegal is None:  # Its games had no illegal answer, so any choice plays them.
            stored = replace(stored, on_illegal=self.plan.on_illegal)
        then = _settings(stored)
        now = _settings(self.plan)
        for name in then:
            if then[name] != now[name]:
                raise FolderError(
                    f"{self._folder} holds another tournament: its {name} was {then[name]}, and "
                    f"is now {now[name]}. Repeat its settings, or choose another folder."
                )

    def _check_agent_files(self, stored: Plan) -> None:
        """Each part names the files that played it, so those of a changed one are not recalled."""
        for then, now in zip(stored.agents, self.plan.agents, strict=True):
            if then == now:
                continue
            if (self._folder / RESULTS_FILE).exists():
                raise FolderError(
                    f"{self._folder} holds a finished tournament, and agent {now.name!r} has "
                    "changed since. Choose another folder."
                )
            _notice(f"Agent {now.name!r} has changed, so its matches start again.")

    def _check_users_code(self, stored: Plan) -> None:
        """Refuse what has changed since it took part in the recalled games."""
        now = self.plan.fingerprints
        if now is None or not self.played:
            return
        then = stored.fingerprints or Fingerprints(agents=(None,) * len(now.agents))

        code = {}  # By what messages call it: its fingerprints then, and now.
        for number in sorted({number for part in self.played for number in part.seating}):
            agent = self.plan.agents[number]
            code[f"agent {agent.name!r}"] = then.agents[number], now.agents[number]
        code[f"encoding {self.plan.observation!r}"] = then.observation, now.observation
        if self.plan.judge:
            code[f"judge {self.plan.judge.name!r}"] = then.judge, now.judge
        changes = {name: has_any_changed(old, new) for name, (old, new) in code.items() if new}

        for culprit, is_changed in changes.items():
            if is_changed:
                raise FolderError(
                    f"{self._folder} holds earlier games of {culprit}, whose code or values have "
                    "changed since. Give it as it was, or choose another folder."
                )
        for culprit, is_changed in changes.items():
            doubt = "Whether it has changed since cannot be seen."
            if is_changed is False:
                doubt = "Its code and values are the same, but files and servers cannot be seen."
            _notice(
                f"The folder's earlier games of {culprit} are used again. {doubt} If it behaves "
                "differently now, choose another folder."
            )
        self.plan = replace(self.plan, fingerprints=now.without_changes_seen_by(then))

    def _recall_parts(self) -> None:
        for part in self.plan.parts():
            path = self._path(part)
            if not path.exists():
                continue
            try:
                stored = read_json(path, "tournament part", _StoredPart)
            except ResultsError:
                stored = None

            if stored is None or not _adds_up(stored.tally, part, self.plan):
                _notice(f"{path} is damaged, and is played again.")
            elif stored == self._stored(part, stored.tally):
                self.played[part] = stored.tally

    def _stored(self, part: Part, totals: Totals) -> _StoredPart:
        agent, against, *others = (self.plan.agents[number] for number in part.seating)
        return _StoredPart(agent, against, part, totals, tuple(others) or None)

    def _path(self, part: Part) -> Path:
        name = "-".join(map(str, (*part.seating, part.start)))
        return self._folder / _PARTS / f"{name}.json"


def _settings(plan: Plan) -> dict[str, object]:
    return {
        "list of agents": [agent.name for agent in plan.agents],
        "table": describe(plan.rules),
        "seating": "mixed" if plan.mixed else "not mixed",
        "version of trefliki": __version__ if plan.version in _SAME_GAMES else plan.version,
        "seed": plan.seed,
        "number of games": plan.games,
        "observation": plan.observation,
        "judge of luck": plan.judge,
        "on_illegal": plan.on_illegal or "raise",
    }


def _adds_up(totals: Totals, part: Part, plan: Plan) -> bool:
    """Whether so many deals can have these totals."""
    deals = len(part.numbers)
    players = plan.rules.players
    wins = totals.wins
    entrants_scored = players if plan.mixed else 0
    return (
        wins.deals == deals
        and totals.without_luck.deals == (deals if plan.judge else 0)
        and len(totals.wins_by_seat) == players
        and all(0 <= won <= deals for won in totals.wins_by_seat)
        and abs(sum(totals.wins_by_seat) - wins.total * players) < 0.5
        and wins.total * wins.mean - 1e-6 <= wins.squares <= wins.total + 1e-6
        and len(totals.wins_by_entrant) in (entrants_scored, players)
        and [scores.deals for scores in totals.scores_by_entrant] == [deals] * entrants_scored
        and len(totals.share_products) == entrants_scored**2
        and (not plan.mixed or _shares_add_up(totals, deals))
    )


def _shares_add_up(totals: Totals, deals: int) -> bool:
    """The shares of each deal add up to 1, and so do their products."""
    shares = sum(scores.total for scores in totals.scores_by_entrant)
    return abs(shares - deals) < 1e-3 and abs(sum(totals.share_products) - deals) < 1e-3


def _notice(message: str) -> None:
    warnings.warn(message, stacklevel=5)
