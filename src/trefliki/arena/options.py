"""The options of a match, checked and loaded once for `evaluate`, `compare` and `tournament`."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.agents.asking import checked_on_illegal
from trefliki.arena.entrants import Entrant
from trefliki.arena.luck.adjustment import LuckAdjustment
from trefliki.errors import ArgumentError
from trefliki.game.starts import Starts
from trefliki.inputs.checks import count_of, real_number, switch
from trefliki.rules.dice import checked_seed
from trefliki.rules.options import Rules, rules_or_default
from trefliki.system.threads import thread_count

DEFAULT_GAMES = 12_000  # A whole number of deals at every table.
MOST_GAMES = 10**12


@dataclass(frozen=True)
class MatchOptions:
    rules: Rules
    deals: int
    half_width: float | None  # Of the interval that was asked for, in the place of `deals`.
    seed: int
    luck: LuckAdjustment | None
    starts: Starts | None
    on_illegal: str
    threads: int
    progress: bool

    def result_fields(self, opponents: Sequence[Entrant]) -> dict[str, Any]:
        """What an `Evaluation` and a `Comparison` say of the options and the opponents."""
        is_mixed = len(set(opponents)) > 1
        names = ", ".join(opponent.name for opponent in opponents)
        return {
            "against": Entrant(names) if is_mixed else opponents[0],
            "opponents": tuple(opponents) if is_mixed else None,
            "rules": self.rules,
            "seed": self.seed,
            "starts": self.starts and Entrant(self.starts.name, self.starts.sha256()),
            "on_illegal": None if self.on_illegal == "raise" else self.on_illegal,
        }


def checked_options(
    *,
    rules: Rules | None,
    games: int | None,
    seed: int,
    luck_adjusted: bool | AgentSpec,
    on_illegal: str,
    threads: int | None,
    progress: bool,
    precision: float | None = None,
    starts: Any = None,
) -> MatchOptions:
    """`evaluate` says what each one means."""
    rules = rules_or_default(rules)
    if games is not None and precision is not None:
        raise ArgumentError("Give either games or precision: each one settles the other.")
    if precision is not None:
        precision = real_number("precision, in percentage points,", precision, 0.001, 50)
    return MatchOptions(
        rules=rules,
        seed=checked_seed(seed),
        on_illegal=checked_on_illegal(on_illegal),
        threads=thread_count(threads),
        progress=switch("progress", progress),
        deals=deals_for(DEFAULT_GAMES if games is None else games, rules),
        half_width=None if precision is None else precision / 100,
        starts=None if starts is None else Starts(starts, rules),
        luck=_luck_adjustment(luck_adjusted, rules),
    )


def deals_for(games: int, rules: Rules) -> int:
    """The deals that make up so many games, rounded up with a notice."""
    games = count_of("games", games, MOST_GAMES)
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
