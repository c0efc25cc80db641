"""What an exam is made of: every choice in some games that a judge played against itself."""

from functools import partial
from typing import NamedTuple

import numpy as np

from trefliki.agents.agent import best_legal
from trefliki.agents.judge import Judge
from trefliki.arena.exams.workload import in_portions
from trefliki.arrays import Doubles, Ints
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import SeatedBatch
from trefliki.game.tree import joined
from trefliki.rules.deciders import ASK_CHOICES
from trefliki.rules.dice import seed_key
from trefliki.rules.options import Rules

VERSION = 1  # It fixes the dice, the numbers of games, and the order of the positions.
EXACT_GAMES = 1500
_ESTIMATED_GAMES = 300  # A search is far slower than a table.
_PORTIONS = 10


class Choices(NamedTuple):
    """An entry for each move in which there was a choice."""

    positions: Positions
    move_chances: Doubles  # (n, 4): the mover's, with NaN where masked.
    games: Ints

    def part(self, places: Ints | slice) -> "Choices":
        return Choices(self.positions[places], self.move_chances[places], self.games[places])


def games_of(is_exact: bool) -> int:
    """How many games a judge plays for an exam."""
    return EXACT_GAMES if is_exact else _ESTIMATED_GAMES


def play_games(judge: Judge, rules: Rules, threads: int, progress: bool) -> Choices:
    """The judge's choices, game by game."""
    games = games_of(judge.is_exact)
    at_once = games if judge.is_users_code else games // _PORTIONS
    title = f"{games:,} games of {judge.name}"
    parts = in_portions(
        partial(_play, judge, rules), games, at_once, judge, threads, title, progress
    )
    return _joined(parts)


def _play(judge: Judge, rules: Rules, numbers: range) -> Choices:
    """The search that picks a move also gives the answers, which a match would throw away."""
    batch = SeatedBatch(rules, len(numbers))
    # No training draws its dice from this key.
    batch.deal_numbered(batch.slots, seed_key(VERSION, "exam"), batch.slots + numbers.start)
    batch.seat(batch.slots, batch.decider_words(np.full((len(batch), rules.players), ASK_CHOICES)))
    batch.advance(batch.slots)

    rounds = [_no_choices(batch)]
    while not batch.over.all():
        running = np.flatnonzero(~batch.over)
        positions = batch.for_movers(running)
        chances = judge.own_chances_after(positions).astype(np.float64)
        rounds.append(Choices(positions, chances, running + numbers.start))
        batch.advance(running, best_legal(chances, positions.action_masks()))

    choices = _joined(rounds)
    return choices.part(np.argsort(choices.games, kind="stable"))


def _no_choices(batch: SeatedBatch) -> Choices:
    """With one pawn there never is a choice."""
    nothing = batch.slots[:0]
    positions = batch.for_movers(nothing)
    return Choices(positions, np.empty(positions.action_masks().shape), nothing)


def _joined(parts: list[Choices]) -> Choices:
    return Choices(
        positions=joined([part.positions for part in parts]),
        move_chances=np.concatenate([part.move_chances for part in parts]),
        games=np.concatenate([part.games for part in parts]),
    )
