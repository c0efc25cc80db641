"""Asking an agent for its move in an exam's fixed positions, and what those moves give away."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trefliki.agents.agent import Answers, SeatedAgent, best_legal
from trefliki.agents.judge import Chances, Judge
from trefliki.arena.exams.choices import Choices
from trefliki.arena.regret import JudgedMoves, total_loss_interval
from trefliki.arrays import Doubles
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import FORFEIT
from trefliki.game.tree import with_game_ids
from trefliki.solver.size import as_good
from trefliki.system.progress import progress_bar
from trefliki.system.threads import in_portions

_FEWEST_OF_OURS_AT_ONCE = 128  # Few enough to share a short exam among threads.
_USERS_AT_ONCE = 8192  # Their observations take 10 MB.
_PORTIONS = 32  # The steps of the progress bar.
_WAVES = 16  # At the end of a portion, an agent with many requests in flight waits for the last.
_STAKES_READ = 2000


class AnswerSheet(NamedTuple):
    answers: Answers
    move_chances: Chances | None  # (n, 4): a judge's own, for the mover.


def answer_sheet(
    agent: SeatedAgent, positions: Positions, on_illegal: str, threads: int, progress: bool
) -> AnswerSheet:
    asked = len(positions)
    work = partial(_answer, agent, positions, on_illegal)
    threads = 1 if agent.is_users_code else threads
    with progress_bar(f"{asked:,} positions", asked, progress) as report:
        parts = in_portions(work, asked, _at_once(agent, asked), threads, report)

    columns = zip(*((*part.answers, part.move_chances) for part in parts), strict=True)
    actions, were_illegal, drawn_from, move_chances = map(_joined, columns)
    return AnswerSheet(Answers(actions, were_illegal, drawn_from), move_chances)


def marked(sheet: AnswerSheet, asked: Choices, every: Choices, may_forfeit: bool) -> dict[str, Any]:
    """The fields of an `Exam` that come from the positions. `asked` are the first of `every`."""
    actions, were_illegal, drawn_from = sheet.answers
    tolerance = as_good(asked.positions.rules)
    moves = JudgedMoves.of(asked.positions, asked.move_chances, actions)
    if drawn_from is None:
        losses = moves.losses
        best_moves: float = moves.best_count(tolerance)
    else:
        losses = moves.expected_losses(drawn_from)
        best_moves = moves.expected_best_count(drawn_from, tolerance)

    # A random move that stood in for an illegal answer is not shown as the agent's own.
    as_answered = moves._replace(actions=np.where(were_illegal, FORFEIT, actions))
    return {
        "positions": len(losses),
        "best_share": best_moves / len(losses),
        "mean_loss": float(losses.sum()) / len(losses),
        "mean_loss_interval": _mean_loss_interval(losses, asked, every, may_forfeit),
        "mistakes": as_answered.costliest(tolerance),
        "illegal_answers": int(were_illegal.sum()),
        "value_error": _value_error(sheet.move_chances, asked.move_chances),
        "losses": losses,
    }


def _at_once(agent: SeatedAgent, asked: int) -> int:
    if not agent.is_users_code:
        return max(asked // _PORTIONS, _FEWEST_OF_OURS_AT_ONCE)
    if agent.answers_at_once is None:
        return _USERS_AT_ONCE
    # A larger portion would gain it nothing, and would hold the progress bar still.
    return max(asked // _PORTIONS, _WAVES * agent.answers_at_once)


def _answer(agent: SeatedAgent, every: Positions, on_illegal: str, places: range) -> AnswerSheet:
    positions = every[places.start : places.stop]
    if agent.is_users_code:  # If it remembers by game id, each position must be a new game to it.
        positions = with_game_ids(positions, np.arange(len(places)))
    if not isinstance(agent, Judge):
        return AnswerSheet(agent.ask(positions, on_illegal), None)

    # A judge plays by its chances, so one search gives both.
    chances = agent.own_chances_after(positions)
    return AnswerSheet(Answers.legal(best_legal(chances, positions.action_masks())), chances)


def _joined(arrays: tuple[Any, ...]) -> Any:
    return None if arrays[0] is None else np.concatenate(arrays)


def _mean_loss_interval(
    losses: Doubles, asked: Choices, every: Choices, may_forfeit: bool
) -> tuple[float, float]:
    # The losses of one game go together. In a short exam, each is a rare event of its own.
    by_game = np.bincount(asked.games, losses, every.games.max() + 1)
    variance = max(len(by_game) * float(by_game.var()), float(np.square(losses).sum()))
    unseen_loss = _typical_stake(every.move_chances[:_STAKES_READ], may_forfeit)
    low, high = total_loss_interval(float(losses.sum()), variance, unseen_loss)
    return low / len(losses), min(high / len(losses), 1.0)


def _typical_stake(move_chances: Doubles, may_forfeit: bool) -> float:
    """The mean of the most that each position can cost, with each counting by its size."""
    worst = 0.0 if may_forfeit else np.nanmin(move_chances, axis=1)
    stakes = np.nanmax(move_chances, axis=1) - worst
    total = stakes.sum()
    return float(np.square(stakes).sum() / total) if total else 0.0


def _value_error(own: Chances | None, answers: Doubles) -> float | None:
    if own is None:
        return None
    is_legal = ~np.isnan(answers)
    errors = np.nan_to_num(own[is_legal]) - answers[is_legal]  # Huge weights can overflow.
    return float(np.sqrt(np.square(errors).mean()))
