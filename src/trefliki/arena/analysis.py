"""A game gone through as backgammon programs do: the chances, the luck and the mistakes."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.agents.hints import judge_at_hand
from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_judge
from trefliki.arena.luck.forecast import forecast
from trefliki.arena.regret import JudgedMoves
from trefliki.arrays import Doubles, Ints
from trefliki.errors import RecordError
from trefliki.game.history import Throw, legal_throws
from trefliki.game.positions import Positions
from trefliki.game.record import Record, states_of
from trefliki.inputs.messages import shown
from trefliki.storage.files import PathLike
from trefliki.storage.versioned import as_json
from trefliki.view.tables import Summarised, Summary
from trefliki.view.words import move_words, throw_words, titles

_EXACT_JUDGE = "perfect"
_MISTAKES_SHOWN = 10
_SMALLEST_MISTAKE = 0.0005  # Any less would be shown as 0.0 points.


@dataclass(frozen=True)
class Mistake:
    """A move that was not the best.

    Attributes:
        throw: Its number, from 1. So `chances[throw]` of the analysis holds what it led to.
        played: The throw as it was played.
        better: The throw with the best move.
        cost: The winning chances that were given away (the regret), as a fraction of 1.
    """

    throw: int
    played: Throw
    better: Throw
    cost: float

    def _stored(self) -> dict[str, Any]:
        return vars(self) | {"played": self.played._asdict(), "better": self.better._asdict()}


@dataclass(frozen=True)
class Analysis(Summarised):
    """What `analyse` finds. Chances are fractions of 1, with one for each player.

    Attributes:
        record: The game.
        judge: The name of the agent whose chances these are. Those of `perfect` are exact.
        chances: (throws + 1, players): before the first throw, and then after each throw and its
            move.
        luck: (players,): what all the throws, the opponents' too, added to each player's chances.
        given_away: (players,): what each player's own moves cost against the best ones, which is
            their regret.
        mistakes: The moves that cost more than 0.0005, worst first.
    """

    record: Record
    judge: str
    chances: tuple[tuple[float, ...], ...] = field(repr=False)
    luck: tuple[float, ...]
    given_away: tuple[float, ...]
    mistakes: tuple[Mistake, ...] = field(repr=False)

    def to_json(self) -> str:
        """The analysis as one JSON object, which is what `trefliki analyse --json` prints."""
        return as_json("analysis", self)

    def save_plot(self, path: PathLike) -> None:
        """Draw the chances, with the worst mistakes marked. It needs the `plot` extra.

        Args:
            path: A `.png`, `.svg` or `.pdf` file.
        """
        from trefliki.view.plot import save_chances_plot

        marks = [(mistake.throw, mistake.played.player) for mistake in self.mistakes]
        save_chances_plot(path, self.record, self.chances, marks, self.judge)

    def _stored(self) -> dict[str, Any]:
        game = {name: getattr(self.record, name) for name in ("rules", "names", "winner")}
        found = ("judge", "luck", "given_away", "mistakes", "chances")
        return game | {name: getattr(self, name) for name in found}

    def _summary(self) -> Summary:
        source = "exact" if self.judge == _EXACT_JUDGE else f"estimated by {self.judge}"
        title = f"Luck and costs are in percentage points of winning chances, {source}."

        rules = self.record.rules
        rows = [["Player", "Luck", "Given away", "Mistakes", "Result"]]
        for player, name in enumerate(titles(rules, self.record.names)):
            luck = f"{100 * self.luck[player]:+z.1f}"
            given_away = f"{100 * self.given_away[player]:.1f}"
            mistakes = sum(mistake.played.player == player for mistake in self.mistakes)
            result = "won" if player == self.record.winner else ""
            rows.append([name, luck, given_away, str(mistakes), result])

        notes = ["The costliest mistakes:"] if self.mistakes else []
        for mistake in self.mistakes[:_MISTAKES_SHOWN]:
            played = f"at throw {mistake.throw}, {throw_words(mistake.played, rules)}"
            better = move_words(mistake.better, rules)
            notes.append(f"{100 * mistake.cost:5.1f}  {played}. Better: {better}.")
        return Summary(title, rows, notes)


def analyse(record: Record | PathLike, judge: AgentSpec = None) -> Analysis:
    """Go through a game, and find each player's luck and mistakes.

    Args:
        record: A finished or an unfinished game, or the file that holds one.
        judge: An agent that knows winning chances: `"perfect"`, `"master"`, `"expert"`, a value
            network's file, or a `value_agent`. By default the best that is at hand.

    Returns:
        The chances after every throw, each player's luck, and the moves that cost something.

    Raises:
        RecordError: The file is no whole record of a legal game.
        AgentError: The judge knows no winning chances, or none under the record's rules.
    """
    if isinstance(record, str | os.PathLike):
        record = Record.load(record)
    if not isinstance(record, Record):
        raise RecordError(f"Expected Record.of(game) or the path of a record, not {shown(record)}.")
    rules = record.rules
    judge = judge_at_hand(rules) if judge is None else load_judge(judge, rules)
    judge.prepare(rules)

    turns = Positions.of(states_of(record))
    faces = np.array([throw.die for throw in record.throws], np.int64)
    chances, luck = _judged_throws(turns, faces, judge)

    # Where a move followed, the chances are those of the move that was played, not the best.
    moved = np.flatnonzero([throw.action is not None for throw in record.throws])
    actions = np.array([record.throws[at].action for at in moved], np.int64)
    positions = turns[moved].throw(faces[moved])
    by_action = judge.chances_after(positions).astype(np.float64)
    every_move = np.arange(len(moved))
    chances[moved + 1] = by_action[every_move, actions]

    moves = JudgedMoves.of(positions, by_action[every_move, :, positions.players], actions)
    given_away = np.bincount(positions.players, moves.losses, rules.players)
    return Analysis(
        record=record,
        judge=_name_of(judge),
        chances=tuple(map(tuple, chances.tolist())),
        luck=tuple(luck.tolist()),
        given_away=tuple(given_away.astype(float).tolist()),
        mistakes=_mistakes(record, moves, moved),
    )


def _judged_throws(turns: Positions, faces: Ints, judge: Judge) -> tuple[Doubles, Doubles]:
    """The chances at the start and after each throw with its best move, and each player's luck.

    There is one turn more than there are faces: the one where the record ends.
    """
    possible = forecast(turns, None, judge)
    actual = possible.after(faces)
    at_the_start = possible.chances[possible.sources == 0].mean(axis=0, dtype=np.float64)
    chances = np.vstack([at_the_start, possible.chances[actual]])

    was_thrown = possible.sources < len(faces)
    luck = possible.luck_weights(actual)[was_thrown] @ possible.chances[was_thrown]
    return chances, luck


def _mistakes(record: Record, moves: JudgedMoves, moved: Ints) -> tuple[Mistake, ...]:
    """`moved` holds each move's index among the record's throws."""
    mistakes = []
    for at in moves.mistakes(_SMALLEST_MISTAKE).tolist():
        better = legal_throws(moves.positions.state(at))[moves.best_action(at)]
        throw = moved.item(at)
        mistakes.append(Mistake(throw + 1, record.throws[throw], better, moves.losses.item(at)))
    return tuple(mistakes)


def _name_of(judge: Judge) -> str:
    """Readers of an analysis know by the name alone that it is exact."""
    if judge.name == _EXACT_JUDGE and not judge.is_exact:
        return f"{judge.name} (not the solver)"
    return judge.name
