"""`compare`: is one agent better than another against the same opponents?"""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.arena.entrants import Entrant
from trefliki.arena.match import Match
from trefliki.arena.options import checked_options
from trefliki.arena.playing import Measures
from trefliki.arena.seating import enter_table, match_of, play_matches
from trefliki.arena.statistics import Estimate, Sums, Z, adjusted, as_rate, counted
from trefliki.rules.dice import seed_key
from trefliki.rules.options import Rules, describe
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
        if self.starts:
            title += f", from {self.starts.name}"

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
    threads: int | None = None,
    progress: bool = False,
) -> Comparison:
    """Let two agents play the same deals against the same opponents, and measure the difference.

    For a seed, each plays the games that it would play in `evaluate`. The exception is an opponent
    with memory, which must not meet the same dice twice: `b` then gets dice of its own.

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
        threads: The most threads to use, as for `evaluate`.
        progress: Show a progress bar on standard error.

    Returns:
        The difference of the two win rates, with its 95% interval.

    Raises:
        ArgumentError: An option is impossible, or both `games` and `precision` are given.
        AgentError: An agent cannot be loaded, fails, or gives an illegal answer.
    """
    options = checked_options(
        rules=rules,
        games=games,
        precision=precision,
        seed=seed,
        luck_adjusted=luck_adjusted,
        starts=starts,
        on_illegal=on_illegal,
        threads=threads,
        progress=progress,
    )
    (entry_a, entry_b), opponents = enter_table([a, b], against, observation, options)
    table = [opponent.agent for opponent in opponents]
    match_a = match_of([entry_a.agent, *table], options.seed, options)
    match_b = _apart_from(match_a, match_of([entry_b.agent, *table], options.seed, options))

    luck = options.luck
    sums_a = Sums()
    sums_b = Sums()
    differences = Sums()
    illegal_answers = np.zeros((2, 2), np.int64)  # By match: the agent's, and its opponents'.
    with closing(play_matches([match_a, match_b], Measures(luck), options)) as portions:
        for played_a in portions:
            played_b = next(portions)
            scores_a = played_a.scores()
            scores_b = played_b.scores()
            sums_a += Sums.of(scores_a)
            sums_b += Sums.of(scores_b)
            differences += Sums.of(scores_a - scores_b)
            illegal_answers += [played_a.illegal_answers, played_b.illegal_answers]

    (illegal_of_a, illegal_of_b), illegal_of_opponents = illegal_answers.T.tolist()
    mean_a, mean_b = (adjusted(one) if luck else counted(one) for one in (sums_a, sums_b))
    difference, error = adjusted(differences)
    return Comparison(
        a=entry_a.entrant,
        b=entry_b.entrant,
        version=__version__,
        games=differences.deals * options.rules.players,
        difference=difference,
        interval=(max(difference - Z * error, -1), min(difference + Z * error, 1)),
        win_rates=(
            Estimate(as_rate(sums_a.mean), mean_a.interval),
            Estimate(as_rate(sums_b.mean), mean_b.interval),
        ),
        pairing_gain=(mean_a.error**2 + mean_b.error**2) / error**2,
        judge=luck.entrant if luck else None,
        illegal_answers=(illegal_of_a, illegal_of_b),
        opponent_illegal_answers=sum(illegal_of_opponents),
        **options.result_fields([opponent.entrant for opponent in opponents]),
    )


def _apart_from(first: Match, second: Match) -> Match:
    """The second match, so that no memory carries the first one's dice into it."""
    shared = [agent for agent in second.seated if any(agent is other for other in first.seated)]
    if not any(agent.has_memory for agent in shared):
        return second
    return replace(second.renewed(), key=seed_key(second.key, "second match"))
