"""Stable-Baselines3's DQN, PPO or A2C, which know no action masks, trained and then seated.

Usage: python examples/stock_without_masks.py [DQN|PPO|A2C [STEPS]]
"""

import sys

from stable_baselines3 import A2C, DQN, PPO

import trefliki
from trefliki.arena import evaluate

METHOD = sys.argv[1] if len(sys.argv) > 1 else "PPO"
STEPS = int(sys.argv[2]) if len(sys.argv) > 2 else 500_000
RULES = trefliki.Rules(players=2)

# A masked action would forfeit the game. With this keyword a random legal move is played for it.
envs = trefliki.sb3_vec_env(
    num_envs=64, rules=RULES, opponents="random", on_illegal="random", seed=0
)

if METHOD == "DQN":
    model = DQN(
        "MlpPolicy", envs, buffer_size=50_000, batch_size=256, train_freq=1, n_steps=10, seed=0
    )
elif METHOD == "PPO":
    model = PPO("MlpPolicy", envs, n_steps=32, batch_size=256, n_epochs=4, seed=0)
elif METHOD == "A2C":
    model = A2C("MlpPolicy", envs, n_steps=16, seed=0)
else:
    sys.exit(__doc__)
model.learn(STEPS)

# Seated, the model plays its best legal action.
print(evaluate(model, "random", rules=RULES, games=10_000, seed=2026))
