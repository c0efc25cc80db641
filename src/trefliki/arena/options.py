"""The options of a match, checked and loaded once for `evaluate`, `compare` and `tournament`."""

import warnings
from collections.abc import Generator, Sequence
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.asking import checked_on_illegal
from trefliki.agents.loading import seat_specs
from trefliki.arena.entrants import (
    Entrant,
    Entry,
    enter,
    notice_unused_observation,
    told_apart,
    with_first_numbered,
)
from trefliki.arena.luck.adjustment import LuckAdjustment
from trefliki.arena.match import Match, portions
from trefliki.arena.playing import Played, Portion, Referee
from trefliki.arena.precision import deals_for_precision
from trefliki.arena.seeds import match_key
from trefliki.errors import ArgumentError
from trefliki.game.encoding import Encoding
from trefliki.game.starts import Starts
from trefliki.inputs.checks import count_of, real_number, switch
from trefliki.rules.dice import checked_seed
from trefliki.rules.options import Rules, rules_or_default
from trefliki.system.progress import progress_bar
from trefliki.system.threads import limited_threads, thread_count

DEFAULT_GAMES = 12_000  # A whole number of deals at every table.
MOST_GAMES = 10**12


class MatchOptions:
    """`evaluate` says what each one means."""

    def __init__(
        self,
        *,
        rules: Rules | None,
        games: int | None,
        seed: int,
        luck_adjusted: bool | AgentSpec,
        observation: Any,
        threads: int | None,
        progress: bool,
        precision: float | None = None,
        starts: Any = None,
        on_illegal: str = "raise",
    ) -> None:
        self.rules = rules_or_default(rules)
        self.seed = checked_seed(seed)
        self.encoding = Encoding.of(observation)
        self._observation = observation
        self.on_illegal = checked_on_illegal(on_illegal)
        self.threads = thread_count(threads)
        self.progress = switch("progress", progress)

        if games is not None and precision is not None:
            raise ArgumentError("Give either games or precision: each one settles the other.")
        self.deals = _deals_for(games, self.rules)
        self._half_width = None
        if precision is not None:
            points = real_number("precision, in percentage points,", precision, 0.001, 50)
            self._half_width = points / 100

        self.starts = None if starts is None else Starts(starts, self.rules)
        self.luck = _luck_adjustment(luck_adjusted, self.rules)

    def enter(self, specs: Sequence[AgentSpec]) -> list[Entry]:
        """Load some agents. Different ones get different names."""
        entries = told_apart(specs, [enter(spec, self.rules, self.encoding) for spec in specs])
        notice_unused_observation(self._observation, [entry.agent for entry in entries])
        return entries

    def enter_table(
        self, agents: Sequence[AgentSpec], against: AgentSpec
    ) -> tuple[list[Entry], list[Entry]]:
        """The agents that are measured, and an opponent for every other seat."""
        entries = with_first_numbered(self.enter([*agents, *seat_specs(against, self.rules)]))
        opponents = entries[len(agents) :]
        if len(opponents) == 1:
            opponents *= self.rules.players - 1
        return entries[: len(agents)], opponents

    def prepare(self, agents: Sequence[SeatedAgent]) -> None:
        """Before any thread plays, since it may solve a table, with a progress bar of its own."""
        with limited_threads(self.threads):
            for agent in agents:
                agent.prepare(self.rules)
            if self.luck and self.luck.judge.is_exact:
                self.luck.judge.prepare(self.rules)

    def match(self, clockwise: Sequence[SeatedAgent], seed: int) -> Match:
        """That of the first agent against the others."""
        self.prepare(clockwise)
        agent, *against = clockwise
        key = match_key(seed)
        return Match(agent, tuple(against), self.rules, key, self.starts, self.on_illegal)

    def play(self, matches: Sequence[Match], referee: Referee) -> Generator[Played, None, None]:
        """Play some matches on the same deals: a portion of each, and then the next of each."""
        deals = self.deals
        if self._half_width:
            pilot = Referee(self.threads, self.luck)
            deals = deals_for_precision(matches, self._half_width, self.seed, pilot, self.progress)

        work = (Portion(match, some) for some in portions(range(deals)) for match in matches)
        title = f"{deals * self.rules.players:,} games"
        with progress_bar(title, deals * len(matches), self.progress) as report:
            yield from referee.played(work, report.advance)

    def result_fields(self, opponents: Sequence[Entrant]) -> dict[str, Any]:
        """What an `Evaluation` and a `Comparison` say of the options and the opponents."""
        is_mixed = len(set(opponents)) > 1
        names = ", ".join(opponent.name for opponent in opponents)
        return {
            "against": Entrant(names) if is_mixed else opponents[0],
            "opponents": tuple(opponents) if is_mixed else None,
            "rules": self.rules,
            "seed": self.seed,
            "starts": self.starts and Entrant(self.starts.name, self.starts.fingerprint()),
            "on_illegal": None if self.on_illegal == "raise" else self.on_illegal,
        }


def _deals_for(games: int | None, rules: Rules) -> int:
    """The deals that make up so many games, rounded up with a notice."""
    games = count_of("games", DEFAULT_GAMES if games is None else games, MOST_GAMES)
    deals, rest = divmod(games, rules.players)
    if rest:
        deals += 1
        warnings.warn(
            f"Playing {deals * rules.players:,} games in place of {games:,}, so that an agent "
            f"has each of the {rules.players} seats equally often.",
            stacklevel=4,
        )
    return deals


def _luck_adjustment(judge: bool | AgentSpec, rules: Rules) -> LuckAdjustment | None:
    if isinstance(judge, int | np.bool_):
        judge = switch("luck_adjusted", judge)
    if judge is None or judge is False:
        return None
    return LuckAdjustment(judge, rules)
