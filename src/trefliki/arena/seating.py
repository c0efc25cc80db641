"""From a match's options and agents to its games, as `evaluate` and `compare` play them."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.loading import seat_specs
from trefliki.arena.entrants import Entry, enter_all, with_first_numbered
from trefliki.arena.match import Match, match_key, portions
from trefliki.arena.options import MatchOptions
from trefliki.arena.playing import Measures, Played, Portion, play_portions
from trefliki.arena.statistics import deals_needed
from trefliki.rules.dice import seed_key
from trefliki.system.progress import progress_bar
from trefliki.system.threads import limited_threads

_SMALLEST_PILOT = 100
_LARGEST_PILOT = 100 * 2**8


def enter_table(
    agents: Sequence[AgentSpec], against: AgentSpec, observation: Any, options: MatchOptions
) -> tuple[list[Entry], list[Entry]]:
    """The agents that are measured, and an opponent for every other seat."""
    rules = options.rules
    specs = [*agents, *seat_specs(against, rules)]
    entries = with_first_numbered(enter_all(specs, rules, observation))
    opponents = entries[len(agents) :]
    if len(opponents) == 1:
        opponents *= rules.players - 1
    return entries[: len(agents)], opponents


def prepare(agents: Sequence[SeatedAgent], options: MatchOptions) -> None:
    """Before any thread plays, since it may solve a table, with a progress bar of its own."""
    with limited_threads(options.threads):
        for agent in agents:
            agent.prepare(options.rules)
        judge = options.luck.judge if options.luck else None
        # One of our networks would only give notice of other rules, which do luck no harm.
        if judge and (judge.is_exact or judge.is_users_code):
            judge.prepare(options.rules)


def match_of(clockwise: Sequence[SeatedAgent], seed: int, options: MatchOptions) -> Match:
    """That of the first agent against the others."""
    prepare(clockwise, options)
    key = match_key(seed)
    return Match(tuple(clockwise), options.rules, key, options.starts, options.on_illegal)


def play_matches(
    matches: Sequence[Match], measures: Measures, options: MatchOptions
) -> Generator[Played, None, None]:
    """Play the same deals of some matches: a portion of each, and then the next of each."""
    deals = options.deals
    if options.half_width:
        deals = _deals_for_precision(matches, options.half_width, options)

    work = (Portion(match, some, measures) for some in portions(range(deals)) for match in matches)
    title = f"{deals * options.rules.players:,} games"
    with progress_bar(title, deals * len(matches), options.progress) as report:
        yield from play_portions(work, options.threads, report.advance)


def _deals_for_precision(matches: Sequence[Match], half_width: float, options: MatchOptions) -> int:
    """For the win rate of one match, or the difference between those of two.

    Stopping once the interval looks narrow enough would favour lucky streaks. A pilot match with
    dice of its own settles the number in advance, and is then thrown away.
    """
    # Pilots share their dice where their matches do.
    keys = [seed_key(options.seed, "pilot") + (match.key != matches[0].key) for match in matches]
    pilots = [
        replace(match.renewed(), key=key, folder=None)
        for match, key in zip(matches, keys, strict=True)
    ]
    played_by_pilot: list[list[Played]] = [[] for _ in pilots]
    to_play = range(_SMALLEST_PILOT)
    with progress_bar("Pilot match", 1, options.progress) as report:
        while True:
            for pilot, played in zip(pilots, played_by_pilot, strict=True):
                work = (Portion(pilot, some, Measures(options.luck)) for some in portions(to_play))
                played += play_portions(work, options.threads)
            first, *second = (Played.joined(played).scores() for played in played_by_pilot)
            needed = deals_needed(first - second[0] if second else first, half_width)

            # A larger pilot needs a smaller margin, which pays up to about a tenth of the match.
            enough = min(needed / 12, _LARGEST_PILOT)
            report(min(to_play.stop / enough, 1))
            if to_play.stop >= enough:
                return needed
            to_play = range(to_play.stop, 2 * to_play.stop)
