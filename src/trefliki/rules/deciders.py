"""Who makes a seat's moves in a batch: a baseline, or somebody for whom the game stops."""

import numpy as np

from trefliki.rules.board import ACTIONS

RANDOM, RUNNER, GREEDY, HEURISTIC = range(4)
ASK_CHOICES = 4  # The game stops where there is a choice, and plays forced moves itself.
ASK_ALWAYS = 5

BASELINES = {"random": RANDOM, "runner": RUNNER, "greedy": GREEDY, "heuristic": HEURISTIC}

NO_ACTION = -1  # For a game that is to go on without a move from outside.
# Each action as an array, for a batch of one game.
ALONE = {action: np.array([action]) for action in range(NO_ACTION, ACTIONS)}
