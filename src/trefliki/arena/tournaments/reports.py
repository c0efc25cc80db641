"""A tournament's results as files: JSON, two tables and a plot."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from trefliki.arena.results import Evaluation
from trefliki.arena.tournaments.standings import RESULTS_FILE, Standings, ranked_table, title_of
from trefliki.errors import MissingExtraError
from trefliki.inputs.messages import printable
from trefliki.rules.options import describe
from trefliki.rules.rules import fair_share
from trefliki.storage.files import write_whole
from trefliki.storage.folders import unless_open, write_csv
from trefliki.system.extras import require

_RATINGS_FILE = "ratings.csv"
_MATCHES_FILE = "matches.csv"
_PLOT_FILE = "results.png"
REPORT_FILES = (RESULTS_FILE, _RATINGS_FILE, _MATCHES_FILE, _PLOT_FILE)

_LONGEST_LABEL = 28
_MOST_AGENTS_WITH_FIGURES = 40

Row = dict[str, object]  # By the column's heading.


def write_reports(standings: Standings, folder: Path) -> None:
    write_whole(folder / RESULTS_FILE, standings.to_json())
    _write_table(folder / _RATINGS_FILE, _rating_rows(standings))
    match_rows = [_match_row(match, standings.mixed) for match in standings.matches]
    _write_table(folder / _MATCHES_FILE, match_rows)

    try:
        require("plot", "The tournament's plot")
    except MissingExtraError as problem:
        warnings.warn(f"{problem} Then the same command only adds the plot.", stacklevel=2)
        return
    with unless_open():
        write_whole(folder / _PLOT_FILE, _plot(standings))


def _write_table(path: Path, rows: list[Row]) -> None:
    headings = list(rows[0])
    write_csv(path, [headings, *(row.values() for row in rows)])


def _rating_rows(standings: Standings) -> list[Row]:
    hashes = {agent.name: agent.sha256 for agent in standings.agents}
    return [
        {
            "agent": rating.name,
            "rating": rating.rating,
            **_interval_columns(rating.interval),
            "sha256": hashes[rating.name],
        }
        for rating in standings.ratings
    ]


def _match_row(match: Evaluation, is_mixed: bool) -> Row:
    row: Row = {
        "agent": match.agent.name,
        "against": match.against.name,
        "games": match.games,
        "wins": match.wins,
        "win_rate": match.win_rate,
        **_interval_columns(match.interval),
    }
    if luck := match.luck_adjusted:
        row["adjusted_win_rate"] = luck.win_rate
        row |= _interval_columns(luck.interval, prefix="adjusted_")
    if match.on_illegal:
        row["illegal_answers"] = match.illegal_answers
        row["opponent_illegal_answers"] = match.opponent_illegal_answers
    if is_mixed and match.wins_by_entrant:
        for seat, opponent in enumerate(match.opponents or [match.against], 1):
            row[f"opponent_{seat}"] = opponent.name
            row[f"opponent_{seat}_wins"] = match.wins_by_entrant[seat]
    return row | {"rules": describe(match.rules), "seed": match.seed, "version": match.version}


def _interval_columns(interval: tuple[float, float], prefix: str = "") -> Row:
    low, high = interval
    return {f"{prefix}low": low, f"{prefix}high": high}


def _plot(standings: Standings) -> bytes:
    """The ratings on the left, and the cross table on the right, as a PNG."""
    from matplotlib.figure import Figure

    count = len(standings.agents)
    inches_wide = min(6.5 + 0.8 * count, 40)
    inches_high = min(2.4 + 0.5 * count, 25)
    figure = Figure((inches_wide, inches_high), layout="constrained")
    figure.suptitle(title_of(standings), wrap=True)

    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(4.5, 0.8 * count + 1))
    labels = [printable(rating.name, _LONGEST_LABEL) for rating in standings.ratings]
    _draw_ratings(left, standings, labels)
    _draw_cross_table(right, standings, labels)

    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    return picture.getvalue()


def _draw_ratings(axes: Any, standings: Standings, labels: list[str]) -> None:
    places = range(len(labels))
    ratings = np.array([rating.rating for rating in standings.ratings])
    _, highs = np.transpose([rating.interval for rating in standings.ratings])
    axes.errorbar(ratings, places, xerr=highs - ratings, fmt="o", markersize=4, capsize=4)
    axes.set_yticks(places, labels, parse_math=False)
    axes.set_title("Rating (Elo), with 95% interval", fontsize=10)
    axes.grid(alpha=0.3)


def _draw_cross_table(axes: Any, standings: Standings, labels: list[str]) -> None:
    fair = fair_share(standings.rules)
    cells = ranked_table(standings)
    rates = np.array([[cell.win_rate if cell else fair for cell in row] for row in cells])
    reach = 1.6 * max(abs(rates - fair).max(), 0.05)  # Paler colours keep the figures legible.
    axes.imshow(rates, cmap="RdBu", vmin=fair - reach, vmax=fair + reach, aspect="auto")

    if len(labels) <= _MOST_AGENTS_WITH_FIGURES:
        for (row, column), rate in np.ndenumerate(rates):
            if row != column:
                axes.text(column, row, f"{rate:.1%}", ha="center", va="center", fontsize=9)
    axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right", parse_math=False)
    relation = "beside" if standings.mixed else "against"
    axes.set_title(f"Row's wins {relation} column (fair: {fair:.0%})", fontsize=10)
