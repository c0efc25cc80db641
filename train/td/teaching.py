"""Learning a teacher's chances, and above all the differences between the moves of one throw.

An error that all those moves share changes no choice, so it counts for less.
"""

from typing import NamedTuple

import numpy as np
import torch

from trefliki.agents.judge import Judge
from trefliki.engine.rows import CORNER
from trefliki.engine.tree import are_won, every_throw
from trefliki.game.board import SIX
from trefliki.game.options import Rules, packed
from trefliki.support.arrays import Ints
from trefliki.train.td.games import opening_turns
from trefliki.train.td.values import Lesson, ValueLearning

_SHARED_ERROR = 0.05  # Its weight, beside 1 for an error in a difference.
_USUAL_ERROR = 1e-3  # The loss is measured in this, to stay clear of Adam's epsilon.


class Choices(NamedTuple):
    """The turns after each move of some throws."""

    turns: Ints
    throws: Ints  # Rising.


def play_choices(
    rules: Rules, turns: Ints, network: Judge, exploration: float, chance: np.random.Generator
) -> Choices:
    """Play one throw in each game, and leave `turns` where they have got to."""
    options, every_game = packed(rules), np.arange(len(turns))
    following, ends = every_throw(turns, options)
    bounds, thrown = np.append(0, ends), SIX * every_game + chance.integers(SIX, size=len(turns))
    moves = bounds[thrown + 1] - bounds[thrown]
    throws, starts = np.repeat(every_game, moves), np.cumsum(moves) - moves
    after = following[np.arange(len(throws)) + (bounds[thrown] - starts)[throws]]
    own = network.turn_chances(after, rules)[np.arange(len(after)), turns[throws, CORNER]]
    own += (chance.random(len(turns)) < exploration)[throws] * 1e3 * chance.random(len(after))
    turns[:] = after[np.lexsort((-own, throws))[starts]]
    over = are_won(turns, options)
    turns[over] = opening_turns(rules, int(over.sum()), chance)
    running = ~are_won(after, options)
    return Choices(after[running], throws[running])


def learn_choices(
    values: ValueLearning,
    rules: Rules,
    played: list[Choices],
    teacher: Judge,
    batch_size: int,
    chance: np.random.Generator,
) -> float:
    """One pass, with each throw's moves in one batch. Returns the error in the chances."""
    turns = np.concatenate([one.turns for one in played])
    throws = np.cumsum(np.concatenate([np.diff(one.throws, prepend=-1) > 0 for one in played]))
    chances, errors = teacher.turn_chances(turns, rules).astype(np.float32), []
    bounds = np.append(np.searchsorted(throws, np.unique(throws[::batch_size])), len(turns))
    for batch in chance.permutation(len(bounds) - 1):
        some = slice(bounds[batch], bounds[batch + 1])
        logs, targets = values.estimate([Lesson(rules, turns[some], chances[some])])
        wrong = (logs.exp() - targets) / _USUAL_ERROR
        groups = torch.as_tensor(throws[some] - throws[some.start], device=wrong.device)
        sizes = torch.bincount(groups)[:, None]
        shared = wrong.new_zeros((len(sizes), wrong.shape[1])).index_add(0, groups, wrong) / sizes
        apart = wrong - shared[groups]
        values.step(_softened(apart).mean() + _SHARED_ERROR * _softened(wrong).mean())
        errors.append(float(wrong[:, 0].detach().square().mean()))
    return float(np.mean(errors) ** 0.5 * _USUAL_ERROR)


def _softened(errors: torch.Tensor) -> torch.Tensor:
    """A square that turns into a line, so that rare, odd positions do not shake the network."""
    return (errors.square() + 9).sqrt()
