"""Where a throw may lead, as far as the thrower's move can be foreseen, and the throw's luck.

The *luck* of a throw is a player's winning chances after it, less their mean over the six faces.
"""

from typing import NamedTuple

import numpy as np

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.judge import Chances, Judge
from trefliki.arrays import Doubles, Ints
from trefliki.game.positions import Positions
from trefliki.game.tree import outcomes, thrown_at
from trefliki.rules.board import ACTIONS, SIX
from trefliki.rules.deciders import RANDOM


class Forecast(NamedTuple):
    """The turns that may follow some turns. Those of one face come by falling action.

    So with the legal actions 0, 1 and 3, action 3 leads to the outcome two places before `after`.
    """

    turns: Positions
    sources: Ints  # Which turn each one follows.
    likelihoods: Doubles
    chances: Chances  # (outcomes, players): the judge's.
    ends: Ints  # (n, 6): where each face's outcomes end.

    def after(self, faces: Ints) -> Ints:
        """The outcome of a face in each turn: with several, that of the lowest action."""
        return self.ends[np.arange(len(faces)), faces - 1] - 1

    def luck_weights(self, actual: Ints) -> Doubles:
        """The luck of the `actual` outcomes is the sum of the chances with these weights."""
        weights = -self.likelihoods
        weights[actual] += 1
        return weights


def forecast(turns: Positions, thrower: SeatedAgent | None, judge: Judge) -> Forecast:
    """Without a thrower who can be foreseen, the judge's move is expected."""
    possible = outcomes(turns)
    moves = possible.counts.ravel()  # For each throw, six to a turn.
    sources = np.repeat(np.arange(len(turns)), SIX)

    if thrower is not None and thrower.decider == RANDOM:
        return Forecast(
            turns=possible.positions,
            sources=np.repeat(sources, moves),
            likelihoods=np.repeat(1 / SIX / moves, moves),
            chances=judge.turn_chances(possible.positions),
            ends=possible.ends,
        )

    if thrower is None:
        every_chance = judge.turn_chances(possible.positions)
        picks = possible.best(every_chance).ravel()
        picked = possible.positions[picks]
        chances = every_chance[picks]
    else:
        picks = possible.ends.ravel() - 1
        choices = np.flatnonzero(moves > 1)
        if len(choices):
            positions = thrown_at(turns, choices // SIX, choices % SIX + 1)
            picks[choices] -= lower_actions(positions, thrower.choose(positions))
        picked = possible.positions[picks]
        chances = judge.turn_chances(picked)
    ends = np.arange(1, len(picks) + 1).reshape(-1, SIX)
    return Forecast(picked, sources, np.full(len(picks), 1 / SIX), chances, ends)


def lower_actions(positions: Positions, actions: Ints) -> Ints:
    """How many legal actions come before the given ones."""
    is_lower = np.arange(ACTIONS) < actions[:, None]
    return np.asarray((positions.action_masks() * is_lower).sum(axis=1))
