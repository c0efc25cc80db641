"""A policy in a few lines, and its win rate. From this folder, the command line does the same:

trefliki eval own_policy:act --against random --players 2
"""

import numpy as np

import trefliki
from trefliki.arena import evaluate

# Places in a move's block of features. docs/environments.md lists them all.
ENTERS, REACHES_HOME, CAPTURES, STAKE_LEFT, STAKE_REACHED = 1, 2, 6, 10, 19


def act(observation):
    moves = observation["observation"][190:].reshape(4, 32)
    gains = 2 * moves[:, CAPTURES] + moves[:, ENTERS] + moves[:, REACHES_HOME]
    safety = 4 * (moves[:, STAKE_LEFT] - moves[:, STAKE_REACHED])
    return np.where(observation["action_mask"], gains + safety, -np.inf).argmax()


if __name__ == "__main__":
    result = evaluate(act, "random", rules=trefliki.Rules(players=2), games=2000)
    low, high = result.interval
    print(f"Wins {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games} games")
