"""Learning a teacher's chances, and above all the differences between the moves of one throw.

An error that all those moves share changes no choice, so it counts for less.
"""

from typing import NamedTuple

import numpy as np
import torch

from trefliki.agents.judge import Judge
from trefliki.game.board import SIX
from trefliki.game.positions import Positions
from trefliki.game.tree import joined, outcomes
from trefliki.support.arrays import Ints
from trefliki.train.td.games import restarted
from trefliki.train.td.values import Samples, ValueLearning

_SHARED_ERROR = 0.05  # Its weight, beside 1 for an error in a difference.
_USUAL_ERROR = 1e-3  # The loss is measured in this, to stay clear of Adam's epsilon.


class Choices(NamedTuple):
    """The afterstates of some throws."""

    turns: Positions
    throws: Ints  # Which throw each one follows. They rise.


def play_choices(
    turns: Positions, network: Judge, exploration: float, rng: np.random.Generator
) -> tuple[Choices, Positions]:
    """Play one throw in each game. Returns its choices, and where the games have got to."""
    games = np.arange(len(turns))
    possible = outcomes(turns)
    faces = rng.integers(SIX, size=len(games))
    moves = possible.counts[games, faces]
    throws = np.repeat(games, moves)
    firsts = np.cumsum(moves) - moves
    shifts = possible.ends[games, faces] - moves - firsts
    after = possible.positions[np.arange(len(throws)) + shifts[throws]]

    own = network.turn_chances(after)[np.arange(len(after)), possible.throwers[throws]]
    explores = rng.random(len(games)) < exploration
    own += explores[throws] * 1e3 * rng.random(len(after))
    played = np.lexsort((-own, throws))[firsts]
    running = ~after.over
    return Choices(after[running], throws[running]), restarted(after[played], rng)


def learn_choices(
    values: ValueLearning,
    played: list[Choices],
    teacher: Judge,
    batch_size: int,
    chance: np.random.Generator,
) -> float:
    """One pass, with each throw's moves in one batch. Returns the error in the chances."""
    turns = joined([one.turns for one in played])
    throws = np.cumsum(np.concatenate([np.diff(one.throws, prepend=-1) > 0 for one in played]))
    chances, errors = teacher.turn_chances(turns).astype(np.float32), []
    bounds = np.append(np.searchsorted(throws, np.unique(throws[::batch_size])), len(turns))
    for batch in chance.permutation(len(bounds) - 1):
        some = slice(bounds[batch], bounds[batch + 1])
        logs, targets = values.estimate([Samples(turns[some], chances[some])])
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
