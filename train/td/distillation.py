"""Learning a teacher's chances, and above all their differences between the moves of one throw.

An error that all those moves share changes no choice, so it counts for less.
"""

from typing import NamedTuple

import numpy as np
import torch

from trefliki.agents.judge import Judge
from trefliki.arrays import Ints
from trefliki.game.positions import Positions
from trefliki.game.tree import joined, outcomes, taken
from trefliki.rules.board import SIX
from trefliki.train.td.self_play import restarted
from trefliki.train.td.values import Dataset, Samples, ValueModel

_SHARED_ERROR_WEIGHT = 0.05  # Beside 1 for an error in a difference.
_ERROR_UNIT = 1e-3  # Errors are measured in this, to stay clear of Adam's epsilon.
_HUBER_DELTA = 3  # In that unit.
_EXPLORING_NOISE = 1e3  # It drowns any winning chances.


class Choices(NamedTuple):
    """The afterstates of some throws, but for finished games."""

    afterstates: Positions
    throw_ids: Ints  # The throw that each one follows, in rising order.


def play_choices(
    turns: Positions, judge: Judge, throws: int, exploration: float, rng: np.random.Generator
) -> tuple[Choices, Positions]:
    """Play some `throws` in each game, ε-greedily. Returns the choices, and the turns reached."""
    offered = []
    throw_ids = []
    for step in range(throws):
        choices, turns = _play_one_throw(turns, judge, exploration, rng)
        offered.append(choices.afterstates)
        throw_ids.append(step * len(turns) + choices.throw_ids)
    _, without_gaps = np.unique(np.concatenate(throw_ids), return_inverse=True)
    return Choices(joined(offered), without_gaps), turns


def _play_one_throw(
    turns: Positions, judge: Judge, exploration: float, rng: np.random.Generator
) -> tuple[Choices, Positions]:
    games = np.arange(len(turns))
    possible = outcomes(turns)
    faces = rng.integers(SIX, size=len(games))

    # Keep the outcomes of the faces that came. They stay in the order of their games.
    face_came = np.arange(SIX) == faces[:, None]
    is_kept = np.repeat(face_came.ravel(), possible.counts.ravel())
    afterstates = taken(possible.positions, np.flatnonzero(is_kept))
    game_of = np.repeat(games, possible.counts[games, faces])

    chances = judge.turn_chances(afterstates)
    scores = chances[np.arange(len(chances)), possible.throwers[game_of]]
    explores = rng.random(len(games)) < exploration
    scores += explores[game_of] * _EXPLORING_NOISE * rng.random(len(scores))

    by_game_then_score = np.lexsort((-scores, game_of))
    first_of_each_game = np.searchsorted(game_of, games)
    played = taken(afterstates, by_game_then_score[first_of_each_game])

    running = ~afterstates.over
    return Choices(afterstates[running], game_of[running]), restarted(played, rng)


def distil(
    model: ValueModel, choices: Choices, teacher: Judge, batch_size: int, rng: np.random.Generator
) -> float:
    """One epoch. Returns the RMS error in the thrower's chances."""
    afterstates, throw_ids = choices
    dataset = Dataset.of([Samples(afterstates, teacher.turn_chances(afterstates))])
    starts = np.searchsorted(throw_ids, np.unique(throw_ids[::batch_size]))  # No throw is split.
    batches = np.split(np.arange(len(throw_ids)), starts[1:])

    squared_errors = []
    for index in rng.permutation(len(batches)):
        rows = batches[index]
        log_probs, targets = model.predict(dataset.take(rows))
        errors = (log_probs.exp() - targets) / _ERROR_UNIT
        differences = errors - _mean_by_throw(errors, throw_ids[rows])

        loss = _pseudo_huber(differences) + _SHARED_ERROR_WEIGHT * _pseudo_huber(errors)
        model.gradient_step(loss)
        squared_errors.append(errors.detach()[:, 0].square().mean().item())
    return float(np.sqrt(np.mean(squared_errors)) * _ERROR_UNIT)


def _mean_by_throw(errors: torch.Tensor, throw_ids: Ints) -> torch.Tensor:
    """For each row, the mean of all the rows of its throw."""
    from_zero = throw_ids - throw_ids[0]
    groups = torch.as_tensor(from_zero, device=errors.device)
    sizes = torch.as_tensor(np.bincount(from_zero), device=errors.device)
    sums = errors.new_zeros((len(sizes), errors.shape[1])).index_add(0, groups, errors)
    return (sums / sizes[:, None])[groups]


def _pseudo_huber(errors: torch.Tensor) -> torch.Tensor:
    """A square that turns into a line, so that rare, odd positions do not shake the network."""
    return (errors.square() + _HUBER_DELTA**2).sqrt().mean()
