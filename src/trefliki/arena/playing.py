"""Playing the deals of matches, on several threads where only our own code runs.

Deals come in *portions*, for each of which luck is fitted and totals are taken. A portion is played
in *pieces*, which the threads share. How it is cut depends on the agents and never on the threads,
so a result is the same for any number of them.
"""

import itertools
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.arena.luck.adjustment import LuckAdjustment
from trefliki.arena.luck.regression import RawScores
from trefliki.arena.match import Match, play_deals, portions
from trefliki.arena.regret import Regret
from trefliki.arena.statistics import Scores
from trefliki.arrays import Ints
from trefliki.rules.deciders import ASK_CHOICES
from trefliki.system.threads import in_order

# The most games of a piece: enough that Python's share is small, and few enough to share out.
_GAMES_WITH_DEEP_SEARCH = 32
_GAMES_WITH_JUDGES = 256  # Who look one throw ahead, for a move, for the luck or for the regret.
_GAMES_WITH_NETWORKS = 1024
_GAMES_WITH_BASELINES = 2048


class Measures(NamedTuple):
    """What is measured in a match, beside who won."""

    luck: LuckAdjustment | None = None
    scores_everyone: bool = False  # Luck is measured for the opponents too.
    regret_by: Judge | None = None  # The judge of the agent's regret.


class Portion(NamedTuple):
    match: Match
    numbers: range  # Of its deals.
    measures: Measures


class Played(NamedTuple):
    """What is kept of some deals of one match. Entrants count clockwise from the agent."""

    winners: Ints  # (deals, seats): the entrant who won with the agent in each seat.
    forfeiters: Ints  # Likewise the one who forfeited the game, or -1.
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
            forfeiters=np.concatenate([piece.forfeiters for piece in pieces]),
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
    portion: Portion
    numbers: range
    threads: int  # That share each of its batches.


def play_portions(
    work: Iterable[Portion], threads: int, on_deals: Callable[[int], None] = lambda deals: None
) -> Generator[Played, None, None]:
    """One result for each portion, in order. `on_deals` hears of every few deals that are done."""
    for has_users_code, some in itertools.groupby(work, _has_users_code):
        # A user's code stays on the caller's thread. Our agents beside it still share each batch.
        for_pieces, for_batches = (1, threads) if has_users_code else (threads, 1)
        pieces = (piece for portion in some for piece in _pieces(portion, for_batches))
        finished: list[Played] = []
        with closing(in_order(_play, pieces, for_pieces)) as results:
            for piece, played in results:
                finished.append(played)
                on_deals(len(piece.numbers))
                if piece.numbers.stop == piece.portion.numbers.stop:
                    yield Played.joined(finished)
                    finished = []


def perfect_opponent(match: Match) -> Judge | None:
    opponent = match.seated[1]
    return opponent if isinstance(opponent, Judge) and opponent.is_exact else None


def _has_users_code(portion: Portion) -> bool:
    match, _, measures = portion
    judges = [measures.luck.judge] if measures.luck else []
    has_own_starts = match.starts is not None and match.starts.is_users_code
    return has_own_starts or any(agent.is_users_code for agent in (*match.seated, *judges))


def _pieces(portion: Portion, threads: int) -> Iterator[_Piece]:
    count = 1  # A user's agent gets batches as large as the portion.
    if not _has_users_code(portion):
        games = len(portion.numbers) * portion.match.rules.players
        while games > count * _games_a_piece(portion):
            count *= 2  # So that 2, 4 or 8 threads finish together.
    for some in portions(portion.numbers, math.ceil(len(portion.numbers) / count)):
        yield _Piece(portion, some, threads)


def _games_a_piece(portion: Portion) -> int:
    match, _, measures = portion
    judges = [measures.regret_by] if measures.regret_by else []
    lookahead = max(agent.lookahead for agent in (*match.seated, *judges))
    if lookahead > 1:
        return _GAMES_WITH_DEEP_SEARCH
    if lookahead or measures.luck:
        return _GAMES_WITH_JUDGES
    if any(agent.decider == ASK_CHOICES for agent in match.seated):
        return _GAMES_WITH_NETWORKS
    return _GAMES_WITH_BASELINES


def _play(piece: _Piece) -> tuple[_Piece, Played]:
    match, _, (luck, scores_everyone, regret_by) = piece.portion
    deals = play_deals(match, piece.numbers, piece.threads, keeps_history=bool(luck or regret_by))
    entrants = match.rules.players if scores_everyone else 1
    return piece, Played(
        winners=deals.winners(),
        forfeiters=deals.forfeiters(),
        luck=luck.scores_by_entrant(deals, entrants) if luck else [],
        throws=int(deals.batch.throws.sum()),
        captures=deals.own_and_others(deals.batch.captures()),
        illegal_answers=deals.own_and_others(deals.lineup.illegal_answers),
        regret=Regret.of(deals, regret_by) if regret_by else Regret(),
    )
