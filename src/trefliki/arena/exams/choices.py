"""What an exam is made of: every choice in some games that a judge played against itself."""

from functools import partial
from typing import NamedTuple

import numpy as np

from trefliki.agents.agent import SeatedAgent, best_legal
from trefliki.agents.judge import Judge
from trefliki.agents.lineup import Lineup
from trefliki.arrays import Doubles, Ints
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import numbered_games
from trefliki.game.tree import joined
from trefliki.rules.board import ACTIONS
from trefliki.rules.dice import seed_key
from trefliki.rules.options import Rules
from trefliki.system.progress import progress_bar
from trefliki.system.threads import in_portions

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
    at_once, threads = (games, 1) if judge.is_users_code else (games // _PORTIONS, threads)
    with progress_bar(f"{games:,} games of {judge.name}", games, progress) as report:
        return _joined(in_portions(partial(_play, judge, rules), games, at_once, threads, report))


class _Noting(SeatedAgent):
    """The search that picks a move also gives the answers, which a match would throw away."""

    def __init__(self, judge: Judge) -> None:
        self.name = judge.name
        self.noted: list[Choices] = []  # With game ids in the place of the games' numbers.
        self._judge = judge

    def choose(self, positions: Positions) -> Ints:
        chances = self._judge.own_chances_after(positions).astype(np.float64)
        self.noted.append(Choices(positions, chances, positions.game_ids))
        return best_legal(chances, positions.action_masks())


def _play(judge: Judge, rules: Rules, numbers: range) -> Choices:
    # No training draws its dice from this key.
    batch, _ = numbered_games(rules, seed_key(VERSION, "exam"), np.array(numbers, np.int64))
    player = _Noting(judge)
    Lineup(batch).play_out([player] * rules.players, first_seats=np.zeros(len(batch), np.int64))

    nothing = batch.slots[:0]  # With one pawn there never is a choice.
    choices = _joined([Choices(batch[nothing], np.empty((0, ACTIONS)), nothing), *player.noted])
    games = numbers.start + np.searchsorted(batch.game_ids, choices.games)
    return choices._replace(games=games).part(np.argsort(games, kind="stable"))


def _joined(parts: list[Choices]) -> Choices:
    return Choices(
        positions=joined([part.positions for part in parts]),
        move_chances=np.concatenate([part.move_chances for part in parts]),
        games=np.concatenate([part.games for part in parts]),
    )
