"""What a tournament finds."""

from dataclasses import dataclass

from trefliki.arena.entrants import Entrant
from trefliki.arena.results import Evaluation
from trefliki.arena.statistics import Estimate
from trefliki.arena.tournaments.ratings import Difference, Rating
from trefliki.rules.options import Rules, describe
from trefliki.rules.rules import fair_share
from trefliki.storage.versioned import JsonResult
from trefliki.view.tables import Summarised, Summary

RESULTS_FILE = "results.json"

CrossTable = tuple[tuple[Estimate | None, ...], ...]


@dataclass(frozen=True)
class Standings(JsonResult, Summarised):
    """The result of a tournament. With a `judge`, the table and the ratings are luck-adjusted.

    Attributes:
        agents: Who played, in the order in which they were given.
        rules: The options of the game.
        seed: The seed from which each match got dice of its own.
        version: The version of trefliki that played.
        games: The games of each match, or with `mixed` those at each table.
        ratings: Each agent's `name`, Elo `rating` and 95% `interval`, best first.
        differences: For every pair, the gap in rating, and whether it could be chance.
        cross_table: By row and column, in the order of `agents`: the row's `win_rate` and 95%
            `interval` against a table of the column's agent. With `mixed`, it is the row's at the
            tables where both sat. The diagonal holds None.
        matches: The result of each match, with the seed that plays it again in `evaluate`. A mixed
            table has a match for each order in which its agents can sit.
        judge: Whose winning chances measured the luck, if it was taken out.
        mixed: Whether different agents sat in all the seats of each table.
    """

    _kind = "tournament"
    _file_name = RESULTS_FILE
    agents: tuple[Entrant, ...]
    rules: Rules
    seed: int
    version: str
    games: int
    ratings: tuple[Rating, ...]
    differences: tuple[Difference, ...]
    cross_table: CrossTable
    matches: tuple[Evaluation, ...]
    judge: Entrant | None = None
    mixed: bool = False

    def _summary(self) -> Summary:
        column = "beside" if self.mixed else "against"
        places = range(1, len(self.agents) + 1)
        rows = [["    Agent", "Rating", *(f"{column} {place}" for place in places)]]
        for place, rating, cells in zip(places, self.ratings, ranked_table(self), strict=True):
            elo = _with_reach(rating.rating, rating.interval)
            rows.append([f"{place:>2}  {rating.name}", elo, *map(_percent, cells)])

        opponents = "at the tables that it shared with" if self.mixed else "against a table of"
        notes = [
            f"Ratings are Elo. Cells are the row's wins in percent {opponents} the column's agent;",
            f"the fair share is {100 * fair_share(self.rules):.1f}. Intervals are 95%.",
            "",
            *self._verdicts(),
        ]
        if on_illegal := self.matches[0].on_illegal:
            count = sum(one.illegal_answers + one.opponent_illegal_answers for one in self.matches)
            notes.append(f"Illegal answers (on_illegal={on_illegal}): {count:,} in all matches.")
        return Summary(title_of(self), rows, notes)

    def _verdicts(self) -> list[str]:
        test = "(5% level, corrected for comparing every pair)"
        unsure = [pair for pair in self.differences if not pair.significant]
        if not unsure:
            return [f"Every difference in rating is real {test}."]

        lines = [f"These differences in rating could be chance {test}:"]
        lines += [f"    {pair.better} over {pair.worse}, p = {pair.p_value:.2f}" for pair in unsure]
        if len(unsure) < len(self.differences):
            lines.append("The others are real.")
        return lines


def title_of(standings: Standings) -> str:
    each = "at each mixed table" if standings.mixed else "a match"
    title = f"{describe(standings.rules)}, {standings.games:,} games {each}, seed {standings.seed}"
    return f"{title}, luck-adjusted" if standings.judge else title


def ranked_table(standings: Standings) -> CrossTable:
    """The cross table with its rows and columns in the order of the ratings."""
    names = [agent.name for agent in standings.agents]
    best_first = [names.index(rating.name) for rating in standings.ratings]
    rows = (standings.cross_table[agent] for agent in best_first)
    return tuple(tuple(row[agent] for agent in best_first) for row in rows)


def _percent(cell: Estimate | None) -> str:
    return _with_reach(cell.win_rate, cell.interval, scale=100) if cell else "-"


def _with_reach(centre: float, interval: tuple[float, float], scale: int = 1) -> str:
    low, high = interval
    reach = max(centre - low, high - centre)
    return f"{scale * centre:.1f} ±{scale * reach:.1f}"
