"""Where a throw may lead, as far as the thrower's move can be foreseen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import BatchAgent
from trefliki.agents.baseline import Baseline
from trefliki.agents.guests import ModelAgent
from trefliki.agents.judge import Chances, Judge
from trefliki.agents.network import TrainedAgent
from trefliki.agents.stored import Shipped
from trefliki.compiling import compiled
from trefliki.game.baselines import RANDOM
from trefliki.game.moves import ACTIONS, SIX, House, landings
from trefliki.game.positions import Positions
from trefliki.game.rows import CORNER, DIE, LEGAL, OPEN_COLUMNS, OWN, Ints
from trefliki.game.rules import Rules, house_of
from trefliki.game.turns import best_by_throw, every_throw


class Outcomes(NamedTuple):
    """The turns that may follow some turns. Those of one face come by falling action."""

    turns: Ints
    sources: Ints  # Which turn each one follows.
    likelihoods: NDArray[np.float64]
    chances: Chances  # (outcomes, 4): the judge's, by corner.
    ends: Ints  # (n, 6): where each face's outcomes end.


def is_foreseeable(agent: BatchAgent) -> bool:
    """A search is too slow to ask about every face, and a user's own code may keep state."""
    asked = isinstance(agent, Baseline | TrainedAgent | Shipped | ModelAgent)
    return asked and not isinstance(agent, Judge)


def is_random(agent: BatchAgent) -> bool:
    return isinstance(agent, Baseline) and agent.pilot == RANDOM


def outcomes_of(
    turns: Ints, thrower: BatchAgent, judge: Callable[[Ints], Chances], rules: Rules
) -> Outcomes:
    """A thrower who cannot be foreseen is expected to play the judge's move."""
    following, ends = every_throw(turns, house_of(rules))
    moves = np.diff(ends.ravel(), prepend=0)
    sources = np.repeat(np.arange(len(turns)), SIX)
    if is_random(thrower):
        likelihoods = np.repeat(1 / SIX / moves, moves)
        return Outcomes(following, np.repeat(sources, moves), likelihoods, judge(following), ends)
    if is_foreseeable(thrower):
        choices = np.flatnonzero(moves > 1)
        positions = Positions(rules, _thrown(turns, choices, house_of(rules)))
        picks = ends.ravel() - 1
        if len(choices):
            picks[choices] -= lower_actions(positions, thrower.act_batch(positions))
        chances = judge(following[picks])
    else:
        chances = judge(following)
        picks = best_by_throw(turns, chances.astype(np.float32, copy=False), ends).ravel()
        chances = chances[picks]
    ends = np.arange(1, len(picks) + 1).reshape(-1, SIX)
    return Outcomes(following[picks], sources, np.full(len(picks), 1 / SIX), chances, ends)


def lower_actions(positions: Positions, actions: Ints) -> Ints:
    """How many legal actions come before the given ones."""
    lower = np.arange(ACTIONS) < actions[:, None]
    return np.asarray((positions.action_masks() * lower).sum(axis=1))


@compiled
def _thrown(turns: Ints, throws: Ints, house: House) -> Ints:
    """The positions after some throws, which are numbered six to a turn."""
    rows = np.zeros((len(throws), OPEN_COLUMNS), np.int64)
    for at, throw in enumerate(throws):
        for column in range(CORNER + 1):
            rows[at, column] = turns[throw // SIX, column]
        rows[at, DIE] = throw % SIX + 1
        rows[at, LEGAL] = landings(rows[at, OWN], rows[at, DIE], house)
    return rows
