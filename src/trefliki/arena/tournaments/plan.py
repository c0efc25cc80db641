"""What a tournament is to play: who sits at which table, and in which parts."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from trefliki.arena.entrants import Entrant
from trefliki.arena.match import portions, tournament_match_seed
from trefliki.errors import ArgumentError
from trefliki.rules.options import Rules

# The numbers of a match's agents: the one that is measured, and then its opponents clockwise. A
# single opponent takes all the other seats.
Seating = tuple[int, ...]

MOST_AGENTS = 256  # More would give a file of results that is too large to read.
_MOST_MATCHES = MOST_AGENTS * (MOST_AGENTS - 1)
_FEWEST_DEALS_A_PART = 1024
_MOST_PARTS_A_MATCH = 64


@dataclass(frozen=True)
class Part:
    """Some deals of one match. It is what a worker plays, and what a folder keeps."""

    agent: int
    against: int
    start: int
    stop: int
    others: tuple[int, ...] | None = None  # The further opponents at a mixed table.

    @property
    def seating(self) -> Seating:
        return self.agent, self.against, *(self.others or ())

    @property
    def numbers(self) -> range:
        return range(self.start, self.stop)


@dataclass(frozen=True)
class Plan:
    """Everything that decides a tournament's result."""

    agents: tuple[Entrant, ...]
    rules: Rules
    seed: int
    games: int  # At each table.
    observation: str
    judge: Entrant | None = None
    version: str = "0.1.0"  # Which did not say.
    mixed: bool = False
    on_illegal: str | None = None  # None if an illegal answer raises.

    def parts(self) -> list[Part]:
        parts = []
        for (agent, against, *others), deals in self._matches():
            size = max(_FEWEST_DEALS_A_PART, math.ceil(deals / _MOST_PARTS_A_MATCH))
            for some in portions(range(deals), size):
                parts.append(Part(agent, against, some.start, some.stop, tuple(others) or None))
        return parts

    def seed_of(self, seating: Seating) -> int:
        """Each match has dice of its own."""
        return tournament_match_seed(self.seed, " ".join(map(str, seating)))

    def _matches(self) -> Iterator[tuple[Seating, int]]:
        """Each seating, and its number of deals."""
        agents = range(len(self.agents))
        players = self.rules.players
        deals = self.games // players
        if not self.mixed:
            # With two players, one match tells both sides' results.
            pairs = itertools.combinations if players == 2 else itertools.permutations
            yield from ((pair, deals) for pair in pairs(agents, 2))
            return

        # A deal moves everyone round the table and keeps their neighbours. So the orders in which
        # they can sit take turns at the deals, and the next table goes on where this one stopped.
        turn = 0
        for first, *others in itertools.combinations(agents, players):
            orders = list(itertools.permutations(others))
            for number, order in enumerate(orders):
                own_deals = range((number - turn) % len(orders), deals, len(orders))
                yield (first, *order), len(own_deals)
            turn += deals


def check_mixed_tables(agents: int, players: int) -> None:
    """Refuse a number of agents that cannot fill mixed tables, or that would fill too many."""
    if agents < players:
        raise ArgumentError(
            f"Mixed tables of {players} players need at least {players} agents, and there are "
            f"{agents}. Add agents, seat fewer players, or leave out mixed."
        )
    if _mixed_matches(agents, players) > _MOST_MATCHES:
        most = max(n for n in range(agents) if _mixed_matches(n, players) <= _MOST_MATCHES)
        raise ArgumentError(
            f"{agents} agents would sit at {math.comb(agents, players):,} mixed tables. With "
            f"{players} players, list at most {most} agents, or leave out mixed."
        )


def _mixed_matches(agents: int, players: int) -> int:
    return math.perm(agents, players) // players
