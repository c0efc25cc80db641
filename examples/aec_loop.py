"""The plain PettingZoo loop: three random players, and the shipped `expert` as player_0."""

import trefliki

env = trefliki.env(players=4, render_mode="ansi")
expert = trefliki.load_agent("expert")

env.reset(seed=1)
returns = dict.fromkeys(env.agents, 0.0)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    returns[agent] += reward
    if terminated or truncated:
        action = None
    elif agent == "player_0":
        action = expert.act(env.unwrapped.game)
    else:
        action = env.action_space(agent).sample(observation["action_mask"])
    env.step(action)

print(env.render())
print(returns)
