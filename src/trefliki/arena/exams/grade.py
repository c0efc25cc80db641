"""The grade: an agent's win rate in games of its own against a judge.

Against perfect play it is one half less the agent's regret, by a judge that is exact or nearly so.
Otherwise it is a match with the luck taken out.
"""

from contextlib import closing
from typing import NamedTuple

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.judge import Judge, with_lookahead
from trefliki.agents.loading import load_judge
from trefliki.arena.entrants import Entrant
from trefliki.arena.luck.adjustment import LuckAdjustment
from trefliki.arena.match import Match, portions
from trefliki.arena.playing import Measures, Portion, play_portions
from trefliki.arena.statistics import Estimate, adjusted, as_rate
from trefliki.arena.totals import Totals
from trefliki.rules.dice import seed_key
from trefliki.rules.options import Rules, is_by_the_sheet
from trefliki.solver import is_solved
from trefliki.solver.size import is_quickly_solved
from trefliki.system.progress import progress_bar

PERFECT = Entrant("perfect")
_EVEN = 0.5  # Nobody wins more against perfect play.

# They give about ±0.7 points for the weakest agents, and ±0.3 against a table.
_GAMES_BY_REGRET = 5000
_GAMES_WITHOUT_LUCK = 1800

STAND_IN = "master@lookahead=1"
_TABLE_OF_MORE = "master@lookahead=1"
# `benchmarks/grades.py` measures both errors, and each has a margin. Under the rule sheet, the
# stand-in's measure of the regret in a game may be off by the first. Under other rules it has a
# smaller network, which misjudges regret by points. It is the opponent there, and may give the
# second away.
_ERROR_OF_ITS_REGRET = 0.0008
_GIVEN_AWAY_UNDER_OTHER_RULES = 0.035


class Grader(NamedTuple):
    """Whom the grade's games are played against, and how they are measured."""

    rules: Rules
    opponent: SeatedAgent
    measures: Measures
    against: Entrant
    stand_in: Entrant | None = None

    @property
    def usual_games(self) -> int:
        return _GAMES_BY_REGRET if self.measures.regret_by else _GAMES_WITHOUT_LUCK


class Grade(NamedTuple):
    """The fields of an `Exam` that come from the games."""

    win_rate: float
    interval: tuple[float, float]
    games: int
    seed: int
    against: Entrant
    stand_in: Entrant | None
    illegal_answers_in_games: int


def grader_of(rules: Rules, spec: AgentSpec) -> Grader:
    """Without a judge named, it does not depend on the tables in the cache.

    - A judge that is not exact, which is the default with more than two players, takes the other
      seats.
    - `perfect` plays if its table is quickly made, or if it is named and exam 1's is not missing.
    - Otherwise `master` stands in for it.
    """
    if spec is None and rules.players > 2:
        return _table_of(load_judge(_TABLE_OF_MORE, rules), rules)
    judge = load_judge("perfect" if spec is None else spec, rules)
    if not judge.is_exact:
        judge.prepare(rules)
        return _table_of(judge, rules)

    is_named_and_at_hand = spec is not None and (is_solved(rules) or not is_by_the_sheet(rules))
    if is_quickly_solved(rules) or is_named_and_at_hand:
        judge.prepare(rules)
        return Grader(rules, judge, Measures(regret_by=judge), PERFECT)
    return stand_in_grader(rules)


def stand_in_grader(rules: Rules) -> Grader:
    stand_in = load_judge(STAND_IN, rules)
    if not is_by_the_sheet(rules):
        return _table_of(stand_in, rules)._replace(against=PERFECT, stand_in=_entrant(stand_in))
    # The opponent's small mistakes hardly change which positions the agent meets.
    opponent = stand_in.looking_ahead(0)
    return Grader(rules, opponent, Measures(regret_by=stand_in), PERFECT, _entrant(stand_in))


def played_grade(
    agent: SeatedAgent,
    grader: Grader,
    deals: int,
    seed: int,
    on_illegal: str,
    threads: int,
    progress: bool,
) -> Grade:
    """Of a prepared agent."""
    rules = grader.rules
    seated = (agent, *[grader.opponent] * (rules.players - 1))
    match = Match(seated, rules, seed_key(seed, "grade"), on_illegal=on_illegal)
    work = (Portion(match, some, grader.measures) for some in portions(range(deals)))
    games = deals * rules.players
    with (
        progress_bar(f"{games:,} games", deals, progress) as report,
        closing(play_portions(work, threads, report.advance)) as played,
    ):
        totals = sum(map(Totals.of, played), Totals())

    found = _estimate(totals, grader)
    return Grade(
        found.win_rate,
        found.interval,
        games,
        seed,
        grader.against,
        grader.stand_in,
        totals.illegal_answers,
    )


def _estimate(totals: Totals, grader: Grader) -> Estimate:
    if grader.measures.regret_by:
        by_regret = totals.regret.result()
        low, high = by_regret.interval
        error = _ERROR_OF_ITS_REGRET if grader.stand_in else 0
        return Estimate(by_regret.win_rate, (as_rate(low - error), min(high + error, _EVEN)))

    mean = adjusted(totals.without_luck)
    if grader.stand_in is None:
        return Estimate(as_rate(mean.centre), mean.interval)
    low, high = mean.interval
    low = as_rate(min(low, _EVEN) - _GIVEN_AWAY_UNDER_OTHER_RULES)
    return Estimate(min(as_rate(mean.centre), _EVEN), (low, min(high, _EVEN)))


def _table_of(judge: Judge, rules: Rules) -> Grader:
    return Grader(rules, judge, Measures(luck=LuckAdjustment(judge, rules)), _entrant(judge))


def _entrant(judge: Judge) -> Entrant:
    """Its name says how far it looks, and loads it again if it is one of ours."""
    name = judge.name if "@lookahead" in judge.name else with_lookahead(judge.name, judge.lookahead)
    return Entrant(name, judge.sha256())
