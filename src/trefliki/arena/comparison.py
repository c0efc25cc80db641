"""`compare`: is one agent better than another against the same opponents?"""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.arena.conditions import Conditions
from trefliki.arena.entrants import Entrant
from trefliki.arena.luck.corrections import corrected
from trefliki.arena.match import Deals
from trefliki.arena.precision import scores_of
from trefliki.arena.statistics import Estimate, Sums, Z, adjusted, as_rate, counted, interval
from trefliki.game.options import Rules, describe
from trefliki.storage.versioned import JsonResult
from trefliki.version import __version__
from trefliki.view.tables import Summarised, Summary, rate_row


@dataclass(frozen=True)
class Comparison(JsonResult, Summarised):
    """Two agents on the same deals. With a `judge`, all rates are luck-adjusted."""

    _kind = "comparison"
    a: Entrant
    b: Entrant
    against: Entrant
    rules: Rules
    seed: int
    version: str  # Of trefliki.
    games: int  # For each of the two.
    difference: float  # The win rate of `a`, less that of `b`.
    interval: tuple[float, float]  # 95%
    win_rates: tuple[Estimate, Estimate]
    pairing_gain: float  # Separate deals would need this many times the games.
    judge: Entrant | None = None
    opponents: tuple[Entrant, ...] | None = None  # Clockwise from the agent, if they differ.
    starts: Entrant | None = None
    on_illegal: str | None = None
    illegal_answers: tuple[int, int] = (0, 0)
    opponent_illegal_answers: int = 0

    def _summary(self) -> Summary:
        (low, high), agents = self.interval, zip((self.a, self.b), self.win_rates, strict=True)
        rows = [rate_row(agent.name, rate.win_rate, rate.interval) for agent, rate in agents]
        rows.append(["Difference", f"{self.difference:+.2%}", f"({low:+.2%} to {high:+.2%})", ""])
        better = self.a if low > 0 else self.b
        notes = [
            "The difference could be chance." if low <= 0 <= high else f"{better.name} is better.",
            f"Intervals are 95%. Separate deals would need {self.pairing_gain:,.2f} times the "
            "games.",
        ]
        if self.on_illegal:
            notes.append("Illegal answers: {:,} and {:,}.".format(*self.illegal_answers))
        played = f"{describe(self.rules)}, {self.games:,} games each, seed {self.seed}"
        return Summary(
            f"Against {self.against.name}: {played}{', luck-adjusted' * bool(self.judge)}",
            rows,
            notes,
        )


def compare(
    a: AgentSpec,
    b: AgentSpec,
    against: AgentSpec = "heuristic",
    *,
    rules: Rules | None = None,
    games: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    luck_adjusted: bool | AgentSpec = False,
    observation: Any = "features",
    starts: Any = None,
    on_illegal: str = "raise",
    progress: bool = False,
) -> Comparison:
    """Let two agents play the same deals against the same opponents, and measure the difference.

    The arguments are those of `evaluate`, which plays the same games for a seed. `games` is for
    each agent, and `precision` is that of the difference.
    """
    conditions = Conditions(
        against, rules, games, precision, seed, luck_adjusted, observation, starts, on_illegal
    )
    matches, entrants = zip(*map(conditions.match_of, (a, b)), strict=True)
    luck, sums, illegal = conditions.luck, [Sums()] * 3, np.zeros((2, 2), int)
    with closing(conditions.portions(matches, progress)) as parts:
        for numbers in parts:
            played = [Deals(match, numbers, bool(luck)) for match in matches]
            first, second = (corrected(*scores_of(deals, luck)) for deals in played)
            sums = [
                old + Sums.of(new)
                for old, new in zip(sums, (first, second, first - second), strict=True)
            ]
            illegal += [deals.illegal_answers for deals in played]
    *each, paired = sums
    (centre, error), own = adjusted(paired), [(adjusted if luck else counted)(one) for one in each]
    rate_a, rate_b = (
        Estimate(as_rate(one.mean), interval(*spread))
        for one, spread in zip(each, own, strict=True)
    )
    return Comparison(
        a=entrants[0],
        b=entrants[1],
        against=conditions.against,
        rules=conditions.rules,
        seed=conditions.seed,
        version=__version__,
        games=paired.deals * conditions.rules.players,
        difference=centre,
        interval=(max(centre - Z * error, -1), min(centre + Z * error, 1)),
        win_rates=(rate_a, rate_b),
        pairing_gain=(own[0][1] ** 2 + own[1][1] ** 2) / error**2,
        judge=luck.entrant if luck else None,
        illegal_answers=(int(illegal[0, 0]), int(illegal[1, 0])),
        opponent_illegal_answers=int(illegal[:, 1].sum()),
        **conditions.details,
    )
