"""Self-play PPO in one file, in CleanRL's manner. One network plays every seat."""

import argparse

import numpy as np
import torch
from torch import nn

import trefliki
from trefliki.arena import evaluate

parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=4_000_000)
parser.add_argument("--players", type=int, default=2)
parser.add_argument("--learning-rate", type=float, default=1e-2)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
GAMES, ROLLOUT, BATCH, CLIP = 1024, 32, 1024, 0.2


class Agent(nn.Module):
    """Scores each move from its 32 features, and values the board."""

    def __init__(self):
        super().__init__()
        self.actor = nn.Sequential(nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))
        self.critic = nn.Sequential(nn.Linear(318, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, observations):
        logits = self.actor(observations[:, 190:].reshape(-1, 4, 32))[:, :, 0]
        return logits, self.critic(observations)[:, 0]

    def judge(self, observations, masks):
        logits, values = self(observations)
        return logits.masked_fill(~masks, -1e8).log_softmax(dim=1), values


torch.manual_seed(args.seed)
torch.set_num_threads(1)
agent, envs = Agent(), trefliki.self_play_env(GAMES, players=args.players)
optimiser = torch.optim.Adam(agent.parameters(), args.learning_rate, eps=1e-5)
observations, infos = envs.reset(seed=args.seed)
updates = max(args.steps // (GAMES * ROLLOUT), 1)

for update in range(updates):
    optimiser.param_groups[0]["lr"] = args.learning_rate * (1 - update / updates)
    rollout = []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            seen, masks = torch.as_tensor(observations), torch.as_tensor(infos["action_mask"]) > 0
            (logs, values), players = agent.judge(seen, masks), infos["player"]
            actions = logs.exp().multinomial(1)
            observations, rewards, ended, _, infos = envs.step(actions[:, 0].numpy())
            rollout.append(
                (seen, masks, actions, logs.gather(1, actions), values, rewards, players, ended)
            )
        last_values = agent(torch.as_tensor(observations))[1]
    *kept, rewards, players, ended = map(np.stack, zip(*rollout, strict=True))
    advantages = trefliki.advantages(
        rewards, kept[-1], players, ended, last_values, infos["player"], gae_lambda=0.7
    )
    seen, masks, actions, old_logs, old_values, advantages = (
        torch.as_tensor(array).flatten(0, 1) for array in (*kept, advantages)
    )

    for batch in torch.randperm(GAMES * ROLLOUT).split(BATCH):
        logs, values = agent.judge(seen[batch], masks[batch])
        ratios = (logs.gather(1, actions[batch]) - old_logs[batch]).exp()[:, 0]
        gains = (advantages[batch] - advantages[batch].mean()) / (advantages[batch].std() + 1e-8)
        policy_loss = -torch.min(ratios * gains, ratios.clamp(1 - CLIP, 1 + CLIP) * gains).mean()
        value_loss = (values - old_values[batch] - advantages[batch]).square().mean()
        entropy = -(logs.exp() * logs).sum(dim=1).mean()
        optimiser.zero_grad()
        (policy_loss + 0.5 * value_loss - 0.01 * entropy).backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
        optimiser.step()

trefliki.export_agent(agent, "self_play.onnx")
print(evaluate("self_play.onnx", "heuristic", rules=envs.rules, games=24_000, seed=1))
