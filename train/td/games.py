"""Self-play for the value network: positions, and what they turned out to be worth.

The target is TD(λ) with the dice averaged out. Each position is valued by the mean, over the six
faces, of the best move's value, and the later corrections are added along the game that was played.
It has the fixed point of plain TD(λ) and none of its noise from the dice.
"""

import itertools

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.game.board import SIX, YARD
from trefliki.game.options import CHARACTERS, HOUSE_RULES, Rules
from trefliki.game.positions import Positions
from trefliki.game.tree import joined, outcomes
from trefliki.train.td.values import Samples


def openings(rules: Rules, games: int, rng: np.random.Generator) -> Positions:
    return Positions.from_arrays(rules, YARD, players=rng.choice(rules.players, games))


def restarted(turns: Positions, rng: np.random.Generator) -> Positions:
    """The same, with a new game in the place of each finished one."""
    over = turns.over
    fresh = openings(turns.rules, int(over.sum()), rng)
    places = np.arange(len(turns))
    places[over] = len(turns) + np.arange(len(fresh))
    return joined([turns, fresh])[places]


def self_play(
    turns: Positions,
    network: Judge,
    throws: int,
    td_lambda: float,
    exploration: float,
    rng: np.random.Generator,
) -> tuple[Samples, Positions]:
    """Play some `throws` in each game. Returns what to learn, and where the games have got to.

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
        chances = network.turn_chances(possible.positions)
        best = possible.best(chances)
        visited.append(turns)
        targets.append(chances.take(best.T, axis=0).mean(axis=0))

        faces = rng.integers(SIX, size=len(games))
        greedy = best[games, faces]
        ends = possible.ends[games, faces]
        explores = rng.random(len(games)) < exploration
        played = np.where(
            explores, rng.integers(ends - possible.counts[games, faces], ends), greedy
        )
        after = possible.positions[played]

        next_values.append(chances[played])
        traces.append(np.float32(td_lambda) * ((played == greedy) & ~after.over))
        turns = restarted(after, rng)

    for step in reversed(range(throws - 1)):
        targets[step] += traces[step][:, None] * (targets[step + 1] - next_values[step])
    return Samples(joined(visited), np.concatenate(targets)), turns


def other_rules(rules: Rules) -> list[Rules]:
    """A spread of the other rule options for a table of this size."""
    seatings = itertools.cycle(itertools.combinations(CHARACTERS, rules.players))
    pawns = itertools.cycle((4, 3, 2, 4, 1))
    spread = []
    for values in itertools.product(*(rule["choices"] for rule in HOUSE_RULES.values())):
        house_rules = dict(zip(HOUSE_RULES, values, strict=True))
        spread.append(Rules(None, next(pawns), rules.characters, **house_rules))
        spread.append(Rules(None, next(pawns), next(seatings), **house_rules))
    return spread
