"""A tournament's folder: its plan, and the parts that are played, from which it carries on."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.marks import Marks, agent_marks, encoding_marks, is_unchanged
from trefliki.arena.entrants import Entrant
from trefliki.arena.totals import PAIRS_OUTCOMES, Totals
from trefliki.arena.tournaments.plan import Part, Plan
from trefliki.arena.tournaments.reports import REPORT_FILES
from trefliki.arena.tournaments.standings import RESULTS_FILE
from trefliki.errors import FolderError, ResultsError
from trefliki.game.encoding import Encoding
from trefliki.rules.options import Rules, describe
from trefliki.storage.files import write_whole
from trefliki.storage.versioned import as_json, read_json
from trefliki.version import __version__

_PLAN_FILE = "plan.json"
_PARTS = "parts"
_BEFORE_MARKS = ("0.1.0", "0.2.0", "0.3.0")
# Releases whose parts may be added to ours, since they play and count the same games.
_SAME_GAMES = (*_BEFORE_MARKS, __version__)


@dataclass(frozen=True)
class _StoredPart:
    agent: Entrant
    against: Entrant
    part: Part
    tally: Totals
    others: tuple[Entrant, ...] | None = None
    marks: dict[str, Marks] | None = None  # Of all that took part. None before they were kept.
    users_code: tuple[str, ...] | None = None  # The keys of those among them that no hash knows.

    @property
    def entrants(self) -> tuple[Entrant, ...]:
        return self.agent, self.against, *(self.others or ())


class Participants(NamedTuple):
    """All whose answers decide a tournament's games."""

    agents: Sequence[SeatedAgent]
    judge: SeatedAgent | None
    encoding: Encoding

    def marks(self, rules: Rules) -> dict[str, Marks]:
        """By the keys of `in_part`."""
        marks = {str(number): agent_marks(agent, rules) for number, agent in enumerate(self.agents)}
        if self.judge:
            marks["judge"] = agent_marks(self.judge, rules)
        if self.encoding.function and any(agent.takes_observation for agent in self.agents):
            marks["encoding"] = encoding_marks(self.encoding, rules)
        return marks

    def in_part(self, part: Part) -> list[str]:
        keys = [str(number) for number in part.seating]
        if self.judge:
            keys.append("judge")
        if self.encoding.function and any(self.agents[at].takes_observation for at in part.seating):
            keys.append("encoding")
        return keys

    def users_code_in(self, part: Part) -> dict[str, str]:
        """By key, the names of those in a part who are not known by their hash."""
        everyone = {str(number): self.agents[number] for number in part.seating}
        everyone |= {"judge": self.judge} if self.judge else {}
        return {key: agent.name for key, agent in everyone.items() if not agent.is_known_by_hash}


