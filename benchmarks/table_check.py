"""Checks a table against `State`: each value must be the mean over the faces of the best move's."""

import argparse
import random

import numpy as np

from trefliki import Positions, Rules, State, TreflikiError, load_agent
from trefliki.errors import PositionError

PERFECT = load_agent("perfect")
AT_ONCE = 5000


def random_progress(rng: random.Random) -> int:
    """The yard and the home get more than their share, so that every layer is met."""
    return rng.randrange(40, 44) if rng.random() < 0.1 else max(rng.randrange(-10, 44), -1)


def random_state(rules: Rules, rng: random.Random) -> State:
    while True:
        pawns = [[random_progress(rng) for _ in range(rules.pawns)] for _ in range(2)]
        try:
            state = State(rules, pawns, rng.randrange(2))
        except PositionError:
            continue
        if state.winner is None:
            return state


def residuals(states: list[State]) -> np.ndarray:
    following = []
    starts = []
    movers = []
    for state in states:
        for thrown in map(state.throw, range(1, 7)):
            after = [thrown.play(action) for action in thrown.legal_actions()] or [thrown]
            starts.append(len(following))
            following += after
            movers += [state.player] * len(after)
    best = np.maximum.reduceat(chances(following, movers), starts).reshape(-1, 6)
    return abs(best.mean(axis=1) - chances(states, [state.player for state in states]))


def chances(states: list[State], players: list[int]) -> np.ndarray:
    return PERFECT.chances(Positions.of(states))[np.arange(len(states)), players]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.table_check")
    parser.add_argument("--pawns", type=int, default=4)
    parser.add_argument("--states", type=int, default=1_000_000)
    given = parser.parse_args()
    rng = random.Random(0)
    gaps = []
    try:
        rules = Rules(2, given.pawns)
        for start in range(0, given.states, AT_ONCE):
            count = min(AT_ONCE, given.states - start)
            gaps.extend(residuals([random_state(rules, rng) for _ in range(count)]))
    except TreflikiError as error:
        parser.error(str(error))
    print(f"{len(gaps):,} states: mean gap {np.mean(gaps):.1e}, largest {np.max(gaps):.1e}")


if __name__ == "__main__":
    main()
