"""A game gone through as backgammon programs do: the chances, the luck and the mistakes."""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.agents.hints import judge_at_hand
from trefliki.agents.judge import Chances, Judge
from trefliki.agents.loading import load_judge
from trefliki.engine.rows import POSITION_COLUMNS
from trefliki.engine.tree import best_by_throw, every_throw
from trefliki.errors import RecordError
from trefliki.game.game import Game, Throw, legal_moves, opening_of
from trefliki.game.options import Rules, packed, stored_options
from trefliki.game.positions import positions_of
from trefliki.game.records.record import Record
from trefliki.game.state import row_of
from trefliki.storage.files import PathLike
from trefliki.storage.versioned import header
from trefliki.support.arrays import Ints
from trefliki.support.messages import shown
from trefliki.view.tables import Summarised, Summary
from trefliki.view.words import move_words, throw_words, titles

_MISTAKES_SHOWN = 10
_SMALLEST_MISTAKE = 0.0005  # Any less would be shown as 0.0 points.


@dataclass(frozen=True)
class Mistake:
    """A move that was not the best."""

    throw: int  # Counted from 1, so `chances[throw]` of the analysis holds what it led to.
    played: Throw
    better: Throw
    cost: float  # The winning chances given away.


@dataclass(frozen=True)
class Analysis(Summarised):
    """What `analyse` finds. Chances are fractions of 1, with one for each player.

    Attributes:
        record: The game.
        judge: The agent whose chances these are. Those of `perfect` are exact.
        chances: Before the first throw, and then after each throw and its move.
        luck: What all the throws, the opponents' too, added to each player's chances.
        given_away: What each player's own moves cost, against the best ones.
        mistakes: The moves that cost 0.0005 or more, worst first.
    """

    record: Record
    judge: str
    chances: tuple[tuple[float, ...], ...] = field(repr=False)
    luck: tuple[float, ...]
    given_away: tuple[float, ...]
    mistakes: tuple[Mistake, ...] = field(repr=False)

    def to_json(self) -> str:
        """What `trefliki analyse --json` prints."""
        mistakes = [
            asdict(mistake)
            | {"played": mistake.played._asdict(), "better": mistake.better._asdict()}
            for mistake in self.mistakes
        ]
        return json.dumps(
            {
                **header("analysis"),
                "rules": stored_options(self.record.rules),
                "names": self.record.names,
                "winner": self.record.winner,
                "judge": self.judge,
                "luck": self.luck,
                "given_away": self.given_away,
                "mistakes": mistakes,
                "chances": self.chances,
            }
        )

    def _summary(self) -> Summary:
        record, rows = self.record, [["", "Luck", "Given away", "Mistakes", ""]]
        for player, title in enumerate(titles(record.rules, record.names)):
            mistakes = sum(mistake.played.player == player for mistake in self.mistakes)
            points = f"{100 * self.luck[player]:+.1f}", f"{100 * self.given_away[player]:.1f}"
            rows.append([title, *points, str(mistakes), "won" * (player == record.winner)])
        notes = [
            f"{100 * one.cost:5.1f}  at throw {one.throw}, "
            f"{throw_words(one.played, record.rules)}. Better: "
            f"{move_words(one.better, record.rules)}."
            for one in self.mistakes[:_MISTAKES_SHOWN]
        ]
        source = "exact" if self.judge == "perfect" else f"estimated by {self.judge}"
        title = f"Luck and costs are in percentage points of winning chances, {source}."
        return Summary(title, rows, ["The costliest mistakes:", *notes] if notes else [])

    def save_plot(self, path: PathLike) -> None:
        """Draw the chances, with the worst mistakes marked, to a .png, .svg or .pdf file."""
        from trefliki.view.plot import save_chances_plot

        marks = [(mistake.throw, mistake.played.player) for mistake in self.mistakes]
        save_chances_plot(path, self.record, self.chances, marks, self.judge)


def analyse(record: Record | PathLike, judge: AgentSpec = None) -> Analysis:
    """Go through a record, or the file that holds one.

    Args:
        record: A finished or an unfinished game.
        judge: An agent that knows winning chances: `"perfect"`, `"master"`, `"expert"` or a
            value network's file. By default the best that is at hand.
    """
    if isinstance(record, str | os.PathLike):
        record = Record.load(record)
    if not isinstance(record, Record):
        raise RecordError(f"Expected Record.of(game) or the path of a record, not {shown(record)}.")
    rules = record.rules
    agent = judge_at_hand(rules) if judge is None else load_judge(judge, rules)
    agent.prepare(rules)

    games = list(record.replay())
    by_face = _chances_by_face(agent, _turns(record, games[0]), rules)
    dice = np.array([throw.die for throw in record.throws], np.int64)
    expected, thrown = by_face.mean(axis=1), by_face[np.arange(len(dice)), dice - 1]

    chances, given_away, mistakes = np.vstack([expected[:1], thrown]), [0.0] * rules.players, []
    for number, game, by_action in _moves(agent, record, games):
        played = record.throws[number - 1]
        best = int(np.nanargmax(by_action[:, played.player]))
        chances[number] = by_action[played.action]
        cost = float(by_action[best, played.player] - chances[number, played.player])
        given_away[played.player] += cost
        if cost >= _SMALLEST_MISTAKE:
            mistakes.append(Mistake(number, played, legal_moves(game)[best], cost))
    return Analysis(
        record=record,
        judge=agent.name,
        chances=tuple(map(tuple, chances.tolist())),
        luck=tuple((thrown - expected[:-1]).sum(axis=0).tolist()),
        given_away=tuple(given_away),
        mistakes=tuple(sorted(mistakes, key=lambda mistake: -mistake.cost)),
    )


def _turns(record: Record, start: Game) -> Ints:
    """The turn before each throw, and the one that follows the last."""
    states = [opening_of(start)]
    for throw in record.throws:
        state = states[-1].throw(throw.die)
        states.append(state if throw.action is None else state.play(throw.action))
    return np.concatenate([row_of(state) for state in states])[:, :POSITION_COLUMNS].copy()


def _chances_by_face(judge: Judge, turns: Ints, rules: Rules) -> Chances:
    """(n, 6, players): the chances once each face is thrown and the best move made."""
    following, ends = every_throw(turns, packed(rules))
    by_corner = judge.turn_chances(following, rules)
    best = best_by_throw(turns, by_corner.astype(np.float32), ends)
    return by_corner[:, rules.corners][best].astype(np.float64)


def _moves(judge: Judge, record: Record, games: list[Game]) -> Iterator[tuple[int, Game, Chances]]:
    """For each move: its throw's number, the game before it, and the chances after each action."""
    numbers = [number for number, throw in enumerate(record.throws, 1) if throw.action is not None]
    if numbers:
        yield from zip(numbers, games, judge.chances_after(positions_of(games[:-1])), strict=False)
