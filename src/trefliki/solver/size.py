"""How large a game is, and whether it can be solved."""

import itertools
from math import comb

from trefliki.errors import RulesError
from trefliki.rules.board import HOME_SQUARES, TRACK_SQUARES
from trefliki.rules.options import Rules, checked_rules, describe
from trefliki.solver.layout import MOST_PAWNS_IN_32_BITS


def count_states(rules: Rules) -> int:
    """The placements of an unfinished game, with a given player about to throw.

    Args:
        rules: Any options, for any number of players.
    """
    rules = checked_rules(rules)
    pawns = rules.pawns
    states = 0
    for by_player in itertools.product(range(pawns + 1), repeat=rules.players):
        ways = 1
        free = TRACK_SQUARES
        for on_track in by_player:
            ways *= comb(free, on_track) * _ways_off_the_track(pawns - on_track, pawns)
            free -= on_track
        states += ways
    return states


def _ways_off_the_track(off_track: int, pawns: int) -> int:
    """How so many of a player's pawns can be in the yard and the home, without all being home."""
    most_at_home = min(off_track, pawns - 1)
    return sum(comb(HOME_SQUARES, home) for home in range(most_at_home + 1))


def as_good(rules: Rules) -> float:
    """A move that the table puts no more than this behind the best may be the best."""
    return 1e-6 if rules.pawns <= MOST_PAWNS_IN_32_BITS else 5e-5


def solvable(rules: Rules) -> bool:
    """Whether the solver takes a game: two players, by any rules.

    Args:
        rules: The options of the game.
    """
    return checked_rules(rules).players == 2


def is_quickly_solved(rules: Rules) -> bool:
    """In a second or two. Three pawns take most of a minute, and 810 MB of the cache."""
    return solvable(rules) and rules.pawns <= 2


def refuse_unsolvable(rules: Rules) -> None:
    if not solvable(rules):
        raise RulesError(
            f"The game with {describe(rules)} has {count_states(rules):,} states, and is beyond "
            "the exact solver, which takes two players. Choose --players 2, or in Python "
            "Rules(players=2)."
        )