class TournamentFolder:
    """Opening one refuses other work, and reads back the parts that can be used again.

    Nothing is written until a part is kept, so a call that fails leaves the folder as it was.

    Attributes:
        played: The totals of the parts that were found.
    """

    def __init__(self, folder: Path, plan: Plan, participants: Participants, resume: bool) -> None:
        self._folder = folder
        self._plan = plan
        self._participants = participants
        self._has_our_plan = False
        self.played: dict[Part, Totals] = {}

        found = []
        if (folder / _PLAN_FILE).exists():
            stored = read_json(folder / _PLAN_FILE, "tournament plan", Plan)
            self._refuse_other_settings(stored)
            self._check_agent_files(stored)
            found = [part for part in plan.parts() if self._path(part).exists()]
        elif taken := [name for name in (*REPORT_FILES, _PARTS) if (folder / name).exists()]:
            raise FolderError(
                f"{folder} holds {taken[0]}, but no tournament's plan. Choose another folder."
            )
        if not resume:
            self._refuse_users_code(found)

        self._marks = participants.marks(plan.rules)
        changed = self._recall(found)
        if changed and not resume and (folder / RESULTS_FILE).exists():
            raise FolderError(
                f"{folder} holds a finished tournament. {changed[0]} has changed since. Choose "
                "another folder, or play its matches again with resume=True or --resume."
            )
        for culprit in changed:
            _notice(f"{culprit} has changed, so its matches start again.")

    def keep(self, part: Part, totals: Totals) -> None:
        if not self._has_our_plan:
            write_whole(self._folder / _PLAN_FILE, as_json("tournament plan", self._plan))
            self._has_our_plan = True
        agent, against, *others = (self._plan.agents[number] for number in part.seating)
        marks = {key: self._marks[key] for key in self._participants.in_part(part)}
        users_code = tuple(self._participants.users_code_in(part))
        stored = _StoredPart(agent, against, part, totals, tuple(others) or None, marks, users_code)
        write_whole(self._path(part), as_json("tournament part", stored))

    def _refuse_other_settings(self, stored: Plan) -> None:
        if stored.on_illegal is None:  # Its games had no illegal answer, so any choice plays them.
            stored = replace(stored, on_illegal=self._plan.on_illegal)
        then = _settings(stored)
        now = _settings(self._plan)
        if stored.version in _BEFORE_MARKS:
            then["list of agents"] = _as_named_today(stored, self._plan, self._participants)
        for name in then:
            if then[name] != now[name]:
                raise FolderError(
                    f"{self._folder} holds another tournament: its {name} was {then[name]}, and "
                    f"is now {now[name]}. Repeat its settings, or choose another folder."
                )

    def _check_agent_files(self, stored: Plan) -> None:
        """Each part names the files that played it, so those of a changed one are not recalled."""
        everyone = list(
            zip(self._participants.agents, stored.agents, self._plan.agents, strict=True)
        )
        if self._participants.judge and stored.judge and self._plan.judge:
            everyone.append((self._participants.judge, stored.judge, self._plan.judge))
        for agent, then, now in everyone:
            if not _is_other_file(agent, then):
                continue
            if agent is self._participants.judge:
                raise FolderError(
                    f"{self._folder} holds another tournament: its judge of luck {now.name!r} has "
                    "changed since. Choose another folder."
                )
            if (self._folder / RESULTS_FILE).exists():
                raise FolderError(
                    f"{self._folder} holds a finished tournament, and agent {now.name!r} has "
                    "changed since. Choose another folder."
                )

    def _refuse_users_code(self, found: Sequence[Part]) -> None:
        for part in found:
            for name in self._participants.users_code_in(part).values():
                raise FolderError(
                    f"{self._folder} holds earlier games of {name!r}, which is your own code. "
                    "To use them again, give resume=True or --resume. Or choose another folder."
                )

    def _recall(self, found: Sequence[Part]) -> list[str]:
        """Returns who has changed."""
        changed = set()
        for part in found:
            path = self._path(part)
            try:
                stored = read_json(path, "tournament part", _StoredPart)
            except ResultsError:
                stored = None

            if (
                stored is None
                or stored.part != part
                or not _adds_up(stored.tally, part, self._plan)
            ):
                _notice(f"{path} is damaged, and is played again.")
            elif culprits := self._changed_since(stored):
                changed.update(culprits)
            else:
                self.played[part] = stored.tally
        return sorted(changed)

    def _changed_since(self, stored: _StoredPart) -> list[str]:
        then = stored.marks or {}
        changed = [key for key in self._marks if not is_unchanged(then.get(key), self._marks[key])]
        if stored.users_code is not None:  # One name may have passed from a user's code to ours.
            changed += self._participants.users_code_in(stored.part).keys() ^ stored.users_code
        for number, entrant in zip(stored.part.seating, stored.entrants, strict=False):
            if _is_other_file(self._participants.agents[number], entrant):
                changed.append(str(number))
        return [
            f"Agent {self._plan.agents[int(key)].name!r}" if key.isdigit() else f"The {key}"
            for key in changed
        ]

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
        "judge of luck": plan.judge and _with_todays_lookahead(plan.judge.name),
        "on_illegal": plan.on_illegal or "raise",
    }


def _is_other_file(agent: SeatedAgent, then: Entrant) -> bool:
    """The hash of a module says nothing, since a comment changes it."""
    return agent.is_known_by_hash and agent.sha256() not in (None, then.sha256)


def _as_named_today(stored: Plan, plan: Plan, participants: Participants) -> list[str]:
    """The agents of an older plan. Each release had labels of its own for a user's code."""
    names = [_with_todays_lookahead(agent.name) for agent in stored.agents]
    for number, (then, now) in enumerate(zip(names, plan.agents, strict=False)):
        is_same_stem = re.split("[ (@]", then)[0] == re.split("[ (@]", now.name)[0]
        # Before 0.3, any partial went by the name of its type.
        if participants.agents[number].is_users_code and (
            is_same_stem or then.startswith("partial")
        ):
            names[number] = now.name
    return names


def _with_todays_lookahead(name: str) -> str:
    return re.sub(r" \(lookahead (\d)\)", r"@lookahead=\1", name)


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
        and len(totals.share_products) == (2 * entrants_scored) ** 2
        and len(totals.forfeit_products) in (0, PAIRS_OUTCOMES**2)
        and (not plan.mixed or _shares_add_up(totals, deals))
    )


def _shares_add_up(totals: Totals, deals: int) -> bool:
    """The shares of each deal add up to 1, and so do their products."""
    shares = sum(scores.total for scores in totals.scores_by_entrant)
    return abs(shares - deals) < 1e-3 and abs(sum(totals.share_products) - deals) < 1e-3


def _notice(message: str) -> None:
    warnings.warn(message, stacklevel=5)
