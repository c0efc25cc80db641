"""The options of a match, checked and loaded once for `evaluate`, `compare` and `tournament`."""

import warnings
from collections.abc import Generator, Sequence
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.asking import checked_on_illegal
from trefliki.agents.loading import seat_specs
from trefliki.arena.entrants import Entrant, enter
from trefliki.arena.luck.adjustment import LuckAdjustment
from trefliki.arena.match import Match, portions
from trefliki.arena.precision import deals_for_precision
from trefliki.arena.seeds import match_key
from trefliki.errors import ArgumentError
from trefliki.game.dice import checked_seed
from trefliki.game.encoding import Encoding
from trefliki.game.options import Rules, rules_or_default
from trefliki.game.starts import Starts
from trefliki.support.checks import count_of, real_number
from trefliki.support.progress import progress_bar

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
        precision: float | None = None,
        starts: Any = None,
        on_illegal: str = "raise",
    ) -> None:
        self.rules = rules_or_default(rules)
        self.seed = checked_seed(seed)
        self.encoding = Encoding.of(observation)
        self.on_illegal = checked_on_illegal(on_illegal)

        if games is not None and precision is not None:
            raise ArgumentError("Give either games or precision: each one settles the other.")
        self.deals = _deals_for(games, self.rules)
        self._half_width = None
        if precision is not None:
            points = real_number("precision, in percentage points,", precision, 0.001, 50)
            self._half_width = points / 100

        self.starts = None if starts is None else Starts(starts, self.rules)
        self.luck = LuckAdjustment(luck_adjusted, self.rules) if luck_adjusted else None

    def enter(self, spec: AgentSpec) -> tuple[SeatedAgent, Entrant]:
        return enter(spec, self.rules, self.encoding)

    def enter_opponents(self, against: AgentSpec) -> tuple[list[SeatedAgent], list[Entrant]]:
        """One of each for every other seat."""
        entered = [self.enter(spec) for spec in seat_specs(against, self.rules)]
        if len(entered) == 1:
            entered *= self.rules.players - 1
        return [agent for agent, _ in entered], [entrant for _, entrant in entered]

    def match(self, agent: SeatedAgent, against: Sequence[SeatedAgent], seed: int) -> Match:
        for seated in (agent, *against):  # This may solve a table, with a progress bar of its own.
            seated.prepare(self.rules)
        key = match_key(seed)
        return Match(agent, tuple(against), self.rules, key, self.starts, self.on_illegal)

    def portions(self, matches: Sequence[Match], progress: bool) -> Generator[range, None, None]:
        """The deals to play, for one match or for the difference between two."""
        deals = self.deals
        if self._half_width:
            deals = deals_for_precision(matches, self._half_width, self.seed, self.luck, progress)
        with progress_bar(f"{deals * self.rules.players:,} games", deals, progress) as report:
            for numbers in portions(range(deals)):
                yield numbers
                report(numbers.stop)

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
