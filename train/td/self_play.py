"""Self-play for a value network, with the TD(λ) targets of the turns that it visits.

The targets have the dice averaged out. A turn's one-step target is the mean, over the six faces, of
the best afterstate's value, and the later corrections are added along the game that was played.
That has the fixed point of plain TD(λ), and none of its noise from the dice.
"""

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.game.positions import Positions
from trefliki.game.tree import joined, outcomes, taken
from trefliki.rules.board import SIX, YARD
from trefliki.rules.options import Rules
from trefliki.train.td.values import Samples


def self_play(
    turns: Positions,
    judge: Judge,
    throws: int,
    td_lambda: float,
    exploration: float,
    rng: np.random.Generator,
) -> tuple[Samples, Positions]:
    """Play some `throws` in each game, ε-greedily. Returns the samples, and the turns reached.

    Unusable throws are learnt from too: the targets lean on their values, and training
    oscillates if they are left out.
    """
    games = np.arange(len(turns))
    visited = []
    targets = []
    next_values = []
    traces = []
    for _ in range(throws):
        possible = outcomes(turns)
        values = judge.turn_chances(possible.positions)
        best = possible.best(values)
        visited.append(turns)
        targets.append(values.take(best.T, axis=0).mean(axis=0))

        faces = rng.integers(SIX, size=len(games))
        explores = rng.random(len(games)) < exploration
        ends = possible.ends[games, faces]
        at_random = rng.integers(ends - possible.counts[games, faces], ends)
        greedy = best[games, faces]
        played = np.where(explores, at_random, greedy)
        afterstates = taken(possible.positions, played)

        # As in Watkins's Q(λ), no correction passes back over an exploring move.
        goes_on_greedily = (played == greedy) & ~afterstates.over
        traces.append(np.float32(td_lambda) * goes_on_greedily[:, None])
        next_values.append(values.take(played, axis=0))
        turns = restarted(afterstates, rng)

    for step in reversed(range(throws - 1)):
        targets[step] += traces[step] * (targets[step + 1] - next_values[step])
    return Samples(joined(visited), np.concatenate(targets)), turns


def openings(rules: Rules, games: int, rng: np.random.Generator) -> Positions:
    return Positions.from_arrays(rules, YARD, players=rng.choice(rules.players, games))


def restarted(turns: Positions, rng: np.random.Generator) -> Positions:
    """The same turns, with a new game in the place of each finished one."""
    finished = np.flatnonzero(turns.over)
    fresh = openings(turns.rules, len(finished), rng)
    places = np.arange(len(turns))
    places[finished] = len(turns) + np.arange(len(fresh))
    return taken(joined([turns, fresh]), places)
