"""Asking an agent for its move in each of an exam's positions."""

from functools import partial
from typing import NamedTuple

import numpy as np

from trefliki.agents.agent import SeatedAgent, best_legal
from trefliki.agents.asking import ask_batch
from trefliki.agents.judge import Chances, Judge
from trefliki.arena.entrants import may_share_threads
from trefliki.arena.exams.workload import in_portions
from trefliki.arrays import Flags, Ints
from trefliki.game.positions import Positions
from trefliki.game.tree import with_game_ids

_FEWEST_OF_OURS_AT_ONCE = 128  # Few enough to share a short exam among threads.
_USERS_AT_ONCE = 8192  # Their observations take 10 MB.
_PORTIONS = 32  # The steps of the progress bar.
_WAVES = 16  # At the end of a portion, an agent with many requests in flight waits for the last.


class AnswerSheet(NamedTuple):
    actions: Ints  # Legal ones, or FORFEIT.
    were_illegal: Flags
    move_chances: Chances | None  # (n, 4): a judge's own, for the mover.


def answers_of(
    agent: SeatedAgent, positions: Positions, on_illegal: str, threads: int, progress: bool
) -> AnswerSheet:
    asked = len(positions)
    work = partial(_answer, agent, positions, on_illegal)
    title = f"{asked:,} positions"
    parts = in_portions(work, asked, _at_once(agent, asked), agent, threads, title, progress)

    move_chances = [part.move_chances for part in parts if part.move_chances is not None]
    return AnswerSheet(
        actions=np.concatenate([part.actions for part in parts]),
        were_illegal=np.concatenate([part.were_illegal for part in parts]),
        move_chances=np.concatenate(move_chances) if move_chances else None,
    )


def _at_once(agent: SeatedAgent, asked: int) -> int:
    if may_share_threads(agent):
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
        answers = ask_batch(agent, positions, on_illegal)
        return AnswerSheet(answers.actions, answers.were_illegal, None)

    # A judge plays by its chances, so one search gives both.
    chances = agent.own_chances_after(positions)
    actions = best_legal(chances, positions.action_masks())
    return AnswerSheet(actions, np.zeros(len(positions), bool), chances)
