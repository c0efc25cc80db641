"""How large a game is, and whether it can be solved."""

import itertools
from math import comb

from trefliki.errors import RulesError
from trefliki.game.board import HOME_SQUARES, TRACK_SQUARES
from trefliki.game.options import Rules, checked_rules, describe, packed
from trefliki.solver.layout import MOST_PAWNS_IN_32_BITS


def count_states(rules: Rules) -> int:
    """The placements of an unfinished game, with a given player about to throw."""
    pawns = packed(rules).pawns
    homes = [
        sum(comb(HOME_SQUARES, home) for home in range(min(pawns - on_track + 1, pawns)))
        for on_track in range(pawns + 1)
    ]
    states = 0
    for on_track in itertools.product(range(pawns + 1), repeat=rules.players):
        ways, free = 1, TRACK_SQUARES
        for placed in on_track:
            ways *= comb(free, placed) * homes[placed]
            free -= placed
        states += ways
    return states


def as_good(rules: Rules) -> float:
    """A move that the table puts no more than this behind the best may be the best."""
    return 1e-6 if rules.pawns <= MOST_PAWNS_IN_32_BITS else 5e-5


def solvable(rules: Rules) -> bool:
    """Whether the solver takes a game: two players, by any rules."""
    return checked_rules(rules).players == 2


def refuse_unsolvable(rules: Rules) -> None:
    if not solvable(rules):
        raise RulesError(
            f"The game with {describe(rules)} has {count_states(rules):,} states, and is beyond "
            "the exact solver, which takes two players. Choose --players 2, or in Python "
            "Rules(players=2)."
        )
