"""`compare`: is one agent better than another against the same opponents?"""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from trefliki.agents.agent import AgentSpec
from trefliki.arena.entrants import Entrant
from trefliki.arena.luck.adjustment import scores_of
from trefliki.arena.match import Deals
from trefliki.arena.options import MatchOptions
from trefliki.arena.statistics import Estimate, Sums, Z, adjusted, as_rate, counted
from trefliki.game.options import Rules, describe
from trefliki.storage.versioned import JsonResult
from trefliki.version import __version__
from trefliki.view.tables import Summarised, Summary, rate_row


@dataclass(frozen=True)
class Comparison(JsonResult, Summarised):
    """Two agents on the same deals. Rates are fractions of 1, and luck-adjusted with a `judge`.

    Attributes:
        a: The first agent.
        b: The second agent.
        against: Their opponent, or all the opponents' names if they differ.
        rules: The options of the game.
        seed: The seed of the dice.
        version: The version of trefliki that played.
        games: The games of each of the two.
        difference: The win rate of `a`, less that of `b`.
        interval: The 95% interval of the difference.
        win_rates: The `win_rate` and 95% `interval` of `a`, and of `b`.
        pairing_gain: Two matches on separate dice would need this many times the games for an
            interval as narrow.
        judge: Whose winning chances measured the luck, if it was taken out.
        opponents: Each opponent, clockwise from the agent, if they differ.
        starts: The positions that the deals began from, if any were given.
        on_illegal: `"forfeit"` or `"random"`, or None if an illegal answer would have raised.
        illegal_answers: Those of `a`, and of `b`.
        opponent_illegal_answers: Those of all the opponents, in both matches.
    """

    _kind = "comparison"
    a: Entrant
    b: Entrant
    against: Entrant
    rules: Rules
    seed: int
    version: str
    games: int
    difference: float
    interval: tuple[float, float]
    win_rates: tuple[Estimate, Estimate]
    pairing_gain: float
    judge: Entrant | None = None
    opponents: tuple[Entrant, ...] | None = None
    starts: Entrant | None = None
    on_illegal: str | None = None
    illegal_answers: tuple[int, int] = (0, 0)
    opponent_illegal_answers: int = 0

    def _summary(self) -> Summary:
        title = f"Against {self.against.name}: {describe(self.rules)}, {self.games:,} games each, "
        title += f"seed {self.seed}"
        if self.judge:
            title += ", luck-adjusted"

        low, high = self.interval
        agents = zip((self.a, self.b), self.win_rates, strict=True)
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
        return Summary(title, rows, notes)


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

    For a seed, each plays the games that it would play in `evaluate`.

    Args:
        a: Anything that `load_agent` takes.
        b: The agent that it is compared with.
        against: One agent for every other seat, or a list, clockwise from the agent.
        rules: By default four players and the rule sheet.
        games: For each of the two. By default 12,000.
        precision: In place of `games`: the half-width that the difference's interval may have,
            in percentage points.
        seed: Fixes the dice.
        luck_adjusted: True or a judge, as for `evaluate`.
        observation: The encoding of the agents that you bring.
        starts: `Positions` or a function, from which each deal draws its start.
        on_illegal: `"raise"`, `"forfeit"` or `"random"`, as for `evaluate`.
        progress: Show a progress bar on standard error.
    """
    options = MatchOptions(
        rules=rules,
        games=games,
        precision=precision,
        seed=seed,
        luck_adjusted=luck_adjusted,
        observation=observation,
        starts=starts,
        on_illegal=on_illegal,
    )
    opponents, opponent_entrants = options.enter_opponents(against)
    agent_a, entrant_a = options.enter(a)
    agent_b, entrant_b = options.enter(b)
    matches = [options.match(agent, opponents, options.seed) for agent in (agent_a, agent_b)]

    luck = options.luck
    sums = [Sums(), Sums()]
    differences = Sums()
    illegal_answers = [0, 0]
    opponent_illegal_answers = 0
    with closing(options.portions(matches, progress)) as portions:
        for numbers in portions:
            scores = []
            for side, match in enumerate(matches):
                deals = Deals(match, numbers, keeps_history=bool(luck))
                scores.append(scores_of(deals, luck).corrected())
                sums[side] += Sums.of(scores[side])
                own, others = deals.illegal_answers
                illegal_answers[side] += own
                opponent_illegal_answers += others
            differences += Sums.of(scores[0] - scores[1])

    mean_a, mean_b = (adjusted(one) if luck else counted(one) for one in sums)
    difference, error = adjusted(differences)
    return Comparison(
        a=entrant_a,
        b=entrant_b,
        version=__version__,
        games=differences.deals * options.rules.players,
        difference=difference,
        interval=(max(difference - Z * error, -1), min(difference + Z * error, 1)),
        win_rates=(
            Estimate(as_rate(sums[0].mean), mean_a.interval),
            Estimate(as_rate(sums[1].mean), mean_b.interval),
        ),
        pairing_gain=(mean_a.error**2 + mean_b.error**2) / error**2,
        judge=luck.entrant if luck else None,
        illegal_answers=(illegal_answers[0], illegal_answers[1]),
        opponent_illegal_answers=opponent_illegal_answers,
        **options.result_fields(opponent_entrants),
    )
