"""Self-play with MaskablePPO, for those who come from PettingZoo's Connect Four tutorial.

That tutorial's wrapper makes one episode of both players' moves, and pays only the player who
moved last. Here that is always the winner, so the loser is never paid, and losing quickly looks as
good as winning. This environment plays the other seat itself, so that an episode is one player's
game, and ends in that player's +1 or -1. It needs no wrapper and no ActionMasker.

Usage: python examples/from_connect_four.py [STEPS [SEED]]
"""

import sys

from sb3_contrib import MaskablePPO

import trefliki
from trefliki.arena import evaluate

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 20_480  # As many as the tutorial's.
SEED = int(sys.argv[2]) if len(sys.argv) > 2 else 0
RULES = trefliki.Rules(players=2)

envs = trefliki.sb3_vec_env(num_envs=64, rules=RULES, seed=SEED)
model = MaskablePPO("MlpPolicy", envs, n_steps=32, seed=SEED)  # SB3's usual 2,048 steps a rollout.
envs.set_opponents(model)  # Self-play: the opponent follows the model's weights as they change.
model.learn(STEPS)

print(evaluate(model, "random", rules=RULES, games=10_000, seed=2026))
