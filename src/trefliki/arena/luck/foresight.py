"""Where a throw may lead, as far as the thrower's move can be foreseen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.judge import Chances, Judge
from trefliki.engine.baselines import RANDOM
from trefliki.engine.tree import best_by_throw, every_throw, thrown
from trefliki.game.board import ACTIONS, SIX
from trefliki.game.options import Rules, packed
from trefliki.game.positions import Positions, positions_in
from trefliki.support.arrays import Ints


class Outcomes(NamedTuple):
    """The turns that may follow some turns. Those of one face come by falling action."""

    turns: Ints
    sources: Ints  # Which turn each one follows.
    likelihoods: NDArray[np.float64]
    chances: Chances  # (outcomes, 4): the judge's, by corner.
    ends: Ints  # (n, 6): where each face's outcomes end.


def outcomes_of(turns: Ints, thrower: SeatedAgent | None, judge: Judge, rules: Rules) -> Outcomes:
    """Without a thrower who can be foreseen, the judge's move is expected."""
    following, ends = every_throw(turns, packed(rules))
    moves = np.diff(ends.ravel(), prepend=0)
    sources = np.repeat(np.arange(len(turns)), SIX)
    if thrower and thrower.decider == RANDOM:
        likelihoods = np.repeat(1 / SIX / moves, moves)
        return Outcomes(
            following,
            np.repeat(sources, moves),
            likelihoods,
            judge.turn_chances(following, rules),
            ends,
        )
    if thrower:
        choices = np.flatnonzero(moves > 1)
        positions = positions_in(rules, thrown(turns, choices, packed(rules)))
        picks = ends.ravel() - 1
        if len(choices):
            picks[choices] -= lower_actions(positions, thrower.act_batch(positions))
        chances = judge.turn_chances(following[picks], rules)
    else:
        chances = judge.turn_chances(following, rules)
        picks = best_by_throw(turns, chances.astype(np.float32, copy=False), ends).ravel()
        chances = chances[picks]
    ends = np.arange(1, len(picks) + 1).reshape(-1, SIX)
    return Outcomes(following[picks], sources, np.full(len(picks), 1 / SIX), chances, ends)


def lower_actions(positions: Positions, actions: Ints) -> Ints:
    """How many legal actions come before the given ones."""
    lower = np.arange(ACTIONS) < actions[:, None]
    return np.asarray((positions.action_masks() * lower).sum(axis=1))
