"""How many games an interval needs.

Stopping once the interval looks narrow enough would favour lucky streaks. A pilot match with dice
of its own settles the number in advance, and is then thrown away.
"""

import numbers
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trefliki.arena.luck.corrections import Terms, corrected
from trefliki.arena.luck.luck import Luck
from trefliki.arena.match import Deals, Match, portions
from trefliki.arena.statistics import Scores, deals_needed
from trefliki.errors import ArgumentError
from trefliki.game.dice import seed_key
from trefliki.support.messages import shown
from trefliki.support.progress import progress_bar

FINEST, COARSEST = 0.001, 50
_SMALLEST_PILOT, _LARGEST_PILOT = 100, 100 * 2**8


def half_width_of(precision: object) -> float:
    is_number = isinstance(precision, numbers.Real) and not isinstance(precision, bool)
    if not (is_number and FINEST <= (points := float(precision)) <= COARSEST):  # type: ignore[arg-type]
        raise ArgumentError(
            f"precision must be from {FINEST} to {COARSEST} percentage points, such as 0.5, "
            f"not {shown(precision)}."
        )
    return points / 100


def deals_for_precision(
    matches: Sequence[Match], half_width: float, seed: int, luck: Luck | None, progress: bool
) -> int:
    """For the win rate of one match, or the difference between those of two."""
    pilots = [replace(match, key=seed_key(seed, "pilot")) for match in matches]
    played: list[list[tuple[Scores, Terms]]] = [[] for _ in pilots]
    done, size = 0, _SMALLEST_PILOT
    with progress_bar("Pilot match", 1, progress) as report:
        while True:
            for pilot, parts in zip(pilots, played, strict=True):
                parts += [
                    scores_of(Deals(pilot, some, bool(luck)), luck)
                    for some in portions(range(done, size))
                ]
            scores, *other = (
                corrected(*map(np.concatenate, zip(*parts, strict=True))) for parts in played
            )
            needed = deals_needed(scores - sum(other), half_width)
            # A larger pilot needs a smaller margin, which pays up to about a tenth of the match.
            enough = min(needed / 12, _LARGEST_PILOT)
            report(min(size / enough, 1))
            if size >= enough:
                return needed
            done, size = size, 2 * size


def scores_of(deals: Deals, luck: Luck | None) -> tuple[Scores, Terms]:
    """What `corrected` takes."""
    return luck.taken_out(deals) if luck else (deals.wins(), np.empty((*deals.wins().shape, 0)))
