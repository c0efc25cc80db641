"""Train sb3-contrib's stock MaskablePPO, export it, and seat it as an opponent."""

import gymnasium
from sb3_contrib import MaskablePPO

import trefliki
from trefliki.arena import evaluate

env = gymnasium.make("trefliki:Trefliki-v0", players=2, opponents="random")
model = MaskablePPO("MlpPolicy", env, n_steps=512, seed=0)
model.learn(2048)  # A strong policy takes millions of steps, on trefliki.sb3_vec_env.

trefliki.export_agent(model, "mine.safetensors")  # No pickle, and it plays without torch.
result = evaluate("mine.safetensors", "random", rules=trefliki.Rules(players=2), games=2000)
low, high = result.interval
print(f"Wins {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games} games")

env = gymnasium.make("trefliki:Trefliki-v0", players=2, opponents="mine.safetensors")
observation, info = env.reset(seed=0)
over = False
while not over:
    action = env.action_space.sample(info["action_mask"])
    observation, reward, over, _, info = env.step(action)
print(f"A random player's reward against it: {reward}")
