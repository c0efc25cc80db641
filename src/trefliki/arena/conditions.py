"""The arguments that `evaluate` and `compare` share, checked and loaded."""

from collections.abc import Generator, Sequence
from typing import Any

from trefliki.agents.agent import AgentSpec
from trefliki.agents.lineup import checked_on_illegal
from trefliki.agents.loading import seat_specs
from trefliki.arena.entrants import Entrant, enter
from trefliki.arena.luck.luck import Luck
from trefliki.arena.match import Match, deals_for, match_key, portions
from trefliki.arena.precision import deals_for_precision, half_width_of
from trefliki.errors import ArgumentError
from trefliki.game.dice import checked_seed
from trefliki.game.encoding import Encoding
from trefliki.game.options import Rules, checked_rules
from trefliki.game.starts import Starts
from trefliki.support.progress import progress_bar


class Conditions:
    def __init__(
        self,
        against: AgentSpec,
        rules: Rules | None,
        games: int | None,
        precision: float | None,
        seed: int,
        luck_adjusted: bool | AgentSpec,
        observation: Any,
        starts: Any,
        on_illegal: str,
    ) -> None:
        self.rules = rules = checked_rules(Rules() if rules is None else rules)
        self.seed, self._encoding = checked_seed(seed), Encoding.of(observation)
        if games is not None and precision is not None:
            raise ArgumentError("Give either games or precision: each one settles the other.")
        self._half_width = None if precision is None else half_width_of(precision)
        self._deals, self._on_illegal = deals_for(games, rules), checked_on_illegal(on_illegal)
        entered = [enter(spec, rules, self._encoding) for spec in seat_specs(against, rules)]
        self._against, rivals = zip(*entered, strict=True)
        self._starts = None if starts is None else Starts(starts, rules)
        self.luck = Luck(luck_adjusted, rules) if luck_adjusted else None
        mixed = len(set(rivals)) > 1
        self.against = Entrant(", ".join(one.name for one in rivals)) if mixed else rivals[0]
        # What a result says of them, beyond what every result does.
        self.details: dict[str, Any] = {
            "opponents": rivals if mixed else None,
            "starts": self._starts and Entrant(self._starts.name, self._starts.fingerprint()),
            "on_illegal": None if on_illegal == "raise" else on_illegal,
        }

    def match_of(self, spec: AgentSpec) -> tuple[Match, Entrant]:
        agent, entrant = enter(spec, self.rules, self._encoding)
        against = self._against * ((self.rules.players - 1) // len(self._against))
        # This may solve a table, which has a progress bar of its own.
        for seated in (agent, *against):
            seated.prepare(self.rules)
        return Match(
            agent, against, self.rules, match_key(self.seed), self._starts, self._on_illegal
        ), entrant

    def portions(self, matches: Sequence[Match], progress: bool) -> Generator[range, None, None]:
        """The deals to play, for one match or for the difference between two."""
        deals = self._deals
        if self._half_width:
            deals = deals_for_precision(matches, self._half_width, self.seed, self.luck, progress)
        with progress_bar(f"{deals * self.rules.players:,} games", deals, progress) as report:
            for numbers in portions(range(deals)):
                yield numbers
                report(numbers.stop)
