"""Playing the deals of matches, on several threads where only our own code runs.

Deals come in *portions*, for each of which luck is fitted and totals are taken. A portion is played
in *pieces*, which the threads share. How it is cut depends on the agents and never on the threads,
so a result is the same for any number of them.
"""

import itertools
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trefliki.agents.baseline import Baseline
from trefliki.agents.judge import Judge
from trefliki.arena.entrants import may_share_threads
from trefliki.arena.luck.adjustment import LuckAdjustment
from trefliki.arena.luck.regression import RawScores
from trefliki.arena.match import Deals, Match, portions
from trefliki.arena.regret import Regret
from trefliki.arena.statistics import Scores
from trefliki.arrays import Ints
from trefliki.system.threads import in_order

# The most games of a piece: enough that Python's share is small, and few enough to share out.
_GAMES_WITH_DEEP_SEARCH = 32
_GAMES_WITH_JUDGES = 256  # Who look one throw ahead, for a move or for the luck.
_GAMES_WITH_NETWORKS = 1024
_GAMES_WITH_BASELINES = 2048


class Portion(NamedTuple):
    match: Match
    numbers: range  # Of its deals.


class Played(NamedTuple):
    """What is kept of some deals of one match. Entrants count clockwise from the agent."""

    winners: Ints  # (deals, seats): the entrant who won with the agent in each seat.
    luck: list[RawScores]  # Of each entrant whose luck was measured.
    throws: int
    captures: Ints  # The agent's, and those of all its opponents.
    illegal_answers: Ints  # Likewise.
    regret: Regret

    @classmethod
    def joined(cls, pieces: Sequence["Played"]) -> "Played":
        if len(pieces) == 1:
            return pieces[0]
        luck_by_entrant = zip(*(piece.luck for piece in pieces), strict=True)
        return cls(
            winners=np.concatenate([piece.winners for piece in pieces]),
            luck=[RawScores.joined(parts) for parts in luck_by_entrant],
            throws=sum(piece.throws for piece in pieces),
            captures=np.sum([piece.captures for piece in pieces], axis=0),
            illegal_answers=np.sum([piece.illegal_answers for piece in pieces], axis=0),
            regret=sum((piece.regret for piece in pieces), Regret()),
        )

    def wins(self, entrant: int = 0) -> Scores:
        return np.where(self.winners == entrant, 1.0, 0.0)

    def scores(self, entrant: int = 0) -> Scores:
        """The wins, without their luck if that was measured."""
        return self.luck[entrant].corrected() if self.luck else self.wins(entrant)


class _Piece(NamedTuple):
    match: Match
    numbers: range
    is_last: bool  # Of its portion.


@dataclass(frozen=True)
class Referee:
    """Has portions played, and says what is measured in them."""

    threads: int
    luck: LuckAdjustment | None = None
    scores_everyone: bool = False  # Luck is measured for the opponents too.
    measures_regret: bool = False  # Where the opponent is perfect.
    folder: Path | None = None  # For the games' records.

    def played(
        self, work: Iterable[Portion], on_deals: Callable[[int], None] = lambda deals: None
    ) -> Generator[Played, None, None]:
        """One for each portion, in order. `on_deals` hears of every few deals that are done."""
        for is_ours, some in itertools.groupby(work, lambda portion: self.is_ours(portion.match)):
            pieces = itertools.chain.from_iterable(map(self._pieces, some))
            finished: list[Played] = []
            with closing(in_order(self._play, pieces, self.threads if is_ours else 1)) as results:
                for piece, played in results:
                    finished.append(played)
                    on_deals(len(piece.numbers))
                    if piece.is_last:
                        yield Played.joined(finished)
                        finished = []

    def is_ours(self, match: Match) -> bool:
        """Whether no code of a user's runs in a match, not even for its starts or its judge."""
        judges = [self.luck.judge] if self.luck else []
        has_own_starts = match.starts is not None and match.starts.is_users_code
        return may_share_threads(*match.seated, *judges) and not has_own_starts

    def _pieces(self, portion: Portion) -> Iterator[_Piece]:
        match, numbers = portion
        count = 1  # A user's agent gets batches as large as the portion.
        if self.is_ours(match):
            games = len(numbers) * match.rules.players
            while games > count * self._games_a_piece(match):
                count *= 2  # So that 2, 4 or 8 threads finish together.
        for some in portions(numbers, math.ceil(len(numbers) / count)):
            yield _Piece(match, some, some.stop == numbers.stop)

    def _games_a_piece(self, match: Match) -> int:
        lookahead = max(getattr(agent, "lookahead", 0) for agent in match.seated)
        if lookahead > 1:
            return _GAMES_WITH_DEEP_SEARCH
        if lookahead or self.luck:
            return _GAMES_WITH_JUDGES
        if all(isinstance(agent, Baseline) for agent in match.seated):
            return _GAMES_WITH_BASELINES
        return _GAMES_WITH_NETWORKS

    def _play(self, piece: _Piece) -> tuple[_Piece, Played]:
        match = piece.match
        perfect = _perfect_opponent(match) if self.measures_regret else None
        # Beside a user's code, our compiled agents can still share each batch among the threads.
        threads = 1 if self.is_ours(match) else self.threads
        deals = Deals(match, piece.numbers, bool(self.luck or perfect), self.folder, threads)

        entrants = match.rules.players if self.scores_everyone else 1
        return piece, Played(
            winners=deals.winners(),
            luck=self.luck.scores_by_entrant(deals, entrants) if self.luck else [],
            throws=int(deals.batch.throws.sum()),
            captures=np.array(deals.own_and_others(deals.batch.captures())),
            illegal_answers=np.array(deals.illegal_answers),
            regret=Regret.of(deals, perfect) if perfect else Regret(),
        )


def _perfect_opponent(match: Match) -> Judge | None:
    opponent = match.against[0]
    return opponent if isinstance(opponent, Judge) and opponent.is_exact else None
