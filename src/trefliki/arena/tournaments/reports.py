"""A tournament's results as files: JSON, two tables and a plot."""

import io
import warnings
from pathlib import Path

from trefliki.arena.tournaments.standings import RESULTS_FILE, Standings
from trefliki.errors import MissingExtraError
from trefliki.game.options import describe
from trefliki.game.rules import fair_share
from trefliki.storage.files import write_whole
from trefliki.storage.folders import unless_open, write_csv
from trefliki.support.extras import require
from trefliki.support.messages import printable

REPORT_FILES = _RATINGS, _MATCHES, _PLOT = "ratings.csv", "matches.csv", "results.png"
_LONGEST_LABEL = 28


def write_reports(standings: Standings, folder: Path) -> None:
    write_whole(folder / RESULTS_FILE, standings.to_json())
    hashes = {agent.name: agent.sha256 for agent in standings.agents}
    ratings = [(r.name, r.rating, *r.interval, hashes[r.name]) for r in standings.ratings]
    write_csv(folder / _RATINGS, [("agent", "rating", "low", "high", "sha256"), *ratings])
    write_csv(folder / _MATCHES, _match_rows(standings))
    try:
        require("plot", "The tournament's plot")
    except MissingExtraError as problem:
        warnings.warn(f"{problem} Then the same command only adds the plot.", stacklevel=2)
    else:
        with unless_open():
            write_whole(folder / _PLOT, _plot(standings))


def _match_rows(standings: Standings) -> list[list[object]]:
    header = ["agent", "against", "games", "wins", "win_rate", "low", "high"]
    if standings.judge:
        header += ["adjusted_win_rate", "adjusted_low", "adjusted_high"]
    rows: list[list[object]] = [[*header, "rules", "seed", "version"]]
    for match in standings.matches:
        row = [match.agent.name, match.against.name, match.games, match.wins, match.win_rate]
        row += match.interval
        if luck := match.luck_adjusted:
            row += [luck.win_rate, *luck.interval]
        rows.append([*row, describe(match.rules), match.seed, match.version])
    return rows


def _plot(standings: Standings) -> bytes:
    from matplotlib.figure import Figure

    count, fair = len(standings.agents), fair_share(standings.rules)
    names = [agent.name for agent in standings.agents]
    order = [names.index(rating.name) for rating in standings.ratings]
    labels = [printable(rating.name, _LONGEST_LABEL) for rating in standings.ratings]
    figure = Figure((min(6.5 + 0.8 * count, 40), min(2.4 + 0.5 * count, 25)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(4.5, 0.8 * count + 1))

    ratings = [rating.rating for rating in standings.ratings]
    reach = [rating.interval[1] - rating.rating for rating in standings.ratings]
    left.errorbar(ratings, range(count), xerr=reach, fmt="o", markersize=4, capsize=4)
    left.set_yticks(range(count), labels, parse_math=False)
    left.set_title("Rating (Elo), with 95% interval", fontsize=10)
    left.grid(alpha=0.3)

    cells = [[standings.cross_table[row][column] for column in order] for row in order]
    leads = [[cell.win_rate - fair if cell else 0 for cell in row] for row in cells]
    widest = 1.6 * max(0.05, *(abs(lead) for row in leads for lead in row))  # Keeps text legible.
    right.imshow(leads, cmap="RdBu", vmin=-widest, vmax=widest, aspect="auto")
    for y, row in enumerate(cells):
        for x, cell in enumerate(row):
            if cell and count <= 40:
                right.text(x, y, f"{cell.win_rate:.1%}", ha="center", va="center", fontsize=9)
    right.set_xticks(range(count), labels, rotation=30, ha="right", parse_math=False)
    right.set_title(f"Row's wins against column (fair: {fair:.0%})", fontsize=10)

    adjusted = ", luck-adjusted" if standings.judge else ""
    title = f"{describe(standings.rules)}; {standings.games:,} games a match{adjusted}"
    figure.suptitle(title, wrap=True)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    return picture.getvalue()
