"""Checks a table against `State`: each value must be the mean over the faces of the best move's."""

import argparse
import random

import numpy as np

from trefliki import Rules, State, TreflikiError
from trefliki.agents.perfect import Perfect
from trefliki.arena.match import portions
from trefliki.engine.rows import POSITION_COLUMNS
from trefliki.errors import PositionError
from trefliki.game.state import row_of

PERFECT = Perfect()


def random_state(rules: Rules, chance: random.Random) -> State:
    """The yard and the home get more than their share of pawns, so that every layer is met."""
    while True:
        pawns = [[max(chance.randrange(-10, 44), -1) for _ in range(rules.pawns)] for _ in range(2)]
        for side in pawns:
            side[:] = [chance.randrange(40, 44) if chance.random() < 0.1 else at for at in side]
        try:
            state = State(rules, pawns, chance.randrange(2))
        except PositionError:
            continue
        if state.winner is None:
            return state


def gaps_in(states: list[State]) -> np.ndarray:
    following, starts, movers = [], [], []
    for state in states:
        for thrown in map(state.throw, range(1, 7)):
            after = [thrown.play(action) for action in thrown.legal_actions()] or [thrown]
            starts.append(len(following))
            following += after
            movers += [state.player] * len(after)
    best = np.maximum.reduceat(chances(following, movers), starts).reshape(-1, 6)
    return abs(best.mean(axis=1) - chances(states, [state.player for state in states]))


def chances(states: list[State], players: list[int]) -> np.ndarray:
    """As `perfect.chances` gives them, but many at once."""
    rules, turns = states[0].rules, np.concatenate(list(map(row_of, states)))[:, :POSITION_COLUMNS]
    by_player = PERFECT.turn_chances(np.ascontiguousarray(turns), rules)[:, rules.corners]
    return by_player[np.arange(len(states)), players]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.table_check")
    parser.add_argument("--pawns", type=int, default=4)
    parser.add_argument("--states", type=int, default=1_000_000)
    given = parser.parse_args()
    try:
        rules, chance = Rules(2, given.pawns), random.Random(0)
        parts = portions(range(given.states), 5000)
        gaps = np.concatenate(
            [gaps_in([random_state(rules, chance) for _ in one]) for one in parts]
        )
    except TreflikiError as error:
        parser.error(str(error))
    print(f"{len(gaps):,} states: mean gap {gaps.mean():.1e}, largest {gaps.max():.1e}")
