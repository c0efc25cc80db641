"""What a tournament finds."""

from dataclasses import dataclass

from trefliki.arena.entrants import Entrant
from trefliki.arena.results import Evaluation
from trefliki.arena.statistics import Estimate
from trefliki.arena.tournaments.ratings import Difference, Rating
from trefliki.game.options import Rules, describe
from trefliki.game.rules import fair_share
from trefliki.storage.versioned import JsonResult
from trefliki.view.tables import Summarised, Summary

RESULTS_FILE = "results.json"


@dataclass(frozen=True)
class Standings(JsonResult, Summarised):
    """The result of a round robin. With a `judge`, the table and ratings are luck-adjusted."""

    _kind = "tournament"
    _file_name = RESULTS_FILE
    agents: tuple[Entrant, ...]
    rules: Rules
    seed: int
    version: str  # Of trefliki.
    games: int  # In each match.
    ratings: tuple[Rating, ...]  # Best first.
    differences: tuple[Difference, ...]
    # The win rate of the row's agent against a table of the column's, in the order of `agents`.
    cross_table: tuple[tuple[Estimate | None, ...], ...]
    matches: tuple[Evaluation, ...]
    judge: Entrant | None = None

    def _summary(self) -> Summary:
        names = [agent.name for agent in self.agents]
        order = [names.index(rating.name) for rating in self.ratings]
        rows = [["    Agent", "Rating", *(f"against {place + 1}" for place in range(len(order)))]]
        for place, (row, rating) in enumerate(zip(order, self.ratings, strict=True), 1):
            cells = (self.cross_table[row][column] for column in order)
            rates = (_spread(cell.win_rate, cell.interval, 100) if cell else "-" for cell in cells)
            rows.append(
                [f"{place:>2}  {rating.name}", _spread(rating.rating, rating.interval), *rates]
            )
        notes = [
            "Ratings are Elo. Cells are the row's wins in percent against a table of the column's "
            "agent;",
            f"the fair share is {100 * fair_share(self.rules):.1f}. Intervals are 95%.",
            "",
        ]
        unsure = [pair for pair in self.differences if not pair.significant]
        test = "(5% level, corrected for comparing every pair)"
        notes.append(
            f"These differences in rating could be chance {test}:"
            if unsure
            else f"Every difference in rating is real {test}."
        )
        notes += [f"    {pair.better} over {pair.worse}, p = {pair.p_value:.2f}" for pair in unsure]
        notes += ["The others are real."] * (0 < len(unsure) < len(self.differences))
        played = f"{describe(self.rules)}, {self.games:,} games a match, seed {self.seed}"
        return Summary(played + ", luck-adjusted" * bool(self.judge), rows, notes)


def _spread(centre: float, interval: tuple[float, float], scale: int = 1) -> str:
    reach = max(centre - interval[0], interval[1] - centre)
    return f"{scale * centre:.1f} ±{scale * reach:.1f}"
