"""How many games an interval needs.

Stopping once the interval looks narrow enough would favour lucky streaks. A pilot match with dice
of its own settles the number in advance, and is then thrown away.
"""

from collections.abc import Sequence
from dataclasses import replace

from trefliki.arena.match import Match, portions
from trefliki.arena.playing import Played, Portion, Referee
from trefliki.arena.statistics import deals_needed
from trefliki.rules.dice import seed_key
from trefliki.system.progress import progress_bar

_SMALLEST_PILOT = 100
_LARGEST_PILOT = 100 * 2**8


def deals_for_precision(
    matches: Sequence[Match], half_width: float, seed: int, referee: Referee, progress: bool
) -> int:
    """For the win rate of one match, or the difference between those of two."""
    pilots = [replace(match, key=seed_key(seed, "pilot")) for match in matches]
    played_by_pilot: list[list[Played]] = [[] for _ in pilots]
    to_play = range(_SMALLEST_PILOT)
    with progress_bar("Pilot match", 1, progress) as report:
        while True:
            for pilot, played in zip(pilots, played_by_pilot, strict=True):
                played += referee.played(Portion(pilot, some) for some in portions(to_play))
            first, *second = (Played.joined(played).scores() for played in played_by_pilot)
            needed = deals_needed(first - second[0] if second else first, half_width)

            # A larger pilot needs a smaller margin, which pays up to about a tenth of the match.
            enough = min(needed / 12, _LARGEST_PILOT)
            report(min(to_play.stop / enough, 1))
            if to_play.stop >= enough:
                return needed
            to_play = range(to_play.stop, 2 * to_play.stop)
