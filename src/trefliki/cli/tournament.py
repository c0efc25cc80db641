"""`trefliki tournament`"""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trefliki.cli.options import Adjusted, Encoding, Games, Json, Scheduler, Seed, with_rules
from trefliki.game.options import Rules, describe

if TYPE_CHECKING:
    from trefliki.arena import Standings


@with_rules()
def command(
    agents: Annotated[list[str], typer.Argument(help="Two or more agents, as for eval.")],
    rules: Rules,
    games: Games = None,
    seed: Seed = 0,
    luck_adjusted: Adjusted = False,
    out: Annotated[
        Path | None,
        typer.Option(help="A folder for JSON, CSV and a plot. A tournament carries on from it."),
    ] = None,
    scheduler: Scheduler = None,
    observation: Encoding = "features",
    json: Json = False,
) -> None:
    """Play a round robin, rate the agents, and say which differences are real."""
    from trefliki.arena import tournament

    # Whatever a user's policy prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr):
        standings = tournament(
            agents,
            rules=rules,
            games=games,
            seed=seed,
            luck_adjusted=luck_adjusted,
            out=out,
            scheduler=scheduler,
            observation=observation,
            progress=True,
        )
    print(standings.to_json().rstrip() if json else "\n".join(_lines(standings)))
    if not json:
        print(f"\nThe results are in {out}" if out else "\nAdd --out DIR for JSON, CSV and a plot.")


def _lines(standings: "Standings") -> Iterator[str]:
    adjusted = ", luck-adjusted" if standings.judge else ""
    yield (
        f"{describe(standings.rules)}, {standings.games:,} games a match, "
        f"seed {standings.seed}{adjusted}\n"
    )
    names = [agent.name for agent in standings.agents]
    order = [names.index(rating.name) for rating in standings.ratings]
    width = max(map(len, [*names, "Agent"]))
    columns = "".join(f"{f'against {place}':>13}" for place in range(1, len(order) + 1))
    yield f"    {'Agent':<{width}}{'Rating':>15}{columns}"
    for place, (row, rating) in enumerate(zip(order, standings.ratings, strict=True), 1):
        cells = (standings.cross_table[row][column] for column in order)
        rates = "".join(
            f"{_spread(cell.win_rate, cell.interval, 100) if cell else '-':>13}" for cell in cells
        )
        elo = _spread(rating.rating, rating.interval)
        yield f"{place:>2}  {rating.name:<{width}}{elo:>15}{rates}"
    yield (
        "\nRatings are Elo. Cells are the row's wins in percent against a table of the column's "
        f"agent;\nthe fair share is {100 / standings.rules.players:.1f}. Intervals are 95%.\n"
    )
    unsure = [pair for pair in standings.differences if not pair.significant]
    test = "(5% level, corrected for comparing every pair)"
    if not unsure:
        yield f"Every difference in rating is real {test}."
    else:
        yield f"These differences in rating could be chance {test}:"
        for pair in unsure:
            yield f"    {pair.better} over {pair.worse}, p = {pair.p_value:.2f}"
        if len(unsure) < len(standings.differences):
            yield "The others are real."


def _spread(centre: float, interval: tuple[float, float], scale: int = 1) -> str:
    reach = max(centre - interval[0], interval[1] - centre)
    return f"{scale * centre:.1f} ±{scale * reach:.1f}"
