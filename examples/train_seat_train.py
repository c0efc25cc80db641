"""The main job: train an agent, seat it in PettingZoo, and train the next one against it.

Usage: python examples/train_seat_train.py [STEPS]
"""

import sys

import trefliki
from trefliki.train import plot_curves, train

settings = {"rules.players": 4}
if len(sys.argv) > 1:
    settings["steps"] = int(sys.argv[1])

first = train("quick", overrides=settings)
print(first)

# The agent takes three seats, and plays them by itself. The loop below has the fourth.
env = trefliki.env(players=4, opponents={f"player_{seat}": first.agent for seat in (1, 2, 3)})
env.reset(seed=0)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    is_over = terminated or truncated
    env.step(None if is_over else env.action_space(agent).sample(observation["action_mask"]))
print(f"Player {info['winner']} won the game in PettingZoo.")

second = train("quick", overrides=settings | {"opponents": [first.agent], "seed": 1})
print(second)

plot_curves({"first": first, "second": second}, grade=True).savefig("train_seat_train.png")
